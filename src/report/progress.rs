//! One live line on the terminal while a review runs.

use std::io::{self, IsTerminal, Write};
use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anstream::{AutoStream, ColorChoice};

use super::output;
use super::style::{controlling_terminal, is_dumb};
use crate::base::dirs::under_pre_commit;
use crate::review::Watcher;

const FRAMES: [char; 10] = ['⠋', '⠙', '⠹', '⠸', '⠼', '⠴', '⠦', '⠧', '⠇', '⠏'];
const FRAME_TIME: Duration = Duration::from_millis(100);

const SAVE_CURSOR: &str = "\x1b7";
const RESTORE_CURSOR: &str = "\x1b8";
const DOWN: &str = "\x1bD";
const UP: &str = "\x1bM";
const CLEAR_LINE: &str = "\r\x1b[K";
const WRAP_OFF: &str = "\x1b[?7l";
const WRAP_ON: &str = "\x1b[?7h";

type Terminal = Box<dyn Write + Send>;

/// Draws nothing until there is something to wait for, and leaves no trace when dropped.
#[derive(Default)]
pub(crate) struct Progress(Mutex<Option<LiveLine>>);

/// The thread that draws the line. It erases the line and ends when `activities` is dropped.
struct LiveLine {
    activities: Sender<String>,
    thread: JoinHandle<()>,
}

impl Watcher for Progress {
    fn activity(&self, what: String) {
        let mut line = self.0.lock().expect("no holder panics");
        if let Some(line) = &*line {
            let _ = line.activities.send(what);
        } else if let Some(terminal) = terminal_for_live_line() {
            let (activities, updates) = mpsc::channel();
            let thread = thread::spawn(move || animate(terminal, what, &updates));
            *line = Some(LiveLine { activities, thread });
        }
    }

    fn page(&self, address: &str) {
        self.clear();
        let line = format!("review at {address}");
        // pre-commit shows what a hook prints only when it ends. The line is plain ASCII, which
        // any console shows rightly.
        if under_pre_commit()
            && let Some(mut terminal) = controlling_terminal()
        {
            let _ = write!(terminal, "\r\npi-review: {line}\r\n");
        } else {
            output::address(&line);
        }
    }
}

impl Progress {
    pub(crate) fn clear(&self) {
        let line = self.0.lock().expect("no holder panics").take();
        if let Some(LiveLine { activities, thread }) = line {
            drop(activities);
            let _ = thread.join();
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.clear();
    }
}

fn terminal_for_live_line() -> Option<Terminal> {
    if cfg!(windows) {
        return windows_console();
    }
    if !io::stderr().is_terminal() && !under_pre_commit() {
        return None;
    }
    Some(Box::new(controlling_terminal()?))
}

/// A Windows console takes UTF-16, and obeys escapes only once it is told to. The standard library
/// and anstream see to both, but only for stderr.
fn windows_console() -> Option<Terminal> {
    if is_dumb() || !io::stderr().is_terminal() {
        return None;
    }
    let stream = AutoStream::always(io::stderr());
    if stream.current_choice() != ColorChoice::AlwaysAnsi {
        return None;
    }
    Some(Box::new(stream))
}

fn animate(mut terminal: Terminal, mut activity: String, updates: &Receiver<String>) {
    // pre-commit has half a line on the screen, so ours goes below it. Going down and up first
    // scrolls the screen if that is needed.
    let mut go_to_line = "";
    if under_pre_commit() {
        let _ = write!(terminal, "{DOWN}{UP}");
        go_to_line = DOWN;
    }
    let started = Instant::now();
    loop {
        let elapsed = started.elapsed();
        let frame = FRAMES[(elapsed.as_millis() / FRAME_TIME.as_millis()) as usize % FRAMES.len()];
        let line = format!("{frame} pi-review {} s · {activity}", elapsed.as_secs());
        draw(&mut terminal, go_to_line, &line);
        match updates.recv_timeout(FRAME_TIME) {
            Ok(update) => activity = update,
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => break,
        }
    }
    draw(&mut terminal, go_to_line, "");
}

/// It is one write, so that other output cannot land in the middle.
fn draw(terminal: &mut Terminal, go_to_line: &str, line: &str) {
    let text =
        format!("{SAVE_CURSOR}{go_to_line}{CLEAR_LINE}{WRAP_OFF}{line}{WRAP_ON}{RESTORE_CURSOR}");
    let _ = terminal.write_all(text.as_bytes());
}
