//! `pi-review review`, and the steps that it shares with the hook.

use std::path::{Path, PathBuf};

use super::waiting::Waiting;
use super::{FAILED, REFUSED, finish};
use crate::base::error::{Context, Error, Result};
use crate::base::{files, paths};
use crate::change::{Change, FILE_LIMIT, commits, patch, proposed, staged};
use crate::config::{Format, Layer, UserLayers};
use crate::git::{self, Repo};
use crate::plan::rules::Rules;
use crate::report::{self, text::Audience};
use crate::review::{Policy, Review, Trigger};
use crate::store::Store;

const EXAMPLES: &str = "\
Examples:
  pi-review review                     The staged change, in the same rounds as the hook
  pi-review review --worktree          Everything uncommitted, new files included
  pi-review review HEAD                One commit
  pi-review review main...HEAD --json  A branch since it left main
  git diff | pi-review review --patch -
  pi-review review --proposed --path src/a.rs --before src/a.rs --after draft.rs";

/// Review any change
///
/// Exits with 0 if it is approved, 1 if not, and 2 if it could not be reviewed.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A commit, A..B or A...B [default: the staged change]
    #[arg(group = "source")]
    target: Option<String>,
    /// Review the working tree against HEAD
    #[arg(long, group = "source")]
    worktree: bool,
    /// Review a patch; - is standard input
    #[arg(long, group = "source", value_name = "FILE")]
    patch: Option<PathBuf>,
    /// Review content that is not written yet
    #[arg(long, group = "source", requires_all = ["path", "after"])]
    proposed: bool,
    /// The file that the proposal is for
    #[arg(long, requires = "proposed")]
    path: Option<PathBuf>,
    /// Its present content [default: the file is new]
    #[arg(long, requires = "proposed", value_name = "FILE")]
    before: Option<PathBuf>,
    /// Its proposed content; - is standard input
    #[arg(long, requires = "proposed", value_name = "FILE")]
    after: Option<PathBuf>,
    #[command(flatten)]
    options: Options,
}

#[derive(Default, clap::Args)]
pub struct Options {
    /// Print what would be sent, and call no model
    #[arg(long)]
    pub dry_run: bool,
    #[command(flatten)]
    pub flags: Layer,
}

pub fn run(mut args: Args) -> u8 {
    let mut runner = Runner::new(std::mem::take(&mut args.options));
    let result = Repo::discover()
        .and_then(|repo| runner.review(&change(&args, repo.as_ref())?, Trigger::Manual));
    finish(result, runner.format, FAILED)
}

fn change<'r>(args: &Args, repo: Option<&'r Repo>) -> Result<Change<'r>> {
    if let Some(file) = &args.patch {
        let name = if file == Path::new("-") {
            "standard input".into()
        } else {
            file.display().to_string()
        };
        return patch::patch(repo, &name, &input(file)?);
    }
    if let (Some(path), Some(after)) = (&args.path, &args.after) {
        let before = args.before.as_deref().map(input).transpose()?;
        let inside = repo
            .zip(paths::resolve(path).ok())
            .and_then(|(repo, file)| repo.name_of(&file));
        let name =
            inside.unwrap_or_else(|| paths::with_slashes(path.strip_prefix(".").unwrap_or(path)));
        return proposed::proposed(repo, &name, before, input(after)?);
    }
    let repo = repo.ok_or_else(|| {
        git::not_a_repository().with_hint("Run this inside one, or use --patch or --proposed.")
    })?;
    match &args.target {
        Some(target) => commits::target(repo, target),
        None if args.worktree => staged::worktree(repo),
        None => staged::staged(repo, |_| false),
    }
}

fn input(file: &Path) -> Result<Vec<u8>> {
    if file == Path::new("-") {
        files::read_bounded(std::io::stdin(), "standard input", FILE_LIMIT)
    } else {
        files::read(file, FILE_LIMIT)
    }
}

/// Takes a change through the engine, and prints the result.
pub struct Runner {
    pub options: Options,
    pub reply: Option<crate::ledger::Statement>,
    pub branch: Option<String>,
    /// The format as far as it is known, since an error can come before the files are read.
    pub format: Format,
}

pub struct Prepared {
    pub user: UserLayers,
    pub rules: Rules,
}

impl Runner {
    pub fn new(options: Options) -> Self {
        Self {
            format: options.flags.format().unwrap_or(Format::Text),
            options,
            reply: None,
            branch: None,
        }
    }

    pub fn review(&mut self, change: &Change, trigger: Trigger) -> Result<u8> {
        let prepared = self.prepare(change)?;
        self.conduct(change, &prepared, trigger)
    }

    pub fn prepare(&mut self, change: &Change) -> Result<Prepared> {
        let here = std::env::current_dir().context("cannot tell the current folder")?;
        let mut flags = self.options.flags.clone().anchored(&here);
        // A pattern that starts with `./` starts where the user stands.
        for pattern in flags
            .exclude
            .iter_mut()
            .chain(&mut flags.include)
            .filter(|pattern| pattern.starts_with("./"))
        {
            if let Some(folder) = change.repo.and_then(|repo| repo.name_of(&here)) {
                *pattern = format!("/{}{}", globset::escape(&folder), &pattern[1..]);
            }
        }
        let user = UserLayers::load(flags)?;
        let rules = Rules::load(change, &user)?;
        self.format = rules.settings.format;
        Ok(Prepared { user, rules })
    }

    pub fn conduct(
        &self,
        change: &Change,
        Prepared { user, rules }: &Prepared,
        trigger: Trigger,
    ) -> Result<u8> {
        let store = Store::of(change.repo)?;
        let waiting = Waiting::new(change.repo, &store);
        let mut policy = Policy::new(trigger, &rules.settings);
        policy.branch = self.branch.clone();
        let mut review = Review::new(&store, change, rules, policy, &waiting);
        review.arguments = user.arguments();
        review.reply = self.reply.clone();
        if self.options.dry_run {
            match review.dry_run() {
                Ok(preview) => report::say(&report::dry_run::render(&preview, self.format)),
                Err(error) => report::error(&error.context("this would fail"), self.format),
            }
            return Ok(0);
        }
        let outcome = review.run();
        waiting.end();
        let outcome = outcome?;
        let passes = outcome.record.status().passes();
        if passes && !change.is_still_staged()? {
            return Err(Error::new(
                "the index changed during the review, so what is staged now has not been reviewed",
            )
            .with_hint("Commit again."));
        }
        report::outcome(
            &outcome,
            self.format,
            &Audience::Author {
                is_agent: crate::base::agent::coding_agent().is_some(),
                unstaged: Vec::new(),
            },
        );
        Ok(if passes { 0 } else { REFUSED })
    }
}
