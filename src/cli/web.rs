//! `--web`: a stored review, a range of commits or the open findings, on the review page.

use std::collections::HashSet;

use super::dispute;
use super::runner::bounded;
use crate::base::error::{Error, Result};
use crate::base::ids::{self, FindingId};
use crate::branch::Branch;
use crate::change::{Change, ChangeSource, Entry, commits};
use crate::config::{Layer, Settings, UserLayers};
use crate::git::Repo;
use crate::git::range::Revisions;
use crate::ledger::{LedgerEntry, Statement};
use crate::masked;
use crate::masked::Masked;
use crate::plan::Plan;
use crate::plan::for_person::{self, ShownFile};
use crate::record::{Record, Scope};
use crate::report::progress::Progress;
use crate::review::{Watcher, disputes};
use crate::store::Store;
use crate::web::{self, Answer, Mode, PageContent, Response, VerdictSummary};

/// How far back in history we look for the commit that a staged change became.
const RECENT_COMMITS: &str = "--max-count=200";

pub(crate) fn show_record(repo: Option<&Repo>, record: &Record, notices: &[Masked]) -> Result<()> {
    let Some(mut change) = repo.and_then(|repo| change_of(repo, record).ok()) else {
        let cause = format!("git does not have the content of {}", record.change.title);
        return Err(Error::new(cause).with_hint("Show the review without --web."));
    };
    let files = files_as_reviewed(&mut change, record)?;
    serve(&PageContent {
        verdict: VerdictSummary::of(record),
        findings: record.judgement.history.clone(),
        notices: notices.to_vec(),
        ..PageContent::to_read(&change, &files)
    })?;
    Ok(())
}

/// Shows a commit of which only the note is known.
pub(crate) fn show_note(change: &Change, note: Masked) -> Result<()> {
    let files = files_of(change)?;
    serve(&PageContent {
        notices: vec![note],
        ..PageContent::to_read(change, &files)
    })?;
    Ok(())
}

/// Shows a range of commits as one change, with the ledger of the branch that it ends on.
pub(crate) fn show_range(repo: &Repo, store: &Store, range: &str) -> Result<()> {
    let change = commits::target(repo, range)?;
    let (Revisions::One(end)
    | Revisions::Range { to: end, .. }
    | Revisions::Symmetric { to: end, .. }) = repo.revisions(range)?;
    let branches = repo.branches_at(&end.id)?;
    let branch = match branches.first() {
        Some(other) if !branches.contains(&store.branch) => other,
        _ => &store.branch,
    };
    let records = store.records_of(&change.tree)?.into_records();
    let record = records.iter().find(|it| it.change.base == change.base);

    let mut findings = entries_about(&change, &Branch::named(repo, store, branch)?)?;
    // A review of a range that ends on no branch has its findings in no branch's ledger.
    for entry in record.iter().flat_map(|it| &it.judgement.history) {
        if findings.iter().all(|it| it.finding.id != entry.finding.id) {
            findings.push(entry.clone());
        }
    }
    let files = files_of(&change)?;
    serve(&PageContent {
        verdict: record.and_then(VerdictSummary::of),
        findings,
        ..PageContent::to_read(&change, &files)
    })?;
    Ok(())
}

/// Lets the user dismiss the branch's `open` findings, or reply to them. A reply has the reviewer
/// decide again, after which the page comes back with the result.
pub(crate) fn answer_findings(repo: &Repo, store: &Store, open: &[LedgerEntry]) -> Result<()> {
    let branch = Branch::current(repo, store)?;
    let change = change_around(repo, &branch, open)?;
    let files = files_of(&change)?;
    let respond = |id: &FindingId, response| apply_response(repo, store, id, response);
    let mut notices = Vec::new();
    loop {
        // The ledger also has open findings whose code is gone for now, which `status` leaves out.
        let mut findings = branch.status()?.open;
        let entries = entries_about(&change, &branch)?;
        findings.extend(entries.into_iter().filter(|entry| !entry.is_open()));
        let clone = store.shared.to_string_lossy();
        let answer = serve(&PageContent {
            mode: Mode::Respond(&respond),
            subject: ids::digest(["findings", &clone, &branch.ledger_name]),
            findings,
            notices,
            ..PageContent::to_read(&change, &files)
        })?;
        let Answer::Replied(id, text) = answer else {
            return Ok(());
        };
        notices = Vec::new();
        if let Err(error) = send_reply(repo, &id, &text) {
            let cause = Masked::prose(&error.cause());
            notices.push(masked!("The reviewer did not hear your reply: {}", cause));
        }
    }
}

/// The reviewer hears a reply together with all open findings, so it is told which one is meant.
fn send_reply(repo: &Repo, id: &FindingId, text: &Masked) -> Result<()> {
    let reply = Statement {
        by: disputes::user(Some(repo))?,
        text: bounded(&format!("About {id}: {text}"), "the reply")?,
    };
    dispute::deliver_reply(repo, reply, false)?;
    Ok(())
}

