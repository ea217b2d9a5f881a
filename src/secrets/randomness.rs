//! Tells what a machine generated from what a person wrote.
//!
//! Each step from one character to the next is evidence, counted roughly in bits. Letters that
//! seldom follow each other, and changes between small letters, capitals and digits, count for
//! randomness. Letters that often follow each other count against it. Most symbols count for
//! nothing, since code is full of them.

use std::collections::HashSet;
use std::sync::LazyLock;

use super::scan::{self, words};

/// For each letter, how surprising each next letter from a to z is in the words of source code:
/// the negative binary logarithm of its frequency, rounded, and at most 9.
const SURPRISE: [&[u8; 26]; 26] = [
    b"75458769597354959343668869", // a
    b"36573799469378489546499969", // b
    b"38573794594578379563589979", // c
    b"47752779389588479547578979", // d
    b"57436668799553857334867589", // e
    b"48664379299478389565498969", // f
    b"58782864499564579447498989", // g
    b"38872899399667379564598969", // h
    b"56455559898552469644959796", // i
    b"39682999598999369848376979", // j
    b"57762769399685679736696989", // k
    b"48753789398488479855578949", // l
    b"35772899399658439857599999", // m
    b"48444638497786579743668989", // n
    b"66557669697542559355465899", // o
    b"38773886599489449354599969", // p
    b"69867999899778979658189999", // q
    b"38652769397656479545578969", // r
    b"59573785397677559743497969", // s
    b"48672794399679479445598959", // t
    b"55565669599443749344999899", // u
    b"38781889399878579867899999", // v
    b"39773893399684489456996999", // w
    b"47473686399878629863888779", // x
    b"56684757499554439534885998", // y
    b"39761899499769589778799976", // z
];
/// Abbreviations and numbers that are common in code about security, and that look random.
const JARGON: &str = "128 192 224 256 384 512 509 1305 2048 4096 25519 aes api argon aws \
    bcrypt cbc cfg chacha csrf ctx dhe ecb ecdh ecdhe ecdsa fido gcm gpg grpc hkdf hmac hs html \
    http https jdbc json jwe jwk jwks jws jwt kdf kms ldap mfa mgf mysql nfc oaep oauth oidc otp \
    pbkdf pgp pkce pkcs pwd rfc rs rsa saml sdk secp sha smtp sql ssh ssl tcp tls totp url utf \
    uuid www xml xsrf yyyy";
/// The surprise of any letter in random text, on the same scale.
const SURPRISE_OF_CHANCE: i32 = 5;

/// What it counts when small letters, capitals and digits take turns.
const CHANGE_OF_CLASS: i32 = 3;
const DECORATION: i32 = 2;

const GROUP_SEPARATORS: [char; 3] = ['-', '_', '.'];

/// The rough score from which a value is worth its exact score.
const SUSPECT: i32 = 7;
/// The least score of a value that looks random.
const RANDOM: i32 = 8;
/// The least score that is enough for a value which is given to a secret's name.
const SOMEWHAT_RANDOM: i32 = 4;
/// The least score that no identifier reaches.
const SURELY_RANDOM: i32 = 15;

/// Whether the value looks random, with nothing else to go by.
pub(crate) fn is_random(value: &str) -> bool {
    reaches(value, RANDOM)
}

pub(crate) fn is_somewhat_random(value: &str) -> bool {
    reaches(value, SOMEWHAT_RANDOM)
}

pub(crate) fn is_surely_random(value: &str) -> bool {
    reaches(value, SURELY_RANDOM)
}

/// Whether it is surely random, and is not a name that joins words to abbreviations and numbers.
pub(crate) fn is_noise(value: &str) -> bool {
    let known = words(value).filter(|word| is_known(word));
    let in_words: usize = known.map(str::len).sum();
    is_surely_random(value) && (is_hex(value) || in_words * 5 < value.len() * 2)
}

/// Chance seldom gives a long word, so one needs less proof.
fn is_known(word: &str) -> bool {
    let is_long = word.len() >= 8 && !scan::has_digit(word) && score(word) < SOMEWHAT_RANDOM;
    is_long || is_readable(word) || word.len() >= 3 && is_jargon(word)
}

/// Whether a run of letters and digits is clearly a word or a name, as little random text is.
pub(crate) fn is_readable(run: &str) -> bool {
    run.len() >= 4 && score(run) <= -3
}

/// Whether it is hex digits with both letters and numbers, or several such groups, as in a UUID.
pub(crate) fn is_hex(value: &str) -> bool {
    let mut bytes = value.bytes();
    bytes.all(|byte| byte.is_ascii_hexdigit() || byte == b'-') && scan::has_letter_and_digit(value)
}

