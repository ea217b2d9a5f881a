//! `--per edit`: reviews one edit by a coding agent before it is written.
//!
//! `flow` waits for its turn, has the edit reviewed, and starts again if the file has changed.
//! `review` is one such review.

mod flow;
mod message;
mod notebook;
mod proposed;
mod replace;
mod review;
#[cfg(test)]
mod tests;
mod threads;

use std::path::PathBuf;

pub(crate) use flow::decide;
pub(crate) use message::MessageSource;
pub(crate) use proposed::ProposedEdit;
pub(crate) use threads::EditThreads;

#[derive(Debug, Clone)]
pub(crate) struct EditRequest {
    /// Absolute, with links resolved.
    pub file: PathBuf,
    pub edit: ProposedEdit,
    /// The same in every hook that the agent runs for this tool call.
    pub call: String,
    /// The subagent that makes the call, which has a conversation of its own.
    pub subagent: Option<String>,
    pub message: MessageSource,
    /// With no word from us, the agent asks the user before it writes.
    pub agent_would_ask: bool,
    /// Why the edit does not apply now. It is denied, since it might apply, unseen, when it runs.
    pub refusal: Option<String>,
    /// The agent has worked this edit out again, because the file changed during its review.
    pub is_repeat: bool,
    /// The content that earlier calls of the same message are about to write, by file.
    pub unwritten: Vec<(PathBuf, String)>,
}
