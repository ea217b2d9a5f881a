//! Looks through what git ignores for the files that an agent may have copied.
//!
//! A snapshot lists an ignored folder and not its files, which can be a hundred thousand. So they
//! are searched only when there is a new file to compare, and only those of its size are read.

use std::collections::{BTreeSet, VecDeque};
use std::fs;

use super::{Snapshot, UNTRACKED_LIMIT};
use crate::base::paths;
use crate::gate::stamp::FileStamp;
use crate::git::Repo;

/// The search goes level by level, so it is the depths of installed packages that this cuts off.
const ENTRIES_LIMIT: usize = 20_000;

/// The content ids of the ignored files from before the snapshot that have one of these sizes.
pub(super) fn ids_of_size(repo: &Repo, snapshot: &Snapshot, sizes: &[u64]) -> BTreeSet<String> {
    let sizes: BTreeSet<u64> = sizes.iter().copied().filter(|&size| size > 0).collect();
    if sizes.is_empty() {
        return BTreeSet::new();
    }
    let mut to_visit: VecDeque<String> = snapshot.ignored.iter().cloned().collect();
    let (mut found, mut room) = (Vec::new(), ENTRIES_LIMIT);
    while let Some(name) = to_visit.pop_front() {
        let name = name.trim_end_matches('/');
        let path = repo.path_on_disk(name);
        let Ok(metadata) = path.symlink_metadata() else {
            continue;
        };
        if metadata.is_dir() && room > 0 {
            for entry in fs::read_dir(path)
                .into_iter()
                .flatten()
                .flatten()
                .take(room)
            {
                let inner = paths::name_from_bytes(entry.file_name().as_encoded_bytes());
                to_visit.push_back(format!("{name}/{inner}"));
                room -= 1;
            }
        } else if metadata.is_file()
            && sizes.contains(&metadata.len())
            && FileStamp::of(&metadata).is_older_than(snapshot.taken_at)
        {
            found.push(name.to_owned());
        }
    }
    found.truncate(UNTRACKED_LIMIT);
    let names: Vec<&str> = found.iter().map(String::as_str).collect();
    // What git cannot read, the agent cannot have copied either.
    let ids = repo.ids_of_files(&names).unwrap_or_default();
    ids.into_iter().collect()
}
