//! The steps that every command which reviews has in common: reading the settings, running the
//! engine while the user waits, and printing the outcome.

use std::path::Path;

use super::exit::Exit;
use super::waiting::Waiting;
use crate::base::agent::coding_agent;
use crate::base::error::{Context, Error, Result};
use crate::base::files;
use crate::branch::range;
use crate::change::{Change, commits, unstaged};
use crate::config::{Format, Layer, UserLayers};
use crate::git::Repo;
use crate::masked::Masked;
use crate::notes;
use crate::plan::rules::Rules;
use crate::pull_request;
use crate::record::Subject;
use crate::report::{self, text::Audience};
use crate::review::{Outcome, Question, Review};
use crate::store::Store;
use crate::web::PersonAtPage;

/// The most that a reply, a reason or a context may hold.
const TEXT_LIMIT: usize = 16_000;

#[derive(Default, clap::Args)]
pub(crate) struct Options {
    /// Print what would be sent, and call no model
    #[arg(long)]
    pub dry_run: bool,
    /// Tell the reviewer what the change is meant to do
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub context: Option<String>,
    #[command(flatten)]
    pub flags: Layer,
}

pub(crate) struct Runner {
    pub options: Options,
    pub question: Option<Question>,
    /// The pull request that holds the review of a range.
    pub pull_request: Option<u32>,
    /// The format as far as it is known, since an error can come before the files are read.
    pub format: Format,
}

/// A change, with the settings and guidelines that apply to it.
pub(crate) struct Configured<'r> {
    pub change: Change<'r>,
    pub user: UserLayers,
    pub rules: Rules,
}

impl Runner {
    pub(crate) fn new(options: Options) -> Self {
        Self {
            format: options.flags.format().unwrap_or(Format::Text),
            options,
            question: None,
            pull_request: None,
        }
    }

    pub(crate) fn review(&mut self, change: Change, subject: Subject) -> Result<Exit> {
        let store = Store::of(change.repo)?;
        let configured = self.configure(change)?;
        self.run(&store, &configured, subject)
    }

    /// `target` is `REV`, `A..B` or `A...B`.
    pub(crate) fn review_commits(&mut self, repo: &Repo, target: &str) -> Result<Exit> {
        self.review(commits::target(repo, target)?, Subject::Range)
    }

    pub(crate) fn configure<'r>(&mut self, mut change: Change<'r>) -> Result<Configured<'r>> {
        if let Some(context) = &self.options.context {
            change
                .intent
                .insert(0, bounded(context, "--context")?.to_string());
        }
        let user = UserLayers::load(anchored(self.options.flags.clone(), change.repo)?)?;
        let rules = Rules::load(&change, &user)?;
        self.format = rules.settings.format;
        Ok(Configured {
            change,
            user,
            rules,
        })
    }

    pub(crate) fn run(
        &self,
        store: &Store,
        configured: &Configured,
        subject: Subject,
    ) -> Result<Exit> {
        let Configured {
            change,
            user,
            rules,
        } = configured;
        let waiting = Waiting::new(change.repo, store);
        let person = PersonAtPage::default();
        let mut review = Review::new(store, change, rules, subject, &waiting);
        review.person = Some(&person);
        review.arguments = user.arguments();
        review.question.clone_from(&self.question);
        let range = change.repo.filter(|_| review.subject == Subject::Range);
        if let Some(repo) = range {
            let mut log = store.log()?;
            log.ignore_notes();
            review.claims = notes::claims(repo, &change.commits, &log)?;
        }
        if self.options.dry_run {
            match review.dry_run() {
                Ok(dry_run) => report::say(&report::dry_run::render(&dry_run, self.format)),
                Err(error) => report::error(&error.context("this would fail"), self.format),
            }
            return Ok(Exit::Success);
        }

        let outcome = match (range, self.pull_request) {
            (Some(repo), Some(number)) => pull_request::review(repo, &review, number),
            (Some(repo), None) => range::review(repo, &review),
            (None, _) => review.run(),
        };
        waiting.end();
        let outcome = outcome?;
        let passes = outcome.passes();
        if passes && !change.is_still_staged()? {
            let cause =
                "the index changed during the review, so what is staged now has not been reviewed";
            return Err(Error::new(cause).with_hint("Commit again."));
        }
        let staged_in = if change.staging().is_some() {
            change.repo
        } else {
            None
        };
        report::outcome(&outcome, self.format, &author(staged_in, &outcome));
        Ok(if passes { Exit::Success } else { Exit::Refused })
    }
}

/// Whoever runs this command. `staged_in` is set if the outcome is of a staged change.
pub(crate) fn author(staged_in: Option<&Repo>, outcome: &Outcome) -> Audience {
    let mut unstaged = Vec::new();
    if let Some(repo) = staged_in {
        for file in outcome
            .account
            .blocking()
            .filter_map(|finding| finding.file.as_ref())
        {
            if !unstaged.contains(file) && unstaged::has_edits(repo, &outcome.change.tree, file) {
                unstaged.push(file.clone());
            }
        }
    }
    Audience::Author {
        is_agent: coding_agent().is_some(),
        unstaged,
    }
}

/// Makes paths and patterns mean the same from any folder, since a later command can reuse them.
pub(crate) fn anchored(flags: Layer, repo: Option<&Repo>) -> Result<Layer> {
    let here = std::env::current_dir().context("cannot tell the current folder")?;
    let mut flags = flags.anchored(&here);
    for pattern in flags.exclude.iter_mut().chain(&mut flags.include) {
        anchor_pattern(pattern, repo, &here);
    }
    Ok(flags)
}

/// A pattern that starts with `./` starts where the user stands.
fn anchor_pattern(pattern: &mut String, repo: Option<&Repo>, here: &Path) {
    if let Some(rest) = pattern.strip_prefix("./")
        && let Some(folder) = repo.and_then(|repo| repo.name_of(here))
    {
        *pattern = format!("/{}/{rest}", globset::escape(&folder));
    }
}

/// Text that the user typed for the reviewer or the note.
pub(crate) fn bounded(text: &str, name: &str) -> Result<Masked> {
    if text.len() > TEXT_LIMIT {
        return Err(files::too_large(name, TEXT_LIMIT as u64));
    }
    Ok(Masked::prose(text))
}
