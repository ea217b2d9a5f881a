//! `pi-review` with no command: the pre-commit hook.

use super::background;
use super::exit::{Exit, finish};
use super::runner::{Configured, Options, Runner};
use crate::base::agent::coding_agent;
use crate::base::dirs::variable;
use crate::base::error::{Error, ErrorKind, Result};
use crate::change::staged;
use crate::config::{BlockAt, Format};
use crate::git::Repo;
use crate::git::invocation::{self, Invocation};
use crate::record::Subject;
use crate::report;
use crate::review::ahead;
use crate::setup::{callers, hook_flags};
use crate::store::Store;

const NO_PUSH_GATE: &str = "`block-at` is push, but no pre-push hook is sure to call pi-review, \
                            so this commit is reviewed now. `pi-review doctor` says why.";

/// Whether `SKIP` lists a hook's id, as pre-commit reads it.
pub(crate) fn is_skipped(id: &str) -> bool {
    variable("SKIP").is_some_and(|skip| skip.split(',').any(|listed| listed.trim() == id))
}

pub(crate) fn run(options: Options) -> Exit {
    let mut runner = Runner::new(options);
    if is_skipped("pi-review") {
        return skip(&Error::new("SKIP lists pi-review"), runner.format);
    }
    // `pre-commit run --from-ref A --to-ref B` stages nothing, and names a range instead.
    let result = match (
        variable("PRE_COMMIT_FROM_REF"),
        variable("PRE_COMMIT_TO_REF"),
    ) {
        (Some(from), Some(to)) => {
            Repo::require().and_then(|repo| runner.review_commits(&repo, &format!("{from}...{to}")))
        }
        _ => match review_staged(&mut runner) {
            Err(error) if error.kind == ErrorKind::PiMissing => Ok(skip(&error, runner.format)),
            Err(error) if !runner.options.dry_run => {
                Err(with_way_out(error, "commit", "pi-review"))
            }
            result => result,
        },
    };
    finish(result, runner.format, Exit::Refused)
}

fn review_staged(runner: &mut Runner) -> Result<Exit> {
    let repo = Repo::require()?;
    let mut invocation = Invocation::Other;
    let change = staged::staged(&repo, |head| {
        invocation = invocation::detect(head);
        invocation == Invocation::Amend
    })?;
    let store = Store::of(Some(&repo))?;
    let mut configured = runner.configure(change)?;
    if invocation == Invocation::Other || runner.options.dry_run {
        return runner.run(&store, &configured, Subject::Hook);
    }

    note_commit(&repo, &store, &configured)?;
    if configured.rules.settings.block_at == BlockAt::Push && !configured.change.entries.is_empty()
    {
        if !callers::has_push_gate(&repo) {
            configured.rules.notices.push(NO_PUSH_GATE.into());
        } else if background::take_commit(&repo, &store, &configured, runner.format)? {
            return Ok(Exit::Success);
        }
    }
    runner.run(&store, &configured, Subject::Commit)
}

/// Leaves word for the reviews that run without this hook.
fn note_commit(repo: &Repo, store: &Store, configured: &Configured) -> Result<()> {
    let reviews_ahead = ahead::is_in_use(store);
    hook_flags::note(repo, store, &configured.user.flags, reviews_ahead)?;
    if reviews_ahead {
        ahead::note_commit(store)?;
    }
    Ok(())
}

/// Adds that the git command is blocked and, for a person, how to skip the hook of that `id`.
pub(crate) fn with_way_out(error: Error, git_command: &str, id: &str) -> Error {
    if error.kind == ErrorKind::Interrupted {
        return error;
    }
    let mut hint = error
        .hint
        .as_ref()
        .map(|hint| format!("{hint}\n"))
        .unwrap_or_default();
    hint += &format!("The {git_command} is blocked. ");
    if coding_agent().is_some() {
        hint += "If you cannot mend the cause, stop and ask the user.";
    } else {
        hint += &format!("To {git_command} without a review: SKIP={id} git {git_command}");
    }
    error.with_hint(hint)
}

/// Says why there is no review, and lets the change pass.
pub(crate) fn skip(cause: &Error, format: Format) -> Exit {
    let hint = cause.hint.as_deref().unwrap_or_default();
    let line = format!(
        "skipped, so this change is not reviewed: {}. {hint}",
        cause.cause()
    );
    if format == Format::Text {
        report::notice(&line);
    } else {
        report::error(&Error::new(line), format);
    }
    Exit::Success
}
