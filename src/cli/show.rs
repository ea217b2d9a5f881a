//! `pi-review show`: a review that is stored.

use super::exit::{Exit, finish};
use super::{text_or_json, web};
use crate::base::error::{Error, Result};
use crate::change::commits;
use crate::git::{self, Repo};
use crate::masked::Masked;
use crate::notes;
use crate::record::Record;
use crate::report;
use crate::report::text::{Audience, inert};
use crate::review::Outcome;
use crate::store::Store;

/// Show a stored review
#[derive(clap::Args)]
pub(crate) struct ShowArgs {
    /// The commit whose review to show, or with --web a range [default: the latest review]
    rev: Option<String>,
    /// Show it in the browser, with the diff
    #[arg(long, conflicts_with = "json")]
    web: bool,
    /// Print the review as JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: &ShowArgs) -> Exit {
    finish(
        show(args).map(|()| Exit::Success),
        text_or_json(args.json),
        Exit::Failed,
    )
}

fn show(args: &ShowArgs) -> Result<()> {
    let repo = Repo::discover()?;
    let store = Store::of(repo.as_ref())?;
    match (&args.rev, &repo) {
        (None, _) => show_latest(repo.as_ref(), &store, args),
        (Some(range), Some(repo)) if args.web && range.contains("..") => {
            web::show_range(repo, &store, range)
        }
        (Some(revision), Some(repo)) => show_commit(repo, &store, revision, args),
        (Some(_), None) => Err(git::not_a_repository()),
    }
}

fn show_latest(repo: Option<&Repo>, store: &Store, args: &ShowArgs) -> Result<()> {
    let found = store.all_records()?;
    let Some(latest) = found.saved.into_iter().next() else {
        return Err(Error::new("no review is stored here")
            .with_hint("`pi-review show HEAD` prints a commit's note."));
    };
    show_record(repo, latest.record, found.notices, args)
}

fn show_commit(repo: &Repo, store: &Store, revision: &str, args: &ShowArgs) -> Result<()> {
    let commit = repo.require_commit(revision)?;
    let found = store.records_of(&commit.tree)?;
    let notices = found.notices.clone();
    let records = found.into_records();
    if let Some(record) = notes::own_record(repo, &commit, &records)? {
        let mut record = record.clone();
        record.change.title = Masked::line(&commits::title(&commit));
        return show_record(Some(repo), record, notices, args);
    }
    let note = match repo.note(&commit.id)? {
        Some(note) if !args.json => Masked::prose(&note),
        _ => {
            return Err(
                Error::new(format!("no review of {revision} is stored here"))
                    .with_hint(format!("Run `pi-review review {revision}`.")),
            );
        }
    };
    if args.web {
        return web::show_note(&commits::single(repo, &commit)?, note);
    }
    report::say(&inert(&note));
    Ok(())
}

fn show_record(
    repo: Option<&Repo>,
    record: Record,
    notices: Vec<Masked>,
    args: &ShowArgs,
) -> Result<()> {
    if args.web {
        return web::show_record(repo, &record, &notices);
    }
    let outcome = Outcome {
        record,
        remembered: false,
        notices,
    };
    report::outcome(&outcome, text_or_json(args.json), &Audience::Reader);
    Ok(())
}
