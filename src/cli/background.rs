//! The commit hook under `block-at = "push"`, and the detached process that it starts.

use std::env;
use std::path::PathBuf;
use std::process::Command;

use super::exit::Exit;
use super::runner::{Configured, anchored};
use crate::base::error::{Context, Error, Result};
use crate::base::process;
use crate::branch::Branch;
use crate::config::{Format, Reviewer};
use crate::git::Repo;
use crate::plan::credentials;
use crate::report;
use crate::review::prepare::undismissed;
use crate::store::Store;

/// These tie git to the worktree and the index of one commit, which the review outlasts.
const WORKTREE_VARIABLES: [&str; 5] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_PREFIX",
    "GIT_COMMON_DIR",
];

#[derive(clap::Args)]
pub(crate) struct BackgroundArgs {
    /// The git directory that all worktrees share
    #[arg(long)]
    git_dir: PathBuf,
    /// The branch whose queue to review
    #[arg(long)]
    branch: String,
}

/// Nobody reads what this process prints. A failure is in the queue, for `status` to show.
pub(crate) fn run(args: &BackgroundArgs) -> Result<Exit> {
    let repo = Repo::open_common(&args.git_dir)?;
    let store = Store::of(Some(&repo))?;
    Branch::named(&repo, &store, &args.branch)?.work_in_background()?;
    Ok(Exit::Success)
}

/// Lets a commit through with its review queued. Returns false, and does nothing, if the commit
/// adds a credential, which the ordinary review then blocks.
pub(crate) fn take_commit(
    repo: &Repo,
    store: &Store,
    configured: &Configured,
    format: Format,
) -> Result<bool> {
    let Configured {
        change,
        user,
        rules,
    } = configured;
    let branch = Branch::current(repo, store)?;
    let added = credentials::added_by(change, &rules.settings)?;
    if !added.is_empty() && !undismissed(&added, &branch.ledger()?).is_empty() {
        return Ok(false);
    }
    if !change.is_still_staged()? {
        return Err(Error::new("the index changed during the check").with_hint("Commit again."));
    }
    for line in report::branch::news(&branch.take_news(&change.tree)?) {
        report::notice(&line);
    }

    let mut plan = "a person reviews this commit at the push.";
    if rules.settings.reviewer != Reviewer::Human {
        branch.enqueue(change, anchored(user.arguments(), Some(repo))?)?;
        start_process(repo, &branch.name)?;
        plan = "reviewing in the background.";
    }
    if format == Format::Text {
        report::notice(plan);
    } else {
        report::error(&Error::new(format!("not reviewed yet: {plan}")), format);
    }
    Ok(true)
}

fn start_process(repo: &Repo, branch: &str) -> Result<()> {
    let attempt = "cannot start the background review";
    let mut command = Command::new(env::current_exe().context(attempt)?);
    command
        .arg("background")
        .arg("--git-dir")
        .arg(&repo.common_dir)
        .arg(format!("--branch={branch}"));
    // The worktree may be removed while the review runs.
    command.current_dir(&repo.common_dir);
    for name in WORKTREE_VARIABLES {
        command.env_remove(name);
    }
    process::detach(command).context(attempt)
}
