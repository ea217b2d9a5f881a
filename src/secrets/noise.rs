//! Masks values that look random. A reviewer loses nothing when noise is hidden.
//!
//! A long value is masked wherever it stands. A short one could be a name, so it must stand near a
//! word that speaks of secrets. What is plainly an id, a digest or public stays in either case.

use std::ops::Range;

use super::file_kinds::{FileKind, file_name};
use super::names::{self, SecretName, Topic};
use super::scan::{self, is_name_byte, lists};
use super::{Detection, candidates, encoded, marks, randomness};

const KIND: &str = "secret value";

/// From this length on, a value needs no name.
const LONG: usize = 16;
/// A value is near a name that stands at most so far before it.
const REACH_BYTES: usize = 400;
/// Settings group their lines under a name. Elsewhere, a name reaches only the next line.
const REACH_LINES_IN_SETTINGS: usize = 8;

/// A value that is labelled with one of these words is an id, a digest or public.
const PUBLIC_LABELS: &str = "id ids uuid guid kid sha md h hash hashes checksum digest integrity \
    etag commit ref rev revision version fingerprint thumbprint serial pubkey publickey cert certs \
    certificate crt identifier alphabet chars charset address";
/// With one of these words before it on its line, or in its file's name, hex is a digest.
const DIGEST_WORDS: &str = "sha hash hashes checksum checksums digest commit commits rev revs \
    revision ref revert reverts blob tree compare";
/// How public keys, advisories' ids and digests start.
const PUBLIC_STARTS: &str = "AAAAB3Nza AAAAC3Nza AAAAE2Vj GHSA- sha1- sha256- sha384- sha512-";

/// `public` holds the lines of certificates and public keys.
pub(crate) fn find(
    path: &str,
    kind: FileKind,
    text: &str,
    names: &[SecretName],
    public: &[Range<usize>],
) -> Vec<Detection> {
    // Commit messages and findings cite commits with no word to say so.
    let cites_digests = kind == FileKind::Prose || speaks_of_digests(&file_name(path));
    let is_secret = |value: &Range<usize>| {
        if scan::touches_any(public, value) || is_labelled_public(text, value) {
            return false;
        }
        let written = &text[value.clone()];
        let is_named = is_near_name(kind, text, names, value);
        if has_form_of_id(text, value, cites_digests) {
            // Sentences speak of a token and of a commit in one breath.
            return is_named && !kind.is_prose() && written.len() >= LONG;
        }
        is_named || is_long_noise(written)
    };
    let values = candidates::random_values(kind, text, &is_secret);
    let detections = values.into_iter().map(|value| Detection::new(KIND, value));
    detections.collect()
}

/// Patterns and templates are no noise, and nor is base64 of a script, which a reviewer can read.
fn is_long_noise(value: &str) -> bool {
    value.len() >= LONG
        && randomness::is_noise(value)
        && !value.contains(['[', '{'])
        && !encoded::holds_words(value)
}

fn is_near_name(kind: FileKind, text: &str, names: &[SecretName], value: &Range<usize>) -> bool {
    let written = &text[value.clone()];
    // Manuals and translations hold rare words and people's handles, which look a bit random.
    let has_rare_words = kind.is_prose() || kind == FileKind::Unknown;
    if written.len() < 10 || has_rare_words && !candidates::is_beyond_doubt(written) {
        return false;
    }
    // A word such as `connect` or `user` is too common to say anything of an id.
    let weakest = if randomness::is_hex(written) || !candidates::is_beyond_doubt(written) {
        Topic::Key
    } else {
        Topic::Access
    };
    let before = names.partition_point(|name| name.range.start < value.start);
    for name in names[..before].iter().rev() {
        let gap = text.get(name.range.end..value.start).unwrap_or_default();
        // Masking brings things closer. A mark ends the reach, so that a second pass adds nothing.
        if gap.len() > REACH_BYTES || marks::has_mark(gap) {
            return false;
        }
        let is_group = kind == FileKind::Settings && name.topic >= Topic::Token;
        let reach = if is_group { REACH_LINES_IN_SETTINGS } else { 1 };
        if name.topic >= weakest && !gap.is_empty() && gap.matches('\n').count() <= reach {
            return true;
        }
    }
    false
}

/// Whether it is a UUID, a short commit id, or hex that its place shows to be a digest.
fn has_form_of_id(text: &str, value: &Range<usize>, cites_digests: bool) -> bool {
    let written = &text[value.clone()];
    if !randomness::is_hex(written) {
        return false;
    }
    if written.len() <= 12 || written.split('-').map(str::len).eq([8, 4, 4, 4, 12]) {
        return true;
    }
    let is_listed = text[value.end..].starts_with("  ");
    let is_cited = cites_digests && written.len() != 32;
    matches!(written.len(), 32 | 40 | 64 | 128) && (is_listed || is_cited)
        || speaks_of_digests(scan::line_before(text, value.start))
}

fn speaks_of_digests(text: &str) -> bool {
    text.contains("md5") || scan::words(text).any(|word| lists(DIGEST_WORDS, word))
}

fn is_labelled_public(text: &str, value: &Range<usize>) -> bool {
    let before = &text[..value.start];
    let written = &text[value.clone()];
    let is_pinned = before.ends_with('@') && randomness::is_hex(written);
    let mut starts = PUBLIC_STARTS.split(' ');
    if is_pinned || before.ends_with(";base64,") || starts.any(|it| written.starts_with(it)) {
        return true;
    }
    let label = label_before(text, value.start).unwrap_or_default();
    let mut last_word = "";
    for word in scan::words(label).filter(|word| !scan::has_digit(word)) {
        if names::topic_of(word) == Some(Topic::Password) {
            return false;
        }
        if lists("public pub", word) {
            return true;
        }
        last_word = word;
    }
    lists(PUBLIC_LABELS, last_word)
}

/// The identifier that a value belongs to. An argument or an item after a comma has none.
fn label_before(text: &str, value_start: usize) -> Option<&str> {
    let end = scan::run_start(text, value_start, |byte| {
        !byte.is_ascii_alphanumeric() && !matches!(byte, b',' | b';')
    });
    let start = scan::run_start(text, end, is_name_byte);
    let label = &text[start..end];
    let link = text[end..value_start].trim_start_matches(['"', '\'', ' ']);
    let ends_its_line = link.starts_with(['\r', '\n']);
    let is_option = label.starts_with('-') && label.len() == 2;
    let is_called = link.starts_with('(') && label.eq_ignore_ascii_case("hash");
    if label.is_empty() || is_called || ends_its_line || is_option {
        return None;
    }
    Some(label)
}
