//! What each part of a round will be sent, given the model's window.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;

use super::parts::{self, Assignment};
use super::{Occasion, Review};
use crate::base::error::{Error, Result};
use crate::base::{ids, text};
use crate::change::Entry;
use crate::diff::FileDiff;
use crate::git::trees::Renames;
use crate::pi::command::Pi;
use crate::pi::session::Checkpoint;
use crate::pi::{self, BYTES_PER_TOKEN};
use crate::plan::view::View;
use crate::plan::{self, Plan};
use crate::prompt::pieces::{self, Piece};
use crate::prompt::{self, Body, Briefing, split};
use crate::store::state::{Cycle, Part, Shown};
use crate::verdict::{Author, Finding, Verdict};

/// The most diff that one reviewer gets, however large its window.
const PART_BYTES: usize = 160_000;
const SMALLEST_PART_BYTES: usize = 3000;

pub struct Draft<'a> {
    review: &'a Review<'a>,
    plan: &'a Plan,
    cycle: &'a Cycle,
    briefing: Briefing<'a>,
    window: Option<usize>,
    pieces: Vec<Piece>,
    shown: Vec<(Shown, usize)>,
    pub assignments: Vec<Assignment>,
    pub sessions: PathBuf,
}

/// A prompt, and the session that it goes to. With none, it starts a new one.
pub struct Message<'a> {
    pub text: String,
    pub session: Option<&'a Checkpoint>,
}

impl<'a> Draft<'a> {
    pub fn new(
        review: &'a Review,
        plan: &'a Plan,
        view: &View,
        pi: &Pi,
        cycle: &'a Cycle,
        window: Option<usize>,
    ) -> Result<Self> {
        let agent_notes = view.agent_notes(plan.entries.iter().map(Entry::path))?;
        let briefing = Briefing {
            round: cycle.round + 1,
            unfinished: review.occasion == Occasion::Edit,
            dismissed: &cycle.dismissed,
            reply: review.reply.as_deref(),
            overview: prompt::overview(review.change, plan, &agent_notes),
        };
        let guidelines =
            prompt::folder_guidelines(review.rules, &plan.files.iter().collect::<Vec<_>>());
        let open: Vec<&Finding> = cycle.open_from(Author::Model).collect();
        let overhead = pi.preamble_bytes()
            + briefing
                .message(
                    (2, 2),
                    &open,
                    &Body::Whole {
                        guidelines,
                        diff: String::new(),
                    },
                )
                .len();
        // Half the window is left for what the reviewer reads and writes.
        let room = window.map_or(usize::MAX, |window| {
            (window / 2 * BYTES_PER_TOKEN).saturating_sub(overhead)
        });
        if room < SMALLEST_PART_BYTES {
            return Err(window_too_small(window, overhead));
        }
        let budget = room.min(PART_BYTES);

        let order = split::related_order(
            &plan
                .files
                .iter()
                .map(|file| &*file.path)
                .collect::<Vec<_>>(),
        );
        let cut = |at: usize| pieces::cut(at, &plan.files[at], &plan.entries[at].digest(), budget);
        let pieces: Vec<Piece> = order.into_iter().flat_map(cut).collect();
        let describe = |piece: &Piece| {
            let file = &plan.files[piece.file];
            let whole = piece.whole && file.old_path.is_none();
            (
                Shown {
                    path: file.path.clone(),
                    digest: piece.digest.clone(),
                    whole,
                },
                piece.text.len(),
            )
        };
        let shown: Vec<_> = pieces.iter().map(describe).collect();
        let assignments = parts::assign(&shown, &cycle.parts, budget);
        let sessions = review
            .store
            .sessions(review.change.repo, &review.rules.settings)?;
        Ok(Self {
            review,
            plan,
            cycle,
            briefing,
            window,
            pieces,
            shown,
            assignments,
            sessions,
        })
    }

    /// The last round's part, if its verdict still stands and it need not be sent.
    pub fn standing(&self, at: usize) -> Option<&Part> {
        let assignment = &self.assignments[at];
        let part = assignment
            .earlier
            .as_ref()
            .filter(|_| assignment.untouched)?;
        let settled = part
            .verdict
            .findings
            .iter()
            .all(|finding| self.cycle.dismissal(finding).is_some());
        let stands = match self.review.reply {
            // The fix for a finding can be in another part's files, so only the same tree keeps it.
            None => settled || part.tree == self.review.change.tree,
            Some(_) => {
                settled
                    && self.assignments.len() > 1
                    && self.cycle.open_from(Author::Model).next().is_some()
            }
        };
        stands.then_some(part)
    }

