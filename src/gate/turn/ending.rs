//! The end of a turn: has its work reviewed, and then sends the agent back or lets it stop.

use std::collections::BTreeSet;

use super::running::TurnPhase;
use super::work::TurnStep;
use super::{open_all, update_work};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::ids::FindingId;
use crate::base::text;
use crate::change::{Change, ChangeSource};
use crate::config::Per;
use crate::gate::conversation::Conversation;
use crate::gate::event::{AgentSession, GateReply, Ruling};
use crate::gate::state_file::CallLock;
use crate::gate::{Gate, release};
use crate::git::Repo;
use crate::masked::Masked;
use crate::plan::rules::Rules;
use crate::record::{Record, ReviewStatus};
use crate::store::Store;
use crate::verdict::Finding;

/// Two models can argue for ever, so after this many returns the user is told instead.
const MAX_SEND_BACKS: u32 = 3;
/// How many files a message names before it only counts them.
const NAMES_LIMIT: usize = 5;

// The model is told to treat relayed words as data, so each of these is the hook's own request.
const FIX_FINDINGS: &str = "The code review of your changes found faults. Fix them before you \
                            finish. If a finding is wrong, tell the user why.";
const ACT_ON_COMMENTS: &str = "Your changes were reviewed. Act on the comments below before you \
                               finish.";
const FIX_BACKGROUND_FINDINGS: &str = "The review of recent commits on this branch found faults \
                                       that will block the push. Fix them before you finish. If \
                                       a finding is wrong, tell the user why.";

/// What the reviews at the end of one turn add up to. A turn can span several worktrees.
struct TurnEnding<'a> {
    gate: &'a Gate<'a>,
    session: &'a AgentSession,
    conversation: Conversation,
    for_agent: Vec<String>,
    for_user: Vec<String>,
    /// The AI, and not only a person, sends the agent back.
    ai_objects: bool,
    /// Some work goes into the next turn's review.
    carries_over: bool,
    /// The findings that the agent or the user is being told of.
    reported: BTreeSet<FindingId>,
}

pub fn end(gate: &Gate, session: &AgentSession) -> Result<GateReply> {
    let Some(_call) = CallLock::attempt(&session.id)? else {
        return Ok(GateReply::pass());
    };
    release::watch(Per::Turn);
    let conversation = Conversation::read(session)?;
    let repos = open_all(&conversation.worktrees);
    let mut ending = TurnEnding {
        gate,
        session,
        conversation,
        for_agent: Vec::new(),
        for_user: Vec::new(),
        ai_objects: false,
        carries_over: false,
        reported: BTreeSet::new(),
    };
    for repo in &repos {
        match ending.review_worktree(repo) {
            Ok(()) => {}
            Err(_) if release::is_released() => return Ok(GateReply::pass()),
            Err(error) => ending.report_failure(&error),
        }
    }
    ending.conclude(&repos)
}

