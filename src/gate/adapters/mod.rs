//! Each agent's JSON. An adapter reads a hook's payload as an event, and words the gate's reply.

mod claude;
mod pi;
mod turns;

use serde_json::Value;

use super::event::{AgentEvent, AgentSession, GateReply};
use crate::base::agent::Agent;
use crate::base::error::Result;
use crate::config::AgentHooks;

/// `None` for a call that is not the gate's business.
pub(crate) fn read(agent: Agent, payload: &str) -> Result<Option<(AgentSession, AgentEvent)>> {
    match AgentHooks::of(agent) {
        None => pi::read(payload).map(Some),
        Some(_) if agent == Agent::Claude => claude::read(payload),
        Some(hooks) => turns::read(hooks, payload),
    }
}

/// The lines to print.
pub(crate) fn answer(agent: Agent, reply: &GateReply) -> Vec<Value> {
    match AgentHooks::of(agent) {
        None => vec![pi::answer(reply)],
        Some(_) if agent == Agent::Claude => Vec::from_iter(claude::answer(reply)),
        Some(hooks) => turns::answer(hooks, reply),
    }
}
