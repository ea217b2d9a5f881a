//! `pi-review sync`.

use super::exit::Exit;
use super::project::Here;
use crate::base::error::{Error, Result};
use crate::base::text::count;
use crate::notes;
use crate::report;

/// Fetch, merge and push the notes
#[derive(clap::Args)]
pub(crate) struct SyncArgs {
    /// A remote's name or address [default: the branch's remote, or else origin]
    remote: Option<String>,
}

pub(crate) fn run(args: &SyncArgs) -> Result<Exit> {
    let Here { repo, store, user } = Here::open()?;
    let remote = match &args.remote {
        Some(remote) => remote.clone(),
        None => repo.default_remote()?.ok_or_else(|| {
            Error::new("there is no remote to share the notes with by default")
                .with_hint("Name one: `pi-review sync REMOTE`.")
        })?,
    };
    let synced = notes::sync(&repo, &store, &user, &remote).map_err(|error| {
        error.with_hint("Your notes are kept. Check the remote, then run `pi-review sync` again.")
    })?;
    let received = count(synced.received, "note");
    report::say(&format!("Received {received}, and sent {}.", synced.sent));
    Ok(Exit::Success)
}
