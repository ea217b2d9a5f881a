//! Passes a draft from one version of a change to another, so that no comment is lost and none ends
//! up on other code than it was written for.

use std::fs;
use std::sync::{Mutex, PoisonError};

use super::PageContent;
use super::draft::{Draft, DraftComment, DraftFile, DraftOwner, path_of, stored};
use super::file_lines::FileLines;
use crate::account::add_new;
use crate::base::error::Result;
use crate::base::text::fenced;
use crate::diff::DiffSide;
use crate::masked::Masked;
use crate::review::person::places::Places;
use crate::standing::position::Lines;
use crate::verdict::Finding;

struct Takeover<'a> {
    page: &'a PageContent<'a>,
    lines: &'a FileLines<'a>,
    owner: DraftOwner,
    places: Places<'a>,
}

/// Where a comment of an earlier version belongs on this page.
enum Destination {
    WholeChange,
    File(usize),
    Lines(usize, (u32, u32)),
    /// Its file is here, and its lines are gone.
    LostLines(usize),
    /// Its file is not in this change.
    Elsewhere,
}

/// All that was written for this review, or for an earlier version of its change.
pub(super) fn load_draft(page: &PageContent, lines: &FileLines) -> Result<Draft> {
    // Two tabs may ask at once, and each earlier draft must be taken over only once.
    static LOADING: Mutex<()> = Mutex::new(());
    let _loading = LOADING.lock().unwrap_or_else(PoisonError::into_inner);

    let (takeover, mut draft) = (Takeover::new(page, lines), Draft::empty(page));
    let own_path = path_of(&draft.owner.key())?;
    // Earlier releases stored a draft under its subject alone, and some named no files in it.
    let former_path = path_of(&page.subject)?;
    let mut taken = Vec::new();
    for (path, mut earlier) in stored()? {
        let is_own = path == own_path || path == former_path;
        if is_own && earlier.owner.files.is_empty() {
            earlier.owner = draft.owner.clone();
        }
        if (is_own || takeover.is_version(&earlier)?)
            && takeover.take(&mut earlier, &mut draft)?
            && path != own_path
        {
            taken.push((path, earlier));
        }
    }
    if !taken.is_empty() {
        draft.save()?;
    }
    for (path, rest) in taken {
        if rest.comments.is_empty() {
            // One that cannot be deleted expires in time.
            let _ = fs::remove_file(path);
        } else {
            rest.save()?;
        }
    }
    Ok(draft)
}

impl<'a> Takeover<'a> {
    fn new(page: &'a PageContent<'a>, lines: &'a FileLines<'a>) -> Self {
        Self {
            page,
            lines,
            owner: DraftOwner::of(page),
            places: Places::new(page.change),
        }
    }

    /// Whether the draft was written on a version of this change. That is one on the same branch
    /// and base with a file in common. It is also one in the same project that changes a file in
    /// the same way, or that had a comment on a line which this change still adds.
    fn is_version(&self, earlier: &Draft) -> Result<bool> {
        let (theirs, ours) = (&earlier.owner, &self.owner);
        if theirs.series.is_none() || ours.series.is_none() {
            return Ok(false);
        }
        if theirs.series == ours.series {
            for file in &theirs.files {
                if self.position_of(file, theirs)?.is_some() {
                    return Ok(true);
                }
            }
        }
        if theirs.project != ours.project {
            return Ok(false);
        }
        for comment in &earlier.comments {
            if let Destination::Lines(file, (first, last)) = self.destination(comment, theirs)? {
                let mut lines = self.page.files[file].diff.lines();
                if lines.any(|it| it.sign == '+' && (first..=last).contains(&it.new_number)) {
                    return Ok(true);
                }
            }
        }
        Ok(theirs.files.iter().any(|file| ours.files.contains(file)))
    }

    /// Moves into `draft` what belongs on this page, and tells whether anything did.
    ///
    /// A comment stays in `earlier` while its file may still come up in another change, as it does
    /// after a commit of the other files. If all comments on files stay, so does everything else.
    fn take(&self, earlier: &mut Draft, draft: &mut Draft) -> Result<bool> {
        let (mut staying, mut moving) = (Vec::new(), Vec::new());
        for comment in earlier.comments.clone() {
            match self.destination(&comment, &earlier.owner)? {
                Destination::Elsewhere if self.may_come_up(&comment, &earlier.owner) => {
                    staying.push(comment);
                }
                destination => moving.push((comment, destination)),
            }
        }
        if !staying.is_empty() && moving.iter().all(|(comment, _)| comment.file.is_none()) {
            return Ok(false);
        }
        draft.carried |= earlier.carried && !moving.is_empty();
        for (comment, destination) in moving {
            draft.carried |= earlier.owner.files != self.owner.files;
            let comment = self.moved(comment, &destination, &earlier.owner);
            add_new(&mut draft.comments, &[comment]);
        }
        earlier.comments = staying;

        // A file that has changed must be viewed again.
        for (index, file) in self.owner.files.iter().enumerate() {
            let is_viewed = |&at: &usize| earlier.owner.files.get(at) == Some(file);
            if earlier.viewed.iter().any(is_viewed) && !draft.viewed.contains(&index) {
                draft.viewed.push(index);
            }
        }
        draft.dismissed.extend(earlier.dismissed.clone());
        draft.responses.extend(earlier.responses.clone());
        add_new(&mut draft.reopened, &earlier.reopened);
        add_new(&mut draft.resolved, &earlier.resolved);
        Ok(true)
    }

