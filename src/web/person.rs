//! The page as the engine's way to ask a person.

use super::{Answer, Mode, PageContent, VerdictSummary, ask};
use crate::base::error::{Context, Result};
use crate::base::{ids, paths};
use crate::config::{Per, Switch};
use crate::masked::Masked;
use crate::plan::for_person::ShownFile;
use crate::review::Review;
use crate::review::person::{Person, PersonDecision, Request};

#[derive(Default)]
pub(crate) struct PersonAtPage {
    /// Who asks for the review and where.
    pub context: Masked,
}

impl Person for PersonAtPage {
    fn decide(&self, review: &Review, request: &Request) -> Result<Option<PersonDecision>> {
        let page = PageContent {
            mode: Mode::Decide,
            context: self.context.clone(),
            gate: gate_of(review),
            project: project_of(review)?,
            subject: subject_of(request.files),
            series: request.series.clone(),
            verdict: request.first.and_then(VerdictSummary::of),
            threads: request.threads.clone(),
            notices: request.notices.to_vec(),
            ..PageContent::to_read(review.change, request.files)
        };
        match ask(&page, review.rules.settings.port, &|address| {
            review.watcher.page(address)
        })? {
            Answer::Decided(decision) => Ok(Some(decision)),
            Answer::Replied(..) | Answer::Closed => Ok(None),
        }
    }
}

/// How the agent gate is switched, if that is what waits. Some agents' turns are reviewed either way.
fn gate_of(review: &Review) -> Option<Per> {
    let is_gate = review.subject.is_edit() || review.subject.is_turn();
    let switch = Switch::read().ok().filter(|_| is_gate)?;
    Some(switch.per)
}

fn project_of(review: &Review) -> Result<String> {
    let folder = match review.change.repo {
        Some(repo) => repo.git_dir.clone(),
        None => std::env::current_dir().context("cannot find the current folder")?,
    };
    Ok(ids::digest([paths::with_slashes(&folder)]))
}

/// Left-out files count only when there are no others, so a lockfile can change under a draft.
fn subject_of(files: &[ShownFile]) -> String {
    let has_reviewed_file = files.iter().any(|file| file.left_out.is_none());
    let mut digests = Vec::new();
    for file in files.iter().filter(|file| !file.is_untouched()) {
        if file.left_out.is_none() || !has_reviewed_file {
            digests.push(file.entry.digest());
        }
    }
    ids::digest(digests)
}
