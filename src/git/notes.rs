//! Reads, writes and shares `refs/notes/pi-review`, and reads the history around it.

use std::collections::HashMap;
use std::ops::ControlFlow;

use super::objects::Commit;
use super::{Repo, fields, line};
use crate::base::error::Result;
use crate::base::files::Lock;
use crate::base::ids::{CommitId, TreeId};
use crate::masked::Masked;

pub(crate) const NOTES_REF: &str = "refs/notes/pi-review";
/// Holds a remote's notes from the fetch to the merge.
const FETCHED_REF: &str = "refs/pi-review/fetched-notes";
/// Anyone can write a note, and a larger one is treated as missing.
const MAX_NOTE_BYTES: u64 = 16 << 20;
/// git spreads notes over folders as they grow in number. Three levels hold a billion.
const MAX_FOLDER_LEVELS: usize = 3;

/// A commit as `git log` or the reflog lists it.
pub(crate) struct Logged {
    pub id: CommitId,
    pub tree: TreeId,
    pub parents: Vec<CommitId>,
    pub subject: String,
    /// Empty if there is none.
    pub note: String,
}

/// The right to change the notes. Whoever decides what to write from what is there holds it from
/// the reading to the writing.
pub(crate) struct NotesWriter<'r> {
    repo: &'r Repo,
    _lock: Lock,
}

impl Repo {
    /// The commit that the notes ref points at.
    pub(crate) fn notes_tip(&self) -> Result<Option<CommitId>> {
        Ok(self.resolve(NOTES_REF)?.map(CommitId::new))
    }

    pub(crate) fn note(&self, commit: &CommitId) -> Result<Option<String>> {
        for path in note_paths(commit) {
            let found = self.stream(&format!("{NOTES_REF}:{path}"), |header, body| {
                let mut bytes = Vec::new();
                if header.size > MAX_NOTE_BYTES || body.read_to_end(&mut bytes).is_err() {
                    return Ok(None);
                }
                Ok(Some(line(&bytes)))
            })?;
            if let Some(note) = found {
                return Ok(note);
            }
        }
        Ok(None)
    }

    /// The id of each note's blob at a commit of the notes ref. The commits that the notes are
    /// about need not be in this clone.
    pub(crate) fn note_blobs(&self, tip: &CommitId) -> Result<HashMap<CommitId, String>> {
        let mut blobs = HashMap::new();
        for file in self.list(tip)? {
            let name = file.path.replace('/', "");
            if name.len() == tip.len() && name.bytes().all(|byte| byte.is_ascii_hexdigit()) {
                blobs.insert(CommitId::new(name), file.id);
            }
        }
        Ok(blobs)
    }

    /// The text of many notes, by the ids of their blobs.
    pub(crate) fn note_texts(&self, blobs: &[&str]) -> Result<Vec<String>> {
        let mut texts = vec![String::new(); blobs.len()];
        self.each_blob(blobs, MAX_NOTE_BYTES, |at, bytes| {
            texts[at] = line(bytes);
            ControlFlow::Continue(())
        })?;
        Ok(texts)
    }

