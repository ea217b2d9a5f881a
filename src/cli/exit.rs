//! How a command ends.

use crate::base::error::Result;
use crate::base::interrupt;
use crate::config::Format;
use crate::report;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Exit {
    Success,
    /// A review did not approve, a check found a fault, or a git hook failed.
    Refused,
    /// Any other command could not do its job.
    Failed,
    /// The signal of this number ended a wait.
    Signalled(u8),
}

impl From<Exit> for u8 {
    fn from(exit: Exit) -> Self {
        match exit {
            Exit::Success => 0,
            Exit::Refused => 1,
            Exit::Failed => 2,
            // This is what a shell gives for a process that the signal killed.
            Exit::Signalled(signal) => 128 + signal,
        }
    }
}

/// Reports a command's error, if it has one, and then ends with `on_error`.
pub(crate) fn finish(result: Result<Exit>, format: Format, on_error: Exit) -> Exit {
    match result {
        Ok(exit) => exit,
        Err(error) => {
            report::error(&error, format);
            interrupt::received().map_or(on_error, Exit::Signalled)
        }
    }
}

pub(crate) fn text_or_json(json: bool) -> Format {
    if json { Format::Json } else { Format::Text }
}
