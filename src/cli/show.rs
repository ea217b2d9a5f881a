//! `pi-review show`: a review that is stored.

use super::exit::{Exit, finish, text_or_json};
use super::project::own_settings;
use super::web;
use crate::account::{Account, ReviewStatus};
use crate::base::error::{Error, Result};
use crate::change::commits;
use crate::config::{Layer, UserLayers};
use crate::git::{self, Repo};
use crate::masked::Masked;
use crate::notes::{Note, NoteStatus};
use crate::plan::rules::settings_in;
use crate::record::{Record, ReviewedChange, Subject};
use crate::report;
use crate::report::style::inert;
use crate::report::text::Audience;
use crate::review::Outcome;
use crate::standing::Standing;
use crate::standing::findings::Findings;
use crate::standing::history::Depth;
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
    let findings = Findings::new(repo, store.log()?);
    let Some(latest) = findings
        .log
        .headings()
        .rev()
        .find_map(|heading| findings.log.review(heading.time))
    else {
        return Err(Error::new("no review is stored here")
            .with_hint("`pi-review show HEAD` prints a commit's note."));
    };
    let user = UserLayers::load(Layer {
        fail_on: latest.arguments.fail_on,
        ..Layer::default()
    })?;
    let committed = repo.and_then(|repo| settings_in(repo, &latest.change.onto, &user).ok());
    let fail_on = committed.map_or(user.settings()?.fail_on, |settings| settings.fail_on);
    let account =
        findings.account_of(std::slice::from_ref(&latest), &latest.change.tree, fail_on)?;
    show_outcome(repo, &Outcome::of(&latest, account), args)
}

/// By this clone's log or, for a teammate's commit, by its note.
fn show_commit(repo: &Repo, store: &Store, revision: &str, args: &ShowArgs) -> Result<()> {
    let commit = repo.require_commit(revision)?;
    let standing = Standing::load(repo, store)?;
    let mut history = standing.history(
        std::slice::from_ref(&commit.id),
        Depth::Full,
        std::slice::from_ref(&commit),
    )?;
    let mut change = ReviewedChange {
        title: Masked::line(&commits::title(&commit)),
        base: repo.parent_tree(&commit).unwrap_or_default(),
        tree: commit.tree.clone(),
        ..ReviewedChange::default()
    };
    change.onto = change.base.clone();
    if let Some(placed) = history.pop_if(|last| last.commit.id == commit.id)
        && let Some(last) = placed
            .covering_reviews()
            .last()
            .or(placed.reviews.last().map(|it| &it.review))
    {
        let account = standing.account(&placed, &commit.tree, &own_settings(repo, store)?)?;
        if account.decision.is_some()
            || account.status == ReviewStatus::NotReviewed
            || placed.is_covered()
        {
            if account.is_resolution {
                change.base = last.change.base.clone();
            }
            return show_outcome(
                Some(repo),
                &Outcome {
                    change,
                    subject: Subject::Range,
                    ..Outcome::of(last, account)
                },
                args,
            );
        }
    }
    let note = Note::read(repo, &commit.id)?;
    match note {
        Some(note) if (args.json || args.web) && note.status() != NoteStatus::Unreviewed => {
            show_outcome(Some(repo), &of_note(change, note.now.account), args)
        }
        Some(note) if args.web => web::show_note(&commits::single(repo, &commit)?, note.words()),
        Some(note) if !args.json => {
            report::say(&inert(&note.words()));
            Ok(())
        }
        _ => Err(
            Error::new(format!("no review of {revision} is stored here"))
                .with_hint(format!("Run `pi-review review {revision}`.")),
        ),
    }
}

fn of_note(change: ReviewedChange, account: Account) -> Outcome {
    Outcome::of(
        &Record::partial(jiff::Timestamp::default(), Subject::Range, change),
        account,
    )
}

fn show_outcome(repo: Option<&Repo>, outcome: &Outcome, args: &ShowArgs) -> Result<()> {
    if args.web {
        return web::show_outcome(repo, outcome);
    }
    report::outcome(outcome, text_or_json(args.json), &Audience::Reader);
    Ok(())
}
