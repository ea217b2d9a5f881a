//! `pi-review notes`.

use super::hook::is_skipped;
use crate::base::error::Result;
use crate::base::{files, text};
use crate::change::FILE_LIMIT;
use crate::git::Repo;
use crate::notes::Notary;
use crate::store::Store;

/// Attach the review to HEAD as a git note; the post-commit and post-merge hook
#[derive(clap::Args)]
pub struct Args {
    /// Note the commits that git lists on standard input; the post-rewrite hook
    #[arg(long)]
    rewritten: bool,
}

pub fn run(args: &Args) -> Result<u8> {
    if is_skipped("pi-review-notes") {
        return Ok(0);
    }
    let repo = Repo::require()?;
    let notary = Notary {
        repo: &repo,
        store: &Store::of(Some(&repo))?,
    };
    let noted = match args.rewritten {
        true => notary.note_rewrites(
            &text::decode(&files::read_bounded(
                std::io::stdin(),
                "standard input",
                FILE_LIMIT,
            )?)
            .text,
        ),
        false => notary.note_head(),
    };
    noted.map(|()| 0).map_err(|error| {
        let step = error.hint.clone().unwrap_or_else(|| {
            "The review is kept. Mend the cause, then run `pi-review notes`.".into()
        });
        error.with_hint(step)
    })
}
