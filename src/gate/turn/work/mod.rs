//! The work that agents have done in one worktree and that no review has approved yet.
//!
//! That is the commits that they made, and their changes to what is not committed. Each hook takes
//! a snapshot, and credits what is new since the last one to a turn or to the user.
//!
//! For a file that an agent changed, we keep the content from before. A step then leads from the
//! present tree with those files put back, to the present tree. So the user's edits are in its
//! base, and work that was interrupted or rejected stays in it until it is approved.

mod checkouts;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::running::{Authors, RunningTurn, RunningTurns, TurnPhase, committed_at};
use crate::account::add_new;
use crate::base::error::Result;
use crate::base::ids::{CommitId, TreeId};
use crate::base::paths;
use crate::config::Layer;
use crate::gate::event::AgentSession;
use crate::gate::snapshot::{Snapshot, SnapshotKind};
use crate::gate::stamp;
use crate::gate::state_file::StateFile;
use crate::git::Repo;
use crate::git::objects::Commit;
use crate::git::worktree::{TreeBlob, TreeEdits};
use crate::masked::Masked;
use crate::plan::rules::exclusions;
use crate::store::Store;
use checkouts::OtherWorktree;

/// The kind of state file that holds a worktree's [`AgentWork`].
const WORK_FILES: &str = "worktrees";
/// How many credited commits are remembered for the other worktrees.
const CREDITED_LIMIT: usize = 2000;
/// How many of the latest reviews are searched for a private file that has been committed.
const RECENT_REVIEWS: usize = 200;

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct AgentWork {
    snapshot: Snapshot,
    /// Where the repository's refs pointed when the snapshot was taken.
    tips: Option<Vec<CommitId>>,
    turns: RunningTurns,
    pending: BTreeMap<String, PendingFile>,
    /// The commits that await their review or a fix, each with the session that made it.
    commits: BTreeMap<CommitId, String>,
    /// The latest commits that were credited to turns here, and so to none in another worktree.
    credited: Vec<CommitId>,
    /// Files that agents wrote and that no reviewer may see, until the user has been told.
    hidden: BTreeSet<String>,
    /// An agent has stashed something, and the user has not been told.
    pub has_stashed: bool,
    pub exclusions: KeptExclusions,
}

/// What the settings file excluded before the agents could switch branches or stash it.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct KeptExclusions {
    /// Its patterns at the start of each turn whose work is still pending.
    pub found: Vec<Layer>,
    /// Its patterns when an agent last stopped. Any change to them since is the user's.
    left: Option<Layer>,
    /// The newest stash before those turns. A later one may hold the file.
    stash: Option<CommitId>,
}

#[derive(Serialize, Deserialize)]
struct PendingFile {
    /// `None` if the file did not exist.
    before: Option<TreeBlob>,
    /// The session that changed it last.
    session: String,
    /// A review has seen its present content.
    is_reviewed: bool,
}

/// One agent's work, as a change from one tree to another.
pub(crate) struct TurnStep {
    pub base: TreeId,
    pub tree: TreeId,
    /// HEAD's tree.
    pub onto: TreeId,
    /// The files in the step, with their content in `tree`.
    files: TreeEdits,
}

impl AgentWork {
    /// Saves what `change` makes of a worktree's state. After an error the state stays as it was.
    pub(crate) fn update<R>(repo: &Repo, change: impl FnOnce(&mut Self) -> Result<R>) -> Result<R> {
        state_file(&repo.root)?.update(change)
    }

    /// For when the switch changes. We would miss the end of a turn that is no longer reviewed, and
    /// later credit it with whatever the user had written meanwhile.
    pub(crate) fn forget_turns(should_go: impl Fn(&RunningTurn) -> bool) -> Result<()> {
        for file in StateFile::all(WORK_FILES)? {
            if file.read::<Self>().turns.values().any(&should_go) {
                file.update(|work: &mut Self| {
                    work.turns.retain(|_, turn| !should_go(turn));
                    Ok(())
                })?;
            }
        }
        Ok(())
    }

