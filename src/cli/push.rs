//! `pi-review push`: the pre-push hook.

use std::collections::HashSet;
use std::io::{self, IsTerminal};
use std::time::{Duration, Instant};

use super::exit::{Exit, finish};
use super::hook::{is_skipped, skip, with_way_out};
use super::runner::anchored;
use super::waiting::Waiting;
use crate::base::agent::coding_agent;
use crate::base::dirs::variable;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::ids::CommitId;
use crate::base::{files, text};
use crate::branch::Project;
use crate::branch::destination::Destination;
use crate::branch::push::PushCheck;
use crate::change::FILE_LIMIT;
use crate::config::{Format, Layer, UserLayers};
use crate::git::branches::branch_of_ref;
use crate::git::notes::NOTES_REF;
use crate::git::pushes::PushedRef;
use crate::git::{Repo, invocation};
use crate::masked::Masked;
use crate::plan::rules;
use crate::setup::hook_flags;
use crate::store::Store;
use crate::web::PersonAtPage;
use crate::{notes, report};

const HOOK_ID: &str = "pi-review-push";

/// git connects before it runs the hook, and a server or a router may drop a connection that has
/// been idle for this long. git then exits with 141, and prints nothing.
const LONG_WAIT: Duration = Duration::from_secs(60);
const PUSH_AGAIN: &str = "that was a long wait, and the remote may have closed the connection. If \
                          git now ends without pushing, push again: that is free, since the \
                          reviews are kept.";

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
    let start = Instant::now();
    let repo = Repo::require()?;
    let store = Store::of(Some(&repo))?;
    // A file that the commit hook's flags exclude must not be sent from here either.
    let flags = anchored(args.flags.clone(), Some(&repo))?;
    let user = UserLayers::load(flags.over(hook_flags::last(&repo, &store)?))?;
    let project = Project {
        repo: &repo,
        store: &store,
        user: &user,
    };
    let lines = hook_input()?;
    let refs = pushed_refs(&project, args, &lines)?;
    let tips: Vec<CommitId> = refs.iter().map(|pushed| pushed.tip.id.clone()).collect();
    let remote = args
        .remote
        .clone()
        .or_else(|| variable("PRE_COMMIT_REMOTE_NAME"));
    let destination = if remote.is_some() {
        remote.clone()
    } else {
        repo.default_remote()?
    };
    let destination = Destination::new(project, destination.as_deref())?;

    let waiting = Waiting::new(Some(&repo), &store);
    let checks = check_refs(&project, refs, &destination, &waiting);
    waiting.end();
    let checks = checks?;
    print(&checks, format);
    let passes = checks.iter().all(PushCheck::passes);
    let address = args
        .url
        .clone()
        .or_else(|| variable("PRE_COMMIT_REMOTE_URL"))
        .or(remote)
        .filter(|_| passes && !is_dry_run());
    // git has noted where the notes stood, and a push that carries them fails if they move.
    if !tips.is_empty() && !carries_notes(&lines) {
        see_to_notes(&project, &tips, address.as_deref());
    }
    if address.is_some_and(|address| may_have_closed(&address, start.elapsed()))
        && !checks.iter().any(PushCheck::is_unread)
    {
        report::notice(PUSH_AGAIN);
    }
    Ok(if passes { Exit::Success } else { Exit::Refused })
}

/// Over HTTP, git sends the commits in a request of their own.
fn may_have_closed(address: &str, wait: Duration) -> bool {
    wait >= LONG_WAIT && !address.starts_with("http://") && !address.starts_with("https://")
}

/// Writes the notes, and shares them with `address` if the settings ask for that.
fn see_to_notes(Project { repo, store, user }: &Project, tips: &[CommitId], address: Option<&str>) {
    let written =
        notes::update(repo, store, user, tips).and_then(|()| notes::describe_branches(repo, tips));
    if let Err(error) = written {
        report::notice(&format!("the notes could not be written: {error}"));
    }
    if let Some(address) = address
        && rules::committed_settings(repo, user).is_ok_and(|settings| settings.share_notes)
        && let Err(error) = notes::sync(repo, store, user, address)
    {
        report::notice(&format!("the notes were not shared: {error}"));
    }
}

/// The words after `push` in the git command above us. git tells its hook none of the options.
fn push_arguments() -> impl Iterator<Item = &'static String> {
    invocation::nearest_git()
        .unwrap_or_default()
        .iter()
        .skip_while(|word| *word != "push")
}

fn is_dry_run() -> bool {
    push_arguments().any(|word| match word.strip_prefix("--") {
        Some(name) => name.len() > 1 && "dry-run".starts_with(name),
        None => word.starts_with('-') && !word.starts_with("-o") && word.contains('n'),
    })
}

fn carries_notes(lines: &str) -> bool {
    lines.contains(NOTES_REF)
        || push_arguments().any(|word| word.contains("refs/notes/") || word == "--mirror")
}

fn hook_input() -> Result<String> {
    if io::stdin().is_terminal() {
        return Ok(String::new());
    }
    let bytes = files::read_bounded(io::stdin(), "standard input", FILE_LIMIT)?;
    Ok(text::decode(&bytes).text.into_owned())
}

