//! `pi-review status`.

use serde_json::{Value, json};

use super::exit::{Exit, finish, text_or_json};
use super::project::Here;
use super::runner::author;
use super::web;
use crate::base::agent::coding_agent;
use crate::base::error::Result;
use crate::branch::status::BranchStatus;
use crate::git::Repo;
use crate::report;
use crate::report::progress::Progress;
use crate::report::text::Audience;

/// Show this branch's open findings, and the reviews that are running or waiting
#[derive(clap::Args)]
pub(crate) struct StatusArgs {
    /// Show every local branch that has something open or not reviewed
    #[arg(long, conflicts_with = "web")]
    all: bool,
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
    let here = Here::open()?;
    let (project, store) = (here.project(), &here.store);
    let mut branches = project.branches()?;
    branches.retain(|(name, _)| args.all || *name == store.branch);
    for (name, tip) in branches.iter().filter(|_| args.wait) {
        let finished = project.finish_waiting(&tip.id, name, &Progress::default());
        finished.map_err(|error| error.context("the commits are still waiting"))?;
    }
    let mut statuses = vec![project.status()?];
    for (name, tip) in branches
        .into_iter()
        .filter(|(name, _)| *name != store.branch)
    {
        let status = project.status_at(&name, tip)?;
        if !status.open.is_empty() || !status.noted.is_empty() || status.unreviewed > 0 {
            statuses.push(status);
        }
    }
    let open = statuses.iter().flat_map(|status| &status.open);
    project.note_shown(&open.map(|thread| &thread.finding.id).collect())?;
    if args.web && !statuses[0].open.is_empty() {
        web::answer_findings(&project)?;
    } else if args.all && args.json {
        let objects: Vec<Value> = statuses.iter().map(report::branch::status_json).collect();
        report::say(&json!({ "version": 1, "branches": objects }).to_string());
    } else {
        for (position, status) in statuses.iter().enumerate() {
            if position > 0 {
                report::say("");
            }
            print(&here.repo, status, args.json);
        }
    }
    Ok(Exit::Success)
}

fn print(repo: &Repo, status: &BranchStatus, json: bool) {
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
