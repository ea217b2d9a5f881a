//! Puts together the message that one part of a round is sent.

use super::{Overview, mark};
use crate::masked;
use crate::masked::Masked;

const UNFINISHED: &str = "\nThis edit is one step of a coding agent's unfinished work. Block only \
    for a fault in the edit itself, not for what other steps may supply: other files are read as \
    they are staged, without the agent's earlier edits.\n";
const LEGEND: &str = "Numbers are lines of the new file; @@ names the function.";
const END_OF_DIFF: &str = "=== end of diff\n";
const CLOSING: &str = "\nFinish by calling submit_review_decision.\n";

/// What all parts of a round are told.
pub(crate) struct Briefing {
    pub round: u32,
    /// The change is one edit by a coding agent.
    pub unfinished: bool,
    pub overview: Overview,
}

/// What one part is shown of the diff.
pub(crate) enum Body {
    Whole {
        guidelines: Masked,
        diff: Masked,
    },
    /// Only what changed since the round that the session holds.
    Delta {
        diff: Masked,
        dropped: Vec<Masked>,
    },
}

impl Briefing {
    /// `part` is its number and the number of parts. `history` is from
    /// [`EarlierFindings`](super::history::EarlierFindings).
    pub(crate) fn message(
        &self,
        (part, parts): (usize, usize),
        history: &Masked,
        body: &Body,
    ) -> Masked {
        let overview = &self.overview;
        let mut message = masked!("Review round {}. {}", self.round, overview.opening);
        message.push(&overview.intent);
        if parts > 1 || matches!(body, Body::Delta { .. }) {
            message.push(&overview.files);
        }
        message.push(&overview.unshown);
        message.push(&overview.agent_notes);
        if self.unfinished {
            message.push(UNFINISHED);
        }
        if parts > 1 {
            message.push(masked!(
                "\nThe change is split. You review part {} of {}; others review the rest. Report \
                 only on your part. `read` with show=diff gives any other file's diff.\n",
                part,
                parts
            ));
        }
        message.push(history);
        message.push(body.wording());
        message.push(CLOSING);
        match body {
            // The mark of the message that has the diff stays the latest.
            Body::Delta { diff, .. } if diff.is_empty() => message,
            _ => mark::above(&message),
        }
    }
}

impl Body {
    fn wording(&self) -> Masked {
        match self {
            Self::Whole { guidelines, diff } => masked!(
                "{}\nThe diff in full. {}\n{}{}",
                guidelines,
                LEGEND,
                diff,
                END_OF_DIFF
            ),
            Self::Delta { diff, dropped } => delta_wording(diff, dropped),
        }
    }
}

fn delta_wording(diff: &Masked, dropped: &[Masked]) -> Masked {
    let mut text = Masked::default();
    if !dropped.is_empty() {
        let names = Masked::join(dropped, ", ");
        text.push(masked!("\nNo longer yours to review: {}\n", names));
    }
    if diff.is_empty() {
        text.push("\nYour diff is otherwise as you saw it last.\n");
        return text;
    }
    text.push(masked!(
        "\nOnly what changed since your last round follows. Decide on the change as it now \
         stands. {}\n{}{}",
        LEGEND,
        diff,
        END_OF_DIFF
    ));
    text
}
