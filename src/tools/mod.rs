//! The tools with which the reviewer looks around, answered from the reviewed tree alone.

mod answer;
mod call;
mod declarations;
mod definition;
mod grep;
mod names;
mod read;

use serde_json::Value;

use crate::base::error::{Error, Result};
use crate::masked::Masked;
use crate::plan::view::View;
use crate::prompt::held::HeldLines;
use answer::ToolAnswer;
use call::ToolCall;
pub(crate) use declarations::{activity, declarations};

const ANSWER_BYTES: usize = 30_000;

/// The tools of one conversation. They refer back to lines that it holds, rather than repeat them.
pub(crate) struct Toolbox<'a> {
    view: &'a View<'a>,
    held: HeldLines,
}

impl<'a> Toolbox<'a> {
    /// `prompt` is the message that the model is about to be sent.
    pub(crate) fn new(view: &'a View, prompt: &str) -> Self {
        Self {
            view,
            held: HeldLines::in_prompt(prompt),
        }
    }

    /// Answers one call in at most about `bytes_left` bytes.
    pub(crate) fn answer(
        &mut self,
        tool: &str,
        args: &Value,
        bytes_left: usize,
        cancelled: &dyn Fn() -> bool,
    ) -> Result<Masked> {
        let call = ToolCall::new(self.view, args, cancelled)?;
        let mut answer = ToolAnswer::new(&mut self.held, bytes_left.min(ANSWER_BYTES));
        match tool {
            "read" => read::read(&call, &mut answer)?,
            "grep" => grep::grep(&call, &mut answer)?,
            "definition" => definition::definition(&call, &mut answer)?,
            "find" => names::find(&call, &mut answer)?,
            "ls" => names::list(&call, &mut answer)?,
            _ => return Err(Error::new(format!("There is no tool {tool}."))),
        }
        Ok(answer.finish())
    }
}
