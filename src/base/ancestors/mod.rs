//! The processes above this one. Each system has its own way to read them.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(any(target_os = "macos", test))]
mod macos;
#[cfg(not(any(target_os = "linux", target_os = "macos")))]
mod other;

#[cfg(target_os = "linux")]
use linux as system;
#[cfg(target_os = "macos")]
use macos::calls as system;
#[cfg(not(any(target_os = "linux", target_os = "macos")))]
use other as system;

/// A reused process id can make the chain a loop.
const MAX_DEPTH: usize = 32;

/// The command lines of our parent, its parent and so on, for as long as they can be read.
pub(crate) fn ancestors() -> impl Iterator<Item = Vec<String>> {
    std::iter::successors(Some(std::process::id()), |&pid| system::parent(pid))
        .skip(1)
        .take(MAX_DEPTH)
        .map_while(system::arguments)
}
