//! The earlier findings that concern a change, each at its present line.
//!
//! A review is shown the blocking findings that are open behind it, in whatever file, and the
//! lesser ones in its own files. It is also shown what has been overruled in those files.

use std::collections::HashSet;
use std::sync::Arc;

use super::{Review, settings_digest};
use crate::account::{FindingState, Thread};
use crate::base::error::Result;
use crate::base::ids::CommitId;
use crate::config::Reviewer;
use crate::masked::Masked;
use crate::record::{Act, Record, Subject, Version};
use crate::standing::Standing;
use crate::standing::findings::{Findings, Followed};
use crate::standing::history::{self, Behind, Depth, Placed, Progress, Role, Stage};
use crate::standing::position::Lines;
use crate::store::log::Log;
use crate::verdict::{Author, Finding};

/// Of the dismissals that were made elsewhere, a review is shown no more than this.
const MAX_FROM_ELSEWHERE: usize = 50;

/// The log as one review sees it. A patch or an edit has no place in any history.
pub(super) enum Knowledge<'r> {
    OfTrees(Box<Standing<'r>>),
    OfOverlay(Box<Findings<'r>>),
}

impl<'r> Knowledge<'r> {
    pub(super) fn of(review: &Review<'r>, mut log: Log) -> Self {
        // Anybody can write a note, and this is how a pull request is judged.
        if review.subject == Subject::Range {
            log.ignore_notes();
        }
        match review.change.repo {
            Some(repo) if !review.change.is_overlay() => {
                Self::OfTrees(Box::new(Standing::new(repo, log)))
            }
            _ => Self::OfOverlay(Box::new(Findings::new(None, log))),
        }
    }

    pub(super) fn findings(&self) -> &Findings<'r> {
        match self {
            Self::OfTrees(standing) => &standing.findings,
            Self::OfOverlay(findings) => findings,
        }
    }

    pub(super) fn standing(&self) -> Option<&Standing<'r>> {
        match self {
            Self::OfTrees(standing) => Some(standing),
            Self::OfOverlay(_) => None,
        }
    }
}

#[derive(Default)]
pub(super) struct Earlier(pub Vec<EarlierFinding>);

pub(super) struct EarlierFinding {
    /// Its finding is carried to the tree under review.
    pub thread: Thread,
    pub as_raised: Finding,
    /// What has become of its lines since it was raised.
    pub lines: Lines,
    /// It is the change under review that changes them.
    pub is_touched: bool,
    pub relation: Relation,
    /// The history has it. Otherwise only an earlier round does.
    pub is_behind: bool,
    /// The change's pull request remembers it.
    pub is_recalled: bool,
    pub is_shown: bool,
}

/// How a finding stands to the change under review.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Relation {
    /// It is about code that the change builds on.
    Older,
    /// It is about some of the change, and another kind of review raised it.
    Inside,
    /// An earlier round or version of this very change raised it.
    Own,
}

impl Earlier {
    /// The open findings that the reviewer is shown.
    pub(super) fn open(&self) -> impl Iterator<Item = &EarlierFinding> {
        self.0
            .iter()
            .filter(|it| it.is_shown && it.thread.is_open())
    }

    pub(super) fn open_from(&self, author: Author) -> impl Iterator<Item = &EarlierFinding> {
        self.open()
            .filter(move |it| it.thread.finding.author == author)
    }

    /// The dismissed and withdrawn findings that the reviewer is shown.
    pub(super) fn overruled(&self) -> impl Iterator<Item = &EarlierFinding> {
        self.0
            .iter()
            .filter(|it| it.is_shown && is_overruled(&it.thread))
    }

    /// The files with an open finding, which no marker or new name may then hide. A file that a
    /// finding only names, without having been shown it, is not among them.
    pub(super) fn disputed_files(&self) -> HashSet<&str> {
        let mut files = HashSet::new();
        for earlier in self.0.iter().filter(|it| it.thread.is_open()) {
            let finding = &earlier.thread.finding;
            if finding.author != Author::Scanner
                && (finding.file_was_shown || !finding.outside_change)
            {
                files.extend(finding.file.as_deref());
                files.extend(earlier.as_raised.file.as_deref());
            }
        }
        files
    }
}

fn is_overruled(thread: &Thread) -> bool {
    let has_word = thread
        .last_word()
        .is_some_and(|word| word.act != Act::Reopened);
    has_word && thread.state() != FindingState::Fixed
}

struct Gathering<'a> {
    review: &'a Review<'a>,
    findings: &'a Findings<'a>,
    paths: HashSet<Masked>,
    earlier: Vec<EarlierFinding>,
}

