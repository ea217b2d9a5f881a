//! Recognises files for which git holds only a pointer to content that is kept elsewhere.
//!
//! Each format is matched whole and strictly, so that no code can pass for a pointer.

use super::FileVersion;
use crate::git::trees::{SUBMODULE, SYMLINK};

/// No tool writes a longer pointer.
const POINTER_BYTES: usize = 1024;

const LFS_VERSIONS: [&str; 3] = [
    "version https://git-lfs.github.com/spec/v1",
    "version https://hawser.github.com/spec/v1",
    "version http://git-media.io/v/2",
];

/// Says where the content is, if this version is only a pointer. `head` is how the file starts.
pub(crate) fn target(version: &FileVersion, head: &[u8]) -> Option<&'static str> {
    if version.mode == SUBMODULE {
        return Some("submodule");
    }
    if head.len() > POINTER_BYTES {
        return None;
    }
    let text = str::from_utf8(head).ok()?.trim_end();
    if is_submodule_line(text) {
        Some("submodule")
    } else if is_lfs_pointer(text) {
        Some("kept in Git LFS")
    } else if is_annex_pointer(text, version.mode) {
        Some("kept in git-annex")
    } else if is_fat_pointer(text) {
        Some("kept in git-fat")
    } else {
        None
    }
}

/// A patch shows a submodule as this line, and does not always give its mode.
fn is_submodule_line(text: &str) -> bool {
    match text.strip_prefix("Subproject commit ") {
        Some(id) => is_digest(id.trim_end_matches("-dirty")),
        None => false,
    }
}

fn is_lfs_pointer(text: &str) -> bool {
    let lines: Vec<&str> = text.lines().collect();
    let [version, digests @ .., size] = &lines[..] else {
        return false;
    };
    LFS_VERSIONS.contains(version)
        && size.strip_prefix("size ").is_some_and(is_number)
        && !digests.is_empty()
        && digests.iter().all(|line| is_lfs_digest(line))
}

/// The content's digest is named `oid`, and that of each extension `ext-0-name` and so on.
fn is_lfs_digest(line: &str) -> bool {
    let Some((key, digest)) = line.split_once(" sha256:") else {
        return false;
    };
    let is_word = key.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    is_word && is_digest(digest)
}

/// A locked file is a symlink into the annex, and an unlocked one holds a key's path as text.
fn is_annex_pointer(text: &str, mode: u32) -> bool {
    if mode == SYMLINK {
        return text.contains("/annex/objects/");
    }
    let Some(key) = text.strip_prefix("/annex/objects/") else {
        return false;
    };
    !key.contains(|c: char| c.is_whitespace() || ";|`$()<>".contains(c))
}

fn is_fat_pointer(text: &str) -> bool {
    match text.split_whitespace().collect::<Vec<_>>()[..] {
        ["#$#", "git-fat", digest, size] => is_digest(digest) && is_number(size),
        _ => false,
    }
}

fn is_digest(text: &str) -> bool {
    matches!(text.len(), 40 | 64) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn is_number(text: &str) -> bool {
    text.parse::<u64>().is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::git::trees::REGULAR;

    fn target_of(mode: u32, text: &str) -> Option<&'static str> {
        let version = FileVersion::in_memory("a", mode, text.into());
        target(&version, text.as_bytes())
    }

    #[test]
    fn pointers_are_known_and_hold_nothing_else() {
        let digest = "4d".repeat(32);
        let lfs = format!("{}\noid sha256:{digest}\nsize 12\n", LFS_VERSIONS[0]);
        for (pointer, expected) in [
            (lfs.replace('\n', "\r\n"), "kept in Git LFS"),
            (lfs, "kept in Git LFS"),
            (format!("Subproject commit {digest}-dirty\n"), "submodule"),
            (
                format!("/annex/objects/SHA256E-s12--{digest}.py\n"),
                "kept in git-annex",
            ),
            (format!("#$# git-fat {digest}      12\n"), "kept in git-fat"),
        ] {
            assert_eq!(target_of(REGULAR, &pointer), Some(expected));
            assert_eq!(target_of(REGULAR, &format!("{pointer}./run\n")), None);
            assert_eq!(target_of(REGULAR, &format!("./run\n{pointer}")), None);
        }
        let link = "../.git/annex/objects/Xk/Pz/KEY/KEY";
        assert_eq!(target_of(SYMLINK, link), Some("kept in git-annex"));
        assert_eq!(target_of(SYMLINK, "../docs/annex.md"), None);
    }
}
