//! `--web`: a stored review, a range of commits or the open findings, on the review page.

use std::collections::HashSet;

use super::project::{own_settings, update_notes};
use super::reply;
use super::runner::bounded;
use crate::account::Thread;
use crate::base::error::{Error, Result};
use crate::base::ids::{self, FindingId, TreeId};
use crate::branch::reply::nothing_open;
use crate::branch::status::Pending;
use crate::branch::{Project, Survey, disputes};
use crate::change::{Change, ChangeSource, Entry, commits, staged};
use crate::config::{Layer, Settings, UserLayers};
use crate::git::Repo;
use crate::masked;
use crate::masked::Masked;
use crate::plan::Plan;
use crate::plan::for_person::{self, ShownFile};
use crate::record::Actor;
use crate::report::progress::Progress;
use crate::review::person::places::Places;
use crate::review::{Outcome, Watcher};
use crate::standing::Standing;
use crate::standing::findings::Findings;
use crate::standing::history::{Depth, Placed};
use crate::store::Store;
use crate::verdict::{Author, Finding};
use crate::web::{self, Answer, Mode, PageContent, Response, VerdictSummary};

/// How far back in history we look for the commit that a staged change became.
const RECENT_COMMITS: usize = 200;

pub(crate) fn show_outcome(repo: Option<&Repo>, outcome: &Outcome) -> Result<()> {
    let Some(mut change) = repo.and_then(|repo| change_of(repo, outcome).ok()) else {
        let cause = format!("git does not have the content of {}", outcome.change.title);
        return Err(Error::new(cause).with_hint("Show the review without --web."));
    };
    let mut files = files_as_reviewed(&mut change, outcome)?;
    let (account, places) = (&outcome.account, Places::new(&change));
    let threads = [&account.threads[..], &account.earlier_catches].concat();
    let threads = places.threads(threads, &Store::of(repo)?.log()?)?;
    places.add_files(&mut files, &threads)?;
    serve(&PageContent {
        verdict: VerdictSummary::of(account),
        threads,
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
    let (places, mut files) = (Places::new(&change), files_of(&change)?);
    let threads = places.threads(findings, standing.log())?;
    places.add_files(&mut files, &threads)?;
    serve(&PageContent {
        verdict,
        threads,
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
    Ok(threads)
}

/// Lets the user dismiss the branch's open findings, or reply to them. A reply has the reviewer
/// decide again, after which the page comes back with the result.
pub(crate) fn answer_findings(project: &Project) -> Result<()> {
    let scope = Scope::of(project)?;
    let respond = |id: &FindingId, response| apply_response(project, id, response);
    let (mut notices, mut shown) = (Vec::new(), Vec::new());
    loop {
        let mut change = scope.change_now(project)?;
        let threads = scope.threads(project, &shown)?;
        let threads = Places::new(&change).threads(threads, &project.store.log()?)?;
        shown = threads.iter().map(|it| it.thread.finding.clone()).collect();
        change.entries.retain(|entry| scope.wants(entry, &shown));
        let mut files = files_of(&change)?;
        Places::new(&change).add_files(&mut files, &threads)?;

        let clone = project.store.shared.to_string_lossy();
        let answer = serve(&PageContent {
            mode: Mode::Respond(&respond),
            title: masked!("the findings on {}", Masked::line(&project.store.branch)),
            subject: ids::digest(["findings", &clone, &project.store.branch]),
            threads,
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
    update_notes(project);
    Findings::new(repo, store.log()?).thread_of(&findings[0])
}

/// The code that the open findings are about. It stays the same while they are answered.
struct Scope {
    /// The tree before the first of them.
    base: TreeId,
    paths: HashSet<Masked>,
}

impl Scope {
    fn of(project: &Project) -> Result<Self> {
        let (mut base, mut paths) = (None, HashSet::new());
        if let Some(pending) = project.pending()?.into_iter().next() {
            base = Some(pending.outcome.change.base);
            paths.extend(pending.outcome.change.paths);
        }
        if let Some((survey, open)) = project.open_anywhere(&[])? {
            let committed = project.change_around(&survey, &open)?;
            paths.extend(committed.entries.iter().map(|it| Masked::line(it.path())));
            base = Some(committed.base);
        }
        let base = base.ok_or_else(nothing_open)?;
        Ok(Self { base, paths })
    }

    /// Ends at HEAD, unless a change on top of it has been reviewed. Then it ends at the index, if
    /// that is still what was reviewed, or else at the working tree.
    fn change_now<'r>(&self, project: &Project<'r>) -> Result<Change<'r>> {
        let repo = project.repo;
        let reviewed = project.pending()?.into_iter().next();
        let tree = match reviewed.map(|pending| pending.outcome.change.tree) {
            None => staged::head_tree(repo)?,
            Some(tree) if repo.staged_tree().is_ok_and(|index| index == tree) => tree,
            Some(_) => repo.working_tree()?,
        };
        let base = self.base.clone();
        Change::between(repo, ChangeSource::Commits, String::new(), base, tree)
    }

    fn wants(&self, entry: &Entry, findings: &[Finding]) -> bool {
        entry.sides().any(|side| {
            let path = Masked::line(&side.path);
            self.paths.contains(&path) || findings.iter().any(|it| it.file.as_ref() == Some(&path))
        })
    }

    /// The open findings, the closed ones on this code, and whatever became of those in `shown`.
    fn threads(&self, project: &Project, shown: &[Finding]) -> Result<Vec<Thread>> {
        let open = project.status()?.open;
        let is_listed = |id: &FindingId| {
            open.iter().any(|it| it.finding.id == *id) || shown.iter().any(|it| it.id == *id)
        };
        let known = Findings::new(Some(project.repo), project.store.log()?);
        let mut threads = Vec::new();
        for Pending { record, outcome } in project.pending()? {
            let all = outcome.account.threads.into_iter();
            threads.extend(all.filter(|it| !it.finding.inherited));
            // A model's round that no person has followed yet leaves their comments as they were.
            let rounds = [known.log.rounds_before(&record), vec![record]].concat();
            let earlier = known
                .follow_rounds(&rounds)?
                .into_iter()
                .map(|it| it.thread);
            threads.extend(earlier.filter(|it| it.finding.author == Author::Person));
        }
        if let Some(head) = project.repo.commit("HEAD")? {
            let Survey {
                standing, history, ..
            } = project.survey(&head.id, &[])?;
            let start = history.iter().position(|placed| placed.base == self.base);
            for followed in standing.follow(&history, project.user)? {
                let (thread, at) = (followed.thread, followed.raised_at);
                let is_on_this_code = start.is_some_and(|start| start <= at)
                    && thread.finding.file.iter().all(|it| self.paths.contains(it));
                if is_listed(&thread.finding.id) || (is_on_this_code && !thread.is_open()) {
                    threads.push(thread);
                }
            }
        }
        // The standing does not follow the credentials that `status` finds.
        threads.extend(open);
        for finding in shown {
            threads.extend(Some(known.thread_of(finding)?).filter(|it| !it.is_open()));
        }
        Ok(threads)
    }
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
        for commit in repo.newest_commits(RECENT_COMMITS, &["HEAD", "--branches"])? {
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
