//! The commit hook under `block-at = "push"`, and the detached process that it starts.

use std::env;
use std::path::PathBuf;
use std::process::Command;
use std::thread::sleep;
use std::time::{Duration, Instant};

use super::exit::Exit;
use super::runner::{Configured, anchored};
use crate::base::ancestors::is_running;
use crate::base::error::{Context, Error, Result};
use crate::base::process;
use crate::branch::Project;
use crate::config::{Format, Layer, Reviewer, UserLayers};
use crate::git::Repo;
use crate::git::invocation;
use crate::plan::credentials;
use crate::report;
use crate::review::undismissed;
use crate::standing::findings::Findings;
use crate::store::Store;

/// These tie git to the worktree and the index of one commit, which the review outlasts.
const WORKTREE_VARIABLES: [&str; 5] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_PREFIX",
    "GIT_COMMON_DIR",
];

/// The author may be writing the commit's message for this long.
const LONGEST_COMMIT: Duration = Duration::from_secs(6 * 60 * 60);
/// How long a commit is given whose process cannot be seen.
const USUAL_COMMIT: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(20);

#[derive(clap::Args)]
pub(crate) struct BackgroundArgs {
    /// The git directory that all worktrees share
    #[arg(long)]
    git_dir: PathBuf,
    /// The id of the git process that is making the commit
    #[arg(long)]
    after: Option<u32>,
}

/// Nobody reads what this process prints. A failure is in the queue, for `status` to show.
pub(crate) fn run(args: &BackgroundArgs) -> Result<Exit> {
    wait_for_commit(args.after);
    let repo = Repo::open_common(&args.git_dir)?;
    let store = Store::of(Some(&repo))?;
    let user = UserLayers::load(Layer::default())?;
    Project {
        repo: &repo,
        store: &store,
        user: &user,
    }
    .work_in_background()?;
    Ok(Exit::Success)
}

/// Only what has become a commit is reviewed, and git may yet give this one up.
fn wait_for_commit(git_process: Option<u32>) {
    let Some(git_process) = git_process else {
        return sleep(USUAL_COMMIT);
    };
    let start = Instant::now();
    while is_running(git_process) && start.elapsed() < LONGEST_COMMIT {
        sleep(POLL);
    }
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
    let project = Project { repo, store, user };
    let added = credentials::added_by(change, &rules.settings)?;
    if !added.is_empty()
        && !undismissed(&added, &Findings::new(Some(repo), store.log()?))?.is_empty()
    {
        return Ok(false);
    }
    if !change.is_still_staged()? {
        return Err(Error::new("the index changed during the check").with_hint("Commit again."));
    }
    if let Some(head) = change.staging().and_then(|staging| staging.head.as_ref()) {
        for line in report::branch::news(&project.take_tidings(head)?) {
            report::notice(&line);
        }
    }

    let mut plan = "a person reviews this commit at the push.";
    if rules.settings.reviewer != Reviewer::Human {
        project.enqueue(change, anchored(user.arguments(), Some(repo))?)?;
        start_process(repo)?;
        plan = "reviewing in the background.";
    }
    if format == Format::Text {
        report::notice(plan);
    } else {
        report::error(&Error::new(format!("not reviewed yet: {plan}")), format);
    }
    Ok(true)
}

fn start_process(repo: &Repo) -> Result<()> {
    let attempt = "cannot start the background review";
    let mut command = Command::new(env::current_exe().context(attempt)?);
    command
        .arg("background")
        .arg("--git-dir")
        .arg(&repo.common_dir);
    command.args(invocation::nearest_git_process().map(|(id, _)| format!("--after={id}")));
    // The worktree may be removed while the review runs.
    command.current_dir(&repo.common_dir);
    for name in WORKTREE_VARIABLES {
        command.env_remove(name);
    }
    process::detach(command).context(attempt)
}