    /// Goes on in the part's session where that provably holds the last round and has room.
    pub fn message(&self, at: usize) -> Result<Message<'_>> {
        let whole = self.first_message(at);
        let Some(part) = &self.assignments[at].earlier else {
            return Ok(whole);
        };
        let Some(session) = part
            .session
            .as_ref()
            .filter(|session| session.holds(&self.sessions, &self.review.store.dir))
        else {
            return Ok(whole);
        };
        let delta = self
            .delta(at, part)?
            .map(|body| self.text(at, &body))
            .filter(|delta| delta.len() < whole.text.len());
        let text = delta.as_ref().unwrap_or(&whole.text);
        if !pi::fits(session.tokens + text.len() / BYTES_PER_TOKEN, self.window) {
            return Ok(whole);
        }
        Ok(Message {
            text: delta.unwrap_or(whole.text),
            session: Some(session),
        })
    }

    /// The part's whole diff, for a new session.
    pub fn first_message(&self, at: usize) -> Message<'_> {
        let diff = pieces::join(
            self.assignments[at]
                .pieces
                .iter()
                .map(|&piece| (piece, &self.pieces[piece])),
        );
        Message {
            text: self.text(
                at,
                &Body::Whole {
                    guidelines: self.guidelines(at),
                    diff,
                },
            ),
            session: None,
        }
    }

    pub fn finished(
        &self,
        at: usize,
        verdict: Verdict,
        model: String,
        session: Option<Checkpoint>,
    ) -> Part {
        let change = self.review.change;
        Part {
            base: change.base.clone(),
            tree: change.tree.clone(),
            amends: change.amends().cloned(),
            guidelines: ids::digest([self.guidelines(at)]),
            shown: self.shown_in(at).cloned().collect(),
            verdict,
            model,
            session,
        }
    }

    fn shown_in(&self, at: usize) -> impl Iterator<Item = &Shown> {
        self.assignments[at]
            .pieces
            .iter()
            .map(|&piece| &self.shown[piece].0)
    }

    fn guidelines(&self, at: usize) -> String {
        let files: Vec<&FileDiff> = self.assignments[at]
            .pieces
            .iter()
            .map(|&piece| &self.plan.files[self.pieces[piece].file])
            .collect();
        prompt::folder_guidelines(self.review.rules, &files)
    }

    fn text(&self, at: usize, body: &Body) -> String {
        let own = self.assignments[at]
            .earlier
            .iter()
            .flat_map(|part| &part.verdict.findings);
        let concerns = |finding: &&Finding| {
            self.assignments.len() == 1
                || self
                    .shown_in(at)
                    .any(|shown| finding.file.as_ref() == Some(&shown.path))
                || own
                    .clone()
                    .any(|own| own.description == finding.description)
        };
        let open: Vec<&Finding> = self
            .cycle
            .open_from(Author::Model)
            .filter(concerns)
            .collect();
        self.briefing
            .message((at + 1, self.assignments.len()), &open, body)
    }

    /// What changed since the part's last round, unless only the whole diff can say that.
    fn delta(&self, at: usize, part: &Part) -> Result<Option<Body>> {
        let change = self.review.change;
        let digests: HashSet<&str> = self.shown_in(at).map(|shown| &*shown.digest).collect();
        let outdated: Vec<&Shown> = part
            .shown
            .iter()
            .filter(|shown| !digests.contains(&*shown.digest))
            .collect();
        let same_footing = part.base == change.base
            && part.amends.as_ref() == change.amends()
            && part.guidelines == ids::digest([self.guidelines(at)]);
        // Names that are not UTF-8 can read alike, and a delta finds its files by name.
        let names_differ = self
            .plan
            .files
            .iter()
            .map(|file| &file.path)
            .collect::<HashSet<_>>()
            .len()
            == self.plan.files.len();
        if !same_footing || !names_differ || outdated.iter().any(|shown| !shown.whole) {
            return Ok(None);
        }
        // git may have pruned the earlier tree, and never had a patch's.
        let repo = change.repo.filter(|_| !change.is_overlay());
        let Some(Ok(differences)) =
            repo.map(|repo| repo.compare(&part.tree, &change.tree, Renames::Ignore))
        else {
            return Ok(None);
        };
        let edits: HashMap<String, Entry> = differences
            .into_iter()
            .map(Entry::from)
            .map(|entry| (entry.path().into(), entry))
            .collect();
        let held: HashSet<&str> = part.shown.iter().map(|shown| &*shown.digest).collect();
        let mut dropped: BTreeSet<&str> = outdated.iter().map(|shown| &*shown.path).collect();
        let mut diff = String::new();
        for &piece in self.assignments[at]
            .pieces
            .iter()
            .filter(|&&piece| !held.contains(&*self.shown[piece].0.digest))
        {
            let shown = &self.shown[piece].0;
            let was_shown = dropped.remove(&*shown.path);
            let edit = edits
                .get(self.plan.entries[self.pieces[piece].file].path())
                .filter(|_| was_shown && shown.whole);
            diff += &match edit {
                Some(edit) => {
                    pieces::render(&plan::diff(change, edit)?, Some("against your last round"))
                }
                None => self.pieces[piece].text.clone(),
            };
        }
        Ok(Some(Body::Delta {
            diff,
            dropped: dropped.into_iter().map(String::from).collect(),
        }))
    }
}

pub fn window_too_small(window: Option<usize>, prompt_bytes: usize) -> Error {
    let (window, prompt) = (window.unwrap_or_default(), text::size(prompt_bytes as u64));
    Error::new(format!(
        "the model's window of {window} tokens leaves no room beside {prompt} of instructions"
    ))
    .with_hint("Choose a model with a larger window, or shorten the prompt and guidelines.")
}
