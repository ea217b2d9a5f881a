//! What the agent and the user hear at the end of a turn, and the rule that makes every turn end.
//!
//! The agent is sent back for a finding once for each version of its work, and only a few times in
//! all. After that, the user is told instead.

use std::collections::BTreeSet;

use crate::account::Thread;
use crate::base::error::Error;
use crate::base::ids::{self, FindingId};
use crate::base::text;
use crate::gate::Gate;
use crate::gate::conversation::Conversation;
use crate::gate::event::{GateReply, Ruling};
use crate::masked::Masked;
use crate::verdict::{Author, Finding};

/// Two models can argue for ever, so after this many returns the user is told instead.
const MAX_SEND_BACKS: u32 = 3;
/// How many files or findings a message names before it only counts them.
const NAMES_LIMIT: usize = 5;

// The model is told to treat relayed words as data, so the feedback is the hook's own request.
const OPENING: &str = "Your changes were reviewed with pi-review.";
const FIX_FINDINGS: &str = "It found faults. Fix each one that blocks before you finish. If a \
                            finding is wrong, say why with `pi-review reply ID \"REASON\"`, and \
                            the reviewer will answer.";
const ACT_ON_COMMENTS: &str = "Act on the comments below before you finish. If one is a \
                               question, answer it in your last message.";

/// Whether a prompt is what we sent the agent back with.
pub(super) fn is_feedback(prompt: &str) -> bool {
    prompt.contains(OPENING)
}

/// What the reviews at the end of one turn add up to. A turn can span several worktrees.
#[derive(Default)]
pub(super) struct TurnReply {
    for_agent: Vec<Thread>,
    for_user: Vec<String>,
    /// The findings that the user hears of in the agent's place.
    left_open: Vec<Finding>,
    /// Each finding that the AI sends the agent back for, with the version of the work.
    rejections: BTreeSet<String>,
    person_objects: bool,
}

impl TurnReply {
    /// Takes the open findings of one version of the work. Gives whether the agent goes back for any.
    pub(super) fn object(
        &mut self,
        conversation: &Conversation,
        version: &str,
        open: Vec<Thread>,
    ) -> bool {
        let mut rejections = BTreeSet::new();
        for thread in open.iter().filter(|thread| thread.blocks()) {
            rejections.insert(ids::digest([thread.finding.id.as_str(), version]));
        }
        if rejections.is_subset(&conversation.rejections)
            || conversation.send_backs >= MAX_SEND_BACKS
        {
            let blocking = open.into_iter().filter(Thread::blocks);
            self.left_open.extend(blocking.map(|thread| thread.finding));
            return false;
        }
        self.rejections.extend(rejections);
        self.for_agent.extend(open);
        true
    }

    /// A person has just decided, so this needs no limit.
    pub(super) fn pass_on_comments(&mut self, comments: Vec<Thread>) {
        self.person_objects |= !comments.is_empty();
        self.for_agent.extend(comments);
    }

    pub(super) fn tell_user(&mut self, message: &str) {
        self.for_user.push(format!("pi-review: {message}"));
    }

    pub(super) fn tell_of_failure(&mut self, error: &Error) {
        self.for_user.extend(GateReply::unreviewed(error).message);
    }

    pub(super) fn tell_of_files(&mut self, what: &str, paths: impl IntoIterator<Item = String>) {
        let paths: Vec<String> = paths
            .into_iter()
            .map(|it| Masked::line(&it).to_string())
            .collect();
        if !paths.is_empty() {
            self.tell_user(&format!("{what}: {}", first_few(paths).join(", ")));
        }
    }

    pub(super) fn sends_back(&self) -> bool {
        !self.for_agent.is_empty()
    }

    pub(super) fn remember_in(&self, conversation: &mut Conversation) {
        let sent = self.for_agent.iter().map(|thread| &thread.finding);
        let told = sent
            .chain(&self.left_open)
            .map(|finding| finding.id.clone());
        conversation.delivered.extend(told);
        conversation
            .rejections
            .extend(self.rejections.iter().cloned());
        conversation.is_revising = self.sends_back();
        if !self.rejections.is_empty() {
            conversation.send_backs += 1;
        }
    }

    pub(super) fn into_words(mut self, gate: &Gate, conversation: &Conversation) -> GateReply {
        let mut reply = GateReply::pass();
        if self.sends_back() {
            reply.ruling = Ruling::SendBack {
                feedback: self.feedback(gate),
            };
        }
        if !self.left_open.is_empty() {
            self.tell_of_open_findings(conversation);
        }
        if !self.for_user.is_empty() {
            reply.message = Some(self.for_user.join("\n"));
        }
        reply
    }

    fn feedback(&mut self, gate: &Gate) -> String {
        let mut seen: BTreeSet<FindingId> = BTreeSet::new();
        self.for_agent
            .retain(|thread| seen.insert(thread.finding.id.clone()));
        self.for_agent.sort_by_key(|thread| {
            let finding = &thread.finding;
            (
                finding.author != Author::Person,
                !thread.blocks(),
                finding.severity,
            )
        });
        let request = if self.person_objects {
            ACT_ON_COMMENTS
        } else {
            FIX_FINDINGS
        };
        format!("{OPENING} {request}\n\n{}", (gate.points)(&self.for_agent))
    }

    fn tell_of_open_findings(&mut self, conversation: &Conversation) {
        let cause = if conversation.send_backs >= MAX_SEND_BACKS {
            format!("the agent was sent back {MAX_SEND_BACKS} times")
        } else {
            "the agent has heard of this and left it as it is".to_owned()
        };
        let lines = first_few(self.left_open.iter().map(describe).collect());
        self.tell_user(&format!(
            "{cause}, so it is still open:\n- {}\n`pi-review status` has the details.",
            lines.join("\n- ")
        ));
    }
}

fn first_few(mut items: Vec<String>) -> Vec<String> {
    if items.len() > NAMES_LIMIT {
        let rest = text::count(items.len() - NAMES_LIMIT, "other");
        items.truncate(NAMES_LIMIT);
        items.push(format!("and {rest}"));
    }
    items
}

/// A finding on one line, with its place and its id.
fn describe(finding: &Finding) -> String {
    let description = finding.description.on_one_line();
    match finding.place() {
        Some(place) => format!("{place}: {description} (id {})", finding.id),
        None => format!("{description} (id {})", finding.id),
    }
}
