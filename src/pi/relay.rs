//! The socket over which the extension asks for files, and whether a prompt fits.

use std::fs;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;

use serde_json::{Value, json};

use super::{BYTES_PER_TOKEN, fits, lookups, tools};
use crate::base::error::{Context, Error, Result};
use crate::base::{files, ids};
use crate::plan::view::View;

/// How full the window may get before tools stop answering. The rest is for the decision.
const TOOLS_PERCENT: usize = 85;
const TOKEN_PATIENCE: Duration = Duration::from_secs(2);

pub struct Relay {
    listener: TcpListener,
    token: String,
    address_file: PathBuf,
    state: Mutex<State>,
}

enum State {
    Waiting,
    Serving(TcpStream),
    Closed,
}

impl Relay {
    pub fn open(folder: &Path, session_id: &str, max_turns: u32) -> Result<Self> {
        let listener =
            TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).context("cannot listen on loopback")?;
        let port = listener
            .local_addr()
            .context("cannot listen on loopback")?
            .port();
        let (token, address_file) = (
            ids::random(),
            folder.join(format!("tmp/relay-{session_id}.json")),
        );
        files::write_atomic(
            &address_file,
            json!({"port": port, "token": token, "maxTurns": max_turns, "tools": lookups::declarations()}).to_string(),
        )?;
        Ok(Self {
            listener,
            token,
            address_file,
            state: Mutex::new(State::Waiting),
        })
    }

    /// Serves the first connection that knows the token, and no other.
    pub fn serve(&self, desk: &Desk) -> io::Result<()> {
        loop {
            let (stream, _) = self.listener.accept()?;
            match &mut *self.state.lock().expect("no holder panics") {
                State::Closed => return Ok(()),
                state => *state = State::Serving(stream.try_clone()?),
            }
            let mut reader = BufReader::new(&stream);
            let mut offered = String::new();
            stream.set_read_timeout(Some(TOKEN_PATIENCE))?;
            if (&mut reader).take(64).read_line(&mut offered).is_err()
                || offered.trim_end() != self.token
            {
                let _ = stream.shutdown(Shutdown::Both);
                continue;
            }
            stream.set_read_timeout(None)?;
            stream.set_nodelay(true)?;
            for line in reader.lines() {
                let call: Value = serde_json::from_str(&line?).unwrap_or_default();
                let answer =
                    match desk.answer(call["name"].as_str().unwrap_or_default(), &call["args"]) {
                        Ok(text) => json!({"ok": true, "text": text}),
                        Err(error) => json!({"ok": false, "text": error.cause()}),
                    };
                (&stream).write_all(format!("{answer}\n").as_bytes())?;
            }
            return Ok(());
        }
    }

    /// Makes [`Relay::serve`] return.
    pub fn close(&self) {
        if let State::Serving(stream) = std::mem::replace(
            &mut *self.state.lock().expect("no holder panics"),
            State::Closed,
        ) {
            let _ = stream.shutdown(Shutdown::Both);
        }
        let _ = self.listener.local_addr().and_then(TcpStream::connect);
        let _ = fs::remove_file(&self.address_file);
    }
}

/// How full the model's window is.
#[derive(Clone, Copy)]
pub struct Room {
    pub window: Option<usize>,
    pub tokens: usize,
    /// The prompt did not fit, and pi was told not to send it.
    pub refused: bool,
}

/// Answers the extension, and keeps the answers within the model's window.
pub struct Desk<'a> {
    view: &'a View<'a>,
    cancelled: &'a (dyn Fn() -> bool + Sync),
    prompt_tokens: usize,
    room: Mutex<Room>,
}

impl<'a> Desk<'a> {
    pub fn new(
        view: &'a View,
        cancelled: &'a (dyn Fn() -> bool + Sync),
        tokens_held: usize,
        prompt_bytes: usize,
    ) -> Self {
        let prompt_tokens = prompt_bytes / BYTES_PER_TOKEN;
        let room = Room {
            window: None,
            tokens: tokens_held + prompt_tokens,
            refused: false,
        };
        Self {
            view,
            cancelled,
            prompt_tokens,
            room: Mutex::new(room),
        }
    }

    pub fn room(&self) -> Room {
        *self.room.lock().expect("no holder panics")
    }

    fn answer(&self, name: &str, args: &Value) -> Result<String> {
        let mut room = self.room.lock().expect("no holder panics");
        let number = |name: &str| args[name].as_u64().map(|number| number as usize);
        if name == "admit" {
            room.window = number("window").filter(|&window| window > 0);
            room.tokens = room
                .tokens
                .max(number("used").unwrap_or(0) + self.prompt_tokens);
            room.refused = !fits(room.tokens, room.window);
            return if room.refused {
                Err(Error::new("too large"))
            } else {
                Ok(String::new())
            };
        }
        let most = room
            .window
            .map_or(usize::MAX, |window| window / 100 * TOOLS_PERCENT);
        let bytes_left = most
            .saturating_sub(room.tokens)
            .saturating_mul(BYTES_PER_TOKEN);
        let text = tools::answer(self.view, name, args, bytes_left, self.cancelled)?;
        room.tokens += text.len() / BYTES_PER_TOKEN;
        Ok(text)
    }
}
