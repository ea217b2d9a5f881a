//! `pi-review` with no command: the pre-commit hook.

use super::review::{Options, Runner};
use super::{REFUSED, finish};
use crate::base::dirs::variable;
use crate::base::error::{Error, ErrorKind, Result};
use crate::change::{commits, staged};
use crate::config::Format;
use crate::git::Repo;
use crate::git::invocation::{self, Invocation};
use crate::report;
use crate::review::{Trigger, ahead};
use crate::store::Store;

/// Whether `SKIP` lists a hook's id, as pre-commit reads it.
pub fn is_skipped(id: &str) -> bool {
    variable("SKIP").is_some_and(|skip| skip.split(',').any(|listed| listed.trim() == id))
}

pub fn run(options: Options) -> u8 {
    let mut runner = Runner::new(options);
    if is_skipped("pi-review") {
        return skip(&Error::new("SKIP lists pi-review"), runner.format);
    }
    let range = variable("PRE_COMMIT_FROM_REF").zip(variable("PRE_COMMIT_TO_REF"));
    let result = Repo::require().and_then(|repo| match &range {
        Some((from, to)) => runner.review(
            &commits::target(&repo, &format!("{from}...{to}"))?,
            Trigger::Manual,
        ),
        None => review_staged(&repo, &mut runner),
    });
    let result = result.map_err(|error| match (error.kind, &range) {
        (ErrorKind::Interrupted, _) | (_, Some(_)) => error,
        _ if runner.options.dry_run => error,
        _ => {
            let step = error.hint.as_ref().map(|step| format!("{step}\n")).unwrap_or_default();
            error.with_hint(step + "The commit is blocked. To commit without a review: SKIP=pi-review git commit")
        }
    });
    finish(result, runner.format, REFUSED)
}

fn review_staged(repo: &Repo, runner: &mut Runner) -> Result<u8> {
    let mut invocation = Invocation::Other;
    let change = staged::staged(repo, |head| {
        invocation = invocation::detect(head);
        invocation == Invocation::Amend
    })?;
    let trigger = if invocation == Invocation::Other {
        Trigger::Hook
    } else {
        Trigger::Commit
    };
    let prepared = runner.prepare(&change)?;
    if trigger == Trigger::Commit && !runner.options.dry_run {
        let store = Store::of(Some(repo))?;
        let reviews_ahead = ahead::is_in_use(&store);
        crate::setup::hook_flags::note(repo, &store, &prepared.user.flags, reviews_ahead)?;
        if reviews_ahead {
            ahead::note_commit(&store)?;
        }
    }
    match runner.conduct(&change, &prepared, trigger) {
        Err(error) if error.kind == ErrorKind::PiMissing => Ok(skip(&error, runner.format)),
        result => result,
    }
}

fn skip(cause: &Error, format: Format) -> u8 {
    let step = cause.hint.as_deref().unwrap_or_default();
    let line = format!(
        "skipped, so this change is not reviewed: {}. {step}",
        cause.cause()
    );
    if format == Format::Text {
        report::notice(&line)
    } else {
        report::error(&Error::new(line), format)
    }
    0
}
