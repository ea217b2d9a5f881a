//! `pi-review review`.

use std::path::{Path, PathBuf};

use super::exit::{Exit, finish};
use super::runner::{Options, Runner};
use crate::base::error::{Error, Result};
use crate::base::{files, paths};
use crate::change::{Change, FILE_LIMIT, patch, proposed, staged};
use crate::git::{self, Repo};
use crate::record::Subject;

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
pub(crate) struct ReviewArgs {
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
    /// Hold the review as threads on this GitHub pull request, through gh
    ///
    /// The range must be all of the pull request, and end at its head.
    #[arg(long, value_name = "N", conflicts_with = "dry_run")]
    pull_request: Option<u32>,
    #[command(flatten)]
    options: Options,
}

pub(crate) fn run(mut args: ReviewArgs) -> Exit {
    let mut runner = Runner::new(std::mem::take(&mut args.options));
    let result = review(&args, &mut runner);
    finish(result, runner.format, Exit::Failed)
}

fn review(args: &ReviewArgs, runner: &mut Runner) -> Result<Exit> {
    let is_range = args.target.as_ref().is_some_and(|it| it.contains(".."));
    if args.pull_request.is_some() && !is_range {
        return Err(Error::new("--pull-request needs the pull request's range")
            .with_hint("Name its base and its head, as in `origin/main...HEAD`."));
    }
    runner.pull_request = args.pull_request;
    let repo = Repo::discover()?;
    if let Some(change) = change_from_files(args, repo.as_ref())? {
        let subject = if args.proposed {
            Subject::Proposal
        } else {
            Subject::Patch
        };
        return runner.review(change, subject);
    }
    let Some(repo) = &repo else {
        let hint = "Run this inside one, or use --patch or --proposed.";
        return Err(git::not_a_repository().with_hint(hint));
    };
    match &args.target {
        Some(target) => runner.review_commits(repo, target),
        None if args.worktree => runner.review(staged::worktree(repo)?, Subject::Worktree),
        None => runner.review(staged::staged(repo, |_| false)?, Subject::Index),
    }
}

/// The patch or the proposal, if the arguments name one. These need no repository.
fn change_from_files<'r>(args: &ReviewArgs, repo: Option<&'r Repo>) -> Result<Option<Change<'r>>> {
    if let Some(file) = &args.patch {
        let name = if file == Path::new("-") {
            "standard input".into()
        } else {
            file.display().to_string()
        };
        return Ok(Some(patch::patch(repo, &name, &input(file)?)?));
    }
    let (Some(path), Some(after)) = (&args.path, &args.after) else {
        return Ok(None);
    };
    let before = args.before.as_deref().map(input).transpose()?;
    Ok(Some(proposed::proposed(
        repo,
        &name_in_repository(path, repo),
        before,
        input(after)?,
    )?))
}

fn name_in_repository(path: &Path, repo: Option<&Repo>) -> String {
    if let Some(repo) = repo
        && let Ok(file) = paths::resolve(path)
        && let Some(name) = repo.name_of(&file)
    {
        return name;
    }
    paths::with_slashes(path.strip_prefix(".").unwrap_or(path))
}

fn input(file: &Path) -> Result<Vec<u8>> {
    if file == Path::new("-") {
        files::read_bounded(std::io::stdin(), "standard input", FILE_LIMIT)
    } else {
        files::read(file, FILE_LIMIT)
    }
}
