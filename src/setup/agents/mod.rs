//! Registers the gate with a coding agent, for this user, and tells what state that is in.

mod codex_trust;
mod health;
mod hooks;
mod json_file;
mod own_files;

use std::path::Path;

use crate::base::agent::Agent;
use crate::base::error::{Context, Error, Result};
use crate::config::{AgentHooks, Switch};

pub(crate) const INSTALL_ADVICE: &str =
    "Run `pi-review install --agent` with claude, codex, copilot, gemini or pi.";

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
    let (file, changed) = match AgentHooks::of(agent) {
        Some(row) => hooks::install(row, program)?,
        None => own_files::install_extension(program)?,
    };
    let (name, file) = (agent.name(), file.display());
    let mut lines = vec![if changed {
        format!("added the agent gate to {file}; restart {name} if it is running")
    } else {
        format!("{file} already holds the agent gate")
    }];
    let (skill, changed) = own_files::install_skill(agent)
        .map_err(|error| error.context("the gate is installed, but not its skill"))?;
    if changed {
        lines.push(format!("wrote the skill {}", skill.display()));
    }
    Ok(lines)
}

/// Gives nothing if the gate was not installed.
pub(crate) fn uninstall(agent: Agent) -> Result<Vec<String>> {
    let changed = match AgentHooks::of(agent) {
        Some(row) => hooks::uninstall(row)?,
        None => own_files::delete(own_files::extension_file()?)?,
    };
    let mut lines = Vec::new();
    if let Some(file) = changed {
        let (name, file) = (agent.name(), file.display());
        lines.push(format!("removed the agent gate for {name} from {file}"));
    }
    let skill = own_files::skill_file(agent)?;
    for other in Agent::ALL {
        if is_installed(other) && own_files::skill_file(other)? == skill {
            return Ok(lines);
        }
    }
    if let Some(file) = own_files::delete(skill)? {
        lines.push(format!("removed the skill {}", file.display()));
    }
    Ok(lines)
}

/// Whether our installer has registered the gate. The plugin does not count.
pub(crate) fn is_installed(agent: Agent) -> bool {
    match AgentHooks::of(agent) {
        Some(row) => hooks::is_installed(row),
        None => own_files::problems_of_extension().is_some(),
    }
}

/// The agents that know of the gate in any way, as seen from the current folder.
pub(crate) fn registrations(switch: Switch) -> Vec<Registration> {
    let mut registrations = Vec::new();
    for agent in Agent::ALL {
        let problems = match AgentHooks::of(agent) {
            Some(row) => health::problems(row, switch.per_for(agent)),
            None => own_files::problems_of_extension(),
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
    Some(Error::new(cause).with_hint(reinstall_advice(agent)))
}

/// The advice for every fault that installing again mends.
fn reinstall_advice(agent: Agent) -> String {
    let (flag, name) = (agent.flag(), agent.name());
    format!("Run `pi-review install --agent {flag}`, and restart {name}.")
}
