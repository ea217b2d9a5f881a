//! The processes above this one.

/// A reused process id can make the chain a loop.
const MOST: usize = 32;

/// The command lines of our parent, its parent and so on.
#[cfg(target_os = "linux")]
pub fn ancestors() -> impl Iterator<Item = Vec<String>> {
    let parent_of = |pid: &u32| {
        let stat = std::fs::read(format!("/proc/{pid}/stat")).ok()?;
        String::from_utf8_lossy(&stat)
            .rsplit_once(") ")?
            .1
            .split(' ')
            .nth(1)?
            .parse()
            .ok()
    };
    std::iter::successors(Some(std::os::unix::process::parent_id()), parent_of)
        .take(MOST)
        .map_while(|pid| {
            let line = std::fs::read(format!("/proc/{pid}/cmdline")).ok()?;
            Some(
                String::from_utf8_lossy(&line)
                    .split('\0')
                    .map(String::from)
                    .collect(),
            )
        })
}

#[cfg(not(target_os = "linux"))]
pub fn ancestors() -> impl Iterator<Item = Vec<String>> {
    use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

    let mut system = System::new();
    let mut next = sysinfo::get_current_pid().ok();
    let walk = move || {
        let pid = next?;
        let wanted = ProcessRefreshKind::nothing().with_cmd(UpdateKind::Always);
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, wanted);
        let process = system.process(pid)?;
        next = process.parent();
        Some(
            process
                .cmd()
                .iter()
                .map(|arg| arg.to_string_lossy().into_owned())
                .collect(),
        )
    };
    std::iter::from_fn(walk).skip(1).take(MOST)
}
