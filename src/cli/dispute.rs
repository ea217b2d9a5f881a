//! `reply`, `dismiss` and `reset`.

use super::review::{Options, Runner};
use super::{FAILED, finish, text_or_json};
use crate::base::error::{Error, Result};
use crate::base::files;
use crate::base::ids::FindingId;
use crate::change::staged;
use crate::config::{Format, Layer, Reviewer};
use crate::git::Repo;
use crate::ledger::Statement;
use crate::masked::Masked;
use crate::report::{self, progress::Progress};
use crate::review::{Trigger, disputes};
use crate::store::Store;
use crate::store::state::Cycle;

const TEXT_LIMIT: usize = 16_000;

/// Answer the reviewer, who then decides again on the same content
#[derive(clap::Args)]
pub struct ReplyArgs {
    /// Why a finding is wrong, or what the reviewer did not know
    #[arg(required = true)]
    text: Vec<String>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

/// Overrule findings; the commit's note records the reason
#[derive(clap::Args)]
pub struct DismissArgs {
    /// The ids in brackets beside the findings
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,
    /// Why they should not block
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    reason: String,
}

pub fn reply(args: ReplyArgs) -> u8 {
    let result = Repo::require().and_then(|repo| {
        let text = Masked::prose(bounded(&args.text.join(" "), "the reply")?);
        if text.is_empty() {
            return Err(Error::new("the reply is empty").with_hint("Say why the finding is wrong."));
        }
        let cycles = disputes::open_cycles(&repo, &Store::of(Some(&repo))?)?;
        let reply = Statement {
            by: disputes::actor(Some(&repo))?,
            text,
        };
        judge_again(
            &repo,
            cycles.first().ok_or_else(disputes::nothing_open)?,
            Some(reply),
            args.json,
        )
    });
    finish(result, text_or_json(args.json), FAILED)
}

pub fn dismiss(args: DismissArgs) -> u8 {
    let result = Repo::discover().and_then(|repo| {
        let text = Masked::prose(bounded(&args.reason, "the reason")?);
        let reason = Statement {
            by: disputes::actor(repo.as_ref())?,
            text,
        };
        let store = Store::of(repo.as_ref())?;
        let ids: Vec<FindingId> = args.ids.iter().map(FindingId::new).collect();
        let dismissed = disputes::dismiss(repo.as_ref(), &store, &ids, &reason)?;
        if let Some(repo) = &repo {
            for cycle in disputes::open_cycles(repo, &store)? {
                if dismissed
                    .entries
                    .iter()
                    .any(|entry| entry.seen.tree == cycle.tree)
                {
                    judge_again(repo, &cycle, None, false).map_err(|error| {
                        error.context("the dismissal is saved, but the review after it failed")
                    })?;
                    return Ok(0);
                }
            }
        }
        report::say("Dismissed. Run that review again for its new outcome.");
        Ok(0)
    });
    finish(result, Format::Text, FAILED)
}

pub fn reset() -> Result<u8> {
    let repo = Repo::discover()?;
    let actor = disputes::actor(repo.as_ref())?;
    let forgot = disputes::reset(
        repo.as_ref(),
        &Store::of(repo.as_ref())?,
        &actor,
        &Progress::default(),
    )?;
    report::say(if forgot {
        "Forgot the open review and its verdicts. The next review starts afresh."
    } else {
        "No review is open."
    });
    Ok(0)
}

fn bounded<'t>(text: &'t str, name: &str) -> Result<&'t str> {
    if text.len() > TEXT_LIMIT {
        Err(files::too_large(name, TEXT_LIMIT as u64))
    } else {
        Ok(text)
    }
}

/// Takes the cycle's last content through the engine, with the settings that it had then.
fn judge_again(repo: &Repo, cycle: &Cycle, reply: Option<Statement>, json: bool) -> Result<u8> {
    let flags = Layer {
        format: Some(text_or_json(json)),
        ..cycle.arguments.clone()
    };
    let mut runner = Runner {
        reply,
        ..Runner::new(Options {
            dry_run: false,
            flags,
        })
    };
    let change = staged::earlier(repo, &cycle.tree, cycle.amends.is_some())?;
    let prepared = runner.prepare(&change)?;
    if runner.reply.is_some() && prepared.rules.settings.reviewer == Reviewer::Human {
        return Err(
            Error::new("a person reviewed this change, so no model can hear a reply")
                .with_hint("Use `pi-review dismiss`."),
        );
    }
    runner.conduct(&change, &prepared, Trigger::Manual)
}
