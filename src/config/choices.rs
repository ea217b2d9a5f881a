//! The settings whose value is one of a few words.

use std::fmt;

use clap::ValueEnum;
use serde::{Deserialize, Deserializer, Serialize};

/// Defines an enum that is written in lower case, and read in any case.
macro_rules! choice {
    ($(#[$doc:meta])* $name:ident { $($variant:ident),* }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum, Serialize)]
        #[serde(rename_all = "lowercase")]
        pub(crate) enum $name {
            $($variant),*
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                deserialize_choice(deserializer)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(&name_of(self))
            }
        }
    };
}

choice! {
    /// What happens when pi gives no verdict.
    OnError { Block, Allow }
}

choice! {
    /// The least grave finding that blocks.
    FailOn { Critical, Major, Minor, Never }
}

choice! {
    /// Which git command waits for the review.
    BlockAt { Commit, Push }
}

choice! {
    /// Who reviews.
    Reviewer { Ai, Human, Both }
}

choice! {
    /// How a result is printed.
    Format { Text, Json, Sarif, Github, Gitlab }
}

fn name_of(choice: &impl ValueEnum) -> String {
    let value = choice.to_possible_value().expect("no choice is hidden");
    value.get_name().to_string()
}

/// The words that `T` accepts, for an error message.
pub(crate) fn expected<T: ValueEnum>() -> String {
    let names: Vec<_> = T::value_variants().iter().map(name_of).collect();
    format!("one of {}", names.join(", "))
}

pub(crate) fn parse<T: ValueEnum>(word: &str) -> Option<T> {
    let ignore_case = true;
    T::from_str(word.trim(), ignore_case).ok()
}

fn deserialize_choice<'de, T: ValueEnum, D: Deserializer<'de>>(input: D) -> Result<T, D::Error> {
    let word = String::deserialize(input)?;
    parse(&word)
        .ok_or_else(|| serde::de::Error::custom(format!("`{word}` is not {}", expected::<T>())))
}
