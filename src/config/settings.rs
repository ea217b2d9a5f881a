//! Every setting, declared once. To add one, add an entry here and a row to
//! `docs/configuration.md`.
//!
//! An entry starts with the field of [`Layer`], whose name gives the flag, the key and the
//! variable. Its parts come in this order, and only the first is required:
//!
//! - `help`: the flag's help.
//! - `default`: the default as `--help` and `doctor` show it.
//! - `variable`: the function that reads its `PI_REVIEW_*` variable.
//! - `user_only`: a cloned repository must not be able to run a program, write somewhere or open
//!   a port, so its file may not have this key.
//! - `setting`: the field of [`Settings`], computed from the merged fields of all layers.

use std::num::{NonZeroU16, NonZeroU32, NonZeroU64, NonZeroUsize};
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::BoolishValueParser;

use super::choices::{BlockAt, FailOn, Format, OnError, Reviewer};
use super::declare::{Declaration, Mergeable, declare_settings, first, variable_for};
use super::globs::{BranchPatterns, Globs, PatternSet};
use super::{Source, environment, file};
use crate::base::error::Result;

declare_settings! {
    model: Option<String> {
        help: "The model, as pi names it",
        default: "pi's own",
        variable: environment::text,
        setting:
            /// `None` is pi's own default.
            model: Option<String> = model.filter(|model| !model.is_empty()),
    }

    #[arg(value_name = "PROGRAM")]
    pi_binary: Option<String> {
        help: "The pi program, or a wrapper around it",
        default: "pi",
        variable: environment::text,
        user_only: true,
        setting: pi_binary: String = pi_binary.unwrap_or_else(|| "pi".into()),
    }

    #[arg(value_name = "TEXT", allow_hyphen_values = true)]
    system_prompt: Option<String> {
        help: "Text that replaces the reviewer's prompt",
        default: "built in",
        variable: environment::text,
        setting:
            /// The text that replaces the built-in prompt.
            system_prompt: Option<String> = file::system_prompt(system_prompt_file, system_prompt)?,
    }

    #[arg(value_name = "FILE")]
    system_prompt_file: Option<PathBuf> {
        help: "A file that replaces the reviewer's prompt; wins over --system-prompt",
    }

    #[arg(value_name = "FOLDER")]
    session_dir: Option<PathBuf> {
        help: "Where pi keeps sessions",
        default: ".git/pi-reviewer/sessions",
        variable: environment::text,
        user_only: true,
        setting: session_dir: Option<PathBuf> = session_dir,
    }

    #[arg(value_name = "BOOL", value_parser = BoolishValueParser::new())]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(hide_possible_values = true)]
    archive_sessions: Option<bool> {
        help: "Keep a gzip of the session of each approval",
        default: "false",
        variable: environment::switch,
        setting: archive_sessions: bool = archive_sessions.unwrap_or(false),
    }

    #[arg(value_name = "BOOL", value_parser = BoolishValueParser::new())]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(hide_possible_values = true)]
    no_review_guidelines: Option<bool> {
        help: "Send no guidelines",
        default: "false",
        variable: environment::switch,
        setting:
            /// Whether any guidelines are sent.
            guidelines: bool = !no_review_guidelines.unwrap_or(false),
    }

    #[arg(value_name = "FILE")]
    guidelines: Vec<String> {
        help: "A further committed file to send as guidelines; can be repeated",
        setting:
            /// Paths from the repository's root, with `/` between folders and no repeats.
            guideline_files: Vec<String> = file::guideline_paths(&guidelines)?,
    }

    #[arg(value_name = "SECONDS")]
    timeout: Option<NonZeroU32> {
        help: "How long a whole AI review may take",
        default: "600",
        variable: environment::number,
        setting: timeout: Duration = Duration::from_secs(timeout.map_or(600, u32::from).into()),
    }

    #[arg(value_name = "ACTION")]
    on_error: Option<OnError> {
        help: "What happens when pi gives no verdict",
        default: "block",
        variable: environment::choice,
        setting: on_error: OnError = on_error.unwrap_or(OnError::Block),
    }

    #[arg(value_name = "SEVERITY")]
    fail_on: Option<FailOn> {
        help: "Block on findings at least this grave, and on no others",
        default: "the reviewer decides",
        variable: environment::choice,
        setting: fail_on: Option<FailOn> = fail_on,
    }

    #[arg(value_name = "WHEN")]
    block_at: Option<BlockAt> {
        help: "What waits for the review: each commit, or only the push",
        default: "commit",
        variable: environment::choice,
        setting: block_at: BlockAt = block_at.unwrap_or(BlockAt::Commit),
    }

    #[arg(value_name = "BOOL", value_parser = BoolishValueParser::new())]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(hide_possible_values = true)]
    share_notes: Option<bool> {
        help: "Exchange review notes with the remote at each push",
        default: "false",
        variable: environment::switch,
        setting: share_notes: bool = share_notes.unwrap_or(false),
    }

    #[arg(value_name = "GLOB")]
    skip_branches: Vec<String> {
        help: "Check pushes to branches that match only for credentials; can be repeated",
        setting:
            /// `branch::destination` says from which commit this may be read.
            skip_branches: BranchPatterns = BranchPatterns::new(&skip_branches)?,
    }

    #[arg(value_name = "WHO")]
    reviewer: Option<Reviewer> {
        help: "Who reviews: the AI, a person in the browser, or one after the other",
        default: "ai",
        variable: environment::choice,
        setting: reviewer: Reviewer = reviewer.unwrap_or(Reviewer::Ai),
    }

    #[arg(value_name = "GLOB")]
    exclude: Vec<String> {
        help: "Never send files that match; can be repeated",
    }

    #[arg(value_name = "GLOB")]
    include: Vec<String> {
        help: "Review files that match, even if they would be left out; can be repeated",
    }

    #[arg(value_name = "GLOB")]
    allow_credentials: Vec<String> {
        help: "Mask a credential in files that match, but do not block on it; can be repeated",
        setting: allow_credentials: PatternSet = PatternSet::new(&allow_credentials)?,
    }

    #[arg(value_name = "N")]
    max_bytes: Option<NonZeroU64> {
        help: "Refuse a reviewable diff larger than this",
        default: "2097152",
        variable: environment::number,
        setting: max_bytes: u64 = max_bytes.map_or(2_097_152, u64::from),
    }

    #[arg(value_name = "N")]
    jobs: Option<NonZeroUsize> {
        help: "How many parts of a large change are reviewed at once; unless it is set, a server on plain HTTP gets one",
        default: "4",
        variable: environment::number,
        setting: jobs: usize = jobs.map_or(4, usize::from),
    }

    #[arg(value_name = "N")]
    port: Option<NonZeroU16> {
        help: "A fixed port for the review page, to forward over SSH",
        default: "any free one",
        variable: environment::number,
        user_only: true,
        setting: port: Option<u16> = port.map(u16::from),
    }

    format: Option<Format> {
        help: "How the result is printed",
        default: "text",
        setting: format: Format = format.unwrap_or(Format::Text),
    }
}

impl Settings {
    pub(crate) fn has_chosen_jobs(&self) -> bool {
        self.sources
            .iter()
            .any(|source| source.layer.jobs.is_some())
    }

    /// Whether a credential in this file is only masked, and does not block.
    pub(crate) fn allows_credentials(&self, path: &str) -> bool {
        self.allow_credentials.matches(path)
    }
}
