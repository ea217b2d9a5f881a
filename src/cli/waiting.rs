//! What goes on while the user waits: the live line, and a guard over the edits that they make
//! meanwhile.

use std::sync::OnceLock;

use crate::base::dirs::under_pre_commit;
use crate::base::error::Result;
use crate::base::text;
use crate::git::Repo;
use crate::report::{self, progress::Progress};
use crate::review::Watcher;
use crate::store::Store;

const EDITS_SAVED: &str = "you edited files during the review, and the hook manager may now undo \
                           that. The edits are saved.\nIf they are gone, run this from the root. \
                           It moves your other unstaged edits to the stash:";

pub(crate) struct Waiting<'a> {
    progress: Progress,
    /// Set under pre-commit and prek, which throw away edits that clash with what they stashed.
    guarded: Option<&'a Repo>,
    store: &'a Store,
    /// It is read only once there is a wait, and is `None` if git could not tell.
    unstaged_at_start: OnceLock<Option<Vec<u8>>>,
}

impl<'a> Waiting<'a> {
    pub(crate) fn new(repo: Option<&'a Repo>, store: &'a Store) -> Self {
        Self {
            progress: Progress::default(),
            guarded: if under_pre_commit() { repo } else { None },
            store,
            unstaged_at_start: OnceLock::new(),
        }
    }

    pub(crate) fn end(&self) {
        self.progress.clear();
        if let Err(error) = self.save_edits() {
            report::notice(&format!(
                "could not save the edits that you made during the review: {error}"
            ));
        }
    }

    fn begin(&self) {
        if let Some(repo) = self.guarded {
            self.unstaged_at_start
                .get_or_init(|| repo.unstaged_patch().ok());
        }
    }

    fn save_edits(&self) -> Result<()> {
        let (Some(repo), Some(Some(before))) = (self.guarded, self.unstaged_at_start.get()) else {
            return Ok(());
        };
        let patch = repo.unstaged_patch()?;
        if patch == *before || patch.is_empty() {
            return Ok(());
        }
        let path = self.store.keep_for_user("edits", "patch", &patch)?;
        let file = text::shell_word(&path.to_string_lossy());
        let restore =
            format!("git stash push --keep-index && git apply --whitespace=nowarn {file}");
        report::notice(&format!("{EDITS_SAVED}\n  {restore}"));
        Ok(())
    }
}

impl Watcher for Waiting<'_> {
    fn activity(&self, what: String) {
        self.begin();
        self.progress.activity(what);
    }

    fn page(&self, address: &str) {
        self.begin();
        self.progress.page(address);
    }
}
