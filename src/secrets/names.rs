//! Finds the names that speak of secrets, such as `DB_PASSWORD`, `apiKey` and `requirepass`.

use std::ops::Range;

use super::randomness;
use super::scan::{self, is_base64_digit, is_name_byte, lists};

/// "Password" in scripts other than Latin.
const FOREIGN_PASSWORDS: [&str; 7] = [
    "пароль",
    "Пароль",
    "密码",
    "密碼",
    "密钥",
    "パスワード",
    "비밀번호",
];
/// Before "key", these say that the key is a credential and not that of a map or a cache.
const KEY_QUALIFIERS: &str = "api secret access private encryption signing master license app \
    auth client account wifi wpa network shared preshared subscription consumer admin";
/// These can follow a secret's name and leave its meaning, as in `API_KEY_PROD`.
const NAME_SUFFIXES: &str = "prod production live dev development staging stage test qa local \
    default value plain base old new primary secondary v b";
/// No identifier is read further than this from the word that gives it away.
const LONGEST_NAME: usize = 64;

/// What a name speaks of, from the weakest sign of a secret to the strongest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Topic {
    /// Connecting to a service. The arguments of such a call often include a password.
    Access,
    /// Keys and authentication in general. Most values near these words are no secret.
    Key,
    /// A credential that a machine issues.
    Token,
    /// A credential that a person may have chosen.
    Password,
}

#[derive(Debug, Clone)]
pub(crate) struct SecretName {
    /// The whole identifier.
    pub range: Range<usize>,
    /// The strongest topic among its words.
    pub topic: Topic,
    /// The topic of its last word, which says what its value is. `password_length` has none.
    pub value_topic: Option<Topic>,
}

/// The names in a text, in order.
pub(crate) fn find(text: &str) -> Vec<SecretName> {
    let mut names = Vec::new();
    let mut done = 0;
    for word in scan::words(text) {
        let range = scan::range_of(text, word);
        if range.start < done || topic_of(word).is_none() || is_spelled_by_chance(text, &range) {
            continue;
        }
        let start = scan::run_start(text, range.start, is_name_byte).max(done);
        done = scan::run_end_within(text, range.end, LONGEST_NAME, is_name_byte);
        names.extend(read_name(text, start..done));
    }
    if !text.is_ascii() {
        add_foreign_names(text, &mut names);
    }
    names
}

fn add_foreign_names(text: &str, names: &mut Vec<SecretName>) {
    for word in FOREIGN_PASSWORDS {
        for (at, _) in text.match_indices(word) {
            names.push(SecretName {
                range: at..at + word.len(),
                topic: Topic::Token,
                value_topic: Some(Topic::Token),
            });
        }
    }
    names.sort_by_key(|name| name.range.start);
}

/// Encoded data spells short words such as `Key` and `pw` by chance.
fn is_spelled_by_chance(text: &str, word: &Range<usize>) -> bool {
    if word.len() > 4 {
        return false;
    }
    let start =
        scan::run_start(text, word.start, is_base64_digit).max(word.start.saturating_sub(16));
    let end = scan::run_end_within(text, word.end, 16, is_base64_digit);
    end - start >= 16 && start < word.start && randomness::is_surely_random(&text[start..end])
}

/// What the identifier in `range` speaks of, if anything.
pub(crate) fn read_name(text: &str, range: Range<usize>) -> Option<SecretName> {
    let mut strongest = None;
    let mut value_topic = None;
    let mut previous = "";
    for word in scan::words(&text[range.clone()]) {
        let mut topic = topic_of(word);
        if is_key(word) && lists(KEY_QUALIFIERS, previous) {
            topic = Some(Topic::Token);
        }
        if topic.is_some() || value_topic.is_some() && !is_suffix(word) {
            value_topic = topic;
        }
        strongest = strongest.max(topic);
        previous = word;
    }
    Some(SecretName {
        range,
        topic: strongest?,
        value_topic,
    })
}

