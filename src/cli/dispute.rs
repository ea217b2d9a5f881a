//! `reply`, `dismiss` and `reset`.

use super::review::{Options, Runner};
use super::{FAILED, finish, text_or_json};
use crate::base::error::{Error, Result};
use crate::base::files;
use crate::change::staged;
use crate::config::{Format, Layer, Reviewer};
use crate::git::Repo;
use crate::masked::Masked;
use crate::report::{self, progress::Progress};
use crate::review::{Occasion, disputes};
use crate::store::Store;
use crate::store::state::{Cycle, Scope};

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
        judge_again(
            &repo,
            cycles.first().ok_or_else(disputes::no_open_cycle)?,
            Some(text.to_string()),
            args.json,
        )
    });
    finish(result, text_or_json(args.json), FAILED)
}

pub fn dismiss(args: DismissArgs) -> u8 {
    let result = Repo::discover().and_then(|repo| {
        let (reason, store) = (
            bounded(&args.reason, "the reason")?,
            Store::of(repo.as_ref())?,
        );
        let cycle = disputes::dismiss(
            repo.as_ref(),
            &store,
            &args.ids,
            reason,
            &Progress::default(),
        )?;
        let Some(repo) = repo.filter(|_| matches!(cycle.scope, Scope::Branch(_))) else {
            report::say("Dismissed. Run that review again for its new outcome.");
            return Ok(0);
        };
        // This repeats the verdict for free, unless a credential had kept the change from being reviewed at all.
        let judged = judge_again(&repo, &cycle, None, false);
        judged.map(|_| 0).map_err(|error| {
            error.context("the dismissal is saved, but the review after it failed")
        })
    });
    finish(result, Format::Text, FAILED)
}

pub fn reset() -> Result<u8> {
    let repo = Repo::discover()?;
    let forgot = disputes::reset(
        repo.as_ref(),
        &Store::of(repo.as_ref())?,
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
fn judge_again(repo: &Repo, cycle: &Cycle, reply: Option<String>, json: bool) -> Result<u8> {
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
    runner.conduct(&change, &prepared, Occasion::Manual)
}