pub(super) fn gather(
    review: &Review,
    knowledge: &Knowledge,
    rounds: &[Arc<Record>],
) -> Result<Earlier> {
    let findings = knowledge.findings();
    let mut gathering = Gathering {
        review,
        findings,
        paths: review.paths(),
        earlier: Vec::new(),
    };
    for recalled in &review.recalled.threads {
        gathering.add_recalled(recalled)?;
    }
    if let Some(standing) = knowledge.standing()
        && findings.log.has_findings()
    {
        for (followed, is_in_change) in behind(review, standing)? {
            let relation = gathering.relation_of(&followed, is_in_change)?;
            gathering.add(followed, relation, true)?;
        }
    }
    for followed in findings.follow_rounds(rounds)? {
        gathering.add(followed, Relation::Own, false)?;
    }
    gathering.add_overruled_elsewhere()?;
    Ok(Earlier(gathering.earlier))
}

/// The findings of the reviews behind a change, each with whether it was raised within the change.
fn behind(review: &Review, standing: &Standing) -> Result<Vec<(Followed, bool)>> {
    let change = review.change;
    let mut upcoming = Vec::new();
    let history = match change.commits.last() {
        Some(tip) => standing.history(std::slice::from_ref(&tip.id), Depth::Findings, &[])?,
        None => history_before_commit(review, standing, &mut upcoming)?,
    };
    // A merge that has been committed is a stage of the history already.
    let parents: &[CommitId] = if change.commits.is_empty() {
        &change.merged
    } else {
        &[]
    };
    let mut stages: Vec<Stage> = history.iter().map(Placed::stage).collect();
    upcoming.sort_by_key(|behind: &Behind| behind.review.time);
    stages.push(Stage {
        commit: None,
        parents,
        tree: &change.tree,
        reviews: &upcoming,
        progress: Progress::Upcoming,
    });
    let own: HashSet<&CommitId> = change.commits.iter().map(|commit| &commit.id).collect();
    let mut all = Vec::new();
    for followed in standing.findings.follow(&stages)? {
        let raised_in = history.get(followed.raised_at);
        let is_in_change = raised_in.is_none_or(|placed| own.contains(&placed.commit.id));
        all.push((followed, is_in_change));
    }
    Ok(all)
}

/// The history that an uncommitted change builds on. `upcoming` gets the reviews that have read
/// the change, or a version that it replaces.
fn history_before_commit(
    review: &Review,
    standing: &Standing,
    upcoming: &mut Vec<Behind>,
) -> Result<Vec<Placed>> {
    let (change, repo) = (review.change, standing.repo);
    let mut tips = Vec::from_iter(repo.commit("HEAD")?.map(|head| head.id));
    if change.staging().is_some() {
        tips.extend(repo.merge_heads());
    }
    let mut history = standing.history(&tips, Depth::Findings, &[])?;
    let mut former = Vec::new();
    if let Some(amended) = history.pop_if(|last| Some(&last.commit.id) == change.amends()) {
        former.extend(amended.reviews.into_iter().map(|behind| behind.review));
    }
    if let Some(picked) = repo.commit_being_picked()? {
        former.extend(standing.reviews_of_version(&Version::of(repo, &picked)?));
    }
    former.extend(
        standing
            .reviews_for(&change.base, &change.tree)?
            .unwrap_or_default(),
    );
    history::add(upcoming, former, Role::Former);
    if history
        .last()
        .is_none_or(|head| head.commit.tree != change.tree)
    {
        history::add(upcoming, standing.log().reviews_of(&change.tree), Role::Own);
    }
    Ok(history)
}

