//! Brings the notes of a whole branch up to date, and readies them for a forge's merge button.

use std::collections::{BTreeMap, BTreeSet};

use super::compose;
use super::fingerprint::{Fingerprint, FingerprintedFiles, SHORT_ID};
use super::note::Note;
use super::update::update;
use crate::base::error::Result;
use crate::base::ids::{self, CommitId};
use crate::git::Repo;
use crate::git::objects::Commit;
use crate::store::Store;

/// When nobody names a range, no more than this many of a branch's newest commits are looked at.
pub(crate) const RECENT_COMMITS: usize = 250;
/// The usual names of the branches that others are merged into. A remote's `HEAD` names its own.
const TRUNK_NAMES: [&str; 5] = ["HEAD", "main", "master", "trunk", "develop"];

/// The change from `base` to `last`, which is to be fingerprinted.
struct Stretch {
    base: Commit,
    last: Commit,
    earlier: Vec<String>,
}

/// Updates the notes of `A..B`, or of all history up to one revision. Returns the commits.
pub(crate) fn update_range(repo: &Repo, store: &Store, range: &str) -> Result<Vec<Commit>> {
    let commits = repo.commits(&[&repo.revisions(range)?.to_argument()])?;
    update(repo, store, &commits)?;
    Ok(commits)
}

/// Updates the notes of the newest commits up to `tip`. Merges are left out, since each one that
/// has no review would be made again.
pub(crate) fn update_recent(repo: &Repo, store: &Store, tip: &Commit) -> Result<()> {
    let limit = format!("--max-count={RECENT_COMMITS}");
    update(
        repo,
        store,
        &repo.commits(&[&limit, "--no-merges", &tip.id])?,
    )
}

/// Does all that can be done for the notes of the branch that ends in `tip`.
pub(crate) fn update_branch(repo: &Repo, store: &Store, tip: &Commit) -> Result<()> {
    // Squashed commits are known by the hunks of the whole branch, so its start matters.
    let limit = format!("--max-count={RECENT_COMMITS}");
    for fork in fork_points(repo, tip)? {
        update(
            repo,
            store,
            &repo.commits(&[&limit, &format!("{fork}..{}", tip.id)])?,
        )?;
    }
    update_recent(repo, store, tip)?;
    describe_branch(repo, tip)
}

/// Adds fingerprints to the notes of the branch that ends in `tip`: one on each commit for a rebase
/// merge, and one of the whole branch on the tip for a squash merge. They say only what the change
/// is, so an audit still reads each commit's review.
pub(crate) fn describe_branch(repo: &Repo, tip: &Commit) -> Result<()> {
    if Note::read(repo, &tip.id)?.is_none() {
        return Ok(());
    }
    let mut stretches = BTreeMap::new();
    for base in fork_points(repo, tip)? {
        for stretch in stretches_from(repo, &base, tip)? {
            stretches.insert((stretch.last.id.clone(), stretch.base.id.clone()), stretch);
        }
    }
    let writer = repo.notes_writer()?;
    let mut notes = BTreeMap::new();
    let mut wanted = Vec::new();
    for stretch in stretches.into_values() {
        if let Some(note) = Note::read(repo, &stretch.last.id)?
            && !has_fingerprint_from(&note, &stretch.base.id)
        {
            notes.insert(stretch.last.id.clone(), note);
            wanted.push(stretch);
        }
    }
    for (stretch, fingerprint) in wanted.iter().zip(fingerprints(repo, &wanted)?) {
        if let Some(note) = notes.get_mut(&stretch.last.id) {
            note.fingerprints.push(fingerprint.to_string());
        }
    }
    let mut texts = Vec::new();
    for (commit, note) in notes {
        let text = compose::bound(compose::copy(&note.body), &note.fingerprints, &commit);
        texts.push((commit, text));
    }
    writer.write(&texts)
}

/// Readies the notes of HEAD and of each branch for sharing.
pub(crate) fn prepare_all(repo: &Repo, store: &Store) -> Result<()> {
    if let Some(head) = repo.commit("HEAD")? {
        update_branch(repo, store, &head)?;
    }
    let tips: BTreeSet<CommitId> = repo
        .branch_tips()?
        .into_iter()
        .map(|(_, tip)| tip)
        .collect();
    for tip in tips {
        // A clone can have hundreds of old branches, and those need not be looked at again.
        if Note::read(repo, &tip)?.is_some_and(|note| note.fingerprints.is_empty()) {
            describe_branch(repo, &repo.require_commit(&tip)?)?;
        }
    }
    Ok(())
}

/// Where the branch left the branches that it may be merged into: each trunk, and the nearest of
/// all the others.
fn fork_points(repo: &Repo, tip: &Commit) -> Result<BTreeSet<CommitId>> {
    let branches = repo.branch_tips()?;
    let mut own_names = BTreeSet::new();
    for (name, id) in &branches {
        if *id == tip.id {
            own_names.insert(short_name(name));
        }
    }
    let mut trunks = BTreeSet::new();
    let mut others = BTreeSet::new();
    for (name, id) in &branches {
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
    let limit = format!("--max-count={}", RECENT_COMMITS + 1);
    let commits = repo.commits(&[&limit, &format!("{base}..{}", tip.id)])?;
    if commits.len() > RECENT_COMMITS {
        return Ok(Vec::new());
    }
    let mut stretches = Vec::new();
    let mut earlier = Vec::new();
    for commit in commits {
        if commit.id != tip.id {
            earlier.push(ids::short(&commit.id, SHORT_ID).to_string());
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

fn has_fingerprint_from(note: &Note, base: &CommitId) -> bool {
    let mut known = note
        .fingerprints
        .iter()
        .filter_map(|line| Fingerprint::parse(line));
    known.any(|fingerprint| fingerprint.base == base.as_str())
}

fn fingerprints(repo: &Repo, stretches: &[Stretch]) -> Result<Vec<Fingerprint>> {
    let mut trees = Vec::new();
    for stretch in stretches {
        trees.push((stretch.base.tree.clone(), stretch.last.tree.clone()));
    }
    let mut fingerprints = Vec::new();
    for (stretch, differences) in stretches.iter().zip(repo.compare_each(&trees)?) {
        let files = FingerprintedFiles::new(differences);
        fingerprints.push(Fingerprint {
            base: stretch.base.id.to_string(),
            tree: stretch.last.tree.to_string(),
            paths: files.paths(),
            hunks: files.hunks(repo)?,
            earlier: stretch.earlier.clone(),
        });
    }
    Ok(fingerprints)
}