    /// Of two processes that write at once, git would keep only one's notes.
    pub(crate) fn notes_writer(&self) -> Result<NotesWriter<'_>> {
        let lock = Lock::wait(&self.common_dir.join("pi-reviewer/notes.lock"))?;
        Ok(NotesWriter {
            repo: self,
            _lock: lock,
        })
    }

    /// The remote of the current branch, or else `origin`, or else the only one.
    pub(crate) fn default_remote(&self) -> Result<Option<String>> {
        let remotes = self.remote_names()?;
        let own = self.ask(&["config", &format!("branch.{}.remote", self.branch()?)])?;
        for name in [own.as_deref(), Some("origin")].into_iter().flatten() {
            if remotes.iter().any(|remote| remote == name) {
                return Ok(Some(name.to_string()));
            }
        }
        match &remotes[..] {
            [only] => Ok(Some(only.clone())),
            _ => Ok(None),
        }
    }

    /// Fetches a remote's notes, and returns their tip if it has any. Ours stay as they are.
    pub(crate) fn fetch_notes(&self, remote: &str) -> Result<Option<CommitId>> {
        self.run(&[
            "fetch",
            "--quiet",
            "--no-tags",
            "--no-prune",
            "--no-auto-gc",
            "--no-write-fetch-head",
            "--no-recurse-submodules",
            // A configured refspec for notes would otherwise overwrite ours.
            "--refmap=",
            "--",
            remote,
            // Unlike a name, a pattern that matches nothing is no error.
            &format!("+{NOTES_REF}*:{FETCHED_REF}*"),
        ])?;
        let tip = self.resolve(FETCHED_REF)?.map(CommitId::new);
        self.run(&["update-ref", "-d", FETCHED_REF])?;
        Ok(tip)
    }

    /// Returns the tip that the remote had before.
    pub(crate) fn push_notes(&self, remote: &str) -> Result<Option<CommitId>> {
        let output = self.run(&[
            "push",
            "--porcelain",
            "--no-verify",
            "--no-follow-tags",
            "--no-recurse-submodules",
            "--",
            remote,
            &format!("{NOTES_REF}:{NOTES_REF}"),
        ])?;
        // A ref's row has a flag, its names, and a summary such as `old..new`.
        for row in line(&output).lines() {
            match row.split('\t').collect::<Vec<_>>()[..] {
                ["=", _, _] => return self.notes_tip(),
                [" ", _, summary] => {
                    let (old, _) = summary.split_once("..").unwrap_or_default();
                    return Ok(self.commit(old)?.map(|commit| commit.id));
                }
                _ => {}
            }
        }
        Ok(None)
    }

    /// The full name and the tip of each local and remote-tracking branch.
    pub(crate) fn branch_tips(&self) -> Result<Vec<(String, CommitId)>> {
        let format = "--format=%(refname) %(objectname)";
        let listing = line(&self.run(&["for-each-ref", format, "refs/heads", "refs/remotes"])?);
        let mut tips = Vec::new();
        for (name, id) in listing.lines().filter_map(|row| row.split_once(' ')) {
            tips.push((name.to_string(), CommitId::new(id)));
        }
        Ok(tips)
    }

    /// The newest commit before `tip` that one of `others` has too.
    pub(crate) fn nearest_fork<'c>(
        &self,
        tip: &CommitId,
        others: impl IntoIterator<Item = &'c CommitId>,
    ) -> Result<Option<CommitId>> {
        let mut selection = format!("{tip}\n");
        for other in others {
            selection += &format!("^{other}\n");
        }
        let args = ["rev-list", "--boundary", "--stdin"];
        let listing = line(&self.run_with_input(&args, selection.as_bytes())?);
        Ok(listing
            .lines()
            .find_map(|row| row.strip_prefix('-'))
            .map(CommitId::new))
    }

    /// The commits of a range, newest first, and each before its parents.
    pub(crate) fn log(&self, revisions: &[&str]) -> Result<Vec<Logged>> {
        self.logged("%s", &[&["--date-order"], revisions].concat())
    }

    /// HEAD's last moves, newest first, each with the reflog's subject.
    pub(crate) fn last_moves(&self, count: usize) -> Result<Vec<Logged>> {
        self.logged("%gs", &["--walk-reflogs", &format!("-{count}"), "HEAD"])
    }

    /// The commits on any branch that have this one's author and author date.
    pub(crate) fn authored_like(&self, commit: &Commit) -> Result<Vec<Logged>> {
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
    pub(crate) fn messages(&self, revisions: &[&str], most: usize) -> Result<Vec<String>> {
        let limit = format!("--max-count={most}");
        let logged = self.logged("%B", &[&["--reverse", &limit], revisions].concat())?;
        Ok(logged.into_iter().map(|commit| commit.subject).collect())
    }

    fn logged(&self, subject: &str, selection: &[&str]) -> Result<Vec<Logged>> {
        let format = format!("--format=%H %T %P%x00{subject}%x00%N");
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
        let mut fields = fields(&output);
        let mut commits = Vec::new();
        while let (Some(ids), Some(subject), Some(note)) =
            (fields.next(), fields.next(), fields.next())
        {
            let mut ids = ids.split_ascii_whitespace();
            commits.push(Logged {
                id: CommitId::new(ids.next().unwrap_or_default()),
                tree: TreeId::new(ids.next().unwrap_or_default()),
                parents: ids.map(CommitId::new).collect(),
                subject,
                note,
            });
        }
        Ok(commits)
    }
}