    fn may_come_up(&self, comment: &DraftComment, earlier: &DraftOwner) -> bool {
        let (Some(repo), Some(file)) = (self.page.change.repo, earlier.file_of(comment)) else {
            return false;
        };
        earlier.key() != self.owner.key() && repo.path_on_disk(&file.path).exists()
    }

    fn destination(&self, comment: &DraftComment, earlier: &DraftOwner) -> Result<Destination> {
        let Some(file) = earlier.file_of(comment) else {
            return Ok(Destination::WholeChange);
        };
        let index = self.position_of(file, earlier)?;
        let Some((first, last)) = comment.lines else {
            return Ok(index.map_or(Destination::Elsewhere, Destination::File));
        };
        if let Some(index) = index.filter(|&index| self.owner.files[index] == *file) {
            return Ok(Destination::Lines(index, (first, last)));
        }
        let written = Finding {
            line: Some(first),
            end_line: Some(last).filter(|&last| last > first),
            old_side: comment.old_side,
            ..on_file(file, earlier)
        };
        let (now, lines) = self.carry(written, earlier)?;
        Ok(match (self.file_with(&now), now.line) {
            (Some(index), Some(first)) if lines.are_there() => {
                Destination::Lines(index, (first, now.end_line.unwrap_or(first)))
            }
            _ => index.map_or(Destination::Elsewhere, Destination::LostLines),
        })
    }

    /// Where an earlier version's file is on this page, under whatever name.
    fn position_of(&self, file: &DraftFile, earlier: &DraftOwner) -> Result<Option<usize>> {
        let (now, _) = self.carry(on_file(file, earlier), earlier)?;
        Ok(self.file_with(&now))
    }

    /// The drafts of earlier releases name no tree to carry a position from.
    fn carry(&self, written: Finding, earlier: &DraftOwner) -> Result<(Finding, Lines)> {
        if earlier.tree.is_empty() {
            return Ok((written, Lines::Unknown));
        }
        self.places.carry(&written, &earlier.base)
    }

    fn file_with(&self, finding: &Finding) -> Option<usize> {
        let (files, path) = (self.page.files, finding.file.as_ref()?);
        let by_name = files.iter().position(|file| file.diff.path == *path);
        let index = by_name.or_else(|| files.iter().position(|file| file.has_name(path)));
        index.filter(|&index| !files[index].is_untouched())
    }

    fn moved(
        &self,
        mut comment: DraftComment,
        destination: &Destination,
        earlier: &DraftOwner,
    ) -> DraftComment {
        let path = earlier.file_of(&comment).map_or("", |file| &file.path);
        match *destination {
            Destination::WholeChange => comment.file = None,
            Destination::File(index) => comment.file = Some(index),
            Destination::Lines(index, range) => {
                comment.file = Some(index);
                comment.lines = Some(range);
                if comment.code.is_some() {
                    let code = self.lines.in_range(index, DiffSide::New, range).join("\n");
                    put_on_code(&mut comment, code);
                }
            }
            Destination::LostLines(index) => {
                comment.file = Some(index);
                detach(&mut comment, path, "which has changed since");
            }
            Destination::Elsewhere => {
                comment.file = None;
                detach(&mut comment, path, "which has left the change");
            }
        }
        comment
    }
}

fn on_file(file: &DraftFile, earlier: &DraftOwner) -> Finding {
    Finding {
        file: Some(Masked::line(&file.path)),
        tree: earlier.tree.clone(),
        ..Finding::default()
    }
}

/// Code that was left as it was in an open editor must not become a suggestion to undo an edit.
fn put_on_code(comment: &mut DraftComment, code: String) {
    if let Some(editing) = &mut comment.editing
        && editing.replacement == comment.code
    {
        editing.replacement = Some(code.clone());
    }
    comment.code = Some(code);
}

/// Takes a comment off lines that are gone. What it was about, and any suggested code, become part
/// of its text.
fn detach(comment: &mut DraftComment, path: &str, why: &str) {
    let location = match comment.lines {
        Some((first, last)) if first < last => format!("{path}:{first}-{last}"),
        Some((first, _)) => format!("{path}:{first}"),
        None => path.to_owned(),
    };
    for wording in [&mut comment.saved, &mut comment.editing] {
        let Some(wording) = wording else { continue };
        let mut paragraphs = Vec::new();
        if !wording.text.trim().is_empty() {
            paragraphs.push(wording.text.clone());
        }
        match wording.replacement.take() {
            Some(code) if comment.code.as_ref() == Some(&code) => {}
            Some(code) if code.is_empty() => paragraphs.push("Remove these lines.".to_owned()),
            Some(code) => paragraphs.push(format!("Suggested code:\n{}", fenced(&code))),
            None => {}
        }
        if paragraphs.is_empty() {
            continue;
        }
        paragraphs.push(match &comment.code {
            Some(code) => format!("Written on {location}, {why}:\n{}", fenced(code)),
            None => format!("Written on {location}, {why}."),
        });
        wording.text = paragraphs.join("\n\n");
    }
    comment.lines = None;
    comment.old_side = false;
    comment.code = None;
}