fn pushed_refs(project: &Project, args: &PushArgs, lines: &str) -> Result<Vec<PushedRef>> {
    let repo = project.repo;
    if !lines.trim().is_empty() {
        return repo.pushed_refs(lines);
    }
    if variable("PRE_COMMIT_REMOTE_NAME")
        .or(variable("PRE_COMMIT_TO_REF"))
        .is_some()
    {
        return refs_under_pre_commit(repo);
    }
    // git gives no line when the remote is up to date.
    if !io::stdin().is_terminal() && args.remote.is_some() {
        return Ok(Vec::new());
    }
    let mut refs = repo.refs_named(&["HEAD".to_string()])?;
    if let [head] = &mut refs[..] {
        head.remote_branch = Some(project.store.branch.clone());
    }
    Ok(refs)
}

/// pre-commit and prek pass on only the first ref, so the others are read from git's arguments.
fn refs_under_pre_commit(repo: &Repo) -> Result<Vec<PushedRef>> {
    let first = variable("PRE_COMMIT_LOCAL_BRANCH").or(variable("PRE_COMMIT_TO_REF"));
    let mut names = vec![first.unwrap_or_else(|| "HEAD".to_string())];
    names.extend(repo.names_pushed_by(invocation::nearest_git().unwrap_or_default())?);
    let mut refs = repo.refs_named(&names)?;
    // They tell only where the first ref goes, and a further refspec could send it elsewhere too.
    if let [only] = &mut refs[..]
        && names.len() <= 2
        && let Some(name) = variable("PRE_COMMIT_REMOTE_BRANCH")
    {
        only.remote_branch = branch_of_ref(&name).map(String::from);
    }
    Ok(refs)
}

fn check_refs(
    project: &Project,
    mut refs: Vec<PushedRef>,
    destination: &Destination,
    waiting: &Waiting,
) -> Result<Vec<PushCheck>> {
    let mut checks = Vec::from_iter(check_tag_messages(project, &refs)?);
    destination.drop_known_tags(&mut refs)?;
    // A tag on a branch that is pushed with it has been dealt with once that branch is.
    refs.sort_by_key(|pushed| branch_of_ref(&pushed.local_name).is_none());
    let mut checked = HashSet::new();
    for pushed in &refs {
        let is_skipped = destination.skips_ref(pushed);
        if !checked.insert((&pushed.tip.id, is_skipped)) {
            continue;
        }
        let outgoing = destination.outgoing(&pushed.tip, is_skipped, &refs)?;
        let name = branch_name(project.repo, project.store, pushed)?;
        let mut check = if is_skipped {
            PushCheck {
                skipped_branch: pushed.remote_branch.as_deref().map(Masked::line),
                ..project.check_credentials(&name, &outgoing)?
            }
        } else {
            project
                .check_push(&name, &outgoing, waiting, &PersonAtPage::default())
                .map_err(|error| with_skip_advice(error, destination, pushed))?
        };
        if !check.passes() && !check.has_credential() {
            check.worth_skipping = destination.worth_skipping(pushed);
        }
        if !outgoing.unpushed.is_empty() || !check.passes() || check.is_unread() || is_skipped {
            checks.push(check);
        }
    }
    Ok(checks)
}

/// A build's output is often too large to review, or takes too long.
fn with_skip_advice(error: Error, destination: &Destination, pushed: &PushedRef) -> Error {
    let is_for_person = error.kind != ErrorKind::Interrupted && coding_agent().is_none();
    let Some(branch) = destination.worth_skipping(pushed).filter(|_| is_for_person) else {
        return error;
    };
    let advice = report::next_steps::skip_advice(&branch);
    let hint = format!("{}\n{advice}", error.hint.as_deref().unwrap_or_default());
    error.with_hint(hint.trim_start())
}

fn check_tag_messages(project: &Project, refs: &[PushedRef]) -> Result<Option<PushCheck>> {
    let mut tags = Vec::new();
    for pushed in refs.iter().filter(|pushed| pushed.object != *pushed.tip.id) {
        tags.push((
            pushed.local_name.clone(),
            project.repo.raw_message(&pushed.object)?,
        ));
    }
    let check = PushCheck {
        branch: Masked::line("the tags"),
        is_of_tag_messages: true,
        blocking: project.credentials_in_tags(&tags)?,
        ..PushCheck::default()
    };
    Ok(Some(check).filter(|check| !check.passes()))
}

/// The branch by which a ref is called: its own, one that ends there, or the current one.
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
    if let Some(missing) = checks.iter().find_map(|check| check.without_pi.as_ref()) {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_connection_that_git_held_for_long_may_have_closed() {
        for (address, seconds, expected) in [
            ("git@example.com:team/app.git", 400, true),
            ("ssh://example.com/app.git", 60, true),
            ("git@example.com:team/app.git", 20, false),
            ("https://example.com/app.git", 400, false),
        ] {
            let wait = Duration::from_secs(seconds);
            assert_eq!(may_have_closed(address, wait), expected, "{address}");
        }
    }
}
