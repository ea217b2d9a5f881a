//! What the author can do about a block. A coding agent is offered only what it may do by itself.

use std::env;
use std::path::Path;

use super::style::{COMMAND, NOTICE, STRONG, inert, paint};
use crate::account::ReviewStatus;
use crate::base::dirs::under_pre_commit;
use crate::base::text::shell_word;
use crate::masked::Masked;
use crate::review::Outcome;
use crate::secrets;
use crate::verdict::{Author, Finding};

/// What the author is in the middle of.
pub(crate) struct Situation<'a> {
    pub blocking: Vec<&'a Finding>,
    /// How to go on after a fix: a few words, and a command.
    pub after_fix: Option<(&'static str, &'static str)>,
    pub can_reply: bool,
    /// A reply must say which findings it is about.
    pub reply_needs_id: bool,
    pub offers_reset: bool,
    pub is_agent: bool,
}

pub(crate) fn after_review(outcome: &Outcome, is_agent: bool, unstaged: &[Masked]) -> String {
    let is_staged = outcome.subject.is_staged();
    let commit = if outcome.change.amends.is_some() {
        "git commit --amend"
    } else {
        "git commit"
    };
    if outcome.account.status == ReviewStatus::Closed && is_staged {
        return format!(
            "Run {} again to open the page again.",
            paint(COMMAND, commit)
        );
    }
    if outcome.account.status != ReviewStatus::Rejected {
        return String::new();
    }
    let situation = Situation {
        blocking: outcome.account.blocking().collect(),
        after_fix: if is_staged {
            Some(("Stage a fix, then", commit))
        } else {
            None
        },
        can_reply: !outcome.subject.is_overlay(),
        reply_needs_id: !outcome.subject.is_uncommitted(),
        offers_reset: outcome.was_free(),
        is_agent,
    };
    unstaged_warning(unstaged) + &situation.wording()
}

/// A fix that was never staged is the commonest reason for being blocked twice.
fn unstaged_warning(files: &[Masked]) -> String {
    if files.is_empty() {
        return String::new();
    }
    let words: Vec<String> = files
        .iter()
        .map(|file| shell_word(&format!(":/{file}")))
        .collect();
    let verb = if files.len() == 1 { "has" } else { "have" };
    let warning = format!(
        "{} {verb} unstaged edits, which this review did not see.",
        Masked::join(files, ", ")
    );
    format!(
        "{}\nIf they are your fix, run {} first.\n\n",
        paint(NOTICE, inert(&warning)),
        paint(COMMAND, inert(&format!("git add {}", words.join(" "))))
    )
}

impl Situation<'_> {
    pub(crate) fn wording(&self) -> String {
        let us = own_command();
        let mut block = format!("{}\n", paint(STRONG, "Next"));
        if let Some((what, command)) = self.after_fix {
            block += &row(what, command);
        }
        let by_model = self
            .blocking
            .iter()
            .find(|finding| finding.author == Author::Model);
        if let Some(finding) = by_model.filter(|_| self.can_reply) {
            let id = if self.reply_needs_id {
                format!("{} ", finding.id)
            } else {
                String::new()
            };
            block += &row(
                "Disagree",
                &format!("{us} reply {id}\"why it is right as it is\""),
            );
        }
        if self.is_agent {
            return block
                + "  Fix the fault, or reply if the finding is wrong. If it still stands, stop and \
                   ask the user.\n";
        }
        let ids: Vec<&str> = self
            .blocking
            .iter()
            .map(|finding| finding.id.as_str())
            .collect();
        block += &row(
            "Overrule",
            &format!("{us} dismiss {} --reason \"why\"", ids.join(" ")),
        );
        if self.offers_reset {
            block += &row("Review afresh", &format!("{us} reset"));
        }
        block + &self.credential_advice()
    }

    fn credential_advice(&self) -> String {
        let (mut in_code, mut in_data) = (false, false);
        for finding in &self.blocking {
            // Only a dismissal allows one in the message of a commit or a tag, which has no file.
            if finding.author == Author::Scanner
                && let Some(file) = &finding.file
            {
                let can_comment = secrets::can_hold_comment(file);
                in_code |= can_comment;
                in_data |= !can_comment;
            }
        }
        let mut advice = String::new();
        if in_code {
            let marker = paint(COMMAND, "pi-review:allow");
            advice += &format!("  If it is no secret, put {marker} in a comment on its line.\n");
        }
        if in_data {
            let setting = paint(COMMAND, "allow-credentials");
            advice += &format!(
                "  If it is no secret, first commit its file's name under {setting} in \
                 .pi-review.toml.\n"
            );
        }
        advice
    }
}

pub(crate) fn skip_advice(branch: &str) -> String {
    format!(
        "If {branch} holds only generated files, have its pushes checked just for credentials:\n\
         put `skip-branches = [{branch:?}]` in .pi-review.toml, and push that to the default branch."
    )
}

fn row(what: &str, command: &str) -> String {
    format!("  {what:<18} {}\n", paint(COMMAND, command))
}

/// How the user can call us. pre-commit keeps its copy in a folder that is on PATH only in hooks.
pub(crate) fn own_command() -> String {
    let own = env::current_exe().unwrap_or_default();
    for found in which::which_all("pi-review").into_iter().flatten() {
        if !is_hook_managers_copy(&found, &own) {
            return "pi-review".into();
        }
    }
    shell_word(&own.to_string_lossy())
}

/// pre-commit and prek name such a folder after the hook's language.
fn is_hook_managers_copy(found: &Path, own: &Path) -> bool {
    const FOLDERS: [&str; 4] = ["rustenv-", "rust-", "py_env-", "python-"];
    let name = found.to_string_lossy();
    under_pre_commit()
        && FOLDERS.iter().any(|folder| name.contains(folder))
        && found.canonicalize().is_ok_and(|path| path == own)
}
