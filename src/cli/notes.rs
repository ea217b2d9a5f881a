//! `pi-review notes`.

use super::exit::Exit;
use super::hook::is_skipped;
use super::project::own_settings;
use crate::base::dirs::variable;
use crate::base::error::Result;
use crate::base::{files, text};
use crate::change::FILE_LIMIT;
use crate::git::{Repo, invocation};
use crate::notes::{self, hooks};
use crate::store::Store;

/// Attach reviews to commits as git notes; the post-commit and post-merge hook
///
/// Run by hand, it also notes the commits that have become covered.
#[derive(clap::Args)]
pub(crate) struct NotesArgs {
    /// A..B, or one revision for all history up to it [default: the newest commits up to HEAD]
    range: Option<String>,
    /// Note the commits that git lists on standard input; the post-rewrite hook
    #[arg(long, conflicts_with = "range")]
    rewritten: bool,
}

pub(crate) fn run(args: &NotesArgs) -> Result<Exit> {
    if is_skipped("pi-review-notes") {
        return Ok(Exit::Success);
    }
    let repo = Repo::require()?;
    match write_notes(&repo, &Store::of(Some(&repo))?, args) {
        Ok(()) => Ok(Exit::Success),
        Err(error) if error.hint.is_some() => Err(error),
        Err(error) => {
            Err(error.with_hint("The review is kept. Mend the cause, then run `pi-review notes`."))
        }
    }
}

fn write_notes(repo: &Repo, store: &Store, args: &NotesArgs) -> Result<()> {
    let user = &own_settings(repo, store)?;
    if args.rewritten {
        let input = files::read_bounded(std::io::stdin(), "standard input", FILE_LIMIT)?;
        return hooks::note_rewrites(repo, store, user, &text::decode(&input).text);
    }
    if let Some(range) = &args.range {
        if let Some(tip) = notes::update_range(repo, store, user, range)? {
            notes::describe_branches(repo, &[tip.id])?;
        }
        return Ok(());
    }
    hooks::note_head(repo, store, user)?;
    if is_under_git() {
        return Ok(());
    }
    let head = [repo.require_commit("HEAD")?.id];
    notes::update(repo, store, user, &head)?;
    notes::describe_branches(repo, &head)
}

/// git sets this variable for its hooks, which tells even where its process cannot be seen.
fn is_under_git() -> bool {
    variable("GIT_EXEC_PATH").is_some() || invocation::ancestor().is_some()
}
