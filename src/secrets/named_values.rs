//! Values that are given to a secret's name, as in `password = "…"`.
//!
//! Such a value needs less proof than one that only stands nearby. It may be short, or chosen by a
//! person. In a file of settings it may even be plain words. It may never be code.

use std::ops::Range;

use super::assignments::{self, Assignment, Link, SHORTEST_VALUE};
use super::chosen::{has_symbol, is_dummy, is_label, is_strengthened, looks_chosen};
use super::file_kinds::FileKind;
use super::names::{self, SecretName, Topic};
use super::scan::{self, lists};
use super::{Detection, code, placeholders, randomness};
use crate::base::text;

const SHORTEST_OUTSIDE_SETTINGS: usize = 6;
/// Of a long value, only this much of the end is searched for more names, which bounds the work.
const SEARCHED_AGAIN: usize = 48;

/// What follows `password:` in a schema, a form or a switch.
const FLAGS: &str = "true false none null nil yes no on off auto always never read write string \
    text number integer boolean bool object array required optional hidden default inherit \
    include omit same-origin enabled disabled undefined unknown nullable secure prompt literal \
    plain plaintext hashed encrypted basic bearer cookie header query body file env vault keyring \
    keychain latest empty unset todo sensitive allow deny ignore skip enter";
/// With one of these words, a name is that of a switch, a message or a reference.
const DESCRIBING_WORDS: &str = "existing use require show hide forgot forgotten reset change \
    update enter invalid wrong incorrect label prompt error errors has is allow enable missing \
    hint title message ask generate check";

/// What else a connection string gives.
const CONNECTION_PARTS: [&str; 9] = [
    "host=",
    "server=",
    "source=",
    "database=",
    "dbname=",
    "uid=",
    "user=",
    "user id=",
    "://",
];

/// How the key of Azure's local storage emulator starts. It is the same on every machine.
const AZURITE_KEY_START: &str = "Eby8vdM02xNO";

pub(crate) fn find(kind: FileKind, text: &str, names: &[SecretName]) -> Vec<Detection> {
    let mut detections = Vec::new();
    let mut done = 0;
    for name in names {
        let Some(topic) = name.value_topic else {
            continue;
        };
        if topic < Topic::Token || name.range.start < done {
            continue;
        }
        let assignment = assignments::quoted_value(text, &name.range)
            .or_else(|| assignments::bare_value(text, &name.range));
        let Some(assignment) = assignment else {
            continue;
        };
        if !assignment.is_quoted {
            done = assignment.value.end.saturating_sub(SEARCHED_AGAIN);
        }
        let named = NamedValue {
            name: &text[name.range.clone()],
            topic,
            value: &text[assignment.value.clone()],
            is_in_connection_string: is_in_connection_string(text, &name.range, &assignment),
            assignment,
            file: kind,
        };
        if named.is_secret() {
            detections.push(named.detection());
        }
    }
    detections
}

struct NamedValue<'a> {
    name: &'a str,
    topic: Topic,
    value: &'a str,
    assignment: Assignment,
    is_in_connection_string: bool,
    file: FileKind,
}

