//! Where the page is served. A token belongs to one port, so that it is worthless on any other.

use std::fs;
use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::folder;
use crate::base::error::{Context, Error, Result};
use crate::base::files::{self, Lock};
use crate::base::ids;

const LAST: &str = "last-address.json";

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Address {
    pub port: u16,
    pub token: String,
}

#[derive(Serialize, Deserialize)]
struct Record {
    address: Address,
    tab_open: bool,
}

pub fn listen(port: u16) -> io::Result<TcpListener> {
    TcpListener::bind((Ipv4Addr::LOCALHOST, port))
}

impl Address {
    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}/{}/", self.port, self.token)
    }

    /// A free port with a new token.
    pub fn claim_any() -> Result<(TcpListener, Self)> {
        let listener = listen(0).context("cannot serve the review page")?;
        let port = listener
            .local_addr()
            .context("cannot serve the review page")?
            .port();
        Ok((
            listener,
            Self {
                port,
                token: ids::random(),
            },
        ))
    }

    pub fn claim_fixed(port: u16) -> Result<(TcpListener, Self)> {
        match listen(port) {
            Ok(listener) => Ok((listener, Self::fixed(port)?)),
            Err(error) => {
                // Whoever has the port may have been sent the token, from a bookmark.
                let _ = fs::remove_file(token_path(port)?);
                Err(Error::new(format!("cannot serve the review page on port {port}: {error}")).with_hint(
                    "Free that port or choose another with --port. `pi-review gate status` prints the new address.",
                ))
            }
        }
    }

    /// The lasting address of a port that the user chose.
    pub fn fixed(port: u16) -> Result<Self> {
        let _lock = Lock::wait(&folder()?.join("tokens.lock"))?;
        let path = token_path(port)?;
        let mut token = fs::read_to_string(&path).unwrap_or_default();
        if token.len() != 32 || !token.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            token = ids::random();
            files::write_atomic(&path, &token)?;
        }
        Ok(Self { port, token })
    }

    /// Of the review that is running, or else of the one before.
    pub fn last() -> Option<Self> {
        Record::read().map(|record| record.address)
    }

    /// Where a tab was left waiting. It may have been closed since.
    pub fn of_open_tab() -> Option<Self> {
        Record::read()
            .filter(|record| record.tab_open)
            .map(|record| record.address)
    }

    pub fn record(&self, tab_open: bool) -> Result<()> {
        let record = serde_json::to_vec(&Record {
            address: self.clone(),
            tab_open,
        });
        files::write_atomic(
            &folder()?.join(LAST),
            record.context("cannot record the page's address")?,
        )
    }
}

impl Record {
    fn read() -> Option<Self> {
        serde_json::from_slice(&fs::read(folder().ok()?.join(LAST)).ok()?).ok()
    }
}

fn token_path(port: u16) -> Result<PathBuf> {
    Ok(folder()?.join(format!("token-{port}")))
}
