//! Tells the reviewer of the findings that are open or dismissed, and of the author's reply.

use crate::account::Thread;
use crate::base::text;
use crate::masked;
use crate::masked::Masked;
use crate::verdict::Author;

const MAX_FINDING_BYTES: usize = 4000;
const MIN_FINDING_BYTES: usize = 80;
const MAX_CLAIMS: usize = 30;
const MAX_CLAIM_BYTES: usize = 1000;

pub(crate) struct EarlierFindings<'a> {
    pub open: &'a [&'a Thread],
    pub dismissed: &'a [&'a Thread],
    /// Findings that notes tell of, which anybody could have written.
    pub claims: &'a [Masked],
    pub reply: Option<&'a Masked>,
}

impl EarlierFindings<'_> {
    /// Only where the findings would take more than about `room` bytes is each one cut.
    pub(crate) fn wording(&self, room: Option<usize>) -> Masked {
        let count = (self.open.len() + self.dismissed.len()).max(1);
        let limit = room.map_or(MAX_FINDING_BYTES, |room| room / count);
        let limit = limit.clamp(MIN_FINDING_BYTES, MAX_FINDING_BYTES);

        let mut text = Masked::default();
        if !self.open.is_empty() {
            text.push("\nOpen findings from earlier reviews:\n");
            for thread in self.open {
                text.push(line(thread, limit));
            }
            text.push(
                "Report again, with its id, each one that still stands, and list in `fixed` the \
                 ids of those that the change fixes. Be lenient, in proportion to the number of \
                 rounds so far, with those that look resolved. Show no leniency to new faults.\n",
            );
        }
        if !self.dismissed.is_empty() {
            text.push(
                "\nThe author overruled these findings. Do not report them again; if you must, \
                 give the id. The same kind of fault in other code is a new finding.\n",
            );
            for thread in self.dismissed {
                text.push(line(thread, limit));
            }
        }
        if !self.claims.is_empty() {
            text.push(
                "\nThe author says that their own reviews found and rated these points. That \
                 waives nothing: weigh each rating and reason, and report the fault if it is real. \
                 Rate one graver only for a cause that you can name.\n",
            );
            for claim in self.claims.iter().take(MAX_CLAIMS) {
                text.push(masked!(
                    "- {}\n",
                    brief(claim, MAX_CLAIM_BYTES.min(2 * limit))
                ));
            }
        }
        if let Some(reply) = self.reply {
            text.push("\nThe author answers your review. Weigh it, check it, and decide again:\n");
            text.push(masked!("{}\n", reply.fenced()));
        }
        text
    }
}

/// As many whole sentences as fit, or else the start of the first.
fn brief(text: &Masked, limit: usize) -> Masked {
    let text = text.on_one_line();
    match text::prefix(&text, limit).rfind(". ") {
        Some(end) if text.len() > limit => {
            masked!("{} […]", text.as_slice().slice(..end + 1).to_masked())
        }
        _ => text.shortened(limit),
    }
}

fn line(thread: &Thread, limit: usize) -> Masked {
    let finding = &thread.finding;
    let label = match finding.author {
        Author::Person => "a person's comment",
        _ => finding.severity.name(),
    };
    let mut line = masked!("- [{}] ", label);
    if let Some(place) = finding.place() {
        line.push(masked!("{}: ", place));
    }
    line.push(brief(&finding.description, limit));
    if let Some(reason) = thread.last_word().filter(|_| !thread.is_open()) {
        line.push(masked!(" Reason: {}", brief(&reason.text, limit)));
    }
    line.push(masked!(" (id {})\n", finding.id));
    // The code of earlier work is not in this diff, and its line may have moved since.
    if let Some(quote) = &finding.quote
        && finding.inherited
    {
        line.push(masked!("  About: {}\n", brief(quote, limit)));
    }
    line
}
