//! From an agent's edit to the gate's reply, however often the file changes meanwhile.

use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use super::proposed::{ProposedEdit, Versions};
use super::review::EditReview;
use super::{EditRequest, message};
use crate::base::error::{ErrorKind, Result};
use crate::config::{Per, Reviewer};
use crate::gate::event::{AgentSession, GateReply, Ruling};
use crate::gate::stamp::{self, Millis};
use crate::gate::state_file::{CallLock, StateFile};
use crate::gate::target::TargetFile;
use crate::gate::{Gate, release};
use crate::web;

/// How long an agent may take to write an edit that was approved.
const WRITTEN_WITHIN: Duration = Duration::from_secs(3);

pub(crate) fn decide(
    gate: &Gate,
    session: &AgentSession,
    request: &EditRequest,
) -> Result<GateReply> {
    let Some(_call) = CallLock::attempt(&request.call)? else {
        return Ok(GateReply::pass());
    };
    if let Some(feedback) = request.refusal.clone() {
        return Ok(Ruling::Deny { feedback }.into());
    }
    release::watch(Per::Edit);
    let mut notes = Vec::new();
    let mut reply = match review_until_current(gate, session, request, &mut notes) {
        Ok(reply) => reply,
        Err(_) if release::is_released() => GateReply::pass(),
        Err(error) if error.kind == ErrorKind::Interrupted => {
            let reason = "The review was stopped before it reached a decision.";
            request.undecided(reason).into()
        }
        Err(error) => GateReply::unreviewed(&error),
    };
    if !notes.is_empty() {
        reply.notes = Some(notes.join("\n\n"));
    }
    Ok(reply)
}

/// Reviews the edit until the reviewer has seen it on the file's present content. What a person
/// writes along the way is added to `notes`, so that it reaches the model however this ends.
fn review_until_current(
    gate: &Gate,
    session: &AgentSession,
    request: &EditRequest,
    notes: &mut Vec<String>,
) -> Result<GateReply> {
    message::join_undecided(session, request)?;
    let target = TargetFile::locate(&request.file, session);
    let on_arrival = request.edit.versions(&request.file);
    let mut _slot = None;
    if gate.reviewer() != Reviewer::Ai && !on_arrival.change_nothing() {
        let slot = web::wait_for_file(&request.file)?;
        if slot.had_to_wait {
            wait_until_written(&request.file)?;
        }
        _slot = Some(slot);
    }

    let mut versions = request.edit.versions(&request.file);
    if request.is_outdated(&on_arrival, &versions) {
        return Ok(Ruling::Stale.into());
    }
    let mut is_repeat = request.is_repeat;
    while !versions.change_nothing() {
        let review = EditReview {
            gate,
            session,
            request,
            target: &target,
            versions: &versions,
            is_repeat,
        };
        let mut reply = review.run()?;
        notes.extend(reply.notes.take());
        if reply.ruling != Ruling::Allow {
            return Ok(reply);
        }
        let now = request.edit.versions(&request.file);
        if now == versions {
            note_approval(&request.file)?;
            return Ok(reply);
        }
        if request.is_outdated(&versions, &now) {
            return Ok(Ruling::Stale.into());
        }
        versions = now;
        is_repeat = true;
    }
    Ok(GateReply::pass())
}

impl EditRequest {
    /// The ruling when nobody decided. It must not let an edit through that the user never saw.
    pub(super) fn undecided(&self, reason: &str) -> Ruling {
        if self.agent_would_ask {
            return Ruling::Pass;
        }
        Ruling::Ask {
            reason: reason.into(),
        }
    }

    /// Whether the file has changed under an edit that only the agent can work out again.
    fn is_outdated(&self, earlier: &Versions, now: &Versions) -> bool {
        matches!(self.edit, ProposedEdit::Exact { .. }) && earlier != now
    }
}

/// The last file whose edit was approved, and when that file had last been written.
type LastApproval = Option<(PathBuf, Option<Millis>)>;

fn last_approval() -> Result<StateFile> {
    StateFile::new("approvals", "last")
}

fn note_approval(file: &Path) -> Result<()> {
    last_approval()?.update(|last: &mut LastApproval| {
        *last = Some((file.to_owned(), stamp::touched_at(file)));
        Ok(())
    })
}

/// An agent writes only after its hook has ended, which is when the next edit's review begins.
fn wait_until_written(file: &Path) -> Result<()> {
    let approval: LastApproval = last_approval()?.read();
    let started = Instant::now();
    while approval == Some((file.to_owned(), stamp::touched_at(file)))
        && started.elapsed() < WRITTEN_WITHIN
    {
        thread::sleep(Duration::from_millis(50));
    }
    Ok(())
}
