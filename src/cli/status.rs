//! `pi-review status`.

use super::exit::{Exit, finish};
use super::runner::author;
use super::{text_or_json, web};
use crate::base::agent::coding_agent;
use crate::base::error::Result;
use crate::branch::Branch;
use crate::branch::status::BranchStatus;
use crate::git::Repo;
use crate::report;
use crate::report::progress::Progress;
use crate::report::text::Audience;
use crate::store::Store;

/// Show this branch's open findings, and the reviews that are running or waiting
#[derive(clap::Args)]
pub(crate) struct StatusArgs {
    /// Finish the background reviews first
    #[arg(long)]
    wait: bool,
    /// Dismiss or reply to the findings in the browser
    #[arg(long, conflicts_with = "json")]
    web: bool,
    /// Print the status as JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: &StatusArgs) -> Exit {
    finish(status(args), text_or_json(args.json), Exit::Failed)
}

fn status(args: &StatusArgs) -> Result<Exit> {
    let repo = Repo::require()?;
    let store = Store::of(Some(&repo))?;
    let branch = Branch::current(&repo, &store)?;
    if args.wait {
        let finished = branch.finish_waiting(&Progress::default());
        finished.map_err(|error| error.context("the commits are still waiting"))?;
    }
    let status = branch.status()?;
    if args.web && !status.open.is_empty() {
        web::answer_findings(&repo, &store, &status.open)?;
    } else {
        print(&repo, &status, args.json);
    }
    Ok(Exit::Success)
}

pub(crate) fn print(repo: &Repo, status: &BranchStatus, json: bool) {
    if json {
        report::say(&report::branch::status_json(status).to_string());
        return;
    }
    let audience = match &status.staged {
        Some(round) => author(Some(repo), round),
        None => Audience::Author {
            is_agent: coding_agent().is_some(),
            unstaged: Vec::new(),
        },
    };
    report::say(&report::branch::status_text(status, &audience));
}
