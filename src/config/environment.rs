//! Readers for the `PI_REVIEW_*` variables, one for each kind of value.

use std::str::FromStr;

use clap::ValueEnum;

use super::choices;
use crate::base::dirs::variable;
use crate::base::error::{Error, Result};

pub(crate) fn text<T: From<String>>(name: &str) -> Result<Option<T>> {
    Ok(variable(name).map(T::from))
}

pub(crate) fn switch(name: &str) -> Result<Option<bool>> {
    let expected = "1, true, yes or on, or to 0, false, no or off";
    read(name, expected, parse_switch)
}

pub(crate) fn number<T: FromStr>(name: &str) -> Result<Option<T>> {
    read(name, "a whole number above 0", |value| value.parse().ok())
}

pub(crate) fn choice<T: ValueEnum>(name: &str) -> Result<Option<T>> {
    read(name, &choices::expected::<T>(), choices::parse)
}

fn read<T>(name: &str, expected: &str, parse: impl Fn(&str) -> Option<T>) -> Result<Option<T>> {
    let Some(value) = variable(name) else {
        return Ok(None);
    };
    match parse(value.trim()) {
        Some(parsed) => Ok(Some(parsed)),
        None => {
            let error = Error::new(format!("{name} is `{value}`"));
            Err(error.with_hint(format!("Set it to {expected}.")))
        }
    }
}

fn parse_switch(value: &str) -> Option<bool> {
    match value.to_lowercase().as_str() {
        "1" | "true" | "yes" | "on" => Some(true),
        "0" | "false" | "no" | "off" => Some(false),
        _ => None,
    }
}
