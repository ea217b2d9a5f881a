//! `pi-review ahead`: the post-index-change hook. It never makes git wait, speak or fail.

use std::env;
use std::process::Command;

use super::hook::is_skipped;
use crate::base::process;
use crate::git::Repo;
use crate::git::invocation::{self, Invocation};
use crate::review::ahead;

#[derive(clap::Args)]
pub struct Args {
    /// This is the process that stays
    #[arg(long)]
    background: bool,
    /// What git passes to the hook
    flags: Vec<String>,
}

pub fn run(args: &Args) -> u8 {
    if args.background {
        let _ = Repo::require().and_then(|repo| {
            ahead::run(&repo, |store| {
                crate::setup::hook_flags::current(&repo, store)
            })
        });
    } else if !is_skipped("pi-review")
        && !matches!(
            invocation::ancestor(),
            Some(Invocation::Commit | Invocation::Amend)
        )
    {
        let _ = detach();
    }
    0
}

fn detach() -> std::io::Result<()> {
    let mut command = Command::new(env::current_exe()?);
    // `git stash` and others work in a passing index, and only the real one will be committed.
    command
        .args(["ahead", "--background"])
        .env_remove("GIT_INDEX_FILE");
    process::detach(command)
}
