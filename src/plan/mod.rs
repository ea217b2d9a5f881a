//! Decides what a reviewer may be given. Nothing reaches one except through a [`Plan`] or a [`view::View`].

mod attributes;
mod content;
pub mod credentials;
mod limit;
pub mod rules;
pub mod same_lines;
mod select;
pub mod view;

use std::collections::HashSet;

use crate::base::error::{Error, Result};
use crate::base::files;
use crate::change::{Change, Entry, FILE_LIMIT};
use crate::config::Settings;
use crate::diff::{FileDiff, Unreviewed};
use crate::masked;
use crate::masked::Masked;
use crate::secrets;
use crate::verdict::Finding;
use content::Heads;

/// The masked diff, and what was kept out of it.
#[derive(Default)]
pub struct Plan {
    pub files: Vec<FileDiff>,
    /// Where each of `files` came from.
    pub entries: Vec<Entry>,
    pub unreviewed: Vec<Unreviewed>,
    /// The files, or whole folders, of which a model gets a summary in place of some lines.
    pub summarised: Vec<Unreviewed>,
    /// The credentials that the change adds, in files left out too.
    pub credentials: Vec<Finding>,
    pub notices: Vec<Masked>,
}

impl Plan {
    /// `disputed` files have an open finding, which no marker or new name may then hide.
    pub fn new(change: &Change, settings: &Settings, disputed: &HashSet<&str>) -> Result<Self> {
        change
            .entries
            .iter()
            .try_for_each(|entry| refuse_exposure(entry, settings))?;
        let mut plan = Self::default();
        let mut selector = select::Selector::new(change, &settings.globs, disputed);
        let entries: Vec<Entry> = change
            .entries
            .iter()
            .flat_map(|entry| apart_if_half_excluded(entry, settings))
            .collect();
        let (mut measured, mut left_out, mut room) = (Vec::new(), Vec::new(), settings.max_bytes);
        for (at, entry) in entries.iter().enumerate() {
            let (old, new) = content::heads(change, entry)?;
            if let Some(reason) = selector.reason_to_leave_out(entry, old.as_ref(), new.as_ref())? {
                plan.unreviewed.push(Unreviewed {
                    file: Masked::line(entry.path()),
                    reason: reason.into(),
                });
                left_out.extend(new.is_some_and(|new| !new.is_binary()).then_some(entry));
                continue;
            }
            let bytes = plan.add(
                change,
                entry,
                content::worth_comparing(entry, old, new),
                room,
                settings,
            )?;
            measured.push((bytes, entry));
            if bytes > room {
                return Err(limit::refusal(
                    change,
                    &mut selector,
                    measured,
                    &entries[at + 1..],
                    settings.max_bytes,
                )?);
            }
            room -= bytes;
        }
        left_out.retain(|entry| !settings.allows_credentials(entry.path()));
        for entry in left_out {
            plan.credentials
                .extend(credentials::added_to_stored(change, entry)?);
        }
        Ok(plan)
    }

    /// Adds a reviewable file, and returns the size of its diff. It stops as soon as that must exceed `room`.
    fn add(
        &mut self,
        change: &Change,
        entry: &Entry,
        (old, new): Heads,
        room: u64,
        settings: &Settings,
    ) -> Result<u64> {
        let [old_size, new_size] =
            [&old, &new].map(|content| content.as_ref().map_or(0, |content| content.size));
        if old_size.abs_diff(new_size) > room {
            return Ok(old_size.abs_diff(new_size));
        }
        if old_size.max(new_size) > FILE_LIMIT {
            return Err(files::too_large(entry.path(), FILE_LIMIT)
                .with_hint("Leave it out with --exclude."));
        }
        let pair = content::Pair::complete(change, entry, (old, new))?;
        if let Some(least) = (new_size > room)
            .then(|| pair.least_diff_bytes())
            .filter(|&least| least > room)
        {
            return Ok(least);
        }
        if pair.is_lossy() {
            let path = Masked::line(entry.path());
            self.notices.push(masked!(
                "{} is not UTF-8, so the reviewer sees its other bytes as \u{fffd}.",
                path
            ));
        }
        let file = pair.diff();
        // An added credential is masked on an added line, so most files need no second scan.
        if adds_masked_text(&file) && !settings.allows_credentials(entry.path()) {
            self.credentials.extend(pair.added_credentials());
        }
        let bytes = file.bytes();
        self.files.push(file);
        self.entries.push(entry.clone());
        Ok(bytes)
    }

    /// The files that are left out, and those that are shown without any of their values.
    pub fn not_read(&self) -> Vec<Unreviewed> {
        let holders = self
            .files
            .iter()
            .filter(|file| secrets::holds_values(&file.path) && file.count('+') > 0);
        let masked = holders.map(|file| Unreviewed {
            file: file.path.clone(),
            reason: "values masked".into(),
        });
        self.unreviewed.iter().cloned().chain(masked).collect()
    }

    pub fn bytes(&self) -> u64 {
        self.files.iter().map(FileDiff::bytes).sum()
    }
}

/// The masked diff of two versions of a file that is known to be reviewable.
pub fn diff(change: &Change, entry: &Entry) -> Result<FileDiff> {
    Ok(content::Pair::read(change, entry)?.diff())
}

/// The whole masked text before and after, line for line as in the diff.
pub fn contents(change: &Change, entry: &Entry) -> Result<(Masked, Masked)> {
    if entry.fragment {
        return Err(Error::new("only the patch's lines of this file are known"));
    }
    Ok(content::Pair::read(change, entry)?.shown())
}

pub fn adds_masked_text(file: &FileDiff) -> bool {
    file.lines()
        .any(|line| line.sign == '+' && secrets::has_mark(&line.text))
}

/// Exclusion and masking go by name, so a patch must not show a staged file under a name that has less of either.
fn refuse_exposure(entry: &Entry, settings: &Settings) -> Result<()> {
    let (Some(from), to) = (&entry.filled_from, entry.path()) else {
        return Ok(());
    };
    let unmasks = secrets::holds_values(from) && !secrets::holds_values(to);
    if settings.globs.excludes(to) || !(unmasks || settings.globs.excludes(from)) {
        return Ok(());
    }
    let (from, to) = (Masked::line(from), Masked::line(to));
    Err(Error::new(format!("the patch would show {from}, which is excluded or masked, as {to}")).with_hint(
        "If that content may be sent, make the patch with `git diff --no-renames`, so that it holds the content.",
    ))
}

/// A move into or out of an excluded place is a deletion and an addition, so that only one side is shown.
fn apart_if_half_excluded(entry: &Entry, settings: &Settings) -> Vec<Entry> {
    let excluded = entry
        .sides()
        .filter(|side| settings.globs.excludes(&side.path))
        .count();
    if entry.sides().count() == 2 && excluded == 1 {
        return vec![
            Entry {
                new: None,
                ..entry.clone()
            },
            Entry {
                old: None,
                ..entry.clone()
            },
        ];
    }
    vec![entry.clone()]
}
