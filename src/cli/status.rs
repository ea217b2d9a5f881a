//! `pi-review status`.

use super::{FAILED, finish, text_or_json};
use crate::base::error::Result;
use crate::config::Format;
use crate::git::Repo;
use crate::report;
use crate::report::text::Audience;
use crate::review::{Outcome, disputes};
use crate::store::Store;

#[derive(clap::Args)]
pub struct StatusArgs {
    /// Print the review as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &StatusArgs) -> u8 {
    let format = text_or_json(args.json);
    finish(print_status(format).map(|()| 0), format, FAILED)
}

fn print_status(format: Format) -> Result<()> {
    let repo = Repo::require()?;
    let store = Store::of(Some(&repo))?;
    let cycles = disputes::open_cycles(&repo, &store)?;
    let name = cycles.first().and_then(|cycle| cycle.record.as_deref());
    let Some(record) = name.map(|name| store.record(name)).transpose()?.flatten() else {
        if format == Format::Json {
            return Err(disputes::nothing_open());
        }
        report::say("No review is open on this branch. `pi-review show` prints the latest one.");
        return Ok(());
    };
    let mut notices = Vec::new();
    if repo.staged_tree()? != record.change.tree {
        notices.push("What is staged now is not what this round reviewed.".into());
    }
    let audience = Audience::Author {
        is_agent: false,
        unstaged: Vec::new(),
    };
    report::outcome(
        &Outcome {
            record,
            remembered: false,
            notices,
        },
        format,
        &audience,
    );
    Ok(())
}
