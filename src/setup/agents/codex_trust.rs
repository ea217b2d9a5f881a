//! Codex skips a hook until the user has approved it, and `codex exec` does so without a word.

use std::path::Path;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::hooks::gate_program;
use crate::base::error::Error;
use crate::base::files;

const SIZE_LIMIT: u64 = 10_000_000;
/// Each event as the file of hooks names it, and as an approval does.
const EVENTS: [(&str, &str); 2] = [("UserPromptSubmit", "user_prompt_submit"), ("Stop", "stop")];

pub(super) fn problem(hooks_file: &Path, hooks: &Value) -> Option<Error> {
    let config = files::read_text(&hooks_file.with_file_name("config.toml"), SIZE_LIMIT);
    let config: Value = toml::from_str(&config.unwrap_or_default()).unwrap_or_default();
    for (event, name) in EVENTS {
        let groups = hooks["hooks"][event].as_array().into_iter().flatten();
        for (group_at, group) in groups.enumerate() {
            for (at, hook) in group["hooks"].as_array().into_iter().flatten().enumerate() {
                let key = format!("{}:{name}:{group_at}:{at}", hooks_file.display());
                let state = &config["hooks"]["state"][key];
                let runs = state["trusted_hash"] == digest(name, hook) && state["enabled"] != false;
                if !runs && gate_program(hook).is_some() {
                    let error = Error::new("Codex skips our hooks until you trust them");
                    return Some(error.with_hint("Start `codex`, type /hooks, and trust both."));
                }
            }
        }
    }
    None
}

/// An approval names the hook by this digest, so any change to the hook revokes it.
fn digest(event: &str, hook: &Value) -> String {
    let mut hook = hook.clone();
    if let Some(fields) = hook.as_object_mut() {
        fields.entry("async").or_insert(json!(false));
        fields.sort_keys();
    }
    let bytes = Sha256::digest(json!({"event_name": event, "hooks": [hook]}).to_string());
    let hex: String = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
    format!("sha256:{hex}")
}
