//! The coding agents that can call the gate, and whether any agent is running this command.

use super::dirs::variable;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Agent {
    Claude,
    Codex,
    Copilot,
    Gemini,
    Pi,
}

impl Agent {
    pub(crate) const ALL: [Self; 5] = [
        Self::Claude,
        Self::Codex,
        Self::Copilot,
        Self::Gemini,
        Self::Pi,
    ];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Claude => "Claude Code",
            Self::Codex => "Codex",
            Self::Copilot => "Copilot CLI",
            Self::Gemini => "Gemini CLI",
            Self::Pi => "pi",
        }
    }

    /// What follows `--agent`.
    pub(crate) fn flag(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// Without one, the agent's turns are reviewed whenever the gate is on.
    pub(crate) fn has_edit_gate(self) -> bool {
        matches!(self, Self::Claude | Self::Pi)
    }
}

/// A variable that an agent sets, and the agent's name.
const AGENT_VARIABLES: [(&str, &str); 7] = [
    ("CLAUDECODE", "Claude Code"),
    ("PI_CODING_AGENT", "pi"),
    ("CODEX_THREAD_ID", "Codex"),
    ("GEMINI_CLI", "Gemini CLI"),
    ("COPILOT_CLI", "Copilot CLI"),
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
