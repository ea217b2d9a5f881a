//! Review-ahead: reviews what is staged once `git add` goes quiet, so that `git commit` need not
//! wait.

use std::fs;
use std::path::Path;
use std::sync::Mutex;
use std::thread::sleep;
use std::time::{Duration, SystemTime};

use super::{Review, Watcher};
use crate::base::error::{ErrorKind, Result};
use crate::base::files::{self, Lock};
use crate::change::{Change, staged};
use crate::config::{Layer, Reviewer, UserLayers};
use crate::git::Repo;
use crate::git::index::Stamp;
use crate::plan::rules::Rules;
use crate::record::Subject;
use crate::store::Store;

const QUIET: Duration = Duration::from_millis(700);
const LOCK: &str = "ahead";
/// Its time is that of the last `git commit`.
const COMMIT_MARK: &str = "commit-seen";
/// Holds the tree whose review failed last.
const FAILURE_MARK: &str = "ahead-failed";

/// Whether review-ahead has ever run in this worktree.
pub(crate) fn is_in_use(store: &Store) -> bool {
    store.lock_file(LOCK).exists()
}

/// Tells review-ahead to leave alone a staging that a commit has already seen.
pub(crate) fn note_commit(store: &Store) -> Result<()> {
    files::write_atomic(&store.scratch(COMMIT_MARK), "")
}

/// `hook_flags` gives the flags that the commit hook will have, if they are known. Until they are,
/// nothing is sent, since one of them could exclude a file or choose another model.
pub(crate) fn run(
    repo: &Repo,
    hook_flags: impl FnOnce(&Store) -> Result<Option<Layer>>,
) -> Result<()> {
    let store = Store::of(Some(repo))?;
    // Whoever holds this is still waiting for quiet, and will see the latest staging.
    let Some(waiting) = Lock::attempt(&store.lock_file(LOCK))? else {
        return Ok(());
    };
    wait_for_quiet(repo);
    drop(waiting);

    let commit_came_first = modified(&store.scratch(COMMIT_MARK)) > modified(&repo.index);
    if commit_came_first || repo.is_busy()? {
        return Ok(());
    }
    let Some(flags) = hook_flags(&store)? else {
        tracing::debug!("not reviewing ahead: the commit hook's flags are not known yet");
        return Ok(());
    };
    let change = staged::staged(repo, |_| false)?;
    let user = UserLayers::load(flags)?;
    let rules = Rules::load(&change, &user)?;
    // `git status` rewrites the index too, and must not pay for the same failure each time.
    let failure_mark = store.scratch(FAILURE_MARK);
    let has_failed = fs::read_to_string(&failure_mark).is_ok_and(|tree| tree == *change.tree);
    if rules.settings.reviewer == Reviewer::Human || has_failed {
        return Ok(());
    }

    let watcher = StagingWatcher {
        repo,
        change: &change,
        checked: Mutex::new(None),
    };
    let mut review = Review::new(&store, &change, &rules, Subject::Ahead, &watcher);
    review.arguments = user.arguments();
    match review.run() {
        Err(error) if error.kind != ErrorKind::Interrupted => {
            files::write_atomic(&failure_mark, change.tree.as_str())
        }
        _ => Ok(()),
    }
}

fn wait_for_quiet(repo: &Repo) {
    loop {
        let before = repo.index_stamp();
        sleep(QUIET);
        if repo.index_stamp() == before {
            return;
        }
    }
}

fn modified(path: &Path) -> SystemTime {
    fs::metadata(path)
        .and_then(|about| about.modified())
        .unwrap_or(SystemTime::UNIX_EPOCH)
}

/// Watches for the staging to be replaced or committed.
struct StagingWatcher<'a> {
    repo: &'a Repo,
    change: &'a Change<'a>,
    /// The index as it was when it last held this change.
    checked: Mutex<Option<Stamp>>,
}

impl Watcher for StagingWatcher<'_> {
    fn superseded(&self) -> bool {
        let mut checked = self.checked.lock().expect("no holder panics");
        let stamp = Some(self.repo.index_stamp());
        if *checked != stamp && !self.change.is_still_staged().unwrap_or(false) {
            return true;
        }
        *checked = stamp;
        let head = self.repo.resolve("HEAD").unwrap_or_default();
        self.change
            .staging()
            .is_none_or(|staging| staging.head.as_deref() != head.as_deref())
    }
}
