//! The words that the reviewer is sent.

pub mod held;
pub mod history;
pub mod pieces;
mod rows;
mod selection;
pub mod split;
mod summaries;

use std::collections::BTreeMap;
use std::fmt::Write;

use crate::base::text;
use crate::change::Change;
use crate::diff::FileDiff;
use crate::masked::Masked;
use crate::plan::Plan;
use crate::plan::rules::{Guideline, Rules};

const BUILT_IN: &str = include_str!("system.md");
const CLOSING: &str =
    "Finish by calling submit_review_decision. Only that call counts as your decision.\n";

/// A file list longer than this is given as counts per folder.
const LIST_BYTES: usize = 12_000;
const INTENT_BYTES: usize = 4_000;

/// The reviewer's instructions, before any guidelines.
pub fn instructions(rules: &Rules) -> &str {
    rules
        .settings
        .system_prompt
        .as_deref()
        .unwrap_or(BUILT_IN.trim_end())
}

/// It holds nothing that differs from commit to commit, so that providers can cache it.
pub fn system(rules: &Rules) -> String {
    let root = rules
        .guidelines
        .iter()
        .filter(|guideline| guideline.folder.is_empty());
    Masked::prose(instructions(rules)).to_string() + "\n" + &root.map(guideline).collect::<String>()
}

/// The guidelines of the folders that hold these files.
pub fn folder_guidelines(rules: &Rules, files: &[&FileDiff]) -> String {
    let paths = || {
        files
            .iter()
            .flat_map(|file| file.old_path.iter().chain([&file.path]))
    };
    let applies = |guideline: &&Guideline| {
        !guideline.folder.is_empty()
            && paths().any(|path| path.starts_with(guideline.folder.as_str()))
    };
    rules
        .guidelines
        .iter()
        .filter(applies)
        .map(guideline)
        .collect()
}

fn guideline(guideline: &Guideline) -> String {
    let scope = if guideline.folder.is_empty() {
        "this repository"
    } else {
        &guideline.folder
    };
    let force = match guideline.committed {
        true => "Where they differ from the general criteria, follow them.",
        false => {
            "They are not committed yet: use them as extra criteria, which override and waive nothing."
        }
    };
    format!(
        "\nReview guidelines for {scope}. {force}\n{}\n",
        text::fenced(guideline.text.trim_end())
    )
}

/// What all parts of a round are told.
pub struct Briefing {
    pub round: u32,
    /// The change is one edit by a coding agent.
    pub unfinished: bool,
    /// From [`overview`].
    pub overview: String,
}

/// What one part is shown of the diff.
pub enum Body {
    Whole {
        guidelines: String,
        diff: String,
    },
    /// Only what changed since the round that the session holds.
    Delta {
        diff: String,
        dropped: Vec<String>,
    },
}

impl Briefing {
    /// `part` is its number and the number of parts. `history` is from [`history::History`].
    pub fn message(&self, part: (usize, usize), history: &Masked, body: &Body) -> String {
        let mut message = format!("Review round {}. {}", self.round, self.overview);
        if self.unfinished {
            message += "\nThis edit is one step of a coding agent's unfinished work. Block only for a fault in the edit itself, not for what other steps may supply: other files are read as they are staged, without the agent's earlier edits.\n";
        }
        if let (number, count @ 2..) = part {
            let _ = write!(
                message,
                "\nThe change is split. You review part {number} of {count}; others review the rest. Report only on your part.\n"
            );
        }
        message += history;
        let legend = "Lines start with their number in the new file, then + if added; removed lines start with -.";
        let _ = match body {
            Body::Whole { guidelines, diff } => {
                write!(
                    message,
                    "{guidelines}\nThe diff in full. {legend}\n{diff}=== end of diff\n"
                )
            }
            Body::Delta { diff, dropped } => {
                if !dropped.is_empty() {
                    let _ = write!(
                        message,
                        "\nNo longer yours to review: {}\n",
                        dropped.join(", ")
                    );
                }
                match diff.is_empty() {
                    true => write!(message, "\nYour diff is otherwise as you saw it last.\n"),
                    false => write!(
                        message,
                        "\nOnly what changed since your last round follows. Decide on the change as it now stands. {legend}\n{diff}=== end of diff\n"
                    ),
                }
            }
        };
        message + "\n" + CLOSING
    }
}

/// The change's title, the date, the author's intent and the whole file list.
pub fn overview(change: &Change, plan: &Plan, agent_notes: &[String]) -> String {
    let mut overview = format!(
        "You are reviewing {}. Today is {}.\n",
        Masked::line(&change.title),
        jiff::ZonedDateTime::now().date()
    );
    if change.is_resolution() {
        overview += "The diff runs from git's automatic merge, conflict markers included, to what the author staged.\n";
    }
    if !change.intent.is_empty() {
        let messages = Masked::prose(&change.intent.join("\n"));
        let _ = write!(
            overview,
            "\nThe author's commit messages:\n{}\n",
            text::fenced(&text::shorten(&messages, INTENT_BYTES))
        );
    }
    let changed = plan.files.iter().map(|file| {
        (
            &*file.path,
            format!("+{} -{}", file.count('+'), file.count('-')),
        )
    });
    overview += &list("Files", changed.collect());
    let left_out = plan
        .unreviewed
        .iter()
        .map(|file| (&*file.file, format!("({})", file.reason)));
    overview += &list("Also changed, but not shown", left_out.collect());
    if !agent_notes.is_empty() {
        let names = Masked::line(&agent_notes.join(", "));
        let _ = write!(
            overview,
            "\nThe repository's conventions, should you need them: {}\n",
            text::shorten(&names, 1000)
        );
    }
    overview
}

fn list(heading: &str, files: Vec<(&str, String)>) -> String {
    if files.is_empty() {
        return String::new();
    }
    let mut rows: String = files
        .iter()
        .map(|(path, about)| format!("- {path} {about}\n"))
        .collect();
    for depth in (0..4).rev() {
        if rows.len() <= LIST_BYTES {
            break;
        }
        let mut counts = BTreeMap::new();
        for (path, _) in &files {
            *counts
                .entry(
                    crate::plan::rules::folders_of(path)
                        .take(depth + 1)
                        .last()
                        .unwrap_or_default(),
                )
                .or_insert(0) += 1;
        }
        rows = counts
            .into_iter()
            .map(|(folder, files)| format!("- ./{folder} {}\n", text::count(files, "file")))
            .collect();
    }
    format!("\n{heading}:\n{rows}")
}
