//! Registers the gate with a coding agent, for this user, and tells what state that is in.

mod claude;
mod claude_health;
mod json_file;
mod pi;

use std::path::Path;

use crate::base::error::{Context, Error, Result};
use crate::config::Per;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Agent {
    /// Claude Code
    Claude,
    /// pi
    Pi,
}

impl Agent {
    pub(crate) const ALL: [Self; 2] = [Self::Claude, Self::Pi];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Claude => "Claude Code",
            Self::Pi => "pi",
        }
    }

    /// The advice for every fault that installing again mends.
    fn reinstall_advice(self) -> String {
        let flag = match self {
            Self::Claude => "claude",
            Self::Pi => "pi",
        };
        format!(
            "Run `pi-review install --agent {flag}`, and restart {}.",
            self.name()
        )
    }
}

/// An agent that knows of the gate.
pub(crate) struct Registration {
    pub agent: Agent,
    /// Whatever keeps the agent from calling the gate, each with its remedy as the hint.
    pub problems: Vec<Error>,
}

/// Gives what was done, a line at a time.
pub(crate) fn install(agent: Agent) -> Result<Vec<String>> {
    // Hooks may get a minimal PATH, so they name the program in full.
    let program = std::env::current_exe().context("cannot find the pi-review program")?;
    let Some(program) = program.to_str() else {
        let error = Error::new(format!("the path {} is not UTF-8", program.display()));
        return Err(error.with_hint("Move the program to another folder."));
    };
    let (file, changed) = match agent {
        Agent::Claude => claude::install(program)?,
        Agent::Pi => pi::install(program)?,
    };
    let (name, file) = (agent.name(), file.display());
    if !changed {
        return Ok(vec![format!("{file} already holds the edit gate")]);
    }
    Ok(vec![format!(
        "added the edit gate to {file}; restart {name} if it is running"
    )])
}

/// Gives nothing if the gate was not installed.
pub(crate) fn uninstall(agent: Agent) -> Result<Vec<String>> {
    let changed = match agent {
        Agent::Claude => claude::uninstall()?,
        Agent::Pi => pi::uninstall()?,
    };
    let Some(file) = changed else {
        return Ok(Vec::new());
    };
    let (name, file) = (agent.name(), file.display());
    Ok(vec![format!(
        "removed the edit gate for {name} from {file}"
    )])
}

/// Whether our installer has registered the gate. The plugin does not count.
pub(crate) fn is_installed(agent: Agent) -> bool {
    match agent {
        Agent::Claude => claude::is_installed(),
        Agent::Pi => pi::is_installed(),
    }
}

/// The agents that know of the gate in any way, as seen from the current folder.
pub(crate) fn registrations(per: Per) -> Vec<Registration> {
    let mut registrations = Vec::new();
    for agent in Agent::ALL {
        let problems = match agent {
            Agent::Claude => claude_health::problems(per),
            Agent::Pi => pi::problems(),
        };
        if let Some(problems) = problems {
            registrations.push(Registration { agent, problems });
        }
    }
    registrations
}

/// The problem of a hook whose program has been moved or deleted, if this is one.
fn missing_program(agent: Agent, program: &str) -> Option<Error> {
    let path = Path::new(program);
    if !path.is_absolute() || path.exists() {
        return None;
    }
    let cause = format!("{} calls {program}, which is gone", agent.name());
    Some(Error::new(cause).with_hint(agent.reinstall_advice()))
}
