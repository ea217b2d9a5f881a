//! The review as the page's script receives it. `assets/types.d.ts` describes the same shape.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;

use super::address::Address;
use super::{Review, words};
use crate::diff::{FileDiff, Unreviewed};
use crate::verdict::{Finding, Verdict};

#[derive(Serialize)]
pub struct View<'a> {
    /// A tab that outlives an upgrade must load the new script.
    version: &'static str,
    tab_secret: &'a str,
    has_fixed_port: bool,
    title: &'a str,
    subject: &'a str,
    files: Vec<File<'a>>,
    unreviewed: &'a [Unreviewed],
    verdict: Option<&'a Verdict>,
    answers: &'a [Finding],
    notices: &'a [String],
    read_only: bool,
    preferences: Value,
}

#[derive(Serialize)]
struct File<'a> {
    #[serde(flatten)]
    diff: &'a FileDiff,
    /// For each hunk, the changed words by the line's position in it.
    marks: Vec<BTreeMap<usize, words::Marks>>,
}

pub fn of<'a>(review: &'a Review, address: &'a Address, preferences: Value) -> View<'a> {
    let file = |diff: &'a FileDiff| File {
        diff,
        marks: diff.hunks.iter().map(words::in_hunk).collect(),
    };
    View {
        version: env!("CARGO_PKG_VERSION"),
        tab_secret: &address.tab_secret,
        has_fixed_port: address.is_fixed,
        title: &review.title,
        subject: &review.subject,
        files: review.files.iter().map(file).collect(),
        unreviewed: review.unreviewed,
        verdict: review.verdict,
        answers: review.answers,
        notices: review.notices,
        read_only: review.read_only,
        preferences,
    }
}
