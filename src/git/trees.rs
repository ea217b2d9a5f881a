//! Lists, compares and looks into trees by id. No attribute or diff setting has a say in that.

use std::collections::HashMap;
use std::io::Read;
use std::iter::Peekable;
use std::sync::{Arc, Mutex};

use super::objects::Commit;
use super::objects::Header;
use super::{Repo, names};
use crate::base::error::{Context, Result};
use crate::base::ids::CommitId;
use crate::base::{ids, paths};

const COMMITS_PER_CALL: usize = 200;

pub(crate) const REGULAR: u32 = 0o100644;
pub(crate) const EXECUTABLE: u32 = 0o100755;
pub(crate) const SYMLINK: u32 = 0o120000;
pub(crate) const SUBMODULE: u32 = 0o160000;
const FOLDER: u32 = 0o040000;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct TreeFile {
    pub path: String,
    pub mode: u32,
    pub id: String,
}

/// A file before and after. One side is missing for an addition or a deletion.
pub(crate) type Difference = (Option<TreeFile>, Option<TreeFile>);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Renames {
    Find,
    Ignore,
}

/// The mode and id of each name in one tree object.
type TreeListing = HashMap<String, (u32, String)>;

/// The tree objects that were read so far, by id. git would read a folder again for each name
/// that is looked up under it, which takes quadratic time for a folder of many folders.
#[derive(Default)]
pub(super) struct FolderCache(Mutex<HashMap<String, Arc<TreeListing>>>);

impl Repo {
    pub(crate) fn compare(
        &self,
        old: &str,
        new: &str,
        renames: Renames,
    ) -> Result<Vec<Difference>> {
        if old == new {
            return Ok(Vec::new());
        }
        let mut args = diff_tree_arguments(renames);
        args.extend([old, new, "--"]);
        Ok(parse_raw_diff(&self.run(&args)?))
    }

    /// What each commit changes against its only parent, in one git call. Merges are passed over.
    pub(crate) fn compare_with_parents(
        &self,
        commits: &[Commit],
    ) -> Result<HashMap<CommitId, Vec<Difference>>> {
        let mut differences = HashMap::new();
        // Written in batches that fit a pipe, since git answers while we are still asking.
        for batch in commits.chunks(COMMITS_PER_CALL) {
            let ids: String = batch
                .iter()
                .map(|commit| format!("{}\n", commit.id))
                .collect();
            let mut args = diff_tree_arguments(Renames::Find);
            args.extend(["--stdin", "--root"]);
            let output = self.run_with_input(&args, ids.as_bytes())?;
            let mut fields = names(&output).peekable();
            while let Some(id) = fields.next() {
                differences.insert(CommitId::new(id), take_differences(&mut fields));
            }
        }
        Ok(differences)
    }

    /// Every file of a tree.
    pub(crate) fn list(&self, tree: &str) -> Result<Vec<TreeFile>> {
        let output = self.run(&["ls-tree", "-r", "-z", "--full-tree", tree])?;
        Ok(names(&output).filter_map(parse_listed_file).collect())
    }

    /// The file, symlink or submodule at exactly this path. No link is followed.
    pub(crate) fn entry(&self, tree: &str, path: &str) -> Result<Option<TreeFile>> {
        let found = self.first_file_on(tree, path)?;
        Ok(found.filter(|file| file.path == path))
    }

    /// A file's content, refused if it is larger than `limit`. Symlinks are followed within the
    /// tree.
    pub(crate) fn file(&self, tree: &str, path: &str, limit: u64) -> Result<Option<Vec<u8>>> {
        let Some(found) = self.first_file_on(tree, path)? else {
            return Ok(None);
        };
        if found.mode == SYMLINK {
            return self.blob(&format!("{tree}:{path}"), path, limit);
        }
        if found.mode == SUBMODULE || found.path != path {
            return Ok(None);
        }
        self.blob(&found.id, path, limit)
    }

