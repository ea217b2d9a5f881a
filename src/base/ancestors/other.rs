//! On Windows and the BSDs, a library reads the processes.

use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

pub(crate) fn parent(pid: u32) -> Option<u32> {
    let pid = Pid::from_u32(pid);
    let system = look_at(pid, ProcessRefreshKind::nothing());
    Some(system.process(pid)?.parent()?.as_u32())
}

pub(crate) fn arguments(pid: u32) -> Option<Vec<String>> {
    let pid = Pid::from_u32(pid);
    let system = look_at(
        pid,
        ProcessRefreshKind::nothing().with_cmd(UpdateKind::Always),
    );
    let words = system.process(pid)?.cmd().iter();
    Some(words.map(|word| word.to_string_lossy().into()).collect())
}

fn look_at(pid: Pid, wanted: ProcessRefreshKind) -> System {
    let mut system = System::new();
    system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, wanted);
    system
}
