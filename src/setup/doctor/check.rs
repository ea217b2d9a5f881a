//! One line of what `doctor` found.

use crate::base::error::{Error, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Health {
    Good,
    /// Commits are reviewed, but something is likely not as the user wants it.
    Warning,
    Fault,
}

#[derive(Debug, Clone)]
pub(crate) struct Check {
    pub subject: &'static str,
    pub health: Health,
    pub finding: String,
    pub fix: Option<String>,
}

impl Check {
    pub(super) fn good(subject: &'static str, finding: impl Into<String>) -> Self {
        Self {
            subject,
            health: Health::Good,
            finding: finding.into(),
            fix: None,
        }
    }

    pub(super) fn warning(
        subject: &'static str,
        finding: impl Into<String>,
        fix: impl Into<String>,
    ) -> Self {
        Self {
            subject,
            health: Health::Warning,
            finding: finding.into(),
            fix: Some(fix.into()),
        }
    }

    pub(super) fn fault(subject: &'static str, error: Error) -> Self {
        Self {
            subject,
            health: Health::Fault,
            finding: error.cause(),
            fix: error.hint,
        }
    }

    pub(super) fn of(subject: &'static str, result: Result<String>) -> Self {
        match result {
            Ok(finding) => Self::good(subject, finding),
            Err(error) => Self::fault(subject, error),
        }
    }
}
