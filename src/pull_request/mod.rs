//! Holds the review of a range as a conversation on a GitHub pull request.
//!
//! What people said there goes into the log as statements, and the findings that we posted go to
//! the engine as earlier rounds. Its account of them is then posted. So the comments are all the
//! memory that the findings need, but no comment ever counts as a review.

mod comments;
mod gh;
mod post;
mod read;

use crate::account::Thread;
use crate::base::error::Result;
use crate::base::ids::{self, FindingId};
use crate::branch::range;
use crate::git::Repo;
use crate::masked;
use crate::masked::Masked;
use crate::record::{Act, Actor, Dispute, Extent, Statement};
use crate::review::{Outcome, Question, Recalled, Review};
use crate::standing::findings::Findings;
use crate::store::log::{Fact, LogWriter};
use crate::verdict::Author;
use comments::{Costs, Summary};
use gh::Gh;
use post::Posting;
use read::{Conversation, ON_PULL_REQUEST, Posted, Pull};

/// The reviewer is sent no more than this of the replies to one finding.
const MAX_REPLY_BYTES: usize = 16_000;

/// One run's reviews of a pull request, each of which builds on those before it.
struct Rounds<'a> {
    repo: &'a Repo,
    /// It recalls every finding, as the last round left it.
    review: Review<'a>,
    /// Of this run and of all earlier ones.
    costs: Costs,
}

pub(crate) fn review(repo: &Repo, review: &Review, number: u32) -> Result<Outcome> {
    let gh = Gh::default();
    // Without the threads, a pass would take no account of the findings that are open in them.
    let conversation = read::conversation(&gh, number).map_err(|mut error| {
        let hint = "Check the number, and that GH_TOKEN is set or `gh auth status` passes.";
        error.hint.get_or_insert(hint.into());
        error.context(format_args!("cannot read pull request {number}"))
    })?;
    let mut rounds = Rounds::after(&conversation, repo, review)?;
    // An answer that cannot be posted would be paid for again by the next run.
    let questions = if ends_at_head(review, &conversation.pull) {
        rounds.questions(&conversation)
    } else {
        Vec::new()
    };
    let mut outcome = rounds.run(questions)?;

    let objection = rounds.post(&gh, &conversation, &outcome).unwrap_or_else(|error| {
        Some(format!(
            "Not everything was posted to pull request {number}: {}. The verdict stands. See that \
             the token has `pull-requests: write`, and run this again to post what is missing.",
            error.cause()
        ))
    });
    outcome.notices.extend(conversation.notices);
    outcome
        .notices
        .extend(objection.as_deref().map(Masked::line));
    Ok(outcome)
}

fn ends_at_head(review: &Review, pull: &Pull) -> bool {
    let tip = review.change.commits.last();
    tip.is_some_and(|tip| tip.id == pull.head.sha)
}

impl<'a> Rounds<'a> {
    /// Takes the conversation's statements into the log, and recalls its findings.
    fn after(conversation: &Conversation, repo: &'a Repo, review: &Review<'a>) -> Result<Self> {
        review.store.create()?;
        let mut writer = review.store.log_writer()?;
        writer.log.ignore_notes();
        let mut facts = Vec::new();
        for posted in &conversation.posted {
            for statement in new_statements(posted, &mut writer) {
                let dispute = Dispute::new(posted.thread.finding.clone(), statement);
                facts.push(Fact::Dispute(Box::new(dispute)));
            }
        }
        writer.append(facts)?;

        let findings = Findings::new(Some(repo), writer.finish()?);
        let mut threads = Vec::new();
        for posted in &conversation.posted {
            threads.push(Thread {
                statements: findings.thread_of(&posted.thread.finding)?.statements,
                ..posted.thread.clone()
            });
        }
        let summary = conversation.summary.as_ref().map(|(_, it)| it.clone());
        let Summary { time, costs, .. } = summary.unwrap_or_default();
        let review = Review {
            recalled: Recalled { threads, time },
            ..review.clone()
        };
        Ok(Self {
            repo,
            review,
            costs,
        })
    }

    /// One for each finding with replies that the reviewer has yet to hear, and could rule on.
    fn questions(&self, conversation: &Conversation) -> Vec<Question> {
        let globs = &self.review.rules.settings.globs;
        let mut questions = Vec::new();
        for thread in self.open() {
            let finding = &thread.finding;
            let is_excluded = finding.file.as_ref().is_some_and(|it| globs.excludes(it));
            if let Some(posted) = conversation.find(&finding.id)
                && let Some(reply) = unheard(thread, &posted.replies)
                && finding.author == Author::Model
                && !is_excluded
            {
                questions.push(Question {
                    findings: vec![finding.id.clone()],
                    reply: Some(reply),
                });
            }
        }
        questions
    }