impl NamedValue<'_> {
    fn is_secret(&self) -> bool {
        if self.value.len() < SHORTEST_VALUE || !self.is_literal() {
            return false;
        }
        if is_caption(self.value) {
            return false;
        }
        let is_jumble = code::is_jumble(self.value) && !self.is_in_sentence();
        (is_jumble || self.is_random() || self.is_chosen() || self.is_words_of_setting())
            && !code::is_code(self.value)
    }

    /// In a program, text outside quotes is an expression. In a script, backticks hold a command.
    fn is_literal(&self) -> bool {
        if self.file == FileKind::Script && self.assignment.is_in_backticks {
            return false;
        }
        self.file != FileKind::Source || self.assignment.is_quoted || self.assignment.is_in_string
    }

    fn is_random(&self) -> bool {
        if self.value.len() < SHORTEST_OUTSIDE_SETTINGS || !self.value.is_ascii() {
            return false;
        }
        if self.value.contains(' ') {
            return self.topic == Topic::Password && is_app_password(self.value);
        }
        if self.is_in_sentence() {
            // In "fix the token 3f9a01b", that is a commit. `noise` judges the longer ones.
            return self.value.len() >= 8
                && !randomness::is_hex(self.value)
                && randomness::is_surely_random(self.value);
        }
        // The first argument of a call is often a user's name, and a type can follow a colon.
        let may_be_name = self.assignment.link == Link::Argument || speaks_of_secrets(self.value);
        if may_be_name && !randomness::is_random(self.value) {
            return false;
        }
        randomness::is_somewhat_random(self.value) && !is_label(self.value)
    }

    /// Whether the value may be just the next word after the name.
    fn is_in_sentence(&self) -> bool {
        let is_command = self.name.starts_with('-') || self.is_setting();
        self.assignment.link == Link::Space && !self.assignment.is_quoted && !is_command
    }

    /// Whether it looks like a password that a person chose, such as `Summer2024!`.
    fn is_chosen(&self) -> bool {
        let can_be_chosen = self.topic == Topic::Password || is_strengthened(self.value);
        if !can_be_chosen || self.is_in_sentence() || !looks_chosen(self.value) {
            return false;
        }
        if self.name_describes() {
            return false;
        }
        // A route's handler, such as `PasswordController@store`, is given in this way too.
        if self.assignment.link == Link::Argument && !scan::has_digit(self.value) {
            return false;
        }
        if has_symbol(self.value) {
            return true;
        }
        // Prose quotes code without marking it, and `hashed2` may be a variable there.
        // A name in capitals is set in a shell, where a bare word is the value itself.
        let may_be_name = !self.assignment.is_quoted
            && scan::has_small_letter(self.name)
            && self.file.is_prose()
            && (self.file == FileKind::Prose || self.assignment.has_equals_sign)
            && self.value.bytes().filter(u8::is_ascii_digit).count() < 2;
        !may_be_name && !is_dummy(self.value)
    }

    fn is_setting(&self) -> bool {
        match self.file {
            FileKind::Settings | FileKind::Script => true,
            // A file of unknown type may be a program, but programs put spaces around the sign.
            FileKind::Unknown => self.assignment.is_tight,
            _ => false,
        }
    }

    /// Whether it is words that a file of settings gives as the secret itself.
    fn is_words_of_setting(&self) -> bool {
        let is_login = self.is_in_connection_string && self.topic == Topic::Password;
        let is_setting = is_login || self.is_setting() && self.link_gives_setting();
        if !is_setting || self.name_describes() {
            return false;
        }
        let value = self.value.trim_end_matches([',', ';']);
        if lists(FLAGS, value) || is_label(value) || placeholders::has_placeholder_word(value) {
            return false;
        }
        if !value.bytes().any(|byte| byte.is_ascii_alphabetic()) {
            return self.topic == Topic::Password && is_number(value);
        }
        if value.contains(' ') {
            return self.topic == Topic::Password && is_passphrase(value);
        }
        let is_issued = self.topic == Topic::Token || self.name_ends_with("secret");
        if is_issued && names_another_secret(value) {
            return false;
        }
        self.topic == Topic::Password || value.len() >= 8 && !value.starts_with(['^', '>'])
    }

    fn link_gives_setting(&self) -> bool {
        let is_variable = !scan::has_small_letter(self.name);
        if self.file == FileKind::Script && !is_variable && self.topic != Topic::Password {
            return false;
        }
        let Assignment {
            link, is_quoted, ..
        } = self.assignment;
        match link {
            // In a makefile, a colon gives what a target depends on.
            Link::Setting if self.file == FileKind::Script => {
                is_variable || self.assignment.has_equals_sign
            }
            Link::Setting => !self.value.ends_with(','),
            Link::Glued => is_variable || !self.assignment.is_argument,
            Link::Sign => is_quoted || is_variable,
            Link::Space => {
                let is_directive = self.assignment.starts_line || self.name.starts_with('-');
                is_directive && !self.value.contains(' ')
            }
            Link::Argument => {
                self.name.starts_with("--") || is_variable && self.topic == Topic::Password
            }
        }
    }

    fn name_describes(&self) -> bool {
        scan::words(self.name).any(|word| lists(DESCRIBING_WORDS, word))
    }

    fn name_ends_with(&self, ending: &str) -> bool {
        let letters = self.name.replace(['_', '-'], "").to_ascii_lowercase();
        letters.ends_with(ending)
    }

    /// Two providers' keys have no prefix, and are known by their name and length.
    fn detection(&self) -> Detection {
        let range = self.assignment.value.clone();
        let is_generated =
            self.value.bytes().all(scan::is_base64) && placeholders::is_generated(self.value);
        let aws_names = ["secretaccesskey", "awssecretkey", "awssecret"];
        if self.value.len() == 40 && aws_names.iter().any(|name| self.name_ends_with(name)) {
            return Detection::new("AWS secret key", range).blocking_if(is_generated);
        }
        if self.value.len() == 88 && self.name_ends_with("accountkey") {
            let is_real = is_generated && !self.value.starts_with(AZURITE_KEY_START);
            return Detection::new("Azure storage key", range).blocking_if(is_real);
        }
        match self.topic {
            Topic::Password => Detection::new("password", range),
            _ => Detection::new("secret value", range),
        }
    }
}

