//! Each agent's JSON. An adapter reads a hook's payload as an event, and words the gate's reply.

pub(crate) mod claude;
pub(crate) mod pi;
