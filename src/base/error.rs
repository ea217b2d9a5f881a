//! The one error type. It says what kind of failure this is, what went wrong, and what to do next.

use std::sync::Arc;
use std::{fmt, io};

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// The failures that callers tell apart. Nobody may look at an error's words instead.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub(crate) enum ErrorKind {
    /// pi or its provider gave no verdict. `--on-error allow` lets only this kind through.
    #[error("the reviewer gave no verdict")]
    Reviewer,
    /// This user has never had pi, which the commit hook treats as a skip.
    #[error("pi is not installed")]
    PiMissing,
    /// A signal arrived, or newer content replaced what a background review was reading.
    #[error("the review was interrupted")]
    Interrupted,
    /// The change is over `max-bytes`, or one of its files is over the limit for a file.
    #[error("the change is too large")]
    TooLarge,
    /// A commit excludes a file that it also changes.
    #[error("a commit excludes its own change")]
    SelfExcluded,
    #[error("something went wrong")]
    Other,
}

impl ErrorKind {
    /// Whether another change may be reviewed all the same.
    pub(crate) fn may_be_of_change(self) -> bool {
        matches!(self, Self::TooLarge | Self::SelfExcluded | Self::Other)
    }
}

#[derive(Debug, Clone)]
pub struct Error {
    pub(crate) kind: ErrorKind,
    /// Shared, because one failure can be handed to several threads.
    cause: Arc<anyhow::Error>,
    /// What the user can do about it, in full sentences.
    pub(crate) hint: Option<String>,
}

impl Error {
    pub(crate) fn new(cause: impl Into<String>) -> Self {
        Self::of(ErrorKind::Other, cause)
    }

    pub(crate) fn of(kind: ErrorKind, cause: impl Into<String>) -> Self {
        Self::caused_by(kind, anyhow::Error::msg(cause.into()))
    }

    pub fn of_reviewer(cause: impl fmt::Display) -> Self {
        Self::of(ErrorKind::Reviewer, cause.to_string())
    }

    pub(crate) fn interrupted() -> Self {
        Self::caused_by(ErrorKind::Interrupted, ErrorKind::Interrupted.into())
    }

    fn caused_by(kind: ErrorKind, cause: anyhow::Error) -> Self {
        Self {
            kind,
            cause: Arc::new(cause),
            hint: None,
        }
    }

    /// What went wrong, from the outermost context to the root cause, without the hint.
    pub(crate) fn cause(&self) -> String {
        format!("{:#}", self.cause)
    }

    #[must_use]
    pub(crate) fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    /// Says what we were trying to do. The kind and the hint stay as they are.
    #[must_use]
    pub(crate) fn context(self, attempt: impl fmt::Display) -> Self {
        let cause = anyhow::Error::msg(self.cause()).context(attempt.to_string());
        Self {
            cause: Arc::new(cause),
            ..self
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.cause())?;
        if let Some(hint) = &self.hint {
            write!(f, "\n{hint}")?;
        }
        Ok(())
    }
}

/// For the errors of `fs_err`, which name the file and what was tried with it.
impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::new(error.to_string())
    }
}

/// Turns a library's error into ours, led by what we were trying to do.
pub(crate) trait Context<T> {
    fn context(self, attempt: impl fmt::Display) -> Result<T>;
}

impl<T, E: std::error::Error + Send + Sync + 'static> Context<T> for Result<T, E> {
    fn context(self, attempt: impl fmt::Display) -> Result<T> {
        self.map_err(|error| {
            let cause = anyhow::Error::new(error).context(attempt.to_string());
            Error::caused_by(ErrorKind::Other, cause)
        })
    }
}
