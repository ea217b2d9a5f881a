//! Ids that must not be mixed up. Each reads as a `&str`, but none can stand in for another.

use std::fmt;
use std::ops::Deref;

use serde::{Deserialize, Deserializer, Serialize, de};

use super::text;

/// Ids become arguments of git, so a damaged file must not be able to pass an option as one.
fn read_hex<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    let text = String::deserialize(deserializer)?;
    if !text.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return Err(de::Error::custom("an id must be hexadecimal"));
    }
    Ok(text)
}

/// A finding's id is printed, so a damaged file must not be able to put a terminal's escapes in it.
fn read_visible<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    Ok(text::visible(&String::deserialize(deserializer)?).into_owned())
}

macro_rules! id_type {
    ($(#[$about:meta])* $name:ident, $read:literal) => {
        $(#[$about])*
        #[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(Serialize, Deserialize)]
        #[serde(transparent)]
        pub(crate) struct $name(#[serde(deserialize_with = $read)] String);

        impl $name {
            pub(crate) fn new(hex: impl Into<String>) -> Self {
                Self(hex.into())
            }

            pub(crate) fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl AsRef<[u8]> for $name {
            fn as_ref(&self) -> &[u8] {
                self.0.as_bytes()
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&self.0)
            }
        }
    };
}

id_type! {
    /// git's id of a tree. A patch or a proposal has no tree in git, and a digest stands for one.
    TreeId, "read_hex"
}

id_type! {
    /// git's full id of a commit.
    CommitId, "read_hex"
}

id_type! {
    /// The six hex digits by which a finding is known for as long as it lives. A model's answer
    /// can name any other text as one.
    FindingId, "read_visible"
}
