//! Checks each commit of a push for credentials. One that a later commit removes would still be
//! published, so the total change is not enough.

use jiff::Timestamp;

use super::Branch;
use crate::base::error::Result;
use crate::base::ids::{self, CommitId};
use crate::change::{Change, ChangeSource, Entry, commits, merges};
use crate::config::UserLayers;
use crate::coverage::commits::{CoverKind, Covers};
use crate::git::objects::Commit;
use crate::ledger::{LedgerEntry, Sighting};
use crate::masked;
use crate::plan::credentials;
use crate::plan::rules::Rules;
use crate::review::prepare::undismissed;
use crate::verdict::{Author, Finding};

impl Branch<'_> {
    /// The credentials that `commits` add and that nobody has dismissed. They are entered in the
    /// ledger, so that they can be.
    pub(super) fn credentials_in(
        &self,
        commits: &[Commit],
        covers: &Covers,
        user: &UserLayers,
    ) -> Result<Vec<LedgerEntry>> {
        let Some(tip) = commits.last() else {
            return Ok(Vec::new());
        };
        let unchecked: Vec<&Commit> = commits
            .iter()
            .filter(|commit| !was_checked(commit, covers))
            .collect();
        let mut added = Vec::new();
        for (commit, change) in unchecked.iter().zip(self.changes_of(&unchecked)?) {
            added.push((*commit, added_by(&change, user)?));
        }
        for commit in commits {
            added.push((
                commit,
                credentials::in_message(&self.repo.raw_message(&commit.id)?),
            ));
        }

        let ledger = self.ledger()?;
        let mut found: Vec<LedgerEntry> = Vec::new();
        for (commit, findings) in added {
            for finding in undismissed(&findings, &ledger) {
                if found.iter().all(|earlier| earlier.finding.id != finding.id) {
                    found.push(self.entry_for(finding, commit, tip)?);
                }
            }
        }
        self.change_ledger(|ledger| {
            // A message belongs to no file, so no review of a change would ever close its entry.
            ledger.retain(|entry| !entry.is_open() || !is_about_message(entry));
            for entry in &found {
                ledger.report(&entry.finding, true, entry.seen.clone());
            }
        })?;
        Ok(found)
    }

    fn entry_for(
        &self,
        mut finding: Finding,
        commit: &Commit,
        tip: &Commit,
    ) -> Result<LedgerEntry> {
        let short_id = CommitId::new(ids::short(&commit.id, 10));
        finding
            .description
            .push(masked!(" It is in commit {}.", short_id));
        let seen = Sighting {
            base: self.repo.parent_tree(commit)?,
            tree: tip.tree.clone(),
            paths: finding.file.iter().cloned().collect(),
            settings: String::new(),
            time: Timestamp::now(),
        };
        Ok(LedgerEntry::open(finding, true, seen))
    }

    /// What each commit changes by its author's doing. All but merges take one git call together.
    fn changes_of(&self, list: &[&Commit]) -> Result<Vec<Change<'_>>> {
        let mut differences = self.repo.compare_with_parents(list)?;
        let mut changes = Vec::new();
        for commit in list {
            if commit.parents.len() > 1 {
                changes.push(self.authors_part_in(commit)?);
                continue;
            }
            // Comparing a tree with itself costs no git call, and leaves the entries to fill in.
            let base = self.repo.parent_tree(commit)?;
            let title = commits::title(commit);
            let mut change =
                Change::between(self.repo, ChangeSource::Commits, title, base.clone(), base)?;
            change.tree = commit.tree.clone();
            let own = differences.remove(&commit.id).unwrap_or_default();
            change.entries = own.into_iter().map(Entry::from).collect();
            changes.push(change);
        }
        Ok(changes)
    }

    /// A merge's resolution or, where git is too old to tell that, all that the merge brings in.
    pub(super) fn authors_part_in(&self, merge: &Commit) -> Result<Change<'_>> {
        let title = format!("the resolution of merge {}", commits::title(merge));
        match merges::resolution(
            self.repo,
            ChangeSource::Commits,
            title,
            &merge.parents,
            &merge.tree,
        )? {
            Some(change) => Ok(change),
            None => commits::single(self.repo, merge),
        }
    }
}

fn is_about_message(entry: &LedgerEntry) -> bool {
    entry.finding.author == Author::Scanner && entry.finding.file.is_none()
}

/// A step of just this commit came after the same check, and some commits add nothing at all.
fn was_checked(commit: &Commit, covers: &Covers) -> bool {
    let Some(cover) = covers.get(&commit.id) else {
        return false;
    };
    match (&cover.kind, &cover.steps[..]) {
        (CoverKind::Empty | CoverKind::CleanMerge, _) => cover.rewritten_from.is_none(),
        // A step that needed a dismissal is checked again, since that can have been undone.
        (CoverKind::Own, [step]) => {
            step.change.tree == commit.tree && step.judgement.dismissed().next().is_none()
        }
        _ => false,
    }
}

/// The repository's own rules can only allow more, so they are read only if something is found.
fn added_by(change: &Change, user: &UserLayers) -> Result<Vec<Finding>> {
    if credentials::added_by(change, &user.settings()?)?.is_empty() {
        return Ok(Vec::new());
    }
    credentials::added_by(change, &Rules::load(change, user)?.settings)
}
