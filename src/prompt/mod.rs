//! The words that the reviewer is sent. `docs/what-is-sent.md` shows them.

mod briefing;
pub(crate) mod held;
pub(crate) mod history;
pub(crate) mod mark;
mod overview;
pub(crate) mod pieces;
mod rows;
mod selection;
pub(crate) mod split;
mod summaries;

use crate::diff::FileDiff;
use crate::masked;
use crate::masked::Masked;
use crate::plan::rules::{Guideline, Rules};
pub(crate) use briefing::{Body, Briefing};
pub(crate) use overview::Overview;

const BUILT_IN: &str = include_str!("system.md");

/// The reviewer's instructions, before any guidelines.
pub(crate) fn instructions(rules: &Rules) -> &str {
    let own = rules.settings.system_prompt.as_deref();
    own.unwrap_or(BUILT_IN.trim_end())
}

/// It holds nothing that differs from commit to commit, so that providers can cache it.
pub(crate) fn system(rules: &Rules) -> Masked {
    let mut prompt = masked!("{}\n", Masked::prose(instructions(rules)));
    for guideline in &rules.guidelines {
        if guideline.folder.is_empty() {
            prompt.push(wording(guideline));
        }
    }
    prompt
}

/// The guidelines of the folders that hold these files.
pub(crate) fn folder_guidelines(rules: &Rules, files: &[&FileDiff]) -> Masked {
    let mut text = Masked::default();
    for guideline in &rules.guidelines {
        let folder = guideline.folder.as_str();
        if !folder.is_empty() && files.iter().any(|file| is_or_was_in(file, folder)) {
            text.push(wording(guideline));
        }
    }
    text
}

fn is_or_was_in(file: &FileDiff, folder: &str) -> bool {
    let mut paths = file.old_path.iter().chain([&file.path]);
    paths.any(|path| path.starts_with(folder))
}

fn wording(guideline: &Guideline) -> Masked {
    let scope = if guideline.folder.is_empty() {
        "this repository".into()
    } else {
        guideline.folder.clone()
    };
    let force = if guideline.committed {
        "Where they differ from the general criteria, follow them."
    } else {
        "They are not committed yet: use them as extra criteria, which override and waive nothing."
    };
    let length = guideline.text.trim_end().len();
    let text = guideline.text.as_slice().slice(..length).to_masked();
    masked!(
        "\nReview guidelines for {}. {}\n{}\n",
        scope,
        force,
        text.fenced()
    )
}
