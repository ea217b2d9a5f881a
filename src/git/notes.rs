//! Reads and writes `refs/notes/pi-review`, and reads the history around it.

use super::objects::Commit;
use super::{Repo, fields};
use crate::base::error::Result;
use crate::base::files::Lock;
use crate::base::ids::CommitId;

pub const NOTES_REF: &str = "refs/notes/pi-review";

/// A commit as `git log` or the reflog lists it.
pub struct Logged {
    pub id: CommitId,
    pub subject: String,
    /// Empty if there is none.
    pub note: String,
}

impl Repo {
    pub fn note(&self, commit: &str) -> Result<Option<String>> {
        self.ask(&["notes", "--ref", NOTES_REF, "show", commit])
    }

    pub fn write_note(&self, commit: &str, note: &str) -> Result<()> {
        // Of two worktrees that write at once, git would keep only one's note.
        let _lock = Lock::wait(&self.common_dir.join("pi-reviewer/notes.lock"))?;
        let args = [
            "notes", "--ref", NOTES_REF, "add", "--force", "--file=-", commit,
        ];
        self.run_with_input(&args, note.as_bytes())?;
        Ok(())
    }

    /// The commits of a range, newest first.
    pub fn log(&self, revisions: &[&str]) -> Result<Vec<Logged>> {
        self.logged("%s", revisions)
    }

    /// HEAD's last two moves, newest first, each with the reflog's subject.
    pub fn last_moves(&self) -> Result<Vec<Logged>> {
        self.logged("%gs", &["--walk-reflogs", "-2", "HEAD"])
    }

    /// The commits on any branch that have this one's author and author date.
    pub fn authored_like(&self, commit: &Commit) -> Result<Vec<Logged>> {
        let seconds = commit.author.rsplit(' ').nth(1).unwrap_or("0");
        let since = format!("--max-age={seconds}");
        let mut recent = self.logged(
            "%an <%ae> %ad",
            &["--date=raw", "--branches", "--remotes", &since],
        )?;
        recent.retain(|other| other.subject == commit.author);
        Ok(recent)
    }

    /// The messages of a range's newest commits, oldest first.
    pub fn messages(&self, revisions: &[&str], most: usize) -> Result<Vec<String>> {
        let limit = format!("--max-count={most}");
        let logged = self.logged("%B", &[&["--reverse", &limit], revisions].concat())?;
        Ok(logged.into_iter().map(|commit| commit.subject).collect())
    }

    fn logged(&self, subject: &str, selection: &[&str]) -> Result<Vec<Logged>> {
        let format = format!("--format=%H%x00{subject}%x00%N");
        let notes = format!("--notes={NOTES_REF}");
        let options = [
            "log",
            "-z",
            "--no-show-signature",
            "--encoding=UTF-8",
            "--no-notes",
            &notes,
            &format,
        ];
        let output = self.run(&[&options[..], selection, &["--"]].concat())?;
        let fields: Vec<String> = fields(&output).collect();
        let mut commits = Vec::new();
        for [id, subject, note] in fields.as_chunks().0 {
            commits.push(Logged {
                id: CommitId::new(id),
                subject: subject.clone(),
                note: note.clone(),
            });
        }
        Ok(commits)
    }
}
