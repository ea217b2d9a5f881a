//! Notes commits as git makes them, from the post-commit, post-merge and post-rewrite hooks. These
//! hooks also tell the log what git has made each commit from.

use std::thread;

use super::note::{Basis, Note};
use super::origin::{self, Origin};
use super::update;
use crate::base::error::Result;
use crate::config::UserLayers;
use crate::git::Repo;
use crate::git::objects::Commit;
use crate::record::Rewrite;
use crate::standing::history::Depth;
use crate::store::Store;
use crate::store::log::Fact;

/// Notes HEAD. It can run after any git command, and more than once.
pub(crate) fn note_head(repo: &Repo, store: &Store, user: &UserLayers) -> Result<()> {
    // All the commits of a rebase are noted together at its end, which is far quicker.
    if origin::is_amid_rebase(repo) {
        return Ok(());
    }
    // Each of these starts a git process, and every commit waits for them.
    let (moves, head) = thread::scope(|scope| {
        let moves = scope.spawn(|| repo.last_moves(3));
        let head = repo.require_commit("HEAD");
        (moves.join().expect("reading a reflog does not panic"), head)
    });
    let head = head?;
    // pre-commit and prek do not pass on what git tells the post-rewrite hook.
    if let Some(rewrites) = origin::finished_rebase(repo, &head) {
        return note_rewrites(repo, store, user, &rewrites);
    }
    match origin::of_head(repo, store, &head, moves?)? {
        Origin::NotMadeHere => return Ok(()),
        Origin::New if is_left_to_background(repo, store, &head)? => {
            return note_as_waiting(repo, &head);
        }
        Origin::New => {}
        Origin::MadeFrom(old) => log_rewrites(repo, store, &[(head.clone(), old)])?,
    }
    let made = [head];
    update::write(repo, store, user, &made, |standing| {
        // Most commits say nothing of any other, and this spares them a look at the history.
        let alone = standing.place(made.to_vec(), &made)?;
        let is_about_others = alone.iter().any(|placed| {
            let mut reviews = placed.reviews.iter().map(|behind| &behind.review);
            reviews.any(|it| {
                it.rulings.iter().any(|it| it.was_behind) || (it.is_whole() && !placed.is_covered())
            })
        });
        if !is_about_others {
            return Ok(alone);
        }
        standing.history(std::slice::from_ref(&made[0].id), Depth::Full, &made)
    })
}

/// The background process works out how a queued commit stands as soon as git has ended, and
/// writes its note then. The author need not wait for that search.
fn is_left_to_background(repo: &Repo, store: &Store, head: &Commit) -> Result<bool> {
    let queue = store.queue()?;
    let entries = queue.entries_of(&repo.parent_tree(head)?, &head.tree, &[]);
    let is_queued = entries.iter().any(|entry| entry.failure.is_none());
    Ok(is_queued && store.log()?.reviews_of(&head.tree).is_empty())
}

fn note_as_waiting(repo: &Repo, head: &Commit) -> Result<()> {
    let writer = repo.notes_writer()?;
    if repo.note(&head.id)?.is_some() {
        return Ok(());
    }
    let mut note = Note::default();
    note.now.basis = Basis::Waiting;
    writer.write(&[(head.id.clone(), note.render(&head.id))])
}

/// Notes the commits that git lists for the post-rewrite hook, each after its old version.
pub(crate) fn note_rewrites(
    repo: &Repo,
    store: &Store,
    user: &UserLayers,
    lines: &str,
) -> Result<()> {
    let mut rewrites: Vec<(Commit, Vec<Commit>)> = Vec::new();
    for line in lines.lines() {
        let mut ids = line.split(' ');
        let (Some(old), Some(new)) = (ids.next(), ids.next()) else {
            continue;
        };
        let (old, new) = (repo.require_commit(old)?, repo.require_commit(new)?);
        match rewrites.last_mut() {
            _ if old.id == new.id => {}
            Some((squash, parts)) if squash.id == new.id => parts.push(old),
            _ => rewrites.push((new, vec![old])),
        }
    }
    // A commit that became empty is listed with the one that it would have been put on.
    let onto = origin::rebase_target(repo)?;
    rewrites.retain(|(new, _)| onto.as_ref().is_none_or(|onto| onto.id != new.id));
    log_rewrites(repo, store, &rewrites)?;

    let mut made: Vec<Commit> = rewrites.into_iter().map(|(new, _)| new).collect();
    if let Some(onto) = onto {
        let all = repo.commits(&[&format!("{}..HEAD", onto.id)])?;
        made.extend(
            all.iter()
                .filter(|commit| commit.parents.len() > 1)
                .cloned(),
        );
        return update::write(repo, store, user, &made, |standing| {
            standing.place(all.clone(), &made)
        });
    }
    update::write(repo, store, user, &made, |standing| {
        standing.place(made.clone(), &made)
    })
}

fn log_rewrites(repo: &Repo, store: &Store, rewrites: &[(Commit, Vec<Commit>)]) -> Result<()> {
    store.create()?;
    let mut writer = store.log_writer()?;
    let mut facts = Vec::new();
    for (new, old) in rewrites {
        // Nobody can tell what the oldest commits of a shallow clone change.
        if let Ok(rewrite) = Rewrite::of(repo, new, old)
            && !writer.log.rewrites_to(&new.id).contains(&&rewrite)
        {
            facts.push(Fact::Rewrite(rewrite));
        }
    }
    writer.append(facts)?;
    writer.finish().map(drop)
}
