//! Tells whether we run under `git commit`, and whether that is an amend. git tells its hooks neither.

use std::path::Path;

use super::objects::Commit;
use crate::base::ancestors::ancestors;
use crate::base::dirs::variable;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Invocation {
    Commit,
    Amend,
    /// By hand, or under another git command.
    Other,
}

/// The nearest git process above this one, if one can be read.
pub fn ancestor() -> Option<Invocation> {
    let is_git = |argv: &Vec<String>| {
        matches!(
            argv.first().map(|path| program(path)),
            Some("git" | "git-commit")
        )
    };
    ancestors().find(is_git).map(|argv| parse(&argv))
}

/// Like [`ancestor`], but where none can be read, an amend is known by the author that it keeps.
pub fn detect(head: Option<&Commit>) -> Invocation {
    ancestor().unwrap_or_else(|| {
        let names = [
            "GIT_AUTHOR_NAME",
            "GIT_AUTHOR_EMAIL",
            "GIT_AUTHOR_DATE",
            "GIT_INDEX_FILE",
        ];
        let [Some(name), Some(email), Some(date), Some(_)] = names.map(variable) else {
            return Invocation::Other;
        };
        let author = format!("{name} <{email}> {}", date.trim_start_matches('@'));
        if head.is_some_and(|head| head.author == author) {
            Invocation::Amend
        } else {
            Invocation::Commit
        }
    })
}

fn program(path: &str) -> &str {
    Path::new(path)
        .file_stem()
        .and_then(|stem| stem.to_str())
        .unwrap_or_default()
}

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

const COMMIT_OPTIONS_WITH_VALUE: [&str; 14] = [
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

/// Reads a command line by git's rules. git has accepted it, so no abbreviation in it is ambiguous.
fn parse(argv: &[String]) -> Invocation {
    let mut args = argv[1..].iter().map(String::as_str);
    if program(&argv[0]) == "git" {
        loop {
            match args.next() {
                Some("commit") => break,
                Some("merge") if argv.iter().any(|arg| arg == "--continue") => {
                    return Invocation::Commit;
                }
                Some(option) if GIT_OPTIONS_WITH_VALUE.contains(&option) => drop(args.next()),
                Some(option) if option.starts_with('-') => {}
                _ => return Invocation::Other,
            }
        }
    }
    let mut invocation = Invocation::Commit;
    while let Some(arg) = args
        .next()
        .filter(|arg| !matches!(*arg, "--" | "--end-of-options"))
    {
        let value_follows = if let Some(long) = arg.strip_prefix("--") {
            if "amend".starts_with(long) {
                invocation = Invocation::Amend;
            } else if "no-amend".starts_with(long) {
                invocation = Invocation::Commit;
            }
            COMMIT_OPTIONS_WITH_VALUE
                .iter()
                .any(|option| option.starts_with(long))
        } else if let Some(shorts) = arg.strip_prefix('-') {
            // The first letter that can take a value takes the rest. -S and -u never take the next word.
            let taker = shorts.find(['m', 'F', 'C', 'c', 't', 'U', 'S', 'u']);
            taker.is_some_and(|at| at + 1 == shorts.len() && !shorts.ends_with(['S', 'u']))
        } else {
            false
        };
        if value_follows {
            args.next();
        }
    }
    invocation
}

#[cfg(test)]
mod tests {
    use super::Invocation::*;

    #[test]
    fn reads_command_lines_as_git_does() {
        for (line, expected) in [
            ("git commit --amend", Amend),
            ("git commit --am", Amend),
            ("/usr/bin/git -c a=b -C commit commit -a --amen", Amend),
            ("git.exe --no-pager commit -mfix --amend", Amend),
            ("git commit -S --amend", Amend),
            ("git commit -Sm --amend", Amend),
            ("git commit --message=x --amend", Amend),
            ("git-commit --amend", Amend),
            ("git commit -m --amend", Commit),
            ("git commit -am --amend", Commit),
            ("git commit --mess --amend", Commit),
            ("git commit --amend --no-am", Commit),
            ("git commit -- --amend", Commit),
            ("git commit -C HEAD", Commit),
            ("git merge --continue", Commit),
            ("git rebase --exec commit --amend", Other),
            ("git", Other),
        ] {
            let argv: Vec<String> = line.split(' ').map(String::from).collect();
            assert_eq!(super::parse(&argv), expected, "{line}");
        }
    }
}
