//! The words that notes are both written with and read by. Notes last, so these must not change.

// How a review starts.
pub(crate) const GO: &str = "Decision: go";
pub(crate) const NO_GO: &str = "Decision: no-go";
pub(crate) const WAIVED: &str = "no-go waived by --fail-on";
pub(crate) const NOTHING: &str = "Nothing to review";
pub(crate) const EMPTY: &str = "Nothing to review: the commit changes no file.";
pub(crate) const CLEAN_MERGE: &str =
    "Clean merge: git made it by itself, so it holds no work of its own to review.";
pub(crate) const UNREVIEWED: &str = "No pi-review associated with this commit";
pub(crate) const WAITING: &str = "its review is waiting";
pub(crate) const REJECTED: &str = "This tree had been rejected.";
pub(crate) const MODEL: &str = "Model: ";

// The headings of lists.
pub(crate) const ISSUES: &str = "Issues:";
pub(crate) const NOT_REVIEWED: &str = "Not reviewed:";
pub(crate) const DISMISSED: &str = "Dismissed:";
pub(crate) const FIXED: &str = "Fixed:";
pub(crate) const WITHDRAWN: &str = "Withdrawn:";
pub(crate) const WEAKENED: &str = "Weakened:";
pub(crate) const PAID_ROUNDS: &str = "Paid rounds:";
pub(crate) const FIXED_EARLIER: &str = "Fixed in earlier versions:";
pub(crate) const PAID_EARLIER: &str = "Paid for earlier versions:";

// The indented lines under a finding.
pub(crate) const FINDING: &str = "Finding ";
pub(crate) const BLOCKING: &str = ", blocking";
pub(crate) const BY_THE_MODEL: &str = "by the model";
pub(crate) const DISMISSED_BY: &str = "Dismissed by ";
pub(crate) const AGENT: &str = "the agent ";

// Where a commit came from.
pub(crate) const PREVIOUS: &str = "Previous review (amended from ";
pub(crate) const AMENDED: &str = "Amended review:";
pub(crate) const NOT_AMENDED: &str = "Amended without re-review";
pub(crate) const SAME_CONTENT: &str = "Amended without re-review: the content did not change.";
pub(crate) const CARRIED: &str = "Carried from ";

pub(crate) const FINGERPRINT: &str = "Change: from ";
/// Ends each note, so that a copy on another commit is known for what it is.
pub(crate) const BINDING: &str = "Commit: ";
