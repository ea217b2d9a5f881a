//! The end of a turn: has its work reviewed, and then sends the agent back or lets it stop.

use std::collections::BTreeSet;

use super::running::TurnPhase;
use super::work::TurnStep;
use super::{open_all, update_work};
use crate::account::{ReviewStatus, Thread};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::ids::FindingId;
use crate::base::text;
use crate::branch::Project;
use crate::change::{Change, ChangeSource};
use crate::config::{BlockAt, Per};
use crate::gate::conversation::Conversation;
use crate::gate::event::{AgentSession, GateReply, Ruling};
use crate::gate::state_file::CallLock;
use crate::gate::{Gate, person_for, release};
use crate::git::Repo;
use crate::masked::Masked;
use crate::plan::rules::{Rules, committed_settings};
use crate::record::Subject;
use crate::review::Outcome;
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

pub(crate) fn end(gate: &Gate, session: &AgentSession) -> Result<GateReply> {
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
        let (step, has_moved_head, hidden) = update_work(repo, |work| {
            let has_turn = work.pause_turn(repo, session, TurnPhase::Waiting)?;
            let mut step = None;
            // A revision that changes nothing still has its findings to answer for.
            if has_turn && (is_revising || work.has_unreviewed_work(session)) {
                step = work.step(repo, session)?;
            }
            Ok((step, work.has_moved_head(session), work.take_hidden_files()))
        })?;
        self.report_unreviewed("untracked files that were not sent", hidden);

        let store = Store::of(Some(repo))?;
        let project = Project {
            repo,
            store: &store,
            user: &self.gate.user,
        };
        // The agent's commits may be under review in the background, which then covers its turn.
        if has_moved_head && let Some(head) = repo.commit("HEAD")? {
            match project.finish_waiting(&head.id, &store.branch, self.gate.watcher) {
                Ok(()) => {}
                Err(error) if error.kind == ErrorKind::Interrupted => return Err(error),
                Err(error) => self.report_failure(&error),
            }
        }
        if let Some(step) = step {
            self.review_step(&project, &step)?;
        }
        self.add_background_findings(&project)
    }

    fn review_step(&mut self, project: &Project, step: &TurnStep) -> Result<()> {
        let is_done_with = match self.run_review(project, step) {
            Ok(outcome) => self.weigh(&outcome),
            Err(error) if error.kind == ErrorKind::Interrupted => return Err(error),
            Err(error) => {
                self.report_failure(&error);
                // Carried over, it would make every later turn too large as well.
                error.kind == ErrorKind::TooLarge
            }
        };
        self.carries_over |= !is_done_with;
        update_work(project.repo, |work| {
            if is_done_with {
                work.accept(step, self.session);
            } else {
                work.mark_reviewed(step);
            }
            Ok(())
        })
    }

    fn run_review(&self, project: &Project, step: &TurnStep) -> Result<Outcome> {
        let repo = project.repo;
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
        let mut rules = Rules::load(&change, &self.gate.user)?;
        Gate::assign(&mut rules, self.gate.reviewer());
        let person = person_for(self.session, &repo.root);
        self.gate
            .review(project.store, &change, &rules, Subject::Turn, &person)
            .run()
    }

    /// Decides who must hear of a review. Gives whether it approved the work.
    fn weigh(&mut self, outcome: &Outcome) -> bool {
        let account = &outcome.account;
        let feedback = (self.gate.feedback)(outcome);
        self.reported
            .extend(account.standing().map(|thread| thread.finding.id.clone()));
        match outcome.account.status {
            ReviewStatus::Approved | ReviewStatus::Rejected if account.by_person => {
                if account.standing().next().is_some() {
                    self.for_agent
                        .push(format!("{ACT_ON_COMMENTS}\n\n{feedback}"));
                }
            }
            ReviewStatus::Rejected => {
                let findings: Vec<&Finding> = account.blocking().collect();
                self.object(format!("{FIX_FINDINGS}\n\n{feedback}"), &findings);
            }
            ReviewStatus::Approved | ReviewStatus::NothingToReview => {}
            ReviewStatus::Closed => {
                let message = "pi-review: the page was closed, so this turn is not reviewed yet.";
                self.for_user.push(message.to_owned());
            }
            ReviewStatus::NotReviewed => {}
        }
        if let Some(failure) = &outcome.account.gaps.failure
            && !account.by_person
        {
            self.report_failure(&Error::new(failure.as_str()));
        }
        matches!(
            outcome.account.status,
            ReviewStatus::Approved | ReviewStatus::NothingToReview
        )
    }

    /// With `block-at = "push"`, hands the agent whatever would block the push and is new to it.
    fn add_background_findings(&mut self, project: &Project) -> Result<()> {
        // Most turns have nothing to hand over, and this spares them any further git command.
        if !project.store.log()?.has_findings()
            || committed_settings(project.repo, project.user)?.block_at != BlockAt::Push
        {
            return Ok(());
        }
        let Some((_, open)) = project.open_anywhere(&[])? else {
            return Ok(());
        };
        let mut threads: Vec<Thread> = open.into_iter().map(|followed| followed.thread).collect();
        project.note_shown(
            &threads
                .iter()
                .filter(|it| it.blocks())
                .map(|it| &it.finding.id)
                .collect(),
        )?;
        threads.retain(|thread| self.is_news(thread));
        if threads.is_empty() {
            return Ok(());
        }
        let findings: Vec<&Finding> = threads.iter().map(|thread| &thread.finding).collect();
        self.reported
            .extend(findings.iter().map(|finding| finding.id.clone()));
        let points = (self.gate.points)(&findings);
        self.object(format!("{FIX_BACKGROUND_FINDINGS}\n\n{points}"), &findings);
        Ok(())
    }

    fn is_news(&self, thread: &Thread) -> bool {
        let id = &thread.finding.id;
        thread.blocks() && !self.reported.contains(id) && !self.conversation.delivered.contains(id)
    }

    /// Sends the agent back with `feedback` or, once it has had its tries, tells the user.
    fn object(&mut self, feedback: String, findings: &[&Finding]) {
        if self.conversation.send_backs < MAX_SEND_BACKS {
            self.for_agent.push(feedback);
            self.ai_objects = true;
            return;
        }
        let lines: Vec<String> = findings.iter().copied().map(describe).collect();
        self.for_user.push(format!(
            "pi-review: the agent was sent back {MAX_SEND_BACKS} times, and this is still open:\n\
             - {}\n`pi-review status` has the details.",
            lines.join("\n- ")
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
