//! `pi-review ahead`: the post-index-change hook. It never makes git wait, speak or fail.

use std::env;
use std::process::Command;

use super::exit::Exit;
use super::hook::is_skipped;
use crate::base::error::{Context, Result};
use crate::base::process;
use crate::git::Repo;
use crate::git::invocation::{self, Invocation};
use crate::review::ahead;
use crate::setup::hook_flags;

#[derive(clap::Args)]
pub(crate) struct AheadArgs {
    /// This is the process that stays
    #[arg(long)]
    background: bool,
    /// What git passes to the hook
    flags: Vec<String>,
}

pub(crate) fn run(args: &AheadArgs) -> Exit {
    let result = if args.background {
        review()
    } else {
        start_process()
    };
    if let Err(error) = result {
        tracing::debug!("no review ahead: {}", error.cause());
    }
    Exit::Success
}

fn review() -> Result<()> {
    let repo = Repo::require()?;
    ahead::run(&repo, |store| hook_flags::current(&repo, store))
}

fn start_process() -> Result<()> {
    let is_under_commit = matches!(
        invocation::ancestor(),
        Some(Invocation::Commit | Invocation::Amend)
    );
    if is_skipped("pi-review") || is_under_commit {
        return Ok(());
    }
    let attempt = "cannot start the review";
    let mut command = Command::new(env::current_exe().context(attempt)?);
    command.args(["ahead", "--background"]);
    // `git stash` and others work in a passing index, and only the real one will be committed.
    command.env_remove("GIT_INDEX_FILE");
    process::detach(command).context(attempt)
}
