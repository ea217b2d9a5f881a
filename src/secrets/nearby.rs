//! Values that look random and stand near a name that speaks of secrets.
//!
//! The syntax between the name and the value does not matter. Only the distance does, and whether
//! the value has a label of its own which says that it is public, as `commit:` does.

use std::ops::Range;

use super::file_kinds::{self, FileKind};
use super::names::{self, SecretName, Topic};
use super::scan::{self, is_name_byte, is_quote, lists};
use super::{Detection, assignments, candidates, marks, randomness};

const KIND: &str = "secret value";

/// How many bytes and lines a value may stand after a name.
const REACH_BYTES: usize = 400;
const REACH_LINES: usize = 8;
/// How many bytes a value may stand before a name on its line, or after the last masked value.
const SHORT_REACH_BYTES: usize = 80;
/// A longer value with no name is more likely to be data.
const LONGEST_UNNAMED: usize = 64;

/// A value that is labelled with one of these words is an id, a digest or public.
const PUBLIC_LABELS: &str = "id ids uuid guid kid jti sub aud tid oid sha md h hash hashes \
    checksum digest integrity etag commit commits blob tree compare rev revision ref version \
    fingerprint thumbprint serial public pub pubkey publickey cert certs certificate crt ca \
    image nonce state challenge iv path points class name alphabet chars charset \
    modulus address signature sig subject audience issuer tenant";
/// These label a drawing's path and the public fields of a JSON web key.
const SHORT_PUBLIC_LABELS: &str = "d n e x y x5c x5t";
/// How public keys, advisories' ids and digests start.
const PUBLIC_STARTS: [&str; 8] = [
    "AAAAB3Nza",
    "AAAAC3Nza",
    "AAAAE2Vj",
    "GHSA-",
    "sha1-",
    "sha256-",
    "sha384-",
    "sha512-",
];

/// `public` holds the lines of certificates and public keys.
pub(crate) fn find(
    path: &str,
    kind: FileKind,
    text: &str,
    names: &[SecretName],
    public: &[Range<usize>],
) -> Vec<Detection> {
    let mut search = NearbySearch {
        text,
        kind,
        names,
        is_file_of_secrets: file_kinds::is_named_for_secrets(path, kind),
        is_test: file_kinds::is_test(path),
        last_masked_end: None,
    };
    let mut detections = Vec::new();
    let mut at = 0;
    while let Some(chunk) = candidates::next_chunk(text, at) {
        at = chunk.end;
        if chunk.len() < candidates::SHORTEST {
            continue;
        }
        for value in candidates::random_values(text, chunk, kind) {
            if !scan::touches_any(public, &value) && search.is_secret(&value) {
                search.last_masked_end = Some(value.end);
                detections.push(Detection::new(KIND, value));
            }
        }
    }
    detections
}

struct NearbySearch<'a> {
    text: &'a str,
    kind: FileKind,
    names: &'a [SecretName],
    /// The file's own name speaks of secrets, so all of it is near one.
    is_file_of_secrets: bool,
    is_test: bool,
    /// A list of secrets can be longer than a name reaches, so each one reaches the next.
    last_masked_end: Option<usize>,
}

