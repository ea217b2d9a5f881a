//! The options, declared once for flags, variables and files.

use std::num::{NonZeroU16, NonZeroU32, NonZeroU64, NonZeroUsize};
use std::path::PathBuf;

use clap::builder::BoolishValueParser;
use clap::{Args, ValueEnum};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Args, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[command(next_help_heading = "Settings", about = None, long_about = None)]
pub struct Layer {
    /// The model, as pi names it [default: pi's own]
    #[arg(long)]
    pub model: Option<String>,

    /// The pi program, or a wrapper around it [default: pi]
    #[arg(long, value_name = "PROGRAM")]
    pub pi_binary: Option<String>,

    /// Text that replaces the built-in reviewer prompt
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub system_prompt: Option<String>,

    /// A file that replaces the built-in reviewer prompt; wins over --system-prompt
    #[arg(long, value_name = "FILE")]
    pub system_prompt_file: Option<PathBuf>,

    /// Where pi keeps sessions [default: .git/pi-reviewer/sessions]
    #[arg(long, value_name = "FOLDER")]
    pub session_dir: Option<PathBuf>,

    /// Keep a gzip of the session of each approval
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    pub archive_sessions: Option<bool>,

    /// Do not send REVIEW_GUIDELINES.md
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    #[arg(value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    pub no_review_guidelines: Option<bool>,

    /// How long a whole AI review may take [default: 600]
    #[arg(long, value_name = "SECONDS")]
    pub timeout: Option<NonZeroU32>,

    /// What happens when pi gives no verdict [default: block]
    #[arg(long, value_name = "ACTION")]
    pub on_error: Option<OnError>,

    /// Block on findings at least this grave, whatever the model decides
    #[arg(long, value_name = "SEVERITY")]
    pub fail_on: Option<FailOn>,

    /// Who reviews: the AI, a person in the browser, or one after the other [default: ai]
    #[arg(long, value_name = "WHO")]
    pub reviewer: Option<Reviewer>,

    /// Never send files that match; can be repeated
    #[arg(long, value_name = "GLOB")]
    pub exclude: Vec<String>,

    /// Review files that match, even if they would be left out; can be repeated
    #[arg(long, value_name = "GLOB")]
    pub include: Vec<String>,

    /// Refuse a reviewable diff larger than this [default: 2097152]
    #[arg(long, value_name = "N")]
    pub max_bytes: Option<NonZeroU64>,

    /// How many parts of a large change are reviewed at once [default: 4]
    #[arg(long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,

    /// A fixed port for the review page, to forward over SSH
    #[arg(long, value_name = "N")]
    pub port: Option<NonZeroU16>,

    /// How the result is printed [default: text]
    #[arg(long)]
    pub format: Option<Format>,

    /// Short for --format json
    #[arg(long, conflicts_with = "format")]
    #[serde(skip)]
    pub json: bool,
}

impl Layer {
    /// This layer's values, with its gaps filled from `below`. Globs add up.
    #[must_use]
    pub fn over(self, below: Self) -> Self {
        let sets_prompt = self.system_prompt.is_some() || self.system_prompt_file.is_some();
        Self {
            format: self.format().or(below.format()),
            json: false,
            model: self.model.or(below.model),
            pi_binary: self.pi_binary.or(below.pi_binary),
            system_prompt: if sets_prompt {
                self.system_prompt
            } else {
                below.system_prompt
            },
            system_prompt_file: if sets_prompt {
                self.system_prompt_file
            } else {
                below.system_prompt_file
            },
            session_dir: self.session_dir.or(below.session_dir),
            archive_sessions: self.archive_sessions.or(below.archive_sessions),
            no_review_guidelines: self.no_review_guidelines.or(below.no_review_guidelines),
            timeout: self.timeout.or(below.timeout),
            on_error: self.on_error.or(below.on_error),
            fail_on: self.fail_on.or(below.fail_on),
            reviewer: self.reviewer.or(below.reviewer),
            exclude: [self.exclude, below.exclude].concat(),
            include: [self.include, below.include].concat(),
            max_bytes: self.max_bytes.or(below.max_bytes),
            jobs: self.jobs.or(below.jobs),
            port: self.port.or(below.port),
        }
    }

    pub fn format(&self) -> Option<Format> {
        if self.json {
            Some(Format::Json)
        } else {
            self.format
        }
    }

    /// Makes relative paths mean the same from any other folder.
    #[must_use]
    pub fn anchored(mut self, folder: &std::path::Path) -> Self {
        self.system_prompt_file = self.system_prompt_file.map(|file| folder.join(file));
        let anchor = |program: String| match program.contains(std::path::is_separator) {
            true => folder.join(program).to_string_lossy().into_owned(),
            false => program,
        };
        self.pi_binary = self.pi_binary.map(anchor);
        self
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum OnError {
    Block,
    Allow,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FailOn {
    Critical,
    Major,
    Minor,
    Never,
}

impl std::fmt::Display for FailOn {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(
            self.to_possible_value()
                .expect("no value is hidden")
                .get_name(),
        )
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Reviewer {
    Ai,
    Human,
    Both,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    Text,
    Json,
    Sarif,
    Github,
}
