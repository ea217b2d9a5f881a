//! One live line on the terminal while a review runs.

use std::fs::File;
use std::io::{IsTerminal, Write};
use std::sync::Mutex;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crate::base::dirs::{under_pre_commit, variable};
use crate::review::Watcher;

const FRAMES: [char; 10] = ['⠋', '⠙', '⠹', '⠸', '⠼', '⠴', '⠦', '⠧', '⠇', '⠏'];
const FRAME_TIME: Duration = Duration::from_millis(100);

/// Draws nothing until there is something to wait for, and leaves no trace when dropped.
#[derive(Default)]
pub struct Progress(Mutex<Option<(Sender<String>, JoinHandle<()>)>>);

impl Watcher for Progress {
    fn activity(&self, what: String) {
        let mut line = self.0.lock().expect("no holder panics");
        match &*line {
            Some((sender, _)) => drop(sender.send(what)),
            None => *line = terminal().map(|terminal| start(terminal, what)),
        }
    }

    fn page(&self, address: &str) {
        self.clear();
        let line = format!("review at {address}");
        // pre-commit shows what a hook prints only when it ends.
        match terminal().filter(|_| under_pre_commit()) {
            Some(mut terminal) => drop(write!(terminal, "\r\npi-review: {line}\r\n")),
            None => super::address(&line),
        }
    }
}

impl Progress {
    pub fn clear(&self) {
        if let Some((sender, drawer)) = self.0.lock().expect("no holder panics").take() {
            drop(sender);
            let _ = drawer.join();
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.clear();
    }
}

fn terminal() -> Option<File> {
    let wanted = (std::io::stderr().is_terminal() || under_pre_commit())
        && variable("TERM").is_none_or(|term| term != "dumb");
    wanted
        .then(|| {
            File::options()
                .write(true)
                .open(if cfg!(windows) { "CONOUT$" } else { "/dev/tty" })
                .ok()
        })
        .flatten()
}

fn start(mut terminal: File, mut what: String) -> (Sender<String>, JoinHandle<()>) {
    let (sender, updates) = mpsc::channel();
    let drawer = thread::spawn(move || {
        // pre-commit has half a line on the screen, so ours goes below it. Going down and up first makes room.
        let (prepare, go_there) = if under_pre_commit() {
            ("\x1bD\x1bM", "\x1bD\r")
        } else {
            ("", "\r")
        };
        let _ = terminal.write_all(prepare.as_bytes());
        // Saves the cursor, clears the line, writes with wrapping off, and puts the cursor back.
        let mut draw = |line: &str| {
            terminal
                .write_all(format!("\x1b7{go_there}\x1b[K\x1b[?7l{line}\x1b[?7h\x1b8").as_bytes())
        };
        let started = Instant::now();
        loop {
            let frame = FRAMES
                [(started.elapsed().as_millis() / FRAME_TIME.as_millis()) as usize % FRAMES.len()];
            let _ = draw(&format!(
                "{frame} pi-review {} s · {what}",
                started.elapsed().as_secs()
            ));
            match updates.recv_timeout(FRAME_TIME) {
                Ok(update) => what = update,
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        let _ = draw("");
    });
    (sender, drawer)
}
