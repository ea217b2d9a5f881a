//! What `audit` prints.

use serde_json::json;

use super::style::{BAD, FAINT, GOOD, NOTICE, paint};
use super::text::inert;
use crate::base::ids::short;
use crate::base::text::count;
use crate::notes::audit::Audited;
use crate::notes::text::Standing;

pub fn json(commits: &[Audited]) -> String {
    json!({"version": 1, "unreviewed": unreviewed(commits), "commits": commits}).to_string()
}

pub fn text(commits: &[Audited]) -> String {
    let mut lines = String::new();
    for commit in commits {
        let (style, status) = match commit.status {
            Standing::Go => (GOOD, "go"),
            Standing::Dismissed => (NOTICE, "go, dismissed"),
            Standing::Waived => (NOTICE, "go, waived"),
            Standing::NothingToReview => (FAINT, "nothing to review"),
            Standing::CleanMerge => (FAINT, "clean merge"),
            Standing::Rejected => (BAD, "rejected"),
            Standing::Unreviewed => (BAD, "unreviewed"),
        };
        let from = commit
            .carried_from
            .as_ref()
            .map(|old| paint(FAINT, format!(" (from {})", short(old, 10))));
        let status = paint(style, format!("{status:<17}"));
        lines += &format!(
            "{} {status} {}{}\n",
            short(&commit.commit, 10),
            inert(&commit.subject),
            from.unwrap_or_default()
        );
        lines.extend(
            commit
                .dismissed
                .iter()
                .map(|finding| format!("{:29}{}\n", "", paint(FAINT, inert(finding)))),
        );
    }
    lines
        + &format!(
            "{}, {} not reviewed",
            count(commits.len(), "commit"),
            unreviewed(commits)
        )
}

pub fn unreviewed(commits: &[Audited]) -> usize {
    commits
        .iter()
        .filter(|commit| !commit.status.is_fine())
        .count()
}
