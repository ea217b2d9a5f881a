//! Review-ahead: reviews what is staged once `git add` goes quiet, so that `git commit` need not wait.

use std::fs;
use std::sync::Mutex;
use std::thread::sleep;
use std::time::{Duration, SystemTime};

use super::{Occasion, Review, Watcher};
use crate::base::error::{ErrorKind, Result};
use crate::base::files::{self, Lock};
use crate::change::{Change, staged};
use crate::config::{Layer, Reviewer, UserLayers};
use crate::git::Repo;
use crate::git::index::Stamp;
use crate::plan::rules::Rules;
use crate::store::Store;

const QUIET: Duration = Duration::from_millis(700);

/// While one of these is in the git directory, what is staged is git's doing and not yet the author's change.
const BUSY_MARKS: [&str; 4] = ["index.lock", "CHERRY_PICK_HEAD", "REVERT_HEAD", "sequencer"];

/// Review-ahead copies a commit's flags, and leaves alone a staging that a commit has seen.
pub fn note_commit(store: &Store, flags: &Layer) -> Result<()> {
    let flags = Layer {
        format: None,
        json: false,
        ..flags.clone()
    };
    if store.state()?.hook_flags != flags {
        store.update(|state| state.hook_flags = flags)?;
    }
    if store.lock_file("ahead").exists() {
        files::write_atomic(&store.scratch("commit-seen"), "")?;
    }
    Ok(())
}

pub fn run(repo: &Repo) -> Result<()> {
    let store = Store::of(Some(repo))?;
    // Whoever holds this is still waiting for quiet, and will see the latest staging.
    let Some(waiting) = Lock::attempt(&store.lock_file("ahead"))? else {
        return Ok(());
    };
    let mut stamp = None;
    while stamp.replace(repo.index_stamp()) != stamp {
        sleep(QUIET);
    }
    drop(waiting);

    let modified = |path: &std::path::Path| {
        fs::metadata(path)
            .and_then(|about| about.modified())
            .unwrap_or(SystemTime::UNIX_EPOCH)
    };
    let commit_came_first = modified(&store.scratch("commit-seen")) > modified(&repo.index);
    if commit_came_first
        || repo.is_rebasing()
        || BUSY_MARKS
            .iter()
            .any(|mark| repo.git_dir.join(mark).exists())
    {
        return Ok(());
    }
    let change = staged::staged(repo, |_| false)?;
    let user = UserLayers::load(store.state()?.hook_flags)?;
    let mut rules = Rules::load(&change, &user)?;
    // `git status` rewrites the index too, and must not pay for the same failure each time.
    let failed = store.scratch("ahead-failed");
    if rules.settings.reviewer == Reviewer::Human
        || fs::read_to_string(&failed).is_ok_and(|tree| tree == *change.tree)
    {
        return Ok(());
    }
    rules.settings.reviewer = Reviewer::Ai;
    rules.settings.on_error = crate::config::OnError::Block;

    let watcher = Staging {
        repo,
        change: &change,
        checked: Mutex::new(None),
    };
    let (arguments, occasion) = (user.arguments(), Occasion::Ahead);
    let review = Review {
        store: &store,
        change: &change,
        rules: &rules,
        occasion,
        arguments,
        reply: None,
        watcher: &watcher,
    };
    match review.run() {
        Err(error) if error.kind != ErrorKind::Interrupted => {
            files::write_atomic(&failed, &change.tree)
        }
        _ => Ok(()),
    }
}

/// Watches for the staging to be replaced or committed.
struct Staging<'a> {
    repo: &'a Repo,
    change: &'a Change<'a>,
    /// The index as it was when it last held this change.
    checked: Mutex<Option<Stamp>>,
}

impl Watcher for Staging<'_> {
    fn superseded(&self) -> bool {
        let mut checked = self.checked.lock().expect("no holder panics");
        let stamp = Some(self.repo.index_stamp());
        if *checked != stamp && !self.change.is_still_staged().unwrap_or(false) {
            return true;
        }
        *checked = stamp;
        let head = self
            .repo
            .commit("HEAD")
            .unwrap_or_default()
            .map(|head| head.id);
        self.change
            .staging()
            .is_none_or(|staging| staging.head != head)
    }
}
