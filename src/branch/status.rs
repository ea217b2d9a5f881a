//! Where a branch stands. This is its push without the model, and what is not committed yet.

use std::collections::HashSet;
use std::sync::Arc;

use super::destination::Destination;
use super::due::try_to_lock;
use super::{Project, Survey};
use crate::account::Thread;
use crate::base::error::Result;
use crate::base::ids::{CommitId, TreeId};
use crate::change::staged::head_tree;
use crate::config::UserLayers;
use crate::git::objects::Commit;
use crate::masked::Masked;
use crate::notes;
use crate::plan::rules::settings_in;
use crate::record::{Record, Subject};
use crate::review::Outcome;
use crate::standing::findings::Findings;
use crate::standing::history::MAX_COMMITS;

#[derive(Default)]
pub(crate) struct BranchStatus {
    pub branch: Masked,
    /// The last round of the change that is being committed, if one has been reviewed.
    pub staged: Option<Outcome>,
    /// The open findings, the gravest first. They include that round's.
    pub open: Vec<Thread>,
    /// The findings that notes have as open in other people's commits. They block nothing here.
    pub noted: Vec<Thread>,
    /// What coding agents have dismissed in the commits that are not pushed.
    pub dismissed_by_agents: Vec<Thread>,
    /// `skip-branches` names it, so only a credential stops its push.
    pub is_skipped: bool,
    /// How many commits a push would have to review, those that are waiting included.
    pub unreviewed: usize,
    /// How many of the blocking findings a push would check against later commits.
    pub unchecked: usize,
    /// How many commits still lack their background review.
    pub waiting: usize,
    pub is_running: bool,
    /// Why the last background review gave no verdict.
    pub failure: Option<Masked>,
}

/// The last review of a change that is not committed yet.
pub(crate) struct Pending {
    pub record: Arc<Record>,
    pub outcome: Outcome,
}

