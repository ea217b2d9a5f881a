//! Which of git's hooks reach pi-review.
//!
//! We do not work out what a user's shell or YAML does. A hook counts as theirs to look after once
//! it names our command, and `install` then leaves it alone. The push gate needs more, because
//! commits go unreviewed on the strength of it: only our own script, or our recipe word for word,
//! is trusted.

use super::folder::{HookFolder, is_executable};
use super::hook::Hook;
use super::manager::Manager;
use super::script::{self, Authorship};
use super::{git_config, recipes};
use crate::git::Repo;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    OurScript,
    UsersScript,
    Manager(Manager),
    GitConfig,
}

/// Something that names pi-review for a hook.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Caller {
    /// A file, or a key of git's configuration, as the user is shown it.
    pub place: String,
    pub(super) kind: Kind,
    pub(super) text: String,
    /// Whether we rely on it, and so add no call of our own.
    pub(super) is_trusted: bool,
}

impl Caller {
    /// What it does for this hook. Only of our own script do we know that.
    pub(crate) fn describe(&self, hook: Hook) -> String {
        match self.kind {
            Kind::OurScript => format!("{} {}", self.place, hook.purpose()),
            _ => format!("{} names pi-review, which {}", self.place, hook.purpose()),
        }
    }
}

/// Whether a `git push` from this worktree is sure to run `pi-review push` and to obey it.
pub(crate) fn has_push_gate(repo: &Repo) -> bool {
    HookFolder::of(repo).is_ok_and(|folder| trusted(&folder, Hook::PrePush).is_some())
}

pub(super) fn trusted(folder: &HookFolder, hook: Hook) -> Option<Caller> {
    all(folder, hook).find(|caller| caller.is_trusted)
}

/// The callers that git runs. git is asked about its configuration only when the files have not
/// given the answer, since every commit asks for the push gate.
pub(super) fn all(folder: &HookFolder, hook: Hook) -> impl Iterator<Item = Caller> {
    let manager = folder.manager_running(hook);
    let managed = manager.and_then(|manager| in_manager(folder, manager, hook));
    let configured = std::iter::once_with(move || in_git_config(folder, hook)).flatten();
    managed
        .into_iter()
        .chain(in_script(folder, hook))
        .chain(configured)
}

/// The manager's file that names pi-review for this hook, whether or not its hooks are installed.
pub(super) fn in_manager(folder: &HookFolder, manager: Manager, hook: Hook) -> Option<Caller> {
    let files = manager.configurations(&folder.root, &folder.path, hook);
    let texts: Vec<String> = files.iter().map(|file| script::read(file)).collect();
    let index = texts.iter().position(|text| names_us(text, hook))?;
    let place = folder.shown(&files[index]);
    let is_trusted = match manager {
        _ if hook != Hook::PrePush => true,
        Manager::Husky => recipes::is_push_script(&texts[index]),
        Manager::Lefthook => recipes::is_lefthook_push(&texts.join("\n"), &place),
        // They tell their own hooks about only the first ref of a push.
        Manager::PreCommit | Manager::Prek => false,
    };
    Some(Caller {
        place,
        kind: Kind::Manager(manager),
        text: texts[index].clone(),
        is_trusted,
    })
}

fn in_script(folder: &HookFolder, hook: Hook) -> Option<Caller> {
    let file = folder.script(hook);
    if !is_executable(&folder.file(hook)) || !is_executable(&file) {
        return None;
    }
    let text = script::read(&file);
    let kind = match script::author_of(&file) {
        Authorship::Ours => Kind::OurScript,
        Authorship::Edited => Kind::UsersScript,
        Authorship::Foreign if names_us(&text, hook) => Kind::UsersScript,
        Authorship::Foreign => return None,
    };
    let is_our_own = kind == Kind::OurScript || recipes::is_push_script(&text);
    Some(Caller {
        place: folder.shown(&file),
        kind,
        text,
        is_trusted: hook != Hook::PrePush || is_our_own,
    })
}

pub(super) fn in_git_config(folder: &HookFolder, hook: Hook) -> Vec<Caller> {
    let mut callers = Vec::new();
    for (key, command) in git_config::hook_commands(&folder.root, hook.name()) {
        if names_us(&command, hook) {
            callers.push(Caller {
                place: format!("git's setting {key}"),
                kind: Kind::GitConfig,
                // git adds the hook's arguments itself.
                is_trusted: hook != Hook::PrePush || command == "pi-review push",
                text: command,
            });
        }
    }
    callers
}

/// Whether a line that is no comment has our name, followed by the command for this hook.
pub(super) fn names_us(text: &str, hook: Hook) -> bool {
    let after_each_name =
        recipes::code_lines(text).flat_map(|line| line.split("pi-review").skip(1));
    // With no target, `review` takes what is staged, as the commit hook does.
    let wanted = hook.subcommand().unwrap_or("review");
    after_each_name
        .map(|rest| command_in(rest).unwrap_or("review"))
        .any(|command| command == wanted)
}

/// The word that follows our name. In a hook's id, such as `pi-review-notes`, a dash joins the two.
/// The rest of a path counts as a word, and so matches no command.
fn command_in(rest: &str) -> Option<&str> {
    let rest = rest.strip_prefix(".exe").unwrap_or(rest);
    let rest = rest.strip_prefix(['-', '"', '\'']).unwrap_or(rest);
    let is_in_word = |c: char| c.is_ascii_lowercase() || c == '.' || c == '/';
    let word = rest.trim_start().split(|c| !is_in_word(c)).next()?;
    (!word.is_empty()).then_some(word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn our_name_counts_with_the_hooks_command() {
        for (text, hook) in [
            ("pi-review", Hook::PreCommit),
            ("pi-review review --json", Hook::PreCommit),
            ("make lint && pi-review || exit 1\r\n", Hook::PreCommit),
            ("exec \"/my tools/pi-review\" --model a/b", Hook::PreCommit),
            ("  - {id: 'pi-review'}", Hook::PreCommit),
            ("- id: pi-review-notes", Hook::PostCommit),
            ("'pi-review.exe' notes --rewritten", Hook::PostCommit),
            ("run: \"pi-review push '{1}'\"", Hook::PrePush),
        ] {
            for other in [Hook::PreCommit, Hook::PostCommit, Hook::PrePush] {
                assert_eq!(names_us(text, other), other == hook, "{text}");
            }
        }
        for text in [
            "  # pi-review",
            "pi-reviewer",
            "pi-review status",
            "cat .pi-review.toml",
            "/src/pi-review/node_modules/lefthook run",
        ] {
            assert!(!names_us(text, Hook::PreCommit), "{text}");
        }
    }
}
