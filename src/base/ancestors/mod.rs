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

/// The ids and command lines of our parent, its parent and so on, for as long as they can be read.
pub(crate) fn ancestors() -> impl Iterator<Item = (u32, Vec<String>)> {
    std::iter::successors(Some(std::process::id()), |&pid| system::parent(pid))
        .skip(1)
        .take(MAX_DEPTH)
        .map_while(|pid| Some((pid, system::arguments(pid)?)))
}

/// A process that has ended has no command line, even before its parent has collected it.
pub(crate) fn is_running(pid: u32) -> bool {
    system::arguments(pid).is_some_and(|arguments| !arguments.is_empty())
}
