//! The names and modes that a patch gives a file before and after.

use diffy::patch_set::{FileMode, FileOperation, FilePatch};

use crate::base::paths::name_from_bytes;
use crate::git::trees::{EXECUTABLE, REGULAR, SUBMODULE, SYMLINK};

#[derive(PartialEq)]
pub(crate) struct PatchName {
    pub path: String,
    pub mode: u32,
}

/// An added file has no `old` name, and a deleted one no `new`.
pub(crate) struct PatchNames {
    pub old: Option<PatchName>,
    pub new: Option<PatchName>,
}

impl PatchNames {
    /// The name after the change, or the name that a deleted file had.
    pub(crate) fn path(&self) -> &str {
        let name = self.new.as_ref().or(self.old.as_ref());
        name.map_or("", |name| &name.path)
    }
}

pub(crate) fn of(file: &FilePatch<'_, [u8]>) -> PatchNames {
    let (old, new) = match file.operation() {
        FileOperation::Create(path) => (None, Some(without_prefix(&name_from_bytes(path)))),
        FileOperation::Delete(path) => (Some(without_prefix(&name_from_bytes(path))), None),
        FileOperation::Rename { from, to } | FileOperation::Copy { from, to } => {
            (Some(name_from_bytes(from)), Some(name_from_bytes(to)))
        }
        FileOperation::Modify { original, modified } => {
            let (old, new) =
                without_prefixes(&name_from_bytes(original), &name_from_bytes(modified));
            (Some(old), Some(new))
        }
    };
    PatchNames {
        old: old.map(|path| with_mode(path, file.old_mode())),
        new: new.map(|path| with_mode(path, file.new_mode())),
    }
}

/// Reads the `a/x and b/x differ` that `diff` prints after "Binary files".
pub(crate) fn of_binary_files(remark: &str) -> PatchNames {
    let both = remark.strip_suffix(" differ").unwrap_or(remark);
    let (old, new) = both.rsplit_once(" and ").unwrap_or((both, both));
    let (old, new) = without_prefixes(old, new);
    PatchNames {
        old: Some(with_mode(old, None)),
        new: Some(with_mode(new, None)),
    }
}

fn with_mode(path: String, mode: Option<&FileMode>) -> PatchName {
    let mode = match mode {
        None | Some(FileMode::Regular) => REGULAR,
        Some(FileMode::Executable) => EXECUTABLE,
        Some(FileMode::Symlink) => SYMLINK,
        Some(FileMode::Gitlink) => SUBMODULE,
    };
    PatchName { path, mode }
}

/// Drops `a/` or `b/`, or the letter that `diff.mnemonicPrefix` puts there.
fn without_prefix(path: &str) -> String {
    match path.split_once('/') {
        Some(("a" | "b" | "c" | "i" | "o" | "w" | ".", rest)) => rest.into(),
        _ => path.into(),
    }
}

/// `old/x` and `new/x` are both `x`. `x.orig` and `x` are one file too, and keep their names.
fn without_prefixes(old: &str, new: &str) -> (String, String) {
    if let Some((old_prefix, old_rest)) = old.split_once('/')
        && let Some((new_prefix, new_rest)) = new.split_once('/')
        && old_rest == new_rest
        && (old_prefix != new_prefix || old_prefix == ".")
    {
        return (old_rest.into(), new_rest.into());
    }
    (old.into(), new.into())
}
