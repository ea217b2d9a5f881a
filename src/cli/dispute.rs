//! `dismiss` and `reset`.

use super::exit::Exit;
use super::project::{own_settings, update_notes};
use super::reply::judge_again;
use super::runner::bounded;
use crate::base::error::{Error, Result};
use crate::base::ids::FindingId;
use crate::base::text::count;
use crate::branch::{Project, disputes};
use crate::config::Format;
use crate::git::Repo;
use crate::masked::Masked;
use crate::record::Actor;
use crate::report::{self, progress::Progress, style::inert};
use crate::review::remember;
use crate::store::Store;
use crate::verdict::Finding;

const RUN_AGAIN: &str = "Run that review again for its new outcome.";

/// Overrule findings, on every branch; the commit's note records the reason
#[derive(clap::Args)]
pub(crate) struct DismissArgs {
    /// The ids in brackets beside the findings
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,
    /// Why they should not block
    #[arg(
        long,
        value_name = "TEXT",
        allow_hyphen_values = true,
        required_unless_present = "undo"
    )]
    reason: Option<String>,
    /// Also add the reason to the nearest REVIEW_GUIDELINES.md, as a rule for the finding's file
    #[arg(long)]
    remember: bool,
    /// Take the dismissal back, so that the findings are open again
    #[arg(long, conflicts_with = "remember")]
    undo: bool,
}

pub(crate) fn dismiss(args: &DismissArgs) -> Result<Exit> {
    let repo = Repo::discover()?;
    let store = Store::of(repo.as_ref())?;
    let by = Actor::current(repo.as_ref())?;
    if args.remember && by.is_agent {
        let error = Error::new("a coding agent may not write a rule for the whole team");
        return Err(error.with_hint("Dismiss without --remember, or ask the user to run this."));
    }
    let reason = bounded(args.reason.as_deref().unwrap_or_default(), "the reason")?;
    let ids: Vec<FindingId> = args
        .ids
        .iter()
        .map(|id| FindingId::new(id.trim().to_lowercase()))
        .collect();
    let (findings, done) = if args.undo {
        (
            disputes::reopen(repo.as_ref(), &store, &ids, &by, &reason)?,
            "Reopened",
        )
    } else {
        (
            disputes::dismiss(repo.as_ref(), &store, &ids, &by, &reason)?,
            "Dismissed",
        )
    };
    let Some(repo) = &repo else {
        report::say(&format!("{done}. {RUN_AGAIN}"));
        return Ok(Exit::Success);
    };
    let shown = show_new_outcome(repo, &store, &findings, done);
    if args.remember {
        remember_all(repo, &findings, &reason)
            .map_err(|error| error.context("the dismissal is saved, but not remembered"))?;
    }
    shown
        .map_err(|error| error.context("the dismissal is saved, but the review after it failed"))?;
    Ok(Exit::Success)
}

fn show_new_outcome(repo: &Repo, store: &Store, findings: &[Finding], done: &str) -> Result<()> {
    let user = own_settings(repo, store)?;
    let project = Project {
        repo,
        store,
        user: &user,
    };
    update_notes(&project);
    for round in project.pending()? {
        let mut threads = findings
            .iter()
            .filter_map(|finding| round.outcome.account.thread(&finding.id));
        if round.record.subject.is_staged() && threads.any(|thread| !thread.finding.inherited) {
            // This repeats the verdict for free, unless a credential had kept the change from being
            // reviewed at all.
            return judge_again(&project, &round.record, None, Format::Text).map(drop);
        }
    }
    if !repo.has_object(&findings[0].tree)? && findings[0].file.is_some() {
        report::say(&format!("{done}. {RUN_AGAIN}"));
        return Ok(());
    }
    let blocking = project
        .status()?
        .open
        .iter()
        .filter(|thread| thread.blocks())
        .count();
    report::say(&match blocking {
        0 => format!("{done}. Nothing blocks this branch now."),
        _ => format!(
            "{done}. `pi-review status` lists the {} left.",
            count(blocking, "blocking finding")
        ),
    });
    Ok(())
}

fn remember_all(repo: &Repo, findings: &[Finding], reason: &Masked) -> Result<()> {
    let mut files = Vec::new();
    for finding in findings {
        let file = remember::remember(repo, finding, reason)?;
        if !files.contains(&file) {
            files.push(file);
        }
    }
    let files = files.join(" and ");
    report::say(&inert(&format!(
        "\nAdded to {files}. Commit that, and it holds for the whole team."
    )));
    Ok(())
}

pub(crate) fn reset() -> Result<Exit> {
    let repo = Repo::discover()?;
    let store = Store::of(repo.as_ref())?;
    let actor = Actor::current(repo.as_ref())?;
    let user = repo
        .as_ref()
        .map(|repo| own_settings(repo, &store))
        .transpose()?;
    let project = repo
        .as_ref()
        .zip(user.as_ref())
        .map(|(repo, user)| Project {
            repo,
            store: &store,
            user,
        });
    if disputes::reset(project.as_ref(), &store, &actor, &Progress::default())? {
        report::say("Forgot the open review and its verdicts. The next review starts afresh.");
    } else {
        report::say("No review is open.");
    }
    Ok(Exit::Success)
}
