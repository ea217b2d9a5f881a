//! Reads the command line of `git commit` by git's rules. git has accepted it already, so no
//! abbreviation in it is ambiguous.

use std::path::Path;

const GIT_OPTIONS_WITH_VALUE: [&str; 8] = [
    "-c",
    "-C",
    "--git-dir",
    "--work-tree",
    "--namespace",
    "--config-env",
    "--attr-source",
    "--super-prefix",
];

const LONG_OPTIONS_WITH_VALUE: [&str; 14] = [
    "author",
    "cleanup",
    "date",
    "file",
    "fixup",
    "inter-hunk-context",
    "message",
    "pathspec-from-file",
    "reedit-message",
    "reuse-message",
    "squash",
    "template",
    "trailer",
    "unified",
];

/// Each of these takes the rest of its word, or else the next word.
const SHORT_OPTIONS_WITH_VALUE: [char; 6] = ['m', 'F', 'C', 'c', 't', 'U'];
/// Each of these takes the rest of its word, and never the next word.
const SHORT_OPTIONS_WITH_OPTIONAL_VALUE: [char; 2] = ['S', 'u'];

#[derive(Debug, Default, PartialEq)]
pub(crate) struct CommitArguments {
    pub amend: bool,
    /// The value of each `-m`.
    pub paragraphs: Vec<String>,
    /// The value of the last `-F`.
    pub message_file: Option<String>,
}

/// The words of a command line that are not read yet.
type Remaining<'a> = std::slice::Iter<'a, String>;

pub(crate) fn is_git(argv: &[String]) -> bool {
    matches!(program(argv), "git" | "git-commit")
}

/// The arguments of a git command that makes a commit, or `None` for any other command.
pub(crate) fn parse(argv: &[String]) -> Option<CommitArguments> {
    let mut words = argv.get(1..)?.iter();
    let mut arguments = CommitArguments::default();
    if program(argv) == "git" {
        match subcommand(&mut words)? {
            "commit" => {}
            "merge" if argv.iter().any(|word| word == "--continue") => return Some(arguments),
            _ => return None,
        }
    }
    while let Some(word) = words.next() {
        if word == "--" || word == "--end-of-options" {
            break;
        }
        if let Some(option) = word.strip_prefix("--") {
            arguments.read_long_option(option, &mut words);
        } else if let Some(letters) = word.strip_prefix('-') {
            arguments.read_short_options(letters, &mut words);
        }
    }
    Some(arguments)
}

fn program(argv: &[String]) -> &str {
    let Some(path) = argv.first() else {
        return "";
    };
    let stem = Path::new(path).file_stem().unwrap_or_default();
    stem.to_str().unwrap_or_default()
}

/// Passes over git's own options.
fn subcommand<'a>(words: &mut Remaining<'a>) -> Option<&'a str> {
    loop {
        let word = words.next()?.as_str();
        if GIT_OPTIONS_WITH_VALUE.contains(&word) {
            words.next();
        } else if !word.starts_with('-') {
            return Some(word);
        }
    }
}

impl CommitArguments {
    fn read_long_option(&mut self, option: &str, words: &mut Remaining) {
        let (name, attached) = match option.split_once('=') {
            Some((name, value)) => (name, Some(value.to_string())),
            None => (option, None),
        };
        let with_value = LONG_OPTIONS_WITH_VALUE
            .into_iter()
            .find(|full| full.starts_with(name));
        if let Some(full) = with_value {
            let value = attached.or_else(|| words.next().cloned());
            match full {
                "message" => self.paragraphs.extend(value),
                "file" => self.message_file = value,
                _ => {}
            }
        } else if "amend".starts_with(name) {
            self.amend = true;
        } else if "no-amend".starts_with(name) {
            self.amend = false;
        } else if "no-message".starts_with(name) {
            self.paragraphs.clear();
        } else if "no-file".starts_with(name) {
            self.message_file = None;
        }
    }

    /// Reads a bundle such as `-am`, in which the first letter that takes a value is the last.
    fn read_short_options(&mut self, letters: &str, words: &mut Remaining) {
        for (at, letter) in letters.char_indices() {
            if SHORT_OPTIONS_WITH_OPTIONAL_VALUE.contains(&letter) {
                return;
            }
            if !SHORT_OPTIONS_WITH_VALUE.contains(&letter) {
                continue;
            }
            let value = match &letters[at + 1..] {
                "" => words.next().cloned(),
                attached => Some(attached.to_string()),
            };
            match letter {
                'm' => self.paragraphs.extend(value),
                'F' => self.message_file = value,
                _ => {}
            }
            return;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse_line(line: &str) -> Option<CommitArguments> {
        parse(&shlex::split(line).unwrap())
    }

    #[test]
    fn an_amend_is_known_as_git_knows_it() {
        for (line, amend) in [
            ("git commit --amend", Some(true)),
            ("git commit --am", Some(true)),
            ("/usr/bin/git -c a=b -C commit commit -a --amen", Some(true)),
            ("git.exe --no-pager commit -mfix --amend", Some(true)),
            ("git commit -S --amend", Some(true)),
            ("git commit -Sm --amend", Some(true)),
            ("git commit --message=x --amend", Some(true)),
            ("git-commit --amend", Some(true)),
            ("git commit -m --amend", Some(false)),
            ("git commit -am --amend", Some(false)),
            ("git commit --mess --amend", Some(false)),
            ("git commit --amend --no-am", Some(false)),
            ("git commit -- --amend", Some(false)),
            ("git commit -C HEAD", Some(false)),
            ("git merge --continue", Some(false)),
            ("git rebase --exec commit --amend", None),
            ("git", None),
        ] {
            let parsed = parse_line(line).map(|arguments| arguments.amend);
            assert_eq!(parsed, amend, "{line}");
        }
    }

    #[test]
    fn the_message_is_found_however_it_is_spelled() {
        for (line, paragraphs, file) in [
            ("git commit -m 'a b' -mc", vec!["a b", "c"], None),
            (
                "git commit -qam a --mes b --m=c=d",
                vec!["a", "b", "c=d"],
                None,
            ),
            ("git commit -m -F", vec!["-F"], None),
            ("git commit -m a --no-mess -m b", vec!["b"], None),
            ("git commit -Smkey -Cmain --author -m x", vec![], None),
            ("git commit -- -m a", vec![], None),
            ("git commit -aF a --fil b", vec![], Some("b")),
            ("git commit -sFa --fixup=b", vec![], Some("a")),
            ("git commit --file=a --no-file", vec![], None),
        ] {
            let parsed = parse_line(line).unwrap();
            assert_eq!(parsed.paragraphs, paragraphs, "{line}");
            assert_eq!(parsed.message_file.as_deref(), file, "{line}");
        }
    }
}
