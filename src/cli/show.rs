//! `status` and `show`: reviews that are stored.

use std::collections::HashSet;

use super::{FAILED, finish, text_or_json};
use crate::base::error::{Error, Result};
use crate::change::{Change, ChangeSource, Entry, commits};
use crate::config::{Format, Layer, Settings, UserLayers};
use crate::git::Repo;
use crate::masked::Masked;
use crate::notes::Notary;
use crate::plan::Plan;
use crate::report::text::{Audience, inert};
use crate::report::{self, progress::Progress};
use crate::review::person::Page;
use crate::review::{Outcome, disputes};
use crate::store::Store;
use crate::store::records::Record;

#[derive(clap::Args)]
pub struct StatusArgs {
    /// Print the review as JSON
    #[arg(long)]
    json: bool,
}

/// Show a stored review
#[derive(clap::Args)]
pub struct Args {
    /// The commit whose review to show [default: the latest review]
    rev: Option<String>,
    /// Show it in the browser, with the diff
    #[arg(long, conflicts_with = "json")]
    web: bool,
    /// Print the review as JSON
    #[arg(long)]
    json: bool,
}

pub fn status(args: StatusArgs) -> u8 {
    let format = text_or_json(args.json);
    finish(
        Repo::require()
            .and_then(|repo| print_status(&repo, format))
            .map(|()| 0),
        format,
        FAILED,
    )
}

fn print_status(repo: &Repo, format: Format) -> Result<()> {
    let store = Store::of(Some(repo))?;
    let cycles = disputes::open_cycles(repo, &store)?;
    let name = cycles.first().and_then(|cycle| cycle.record.as_deref());
    let Some(record) = name.map(|name| store.record(name)).transpose()?.flatten() else {
        if format == Format::Json {
            return Err(disputes::no_open_cycle());
        }
        report::say("No review is open on this branch. `pi-review show` prints the latest one.");
        return Ok(());
    };
    let differs = repo.staged_tree()? != record.tree;
    let notices = differs
        .then(|| "What is staged now is not what this round reviewed.".to_string())
        .into_iter()
        .collect();
    report::outcome(
        &Outcome {
            record,
            remembered: false,
            notices,
        },
        format,
        Audience::Author,
    );
    Ok(())
}

pub fn run(args: Args) -> u8 {
    finish(
        Repo::discover()
            .and_then(|repo| show(repo.as_ref(), &args))
            .map(|()| 0),
        text_or_json(args.json),
        FAILED,
    )
}

fn show(repo: Option<&Repo>, args: &Args) -> Result<()> {
    let store = Store::of(repo)?;
    let Some(revision) = &args.rev else {
        let found = store.all_records()?;
        let record = found.records.into_iter().next();
        let record = record.ok_or_else(|| {
            Error::new("no review is stored here")
                .with_hint("`pi-review show HEAD` prints a commit's note.")
        })?;
        return show_record(repo, record, found.notices, args);
    };
    let repo = repo.ok_or_else(crate::git::not_a_repository)?;
    let commit = repo.require_commit(revision)?;
    let found = store.records_of(&commit.tree)?;
    if let Some(record) = (Notary {
        repo,
        store: &store,
    })
    .record(&commit, &found.records)?
    {
        let title = Masked::line(&commits::title(&commit));
        return show_record(
            Some(repo),
            Record {
                title,
                ..record.clone()
            },
            found.notices,
            args,
        );
    }
    let missing = || {
        Error::new(format!("no review of {revision} is stored here"))
            .with_hint(format!("Run `pi-review review {revision}`."))
    };
    let note = Masked::prose(
        &repo
            .note(&commit.id)?
            .filter(|_| !args.json)
            .ok_or_else(missing)?,
    );
    if args.web {
        return display(commits::single(repo, &commit)?, None, &[note.to_string()]);
    }
    report::say(&inert(&note));
    Ok(())
}

fn show_record(
    repo: Option<&Repo>,
    record: Record,
    notices: Vec<String>,
    args: &Args,
) -> Result<()> {
    if !args.web {
        report::outcome(
            &Outcome {
                record,
                remembered: false,
                notices,
            },
            text_or_json(args.json),
            Audience::Reader,
        );
        return Ok(());
    }
    let gone = || {
        Error::new(format!("git does not have the content of {}", record.title))
            .with_hint("Show the review without --web.")
    };
    let between = |repo| {
        Change::between(
            repo,
            ChangeSource::Commits,
            record.title.to_string(),
            record.base.clone(),
            record.tree.clone(),
        )
        .ok()
    };
    let change = Change {
        onto: record.onto.clone(),
        ..repo.and_then(between).ok_or_else(gone)?
    };
    display(change, Some(&record), &notices)
}

/// Shows the files that the review saw, whatever today's settings would choose.
fn display(mut change: Change, record: Option<&Record>, notices: &[String]) -> Result<()> {
    let unreviewed = record.map_or(&[][..], |record| &record.unreviewed);
    let left_out: HashSet<&str> = unreviewed.iter().map(|file| &*file.file).collect();
    change
        .entries
        .retain(|entry| !left_out.contains(&*Masked::line(entry.path())));
    let reviewed = change
        .entries
        .iter()
        .filter(|_| record.is_some())
        .map(Entry::path)
        .collect();
    let settings = Settings::resolve(UserLayers::load(Layer::default())?.stack(Layer::default()))?;
    let settings = Settings {
        max_bytes: u64::MAX,
        ..settings
    };
    let mut plan = Plan::new(&change, &settings, &reviewed)?;
    plan.unreviewed.extend_from_slice(unreviewed);
    let verdict = record.and_then(|record| record.verdict.as_ref());
    Page {
        change: &change,
        plan: &plan,
        verdict,
        notices,
        port: settings.port,
    }
    .display(&Progress::default())
}
