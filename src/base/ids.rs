//! Identifiers: digests of content, and random names.

use sha2::{Digest, Sha256};

pub(crate) use super::id_types::{CommitId, FindingId, TreeId};

/// SHA-256 in hex. Each field's length goes in too, so that fields cannot run together.
pub(crate) fn digest<T: AsRef<[u8]>>(fields: impl IntoIterator<Item = T>) -> String {
    let mut hasher = Sha256::new();
    for field in fields {
        hasher.update((field.as_ref().len() as u64).to_le_bytes());
        hasher.update(field);
    }
    hex(&hasher.finalize())
}

/// 128 unguessable bits in hex.
pub(crate) fn random() -> String {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).expect("the system has no source of randomness");
    hex(&bytes)
}

/// The first `length` characters of an id.
pub(crate) fn short(id: &str, length: usize) -> &str {
    id.get(..length).unwrap_or(id)
}

pub(crate) fn hex(bytes: &[u8]) -> String {
    const DIGITS: &[u8; 16] = b"0123456789abcdef";
    let mut text = String::with_capacity(2 * bytes.len());
    for byte in bytes {
        text.push(char::from(DIGITS[usize::from(byte >> 4)]));
        text.push(char::from(DIGITS[usize::from(byte & 15)]));
    }
    text
}
