//! `pi-review audit`.

use super::exit::{Exit, finish, text_or_json};
use super::project::Here;
use crate::base::error::Result;
use crate::git::notes::NOTES_REF;
use crate::notes::audit::audit;
use crate::report;

/// List each commit's review status, from the notes
///
/// Exits with 1 if any commit is unreviewed or rejected.
#[derive(clap::Args)]
pub(crate) struct AuditArgs {
    /// A..B, or one revision for all history up to it
    range: String,
    /// Also fail on a dismissed critical finding, an agent's dismissal, a waiver and a weakened
    /// review
    #[arg(long)]
    strict: bool,
    /// Print the list as JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: &AuditArgs) -> Exit {
    finish(list(args), text_or_json(args.json), Exit::Failed)
}

fn list(args: &AuditArgs) -> Result<Exit> {
    let Here { repo, store, user } = Here::open()?;
    let commits = audit(&repo, &store, &user, &args.range)?;
    if args.json {
        report::say(&report::audit::json(&commits, args.strict));
    } else {
        report::say(&report::audit::text(&commits, args.strict));
    }
    if commits.iter().any(|commit| commit.fails(args.strict)) {
        if repo.notes_tip()?.is_none() {
            report::notice(&format!(
                "this clone has no notes, since git does not fetch them by itself. Run `pi-review \
                 sync`, or `git fetch origin {NOTES_REF}:{NOTES_REF}`."
            ));
        }
        return Ok(Exit::Refused);
    }
    Ok(Exit::Success)
}
