//! Answers the extension during one run: what may be sent, what the tools show, and when to stop.

use std::collections::{HashMap, HashSet};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use serde_json::Value;
use tracing::debug;

use super::command::{self, Pi};
use super::decision::{self, BadDecision};
use super::model::ModelSelection;
use super::protocol::{Admission, Question, RelayAnswer, RequestFailure, TurnReport};
use super::session::Checkpoint;
use super::throttle::Permit;
use super::window::{self, BYTES_PER_TOKEN, WindowUse};
use crate::base::error::Error;
use crate::masked::Masked;
use crate::plan::view::View;
use crate::prompt::mark;
use crate::tools::Toolbox;

/// What ends a run early, and who hears of its progress.
pub(crate) struct RunControl<'a> {
    pub deadline: Instant,
    pub cancelled: &'a (dyn Fn() -> bool + Sync),
    pub activity: &'a (dyn Fn(String) + Sync),
    /// This is set once pi's answers are no longer wanted.
    pub is_over: AtomicBool,
}

impl RunControl<'_> {
    /// Whether work on one of the extension's questions should be given up.
    pub(crate) fn must_stop(&self) -> bool {
        self.is_over.load(Ordering::Relaxed) || (self.cancelled)()
    }
}

const MAX_TURNS: u32 = 50;
/// How many turns the model has once it is told to stop looking around.
const TURNS_TO_DECIDE: u32 = 2;
/// How many decisions may be cut or malformed before we give up.
const MAX_BAD_DECISIONS: u32 = 3;
/// A model that has the mark needs one reminder at most, and one that lacks it cannot be helped.
const MAX_UNMARKED: u32 = 2;
/// In how many turns the same call may fail.
const MAX_SAME_FAILURES: usize = 3;
/// How often in a row we wait as a provider asks before we give up.
const MAX_WAITS: u32 = 8;
/// With less room than this, a tool has nothing useful to show.
const SMALLEST_TOOL_ANSWER_BYTES: usize = 1000;

const DECIDE_NOW: &str = "Decide now with what you have read: call submit_review_decision.";
const REMINDER: &str = "That is not a decision yet. Call submit_review_decision now.";
const BE_BRIEF: &str = "Your answer was cut off at the output limit. Call submit_review_decision \
    now, with the gravest findings first and one sentence for each.";
const ADD_MARK: &str = "Not recorded. Call it again, with `mark` copied from the `Mark:` line \
    that opens the latest diff.";
const ENDED: &str = "The review has ended.";

type Supervised = Result<RelayAnswer, StopReason>;

/// Why the supervisor ended a run.
pub(crate) enum StopReason {
    /// The prompt does not fit the window, and was not sent.
    DoesNotFit,
    /// pi did not bring back the session as we left it, and nothing was sent.
    SessionLost,
    /// The decisions lack the mark, so the diff may not have reached the model.
    Unmarked,
    /// The model keeps making this call, which fails.
    SameFailure(String),
    /// The server refused a request as too long, in these words.
    Overflow(String),
    BadDecisions,
    OutOfTurns(u32),
    Unreachable,
    /// The provider asks for a wait that would outlast the timeout.
    MustWait(Duration),
    ModelRefused(Error),
}

/// What a run came to, as far as the extension told.
#[derive(Default)]
pub(crate) struct Observations {
    pub stop: Option<StopReason>,
    /// `None` if the extension never asked to send the prompt.
    pub selection: Option<ModelSelection>,
    /// The mark of the latest diff that was sent.
    pub mark: String,
    pub window_use: WindowUse,
    /// The requests that the provider answered.
    pub turns: u32,
    /// Why the last request failed, if it did.
    pub failure: Option<RequestFailure>,
    pub last_bad_decision: Option<BadDecision>,
    /// The arguments of the bad decision that held the most findings.
    pub best_attempt: Value,
    pub last_words: String,
}

impl Observations {
    /// Whether the run ended with a decision that did not have the mark.
    pub(crate) fn lacks_mark(&self) -> bool {
        let is_models_doing = matches!(
            self.stop,
            None | Some(StopReason::Unmarked | StopReason::BadDecisions)
        );
        is_models_doing && self.last_bad_decision == Some(BadDecision::Unmarked)
    }
}

pub(crate) struct Supervisor<'a> {
    pi: &'a Pi,
    toolbox: Toolbox<'a>,
    control: &'a RunControl<'a>,
    is_resumed: bool,
    prompt_tokens: usize,
    /// This is held while a request is under way.
    permit: Option<Permit<'a>>,
    last_turn: u32,
    has_decided: bool,
    was_reminded: bool,
    /// The last reply ended at the output limit.
    was_cut: bool,
    bad_decisions: u32,
    unmarked_decisions: u32,
    /// For each call that has failed, the turns in which it did.
    failed_calls: HashMap<String, HashSet<u32>>,
    waits: u32,
    /// The last request failed in a way that is worth another try, even if pi gives up.
    should_resend: bool,
    pub seen: Observations,
}