impl NotesWriter<'_> {
    /// Adds or replaces notes, with one commit of the notes ref however many they are.
    pub(crate) fn write(&self, notes: &[(CommitId, Masked)]) -> Result<()> {
        match notes {
            [] => Ok(()),
            // Each `git commit` waits for one note, and this takes half the time of an import.
            [(commit, note)] => {
                let add = ["notes", "--ref", NOTES_REF, "add", "--force", "--file=-"];
                let args = [&add[..], &[commit.as_str()]].concat();
                self.repo.run_with_input(&args, note.as_bytes())?;
                Ok(())
            }
            _ => {
                let parents = Vec::from_iter(self.repo.notes_tip()?);
                self.import(&parents, notes, &[])
            }
        }
    }

    /// Makes the notes those of `theirs`, with `texts` and the blobs in `kept` put over them.
    pub(crate) fn merge(
        &self,
        theirs: CommitId,
        ours: CommitId,
        texts: &[(CommitId, Masked)],
        kept: &[(CommitId, String)],
    ) -> Result<()> {
        self.import(&[theirs, ours], texts, kept)
    }

    pub(crate) fn fast_forward(&self, ours: Option<&CommitId>, theirs: &CommitId) -> Result<()> {
        let expected = ours.map_or("", CommitId::as_str);
        self.repo
            .run(&["update-ref", NOTES_REF, theirs, expected])?;
        Ok(())
    }

    /// Commits to the notes ref, starting from the first parent's tree.
    ///
    /// The importer's own command for notes picks folders by another rule than `git notes`, and
    /// would leave a commit with two notes. So the files are named here.
    fn import(
        &self,
        parents: &[CommitId],
        texts: &[(CommitId, Masked)],
        blobs: &[(CommitId, String)],
    ) -> Result<()> {
        let mut stream = format!("commit {NOTES_REF}\ncommitter {}\n", self.committer()?);
        stream += &data("Notes added by pi-review\n");
        for (parent, keyword) in parents.iter().zip(["from", "merge"]) {
            stream += &format!("{keyword} {parent}\n");
        }
        for (commit, text) in texts {
            stream += &replacement(commit, "inline");
            stream += &data(text);
        }
        for (commit, blob) in blobs {
            stream += &replacement(commit, blob);
        }
        stream += "done\n";
        self.repo
            .run_with_input(&["fast-import", "--quiet", "--done"], stream.as_bytes())?;
        Ok(())
    }

    /// A clone in CI often has no identity, and must be able to merge notes all the same.
    fn committer(&self) -> Result<String> {
        match self.repo.ask(&["var", "GIT_COMMITTER_IDENT"])? {
            Some(identity) => Ok(identity),
            None => {
                let now = jiff::Timestamp::now().as_second();
                Ok(format!("pi-review <pi-review@invalid> {now} +0000"))
            }
        }
    }
}

/// Each path at which git may keep a commit's note. The first is where a new one goes.
fn note_paths(commit: &CommitId) -> Vec<String> {
    let mut paths = Vec::new();
    for levels in 0..=MAX_FOLDER_LEVELS {
        let mut path = commit.to_string();
        for level in (1..=levels).rev() {
            path.insert(2 * level, '/');
        }
        paths.push(path);
    }
    paths.swap(0, 1);
    paths
}

/// The importer's commands that make `source` a commit's only note.
fn replacement(commit: &CommitId, source: &str) -> String {
    let paths = note_paths(commit);
    let mut commands = String::new();
    for path in &paths[1..] {
        commands += &format!("D {path}\n");
    }
    commands + &format!("M 100644 {source} {}\n", paths[0])
}

fn data(text: &str) -> String {
    format!("data {}\n{text}\n", text.len())
}
