//! The end of a turn: has its commits and then its uncommitted changes reviewed, and sends the
//! agent back or lets it stop.

use std::collections::HashSet;

use super::reply::TurnReply;
use super::running::TurnPhase;
use super::work::{AgentWork, TurnStep};
use super::{join, open_all};
use crate::account::{ReviewStatus, Thread};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::ids::{self, FindingId};
use crate::branch::Project;
use crate::branch::due::TurnTerms;
use crate::change::{Change, ChangeSource};
use crate::config::{BlockAt, Layer, Reviewer};
use crate::gate::conversation::Conversation;
use crate::gate::event::{AgentSession, GateReply, TurnEnd};
use crate::gate::state_file::CallLock;
use crate::gate::{Gate, person_for, release};
use crate::git::Repo;
use crate::git::objects::Commit;
use crate::masked;
use crate::masked::Masked;
use crate::plan::rules::{Rules, committed_settings, exclusions};
use crate::record::Subject;
use crate::review::Outcome;
use crate::store::Store;
use crate::verdict::Author;

/// The page shows this many bytes of what the agent answered.
const ANSWER_BYTES_LIMIT: usize = 4000;

struct TurnEnding<'a> {
    gate: &'a Gate<'a>,
    session: &'a AgentSession,
    end: &'a TurnEnd,
    conversation: Conversation,
    reply: TurnReply,
    /// Some work goes into the next turn's review.
    carries_over: bool,
}

/// What a turn did in one worktree.
#[derive(Default)]
struct TurnWork {
    commits: Vec<Commit>,
    step: Option<TurnStep>,
    /// The user's private files, which the commits may hold.
    withheld: Vec<String>,
    /// The patterns that the settings file had before the agent could change or hide it.
    exclusions: Vec<Layer>,
}

/// What the reviews of a turn's commits, or of its step, came to.
#[derive(Default)]
struct Judgement {
    /// What is open, unless a person has just decided on it.
    open: Vec<Thread>,
    /// The earlier findings that these reviews ended.
    closed: HashSet<FindingId>,
    is_rejected: bool,
    /// Nobody has decided, and the next turn may get a decision.
    is_undecided: bool,
}

pub(crate) fn end(gate: &Gate, session: &AgentSession, end: &TurnEnd) -> Result<GateReply> {
    let Some(_call) = CallLock::attempt(&session.id)? else {
        return Ok(GateReply::pass());
    };
    release::watch(gate.switched_per);
    join_present_checkout(session)?;
    let conversation = Conversation::read(session)?;
    let repos = open_all(&conversation.worktrees);
    let mut ending = TurnEnding {
        gate,
        session,
        end,
        conversation,
        reply: TurnReply::default(),
        carries_over: false,
    };
    let mut reviewed = Vec::new();
    for repo in &repos {
        match ending.review_worktree(repo) {
            Ok(()) => reviewed.push(repo),
            Err(_) if release::is_released() => return Ok(GateReply::pass()),
            Err(error) if error.kind == ErrorKind::Interrupted => return Err(error),
            Err(error) => ending.reply.tell_of_failure(&error),
        }
    }
    ending.conclude(&reviewed, reviewed.len() < repos.len())
}

/// The agent may have moved to another checkout, or made one, by the shell alone.
fn join_present_checkout(session: &AgentSession) -> Result<()> {
    match session.checkout()? {
        Some(repo) => join(&repo, session),
        None => Ok(()),
    }
}