/// Whether it is four or more groups of one length, as in a licence key.
pub(crate) fn is_in_groups(value: &str) -> bool {
    let mut lengths = value.split(GROUP_SEPARATORS).map(str::len);
    let first = lengths.next().unwrap_or_default();
    first >= 4 && value.len() > first * 4 && lengths.all(|length| length == first)
}

fn reaches(value: &str, least: i32) -> bool {
    if is_in_groups(value) && scan::has_digit(value) {
        return reaches(&value.replace(GROUP_SEPARATORS, ""), least);
    }
    let letters = value.bytes().filter(u8::is_ascii_alphabetic).count();
    if is_hex(value) && value.len() >= 16 {
        return distinct_bytes(value) >= 6;
    }
    // A long text gathers a few points by accident, so it needs more of them.
    let needed = least.max(letters as i32 * least.min(RANDOM) / 16);
    letters >= 3 && score(value) >= needed && distinct_bytes(value) >= 6
}

pub(crate) fn distinct_bytes(value: &str) -> usize {
    let mut seen = [false; 256];
    for byte in value.bytes() {
        seen[usize::from(byte)] = true;
    }
    seen.iter().filter(|&&seen| seen).count()
}

fn score(value: &str) -> i32 {
    let mut total: i32 = 0;
    let mut previous_end = 0;
    let mut cost_of_joining = 0;
    for word in words(value) {
        let range = scan::range_of(value, word);
        if range.start == previous_end {
            total = total.saturating_add(cost_of_joining);
        }
        if range.start == previous_end + 1
            && previous_end > 0
            && is_decoration(value.as_bytes()[previous_end])
        {
            total = total.saturating_add(DECORATION);
        }
        let own = word_score(word);
        total = total.saturating_add(own);
        // Names join whole words, while random text changes case after a letter or two.
        let is_whole = word.len() >= 3 && own < 0;
        cost_of_joining = if is_whole { 1 } else { CHANGE_OF_CLASS };
        previous_end = range.end;
    }
    total
}

/// Generated passwords have these symbols between their letters, and code seldom does.
fn is_decoration(byte: u8) -> bool {
    matches!(byte, b'@' | b'#' | b'^' | b'~' | b'!' | b'*' | b'?')
}

fn word_score(word: &str) -> i32 {
    if is_jargon(word) {
        return -3;
    }
    if word.as_bytes()[0].is_ascii_digit() {
        return 0;
    }
    let mut total: i32 = 0;
    for pair in word.as_bytes().windows(2) {
        total = total.saturating_add(letter_score(pair[0], pair[1]));
    }
    total
}

fn letter_score(first: u8, second: u8) -> i32 {
    let row = usize::from(first.to_ascii_lowercase() - b'a');
    let column = usize::from(second.to_ascii_lowercase() - b'a');
    i32::from(SURPRISE[row][column] - b'0') - SURPRISE_OF_CHANCE
}

/// The first position at which the text has begun to look random, by a rough and generous count.
///
/// This takes one look-up for each byte, and spares most of a text the exact score.
pub(crate) fn first_suspect(bytes: &[u8]) -> Option<usize> {
    let steps = &*ROUGH_STEPS;
    let mut running = 0;
    for (at, pair) in bytes.windows(2).enumerate() {
        running = (running + i32::from(steps[scan::pair_index(pair)])).max(0);
        if running >= SUSPECT {
            return Some(at);
        }
    }
    None
}

static ROUGH_STEPS: LazyLock<Vec<i8>> = LazyLock::new(rough_steps);

fn rough_steps() -> Vec<i8> {
    // White space and other scripts end a value, and so undo any score.
    let mut steps = vec![i8::MIN; scan::PAIRS];
    for first in b'!'..=b'~' {
        for second in b'!'..=b'~' {
            steps[scan::pair_index(&[first, second])] = rough_step(first, second) as i8;
        }
    }
    steps
}

fn rough_step(first: u8, second: u8) -> i32 {
    match (first, second) {
        (b'0'..=b'9', b'0'..=b'9') => 0,
        (b'a'..=b'z' | b'A'..=b'Z', b'a'..=b'z') | (b'A'..=b'Z', b'A'..=b'Z') => {
            letter_score(first, second)
        }
        _ if !second.is_ascii_alphanumeric() => 0,
        _ if first.is_ascii_alphanumeric() => CHANGE_OF_CLASS,
        _ if is_decoration(first) => DECORATION,
        _ => 0,
    }
}

pub(crate) fn is_jargon(word: &str) -> bool {
    static WORDS: LazyLock<HashSet<&[u8]>> =
        LazyLock::new(|| JARGON.split(' ').map(str::as_bytes).collect());
    word.len() >= 2 && WORDS.contains(scan::lowercase(word, &mut [0; 8]))
}
