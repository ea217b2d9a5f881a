//! Tells whether a coding agent is running this command, from the variables in its shell.

use super::dirs::variable;

/// A variable that an agent sets, and the agent's name.
const AGENT_VARIABLES: [(&str, &str); 6] = [
    ("CLAUDECODE", "Claude Code"),
    ("PI_CODING_AGENT", "pi"),
    ("CODEX_THREAD_ID", "Codex"),
    ("GEMINI_CLI", "Gemini CLI"),
    ("CURSOR_AGENT", "Cursor"),
    ("OPENCODE", "opencode"),
];

/// The agent's name. An agent can unset these variables, so this is a guard rail and no more.
pub(crate) fn coding_agent() -> Option<String> {
    for (name, agent) in AGENT_VARIABLES {
        if variable(name).is_some() {
            return Some(agent.to_string());
        }
    }
    variable("AI_AGENT")
}