    /// `is_prompted` is false if the agent was sent back, or woken by its background work.
    pub(crate) fn start_turn(
        &mut self,
        repo: &Repo,
        session: &AgentSession,
        is_prompted: bool,
    ) -> Result<()> {
        if let Some(turn) = self.turns.get_mut(&session.id)
            && turn.phase == TurnPhase::Lingering
            && !is_prompted
        {
            turn.phase = TurnPhase::InBackground;
        }
        self.heed_other_worktrees(repo)?;
        self.catch_up(repo, None)?;
        if is_prompted && self.commits.is_empty() {
            let published = published_files(repo, self.withheld_files())?;
            self.snapshot.release(&published);
        }
        self.snapshot.identify_private_files(repo);
        self.turns.retain(|_, turn| !turn.is_abandoned(session));
        self.note_exclusions(repo);
        self.turns
            .insert(session.id.clone(), RunningTurn::new(session));
        stamp::wait_past(self.snapshot.taken_at);
        Ok(())
    }

    /// Older exclusions are kept until the work is done and any new stash is gone, or until the
    /// user has changed the file.
    fn note_exclusions(&mut self, repo: &Repo) {
        let now = exclusions::patterns_on_disk(repo);
        let is_idle = self.turns.is_empty() && self.pending.is_empty() && self.commits.is_empty();
        let (kept, stash) = (&mut self.exclusions, &self.snapshot.stash);
        let may_be_stashed = stash.is_some() && *stash != kept.stash && !kept.found.is_empty();
        if kept.left.take().is_some_and(|left| left != now) || (is_idle && !may_be_stashed) {
            kept.found.clear();
            kept.stash.clone_from(stash);
        }
        add_new(&mut kept.found, &[now]);
    }

    /// Notes that one of the agent's editing tools is about to write this file.
    pub(crate) fn claim_file(
        &mut self,
        repo: &Repo,
        session: &AgentSession,
        path: &str,
    ) -> Result<()> {
        if !self.turns.contains_key(&session.id) {
            self.start_turn(repo, session, false)?;
        }
        if let Some(turn) = self.turns.get_mut(&session.id) {
            turn.edited.insert(path.to_owned());
        }
        Ok(())
    }

    /// Credits the turn with its changes, and moves it to `phase`. Gives false if the session has
    /// no turn here, as after a shell command of the user's.
    pub(crate) fn pause_turn(
        &mut self,
        repo: &Repo,
        session: &AgentSession,
        phase: TurnPhase,
    ) -> Result<bool> {
        let Some(turn) = self.turns.get(&session.id) else {
            return Ok(false);
        };
        // Under another prompt's id, the turn that we know of was interrupted some time ago.
        let is_at_work = matches!(turn.phase, TurnPhase::Working | TurnPhase::InBackground);
        if turn.prompt_id == session.prompt_id && is_at_work {
            self.catch_up(repo, Some(&session.id))?;
        } else {
            self.catch_up(repo, None)?;
        }
        if let Some(turn) = self.turns.get_mut(&session.id) {
            turn.phase = phase;
            turn.edited.clear();
        }
        self.exclusions.left = Some(exclusions::patterns_on_disk(repo));
        Ok(true)
    }

    pub(crate) fn end_turn(&mut self, session: &AgentSession, lingers: bool) {
        match self.turns.get_mut(&session.id) {
            Some(turn) if lingers => turn.phase = TurnPhase::Lingering,
            _ => {
                self.turns.remove(&session.id);
            }
        }
    }

    /// The session's commits, with any that ended turns left behind. One that has been amended,
    /// rebased or reset away is dropped, since whatever took its place is work of its own.
    pub(crate) fn commits(&mut self, repo: &Repo, session: &AgentSession) -> Result<Vec<Commit>> {
        let mut ids = Vec::new();
        for (id, author) in &self.commits {
            if !self.is_another_running_turn(author, session) {
                ids.push(id.clone());
            }
        }
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        let held = repo.still_held(&ids)?;
        for id in &ids {
            self.commits.remove(id);
        }
        for commit in &held {
            self.commits.insert(commit.id.clone(), session.id.clone());
        }
        Ok(held)
    }

    pub(crate) fn accept_commits(&mut self, commits: &[Commit]) {
        for commit in commits {
            self.commits.remove(&commit.id);
        }
    }

    /// The user's private files that agents have committed.
    pub(crate) fn withheld_files(&self) -> Vec<String> {
        self.snapshot.committed_files().cloned().collect()
    }

