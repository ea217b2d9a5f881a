//! Checks each commit of a push for credentials. One that a later commit removes would still be
//! published, so the total change is not enough.

use std::collections::HashSet;

use super::Project;
use crate::account::Thread;
use crate::base::error::Result;
use crate::base::ids::{self, CommitId};
use crate::change::{Change, ChangeSource, Entry, commits};
use crate::git::objects::Commit;
use crate::masked;
use crate::masked::Masked;
use crate::plan::credentials;
use crate::plan::rules::Rules;
use crate::record::{Record, ReviewedChange, Subject};
use crate::review::undismissed;
use crate::standing::findings::Findings;
use crate::store::log::Fact;
use crate::verdict::{Decision, Finding, Verdict};

impl Project<'_> {
    /// The credentials that `commits` add and that nobody has dismissed.
    pub(super) fn credentials_in(
        &self,
        commits: &[Commit],
        findings: &Findings,
    ) -> Result<Vec<Thread>> {
        let mut seen = HashSet::new();
        let mut threads = Vec::new();
        for (commit, change) in commits.iter().zip(self.changes_of(commits)?) {
            let mut added = self.added_by(&change)?;
            added.extend(credentials::in_message(
                "commit",
                &self.repo.raw_message(&commit.id)?,
            ));
            added.retain(|finding| seen.insert(finding.id.clone()));
            for finding in &mut added {
                let short_id = CommitId::new(ids::short(&commit.id, 10));
                finding
                    .description
                    .push(masked!(" It is in commit {}.", short_id));
            }
            let reviewed = ReviewedChange {
                title: Masked::line(&commits::title(commit)),
                base: self.repo.parent_tree(commit)?,
                onto: change.onto,
                tree: change.tree,
                ..ReviewedChange::default()
            };
            threads.extend(self.report(&added, reviewed, findings)?);
        }
        Ok(threads)
    }

    /// The same for the messages of tags, each with its tag's name.
    pub(crate) fn credentials_in_tags(&self, tags: &[(String, String)]) -> Result<Vec<Thread>> {
        let mut threads = Vec::new();
        for (name, message) in tags {
            let mut found = credentials::in_message("tag", message);
            if found.is_empty() {
                continue;
            }
            let title = Masked::line(name);
            for finding in &mut found {
                finding.description.push(masked!(" It is in {}.", title));
            }
            let change = ReviewedChange {
                title,
                ..ReviewedChange::default()
            };
            threads.extend(self.report(&found, change, &Findings::new(None, self.store.log()?))?);
        }
        Ok(threads)
    }

    /// Those of the credentials that block. They go into the log, so that they can be dismissed.
    fn report(
        &self,
        found: &[Finding],
        change: ReviewedChange,
        findings: &Findings,
    ) -> Result<Vec<Thread>> {
        if found.is_empty() {
            return Ok(Vec::new());
        }
        let mut standing = undismissed(found, findings)?;
        for finding in &mut standing {
            finding.tree = change.tree.clone();
        }
        let reviews = findings.log.reviews_of(&change.tree);
        let known: HashSet<_> = reviews
            .iter()
            .flat_map(|it| it.findings())
            .map(|it| &it.id)
            .collect();
        if standing.iter().any(|finding| !known.contains(&finding.id)) {
            self.store.create()?;
            let mut writer = self.store.log_writer()?;
            let record = Record {
                verdict: Some(Verdict::new(
                    Decision::NoGo,
                    Masked::default(),
                    standing.clone(),
                )),
                ..Record::partial(writer.next_time(), Subject::Push, change)
            };
            writer.append(vec![Fact::Review(Box::new(record))])?;
        }
        let as_thread = |finding| Thread {
            finding,
            is_grave: true,
            ..Thread::default()
        };
        Ok(standing.into_iter().map(as_thread).collect())
    }

    /// What each commit changes by its author's doing. All but merges take one git call together.
    fn changes_of(&self, list: &[Commit]) -> Result<Vec<Change<'_>>> {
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

    /// The repository's own rules can only allow more, so they are read only if something is found.
    fn added_by(&self, change: &Change) -> Result<Vec<Finding>> {
        if credentials::added_by(change, &self.user.settings()?)?.is_empty() {
            return Ok(Vec::new());
        }
        credentials::added_by(change, &Rules::load(change, self.user)?.settings)
    }
}