impl NearbySearch<'_> {
    fn names_around(&self, range: &Range<usize>) -> &[SecretName] {
        let from = range.start.saturating_sub(REACH_BYTES);
        let to = range.end + SHORT_REACH_BYTES;
        let first = self.names.partition_point(|name| name.range.start < from);
        let end = self.names.partition_point(|name| name.range.start < to);
        &self.names[first..end]
    }

    fn is_secret(&self, value: &Range<usize>) -> bool {
        if is_labelled_public(self.text, value) {
            return false;
        }
        let written = &self.text[value.clone()];
        let is_sure = candidates::is_beyond_doubt(written);
        if is_sure && (self.is_file_of_secrets || self.follows_masked_value(value)) {
            return true;
        }
        if is_sure && self.is_secret_by_position(value) {
            return true;
        }
        let mut nearest_first = self.names_around(value).iter().rev();
        nearest_first.any(|name| self.reaches(name, value, is_sure))
    }

    /// A call or a command often takes a password with no name, as `begin("HomeNet", "…")` does.
    /// The value must then look like nothing else: not like a digest, an id or a block of data.
    fn is_secret_by_position(&self, value: &Range<usize>) -> bool {
        let written = &self.text[value.clone()];
        if self.is_test || self.kind.is_prose() || written.len() > LONGEST_UNNAMED {
            return false;
        }
        let is_generated = scan::has_both_cases(written)
            || written.len() >= 16 && is_small_letters_and_digits(written);
        if !is_generated || written.contains(['\\', ',', '(', '=']) {
            return false;
        }
        if self.kind == FileKind::Source {
            return is_literal_in_call(self.text, value.start);
        }
        let lead = scan::line_before(self.text, value.start).trim_start();
        let command = lead.trim_end_matches(['"', '\'', '>']);
        let Some(command) = command.strip_suffix(' ') else {
            return false;
        };
        command.ends_with(|c: char| c.is_ascii_alphanumeric())
    }

    fn follows_masked_value(&self, value: &Range<usize>) -> bool {
        let Some(gap) = self
            .last_masked_end
            .and_then(|end| self.text.get(end..value.start))
        else {
            return false;
        };
        let has_label = gap.bytes().any(|byte| byte.is_ascii_alphabetic());
        let may_be_id = self.is_test || is_like_id(&self.text[value.clone()]);
        gap.len() <= SHORT_REACH_BYTES
            && gap.matches('\n').count() <= 1
            && !(has_label && may_be_id)
    }

    fn reaches(&self, name: &SecretName, value: &Range<usize>, is_sure: bool) -> bool {
        let written = &self.text[value.clone()];
        let Some(gap) = self.gap(name, value) else {
            // The name is part of the value, as in `secret_Zk3…`.
            return name.topic >= Topic::Key && is_sure && self.kind != FileKind::Prose;
        };
        let lines = gap.matches('\n').count();
        let is_before = name.range.start < value.start;
        let reach = if is_before {
            self.reach_in_lines(name, value)
        } else {
            self.reach_back_in_lines(name, value)
        };
        if lines > reach {
            return false;
        }
        if name.topic < Topic::Token
            && self.needs_strong_name(value)
            && !self.is_given_to(name, gap)
        {
            return false;
        }
        // Masking brings things closer. A mark ends the reach, so that a second pass adds nothing.
        if marks::has_mark(gap) {
            return false;
        }
        if is_like_id(written) && !self.id_can_be_secret(name, gap, lines, written) {
            return false;
        }
        if name.topic == Topic::Access {
            return written.len() >= 12 && self.is_argument(value);
        }
        if is_sure {
            return true;
        }
        // Manuals and translations hold rare words and people's handles, which look a bit random.
        if self.kind.is_prose() || self.kind == FileKind::Unknown {
            return written.len() >= 16 && is_before && assignments::only_links(gap);
        }
        written.len() >= 16 || written.len() >= 10 && lines == 0
    }

    /// Settings group their lines under a name, while the lines of a program each stand alone.
    fn reach_in_lines(&self, name: &SecretName, value: &Range<usize>) -> usize {
        let label = label_before(self.text, value.start);
        let is_value_of_name = label.is_some_and(assignments::only_links);
        let is_grouped = self.kind != FileKind::Source || is_value_of_name;
        match name.topic {
            Topic::Password | Topic::Token if is_grouped => REACH_LINES,
            Topic::Key if is_grouped => 3,
            Topic::Password | Topic::Token => 2,
            Topic::Key | Topic::Access => 1,
        }
    }

    /// An attribute gives the default of the field on the next line.
    fn reach_back_in_lines(&self, name: &SecretName, value: &Range<usize>) -> usize {
        let label = label_before(self.text, value.start);
        usize::from(name.topic >= Topic::Token && label.is_some_and(assignments::only_links))
    }

    /// Tests and the paths of URLs are full of random ids, and of words such as `key` and `auth`.
    fn needs_strong_name(&self, value: &Range<usize>) -> bool {
        self.is_test || self.text[..value.start].ends_with('/')
    }

    /// Whether the value is assigned to the name, or is an argument of a call of that name.
    fn is_given_to(&self, name: &SecretName, gap: &str) -> bool {
        let is_call = gap.starts_with('(') && !gap.contains(['\n', ')']);
        let is_assigned_url = gap.contains("://") && !gap.contains('\n');
        name.value_topic == Some(Topic::Key) && (is_call || assignments::only_links(gap))
            || name.topic == Topic::Key && is_assigned_url && !self.is_test
    }

    /// The text between a name and a value, in whichever order they stand.
    fn gap(&self, name: &SecretName, value: &Range<usize>) -> Option<&str> {
        let before = self.text.get(name.range.end..value.start);
        before.or_else(|| self.text.get(value.end..name.range.start))
    }

    /// Commits, digests and UUIDs are everywhere, so they need a closer or a stronger name.
    fn id_can_be_secret(&self, name: &SecretName, gap: &str, lines: usize, value: &str) -> bool {
        if value.len() < 16 {
            return false;
        }
        let is_uuid = value.contains('-');
        if name.topic == Topic::Access {
            return self.kind == FileKind::Source && !is_uuid && lines == 0 && gap.contains(',');
        }
        if self.kind.is_prose() {
            return name.value_topic.is_some() && assignments::only_links(gap);
        }
        name.topic >= Topic::Token || lines == 0 && !is_uuid || assignments::only_links(gap)
    }

    /// Whether a call or a command is given the value by position or after a short option.
    fn is_argument(&self, value: &Range<usize>) -> bool {
        let before = &self.text[..value.start];
        let is_quoted = before.bytes().last().is_some_and(is_quote);
        let lead = scan::run_start(self.text, value.start, |byte| {
            is_quote(byte) || byte.is_ascii_whitespace()
        });
        match self.text.as_bytes()[..lead] {
            [.., b' ', b'-' | b'/', letter] => letter.is_ascii_alphabetic(),
            [.., b',' | b'('] => is_quoted,
            _ => self.text[value.end..].starts_with('@') || self.kind == FileKind::Script,
        }
    }
}