    pub(crate) fn has_unreviewed_work(&self, session: &AgentSession) -> bool {
        let mut files = self.pending.values();
        files.any(|file| !file.is_reviewed && !self.belongs_to_another(file, session))
    }

    pub(crate) fn take_hidden_files(&mut self) -> BTreeSet<String> {
        std::mem::take(&mut self.hidden)
    }

    /// The session's work, with any that ended turns left behind. `None` if it changes nothing.
    /// Files that another running turn has changed keep their earlier content in both trees.
    pub(crate) fn step(&mut self, repo: &Repo, session: &AgentSession) -> Result<Option<TurnStep>> {
        self.replace_pruned_content(repo)?;
        let mut all = TreeEdits::new();
        let mut others = TreeEdits::new();
        for (path, file) in &self.pending {
            all.insert(path.clone(), file.before.clone());
            if self.belongs_to_another(file, session) {
                others.insert(path.clone(), file.before.clone());
            }
        }
        let base = self.snapshot.tree(repo, all)?;
        let tree = self.snapshot.tree(repo, others.clone())?;
        let files = repo.edits_between(&base, &tree)?;
        self.pending
            .retain(|path, _| files.contains_key(path) || others.contains_key(path));
        if files.is_empty() {
            return Ok(None);
        }
        Ok(Some(TurnStep {
            base,
            tree,
            onto: self.snapshot.head_tree(repo)?,
            files,
        }))
    }

    /// Leaves the step's files out of later steps, but for what changed during the review.
    pub(crate) fn accept(&mut self, step: &TurnStep, session: &AgentSession) {
        for (path, content) in &step.files {
            let Some(file) = self.pending.get(path) else {
                continue;
            };
            if !self.belongs_to_another(file, session) {
                self.pending.remove(path);
            } else if let Some(file) = self.pending.get_mut(path) {
                file.before = content.clone();
            }
        }
    }

    /// Keeps the step's files for the next step, but lets a turn that changes nothing pass.
    pub(crate) fn mark_reviewed(&mut self, step: &TurnStep) {
        for path in step.files.keys() {
            if let Some(file) = self.pending.get_mut(path) {
                file.is_reviewed = true;
            }
        }
    }

    fn belongs_to_another(&self, file: &PendingFile, session: &AgentSession) -> bool {
        self.is_another_running_turn(&file.session, session)
    }

    fn is_another_running_turn(&self, author: &str, session: &AgentSession) -> bool {
        let turn = self.turns.get(author);
        author != session.id && turn.is_some_and(|turn| turn.phase != TurnPhase::Lingering)
    }

    /// If git has pruned what a file held before an agent changed it, HEAD's version stands in.
    fn replace_pruned_content(&mut self, repo: &Repo) -> Result<()> {
        for (path, file) in &mut self.pending {
            if let Some(before) = &file.before
                && !repo.has_object(&before.id)?
            {
                let committed = repo.entry(&self.snapshot.head_tree(repo)?, path)?;
                file.before = committed.map(TreeBlob::from);
            }
        }
        Ok(())
    }

    /// Takes a snapshot, and credits the changes since the last. `working` is the session that is
    /// known to have been at work until now.
    fn catch_up(&mut self, repo: &Repo, working: Option<&str>) -> Result<()> {
        let turns = self.turns.clone();
        let authors = Authors::new(&turns, working, self.snapshot.taken_at);
        let kind = match working {
            Some(_) => SnapshotKind::FollowUp,
            None => SnapshotKind::Fresh,
        };
        let mut now = Snapshot::take(repo, &self.snapshot, &authors, kind)?;
        self.hidden
            .extend(now.hidden_work(&self.snapshot, &authors));
        if let Some(stash) = now
            .stash
            .as_ref()
            .filter(|_| now.stash != self.snapshot.stash)
        {
            let stash = repo.require_commit(stash)?;
            // An older stash comes to the top when a newer one is popped.
            self.has_stashed |= committed_at(&stash) + 1000 > self.snapshot.taken_at
                && authors.of_commit(&stash).is_some();
        }
        let (commits, swept_in) = self.credit_commits(repo, &authors)?;
        now.withhold(&swept_in);
        self.hidden.extend(swept_in);
        self.hidden
            .extend(now.withhold_committed(repo, &self.snapshot, &commits)?);
        let matters = !authors.is_empty() || !self.pending.is_empty();
        if matters && !now.has_same_content(&self.snapshot) {
            self.credit_changes(repo, &now, &authors)?;
        }
        self.snapshot = now;
        Ok(())
    }

