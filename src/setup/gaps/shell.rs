//! Gaps in a `pre-push` script that a person wrote.

use super::Gap;
use crate::setup::calls;
use crate::setup::folder::Caller;
use crate::setup::hook::Hook;
use crate::setup::manager::Manager;
use crate::setup::script::{self, Authorship};

const USE_THE_RECIPE: &str = "Remove the call, and add what `pi-review install --push` prints.";

pub(crate) fn at_push(caller: &Caller) -> Vec<Gap> {
    if script::author_of(&caller.file) == Authorship::Ours {
        return Vec::new();
    }
    // husky runs its scripts with `sh -e`.
    let stops_on_failure = caller.manager == Some(Manager::Husky);
    Vec::from_iter(first_gap(&calls::read(&caller.file), stops_on_failure))
}

fn first_gap(script: &str, stops_on_failure: bool) -> Option<Gap> {
    let lines: Vec<_> = calls::code_lines(script)
        .map(str::trim_end)
        .filter(|line| !line.is_empty())
        .collect();
    let Some(index) = lines
        .iter()
        .position(|line| calls::in_text(line, Hook::PrePush))
    else {
        return Some(Gap::unclear(Hook::PrePush));
    };
    let (before, call) = (&lines[..index], lines[index]);
    if is_conditional(call) || before.iter().any(|line| may_end_with_success(line)) {
        return Some(Gap::skip("does not always run pi-review", USE_THE_RECIPE));
    }
    if !gets_input(before, call) {
        let problem = "does not give pi-review the refs that git pushes";
        return Some(Gap::skip(problem, USE_THE_RECIPE));
    }
    let failure_ends_script = stops_on_failure
        || index + 1 == lines.len()
        || before.iter().any(|line| line.starts_with("set -e"));
    if !obeys_verdict(call, failure_ends_script) {
        return Some(Gap::skip(
            "pushes even if pi-review refuses",
            USE_THE_RECIPE,
        ));
    }
    None
}

/// The parts of a line before and after the program's name.
fn around_program(call: &str) -> (&str, &str) {
    let parts = call.split_once("pi-review");
    parts.or(call.split_once("$pi_review")).unwrap_or_default()
}

fn is_conditional(call: &str) -> bool {
    let (before, _) = around_program(call);
    let has_condition = before.contains("||") || before.contains("if ") || before.starts_with('[');
    call.starts_with([' ', '\t']) || has_condition || before.contains("command -v")
}

fn may_end_with_success(line: &str) -> bool {
    let replaces_shell = line.starts_with("exec ") && !line.contains(['<', '>']);
    replaces_shell || line == "exit" || line.contains("exit 0")
}

fn gets_input(earlier_lines: &[&str], call: &str) -> bool {
    let (before, after) = around_program(call);
    if after.replace(' ', "").contains("</dev/null") {
        return false;
    }
    if before.contains('|') || after.contains('<') {
        return true;
    }
    let mut is_unread = true;
    for line in earlier_lines.iter().chain([&before]) {
        if line.contains("exec <") {
            is_unread = line.contains("exec <<");
        } else if ["lfs pre-push", "read ", "$(cat)"]
            .iter()
            .any(|reader| line.contains(reader))
        {
            is_unread = false;
        }
    }
    is_unread
}

fn obeys_verdict(call: &str, failure_ends_script: bool) -> bool {
    let (before, after) = around_program(call);
    let after = after.replace(">&", ">");
    if let Some((command, on_failure)) = after.split_once("||") {
        let exits = matches!(on_failure.trim(), "exit" | "exit 1" | "exit $?");
        return exits && !command.contains(['|', ';']);
    }
    !after.contains(['|', '&', ';']) && (failure_ends_script || before.starts_with("exec "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_script_counts_only_if_it_always_asks_and_obeys() {
        for script in [
            "pi-review push \"$@\"",
            "make lint || exit\r\nexec pi-review push \"$@\"\r\n",
            "set -eu\npi-review push 2>&1\nmake test",
            concat!(
                include_str!("../recipes/pre-push.sh"),
                "git lfs pre-push \"$@\""
            ),
        ] {
            assert_eq!(first_gap(script, false), None, "{script}");
        }
        for script in [
            "pi-review push || true",
            "pi-review push || exit 0",
            "pi-review push &",
            "pi-review push | tee log",
            "pi-review push\nmake test",
            "pi-review push < /dev/null",
            "git lfs pre-push \"$@\"\npi-review push \"$@\"",
            "git lfs pre-push \"$@\" && pi-review push \"$@\"",
            "exec make test\npi-review push",
            "[ -z \"$CI\" ] && exit 0\npi-review push",
            "if [ -n \"$CI\" ]; then\n  pi-review push || exit\nfi",
            "[ -z \"$CI\" ] || pi-review push",
            "tools/checks",
        ] {
            assert!(first_gap(script, false).is_some(), "{script}");
        }
    }
}
