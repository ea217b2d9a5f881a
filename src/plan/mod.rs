//! Decides what a reviewer may be given. Nothing reaches one except through a [`Plan`] or a
//! [`view::View`].

mod attributes;
pub(crate) mod code;
mod content;
pub(crate) mod credentials;
mod file_text;
pub(crate) mod for_person;
mod limit;
mod mechanical;
mod pair;
pub(crate) mod rules;
mod select;
mod surroundings;
pub(crate) mod view;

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
use mechanical::moves::MoveCandidates;
use mechanical::notebook;
use pair::Pair;
pub(crate) use select::EXCLUDED;
use select::Selector;

/// The masked diff, and what was kept out of it.
#[derive(Default)]
pub(crate) struct Plan {
    pub files: Vec<FileDiff>,
    /// Where each of `files` came from.
    pub entries: Vec<Entry>,
    pub unreviewed: Vec<Unreviewed>,
    /// The files that no model reads, each with the reason. Only the page shows them.
    pub left_out: Vec<(Entry, Masked)>,
    /// The files, or whole folders, of which a model gets a summary in place of some lines.
    pub summarised: Vec<Unreviewed>,
    /// The credentials that the change adds, in files left out too.
    pub credentials: Vec<Finding>,
    pub notices: Vec<Masked>,
}

/// A plan in the making.
struct Planner<'a> {
    change: &'a Change<'a>,
    settings: &'a Settings,
    plan: Plan,
    /// One for each of the plan's files.
    candidates: Vec<MoveCandidates>,
    gains: Vec<credentials::Gain>,
    /// What is left of `max-bytes`.
    room: u64,
}

impl Plan {
    /// `disputed` files have an open finding, which no marker or new name may then hide.
    pub(crate) fn new(
        change: &Change,
        settings: &Settings,
        disputed: &HashSet<&str>,
    ) -> Result<Self> {
        change.fetch_missing_content()?;
        let mut entries = Vec::new();
        for entry in &change.entries {
            refuse_exposure(entry, settings)?;
            entries.extend(apart_if_half_excluded(entry, settings));
        }
        let mut selector = Selector::new(change, &settings.globs, disputed);
        let mut planner = Planner {
            change,
            settings,
            plan: Self::default(),
            candidates: Vec::new(),
            gains: Vec::new(),
            room: settings.max_bytes,
        };
        let (mut measured, mut left_out) = (Vec::new(), Vec::new());
        for (at, entry) in entries.iter().enumerate() {
            let (old, new) = content::heads(change, entry)?;
            if let Some(reason) = selector.reason_to_leave_out(entry, old.as_ref(), new.as_ref())? {
                if new.as_ref().is_some_and(|new| !new.is_binary()) {
                    left_out.push(entry);
                }
                planner.leave_out(entry, (old, new), reason)?;
                continue;
            }
            let heads = (old, new);
            let bytes = if selector.comes_into_view(entry, &heads)? {
                planner.add_as_new(entry, heads)?
            } else {
                planner.add(entry, heads)?
            };
            measured.push((bytes, entry));
            if bytes > planner.room {
                let (rest, limit) = (&entries[at + 1..], settings.max_bytes);
                let refusal = limit::refusal(change, &mut selector, measured, rest, limit)?;
                return Err(refusal);
            }
            planner.room -= bytes;
        }
        planner.finish(&left_out)
    }

    /// The files that are left out, and the files of secrets, which are shown without their values.
    pub(crate) fn not_read(&self) -> Vec<Unreviewed> {
        let holders = self.files.iter().filter(|file| {
            let mut added = file.lines().filter(|line| line.sign == '+');
            secrets::is_masked_by_name(&file.path)
                && added.any(|line| secrets::has_mark(&line.text))
        });
        let masked = holders.map(|file| Unreviewed {
            file: file.path.clone(),
            reason: "values masked".into(),
        });
        self.unreviewed.iter().cloned().chain(masked).collect()
    }

    pub(crate) fn bytes(&self) -> u64 {
        self.files.iter().map(FileDiff::bytes).sum()
    }
}

