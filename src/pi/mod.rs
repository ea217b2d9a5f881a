//! Runs pi once, and brings back its decision.

pub mod command;
mod failure;
mod lookups;
mod relay;
pub mod session;
pub mod stream;
mod tools;

use std::io::{BufRead, BufReader, Read, Write};
use std::process::Stdio;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::process::Group;
use crate::plan::view::View;
use crate::verdict::{Usage, Verdict};
use command::Pi;
use relay::{Desk, Relay};
use session::{Checkpoint, Session};
use stream::{Event, Transcript};

/// Cautious: pi reckons 3.5, but dense code and other scripts take more tokens.
pub const BYTES_PER_TOKEN: usize = 3;
const MAX_TURNS: u32 = 50;
/// How long a user's extension may keep pi alive once the review is over.
const EXIT_GRACE: Duration = Duration::from_secs(1);
const TICK: Duration = Duration::from_millis(25);

/// Whether a round that starts with this many tokens leaves room for tools and the answer.
pub fn fits(tokens: usize, window: Option<usize>) -> bool {
    window.is_none_or(|window| tokens <= window / 100 * 65)
}

pub struct Job<'a> {
    pub pi: &'a Pi,
    pub view: &'a View<'a>,
    pub deadline: Instant,
    /// Polled throughout. When it is true, pi is ended and the session is put back as it was.
    pub cancelled: &'a (dyn Fn() -> bool + Sync),
    /// Told what the reviewer is doing.
    pub activity: &'a (dyn Fn(String) + Sync),
}

pub struct Decided {
    /// As the model gave it: not yet masked or located.
    pub verdict: Verdict,
    pub model: String,
    pub usage: Usage,
    pub checkpoint: Option<Checkpoint>,
}

pub struct Run {
    /// `None` if the prompt does not fit the window, in which case nothing was sent.
    pub decided: Option<Decided>,
    /// The model's context window in tokens, if pi said.
    pub window: Option<usize>,
}

impl Job<'_> {
    pub fn run(&self, session: Session, prompt: String) -> Result<Run> {
        let held = session
            .tokens_held()
            .unwrap_or(self.pi.preamble_bytes() / BYTES_PER_TOKEN);
        let must_stop = || (self.cancelled)() || Instant::now() >= self.deadline;
        let desk = Desk::new(self.view, &must_stop, held, prompt.len());
        let relay = Relay::open(&self.pi.folder, &session.id, MAX_TURNS)?;
        let ending = thread::scope(|scope| {
            scope.spawn(|| relay.serve(&desk));
            let ending = self.converse(&session, prompt);
            relay.close();
            ending
        })?;
        let room = desk.room();
        if room.refused {
            return Ok(Run {
                decided: None,
                window: room.window,
            });
        }
        let verdict = ending.verdict().ok_or_else(|| failure::explain(&ending))?;
        let Transcript { model, usage, .. } = ending.transcript;
        let decided = Decided {
            verdict,
            model,
            usage,
            checkpoint: session.keep(room.tokens),
        };
        Ok(Run {
            decided: Some(decided),
            window: room.window,
        })
    }

    fn converse(&self, session: &Session, prompt: String) -> Result<Ending> {
        let mut command = self.pi.command(&session.id, &session.folder);
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut group = Group::spawn(command).map_err(|error| {
            Error::of(ErrorKind::Reviewer, format!("cannot start pi: {error}"))
                .with_hint("Run `pi-review doctor`.")
        })?;
        let (events, stderr) = attach(&mut group, prompt);

        let mut transcript = Transcript::default();
        let mut exited_at: Option<Instant> = None;
        while !transcript.settled && transcript.turns <= MAX_TURNS {
            if (self.cancelled)() {
                return Err(Error::interrupted());
            }
            if Instant::now() >= self.deadline {
                return Err(failure::timeout(self.pi.timeout, &transcript));
            }
            match events.recv_timeout(TICK) {
                Ok(event) => transcript.take(event).into_iter().for_each(self.activity),
                Err(RecvTimeoutError::Disconnected) => break,
                // A child of pi can hold the pipe open after pi has died.
                Err(RecvTimeoutError::Timeout)
                    if exited_at.is_some_and(|at| at.elapsed() > EXIT_GRACE) =>
                {
                    break;
                }
                Err(RecvTimeoutError::Timeout) => {
                    exited_at = exited_at.or(group.wait(Duration::ZERO).map(|_| Instant::now()))
                }
            }
        }
        let status = group.wait(EXIT_GRACE);
        drop(group);
        let clean = transcript.settled || status.is_some_and(|status| status.success());
        let stderr = stderr.recv_timeout(if transcript.settled {
            Duration::ZERO
        } else {
            EXIT_GRACE
        });
        Ok(Ending {
            transcript,
            clean,
            status,
            stderr: stderr.unwrap_or_default(),
        })
    }
}

struct Ending {
    transcript: Transcript,
    /// pi ended its run by itself, so no event is missing.
    clean: bool,
    status: Option<std::process::ExitStatus>,
    /// Its last bytes.
    stderr: Vec<u8>,
}

impl Ending {
    fn verdict(&self) -> Option<Verdict> {
        self.transcript.verdict().filter(|_| self.clean)
    }
}

/// Serves the three pipes at once, since pi echoes the prompt while it is still being written.
fn attach(group: &mut Group, prompt: String) -> (Receiver<Event>, Receiver<Vec<u8>>) {
    const STDERR_TAIL: usize = 16 << 10;
    let Some((mut stdin, stdout, mut stderr)) = group.take_pipes() else {
        unreachable!("all three are piped")
    };
    let (event_sender, events) = mpsc::channel();
    let (tail_sender, tail) = mpsc::channel();
    thread::spawn(move || stdin.write_all(prompt.as_bytes()));
    thread::spawn(move || {
        let lines = BufReader::new(stdout)
            .split(b'\n')
            .map_while(std::io::Result::ok);
        // Reads on when nobody listens, so that pi never stalls on a full pipe.
        lines
            .filter_map(|line| Event::parse(&line))
            .for_each(|event| drop(event_sender.send(event)));
    });
    thread::spawn(move || {
        let mut bytes = Vec::new();
        while (&mut stderr)
            .take(STDERR_TAIL as u64)
            .read_to_end(&mut bytes)
            .is_ok_and(|read| read > 0)
        {
            bytes.drain(..bytes.len().saturating_sub(STDERR_TAIL));
        }
        tail_sender.send(bytes)
    });
    (events, tail)
}
