//! Whether a script or a hook manager's configuration runs pi-review.

use std::path::Path;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::hook::Hook;
use crate::base::{files, text};

/// No hook or hook configuration is longer. A larger file is a compiled program.
const LIMIT: u64 = 1_000_000;

/// Matches pi-review where a command can start. Unicode is off, which makes it quick to compile.
static CALL: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?x-u)
        # What can come before a command: nothing, an operator, a keyword or a manager's key.
        (?: ^ | [;&|(\[] | \b(?:exec|then|else|do|if|env|command|time)\s
            | \b(?:run|entry|id)"?\s*[:=] )
        # Variables that are set for it.
        [\s!]* (?: \w+=\S*\s+ )*
        # Its folder, and its name.
        (?: "[^"]*/ | '[^']*/ | ["']?(?:[^\s"'=]*/)? ) (?: pi-review(?:\.exe)? | \$pi_review )
        # The subcommand, which in a hook's id follows a dash.
        (?: (?:-|["']?\s+) (?<subcommand>[a-z]+) | ["'\s;&|),}] | $ )"#;
    Regex::new(pattern).expect("the pattern is valid")
});

/// The file's text, or nothing if it cannot be read.
pub(crate) fn read(path: &Path) -> String {
    if !path.is_file() {
        return String::new();
    }
    let bytes = files::read(path, LIMIT).unwrap_or_default();
    text::decode(&bytes).text.into_owned()
}

/// The lines of a script, without comments.
pub(crate) fn code_lines(text: &str) -> impl Iterator<Item = &str> {
    text.split(['\r', '\n'])
        .filter(|line| !line.trim_start().starts_with('#'))
        .filter_map(|line| line.split(" #").next())
}

/// Whether this text runs pi-review in the way that the hook needs.
pub(crate) fn in_text(text: &str, hook: Hook) -> bool {
    code_lines(text).any(|line| in_line(line, hook))
}

fn in_line(line: &str, hook: Hook) -> bool {
    if !(line.contains("pi-review") || line.contains("$pi_review")) || line.contains("--dry-run") {
        return false;
    }
    for call in CALL.captures_iter(line.as_bytes()) {
        let subcommand = call.name("subcommand").map(|name| &line[name.range()]);
        let arguments = &line[call.get_match().end()..];
        // With no target, `review` takes what is staged, as the commit hook does.
        let reviews_staged = subcommand == Some("review") && !names_a_target(arguments);
        if subcommand == hook.subcommand() || (hook == Hook::PreCommit && reviews_staged) {
            return true;
        }
    }
    false
}

fn names_a_target(arguments: &str) -> bool {
    let starts_with_revision = arguments
        .trim_start()
        .starts_with(|c: char| c.is_alphanumeric() || "$@".contains(c));
    let targets = ["..", "--worktree", "--patch", "--proposed"];
    starts_with_revision || targets.iter().any(|target| arguments.contains(target))
}

/// Whether it runs the bare name, and not a path or a copy that a hook manager builds.
pub(crate) fn needs_path(text: &str) -> bool {
    for line in code_lines(text) {
        for call in CALL.find_iter(line.as_bytes()) {
            let call = call.as_bytes();
            if !call.contains(&b'/') && !call.starts_with(b"id") {
                return true;
            }
        }
    }
    false
}

/// Like [`in_text`], but also looks into the scripts that this one names, from the repository's
/// root or beside itself.
pub(crate) fn in_script(path: &Path, root: &Path, hook: Hook) -> bool {
    let text = read(path);
    if in_text(&text, hook) {
        return true;
    }
    let folder = path.parent().unwrap_or(root);
    for line in code_lines(&text) {
        let tokens = line.split([' ', '\t', '"', '\'', ';', ')']);
        for token in tokens.filter(|token| token.contains('/')) {
            let name = token.trim_start_matches('/');
            if is_calling_script(&root.join(name), hook)
                || is_calling_script(&folder.join(name), hook)
            {
                return true;
            }
        }
    }
    false
}

fn is_calling_script(file: &Path, hook: Hook) -> bool {
    let text = read(file);
    let is_script = text.starts_with("#!") || file.extension().is_some_and(|end| end == "sh");
    is_script && in_text(&text, hook)
}

/// Whether this `pre-push` hook audits or reviews ranges by itself, which `pi-review push` does
/// better: after a rebase, such a script blames the user for other people's commits.
pub(crate) fn reviews_ranges(script: &Path) -> bool {
    let text = read(script);
    code_lines(&text)
        .any(|line| line.contains("pi-review audit") || line.contains("pi-review review"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_counts_however_it_is_written() {
        for text in [
            "pi-review",
            "pi-review review --json",
            "make lint && pi-review || exit 1\r\n",
            "exec pi-review --model a/b \"$@\"",
            "PI_REVIEW_MODEL=a/b ~/.cargo/bin/pi-review",
            "if ! \"/opt/my tools/pi-review\"; then exit 1; fi",
            "      - id: pi-review # last",
            "  - {id: 'pi-review'}",
            "    run: pi-review --fail-on major",
            "id = \"pi-review\"",
            "subprocess.run([\"pi-review\"], check=True)",
        ] {
            assert!(in_text(text, Hook::PreCommit), "{text}");
            assert!(!in_text(text, Hook::PostCommit), "{text}");
        }
        for text in [
            "- id: pi-review-notes",
            "run: \"pi-review notes\"",
            "pi-review notes --rewritten",
        ] {
            assert!(in_text(text, Hook::PostRewrite), "{text}");
            assert!(!in_text(text, Hook::PreCommit), "{text}");
        }
    }

    #[test]
    fn a_mention_does_not_count() {
        for text in [
            "# pi-review",
            "true # then pi-review",
            "echo try pi-review",
            "command -v pi-review",
            "SKIP=pi-review make",
            "TOOL=/opt/pi-review",
            "- repo: ../pi-review",
            "- name: pi-review",
            "    pi-review:",
            "pi-reviewer",
            "pi-review status",
            "pi-review --dry-run",
            "run: pi-review review main...HEAD",
            "pi-review review HEAD || true",
        ] {
            assert!(!in_text(text, Hook::PreCommit), "{text}");
        }
    }
}