    /// Gives the commits that turns have made since the last snapshot, and the private files of
    /// other worktrees that these hold.
    fn credit_commits(
        &mut self,
        repo: &Repo,
        authors: &Authors,
    ) -> Result<(Vec<Commit>, Vec<String>)> {
        let now = repo.ref_tips()?;
        let before = self.tips.replace(now.clone());
        let Some(before) = before.filter(|before| *before != now && !authors.is_empty()) else {
            return Ok((Vec::new(), Vec::new()));
        };
        let (mut made, mut swept_in) = (repo.commits_made(&before, &now)?, Vec::new());
        for other in OtherWorktree::all(repo, &made)? {
            other.leave_out_its_commits(&mut made);
            swept_in.extend(other.old_files_added_by(&made, self.snapshot.taken_at)?);
        }
        let mut credited = Vec::new();
        for commit in made {
            if let Some(session) = authors.of_commit(&commit) {
                self.credit_commit(&commit, session);
                credited.push(commit);
            }
        }
        self.credited
            .drain(..self.credited.len().saturating_sub(CREDITED_LIMIT));
        Ok((credited, swept_in))
    }

    fn credit_commit(&mut self, commit: &Commit, session: &str) {
        self.commits.insert(commit.id.clone(), session.to_owned());
        self.credited.push(commit.id.clone());
    }

    fn credit_changes(&mut self, repo: &Repo, now: &Snapshot, authors: &Authors) -> Result<()> {
        self.snapshot.forget_pruned(repo, now)?;
        let previous = &self.snapshot;
        let old_tree = previous.tree(repo, TreeEdits::new())?;
        let new_tree = now.tree(repo, TreeEdits::new())?;
        let mut changed = repo.edits_between(&new_tree, &old_tree)?;

        // Where HEAD has another version of a file, only the difference from that is uncommitted.
        let start = now.starting_tree(repo)?;
        for (path, committed) in repo.edits_between(&previous.starting_tree(repo)?, &start)? {
            if repo.entry(&new_tree, &path)?.map(TreeBlob::from) == committed {
                self.pending.remove(&path);
                changed.remove(&path);
                continue;
            }
            if let Some(file) = self.pending.get_mut(&path) {
                file.before = committed.clone();
            }
            changed.insert(path, committed);
        }

        for (path, old) in changed {
            let author = authors.of(&path, stamp::touched_at(&repo.path_on_disk(&path)));
            let Some(session) = author else {
                if !now.differs_from_head(&path) {
                    self.pending.remove(&path);
                }
                continue;
            };
            if let Some(turn) = self.turns.get_mut(session) {
                turn.edited.remove(&path);
            }
            // The user has staged a file of their own.
            if old.is_none() && previous.hides(&path) {
                continue;
            }
            let earlier = self.pending.remove(&path).map(|file| file.before);
            let file = PendingFile {
                before: earlier.unwrap_or(old),
                session: session.to_owned(),
                is_reviewed: false,
            };
            self.pending.insert(path, file);
        }
        Ok(())
    }
}

fn state_file(root: &Path) -> Result<StateFile> {
    StateFile::new(WORK_FILES, &paths::with_slashes(root))
}

/// Those of the files that the upstream branch has, or that a review has read.
fn published_files(repo: &Repo, files: Vec<String>) -> Result<BTreeSet<String>> {
    let mut published = BTreeSet::new();
    if files.is_empty() {
        return Ok(published);
    }
    let log = Store::of(Some(repo))?.log()?;
    let mut read = HashSet::new();
    for heading in log.headings().rev().take(RECENT_REVIEWS) {
        if let Some(review) = log.review(heading.time).filter(|it| it.is_whole()) {
            read.extend(review.change.paths.iter().cloned());
        }
    }
    let upstream = repo.ask(&["rev-parse", "--verify", "--quiet", "@{upstream}^{tree}"])?;
    for file in files {
        let is_pushed = match &upstream {
            Some(tree) => repo.entry(tree, &file)?.is_some(),
            None => false,
        };
        if is_pushed || read.contains(&Masked::line(&file)) {
            published.insert(file);
        }
    }
    Ok(published)
}
