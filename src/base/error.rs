//! One error type: what went wrong, and what the user can do about it.

use std::fmt;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// pi or its provider gave no verdict. Only this kind is let through by `--on-error allow`.
    Reviewer,
    /// pi is not installed, which the commit hook treats as a skip.
    PiMissing,
    /// A signal arrived, or a newer staging superseded a background review.
    Interrupted,
    Other,
}

#[derive(Debug, Clone)]
pub struct Error {
    pub kind: Kind,
    pub cause: String,
    pub next_step: Option<String>,
}

impl Error {
    pub fn new(cause: impl Into<String>) -> Self {
        Self::of(Kind::Other, cause)
    }

    pub fn of(kind: Kind, cause: impl Into<String>) -> Self {
        Self { kind, cause: cause.into(), next_step: None }
    }

    pub fn interrupted() -> Self {
        Self::of(Kind::Interrupted, "the review was interrupted")
    }

    #[must_use]
    pub fn next(mut self, step: impl Into<String>) -> Self {
        self.next_step = Some(step.into());
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.cause)?;
        self.next_step.iter().try_for_each(|step| write!(f, "\n{step}"))
    }
}

/// Turns a library's error into ours, led by what we were trying to do.
pub trait Context<T> {
    fn context(self, attempt: impl fmt::Display) -> Result<T>;
}

impl<T, E: std::error::Error> Context<T> for Result<T, E> {
    fn context(self, attempt: impl fmt::Display) -> Result<T> {
        self.map_err(|error| Error::new(format!("{attempt}: {error}")))
    }
}
