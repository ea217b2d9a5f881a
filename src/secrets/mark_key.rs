//! The secret key under which values become marks. It never leaves the machine.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{env, fs};

use crate::base::error::{Context, Result};
use crate::base::{dirs, files, ids};

const FILE_NAME: &str = "mask-key";
/// The length of [`ids::random`].
const KEY_LENGTH: usize = 32;

/// The key is made when the first value is masked, so most runs never touch its file.
static KEY: LazyLock<String> = LazyLock::new(load);

pub(crate) fn get() -> &'static str {
    &KEY
}

fn load() -> String {
    // Unit tests must not write to the home folder of whoever runs them.
    if cfg!(test) {
        return ids::random();
    }
    match dirs::state().and_then(|folder| stored_key(&folder)) {
        Ok(key) if key.len() == KEY_LENGTH => key,
        _ => key_of_this_installation(),
    }
}

/// Reads the key in `folder`, and makes it first if there is none.
fn stored_key(folder: &Path) -> Result<String> {
    let path = folder.join(FILE_NAME);
    if !path.exists() {
        files::create_private_dir(folder)?;
        let mut file = tempfile::NamedTempFile::new_in(folder).context("cannot make a key")?;
        file.write_all(ids::random().as_bytes())
            .context("cannot make a key")?;
        // If another process got there first, this fails, and both go on to read its key.
        let _ = file.persist_noclobber(&path);
    }
    files::read_text(&path, KEY_LENGTH as u64)
}

/// A key for a home folder that cannot be written, made of facts that stay the same from run to
/// run and that no provider sees: the machine's id, and the nanosecond of our installation.
fn key_of_this_installation() -> String {
    let program: PathBuf = env::current_exe().unwrap_or_default();
    let times = fs::metadata(&program).map(|file| (file.created().ok(), file.modified().ok()));
    let machine = fs::read_to_string("/etc/machine-id").unwrap_or_default();
    ids::digest([format!("{program:?} {:?}", times.ok()), machine])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_folder_keeps_a_key_of_its_own() {
        let home = tempfile::tempdir().unwrap();
        let key = stored_key(&home.path().join("one")).unwrap();
        assert_eq!(key.len(), KEY_LENGTH);
        assert_eq!(stored_key(&home.path().join("one")).unwrap(), key);
        assert_ne!(stored_key(&home.path().join("two")).unwrap(), key);
    }
}
