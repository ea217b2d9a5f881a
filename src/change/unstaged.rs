//! Whether a file has edits on disk that a review of the index did not see.

use super::FILE_LIMIT;
use crate::base::files;
use crate::base::ids::TreeId;
use crate::git::Repo;

/// It is only for advice, so a file that cannot be read has none.
pub fn has_edits(repo: &Repo, reviewed: &TreeId, path: &str) -> bool {
    let Ok(Some(staged)) = repo.file(reviewed, path, FILE_LIMIT) else {
        return false;
    };
    let file = repo.root.join(path);
    if !file.is_file() || files::read(&file, FILE_LIMIT).is_ok_and(|on_disk| on_disk == staged) {
        return false;
    }
    // Line ends and filters can make the bytes differ, and only git knows of those.
    let differing = repo.ask(&["diff", "--no-ext-diff", "--name-only", reviewed, "--", path]);
    differing.is_ok_and(|names| names.is_some_and(|names| !names.is_empty()))
}
