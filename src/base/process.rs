//! Starts child processes that are apart from the terminal: ones that we end, and ones that stay.

use std::io;
use std::process::{ChildStderr, ChildStdin, ChildStdout, Command, ExitStatus};
use std::thread::sleep;
use std::time::{Duration, Instant};

use process_wrap::std::{ChildWrapper, CommandWrap};

/// How long a process has to clean up after SIGTERM.
#[cfg(unix)]
const TERM_GRACE: Duration = Duration::from_millis(500);
const POLL_INTERVAL: Duration = Duration::from_micros(500);

/// A child process with all its descendants. Dropping this value ends them all.
pub(crate) struct Group {
    child: Box<dyn ChildWrapper>,
    released: bool,
}

impl Group {
    /// The group gets a session of its own. Ctrl-C therefore does not reach it, and a program in
    /// it that wants to prompt on the terminal fails at once instead of being stopped for ever.
    pub(crate) fn spawn(command: Command) -> io::Result<Self> {
        let mut command = CommandWrap::from(command);
        #[cfg(unix)]
        command.wrap(process_wrap::std::ProcessSession);
        #[cfg(windows)]
        command
            .wrap(process_wrap::std::CreationFlags(CREATE_NEW_PROCESS_GROUP))
            .wrap(process_wrap::std::JobObject);
        Ok(Self {
            child: command.spawn()?,
            released: false,
        })
    }

    /// The leader's three pipes, if all of them were asked for.
    pub(crate) fn take_pipes(&mut self) -> Option<(ChildStdin, ChildStdout, ChildStderr)> {
        let stdin = self.child.stdin().take()?;
        let stdout = self.child.stdout().take()?;
        let stderr = self.child.stderr().take()?;
        Some((stdin, stdout, stderr))
    }

    /// The leader's exit status, if it ends within `patience`.
    pub(crate) fn wait(&mut self, patience: Duration) -> Option<ExitStatus> {
        let deadline = Instant::now() + patience;
        loop {
            match self.child.inner_mut().try_wait() {
                Ok(None) if Instant::now() < deadline => sleep(POLL_INTERVAL),
                ended => return ended.ok().flatten(),
            }
        }
    }

    /// Lets the processes run on, for a leader that is known to end by itself.
    pub(crate) fn release(mut self) {
        self.released = true;
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        if self.released {
            return;
        }
        // Each of these calls fails only when nothing is left to end.
        #[cfg(unix)]
        if self.wait(Duration::ZERO).is_none() {
            let _ = self.child.signal(signal_hook::consts::SIGTERM);
            self.wait(TERM_GRACE);
        }
        let _ = self.child.start_kill();
        let _ = self.child.inner_mut().wait();
    }
}

/// Starts a process that outlives this one, in a session of its own and with null stdio.
///
/// It inherits no other descriptor either. An IDE or a hook manager waits until every holder of
/// its pipes has closed them, and would otherwise wait for the background work too.
#[cfg(unix)]
pub(crate) fn detach(mut command: Command) -> io::Result<()> {
    use std::process::Stdio;

    close_fds::set_fds_cloexec_threadsafe(3, &[]);
    command
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    CommandWrap::from(command)
        .wrap(process_wrap::std::ProcessSession)
        .spawn()?;
    Ok(())
}

/// Starts a process that outlives this one, with no window and with null stdio.
///
/// The standard library would hand it every inheritable handle, git's pipes among them, and an IDE
/// waits until every holder of those has closed them.
#[cfg(windows)]
pub(crate) fn detach(command: Command) -> io::Result<()> {
    use windows_spawn::{CreationFlags, SpawnOptions, Stdio};

    let mut detached = windows_spawn::Command::new(command.get_program());
    detached
        .args(command.get_args())
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => detached.env(name, value),
            None => detached.env_remove(name),
        };
    }
    if let Some(folder) = command.get_current_dir() {
        detached.current_dir(folder);
    }
    let flags = CreationFlags::NEW_PROCESS_GROUP | CreationFlags::NO_WINDOW;
    detached.spawn_with(SpawnOptions::new().creation_flags(flags))?;
    Ok(())
}

#[cfg(windows)]
const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;

/// Keeps the terminal's Ctrl-C from reaching the command, which may still use the terminal.
pub(crate) fn in_own_group(command: &mut Command) -> &mut Command {
    #[cfg(unix)]
    return std::os::unix::process::CommandExt::process_group(command, 0);
    #[cfg(windows)]
    return std::os::windows::process::CommandExt::creation_flags(
        command,
        CREATE_NEW_PROCESS_GROUP,
    );
}