impl TurnEnding<'_> {
    fn review_worktree(&mut self, repo: &Repo) -> Result<()> {
        let work = self.collect_work(repo)?;
        let store = Store::of(Some(repo))?;
        let project = Project {
            repo,
            store: &store,
            user: &self.gate.user,
        };
        let mut of_commits = Judgement::default();
        if !work.commits.is_empty() {
            of_commits = self.review_commits(&project, &work)?;
        }
        let mut of_step = Judgement::default();
        if let Some(step) = &work.step {
            let outcome = self.review_step(&project, step, &work);
            self.weigh(outcome, &mut of_step)?;
        }

        // A fix need not be committed yet, but it takes no credential out of a commit.
        of_commits.open.retain(|Thread { finding, .. }| {
            finding.author == Author::Scanner || !of_step.closed.contains(&finding.id)
        });
        let commits_block = of_commits.open.iter().any(Thread::blocks);
        let mut open = [of_step.open, of_commits.open].concat();
        if self.gate.reviewer() == Reviewer::Ai {
            let news = self.news_of_branch(&project)?;
            open.extend(
                news.into_iter()
                    .filter(|it| !of_step.closed.contains(&it.finding.id)),
            );
        }
        let mut seen = HashSet::new();
        open.retain(|thread| seen.insert(thread.finding.id.clone()));
        let is_sent_back = self.reply.object(&self.conversation, &work.version(), open);

        let step_stays = of_step.is_rejected || of_step.is_undecided;
        let commits_stay = of_commits.is_undecided
            || (commits_block && is_sent_back)
            || (self.gate.reviewer() != Reviewer::Ai && (of_commits.is_rejected || step_stays));
        self.carries_over |= step_stays || commits_stay;
        AgentWork::update(repo, |state| {
            if !commits_stay {
                state.accept_commits(&work.commits);
            }
            match &work.step {
                // While the commits are still being fixed, the step may hold some of their fixes.
                Some(step) if step_stays || (commits_block && is_sent_back) => {
                    state.mark_reviewed(step)
                }
                Some(step) => state.accept(step, self.session),
                None => {}
            }
            Ok(())
        })
    }

    fn collect_work(&mut self, repo: &Repo) -> Result<TurnWork> {
        let (session, is_revising) = (self.session, self.conversation.is_revising);
        let (work, hidden, has_stashed) = AgentWork::update(repo, |state| {
            let mut work = TurnWork::default();
            if state.pause_turn(repo, session, TurnPhase::Waiting)? {
                work.commits = state.commits(repo, session)?;
                work.withheld = state.withheld_files();
                work.exclusions = state.exclusions.found.clone();
                // A revision that changes nothing still has its findings to answer for.
                if is_revising || state.has_unreviewed_work(session) {
                    work.step = state.step(repo, session)?;
                }
            }
            Ok((
                work,
                state.take_hidden_files(),
                std::mem::take(&mut state.has_stashed),
            ))
        })?;
        self.reply.tell_of_files(
            "the agent wrote or committed private files, which were not sent",
            hidden,
        );
        if has_stashed {
            self.reply
                .tell_user("the agent left changes in the stash, which is not reviewed.");
        }
        Ok(work)
    }

    fn review_commits(&mut self, project: &Project, work: &TurnWork) -> Result<Judgement> {
        let person = person_for(self.session, &project.repo.root);
        let terms = TurnTerms {
            prompts: self.prompts(),
            withheld: &work.withheld,
            person_decides: self.gate.reviewer() != Reviewer::Ai,
            has_uncommitted: work.step.is_some(),
            adapt: &|rules, change| self.adapt(rules, change, work),
        };
        let reviewed = project.review_turn(&work.commits, &terms, self.gate.watcher, &person)?;
        let mut judgement = Judgement::default();
        for outcome in reviewed.outcomes {
            self.weigh(outcome, &mut judgement)?;
        }
        // A later commit may have fixed what the review of an earlier one found.
        judgement
            .open
            .retain(|it| !reviewed.closed.contains(&it.finding.id));
        if self.gate.reviewer() == Reviewer::Ai {
            judgement.open.extend(reviewed.blocking);
        }
        Ok(judgement)
    }

    fn review_step(&self, project: &Project, step: &TurnStep, work: &TurnWork) -> Result<Outcome> {
        let repo = project.repo;
        let title = "the changes of a coding agent's turn".to_owned();
        let (base, tree) = (step.base.clone(), step.tree.clone());
        let mut change = Change::between(repo, ChangeSource::Worktree, title, base, tree)?;
        change.onto = step.onto.clone();
        change.intent = self.prompts();
        let mut rules = Rules::load(&change, &self.gate.user)?;
        self.adapt(&mut rules, &change, work)?;
        let person = person_for(self.session, &repo.root);
        self.gate
            .review(project.store, &change, &rules, Subject::Turn, &person)
            .run()
    }

    fn prompts(&self) -> Vec<String> {
        let prompts = self.conversation.prompts.iter();
        prompts.map(ToString::to_string).collect()
    }

    /// Makes the rules those of this turn.
    fn adapt(&self, rules: &mut Rules, change: &Change, work: &TurnWork) -> Result<()> {
        rules.settings = exclusions::add_those_of_turn(&rules.settings, change, &work.exclusions)?;
        Gate::assign(rules, self.gate.reviewer());
        // A person who has sent the agent back is shown what it answered.
        if let Some(answer) = &self.end.answer
            && self.conversation.is_revising
        {
            let answer = Masked::prose(answer.trim()).shortened(ANSWER_BYTES_LIMIT);
            rules.notices.push(masked!("The agent answers: {}", answer));
        }
        Ok(())
    }

    /// Adds one review to a judgement, and passes on what need not wait for the others.
    fn weigh(&mut self, outcome: Result<Outcome>, judgement: &mut Judgement) -> Result<()> {
        let outcome = match outcome {
            Ok(outcome) => outcome,
            Err(error) if error.kind == ErrorKind::Interrupted => return Err(error),
            Err(error) => {
                self.reply.tell_of_failure(&error);
                // Carried over, such work would fail every later turn as well.
                let is_lasting =
                    matches!(error.kind, ErrorKind::TooLarge | ErrorKind::SelfExcluded);
                judgement.is_undecided |= !is_lasting;
                return Ok(());
            }
        };
        let account = &outcome.account;
        let closed = account.threads.iter().filter(|thread| !thread.is_open());
        judgement
            .closed
            .extend(closed.map(|thread| thread.finding.id.clone()));
        if !account.by_person {
            judgement.open.extend(account.standing().cloned());
        } else if !outcome.was_free() {
            self.reply
                .pass_on_comments(account.to_act_on().cloned().collect());
        }
        match account.status {
            ReviewStatus::Approved | ReviewStatus::NothingToReview => {}
            ReviewStatus::Rejected => judgement.is_rejected = true,
            ReviewStatus::NotReviewed => judgement.is_undecided = true,
            ReviewStatus::Closed => {
                judgement.is_undecided = true;
                self.reply
                    .tell_user("the page was closed, so this turn is not reviewed yet.");
            }
        }
        if let Some(failure) = &account.gaps.failure
            && !account.by_person
        {
            self.reply.tell_of_failure(&Error::new(failure.as_str()));
        }
        Ok(())
    }

    /// With `block-at = "push"`, whatever would block the push and is new to the agent.
    fn news_of_branch(&self, project: &Project) -> Result<Vec<Thread>> {
        // Most turns have nothing to hand over, and this spares them any further git command.
        if !project.store.log()?.has_findings()
            || committed_settings(project.repo, project.user)?.block_at != BlockAt::Push
        {
            return Ok(Vec::new());
        }
        let Some((_, open)) = project.open_anywhere(&[])? else {
            return Ok(Vec::new());
        };
        let mut threads: Vec<Thread> = open.into_iter().map(|followed| followed.thread).collect();
        threads.retain(Thread::blocks);
        project.note_shown(&threads.iter().map(|it| &it.finding.id).collect())?;
        threads.retain(|it| !self.conversation.delivered.contains(&it.finding.id));
        Ok(threads)
    }

    /// Where the gate has failed the turn stays as it is, so that the next hook finds its work.
    fn conclude(mut self, reviewed: &[&Repo], has_failed: bool) -> Result<GateReply> {
        let outside = std::mem::take(&mut self.conversation.outside);
        self.reply.tell_of_files(
            "the agent wrote outside its repository, which is not reviewed",
            outside.iter().map(|file| file.display().to_string()),
        );

        let is_sent_back = self.reply.sends_back();
        let lingers = self.end.lingers || has_failed;
        for repo in reviewed {
            AgentWork::update(repo, |work| {
                if is_sent_back {
                    return work.start_turn(repo, self.session, false);
                }
                work.end_turn(self.session, self.end.lingers);
                Ok(())
            })?;
        }
        Conversation::update(self.session, |conversation| {
            conversation.outside.clear();
            conversation.is_running = is_sent_back;
            self.reply.remember_in(conversation);
            conversation.carries_over = is_sent_back || lingers || self.carries_over;
            if !is_sent_back && !lingers {
                conversation.worktrees.clear();
            }
        })?;
        Ok(self.reply.into_words(self.gate, &self.conversation))
    }
}

impl TurnWork {
    /// The same for the same content, however it was committed.
    fn version(&self) -> String {
        let trees = self.commits.iter().map(|commit| &commit.tree);
        let mut trees: Vec<_> = trees
            .chain(self.step.iter().map(|step| &step.tree))
            .collect();
        trees.sort();
        ids::digest(trees.iter().map(|tree| tree.as_str()))
    }
}
