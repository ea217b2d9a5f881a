//! Marks the files that moved, unchanged and in numbers, from one folder to another.

use std::collections::BTreeMap;

use crate::diff::{FileDiff, FolderMove};
use crate::masked::{Masked, MaskedStr};

/// Fewer files than this are listed one by one.
const FOLDER_FILES: usize = 10;

pub(crate) fn mark(files: &mut [FileDiff]) {
    let mut groups: BTreeMap<FolderMove, Vec<usize>> = BTreeMap::new();
    for (at, file) in files.iter().enumerate() {
        if let Some(folders) = folder_move(file) {
            groups.entry(folders).or_default().push(at);
        }
    }
    groups.retain(|_, members| members.len() >= FOLDER_FILES);
    for (folders, members) in groups {
        for at in members {
            files[at].folder_move = Some(folders.clone());
        }
    }
}

/// What is left of the two paths without the names that they end in alike.
fn folder_move(file: &FileDiff) -> Option<FolderMove> {
    if !file.hunks.is_empty() || !file.remarks.is_empty() {
        return None;
    }
    let (old, new) = (file.old_path.as_ref()?.as_slice(), file.path.as_slice());
    let names = old.rsplit('/').zip(new.rsplit('/'));
    let alike = names.take_while(|(old, new)| old == new);
    let with_slashes: usize = alike.map(|(name, _)| name.len() + 1).sum();
    let shared = with_slashes.checked_sub(1)?;
    Some(FolderMove {
        from: folder(old, shared),
        to: folder(new, shared),
    })
}

fn folder(path: MaskedStr, shared: usize) -> Masked {
    match path.len() - shared {
        0 => "./".into(),
        length => path.slice(..length).to_masked(),
    }
}
