//! The text of the hooks that we write, and how we know them again.

use super::hook::Hook;
use crate::base::ids;

const MARK: &str =
    "# Written by `pi-review install` and undone by `pi-review uninstall`. Checksum: ";

/// Added to the hooks folder's name, it names the folder that keeps the hooks which ours replaced.
pub const KEPT_SUFFIX: &str = ".before-pi-review";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Authorship {
    Ours,
    /// Ours, but somebody has changed it since.
    Edited,
    Foreign,
}

pub fn authorship(text: &str) -> Authorship {
    let Some((head, rest)) = text.split_once(MARK) else {
        return Authorship::Foreign;
    };
    match rest.split_once('\n') {
        Some((sum, body)) if head == SHEBANG && sum == checksum(body) => Authorship::Ours,
        _ => Authorship::Edited,
    }
}

const SHEBANG: &str = "#!/bin/sh\n";

fn checksum(body: &str) -> String {
    ids::short(&ids::digest([body]), 12).into()
}

/// `program` is tried when PATH has no pi-review, as under some editors and git clients.
pub fn text(hook: Hook, program: &str, follows_another: bool) -> String {
    let body = [
        find_program(program),
        if follows_another {
            run_earlier(hook)
        } else {
            String::new()
        },
        run_ours(hook),
    ];
    let body = body.concat();
    format!("{SHEBANG}{MARK}{}\n{body}", checksum(&body))
}

fn find_program(program: &str) -> String {
    let quoted = program.replace('\'', r"'\''");
    format!("\npi_review=pi-review\ncommand -v pi-review >/dev/null || pi_review='{quoted}'\n")
}

fn run_earlier(hook: Hook) -> String {
    let name = hook.name();
    let not_linked = Hook::ALL.map(Hook::name).join(" | ");
    let run = match hook {
        Hook::PreCommit => format!(r#"[ ! -x "$kept/{name}" ] || "$kept/{name}" "$@" || exit"#),
        Hook::PostRewrite => format!(
            r#"pairs=$(cat)
[ ! -x "$kept/{name}" ] || printf '%s\n' "$pairs" | "$kept/{name}" "$@"
exec <<END
$pairs
END"#
        ),
        _ => format!(r#"[ ! -x "$kept/{name}" ] || "$kept/{name}" "$@""#),
    };
    format!(
        r#"
# The hook that was here runs first. It keeps its name, in a folder beside this one that links to its neighbours.
here=$(CDPATH='' cd -P -- "${{0%/*}}" && pwd) || exit
kept=$here{KEPT_SUFFIX}
for file in "$here"/* "$here"/.[!.]*; do
    case ${{file##*/}} in *.sample | {not_linked}) continue ;; esac
    link=$kept/${{file##*/}}
    if [ ! -d "$kept" ] || [ ! -e "$file" ] || [ -e "$link" ] || [ -L "$link" ]; then continue; fi
    if [ -L "$file" ]; then cp -P "$file" "$link"; else ln -s "../${{here##*/}}/${{file##*/}}" "$link"; fi
done
# Another hook that is a link to this file means the earlier hook alone.
if [ -L "$0" ]; then exec "$kept/${{0##*/}}" "$@"; fi
{run}
"#
    )
}

fn run_ours(hook: Hook) -> String {
    let when_missing = match hook {
        Hook::PreCommit => {
            r#"{
    echo "pi-review is not on PATH. Install it again, or commit with --no-verify." >&2
    exit 1
}"#
        }
        _ => "exit 0",
    };
    format!(
        "\ncommand -v \"$pi_review\" >/dev/null || {when_missing}\nexec {}\n",
        hook.command("\"$pi_review\"")
    )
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
