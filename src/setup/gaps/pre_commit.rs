//! Gaps in a configuration of pre-commit or prek.

use serde_json::Value;

use super::Gap;
use crate::setup::hook::Hook;
use crate::setup::manager::{items, pre_commit_calls};

const FIX: &str = "Run `pi-review install --push`, which adds a hook that sees every ref.";

pub(crate) fn at_push(configuration: &Value) -> Vec<Gap> {
    for (repository, hook) in pre_commit_calls(configuration, Hook::PrePush) {
        if always_runs(configuration, repository, hook) {
            let problem = "tells pi-review about only the first ref of a push, \
                           so it misses others that git's command line does not name";
            return vec![Gap::weakness(problem, FIX)];
        }
    }
    vec![Gap::skip("does not run pi-review at every push", FIX)]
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
