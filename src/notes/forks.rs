//! Readies the notes of branches for a forge's merge button.

use std::collections::{BTreeMap, BTreeSet};

use super::fingerprint::{ChangedFiles, Fingerprint, SHORT_ID, files_digest};
use super::note::Note;
use crate::base::error::Result;
use crate::base::ids::{self, CommitId};
use crate::git::Repo;
use crate::git::objects::Commit;
use crate::git::trees::Renames;

/// A longer branch gets no fingerprints.
const MAX_COMMITS: usize = 250;
/// The usual names of the branches that others are merged into. A remote's `HEAD` names its own.
const TRUNK_NAMES: [&str; 5] = ["HEAD", "main", "master", "trunk", "develop"];

/// The change from `base` to `last`, which is to be fingerprinted.
struct Stretch {
    base: Commit,
    last: Commit,
    earlier: Vec<CommitId>,
}

/// Adds fingerprints to the notes of the branches that end in `tips`: one on each commit for a
/// rebase merge, and one of the whole branch on the tip for a squash merge. They say only what the
/// change is, so an audit still reads each commit's review.
pub(crate) fn describe_branches(repo: &Repo, tips: &[CommitId]) -> Result<()> {
    let (branches, head) = (repo.branch_tips()?, repo.resolve("HEAD")?);
    let mut stretches = BTreeMap::new();
    for tip in tips {
        // A clone can have hundreds of old branches, and those need not be looked at again.
        let is_wanted = |note: Note| note.fingerprints.is_empty() || head.as_deref() == Some(tip);
        if !Note::read(repo, tip)?.is_some_and(is_wanted) {
            continue;
        }
        let tip = repo.require_commit(tip)?;
        for base in fork_points(repo, &branches, &tip)? {
            for stretch in stretches_from(repo, &base, &tip)? {
                stretches.insert((stretch.last.id.clone(), stretch.base.id.clone()), stretch);
            }
        }
    }
    let writer = repo.notes_writer()?;
    let mut notes = BTreeMap::new();
    let mut wanted = Vec::new();
    for stretch in stretches.into_values() {
        if let Some(note) = Note::read(repo, &stretch.last.id)?
            && note
                .fingerprints
                .iter()
                .all(|known| known.base != stretch.base.id)
        {
            notes.insert(stretch.last.id.clone(), note);
            wanted.push(stretch);
        }
    }
    for (stretch, fingerprint) in wanted.iter().zip(fingerprints(repo, &wanted)?) {
        if let Some(note) = notes.get_mut(&stretch.last.id) {
            note.fingerprints.push(fingerprint);
        }
    }
    let texts: Vec<_> = notes
        .iter()
        .map(|(commit, note)| (commit.clone(), note.render(commit)))
        .collect();
    writer.write(&texts)
}

/// Where the branch left the branches that it may be merged into: each trunk, and the nearest of
/// all the others.
fn fork_points(
    repo: &Repo,
    branches: &[(String, CommitId)],
    tip: &Commit,
) -> Result<BTreeSet<CommitId>> {
    let mut own_names = BTreeSet::new();
    for (name, id) in branches {
        if *id == tip.id {
            own_names.insert(short_name(name));
        }
    }
    let mut trunks = BTreeSet::new();
    let mut others = BTreeSet::new();
    for (name, id) in branches {
        if *id == tip.id {
            continue;
        }
        if TRUNK_NAMES.contains(&short_name(name)) {
            trunks.insert(id);
        }
        if !own_names.contains(short_name(name)) {
            others.insert(id);
        }
    }
    let mut forks = BTreeSet::new();
    for trunk in &trunks {
        forks.extend(repo.merge_base(&tip.id, trunk)?.map(|fork| fork.id));
    }
    if !others.is_subset(&trunks) {
        forks.extend(repo.nearest_fork(&tip.id, others)?);
    }
    forks.remove(&tip.id);
    Ok(forks)
}

/// `topic`, of both `refs/heads/topic` and `refs/remotes/origin/topic`.
fn short_name(reference: &str) -> &str {
    let parts = if reference.starts_with("refs/heads/") {
        3
    } else {
        4
    };
    reference.splitn(parts, '/').last().unwrap_or_default()
}

/// Each commit by itself, and all of them together. A branch that is too long has none.
fn stretches_from(repo: &Repo, base: &CommitId, tip: &Commit) -> Result<Vec<Stretch>> {
    let limit = format!("--max-count={}", MAX_COMMITS + 1);
    let commits = repo.commits(&[&limit, &format!("{base}..{}", tip.id)])?;
    if commits.len() > MAX_COMMITS {
        return Ok(Vec::new());
    }
    let mut stretches = Vec::new();
    let mut earlier = Vec::new();
    for commit in commits {
        if commit.id != tip.id {
            earlier.push(CommitId::new(ids::short(&commit.id, SHORT_ID)));
        }
        if let [parent] = &commit.parents[..]
            && let Some(base) = repo.commit(parent)?
        {
            stretches.push(Stretch {
                base,
                last: commit,
                earlier: Vec::new(),
            });
        }
    }
    stretches.push(Stretch {
        base: repo.require_commit(base)?,
        last: tip.clone(),
        earlier,
    });
    Ok(stretches)
}

fn fingerprints(repo: &Repo, stretches: &[Stretch]) -> Result<Vec<Fingerprint>> {
    let mut trees = Vec::new();
    for stretch in stretches {
        trees.push((stretch.base.tree.clone(), stretch.last.tree.clone()));
    }
    let mut fingerprints = Vec::new();
    for (stretch, differences) in stretches
        .iter()
        .zip(repo.compare_each(&trees, Renames::Ignore)?)
    {
        let files = ChangedFiles::new(&differences);
        fingerprints.push(Fingerprint {
            base: stretch.base.id.clone(),
            tree: stretch.last.tree.clone(),
            paths: files.paths(),
            hunks: files.hunks(repo)?,
            files: Some(files_digest(&differences)),
            earlier: stretch.earlier.clone(),
        });
    }
    Ok(fingerprints)
}
