//! The page as the engine's way to ask a person.

use super::{Answer, Mode, PageContent, VerdictSummary, ask};
use crate::base::error::Result;
use crate::base::ids;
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
            subject: subject_of(request.files),
            series: request.series.clone(),
            verdict: request.first.and_then(VerdictSummary::of),
            findings: request.findings.clone(),
            earlier_comments: request.earlier_comments.clone(),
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

/// Left-out files count only when there are no others, so a lockfile can change under a draft.
fn subject_of(files: &[ShownFile]) -> String {
    let has_reviewed_file = files.iter().any(|file| file.left_out.is_none());
    let mut digests = Vec::new();
    for file in files {
        if file.left_out.is_none() || !has_reviewed_file {
            digests.push(file.entry.digest());
        }
    }
    ids::digest(digests)
}