    /// Walks down `path`, and stops at the first name that is not a folder.
    fn first_file_on(&self, tree: &str, path: &str) -> Result<Option<TreeFile>> {
        let mut folder = self.listing(tree)?;
        let mut walked = 0;
        for name in path.split('/') {
            let Some((mode, id)) = folder.get(name).cloned() else {
                return Ok(None);
            };
            walked += name.len();
            if mode != FOLDER {
                let path = path[..walked].to_string();
                return Ok(Some(TreeFile { path, mode, id }));
            }
            walked += 1;
            folder = self.listing(&id)?;
        }
        Ok(None)
    }

    fn listing(&self, tree: &str) -> Result<Arc<TreeListing>> {
        let mut cache = self.folders.0.lock().expect("no reader panics");
        if let Some(listing) = cache.get(tree) {
            return Ok(Arc::clone(listing));
        }
        let Some((id, listing)) = self.stream(&format!("{tree}^{{tree}}"), read_listing)? else {
            return Ok(Arc::default());
        };
        let listing = Arc::new(listing);
        cache.insert(id, Arc::clone(&listing));
        Ok(listing)
    }
}

pub(super) fn diff_tree_arguments<'a>(renames: Renames) -> Vec<&'a str> {
    let mut args = vec!["diff-tree", "-r", "-z", "--raw", "--no-abbrev"];
    args.push("--ignore-submodules=none");
    match renames {
        // Pairing edited files is quadratic, so git's default limit holds whatever is set.
        Renames::Find => args.extend(["-M", "-l1000"]),
        Renames::Ignore => args.push("--no-renames"),
    }
    args
}

/// Reads a tree object, in which each record is an octal mode, a space, a name, a NUL and a raw id.
fn read_listing(header: &Header, body: &mut dyn Read) -> Result<(String, TreeListing)> {
    let mut bytes = Vec::new();
    body.read_to_end(&mut bytes)
        .context("git cannot read a tree")?;
    let id_bytes = header.id.len() / 2;
    let mut listing = TreeListing::new();
    let mut rest = bytes.as_slice();
    while let Some(nul) = rest.iter().position(|&byte| byte == 0) {
        let Some((id, after)) = rest[nul + 1..].split_at_checked(id_bytes) else {
            break;
        };
        let label = paths::name_from_bytes(&rest[..nul]);
        if let Some((mode, name)) = label.split_once(' ') {
            listing.insert(name.into(), (parse_mode(mode), ids::hex(id)));
        }
        rest = after;
    }
    Ok((header.id.clone(), listing))
}

/// Reads what `--raw -z` prints: a record of modes, ids and a status, and then one or two names.
pub(super) fn parse_raw_diff(output: &[u8]) -> Vec<Difference> {
    take_differences(&mut names(output).peekable())
}

/// Takes records up to the first field that starts none.
fn take_differences(fields: &mut Peekable<impl Iterator<Item = String>>) -> Vec<Difference> {
    let mut differences = Vec::new();
    while let Some(record) = fields.next_if(|field| field.starts_with(':')) {
        let words: Vec<&str> = record.trim_start_matches(':').split(' ').collect();
        let [old_mode, new_mode, old_id, new_id, status] = words[..] else {
            break;
        };
        let old_path = fields.next().unwrap_or_default();
        let new_path = if status.starts_with('R') {
            fields.next().unwrap_or_default()
        } else {
            old_path.clone()
        };
        differences.push((
            tree_file(old_path, old_mode, old_id),
            tree_file(new_path, new_mode, new_id),
        ));
    }
    differences
}

fn parse_listed_file(record: String) -> Option<TreeFile> {
    let (about, path) = record.split_once('\t')?;
    let [mode, _kind, id] = about.split(' ').collect::<Vec<_>>()[..] else {
        return None;
    };
    tree_file(path.into(), mode, id)
}

/// git gives mode 0 to the side of a difference on which the file does not exist.
fn tree_file(path: String, mode: &str, id: &str) -> Option<TreeFile> {
    let mode = parse_mode(mode);
    if mode == 0 {
        return None;
    }
    let id = id.into();
    Some(TreeFile { path, mode, id })
}

fn parse_mode(octal: &str) -> u32 {
    u32::from_str_radix(octal, 8).unwrap_or(0)
}
