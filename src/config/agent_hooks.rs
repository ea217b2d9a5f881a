//! How each agent takes its hooks. All but pi read them from JSON of one shape, and differ only in
//! what this table says.

use std::path::PathBuf;

use crate::base::agent::Agent;
use crate::base::dirs;
use crate::base::error::Result;

pub(crate) struct AgentHooks {
    pub agent: Agent,
    /// The user's own file of hooks.
    pub file: fn() -> Result<PathBuf>,
    /// The `version` that this file must state.
    pub version: Option<u32>,
    pub allows_comments: bool,
    pub prompt_event: &'static str,
    pub stop_event: &'static str,
    /// How many units of a hook's `timeout` make a second.
    pub units_per_second: u64,
    /// It takes a missing program for a hook that blocks, and would refuse every prompt.
    pub blocks_without_program: bool,
    /// It ignores `systemMessage`, and shows a line of progress instead.
    pub shows_progress_lines: bool,
    /// The settings in the same file that switch all hooks off, each with the value that does so.
    pub off_switches: &'static [(&'static str, bool)],
    /// What its user must know.
    pub caveat: Option<&'static str>,
}

const CLAUDE: AgentHooks = AgentHooks {
    agent: Agent::Claude,
    file: || Ok(dirs::claude()?.join("settings.json")),
    version: None,
    allows_comments: false,
    prompt_event: "UserPromptSubmit",
    stop_event: "Stop",
    units_per_second: 1,
    blocks_without_program: false,
    shows_progress_lines: false,
    off_switches: &[("disableAllHooks", true), ("allowManagedHooksOnly", true)],
    caveat: None,
};

const TABLE: [AgentHooks; 4] = [
    CLAUDE,
    AgentHooks {
        agent: Agent::Codex,
        file: || Ok(dirs::named_or_in_home("CODEX_HOME", ".codex")?.join("hooks.json")),
        off_switches: &[],
        ..CLAUDE
    },
    AgentHooks {
        agent: Agent::Copilot,
        file: || {
            Ok(dirs::named_or_in_home("COPILOT_HOME", ".copilot")?.join("hooks/pi-review.json"))
        },
        version: Some(1),
        off_switches: &[("disableAllHooks", true)],
        shows_progress_lines: true,
        ..CLAUDE
    },
    AgentHooks {
        agent: Agent::Gemini,
        file: || Ok(dirs::named_or_in_home("GEMINI_CLI_HOME", "")?.join(".gemini/settings.json")),
        allows_comments: true,
        prompt_event: "BeforeAgent",
        stop_event: "AfterAgent",
        units_per_second: 1000,
        blocks_without_program: true,
        off_switches: &[("hooksConfig.enabled", false)],
        caveat: Some(
            "Gemini CLI switches git's hooks off, so the agent gate is the only check on its \
             commits and pushes. It calls the gate only in folders that you trust.",
        ),
        ..CLAUDE
    },
];

impl AgentHooks {
    /// `None` for pi, which loads an extension.
    pub(crate) fn of(agent: Agent) -> Option<&'static Self> {
        TABLE.iter().find(|row| row.agent == agent)
    }
}
