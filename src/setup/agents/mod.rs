//! Registering the edit gate with a coding agent, for this user.

mod claude;
mod json_file;
mod pi;

use crate::base::error::{Context, Error, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Agent {
    /// Claude Code
    Claude,
    /// pi
    Pi,
}

impl Agent {
    pub const ALL: [Self; 2] = [Self::Claude, Self::Pi];

    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "Claude Code",
            Self::Pi => "pi",
        }
    }
}

/// Gives what was done, a line at a time.
pub fn install(agent: Agent) -> Result<Vec<String>> {
    // Hooks may get a minimal PATH, so they name the program in full.
    let program = std::env::current_exe().context("cannot find the pi-review program")?;
    let program = program.to_str().ok_or_else(|| {
        Error::new(format!("the path {} is not UTF-8", program.display()))
            .with_hint("Move the program to another folder.")
    })?;
    let (file, changed) = match agent {
        Agent::Claude => claude::install(program)?,
        Agent::Pi => pi::install(program)?,
    };
    let (name, file) = (agent.name(), file.display());
    Ok(if changed {
        vec![format!(
            "added the edit gate to {file}; restart {name} if it is running"
        )]
    } else {
        vec![format!("{file} already holds the edit gate")]
    })
}

/// Gives nothing if the gate was not installed.
pub fn uninstall(agent: Agent) -> Result<Vec<String>> {
    let changed = match agent {
        Agent::Claude => claude::uninstall()?,
        Agent::Pi => pi::uninstall()?,
    };
    Ok(changed
        .iter()
        .map(|file| {
            format!(
                "removed the edit gate for {} from {}",
                agent.name(),
                file.display()
            )
        })
        .collect())
}

pub fn is_installed(agent: Agent) -> bool {
    match agent {
        Agent::Claude => claude::is_installed(),
        Agent::Pi => pi::is_installed(),
    }
}
