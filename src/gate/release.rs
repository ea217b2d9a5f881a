//! Ends a review that nobody needs any longer, wherever it is waiting.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use signal_hook::consts::SIGTERM;

use crate::base::interrupt;
use crate::config::{Per, Switch};

const POLL: Duration = Duration::from_millis(100);

static IS_RELEASED: AtomicBool = AtomicBool::new(false);

/// From now on, this process is interrupted when the gate is switched off or the agent is gone.
/// Every long wait polls for an interruption, so the queue, the page and pi all give up.
pub(crate) fn watch(per: Per) {
    interrupt::catch();
    thread::spawn(move || {
        while !is_switched_off(per) && !is_agent_gone() {
            thread::sleep(POLL);
        }
        IS_RELEASED.store(true, Ordering::SeqCst);
        let _ = signal_hook::low_level::raise(SIGTERM);
    });
}

/// Whether an interruption came from [`watch`], and not from a signal that somebody sent.
pub(crate) fn is_released() -> bool {
    IS_RELEASED.load(Ordering::SeqCst)
}

fn is_switched_off(per: Per) -> bool {
    Switch::read().is_ok_and(|switch| !switch.is_on_for(per))
}

/// The agent reads our answer from a pipe or a socket, whose other end closes when it dies.
#[cfg(unix)]
fn is_agent_gone() -> bool {
    use rustix::event::{PollFd, PollFlags, Timespec, poll};

    let stdout = std::io::stdout();
    let mut watched = [PollFd::new(&stdout, PollFlags::OUT)];
    let is_polled = poll(&mut watched, Some(&Timespec::default())).is_ok();
    let hung_up = PollFlags::ERR | PollFlags::HUP;
    is_polled && watched[0].revents().intersects(hung_up)
}

#[cfg(not(unix))]
fn is_agent_gone() -> bool {
    false
}