/// Whether a whole argument is the string literal whose inside starts at `start`.
fn is_literal_in_call(text: &str, start: usize) -> bool {
    let lead = &text[scan::run_start(text, start, |_| true)..start];
    let Some(lead) = lead.strip_suffix(['"', '\'']) else {
        return false;
    };
    let is_in_call = scan::line_before(text, start).contains('(')
        || scan::open_brackets(lead).last() == Some(&'(');
    is_in_call && lead.trim_end().ends_with([',', '('])
}

fn is_small_letters_and_digits(value: &str) -> bool {
    let mut bytes = value.bytes();
    bytes.all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit())
        && !randomness::is_hex(value)
}

/// Whether it has the form of a commit's id, short or whole, of a digest or of a UUID.
fn is_like_id(value: &str) -> bool {
    randomness::is_hex(value) && matches!(value.len(), 0..=12 | 36 | 40 | 64)
}

fn is_labelled_public(text: &str, value: &Range<usize>) -> bool {
    let before = &text[..value.start];
    let written = &text[value.clone()];
    let is_pinned = before.ends_with('@') && randomness::is_hex(written);
    let is_key_of_map = is_like_id(written) && text[value.end..].starts_with("\":");
    if is_pinned || is_key_of_map || before.ends_with(";base64,") {
        return true;
    }
    if PUBLIC_STARTS.iter().any(|start| written.starts_with(start)) {
        return true;
    }
    let Some(label) = label_before(text, value.start) else {
        return false;
    };
    let is_field = !text[scan::range_of(text, label).end..].starts_with(' ');
    if is_field && lists(SHORT_PUBLIC_LABELS, label) {
        return true;
    }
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