/// Whether the name is one of several pairs in a string, as in `"host=db password=…"`.
fn is_in_connection_string(text: &str, name: &Range<usize>, assignment: &Assignment) -> bool {
    if assignment.link != Link::Glued || !assignment.is_in_string {
        return false;
    }
    let before = scan::line_before(text, name.start).rsplit(['"', '\'', '`']);
    let after = text::prefix(&text[assignment.value.end..], 80).split(['"', '\'', '`', '\n']);
    let mut sides = before.take(1).chain(after.take(1));
    sides.any(|side| {
        let lower = side.to_ascii_lowercase();
        !side.contains(['(', ',']) && CONNECTION_PARTS.iter().any(|part| lower.contains(part))
    })
}

/// Whether it reads like the name under which a secret is kept, as `redis-credentials` does.
fn names_another_secret(value: &str) -> bool {
    let last = scan::words(value).last().unwrap_or_default();
    let is_name = names::topic_of(last).is_some() || lists("tls cert certs config", last);
    is_name && last.len() < value.len() && !scan::has_digit(value)
}

/// Whether it is what a form calls the field, such as `Kennwort`, `API-Key` or `Mật khẩu`.
fn is_caption(value: &str) -> bool {
    let value = value.trim_end_matches([':', '*', ' ']);
    let is_words = value.chars().all(|c| c.is_alphabetic() || " -".contains(c));
    if !is_words || value.starts_with(char::is_lowercase) {
        return false;
    }
    !value.is_ascii()
        || value
            .split([' ', '-'])
            .all(|word| names::topic_of(word).is_some())
}

fn speaks_of_secrets(value: &str) -> bool {
    scan::words(value).any(|word| names::topic_of(word).is_some())
}

fn is_number(value: &str) -> bool {
    value.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether it is several plain words that do not speak of a password, as a message would.
fn is_passphrase(value: &str) -> bool {
    let mut bytes = value.bytes();
    bytes.all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b' ')
        && scan::words(value).all(|word| names::topic_of(word).is_none() && !lists(FLAGS, word))
}

/// Google shows an app's password as four groups of four letters.
fn is_app_password(value: &str) -> bool {
    value.len() == 19
        && value.split(' ').all(|group| group.len() == 4)
        && randomness::is_somewhat_random(value)
}