fn apply_response(
    repo: &Repo,
    store: &Store,
    id: &FindingId,
    response: Response,
) -> Result<LedgerEntry> {
    let branch = Branch::current(repo, store)?;
    match response {
        Response::Dismiss(text) => {
            let reason = Statement {
                by: disputes::user(Some(repo))?,
                text: bounded(&text, "the reason")?,
            };
            disputes::dismiss(Some(repo), store, std::slice::from_ref(id), &reason)?;
        }
        Response::Reopen => {
            store.update_branch(&branch.ledger_name, |it| it.ledger.undo_dismissal(id))?;
        }
    }
    dispute::update_notes(&branch);
    let entry = branch.ledger()?.get(id).cloned();
    entry.ok_or_else(|| Error::new(format!("the finding {id} has left this branch's ledger")))
}

/// The change from where the oldest finding's review began to where the newest one's ended.
fn change_around<'r>(
    repo: &'r Repo,
    branch: &Branch,
    findings: &[LedgerEntry],
) -> Result<Change<'r>> {
    let mut sightings: Vec<_> = findings.iter().map(|entry| &entry.seen).collect();
    sightings.sort_by_key(|seen| seen.time);
    let (Some(oldest), Some(newest)) = (sightings.first(), sightings.last()) else {
        return Err(disputes::nothing_open());
    };
    let title = format!("the findings on {}", branch.name);
    let (base, tree) = (oldest.base.clone(), newest.tree.clone());
    let mut change = Change::between(repo, ChangeSource::Commits, title, base, tree)?;
    // Between two reviews there may be much else, such as all that a rebase brought in.
    if oldest.base != newest.base {
        let paths: HashSet<&Masked> = findings.iter().flat_map(LedgerEntry::paths).collect();
        let entries = &mut change.entries;
        entries.retain(|entry| paths.contains(&Masked::line(entry.path())));
    }
    Ok(change)
}

/// The entries of a branch's ledger that are about a change's files.
fn entries_about(change: &Change, branch: &Branch) -> Result<Vec<LedgerEntry>> {
    let versions = change.entries.iter().flat_map(Entry::sides);
    let paths = versions.map(|it| Masked::line(&it.path)).collect();
    let mut entries = branch.ledger()?.entries().to_vec();
    entries.retain(|entry| entry.concerns(&paths));
    Ok(entries)
}

fn change_of<'r>(repo: &'r Repo, record: &Record) -> Result<Change<'r>> {
    let reviewed = record.change.clone();
    let title = title_now(repo, record)?;
    let source = ChangeSource::Commits;
    let mut change = Change::between(repo, source, title, reviewed.base, reviewed.tree)?;
    change.onto = reviewed.onto;
    Ok(change)
}

/// A staged change that has been committed since is named after its commit.
fn title_now(repo: &Repo, record: &Record) -> Result<String> {
    let reviewed = &record.change;
    if matches!(reviewed.scope, Scope::Branch(_)) && repo.commit("HEAD")?.is_some() {
        for commit in repo.commits(&[RECENT_COMMITS, "HEAD", "--branches"])? {
            if commit.tree == reviewed.tree && repo.parent_tree(&commit)? == reviewed.onto {
                return Ok(commits::title(&commit));
            }
        }
    }
    Ok(reviewed.title.to_string())
}

/// Leaves out the files that the review left out, whatever today's settings would choose.
fn files_as_reviewed(change: &mut Change, record: &Record) -> Result<Vec<ShownFile>> {
    let mut left_out = Vec::new();
    for entry in std::mem::take(&mut change.entries) {
        let path = Masked::line(entry.path());
        match record.gaps.unreviewed.iter().find(|it| it.file == path) {
            Some(unreviewed) => left_out.push((entry, unreviewed.reason.clone())),
            None => change.entries.push(entry),
        }
    }
    let reviewed = change.entries.iter().map(Entry::path).collect();
    let mut plan = Plan::new(change, &settings()?, &reviewed)?;
    plan.left_out.extend(left_out);
    for_person::shown_files(change, &plan)
}

fn files_of(change: &Change) -> Result<Vec<ShownFile>> {
    let plan = Plan::new(change, &settings()?, &HashSet::new())?;
    for_person::shown_files(change, &plan)
}

/// No model reads these pages, so the limit on a change's size does not apply.
fn settings() -> Result<Settings> {
    Ok(Settings {
        max_bytes: u64::MAX,
        ..UserLayers::load(Layer::default())?.settings()?
    })
}

fn serve(page: &PageContent) -> Result<Answer> {
    let progress = Progress::default();
    web::ask(page, settings()?.port, &|address| progress.page(address))
}
