//! The lines that users copy into their own files, and how we know them again.

use super::hook::Hook;
use super::manager::Manager;

/// git's list of refs can be read only once, and the script may need it too, as git lfs does.
pub(super) const PRE_PUSH: &str = include_str!("pre-push.sh");

/// The words with which lefthook's files could change our push job from elsewhere.
const LEFTHOOK_OVERRIDES: [&str; 3] = ["pre-push", "extends", "remotes"];

/// Lines of lefthook's commit hook that let a formatter's changes in after the review, each with
/// its fix.
const LEFTHOOK_PITFALLS: [(&str, &str); 3] = [
    (
        "      stage_fixed: true",
        "Replace `stage_fixed` with `&& git add {staged_files}`: it stages after the review.",
    ),
    (
        "  parallel: true",
        "Move `parallel` into a `group` of the other jobs, so that they end before the review.",
    ),
    (
        "  commands:",
        "Turn formatters under `commands` into `jobs`: commands run after jobs.",
    ),
];

/// The hooks of a plain `install`, for a manager's file of this name and with this text.
pub(super) fn standard(manager: Manager, name: &str, existing: &str) -> String {
    if manager == Manager::Lefthook {
        include_str!("lefthook.yml").replace("lefthook.yml", name)
    } else if name.ends_with(".toml") {
        include_str!("prek.toml").into()
    } else {
        indented_like(existing, include_str!("pre-commit.yaml"))
    }
}

pub(super) fn lefthook_push(name: &str) -> String {
    include_str!("lefthook-push.yml").replace("lefthook.yml", name)
}

/// The lines that are neither blank nor comments.
pub(super) fn code_lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines()
        .filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with('#'))
}

/// Whether a script is our one command and nothing else, or starts with [`PRE_PUSH`].
pub(super) fn is_push_script(text: &str) -> bool {
    let lines: Vec<&str> = code_lines(text).collect();
    let recipe: Vec<&str> = PRE_PUSH.lines().collect();
    // To a shell, `exit` with a carriage return is no command, and the push would go on.
    !text.contains('\r')
        && (lines == [Hook::PrePush.command("pi-review")] || lines.starts_with(&recipe))
}

/// Whether lefthook's files, taken together, hold our push recipe for the file of this name. Only
/// further jobs may follow it.
pub(super) fn is_lefthook_push(text: &str, name: &str) -> bool {
    let (section, others) = split_off_section(text, "pre-push:");
    let recipe = lefthook_push(name);
    let recipe: Vec<&str> = recipe.lines().collect();
    let Some(jobs) = section.strip_prefix(&recipe[..]) else {
        return false;
    };
    let others = others.join("\n");
    jobs.first().is_none_or(|line| line.starts_with("    - "))
        && jobs.iter().all(|line| line.starts_with("    "))
        && !LEFTHOOK_OVERRIDES.iter().any(|word| others.contains(word))
}

/// The fixes for what this file has of [`LEFTHOOK_PITFALLS`]. They are advice, and decide nothing.
pub(super) fn lefthook_pitfalls(text: &str) -> Vec<&'static str> {
    let (section, _) = split_off_section(text, "pre-commit:");
    let mut fixes = Vec::new();
    for (pitfall, fix) in LEFTHOOK_PITFALLS {
        if section.contains(&pitfall) {
            fixes.push(fix);
        }
    }
    fixes
}

/// The heading with the indented lines under it, and all the other lines.
fn split_off_section<'a>(text: &'a str, heading: &str) -> (Vec<&'a str>, Vec<&'a str>) {
    let mut is_inside = false;
    code_lines(text).partition(|line| {
        if !line.starts_with(' ') {
            is_inside = *line == heading;
        }
        is_inside
    })
}

/// Items of one YAML list must start in the same column.
fn indented_like(configuration: &str, item: &str) -> String {
    let margin = configuration.lines().find_map(margin_of_repository);
    let mut indented = String::new();
    for line in item.lines() {
        indented += &format!("{}{line}\n", margin.unwrap_or("  "));
    }
    indented
}

/// The indentation of this line, if it starts an item of `repos`.
fn margin_of_repository(line: &str) -> Option<&str> {
    let (margin, item) = line.split_once('-')?;
    if margin.trim().is_empty() && item.trim().starts_with("repo:") {
        Some(margin)
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_our_own_lines_make_a_push_script() {
        for script in [
            "pi-review push \"$@\"\n".into(),
            format!("#!/bin/sh\n# Checks.\n\n{PRE_PUSH}git lfs pre-push \"$@\"\n"),
        ] {
            assert!(is_push_script(&script), "{script}");
        }
        for script in [
            "if [ -n \"$CI\" ]; then\npi-review push \"$@\" || exit\nfi\n".into(),
            format!("if [ -n \"$CI\" ]; then\n{PRE_PUSH}fi\n"),
            "pi-review push \"$@\" || true\n".into(),
            "pi-review push \"$@\"\nmake test\n".into(),
            "git lfs pre-push \"$@\"\npi-review push \"$@\"\n".into(),
            PRE_PUSH.replace('\n', "\r\n"),
        ] {
            assert!(!is_push_script(&script), "{script}");
        }
    }

    #[test]
    fn only_our_own_job_makes_a_push_gate_of_lefthook() {
        let name = "lefthook.yml";
        let recipe = standard(Manager::Lefthook, name, "") + &lefthook_push(name);
        for (more, is_trusted) in [
            ("", true),
            (
                "    - run: make test\n      skip: true\ncolors: false\n",
                true,
            ),
            ("      skip: true\n", false),
            ("    - run: make test\n  only: [{ref: main}]\n", false),
            ("pre-push:\n  skip: true\n", false),
            ("[pre-push]\nskip = true\n", false),
            ("extends: [other.yml]\n", false),
        ] {
            let text = recipe.clone() + more;
            assert_eq!(is_lefthook_push(&text, name), is_trusted, "{more}");
        }
        assert!(!is_lefthook_push(&recipe.replace(" # {files}", ""), name));
    }

    #[test]
    fn lefthooks_pitfalls_count_only_in_the_commit_hook_itself() {
        let hook = "  parallel: true\n  commands:\n    format:\n      stage_fixed: true\n";
        assert_eq!(lefthook_pitfalls(&format!("pre-commit:\n{hook}")).len(), 3);
        assert!(lefthook_pitfalls(&format!("pre-push:\n{hook}")).is_empty());
        let group = "pre-commit:\n  jobs:\n    - group:\n        parallel: true\n";
        assert!(lefthook_pitfalls(group).is_empty());
    }
}
