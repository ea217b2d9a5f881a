//! `pi-review audit`.

use super::{FAILED, REFUSED, finish, text_or_json};
use crate::git::Repo;
use crate::notes::audit::audit;
use crate::report;

/// List each commit's review status, from the notes
///
/// Exits with 1 if any commit was not reviewed.
#[derive(clap::Args)]
pub struct Args {
    /// A..B, or one revision for all history up to it
    range: String,
    /// Print the list as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> u8 {
    let result = Repo::require()
        .and_then(|repo| audit(&repo, &args.range))
        .map(|commits| {
            report::say(&if args.json {
                report::audit::json(&commits)
            } else {
                report::audit::text(&commits)
            });
            if report::audit::unreviewed(&commits) > 0 {
                REFUSED
            } else {
                0
            }
        });
    finish(result, text_or_json(args.json), FAILED)
}