    /// The answer to a question is a verdict on the whole change, but it rules on one finding. So
    /// new code is first reviewed with all of them, which may also leave nothing to answer.
    fn run(&mut self, mut questions: Vec<Question>) -> Result<Outcome> {
        let tree = &self.review.change.tree;
        let is_same_code = self.open().all(|it| it.finding.tree == *tree);
        let first = questions.pop_if(|_| is_same_code);
        let mut outcome = self.round(first)?;
        for question in questions {
            let is_open = self.open().any(|it| it.finding.id == question.findings[0]);
            if !is_open || outcome.extent == Extent::Partial {
                continue;
            }
            match self.round(Some(question)) {
                Ok(next) => outcome = followed_by(&outcome, next),
                // What has been paid for so far is still worth posting.
                Err(error) => {
                    let notice = format!("A reply is not answered yet: {}", error.cause());
                    outcome.notices.push(Masked::line(&notice));
                    break;
                }
            }
        }
        Ok(outcome)
    }

    fn round(&mut self, question: Option<Question>) -> Result<Outcome> {
        self.review.question = question;
        let outcome = range::review(self.repo, &self.review)?;
        let recalled = &mut self.review.recalled;
        recalled.time = outcome.time;
        // A finding about older code is not this pull request's.
        let threads = outcome.account.threads.iter();
        for thread in threads.filter(|it| !it.finding.inherited) {
            let mut known = recalled.threads.iter_mut();
            match known.find(|it| it.finding.id == thread.finding.id) {
                Some(known) => known.clone_from(thread),
                None if thread.is_open() => recalled.threads.push(thread.clone()),
                None => {}
            }
        }
        for expense in &outcome.account.effort.expenses {
            self.costs.add(expense);
        }
        Ok(outcome)
    }

    fn open(&self) -> impl Iterator<Item = &Thread> {
        let threads = self.review.recalled.threads.iter();
        threads.filter(|it| it.is_open())
    }

    /// Gives the reason if nothing is to be posted.
    fn post(
        &self,
        gh: &Gh,
        conversation: &Conversation,
        outcome: &Outcome,
    ) -> Result<Option<String>> {
        self.review.watcher.activity("posting the review".into());
        let now = Pull::read(gh, conversation.pull.number)?;
        for pull in [&conversation.pull, &now] {
            if !ends_at_head(&self.review, pull) {
                let (number, head) = (pull.number, ids::short(&pull.head.sha, 10));
                return Ok(Some(format!(
                    "Nothing was posted, since the head of pull request {number} is {head}. Review \
                     a range that ends there."
                )));
            }
        }
        let posting = Posting { gh, conversation };
        posting.post(&self.review.recalled.threads, outcome, &self.costs)?;
        Ok(None)
    }
}

/// What the log must be told for it to agree with the pull request on a finding.
fn new_statements(posted: &Posted, writer: &mut LogWriter) -> Vec<Statement> {
    let logged = statements_on(posted.id(), writer);
    let mut new = posted.thread.statements.clone();
    for old in &logged {
        new.retain(|it| (it.act, it.time) != (old.act, old.time));
    }

    let last_word = logged
        .iter()
        .rfind(|it| matches!(it.act, Act::Dismissed | Act::Reopened));
    let standing = last_word.filter(|it| it.act == Act::Dismissed);
    match (&posted.dismissal, standing) {
        (Some(dismissal), _) if standing.is_none_or(|it| it.by != dismissal.by) => {
            new.push(Statement {
                time: writer.next_time(),
                ..dismissal.clone()
            });
        }
        // The thread has been opened again, or nothing shows any longer who may resolve it.
        (None, Some(old)) if old.text.starts_with(ON_PULL_REQUEST) && posted.thread.is_open() => {
            new.push(Statement {
                act: Act::Reopened,
                by: Actor::default(),
                text: Masked::default(),
                time: writer.next_time(),
            });
        }
        _ => {}
    }
    new
}

fn statements_on(id: &FindingId, writer: &LogWriter) -> Vec<Statement> {
    let disputes = writer.log.disputes().iter();
    let own = disputes.filter(|it| it.finding.id == *id);
    own.map(|it| it.statement.clone()).collect()
}

/// The replies that came after the last one that was heard, as one. It has the time of the newest.
fn unheard(thread: &Thread, replies: &[Statement]) -> Option<Statement> {
    let heard = thread.replies().map(|it| it.time).max();
    let mut new: Vec<&Statement> = replies.iter().collect();
    new.retain(|it| Some(it.time) > heard);
    let texts = new.iter().map(|it| masked!("{}: {}", it.by.name, it.text));
    Some(Statement {
        text: Masked::join(texts, "\n\n").shortened(MAX_REPLY_BYTES),
        ..(*new.last()?).clone()
    })
}

/// The later outcome, with what both have taken.
fn followed_by(earlier: &Outcome, mut later: Outcome) -> Outcome {
    if !earlier.was_free() {
        later.account.effort.usage += earlier.account.effort.usage;
        later.account.effort.seconds += earlier.account.effort.seconds;
    }
    later
}
