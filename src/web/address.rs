//! Where the page is served. An address's secrets belong to its port, and are worthless on another.

use std::fs;
use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::path::PathBuf;
use std::thread;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::folder;
use crate::base::error::{Context, Error, Result};
use crate::base::files::{self, Lock};
use crate::base::ids;

/// How long we keep trying a fixed port that something else holds.
const PORT_FREES_WITHIN: Duration = Duration::from_secs(3);
const POLL: Duration = Duration::from_millis(100);
const CANNOT_SERVE: &str = "cannot serve the review page";

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Address {
    pub port: u16,
    /// Whether the user chose the port.
    pub is_fixed: bool,
    /// The secret part of the URL.
    pub token: String,
    /// Lets a waiting tab find the next review. No request carries it, so it can outlive a token
    /// that may have been sent to a stranger.
    pub tab_secret: String,
}

/// What one review leaves for the next.
#[derive(Serialize, Deserialize)]
struct LastPage {
    address: Address,
    tab_open: bool,
}

pub(crate) fn listen(port: u16) -> io::Result<TcpListener> {
    TcpListener::bind((Ipv4Addr::LOCALHOST, port))
}

impl Address {
    pub(crate) fn url(&self) -> String {
        format!("http://127.0.0.1:{}/{}/", self.port, self.token)
    }

    /// Listens on a free port, with new secrets.
    pub(crate) fn bind_any() -> Result<(TcpListener, Self)> {
        let listener = listen(0).context(CANNOT_SERVE)?;
        let address = Self {
            port: listener.local_addr().context(CANNOT_SERVE)?.port(),
            is_fixed: false,
            token: ids::random(),
            tab_secret: ids::random(),
        };
        Ok((listener, address))
    }

    /// Listens on the port that the user chose.
    pub(crate) fn bind_fixed(port: u16) -> Result<(TcpListener, Self)> {
        let started = Instant::now();
        loop {
            let error = match listen(port) {
                Ok(listener) => return Ok((listener, Self::fixed(port)?)),
                Err(error) => error,
            };
            if started.elapsed() < PORT_FREES_WITHIN {
                thread::sleep(POLL);
                continue;
            }
            // A bookmark may have sent the token to whoever has the port.
            let mut renewed = Self::fixed(port)?;
            renewed.token = ids::random();
            renewed.save_secrets()?;
            return Err(
                Error::new(format!("{CANNOT_SERVE} on port {port}: {error}")).with_hint(
                    "Free that port or choose another with --port. `pi-review gate status` prints \
                     the new address.",
                ),
            );
        }
    }

    /// The lasting address of a port that the user chose.
    pub(crate) fn fixed(port: u16) -> Result<Self> {
        let _lock = Lock::wait(&folder()?.join("tokens.lock"))?;
        let stored = fs::read_to_string(secrets_file(port)?).unwrap_or_default();
        let mut lines = stored.lines();
        let address = Self {
            port,
            is_fixed: true,
            token: valid_or_new(lines.next()),
            tab_secret: valid_or_new(lines.next()),
        };
        if address.secrets() != stored {
            address.save_secrets()?;
        }
        Ok(address)
    }

    /// The address of the review that is running, or else of the one before.
    pub(crate) fn last() -> Option<Self> {
        Some(LastPage::read()?.address)
    }

    /// Where a tab was left waiting. It may have been closed since.
    pub(crate) fn of_open_tab() -> Option<Self> {
        let last = LastPage::read()?;
        last.tab_open.then_some(last.address)
    }

    /// Tells the next review where this one was served, and whether a tab is waiting there.
    pub(crate) fn record(&self, tab_open: bool) -> Result<()> {
        let last = LastPage {
            address: self.clone(),
            tab_open,
        };
        let json = serde_json::to_vec(&last).context("cannot record the page's address")?;
        files::write_atomic(&LastPage::file()?, json)
    }

    fn secrets(&self) -> String {
        format!("{}\n{}\n", self.token, self.tab_secret)
    }

    fn save_secrets(&self) -> Result<()> {
        files::write_atomic(&secrets_file(self.port)?, self.secrets())
    }
}

impl LastPage {
    fn file() -> Result<PathBuf> {
        Ok(folder()?.join("last-address.json"))
    }

    fn read() -> Option<Self> {
        let json = fs::read(Self::file().ok()?).ok()?;
        serde_json::from_slice(&json).ok()
    }
}

fn secrets_file(port: u16) -> Result<PathBuf> {
    Ok(folder()?.join(format!("token-{port}")))
}

fn valid_or_new(stored: Option<&str>) -> String {
    let stored = stored.unwrap_or_default();
    if stored.len() == 32 && stored.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return stored.to_owned();
    }
    ids::random()
}
