//! The pi process of one run: starts it with its relay, follows its events, and ends it.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{ChildStderr, ChildStdout, Stdio};
use std::sync::atomic::Ordering;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use super::command::Pi;
use super::failure;
use super::protocol::{Question, RelayAnswer};
use super::relay::Relay;
use super::session::Session;
use super::stream::{Ending, Event, Transcript};
use super::supervisor::RunControl;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::process::Group;

/// How long a user's extension may keep pi alive once the review is over.
const EXIT_GRACE: Duration = Duration::from_secs(1);
/// How long the user waits for pi to exit after Ctrl-C.
const CANCEL_GRACE: Duration = Duration::from_millis(300);
const POLL_INTERVAL: Duration = Duration::from_millis(25);
const STDERR_TAIL_BYTES: usize = 16 << 10;

/// Runs pi on `prompt`, while `answer` serves the extension on another thread.
pub(crate) fn run(
    pi: &Pi,
    session: &Session,
    prompt: String,
    control: &RunControl,
    answer: impl FnMut(Question) -> RelayAnswer + Send,
) -> Result<Ending> {
    let relay = Relay::open(pi, &session.id)?;
    thread::scope(|scope| {
        scope.spawn(|| relay.serve(answer));
        let ending = PiProcess::start(pi, session, prompt)
            .and_then(|process| process.run_to_end(pi, &relay, control));
        control.is_over.store(true, Ordering::Relaxed);
        relay.close();
        ending
    })
}

struct PiProcess {
    group: Group,
    events: Receiver<Event>,
    stderr: Receiver<Vec<u8>>,
    transcript: Transcript,
}

impl PiProcess {
    fn start(pi: &Pi, session: &Session, prompt: String) -> Result<Self> {
        let mut command = pi.launch_command(&session.id, &session.folder);
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut group = Group::spawn(command).map_err(|error| {
            Error::of(ErrorKind::Reviewer, format!("cannot start pi: {error}"))
                .with_hint("Run `pi-review doctor`.")
        })?;

        // Each pipe has a thread, since pi echoes the prompt while it is still being written.
        let (mut stdin, stdout, stderr) = group.take_pipes().expect("all three are piped");
        let (event_sender, events) = mpsc::channel();
        let (tail_sender, tail) = mpsc::channel();
        thread::spawn(move || stdin.write_all(prompt.as_bytes()));
        thread::spawn(move || forward_events(stdout, &event_sender));
        thread::spawn(move || tail_sender.send(read_tail(stderr)));
        Ok(Self {
            group,
            events,
            stderr: tail,
            transcript: Transcript::default(),
        })
    }

    fn run_to_end(mut self, pi: &Pi, relay: &Relay, control: &RunControl) -> Result<Ending> {
        if let Err(error) = self.follow(pi, control) {
            self.cancel(relay);
            return Err(error);
        }
        let status = self.group.wait(EXIT_GRACE);
        drop(self.group);
        let mut stderr = Vec::new();
        if !self.transcript.settled {
            stderr = self.stderr.recv_timeout(EXIT_GRACE).unwrap_or_default();
        }
        Ok(Ending {
            transcript: self.transcript,
            status,
            stderr,
        })
    }

    /// Reads events until pi is done or gone.
    fn follow(&mut self, pi: &Pi, control: &RunControl) -> Result<()> {
        let mut exited_at: Option<Instant> = None;
        while !self.transcript.settled {
            if (control.cancelled)() {
                return Err(Error::interrupted());
            }
            if Instant::now() >= control.deadline {
                return Err(failure::timeout(pi.settings.timeout, &self.transcript));
            }
            match self.events.recv_timeout(POLL_INTERVAL) {
                Ok(event) => {
                    if let Some(activity) = self.transcript.take(event) {
                        (control.activity)(activity);
                    }
                }
                Err(RecvTimeoutError::Disconnected) => break,
                // A child of pi can hold the pipe open after pi has died.
                Err(RecvTimeoutError::Timeout) => {
                    let has_exited = self.group.wait(Duration::ZERO).is_some();
                    match exited_at {
                        Some(at) if at.elapsed() > EXIT_GRACE => break,
                        None if has_exited => exited_at = Some(Instant::now()),
                        _ => {}
                    }
                }
            }
        }
        Ok(())
    }

    /// Ends pi without waiting for it. The extension exits as soon as the relay closes, unless pi
    /// is refreshing a login. A kill would then log the user out, so pi is left to finish that.
    fn cancel(mut self, relay: &Relay) {
        relay.close();
        if relay.has_reached_extension() && self.group.wait(CANCEL_GRACE).is_none() {
            self.group.release();
        }
    }
}

/// This reads on when nobody listens, so that pi never stalls on a full pipe.
fn forward_events(stdout: ChildStdout, sender: &Sender<Event>) -> io::Result<()> {
    for line in BufReader::new(stdout).split(b'\n') {
        if let Some(event) = Event::parse(&line?) {
            let _ = sender.send(event);
        }
    }
    Ok(())
}

fn read_tail(mut stderr: ChildStderr) -> Vec<u8> {
    let mut tail = Vec::new();
    loop {
        let mut chunk = (&mut stderr).take(STDERR_TAIL_BYTES as u64);
        let read = chunk.read_to_end(&mut tail).unwrap_or(0);
        tail.drain(..tail.len().saturating_sub(STDERR_TAIL_BYTES));
        if read == 0 {
            return tail;
        }
    }
}
