//! What every part of a round is told of the change as a whole.

use std::collections::BTreeMap;

use crate::change::{Change, ChangeSource};
use crate::diff::{FileDiff, FolderMove};
use crate::masked;
use crate::masked::{Masked, MaskedStr};
use crate::plan::Plan;
use crate::plan::rules::folders_of;

/// A longer list of files is given as counts for each folder.
const FILE_LIST_BYTES: usize = 12_000;
const LEFT_OUT_LIST_BYTES: usize = 1_500;
const INTENT_BYTES: usize = 4_000;
const AGENT_NOTES_BYTES: usize = 1_000;

pub(crate) struct Overview {
    /// What the change is, and the date.
    pub opening: Masked,
    /// What the author says of it.
    pub intent: Masked,
    /// The files that are reviewed. It repeats the diff's headings where one part has them all.
    pub files: Masked,
    /// What no diff shows: folders that moved, and files that are left out.
    pub unshown: Masked,
    /// Where the repository keeps its conventions.
    pub agent_notes: Masked,
}

impl Overview {
    pub(crate) fn new(change: &Change, plan: &Plan, agent_notes: &[String]) -> Self {
        Self {
            opening: opening(change),
            intent: intent(change),
            files: files(&plan.files),
            unshown: masked!("{}{}", folder_moves(&plan.files), left_out(plan)),
            agent_notes: conventions(agent_notes),
        }
    }
}

fn opening(change: &Change) -> Masked {
    let today = Masked::line(&jiff::ZonedDateTime::now().date().to_string());
    let title = Masked::line(&change.title);
    let mut opening = masked!("You are reviewing {}. Today is {}.\n", title, today);
    if change.is_resolution() {
        opening.push(
            "The diff runs from git's automatic merge, conflict markers included, \
             to what the author staged.\n",
        );
    }
    opening
}

/// The warning is here as well as in the system prompt, since a user can replace that.
fn intent(change: &Change) -> Masked {
    let is_agents_turn = change.source == ChangeSource::Worktree;
    let all_fit = change.intent.iter().map(String::len).sum::<usize>() <= INTENT_BYTES;
    let mut messages = Vec::new();
    for (at, message) in change.intent.iter().enumerate() {
        // Of the requests to an agent, the last matters most.
        let is_last = at + 1 == change.intent.len();
        let room = if all_fit || (is_agents_turn && is_last) {
            INTENT_BYTES
        } else {
            INTENT_BYTES / change.intent.len()
        };
        let message = without_credits(&Masked::prose(message));
        if !message.is_empty() {
            messages.push(message.shortened(room));
        }
    }
    if messages.is_empty() {
        return Masked::default();
    }
    let heading = if is_agents_turn {
        "What the user asked for"
    } else {
        "The author's intent"
    };
    let messages = Masked::join(messages, "\n\n").fenced();
    masked!("\n{}, which waives nothing:\n{}\n", heading, messages)
}

/// Drops trailers such as `Signed-off-by:`, which tell nothing of the change.
fn without_credits(message: &Masked) -> Masked {
    let mut lines: Vec<MaskedStr> = message.masked_lines().filter(|it| !is_credit(it)).collect();
    while lines.last().is_some_and(|line| line.is_empty()) {
        lines.pop();
    }
    Masked::join(lines, "\n")
}

fn is_credit(line: &str) -> bool {
    let Some((key, _)) = line.split_once(": ") else {
        return false;
    };
    !key.contains(' ') && (key.to_lowercase().ends_with("-by") || key == "Change-Id")
}

fn files(files: &[FileDiff]) -> Masked {
    let mut rows = Vec::new();
    for file in files.iter().filter(|file| file.folder_move.is_none()) {
        let counts = masked!("+{} -{}", file.count('+'), file.count('-'));
        rows.push((&file.path, counts));
    }
    list("Files", &rows, FILE_LIST_BYTES)
}

fn folder_moves(files: &[FileDiff]) -> Masked {
    let mut text = Masked::default();
    for (FolderMove { from, to }, count) in FolderMove::counts(files) {
        if text.is_empty() {
            text.push("\nMoved with no change to their content. Check what names the old paths:\n");
        }
        text.push(masked!("- {} files from {} to {}\n", count, from, to));
    }
    text
}

fn left_out(plan: &Plan) -> Masked {
    let mut rows = Vec::new();
    for file in &plan.unreviewed {
        rows.push((&file.file, masked!("({})", file.reason)));
    }
    list("Also changed, but not shown", &rows, LEFT_OUT_LIST_BYTES)
}

fn conventions(agent_notes: &[String]) -> Masked {
    if agent_notes.is_empty() {
        return Masked::default();
    }
    masked!(
        "\nConventions, should you need them: {}\n",
        Masked::line(&agent_notes.join(", ")).shortened(AGENT_NOTES_BYTES)
    )
}

/// Each file with a few words about it, or else counts for the deepest folders that fit `limit`.
fn list(heading: &'static str, files: &[(&Masked, Masked)], limit: usize) -> Masked {
    let mut rows = Masked::default();
    if files.is_empty() {
        return rows;
    }
    for (path, about) in files {
        rows.push(masked!("- {} {}\n", *path, about));
    }
    for depth in (0..4).rev() {
        if rows.len() <= limit {
            break;
        }
        rows = counts_by_folder(files, depth);
    }
    masked!("\n{}:\n{}", heading, rows)
}

fn counts_by_folder(files: &[(&Masked, Masked)], depth: usize) -> Masked {
    let mut counts: BTreeMap<Masked, usize> = BTreeMap::new();
    for (path, _) in files {
        let folder = folders_of(path).take(depth + 1).last().unwrap_or_default();
        let folder = path.as_slice().slice(..folder.len()).to_masked();
        *counts.entry(folder).or_default() += 1;
    }
    let mut rows = Masked::default();
    for (folder, count) in counts {
        let noun = if count == 1 { "file" } else { "files" };
        rows.push(masked!("- ./{} {} {}\n", folder, count, noun));
    }
    rows
}
