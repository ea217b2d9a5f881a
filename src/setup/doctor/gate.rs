//! Checks that coding agents really call the gate.

use super::{Check, Health};
use crate::base::agent::Agent;
use crate::config::Switch;
use crate::setup::agents;

const SUBJECT: &str = "gate";

pub(crate) fn check() -> Vec<Check> {
    let switch = match Switch::read() {
        Ok(switch) => switch,
        Err(error) => return vec![Check::fault(SUBJECT, error)],
    };
    let registrations = agents::registrations(switch);
    if registrations.is_empty() && switch.on {
        return vec![Check::warning(
            SUBJECT,
            "on, but no coding agent calls it",
            agents::INSTALL_ADVICE,
        )];
    }
    if registrations.is_empty() {
        return vec![Check::good(SUBJECT, "off, and installed for no agent")];
    }

    let mut checks = Vec::new();
    for registration in registrations {
        if registration.problems.is_empty() {
            checks.push(Check::good(SUBJECT, state(switch, registration.agent)));
        }
        for problem in registration.problems {
            let mut check = Check::fault(SUBJECT, problem);
            if !switch.on {
                check.health = Health::Warning;
            }
            checks.push(check);
        }
    }
    checks
}

fn state(switch: Switch, agent: Agent) -> String {
    if switch.on {
        format!(
            "on for each {} of {}",
            switch.per_for(agent).name(),
            agent.name()
        )
    } else {
        format!("off, and installed for {}", agent.name())
    }
}