impl Project<'_> {
    /// For the branch that is checked out.
    pub(crate) fn status(&self) -> Result<BranchStatus> {
        let mut status = match self.repo.commit("HEAD")? {
            Some(head) => self.status_at(&self.store.branch, head)?,
            None => BranchStatus {
                branch: Masked::line(&self.store.branch),
                ..BranchStatus::default()
            },
        };
        let mut uncommitted = Vec::new();
        for pending in self.pending()? {
            let own = pending.outcome.account.threads.iter();
            uncommitted.extend(
                own.filter(|it| it.is_open() && !it.finding.inherited)
                    .cloned(),
            );
            if status.staged.is_none() && pending.outcome.subject.is_staged() {
                status.staged = Some(pending.outcome);
            }
        }
        let mut seen = HashSet::new();
        status.open = [uncommitted, status.open].concat();
        status
            .open
            .retain(|thread| seen.insert(thread.finding.id.clone()));
        Ok(status)
    }

    pub(crate) fn status_at(&self, branch: &str, tip: Commit) -> Result<BranchStatus> {
        let remote = self.repo.default_remote()?;
        let destination = Destination::new(*self, remote.as_deref())?;
        let is_skipped = destination.skips(branch);
        let outgoing = destination.outgoing(&tip, is_skipped, &[])?;
        let unpushed = &outgoing.unpushed;
        let mut open = Vec::new();
        // The push would refuse a longer history before it looked at any of it.
        if unpushed.len() <= MAX_COMMITS {
            open = self.credentials_in(&outgoing.to_scan, &self.findings()?)?;
        }
        let survey = self.survey(&outgoing.tip.id, unpushed)?;
        let mut followed = survey.open()?;
        let mut unreviewed = survey.due(&survey.unvouched(unpushed)).count();
        if is_skipped {
            followed
                .iter_mut()
                .for_each(|it| it.thread.is_grave = false);
            unreviewed = 0;
        }
        let unchecked = survey.unchecked(&followed)?.len();
        open.extend(followed.into_iter().map(|followed| followed.thread));
        let waiting = survey.due(&[]).count();
        Ok(BranchStatus {
            branch: Masked::line(branch),
            staged: None,
            noted: notes::open_in_others(&survey.standing, &outgoing.tip.id)?,
            open,
            dismissed_by_agents: dismissed_by_agents(&survey, unpushed)?,
            is_skipped,
            unreviewed,
            unchecked,
            waiting,
            is_running: waiting > 0 && try_to_lock(&self.claim_files(&survey))?.is_none(),
            failure: survey.failure(),
        })
    }

    /// The uncommitted changes on HEAD that have been reviewed, and whose files still differ from
    /// it. The one that is staged comes first, and then the newest.
    pub(crate) fn pending(&self) -> Result<Vec<Pending>> {
        let findings = self.findings()?;
        let mut records = self.reviews_on_head(&findings)?;
        if records.is_empty() || !self.repo.has_worktree {
            return Ok(Vec::new());
        }
        let index = self.repo.staged_tree().ok();
        let is_staged = |record: &Record| Some(&record.change.tree) == index.as_ref();
        let worktree = self.repo.status_without_ignored()?;
        // With edits that are not staged, a later round may be that of a `git commit -a`.
        if worktree.tracked.iter().all(|it| !it.has_unstaged_edits) {
            records.sort_by_key(|record| !is_staged(record));
        }
        let tracked = worktree.tracked.iter().map(|change| &change.path);
        let mut changed: HashSet<Masked> = tracked
            .chain(&worktree.untracked)
            .map(|path| Masked::line(path))
            .collect();

        let mut pending = Vec::new();
        for record in records {
            // Nothing shows that a change was given up if its files are not known.
            let paths = &record.change.paths;
            let is_current = paths.iter().any(|path| changed.contains(path))
                || (paths.is_empty() && pending.is_empty() && record.verdict.is_some());
            let is_first_staged = is_staged(&record) && pending.is_empty();
            let (base, tree) = (&record.change.base, &record.change.tree);
            // An agent may take its commit back, and leave the content where it was.
            let is_uncommitted = record.subject.is_uncommitted()
                || (record.subject == Subject::TurnCommits && self.worktree_has(base, tree)?);
            let is_pending = is_first_staged || (is_current && is_uncommitted);
            if !is_pending {
                continue;
            }
            // Any older review of these files is an earlier round of this one.
            changed.retain(|path| !record.change.paths.contains(path));
            // A turn starts from the user's own edits, so its files can be reverted and still differ.
            if record.subject == Subject::Turn
                && !is_first_staged
                && self.worktree_has(tree, base)?
            {
                continue;
            }
            let user = UserLayers::load(self.user.arguments().over(record.arguments.clone()))?;
            let fail_on = settings_in(self.repo, &record.change.onto, &user)
                .ok()
                .and_then(|it| it.fail_on);
            let account =
                findings.account_of(&[Arc::clone(&record)], &record.change.tree, fail_on)?;
            let mut outcome = Outcome::of(&record, account);
            if is_first_staged {
                outcome.subject = Subject::Hook;
            } else {
                outcome
                    .notices
                    .push("What is staged now is not what this round reviewed.".into());
            }
            pending.push(Pending { record, outcome });
        }
        Ok(pending)
    }

    /// Whether each file that differs between two trees is on disk as the second one has it.
    fn worktree_has(&self, from: &TreeId, to: &TreeId) -> Result<bool> {
        // Once git has pruned a tree, nothing shows what its files held.
        let Ok(edits) = self.repo.edits_between(from, to) else {
            return Ok(false);
        };
        let (mut paths, mut ids) = (Vec::new(), Vec::new());
        for (path, content) in &edits {
            match (content, self.repo.path_on_disk(path).is_file()) {
                (None, false) => {}
                (Some(content), true) => {
                    paths.push(path.as_str());
                    ids.push(content.id.clone());
                }
                _ => return Ok(false),
            }
        }
        Ok(self.repo.ids_of_files(&paths)? == ids)
    }

    /// The reviews of changes that would follow HEAD or amend it, newest first.
    pub(super) fn reviews_on_head(&self, findings: &Findings) -> Result<Vec<Arc<Record>>> {
        let head_tree = &head_tree(self.repo)?;
        let head = self.repo.commit("HEAD")?;
        let parent_tree = head
            .as_ref()
            .and_then(|head| self.repo.parent_tree(head).ok());
        let mut records = Vec::new();
        for heading in findings.log.headings().rev() {
            let is_near = heading.onto == *head_tree || Some(&heading.onto) == parent_tree.as_ref();
            if is_near
                && heading.tree != *head_tree
                && let Some(record) = findings.log.review(heading.time)
            {
                let is_on_head = match &record.change.amends {
                    Some(amended) => head.as_ref().is_some_and(|head| head.id == *amended),
                    None => heading.onto == *head_tree,
                };
                if is_on_head && record.subject != Subject::Recheck && !record.subject.is_overlay()
                {
                    records.push(record);
                }
            }
        }
        Ok(records)
    }
}

fn dismissed_by_agents(survey: &Survey, unpushed: &[Commit]) -> Result<Vec<Thread>> {
    let mut dismissed: Vec<Thread> = Vec::new();
    if !survey
        .standing
        .log()
        .disputes()
        .iter()
        .any(|it| it.statement.by.is_agent)
    {
        return Ok(dismissed);
    }
    let unpushed: HashSet<&CommitId> = unpushed.iter().map(|commit| &commit.id).collect();
    for placed in survey
        .history
        .iter()
        .filter(|placed| unpushed.contains(&placed.commit.id))
    {
        for thread in survey
            .standing
            .account(placed, &placed.commit.tree, survey.user)?
            .threads
        {
            let is_new = dismissed
                .iter()
                .all(|known| known.finding.id != thread.finding.id);
            if is_new && thread.dismissal().is_some_and(|reason| reason.by.is_agent) {
                dismissed.push(thread);
            }
        }
    }
    Ok(dismissed)
}
