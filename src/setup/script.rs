//! The text of the hooks that we write, and how we know them again.

use std::path::Path;

use super::hook::Hook;
use crate::base::text::{decode, shell_word};
use crate::base::{files, ids};

/// No hook or hook configuration is longer. A larger file is a compiled program.
const LIMIT: u64 = 1_000_000;

const SHEBANG: &str = "#!/bin/sh\n";

const MARK: &str =
    "# Written by `pi-review install` and undone by `pi-review uninstall`. Checksum: ";

/// Added to the hooks folder's name, it names the folder that keeps the hooks which ours replaced.
pub(super) const KEPT_SUFFIX: &str = ".before-pi-review";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Authorship {
    Ours,
    /// Ours, but somebody has changed it since.
    Edited,
    Foreign,
}

/// The text of a script or a configuration, or nothing if it cannot be read.
pub(super) fn read(path: &Path) -> String {
    if !path.is_file() {
        return String::new();
    }
    let bytes = files::read(path, LIMIT).unwrap_or_default();
    decode(&bytes).text.into_owned()
}

pub(super) fn author_of(file: &Path) -> Authorship {
    authorship(&read(file))
}

fn authorship(text: &str) -> Authorship {
    let Some((head, rest)) = text.split_once(MARK) else {
        return Authorship::Foreign;
    };
    match rest.split_once('\n') {
        Some((sum, body)) if head == SHEBANG && sum == checksum(body) => Authorship::Ours,
        _ => Authorship::Edited,
    }
}

fn checksum(body: &str) -> String {
    ids::short(&ids::digest([body]), 12).into()
}

/// `program` is tried when PATH has no pi-review, as under some editors and git clients.
pub(super) fn text(hook: Hook, program: &str, follows_another: bool) -> String {
    let mut body = find_program(program);
    if follows_another {
        body += &link_neighbours();
        body += &run_earlier(hook);
    }
    body += &run_ours(hook);
    format!("{SHEBANG}{MARK}{}\n{body}", checksum(&body))
}

fn find_program(program: &str) -> String {
    let program = shell_word(program);
    format!("\npi_review=pi-review\ncommand -v pi-review >/dev/null || pi_review={program}\n")
}

fn link_neighbours() -> String {
    let not_linked = Hook::STANDARD.map(Hook::name).join(" | ");
    format!(
        r#"
# The hook that was here runs first. It keeps its name, in a folder beside this one
# that links to its former neighbours.
here=$(CDPATH='' cd -P -- "${{0%/*}}" && pwd) || exit
kept=$here{KEPT_SUFFIX}
for file in "$here"/* "$here"/.[!.]*; do
    name=${{file##*/}}
    case $name in *.sample | {not_linked}) continue ;; esac
    link=$kept/$name
    if [ ! -d "$kept" ] || [ ! -e "$file" ] || [ -e "$link" ] || [ -L "$link" ]; then continue; fi
    if [ -L "$file" ]; then cp -P "$file" "$link"; else ln -s "../${{here##*/}}/$name" "$link"; fi
done
# Another hook that is a link to this file means the earlier hook alone.
if [ -L "$0" ]; then exec "$kept/${{0##*/}}" "$@"; fi
"#
    )
}

fn run_earlier(hook: Hook) -> String {
    let earlier = format!("\"$kept/{}\"", hook.name());
    let on_failure = if hook.blocks().is_some() {
        " || exit"
    } else {
        ""
    };
    if !hook.has_input() {
        return format!("[ ! -x {earlier} ] || {earlier} \"$@\"{on_failure}\n");
    }
    format!(
        r#"# Both hooks need git's input, which can be read only once.
input=$(cat)
print_input() {{ [ -z "$input" ] || printf '%s\n' "$input"; }}
[ ! -x {earlier} ] || print_input | {earlier} "$@"{on_failure}
[ -z "$input" ] || exec <<END
$input
END
"#
    )
}

fn run_ours(hook: Hook) -> String {
    let when_missing = match hook.blocks() {
        Some(action) => format!(
            r#"{{
    echo "pi-review is not on PATH. Install it again, or {action} with --no-verify." >&2
    exit 1
}}"#
        ),
        None => "exit 0".into(),
    };
    let command = hook.command("\"$pi_review\"");
    format!("\ncommand -v \"$pi_review\" >/dev/null || {when_missing}\nexec {command}\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_edit_is_noticed() {
        let ours = text(Hook::PreCommit, "/opt/pi-review", true);
        assert_eq!(authorship(&ours), Authorship::Ours);
        assert_eq!(
            authorship(&format!("{ours}make lint\n")),
            Authorship::Edited
        );
        assert_eq!(
            authorship(&ours.replacen('\n', "\nmake lint\n", 1)),
            Authorship::Edited
        );
        assert_eq!(authorship("#!/bin/sh\npi-review\n"), Authorship::Foreign);
    }
}
