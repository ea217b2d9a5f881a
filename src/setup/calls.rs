//! Whether a script or a hook manager's configuration runs pi-review.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::hook::Hook;
use crate::base::{files, text};

/// No hook or hook configuration is longer. A larger file is a compiled program.
const LIMIT: u64 = 1_000_000;

static CALL: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?x)
        (?: ^ | [;&|(\[] | \b(?:exec|then|else|do|if|env|command|time)\s | \b(?:run|entry|id)"?\s*[:=] )
        [\s!]* (?: \w+=\S*\s+ )*
        (?: "[^"]*/ | '[^']*/ | ["']?(?:[^\s"'=]*/)? ) (?: pi-review(?:\.exe)? | \$pi_review )
        (?: (?:-|["']?\s+) (?<verb>[a-z]+) | ["'\s;&|),}] | $ )"#;
    Regex::new(pattern).expect("the pattern is valid")
});

/// The file's text, or nothing if it cannot be read.
pub fn read(path: &Path) -> String {
    let bytes = path
        .is_file()
        .then(|| files::read(path, LIMIT).ok())
        .flatten()
        .unwrap_or_default();
    text::decode(&bytes).text.into_owned()
}

fn code_lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines()
        .filter(|line| !line.trim_start().starts_with('#'))
        .filter_map(|line| line.split(" #").next())
}

pub fn in_text(text: &str, hook: Hook) -> bool {
    let wanted = hook.arguments().first().copied();
    code_lines(text)
        .filter(|line| !line.contains("--dry-run"))
        .any(|line| {
            CALL.captures_iter(line)
                .any(|call| match call.name("verb").map(|verb| verb.as_str()) {
                    Some("review") => {
                        wanted.is_none() && !names_a_target(&line[call.get_match().end()..])
                    }
                    verb => verb == wanted,
                })
        })
}

/// With no target, `review` takes what is staged, as the hook does.
fn names_a_target(arguments: &str) -> bool {
    let starts_with_one = arguments
        .trim_start()
        .starts_with(|c: char| c.is_alphanumeric() || "$@".contains(c));
    starts_with_one
        || ["..", "--worktree", "--patch", "--proposed"]
            .iter()
            .any(|target| arguments.contains(target))
}

/// Whether it runs the bare name, and not a path or a copy that a hook manager builds.
pub fn needs_path(text: &str) -> bool {
    let mut calls = code_lines(text)
        .flat_map(|line| CALL.find_iter(line))
        .map(|call| call.as_str());
    calls.any(|call| !call.contains('/') && !call.starts_with("id"))
}

/// Also looks into the scripts that this one names, from the repository's root or beside itself.
pub fn in_script(path: &Path, root: &Path, hook: Hook) -> bool {
    let text = read(path);
    let words = code_lines(&text).flat_map(|line| line.split([' ', '\t', '"', '\'', ';', ')']));
    let mut named = words
        .filter(|word| word.contains('/'))
        .map(|word| word.trim_start_matches('/'));
    let runs_ours = |file: &Path| {
        let text = read(file);
        (text.starts_with("#!") || file.extension().is_some_and(|end| end == "sh"))
            && in_text(&text, hook)
    };
    in_text(&text, hook)
        || named.any(|name| {
            runs_ours(&root.join(name)) || runs_ours(&path.with_file_name("").join(name))
        })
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
