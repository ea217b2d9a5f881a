//! `pi-review push`: the pre-push hook.

use std::io::{self, IsTerminal};

use super::exit::{Exit, finish};
use super::hook::{is_skipped, skip, with_way_out};
use super::runner::anchored;
use super::waiting::Waiting;
use crate::base::agent::coding_agent;
use crate::base::dirs::variable;
use crate::base::error::{Error, Result};
use crate::base::ids::CommitId;
use crate::base::{files, text};
use crate::branch::Branch;
use crate::branch::push::PushCheck;
use crate::change::FILE_LIMIT;
use crate::config::{Format, Layer, UserLayers};
use crate::git::branches::branch_of_ref;
use crate::git::pushes::PushedRef;
use crate::git::{Repo, invocation};
use crate::plan::rules;
use crate::setup::hook_flags;
use crate::store::Store;
use crate::{notes, report};

const HOOK_ID: &str = "pi-review-push";

/// Check the commits that no remote has yet; the pre-push hook
///
/// Reviews those that are not covered, and exits with 1 while one adds a credential or a blocking
/// finding is open. Run by hand, it checks the current branch and pushes nothing.
#[derive(clap::Args)]
pub(crate) struct PushArgs {
    /// The remote's name, as git passes it to the hook
    remote: Option<String>,
    /// Its address, which git passes too
    url: Option<String>,
    #[command(flatten)]
    flags: Layer,
}

pub(crate) fn run(args: &PushArgs) -> Exit {
    let format = if args.flags.format() == Some(Format::Json) {
        Format::Json
    } else {
        Format::Text
    };
    if is_skipped(HOOK_ID) {
        return skip(&Error::new(format!("SKIP lists {HOOK_ID}")), format);
    }
    let result = gate(args, format).map_err(|error| with_way_out(error, "push", HOOK_ID));
    finish(result, format, Exit::Refused)
}

fn gate(args: &PushArgs, format: Format) -> Result<Exit> {
    let repo = Repo::require()?;
    let store = Store::of(Some(&repo))?;
    // A file that the commit hook's flags exclude must not be sent from here either.
    let flags = anchored(args.flags.clone(), Some(&repo))?;
    let user = UserLayers::load(flags.over(hook_flags::last(&store)?))?;
    let refs = pushed_refs(&repo, args)?;
    let has_refs = !refs.is_empty();

    let waiting = Waiting::new(Some(&repo), &store);
    let checks = check_refs(&repo, &store, refs, &user, &waiting);
    waiting.end();
    let checks = checks?;
    print(&checks, format);
    if !checks.iter().all(PushCheck::passes) {
        return Ok(Exit::Refused);
    }
    let remote = args
        .remote
        .clone()
        .or_else(|| variable("PRE_COMMIT_REMOTE_NAME"));
    if let Some(remote) = remote
        && has_refs
        && rules::committed_settings(&repo, &user).is_ok_and(|settings| settings.share_notes)
        && let Err(error) = notes::sync(&repo, &store, &remote)
    {
        report::notice(&format!("the notes were not shared: {error}"));
    }
    Ok(Exit::Success)
}

fn pushed_refs(repo: &Repo, args: &PushArgs) -> Result<Vec<PushedRef>> {
    let has_input = !io::stdin().is_terminal();
    if has_input {
        let bytes = files::read_bounded(io::stdin(), "standard input", FILE_LIMIT)?;
        let lines = text::decode(&bytes).text;
        if !lines.trim().is_empty() {
            return repo.pushed_refs(&lines);
        }
    }
    if variable("PRE_COMMIT_REMOTE_NAME")
        .or(variable("PRE_COMMIT_TO_REF"))
        .is_some()
    {
        return refs_under_pre_commit(repo);
    }
    // git gives no line when the remote is up to date.
    if has_input && args.remote.is_some() {
        return Ok(Vec::new());
    }
    repo.refs_named(&["HEAD".to_string()])
}

/// pre-commit and prek pass on only the first ref, so the others are read from git's arguments.
fn refs_under_pre_commit(repo: &Repo) -> Result<Vec<PushedRef>> {
    let first = variable("PRE_COMMIT_LOCAL_BRANCH").or(variable("PRE_COMMIT_TO_REF"));
    let mut names = vec![first.unwrap_or_else(|| "HEAD".to_string())];
    names.extend(repo.names_pushed_by(invocation::nearest_git().unwrap_or_default())?);
    repo.refs_named(&names)
}

fn check_refs(
    repo: &Repo,
    store: &Store,
    mut refs: Vec<PushedRef>,
    user: &UserLayers,
    waiting: &Waiting,
) -> Result<Vec<PushCheck>> {
    if refs.iter().any(|pushed| !pushed.is_branch) {
        repo.drop_known_tags(&mut refs)?;
    }
    // A tag on a branch that is pushed with it has been dealt with once that branch is.
    refs.sort_by_key(|pushed| branch_of_ref(&pushed.local_name).is_none());
    let on_remote: Vec<&CommitId> = refs
        .iter()
        .filter_map(|pushed| pushed.remote_tip.as_ref())
        .collect();
    let mut checked = Vec::new();
    let mut checks = Vec::new();
    for pushed in &refs {
        let name = branch_name(repo, store, pushed)?;
        if checked.contains(&(name.clone(), &pushed.tip.id)) {
            continue;
        }
        let commits = repo.unpushed(pushed, &on_remote)?;
        let check =
            Branch::named(repo, store, &name)?.check_push(pushed, &commits, user, waiting)?;
        if !commits.is_empty() || !check.passes() {
            checks.push(check);
        }
        checked.push((name, &pushed.tip.id));
    }
    Ok(checks)
}

/// The branch whose ledger speaks for a ref: its own, one that ends there, or the current one.
fn branch_name(repo: &Repo, store: &Store, pushed: &PushedRef) -> Result<String> {
    if let Some(name) = branch_of_ref(&pushed.local_name) {
        return Ok(name.to_string());
    }
    if repo
        .commit("HEAD")?
        .is_none_or(|head| head.id != pushed.tip.id)
        && let Some(name) = repo.branches_at(&pushed.tip.id)?.into_iter().next()
    {
        return Ok(name);
    }
    Ok(store.branch.clone())
}

fn print(checks: &[PushCheck], format: Format) {
    if let Some(missing) = checks.iter().find_map(|check| check.skipped.as_ref()) {
        skip(missing, Format::Text);
    }
    if format == Format::Json {
        report::say(&report::branch::push_json(checks).to_string());
        return;
    }
    for check in checks {
        report::say(&report::branch::push_text(check, coding_agent().is_some()));
    }
}