fn is_suffix(word: &str) -> bool {
    scan::has_digit(word) || lists(NAME_SUFFIXES, word)
}

fn is_key(word: &str) -> bool {
    word.eq_ignore_ascii_case("key") || word.eq_ignore_ascii_case("keys")
}

pub(crate) fn topic_of(word: &str) -> Option<Topic> {
    if word.len() < 2 {
        return None;
    }
    let mut buffer = [0; 32];
    let word = scan::lowercase(word, &mut buffer);
    match word {
        b"pw" | b"psk" | b"pswd" | b"passwort" | b"kennwort" | b"senha" | b"contrase"
        | b"contrasena" | b"clave" | b"mdp" | b"passe" | b"wachtwoord" | b"haslo" | b"passcode"
        | b"passphrase" | b"masterauth" | b"identified" | b"authtok" | b"pword" | b"passw"
        | b"psw" | b"securestring" => Some(Topic::Password),
        b"passwords" | b"secrets" | b"tokens" | b"credential" | b"credentials" | b"cred"
        | b"creds" | b"apikey" | b"apikeys" | b"secretkey" | b"accesskey" | b"privatekey"
        | b"privkey" | b"accountkey" | b"appkey" | b"authkey" | b"pepper" => Some(Topic::Token),
        b"keys" | b"authorization" | b"authenticate" | b"authentication" | b"bearer" | b"jwt"
        | b"hmac" | b"salt" | b"sign" | b"signing" | b"encrypt" | b"decrypt" | b"encryption"
        | b"cipher" | b"aes" | b"fernet" | b"login" | b"logon" | b"signin" | b"pat" | b"sas"
        | b"sk" | b"dsn" | b"webhook" | b"appid" | b"keystore" | b"totp" | b"otp" | b"pin"
        | b"accounts" | b"wallet" | b"license" | b"licence" | b"passout" | b"passin"
        | b"bcrypt" | b"community" | b"rocommunity" | b"rwcommunity" | b"sensitive" | b"secure" => {
            Some(Topic::Key)
        }
        b"connect" | b"connection" | b"conn" | b"client" | b"admin" | b"root" | b"user"
        | b"username" | b"account" | b"db" | b"database" | b"mysql" | b"mysqli" | b"mysqldump"
        | b"postgres" | b"psql" | b"sqlcmd" | b"sqlplus" | b"oracle" | b"jdbc" | b"pdo"
        | b"redis" | b"mongo" | b"mongosh" | b"ldap" | b"ldapsearch" | b"bind" | b"smtp"
        | b"imap" | b"ftp" | b"sftp" | b"ssh" | b"wifi" | b"pfx" | b"jks" | b"pkcs" | b"api"
        | b"signtool" | b"vault" | b"crypto" | b"unlock" | b"superuser" | b"sudo" | b"btoa" => {
            Some(Topic::Access)
        }
        b"bypass" | b"compass" | b"monkey" | b"hotkey" | b"turkey" | b"tokenize" | b"tokenizer"
        | b"secretary" => None,
        _ => topic_of_compound(word),
    }
}

/// Reads words that are written together, such as `storepass`, `rootpw` and `authtoken`.
fn topic_of_compound(word: &[u8]) -> Option<Topic> {
    match word {
        [.., b'd' | b's' | b't' | b'w'] if ends_like_password(word) => Some(Topic::Password),
        _ if word.ends_with(b"token") || word.ends_with(b"apikey") => Some(Topic::Token),
        _ if word.ends_with(b"key") || word.ends_with(b"auth") || word.ends_with(b"cookie") => {
            Some(Topic::Key)
        }
        _ if word.starts_with(b"secret") || word.starts_with(b"passw") => Some(Topic::Key),
        _ => None,
    }
}

fn ends_like_password(word: &[u8]) -> bool {
    let endings = ["password", "passwd", "pass", "pwd", "pw", "secret"];
    endings
        .iter()
        .any(|ending| word.ends_with(ending.as_bytes()))
}
