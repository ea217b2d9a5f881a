//! Finds out whether we run under `git commit`, whether that is an amend, and with which message.
//! git tells its hooks none of these, so they are read from the arguments of the git above us.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::Repo;
use super::commit_arguments::{self, CommitArguments};
use super::objects::Commit;
use crate::base::ancestors::ancestors;
use crate::base::dirs::variable;
use crate::base::text;

/// No more than this is read of a file that `-F` names.
const MESSAGE_BYTES: u64 = 64 << 10;
/// `git commit --verbose` puts the diff below this line, and drops it from the message.
const SCISSORS: &str = "------------------------ >8 ------------------------";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Invocation {
    Commit,
    Amend,
    /// By hand, or under another git command.
    Other,
}

/// What the nearest git process above this one does, if one can be read.
pub(crate) fn ancestor() -> Option<Invocation> {
    let invocation = match commit_arguments::parse(nearest_git()?) {
        Some(arguments) if arguments.amend => Invocation::Amend,
        Some(_) => Invocation::Commit,
        None => Invocation::Other,
    };
    Some(invocation)
}

/// Like [`ancestor`], but where none can be read, an amend is known by the author that it keeps.
pub(crate) fn detect(head: Option<&Commit>) -> Invocation {
    if let Some(invocation) = ancestor() {
        return invocation;
    }
    match (author_of_new_commit(), head) {
        (None, _) => Invocation::Other,
        (Some(author), Some(head)) if head.author == author => Invocation::Amend,
        (Some(_), _) => Invocation::Commit,
    }
}

/// The message that `-m` or `-F` gives to the commit that is being made. One that will be typed
/// into an editor does not exist yet.
pub(crate) fn commit_message(repo: &Repo) -> Option<String> {
    let CommitArguments {
        paragraphs,
        message_file,
        ..
    } = commit_arguments::parse(nearest_git()?)?;
    let message = match message_file {
        Some(name) => read_message_file(repo, &name)?,
        None => paragraphs.join("\n\n"),
    };
    let lines: Vec<&str> = message
        .lines()
        .take_while(|line| !line.ends_with(SCISSORS))
        .collect();
    let message = lines.join("\n").trim().to_string();
    if message.is_empty() {
        return None;
    }
    Some(message)
}

fn read_message_file(repo: &Repo, name: &str) -> Option<String> {
    // Standard input and other streams are git's to read, and can be read only once.
    if name == "-" || Path::new(name).starts_with("/dev") {
        return None;
    }
    // Hooks run at the root, and this variable holds the folder in which the user stands.
    let prefix = PathBuf::from(std::env::var_os("GIT_PREFIX").unwrap_or_default());
    let path = repo.root.join(prefix).join(name);
    if !path.is_file() {
        return None;
    }
    let mut bytes = Vec::new();
    let file = File::open(path).ok()?;
    file.take(MESSAGE_BYTES).read_to_end(&mut bytes).ok()?;
    Some(text::decode(&bytes).text.into_owned())
}

/// The command line of the nearest git process above this one.
pub(crate) fn nearest_git() -> Option<&'static [String]> {
    nearest_git_process().map(|(_, argv)| argv.as_slice())
}

/// Its process id, with that command line.
pub(crate) fn nearest_git_process() -> Option<&'static (u32, Vec<String>)> {
    static FOUND: OnceLock<Option<(u32, Vec<String>)>> = OnceLock::new();
    FOUND
        .get_or_init(|| ancestors().find(|(_, argv)| commit_arguments::is_git(argv)))
        .as_ref()
}

/// The author that `git commit` hands to its hooks, in the form that a commit stores.
fn author_of_new_commit() -> Option<String> {
    // Users set the other three themselves, but only a hook gets this one.
    variable("GIT_INDEX_FILE")?;
    let name = variable("GIT_AUTHOR_NAME")?;
    let email = variable("GIT_AUTHOR_EMAIL")?;
    let date = variable("GIT_AUTHOR_DATE")?;
    Some(format!("{name} <{email}> {}", date.trim_start_matches('@')))
}
