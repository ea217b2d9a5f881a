//! The `PI_REVIEW_*` variables.

use std::str::FromStr;

use clap::ValueEnum;

use super::Layer;
use crate::base::dirs::variable;
use crate::base::error::{Error, Result};

pub fn read() -> Result<Layer> {
    Ok(Layer {
        model: variable("PI_REVIEW_MODEL"),
        pi_binary: variable("PI_REVIEW_PI_BINARY"),
        system_prompt: variable("PI_REVIEW_SYSTEM_PROMPT"),
        session_dir: variable("PI_REVIEW_SESSION_DIR").map(Into::into),
        archive_sessions: switch("PI_REVIEW_ARCHIVE_SESSIONS")?,
        no_review_guidelines: switch("PI_REVIEW_NO_REVIEW_GUIDELINES")?,
        timeout: number("PI_REVIEW_TIMEOUT")?,
        on_error: choice("PI_REVIEW_ON_ERROR")?,
        fail_on: choice("PI_REVIEW_FAIL_ON")?,
        reviewer: choice("PI_REVIEW_REVIEWER")?,
        max_bytes: number("PI_REVIEW_MAX_BYTES")?,
        jobs: number("PI_REVIEW_JOBS")?,
        port: number("PI_REVIEW_PORT")?,
        ..Layer::default()
    })
}

fn parsed<T>(name: &str, expected: &str, parse: impl Fn(&str) -> Option<T>) -> Result<Option<T>> {
    let invalid = |value: &str| {
        Error::new(format!("{name} is `{value}`")).with_hint(format!("Set it to {expected}."))
    };
    variable(name)
        .map(|value| parse(value.trim()).ok_or_else(|| invalid(&value)))
        .transpose()
}

fn switch(name: &str) -> Result<Option<bool>> {
    parsed(
        name,
        "1, true, yes or on, or to 0, false, no or off",
        |value| match value.to_lowercase().as_str() {
            "1" | "true" | "yes" | "on" => Some(true),
            "0" | "false" | "no" | "off" => Some(false),
            _ => None,
        },
    )
}

fn number<T: FromStr>(name: &str) -> Result<Option<T>> {
    parsed(name, "a whole number above 0", |value| value.parse().ok())
}

fn choice<T: ValueEnum>(name: &str) -> Result<Option<T>> {
    let values: Vec<_> = T::value_variants()
        .iter()
        .filter_map(T::to_possible_value)
        .collect();
    let names: Vec<_> = values.iter().map(|value| value.get_name()).collect();
    parsed(name, &format!("one of {}", names.join(", ")), |value| {
        T::from_str(value, true).ok()
    })
}