impl<'a> Supervisor<'a> {
    pub(crate) fn new(
        pi: &'a Pi,
        view: &'a View<'a>,
        control: &'a RunControl<'a>,
        resumed: Option<&Checkpoint>,
        prompt: &str,
    ) -> Self {
        let mut seen = Observations::default();
        match resumed {
            Some(checkpoint) => {
                seen.window_use.tokens = checkpoint.tokens;
                seen.mark.clone_from(&checkpoint.mark);
            }
            None => seen.window_use.add(&pi.preamble()),
        }
        seen.window_use.add(prompt);
        if let Some(mark) = mark::of(prompt) {
            seen.mark = mark.to_string();
        }
        Self {
            pi,
            toolbox: Toolbox::new(view, prompt),
            control,
            is_resumed: resumed.is_some(),
            prompt_tokens: prompt.len() / BYTES_PER_TOKEN,
            permit: None,
            last_turn: MAX_TURNS,
            has_decided: false,
            was_reminded: false,
            was_cut: false,
            bad_decisions: 0,
            unmarked_decisions: 0,
            failed_calls: HashMap::new(),
            waits: 0,
            should_resend: false,
            seen,
        }
    }

    pub(crate) fn answer(&mut self, question: Question) -> RelayAnswer {
        if self.seen.stop.is_some() {
            return RelayAnswer::no(ENDED);
        }
        let answer = match question {
            Question::Admit(admission) => self.admit(*admission),
            Question::Request => self.allow_request(),
            Question::Turn(report) => self.end_turn(report),
            Question::Call { name, args } => Ok(self.call(&name, args)),
            Question::Failed { name, args } => Ok(self.count_failure(&name, &args)),
            Question::Stopping => Ok(self.prevent_stop()),
        };
        match answer {
            Ok(answer) => {
                // Whatever text the extension gets, it passes on to the model.
                self.seen.window_use.add(&answer.text);
                answer
            }
            Err(reason) => {
                self.seen.stop = Some(reason);
                self.permit = None;
                RelayAnswer::no(ENDED)
            }
        }
    }

    fn admit(&mut self, admission: Admission) -> Supervised {
        // Such a server often has one slot. A request that waited there would time out in pi, and
        // be sent again.
        if admission.is_self_hosted && !self.pi.settings.has_chosen_jobs() {
            self.pi.throttle.one_at_a_time();
        }
        let selection = self.seen.selection.insert(admission.selection);
        let used = &mut self.seen.window_use;
        used.window = self
            .pi
            .real_window(admission.window.filter(|&window| window > 0));
        used.tokens = used.tokens.max(admission.used_tokens + self.prompt_tokens);
        debug!(
            "pi picked {}, with a window of {:?} tokens for about {}",
            selection.name(),
            used.window,
            used.tokens
        );

        if self.is_resumed && (!admission.has_history || selection.departs_from_default()) {
            return Err(StopReason::SessionLost);
        }
        selection
            .require_chosen()
            .map_err(StopReason::ModelRefused)?;
        if !window::fits(used.tokens, used.window) {
            return Err(StopReason::DoesNotFit);
        }
        Ok(RelayAnswer::yes(""))
    }

    fn allow_request(&mut self) -> Supervised {
        if self.unmarked_decisions >= MAX_UNMARKED {
            return Err(StopReason::Unmarked);
        }
        if self.bad_decisions >= MAX_BAD_DECISIONS {
            return Err(StopReason::BadDecisions);
        }
        if self.seen.turns >= self.last_turn {
            return Err(StopReason::OutOfTurns(self.seen.turns));
        }
        for (call, turns) in &self.failed_calls {
            if turns.len() >= MAX_SAME_FAILURES {
                return Err(StopReason::SameFailure(call.clone()));
            }
        }
        // A permit that is still held would count against the new one.
        self.permit = None;
        self.permit = self.pi.throttle.acquire(&|| self.control.must_stop());
        Ok(RelayAnswer {
            ok: self.permit.is_some(),
            text: String::new(),
            answer_tokens: self.seen.window_use.tokens_for_answer(),
        })
    }

    fn end_turn(&mut self, report: TurnReport) -> Supervised {
        // The request counts as under way until its failure has been weighed.
        let _permit = self.permit.take();
        self.should_resend = false;
        self.was_cut = report.hit_output_limit;
        self.seen.failure.clone_from(&report.failure);
        if let Some(failure) = report.failure {
            self.weigh_failure(failure)?;
            return Ok(RelayAnswer::yes(""));
        }
        self.seen.turns += 1;
        self.waits = 0;
        if !report.text.trim().is_empty() {
            self.seen.last_words = report.text.trim().to_string();
        }
        self.check_counts(&report)?;

        let tools = command::tool_names();
        if report.hit_output_limit {
            self.count_bad_decision(BadDecision::Cut, report.broken_decision);
            return Ok(RelayAnswer::yes(BE_BRIEF));
        }
        if report.broken_decision.is_some() {
            self.count_bad_decision(BadDecision::NotJson, report.broken_decision);
        } else if let Some(name) = report.calls.first()
            && !report.calls.iter().any(|call| tools.contains(call))
        {
            let name = Masked::line(name).shortened(100).to_string();
            self.count_bad_decision(BadDecision::UnknownTool(name), None);
        }
        Ok(RelayAnswer::yes(""))
    }

