//! Gaps in a configuration of pre-commit or prek.

use serde_json::Value;

use super::Gap;
use crate::setup::calls;
use crate::setup::hook::Hook;

const FIX: &str = "Run `pi-review install --push`, which adds a hook that sees every ref.";

pub fn at_push(configuration: &Value) -> Vec<Gap> {
    for repository in items(&configuration["repos"]) {
        for hook in items(&repository["hooks"]) {
            if is_push_gate(hook) && always_runs(configuration, repository, hook) {
                let problem = "tells pi-review about only the first ref of a push";
                return vec![Gap::weakness(problem, FIX)];
            }
        }
    }
    vec![Gap::skip("does not run pi-review at every push", FIX)]
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn is_push_gate(hook: &Value) -> bool {
    let command = hook["entry"].as_str().or(hook["id"].as_str());
    calls::in_text(command.unwrap_or_default(), Hook::PrePush)
}

/// A hook that is not local takes what it leaves out from our `.pre-commit-hooks.yaml`.
fn always_runs(configuration: &Value, repository: &Value, hook: &Value) -> bool {
    let is_local = repository["repo"] == "local";
    let mut stages = &hook["stages"];
    if stages.is_null() && is_local {
        stages = &configuration["default_stages"];
    }
    let runs_at_push =
        stages.is_null() || items(stages).any(|stage| stage == "pre-push" || stage == "push");
    runs_at_push && hook["always_run"].as_bool().unwrap_or(!is_local)
}