impl Gathering<'_> {
    fn relation_of(&self, followed: &Followed, is_in_change: bool) -> Result<Relation> {
        let (review, change) = (self.review, self.review.change);
        // Such a review reads only what was added to a version that has been reviewed.
        let is_addition =
            !change.commits.is_empty() && change.base != change.onto && !change.is_resolution();
        if !is_in_change || is_addition || review.subject == Subject::Recheck {
            return Ok(Relation::Older);
        }
        let raiser = &followed.raised_by.review;
        let is_look_at_other = review.subject == Subject::Range && raiser.subject != Subject::Range;
        if raiser.change.base == change.base && !is_look_at_other {
            return Ok(Relation::Own);
        }
        // A former review can have read more commits than this one does.
        if followed.raised_by.role.is_former() && !self.is_in_base(&followed.thread.finding)? {
            return Ok(Relation::Own);
        }
        Ok(Relation::Inside)
    }

    /// Whether the code that a finding is about was there before the change.
    fn is_in_base(&self, finding: &Finding) -> Result<bool> {
        match self
            .findings
            .positions
            .carry(finding, &self.review.change.base)?
            .1
        {
            Lines::Unknown => Ok(finding
                .file
                .as_ref()
                .is_some_and(|file| !self.paths.contains(file))),
            lines => Ok(lines.are_intact()),
        }
    }

    fn add(&mut self, mut followed: Followed, relation: Relation, is_behind: bool) -> Result<()> {
        followed.weigh(self.review.rules.settings.fail_on);
        let (thread, raiser) = (followed.thread, &followed.raised_by.review);
        let is_in_files = thread
            .finding
            .file
            .as_ref()
            .is_some_and(|file| self.paths.contains(file));
        let matters = thread.is_open() || is_in_files || relation == Relation::Own;
        if !matters || self.has(&thread.finding) {
            return Ok(());
        }
        let mut earlier = self.carried(thread, relation, is_behind)?;
        if relation == Relation::Own && earlier.thread.is_open() && self.is_second_opinion(raiser) {
            (earlier.relation, earlier.is_shown) = (Relation::Inside, false);
        }
        let (review, positions) = (self.review, &self.findings.positions);
        let has_lost_all = |tree| positions.has_lost_all(&earlier.as_raised, &raiser.change, tree);
        if earlier.is_shown && has_lost_all(&review.change.tree)? {
            let is_sent = relation != Relation::Older || review.subject == Subject::Recheck;
            earlier.is_touched |= is_sent || !has_lost_all(&review.change.base)?;
        }
        self.earlier.push(earlier);
        Ok(())
    }

    /// These come first, so that a review rules on the same findings with and without the log.
    fn add_recalled(&mut self, recalled: &Thread) -> Result<()> {
        let thread = Thread {
            closed: recalled.closed.clone(),
            ..self.findings.thread_of(&recalled.finding)?
        };
        // If the history has the finding too, a ruling must close it there as well.
        let is_behind = true;
        self.earlier.push(EarlierFinding {
            is_recalled: true,
            ..self.carried(thread, Relation::Own, is_behind)?
        });
        Ok(())
    }

    /// A look at the same content with another model or prompt is no later round.
    fn is_second_opinion(&self, earlier: &Record) -> bool {
        let review = self.review;
        review.subject.is_look()
            && review.reviewer() == Reviewer::Ai
            && review.question.is_none()
            && earlier.change.tree == review.change.tree
            && earlier.settings != settings_digest::of(review)
    }

    fn has(&self, finding: &Finding) -> bool {
        self.earlier
            .iter()
            .any(|known| known.as_raised.id == finding.id)
    }

    fn carried(
        &self,
        mut thread: Thread,
        relation: Relation,
        is_behind: bool,
    ) -> Result<EarlierFinding> {
        let (review, positions) = (self.review, &self.findings.positions);
        let as_raised = thread.finding;
        let (finding, lines) = positions.carry(&as_raised, &review.change.tree)?;
        let (mut is_touched, mut was_gone) = (lines.have_changed(), false);
        if relation == Relation::Older && review.subject != Subject::Recheck {
            let (in_base, lines_in_base) = positions.carry(&as_raised, &review.change.base)?;
            was_gone = lines_in_base.have_changed();
            is_touched = in_base.tree == review.change.base
                && positions
                    .carry(&in_base, &review.change.tree)?
                    .1
                    .have_changed();
        }
        thread.finding = finding;
        thread.finding.inherited =
            relation == Relation::Older && (!is_touched || review.subject == Subject::Recheck);

        let files = Vec::from_iter(thread.finding.file.iter().chain(&as_raised.file));
        let is_in_files = files.iter().any(|file| self.paths.contains(*file));
        let is_shown = match &review.question {
            _ if files
                .iter()
                .any(|file| review.rules.settings.globs.excludes(file)) =>
            {
                false
            }
            _ if !thread.is_open() => lines != Lines::Removed && !was_gone,
            Some(question) if as_raised.author == Author::Model => {
                question.findings.contains(&as_raised.id)
            }
            _ => thread.is_grave || is_in_files || relation == Relation::Own,
        };
        Ok(EarlierFinding {
            thread,
            as_raised,
            lines,
            // To put the lines back as they were is no fix.
            is_touched: is_touched && !lines.are_intact(),
            relation,
            is_behind,
            is_recalled: false,
            is_shown,
        })
    }

    /// A dismissal holds wherever its code turns up, also on another branch or from a teammate.
    fn add_overruled_elsewhere(&mut self) -> Result<()> {
        let room = self.earlier.len() + MAX_FROM_ELSEWHERE;
        for dispute in self.findings.log.disputes().iter().rev() {
            let finding = &dispute.finding;
            let is_in_files = finding
                .file
                .as_ref()
                .is_none_or(|file| self.paths.contains(file));
            if !is_in_files || self.has(finding) || self.earlier.len() >= room {
                continue;
            }
            let thread = self.findings.thread_of(finding)?;
            if !is_overruled(&thread)
                || (finding.file.is_none() && !self.is_of_same_change(finding))
            {
                continue;
            }
            let is_own = finding.tree != self.review.change.base && !self.is_in_base(finding)?;
            let relation = if is_own {
                Relation::Inside
            } else {
                Relation::Older
            };
            let earlier = self.carried(thread, relation, false)?;
            if !earlier.lines.have_changed() {
                self.earlier.push(earlier);
            }
        }
        Ok(())
    }

    /// Whether a finding that names no file was raised about one of this change's files.
    fn is_of_same_change(&self, finding: &Finding) -> bool {
        let reviews = self.findings.log.reviews_ever_of(&finding.tree);
        let mut paths = reviews.iter().flat_map(|review| &review.change.paths);
        paths.any(|path| self.paths.contains(path))
    }
}
