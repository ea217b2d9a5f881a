//! The words that notes are both written with and read by. Notes last, so these must not change.

// How a review starts.
pub const GO: &str = "Decision: go";
pub const NO_GO: &str = "Decision: no-go";
pub const WAIVED: &str = "no-go waived by --fail-on";
pub const NOTHING: &str = "Nothing to review";
pub const EMPTY: &str = "Nothing to review: the commit changes no file.";
pub const CLEAN_MERGE: &str =
    "Clean merge: git made it by itself, so it holds no work of its own to review.";
pub const UNREVIEWED: &str = "No pi-review associated with this commit";
pub const WAITING: &str = "its review is waiting";
pub const REJECTED: &str = "This tree had been rejected.";
pub const MODEL: &str = "Model: ";

// The headings of lists.
pub const ISSUES: &str = "Issues:";
pub const NOT_REVIEWED: &str = "Not reviewed:";
pub const DISMISSED: &str = "Dismissed:";
pub const FIXED: &str = "Fixed:";
pub const WITHDRAWN: &str = "Withdrawn:";
pub const WEAKENED: &str = "Weakened:";
pub const PAID_ROUNDS: &str = "Paid rounds:";
pub const FIXED_EARLIER: &str = "Fixed in earlier versions:";
pub const PAID_EARLIER: &str = "Paid for earlier versions:";

// The indented lines under a finding.
pub const FINDING: &str = "Finding ";
pub const BLOCKING: &str = ", blocking";
pub const BY_THE_MODEL: &str = "by the model";
pub const DISMISSED_BY: &str = "Dismissed by ";
pub const AGENT: &str = "the agent ";

// Where a commit came from.
pub const PREVIOUS: &str = "Previous review (amended from ";
pub const AMENDED: &str = "Amended review:";
pub const NOT_AMENDED: &str = "Amended without re-review";
pub const SAME_CONTENT: &str = "Amended without re-review: the content did not change.";
pub const CARRIED: &str = "Carried from ";

pub const FINGERPRINT: &str = "Change: from ";
/// Ends each note, so that a copy on another commit is known for what it is.
pub const BINDING: &str = "Commit: ";
