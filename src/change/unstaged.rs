//! Whether a file has edits on disk that a review of the index did not see.

use super::FILE_LIMIT;
use crate::base::dirs::under_pre_commit;
use crate::base::files;
use crate::base::ids::TreeId;
use crate::git::Repo;

/// It is only for advice, so a file that cannot be read has none.
pub(crate) fn has_edits(repo: &Repo, reviewed: &TreeId, path: &str) -> bool {
    if under_pre_commit() {
        return is_set_aside(path);
    }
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

/// pre-commit and prek take unstaged edits out of the worktree while hooks run. They keep them as a
/// patch in their cache, in a file whose name ends in their process id.
#[cfg(unix)]
fn is_set_aside(path: &str) -> bool {
    let parent = std::os::unix::process::parent_id();
    let heading = format!("+++ b/{path}");
    for folder in patch_folders() {
        for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            if name
                .trim_end_matches(".patch")
                .ends_with(&format!("-{parent}"))
                && let Ok(patch) = files::read(&entry.path(), FILE_LIMIT)
                && String::from_utf8_lossy(&patch)
                    .lines()
                    .any(|line| line.trim_end() == heading)
            {
                return true;
            }
        }
    }
    false
}

#[cfg(not(unix))]
fn is_set_aside(_path: &str) -> bool {
    false
}

#[cfg(unix)]
fn patch_folders() -> [std::path::PathBuf; 2] {
    use crate::base::dirs::{home, variable};
    use std::path::PathBuf;

    let in_home = home().unwrap_or_default().join(".cache");
    let cache = variable("XDG_CACHE_HOME").map_or(in_home, PathBuf::from);
    let pre_commit = variable("PRE_COMMIT_HOME").map_or(cache.join("pre-commit"), PathBuf::from);
    let prek = variable("PREK_HOME").map_or(cache.join("prek"), PathBuf::from);
    [pre_commit, prek.join("patches")]
}