impl Planner<'_> {
    fn leave_out(&mut self, entry: &Entry, heads: Heads, reason: &'static str) -> Result<()> {
        self.plan.unreviewed.push(Unreviewed {
            file: Masked::line(entry.path()),
            reason: reason.into(),
        });
        self.plan.left_out.push((entry.clone(), reason.into()));
        if reason != select::LOCKFILE {
            return Ok(());
        }
        let (heads, was_binary) = pair::worth_comparing(entry, heads);
        let (old_size, new_size) = sizes(&heads);
        let is_text = heads.1.as_ref().is_some_and(|new| !new.is_binary());
        if !is_text || old_size.max(new_size) > FILE_LIMIT {
            return Ok(());
        }
        let pair = Pair::complete(self.change, entry, heads, was_binary)?;
        if let Some(file) = pair.new_hosts() {
            self.push(entry, file, MoveCandidates::default());
        }
        Ok(())
    }

    /// Like [`Self::add`], for a file whose every line is new to the reviewer.
    fn add_as_new(&mut self, entry: &Entry, (_, new): Heads) -> Result<u64> {
        let addition = Entry {
            old: None,
            ..entry.clone()
        };
        self.add(&addition, (None, new))
    }

    /// Adds a reviewable file, and returns how much of `max-bytes` it takes up. It stops as soon as
    /// that must exceed the room.
    fn add(&mut self, entry: &Entry, heads: Heads) -> Result<u64> {
        let (heads, was_binary) = pair::worth_comparing(entry, heads);
        let (old_size, new_size) = sizes(&heads);
        let may_be_summarised = entry.new.is_none() || notebook::is_notebook(entry.path());
        let mut least = old_size.abs_diff(new_size);
        if may_be_summarised {
            least /= mechanical::DISCOUNT;
        }
        if least > self.room {
            return Ok(least);
        }
        if old_size.max(new_size) > FILE_LIMIT {
            let error = files::too_large(entry.path(), FILE_LIMIT);
            return Err(error.with_hint("Leave it out with --exclude."));
        }
        let pair = Pair::complete(self.change, entry, heads, was_binary)?;
        if new_size > self.room && !may_be_summarised {
            let least = pair.least_diff_bytes();
            if least > self.room {
                return Ok(least);
            }
        }

        let comparison = pair.compare();
        let file = comparison.file;
        if comparison.has_invalid_bytes {
            self.plan.notices.push(masked!(
                "{} is not UTF-8, so the reviewer sees its other bytes as numbers, such as \\xe9.",
                file.path
            ));
        }
        if comparison.changes_line_ends {
            self.plan.summarised.push(Unreviewed {
                file: file.path.clone(),
                reason: "line ends changed".into(),
            });
        }
        // An added credential is masked on an added line, so most files need no second scan.
        if adds_masked_text(&file) && !self.settings.allows_credentials(entry.path()) {
            self.gains.extend(pair.added_credentials());
        }
        let bytes = mechanical::cost(&file);
        self.push(entry, file, comparison.candidates);
        Ok(bytes)
    }

    fn push(&mut self, entry: &Entry, file: FileDiff, candidates: MoveCandidates) {
        self.plan.files.push(file);
        self.plan.entries.push(entry.clone());
        self.candidates.push(candidates);
    }

    /// `left_out` are the text files that get no review, but may not add a credential either.
    fn finish(self, left_out: &[&Entry]) -> Result<Plan> {
        let (mut plan, mut gains) = (self.plan, self.gains);
        for entry in left_out {
            if !self.settings.allows_credentials(entry.path()) {
                let added = credentials::added_to_stored(self.change, entry)?;
                gains.extend(added);
            }
        }
        plan.credentials = credentials::without_moved(self.change, gains)?;
        plan.notices
            .extend(credentials::masking_notice(&plan.files));
        mechanical::mark_across_files(&mut plan.files, &self.candidates);
        plan.summarised.extend(mechanical::summarised(&plan.files));
        Ok(plan)
    }
}

fn sizes((old, new): &Heads) -> (u64, u64) {
    let old = old.as_ref().map_or(0, |content| content.size);
    (old, new.as_ref().map_or(0, |content| content.size))
}

/// The masked diff of two versions of a file that is known to be reviewable.
pub(crate) fn diff(change: &Change, entry: &Entry) -> Result<FileDiff> {
    Ok(Pair::read(change, entry)?.compare().file)
}

fn adds_masked_text(file: &FileDiff) -> bool {
    file.lines()
        .any(|line| line.sign == '+' && secrets::has_mark(&line.text))
}

/// Exclusion and masking go by name, so a patch must not show a staged file under a name that has
/// less of either.
fn refuse_exposure(entry: &Entry, settings: &Settings) -> Result<()> {
    let (Some(from), to) = (&entry.filled_from, entry.path()) else {
        return Ok(());
    };
    let stays_masked = secrets::holds_values(to) && !secrets::may_be_script(to);
    let unmasks = secrets::is_masked_by_name(from) && !stays_masked;
    if settings.globs.excludes(to) || !(unmasks || settings.globs.excludes(from)) {
        return Ok(());
    }
    let (from, to) = (Masked::line(from), Masked::line(to));
    let cause = format!("the patch would show {from}, which is excluded or masked, as {to}");
    Err(Error::new(cause).with_hint(
        "If that content may be sent, make the patch with `git diff --no-renames`, \
         so that it holds the content.",
    ))
}

/// A move into or out of an excluded place is a deletion and an addition, so that only one side is
/// shown.
fn apart_if_half_excluded(entry: &Entry, settings: &Settings) -> Vec<Entry> {
    let (Some(old), Some(new)) = (&entry.old, &entry.new) else {
        return vec![entry.clone()];
    };
    if settings.globs.excludes(&old.path) == settings.globs.excludes(&new.path) {
        return vec![entry.clone()];
    }
    let deletion = Entry {
        new: None,
        ..entry.clone()
    };
    let addition = Entry {
        old: None,
        ..entry.clone()
    };
    vec![deletion, addition]
}
