//! `--web`: a stored review, a range of commits or the open findings, on the review page.

use std::collections::HashSet;

use super::runner::bounded;
use super::{dispute, own_settings, reply};
use crate::account::Thread;
use crate::base::error::{Error, Result};
use crate::base::ids::{self, FindingId};
use crate::branch::reply::nothing_open;
use crate::branch::{Project, disputes};
use crate::change::{Change, ChangeSource, Entry, commits};
use crate::config::{Layer, Settings, UserLayers};
use crate::git::Repo;
use crate::masked;
use crate::masked::Masked;
use crate::plan::Plan;
use crate::plan::for_person::{self, ShownFile};
use crate::record::Actor;
use crate::report::progress::Progress;
use crate::review::{Outcome, Watcher};
use crate::standing::Standing;
use crate::standing::findings::Findings;
use crate::standing::history::{Depth, Placed};
use crate::store::Store;
use crate::web::{self, Answer, Mode, PageContent, Response, VerdictSummary};

/// How far back in history we look for the commit that a staged change became.
const RECENT_COMMITS: &str = "--max-count=200";

pub(crate) fn show_outcome(repo: Option<&Repo>, outcome: &Outcome) -> Result<()> {
    let Some(mut change) = repo.and_then(|repo| change_of(repo, outcome).ok()) else {
        let cause = format!("git does not have the content of {}", outcome.change.title);
        return Err(Error::new(cause).with_hint("Show the review without --web."));
    };
    let files = files_as_reviewed(&mut change, outcome)?;
    serve(&PageContent {
        verdict: VerdictSummary::of(&outcome.account),
        findings: outcome.account.threads.clone(),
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

/// Shows a range of commits as one change, with the findings of their reviews.
pub(crate) fn show_range(repo: &Repo, store: &Store, range: &str) -> Result<()> {
    let change = commits::target(repo, range)?;
    let standing = Standing::load(repo, store)?;
    let tip = Vec::from_iter(change.commits.last().map(|tip| tip.id.clone()));
    let history = standing.history(&tip, Depth::Full, &[])?;
    let findings = findings_in(&change, &standing, &history, &own_settings(repo, store)?)?;
    let mut verdict = None;
    if let Some(reviews) = standing.reviews_for(&change.base, &change.tree)? {
        verdict =
            VerdictSummary::of(&standing.findings.account_of(&reviews, &change.tree, None)?);
    }
    let files = files_of(&change)?;
    serve(&PageContent {
        verdict,
        findings,
        ..PageContent::to_read(&change, &files)
    })?;
    Ok(())
}

/// The findings of a range's commits as they stand at its end, and those settled before each commit.
fn findings_in(
    range: &Change,
    standing: &Standing,
    history: &[Placed],
    user: &UserLayers,
) -> Result<Vec<Thread>> {
    let is_in_range = |placed: &Placed| range.commits.iter().any(|it| it.id == placed.commit.id);
    let mut threads = Vec::new();
    for followed in standing.follow(history, user)? {
        if is_in_range(&history[followed.raised_at]) {
            threads.push(followed.thread);
        }
    }
    for placed in history.iter().filter(|placed| is_in_range(placed)) {
        threads.extend(standing.account(placed, &range.tree, user)?.threads);
    }
    let mut seen = HashSet::new();
    threads.retain(|thread| seen.insert(thread.finding.id.clone()));
    for thread in &mut threads {
        let positions = &standing.findings.positions;
        thread.finding = positions.carry(&thread.finding, &range.tree)?.0;
    }
    Ok(threads)
}

/// Lets the user dismiss the branch's open findings, or reply to them. A reply has the reviewer
/// decide again, after which the page comes back with the result.
pub(crate) fn answer_findings(project: &Project) -> Result<()> {
    let change = change_around(project)?;
    let files = files_of(&change)?;
    let respond = |id: &FindingId, response| apply_response(project, id, response);
    let (mut notices, mut earlier) = (Vec::new(), Vec::<Thread>::new());
    loop {
        let mut findings = project.status()?.open;
        let known = Findings::new(Some(project.repo), project.store.log()?);
        for thread in &earlier {
            let thread = known.thread_of(&thread.finding)?;
            if !thread.is_open() {
                findings.push(thread);
            }
        }
        earlier.clone_from(&findings);
        let clone = project.store.shared.to_string_lossy();
        let answer = serve(&PageContent {
            mode: Mode::Respond(&respond),
            title: masked!("the findings on {}", Masked::line(&project.store.branch)),
            subject: ids::digest(["findings", &clone, &project.store.branch]),
            findings,
            notices,
            ..PageContent::to_read(&change, &files)
        })?;
        let Answer::Replied(id, text) = answer else {
            return Ok(());
        };
        notices = Vec::new();
        let by = Actor::user(Some(project.repo))?;
        if let Err(error) = bounded(&text, "the reply")
            .and_then(|text| reply::deliver(project, &[id], (by, text), false))
        {
            notices.push(masked!(
                "The reviewer did not hear your reply: {}",
                Masked::prose(&error.cause())
            ));
        }
    }
}

fn apply_response(project: &Project, id: &FindingId, response: Response) -> Result<Thread> {
    let (repo, store, ids) = (Some(project.repo), project.store, std::slice::from_ref(id));
    let by = Actor::user(repo)?;
    let findings = match response {
        Response::Dismiss(text) => {
            disputes::dismiss(repo, store, ids, &by, &bounded(&text, "the reason")?)?
        }
        Response::Reopen => disputes::reopen(repo, store, ids, &by, &Masked::default())?,
    };
    dispute::update_notes(project);
    Findings::new(repo, store.log()?).thread_of(&findings[0])
}

/// The code that the open findings are about, with what is not committed yet.
fn change_around<'r>(project: &Project<'r>) -> Result<Change<'r>> {
    let pending = project.pending()?.into_iter().next();
    let Some((survey, open)) = project.open_anywhere(&[])? else {
        return change_of(project.repo, &pending.ok_or_else(nothing_open)?.outcome);
    };
    let committed = project.change_around(&survey, &open)?;
    let Some(pending) = pending else {
        return Ok(committed);
    };
    let (base, reviewed) = (committed.base.clone(), pending.outcome.change);
    let mut change = Change::between(
        project.repo,
        ChangeSource::Commits,
        String::new(),
        base,
        reviewed.tree,
    )?;
    let paths: HashSet<&str> = committed
        .entries
        .iter()
        .map(Entry::path)
        .chain(reviewed.paths.iter().map(Masked::as_str))
        .collect();
    change.entries.retain(|entry| paths.contains(entry.path()));
    Ok(change)
}

fn change_of<'r>(repo: &'r Repo, outcome: &Outcome) -> Result<Change<'r>> {
    let reviewed = outcome.change.clone();
    let title = title_now(repo, outcome)?;
    let source = ChangeSource::Commits;
    let mut change = Change::between(repo, source, title, reviewed.base, reviewed.tree)?;
    change.onto = reviewed.onto;
    Ok(change)
}

/// A staged change that has been committed since is named after its commit.
fn title_now(repo: &Repo, outcome: &Outcome) -> Result<String> {
    let reviewed = &outcome.change;
    if outcome.subject.is_staged() && repo.commit("HEAD")?.is_some() {
        for commit in repo.commits(&[RECENT_COMMITS, "HEAD", "--branches"])? {
            if commit.tree == reviewed.tree && repo.parent_tree(&commit)? == reviewed.onto {
                return Ok(commits::title(&commit));
            }
        }
    }
    Ok(reviewed.title.to_string())
}

/// Leaves out the files that the review left out, whatever today's settings would choose.
fn files_as_reviewed(change: &mut Change, outcome: &Outcome) -> Result<Vec<ShownFile>> {
    let mut left_out = Vec::new();
    for entry in std::mem::take(&mut change.entries) {
        let path = Masked::line(entry.path());
        match outcome
            .account
            .gaps
            .unreviewed
            .iter()
            .find(|it| it.file == path)
        {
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