    /// Fails if the server's counts show that its window was too small for this request.
    fn check_counts(&mut self, report: &TurnReport) -> Result<(), StopReason> {
        let used = &mut self.seen.window_use;
        if report.hit_output_limit && used.left_no_room(report.input_tokens, report.output_tokens) {
            let cause = format!("{} tokens left no room for the answer", report.input_tokens);
            return Err(StopReason::Overflow(cause));
        }
        used.record(report.input_tokens, report.output_tokens);
        Ok(())
    }

    fn weigh_failure(&mut self, failure: RequestFailure) -> Result<(), StopReason> {
        if failure.is_rate_limit() {
            return self.slow_down(failure.wait());
        }
        if failure.is_overflow {
            return Err(StopReason::Overflow(failure.message));
        }
        // A server that has answered before may only be restarting, so pi may go on trying it.
        if failure.is_unreachable() && self.seen.turns == 0 {
            return Err(StopReason::Unreachable);
        }
        if failure.is_malformed_call() {
            self.count_bad_decision(BadDecision::MalformedCall, None);
            self.should_resend = true;
        }
        Ok(())
    }

    /// Without a stated `wait`, pi's own few retries are all that the provider gets.
    fn slow_down(&mut self, wait: Option<Duration>) -> Result<(), StopReason> {
        let Some(wait) = wait else {
            self.pi.throttle.slow_down(Duration::ZERO);
            return Ok(());
        };
        self.waits += 1;
        let time_left = self
            .control
            .deadline
            .saturating_duration_since(Instant::now());
        if wait >= time_left || self.waits > MAX_WAITS {
            return Err(StopReason::MustWait(wait));
        }
        let seconds = wait.as_secs();
        (self.control.activity)(format!("waiting {seconds} s, as the provider asks"));
        self.pi.throttle.slow_down(wait);
        self.should_resend = true;
        Ok(())
    }

    fn count_bad_decision(&mut self, problem: BadDecision, args: Option<Value>) {
        debug!("a decision does not count: {problem}");
        self.bad_decisions += 1;
        let mut args = args.unwrap_or_default();
        if matches!(problem, BadDecision::Cut | BadDecision::NotJson) {
            args = decision::without_cut_value(args);
        }
        if decision::findings(&args).len() > decision::findings(&self.seen.best_attempt).len() {
            self.seen.best_attempt = args;
        }
        self.seen.last_bad_decision = Some(problem);
    }

    fn count_failure(&mut self, name: &str, args: &Value) -> RelayAnswer {
        let turns = self.failed_calls.entry(format!("{name} {args}"));
        turns.or_default().insert(self.seen.turns);
        RelayAnswer::yes("")
    }

    fn prevent_stop(&mut self) -> RelayAnswer {
        if self.should_resend {
            return RelayAnswer::yes("");
        }
        if self.has_decided || self.seen.failure.is_some() {
            return RelayAnswer::no("");
        }
        if self.was_cut {
            return RelayAnswer::yes(BE_BRIEF);
        }
        if self.was_reminded {
            return RelayAnswer::no("");
        }
        self.was_reminded = true;
        RelayAnswer::yes(REMINDER)
    }

    fn call(&mut self, name: &str, args: Value) -> RelayAnswer {
        if name != decision::TOOL {
            return self.look_up(name, &args);
        }
        match decision::read_marked(&args, &self.seen.mark) {
            Ok(_) => {
                self.has_decided = true;
                RelayAnswer::yes("Recorded.")
            }
            Err(BadDecision::Unmarked) => {
                self.unmarked_decisions += 1;
                self.count_bad_decision(BadDecision::Unmarked, Some(args));
                RelayAnswer::no(ADD_MARK)
            }
            Err(problem) => {
                let advice = format!("Not recorded: {problem}. Call it again, with go or no-go.");
                self.count_bad_decision(problem, Some(args));
                RelayAnswer::no(advice)
            }
        }
    }

    fn look_up(&mut self, name: &str, args: &Value) -> RelayAnswer {
        let this_turn = self.seen.turns;
        let bytes_left = self.seen.window_use.bytes_for_tools();
        if bytes_left < SMALLEST_TOOL_ANSWER_BYTES {
            self.last_turn = self.last_turn.min(this_turn + TURNS_TO_DECIDE);
            return RelayAnswer::no(format!("Your context is full. {DECIDE_NOW}"));
        }
        if this_turn + TURNS_TO_DECIDE >= self.last_turn {
            return RelayAnswer::no(format!("You have no lookups left. {DECIDE_NOW}"));
        }
        let control = self.control;
        match self
            .toolbox
            .answer(name, args, bytes_left, &|| control.must_stop())
        {
            Ok(text) => RelayAnswer::yes(text.as_str()),
            Err(error) => RelayAnswer::no(Masked::prose(&error.cause()).as_str()),
        }
    }
}
