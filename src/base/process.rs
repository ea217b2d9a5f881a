//! A child process with all its descendants, none of which outlives this value.

use std::io;
use std::process::{Child, Command, ExitStatus};
use std::thread::sleep;
use std::time::{Duration, Instant};

const TERM_GRACE: Duration = Duration::from_millis(500);

pub struct Group {
    pub leader: Child,
}

impl Group {
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        Ok(Self {
            leader: in_own_group(command).spawn()?,
        })
    }

    /// The leader's exit status, if it ends within `patience`.
    pub fn wait(&mut self, patience: Duration) -> Option<ExitStatus> {
        let deadline = Instant::now() + patience;
        loop {
            match self.leader.try_wait() {
                Ok(None) if Instant::now() < deadline => sleep(Duration::from_micros(500)),
                ended => return ended.ok().flatten(),
            }
        }
    }

    #[cfg(unix)]
    fn end(&mut self, forcibly: bool) {
        use rustix::process::{Pid, Signal, kill_process_group};
        let _ = kill_process_group(
            Pid::from_child(&self.leader),
            if forcibly { Signal::KILL } else { Signal::TERM },
        );
    }

    /// Windows has no gentle way to end a console program.
    #[cfg(not(unix))]
    fn end(&mut self, _forcibly: bool) {
        if self.wait(Duration::ZERO).is_none() {
            let _ = Command::new("taskkill")
                .args(["/T", "/F", "/PID", &self.leader.id().to_string()])
                .output();
        }
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        if self.wait(Duration::ZERO).is_none() {
            self.end(false);
            self.wait(TERM_GRACE);
        }
        self.end(true);
        let _ = self.leader.wait();
    }
}

/// Keeps the terminal's Ctrl-C from reaching the command.
pub fn in_own_group(command: &mut Command) -> &mut Command {
    #[cfg(unix)]
    return std::os::unix::process::CommandExt::process_group(command, 0);
    #[cfg(windows)]
    return std::os::windows::process::CommandExt::creation_flags(command, 0x200); // CREATE_NEW_PROCESS_GROUP
}
