//! The loopback socket over which the extension in pi asks its questions.

use std::fs;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard};
use std::time::Duration;

use serde_json::json;

use super::command::{self, Pi};
use super::protocol::{Question, RelayAnswer};
use super::stream;
use crate::base::error::{Context, Result};
use crate::base::{files, ids};

/// How long a connection may take to show the token.
const TOKEN_PATIENCE: Duration = Duration::from_secs(2);
const TOKEN_LINE_BYTES: u64 = 64;

pub(crate) struct Relay {
    listener: TcpListener,
    token: String,
    address_file: PathBuf,
    connection: Mutex<RelayConnection>,
}

#[derive(Default)]
struct RelayConnection {
    stream: Option<TcpStream>,
    is_extension: bool,
    is_closed: bool,
}

impl Relay {
    /// Starts listening, and leaves the address and the tools where the extension looks for them.
    pub(crate) fn open(pi: &Pi, session_id: &str) -> Result<Self> {
        let attempt = "cannot listen on loopback";
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).context(attempt)?;
        let token = ids::random();
        let address = json!({
            "port": listener.local_addr().context(attempt)?.port(),
            "token": token,
            "tools": command::tools(),
            "cacheKey": pi.cache_key(),
        });
        let address_file = pi.scratch_file(&format!("relay-{session_id}.json"));
        files::write_atomic(&address_file, address.to_string())?;
        Ok(Self {
            listener,
            token,
            address_file,
            connection: Mutex::default(),
        })
    }

    /// Serves the first connection that knows the token, and no other.
    pub(crate) fn serve(&self, mut answer: impl FnMut(Question) -> RelayAnswer) -> io::Result<()> {
        let Some(reader) = self.accept_extension()? else {
            return Ok(());
        };
        let mut stream = reader.get_ref().try_clone()?;
        stream.set_read_timeout(None)?;
        stream.set_nodelay(true)?;
        for line in reader.split(b'\n') {
            let Some(question) = stream::parse_json(&line?) else {
                // Going on could skip a check. Without the relay, pi exits.
                return stream.shutdown(Shutdown::Both);
            };
            let mut line = serde_json::to_vec(&answer(question))?;
            line.push(b'\n');
            stream.write_all(&line)?;
        }
        Ok(())
    }

    /// `None` if the relay was closed first.
    fn accept_extension(&self) -> io::Result<Option<BufReader<TcpStream>>> {
        loop {
            let (stream, _) = self.listener.accept()?;
            let mut connection = self.connection();
            if connection.is_closed {
                return Ok(None);
            }
            connection.stream = Some(stream.try_clone()?);
            drop(connection);

            stream.set_read_timeout(Some(TOKEN_PATIENCE))?;
            let mut reader = BufReader::new(stream);
            let mut offered = String::new();
            let read = (&mut reader).take(TOKEN_LINE_BYTES).read_line(&mut offered);
            if read.is_ok() && offered.trim_end() == self.token {
                self.connection().is_extension = true;
                return Ok(Some(reader));
            }
            let _ = reader.get_ref().shutdown(Shutdown::Both);
        }
    }

    pub(crate) fn has_reached_extension(&self) -> bool {
        self.connection().is_extension
    }

    /// Makes [`Relay::serve`] return, and the extension end pi.
    pub(crate) fn close(&self) {
        let mut connection = self.connection();
        connection.is_closed = true;
        if let Some(stream) = connection.stream.take() {
            let _ = stream.shutdown(Shutdown::Both);
        }
        drop(connection);
        // This wakes a `serve` that still waits for a connection.
        let _ = self.listener.local_addr().and_then(TcpStream::connect);
        let _ = fs::remove_file(&self.address_file);
    }

    fn connection(&self) -> MutexGuard<'_, RelayConnection> {
        self.connection.lock().expect("no holder panics")
    }
}
