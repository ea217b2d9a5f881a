//! `reply`, `dismiss` and `reset`.

use super::exit::{Exit, finish};
use super::runner::{Options, Runner, author, bounded};
use super::{status, text_or_json};
use crate::base::error::{Error, Result};
use crate::base::ids::FindingId;
use crate::base::text::count;
use crate::branch::Branch;
use crate::change::staged;
use crate::config::{Format, Layer, Reviewer};
use crate::git::Repo;
use crate::ledger::Statement;
use crate::record::ReviewStatus;
use crate::report::{self, progress::Progress, text};
use crate::review::disputes::{self, Dismissed};
use crate::review::{Trigger, remember};
use crate::store::Store;
use crate::store::branches::is_target_ledger;
use crate::store::state::Cycle;

/// Answer the reviewer, who then decides again on the same content
#[derive(clap::Args)]
pub(crate) struct ReplyArgs {
    /// Why a finding is wrong, or what the reviewer did not know
    #[arg(required = true)]
    text: Vec<String>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

/// Overrule findings for this branch; the commit's note records the reason
#[derive(clap::Args)]
pub(crate) struct DismissArgs {
    /// The ids in brackets beside the findings
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,
    /// Why they should not block
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    reason: String,
    /// Also add the point and the reason to the nearest REVIEW_GUIDELINES.md, for you to commit
    #[arg(long)]
    remember: bool,
}

pub(crate) fn reply(args: &ReplyArgs) -> Exit {
    finish(send_reply(args), text_or_json(args.json), Exit::Failed)
}

fn send_reply(args: &ReplyArgs) -> Result<Exit> {
    let repo = Repo::require()?;
    let text = bounded(&args.text.join(" "), "the reply")?;
    if text.is_empty() {
        return Err(Error::new("the reply is empty").with_hint("Say why the finding is wrong."));
    }
    let reply = Statement {
        by: disputes::actor(Some(&repo))?,
        text,
    };
    deliver_reply(&repo, reply, args.json)
}

/// A blocked commit is answered first. Otherwise the reply is about the branch's open findings.
pub(crate) fn deliver_reply(repo: &Repo, reply: Statement, json: bool) -> Result<Exit> {
    let store = Store::of(Some(repo))?;
    let branch = Branch::current(repo, &store)?;
    let before = branch.status()?;
    let is_commit_blocked = before
        .staged
        .as_ref()
        .is_some_and(|round| round.status() == ReviewStatus::Rejected);
    let is_branch_blocked = before.open.iter().any(|entry| entry.blocks);
    if let Some(cycle) = disputes::open_cycles(repo, &store)?.first()
        && (is_commit_blocked || !is_branch_blocked)
    {
        return judge_again(repo, &store, cycle, Some(reply), text_or_json(json));
    }

    let outcomes = branch.reply(&before.open, &reply, &Progress::default())?;
    if outcomes.is_empty() && is_branch_blocked {
        return Err(no_model_to_hear());
    } else if outcomes.is_empty() {
        return Err(disputes::nothing_open());
    }
    update_notes(&branch);
    let after = branch.status()?;
    if json {
        status::print(repo, &after, true);
    } else {
        for outcome in &outcomes {
            report::say(&text::outcome(outcome, &author(None, &outcome.record)));
        }
    }
    Ok(if after.open.iter().any(|entry| entry.blocks) {
        Exit::Refused
    } else {
        Exit::Success
    })
}

fn no_model_to_hear() -> Error {
    Error::new("no model made these findings, so none can hear a reply")
        .with_hint("Fix them, or use `pi-review dismiss`.")
}

pub(crate) fn dismiss(args: &DismissArgs) -> Result<Exit> {
    let repo = Repo::discover()?;
    let store = Store::of(repo.as_ref())?;
    let reason = Statement {
        by: disputes::actor(repo.as_ref())?,
        text: bounded(&args.reason, "the reason")?,
    };
    let ids: Vec<FindingId> = args
        .ids
        .iter()
        .map(|id| FindingId::new(id.trim().to_lowercase()))
        .collect();
    let dismissed = disputes::dismiss(repo.as_ref(), &store, &ids, &reason)?;
    let Some(repo) = &repo else {
        report::say("Dismissed. Run that review again for its new outcome.");
        return Ok(Exit::Success);
    };
    let shown = show_new_outcome(repo, &store, &dismissed);
    if args.remember {
        remember_all(repo, &dismissed, &reason)
            .map_err(|error| error.context("the dismissal is saved, but not remembered"))?;
    }
    shown
        .map_err(|error| error.context("the dismissal is saved, but the review after it failed"))?;
    Ok(Exit::Success)
}

fn show_new_outcome(repo: &Repo, store: &Store, dismissed: &Dismissed) -> Result<()> {
    if is_target_ledger(&dismissed.ledger) {
        report::say("Dismissed. Run that review again for its new outcome.");
        return Ok(());
    }
    let current = Branch::current(repo, store)?;
    if dismissed.ledger != current.ledger_name {
        update_notes(&Branch::named(repo, store, &dismissed.ledger)?);
        report::say(&text::inert(&format!(
            "Dismissed on the branch {}.",
            dismissed.ledger
        )));
        return Ok(());
    }
    for cycle in disputes::open_cycles(repo, store)? {
        if dismissed
            .entries
            .iter()
            .any(|entry| entry.seen.tree == cycle.tree)
        {
            // This repeats the verdict for free, unless a credential had kept the change from being
            // reviewed at all.
            judge_again(repo, store, &cycle, None, Format::Text)?;
            return Ok(());
        }
    }
    update_notes(&current);
    let blocking = current
        .status()?
        .open
        .iter()
        .filter(|entry| entry.blocks)
        .count();
    report::say(&match blocking {
        0 => "Dismissed. Nothing blocks this branch now.".to_string(),
        _ => format!(
            "Dismissed. `pi-review status` lists the {} left.",
            count(blocking, "blocking finding")
        ),
    });
    Ok(())
}

fn remember_all(repo: &Repo, dismissed: &Dismissed, reason: &Statement) -> Result<()> {
    let mut files = Vec::new();
    for entry in &dismissed.entries {
        let file = remember::remember(repo, &entry.finding, &reason.text)?;
        if !files.contains(&file) {
            files.push(file);
        }
    }
    let files = files.join(" and ");
    report::say(&text::inert(&format!(
        "\nAdded to {files}. Commit that, and it holds for the whole team."
    )));
    Ok(())
}

/// The ledger has the decision, and the next push writes the notes again, so this stops nothing.
pub(crate) fn update_notes(branch: &Branch) {
    if let Err(error) = branch.update_notes() {
        report::notice(&format!("the notes could not be written: {error}"));
    }
}

pub(crate) fn reset() -> Result<Exit> {
    let repo = Repo::discover()?;
    let store = Store::of(repo.as_ref())?;
    let actor = disputes::actor(repo.as_ref())?;
    if disputes::reset(repo.as_ref(), &store, &actor, &Progress::default())? {
        report::say("Forgot the open review and its verdicts. The next review starts afresh.");
    } else {
        report::say("No review is open.");
    }
    Ok(Exit::Success)
}

/// Takes the cycle's last content through the engine, with the settings that it had then.
fn judge_again(
    repo: &Repo,
    store: &Store,
    cycle: &Cycle,
    reply: Option<Statement>,
    format: Format,
) -> Result<Exit> {
    let flags = Layer {
        format: Some(format),
        ..cycle.arguments.clone()
    };
    let mut runner = Runner::new(Options {
        flags,
        ..Options::default()
    });
    let configured =
        runner.configure(staged::earlier(repo, &cycle.tree, cycle.amends.is_some())?)?;
    if reply.is_some() && configured.rules.settings.reviewer == Reviewer::Human {
        return Err(
            Error::new("a person reviewed this change, so no model can hear a reply")
                .with_hint("Use `pi-review dismiss`."),
        );
    }
    runner.reply = reply;
    runner.run(store, &configured, Trigger::HookByHand, None)
}