impl TurnEnding<'_> {
    fn review_worktree(&mut self, repo: &Repo) -> Result<()> {
        let session = self.session;
        let is_revising = self.conversation.is_revising;
        let (step, hidden) = update_work(repo, |work| {
            let mut step = None;
            // A revision that changes nothing still has its findings to answer for.
            if work.pause_turn(repo, session, TurnPhase::Waiting)?
                && (is_revising || work.has_unreviewed_work(session))
            {
                step = work.step(repo, session)?;
            }
            Ok((step, work.take_hidden_files()))
        })?;
        self.report_unreviewed("untracked files that were not sent", hidden);
        if let Some(step) = step {
            self.review_step(repo, &step)?;
        }
        self.add_background_findings(repo)
    }

    fn review_step(&mut self, repo: &Repo, step: &TurnStep) -> Result<()> {
        let is_done_with = match self.run_review(repo, step) {
            Ok(record) => self.weigh(&record),
            Err(error) if error.kind == ErrorKind::Interrupted => return Err(error),
            Err(error) => {
                self.report_failure(&error);
                // Carried over, it would make every later turn too large as well.
                error.kind == ErrorKind::TooLarge
            }
        };
        self.carries_over |= !is_done_with;
        update_work(repo, |work| {
            if is_done_with {
                work.accept(step, self.session);
            } else {
                work.mark_reviewed(step);
            }
            Ok(())
        })
    }

    fn run_review(&self, repo: &Repo, step: &TurnStep) -> Result<Record> {
        let title = "the changes of a coding agent's turn".to_owned();
        let (base, tree) = (step.base.clone(), step.tree.clone());
        let mut change = Change::between(repo, ChangeSource::Worktree, title, base, tree)?;
        change.onto = step.onto.clone();
        change.intent = self
            .conversation
            .prompts
            .iter()
            .map(ToString::to_string)
            .collect();
        let rules = Rules::load(&change, &self.gate.user)?;
        let policy = self.gate.policy(&rules, self.session, &repo.root);
        let store = Store::of(Some(repo))?;
        let outcome = self.gate.review(&store, &change, &rules, &policy).run()?;
        Ok(outcome.record)
    }

    /// Decides who must hear of a review. Gives whether it approved the work.
    fn weigh(&mut self, record: &Record) -> bool {
        let judgement = &record.judgement;
        let feedback = (self.gate.feedback)(record);
        self.reported
            .extend(judgement.standing().map(|finding| finding.id.clone()));
        match record.status() {
            ReviewStatus::Approved | ReviewStatus::Rejected if judgement.by_person => {
                if judgement.standing().next().is_some() {
                    self.for_agent
                        .push(format!("{ACT_ON_COMMENTS}\n\n{feedback}"));
                }
            }
            ReviewStatus::Rejected => {
                let findings = judgement.blocking().map(describe).collect();
                self.object(format!("{FIX_FINDINGS}\n\n{feedback}"), findings);
            }
            ReviewStatus::Approved | ReviewStatus::NothingToReview => {}
            ReviewStatus::Closed => {
                let message = "pi-review: the page was closed, so this turn is not reviewed yet.";
                self.for_user.push(message.to_owned());
            }
            ReviewStatus::NotReviewed => {}
        }
        if let Some(failure) = &record.gaps.failure
            && !judgement.by_person
        {
            self.report_failure(&Error::new(failure.as_str()));
        }
        matches!(
            record.status(),
            ReviewStatus::Approved | ReviewStatus::NothingToReview
        )
    }

    fn add_background_findings(&mut self, repo: &Repo) -> Result<()> {
        let store = Store::of(Some(repo))?;
        let name = store.ledger_name(Some(repo), &store.branch)?;
        let branch = store.branch_state(&name)?;
        let mut findings = Vec::new();
        for entry in branch.ledger.open() {
            let id = &entry.finding.id;
            let is_known = self.reported.contains(id) || self.conversation.delivered.contains(id);
            if entry.blocks && branch.unannounced.contains(id) && !is_known {
                findings.push(describe(&entry.finding));
                self.reported.insert(id.clone());
            }
        }
        if !findings.is_empty() {
            let list = findings.join("\n- ");
            self.object(format!("{FIX_BACKGROUND_FINDINGS}\n\n- {list}"), findings);
        }
        Ok(())
    }

    /// Sends the agent back with `feedback` or, once it has had its tries, tells the user.
    fn object(&mut self, feedback: String, findings: Vec<String>) {
        if self.conversation.send_backs < MAX_SEND_BACKS {
            self.for_agent.push(feedback);
            self.ai_objects = true;
            return;
        }
        self.for_user.push(format!(
            "pi-review: the agent was sent back {MAX_SEND_BACKS} times, and this is still open:\n\
             - {}\n`pi-review status` has the details.",
            findings.join("\n- ")
        ));
    }

    fn report_failure(&mut self, error: &Error) {
        self.for_user.extend(GateReply::unreviewed(error).message);
    }

    fn report_unreviewed(&mut self, what: &str, paths: impl IntoIterator<Item = String>) {
        let paths: Vec<String> = paths.into_iter().collect();
        if paths.is_empty() {
            return;
        }
        let named = paths.iter().take(NAMES_LIMIT);
        let mut list = Masked::join(named.map(|path| Masked::line(path)), ", ").to_string();
        if paths.len() > NAMES_LIMIT {
            list += &format!(" and {}", text::count(paths.len() - NAMES_LIMIT, "other"));
        }
        self.for_user
            .push(format!("pi-review: the agent wrote {what}: {list}"));
    }

    fn conclude(mut self, repos: &[Repo]) -> Result<GateReply> {
        let outside = std::mem::take(&mut self.conversation.outside);
        let outside = outside.iter().map(|file| file.display().to_string());
        self.report_unreviewed("outside its repository, which is not reviewed", outside);

        let is_sent_back = !self.for_agent.is_empty();
        for repo in repos {
            update_work(repo, |work| {
                if is_sent_back {
                    return work.start_turn(repo, self.session);
                }
                work.end_turn(self.session);
                Ok(())
            })?;
        }
        Conversation::update(self.session, |conversation| {
            conversation.outside.clear();
            conversation.delivered.extend(self.reported);
            conversation.is_revising = is_sent_back;
            conversation.carries_over = is_sent_back || self.carries_over;
            if !is_sent_back {
                conversation.worktrees.clear();
                conversation.send_backs = 0;
            } else if self.ai_objects {
                conversation.send_backs += 1;
            }
        })?;

        let mut reply = GateReply::pass();
        if is_sent_back {
            let feedback = self.for_agent.join("\n\n");
            reply.ruling = Ruling::SendBack { feedback };
        }
        if !self.for_user.is_empty() {
            reply.message = Some(self.for_user.join("\n"));
        }
        Ok(reply)
    }
}

/// A finding on one line, with its place and its id.
fn describe(finding: &Finding) -> String {
    let description = finding.description.on_one_line();
    match finding.place() {
        Some(place) => format!("{place}: {description} (id {})", finding.id),
        None => format!("{description} (id {})", finding.id),
    }
}
