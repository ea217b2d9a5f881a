//! One review of an edit: what is shown, who reviews it, and what their verdict permits.

use std::collections::BTreeSet;

use super::proposed::{ProposedEdit, ShownAs, Versions};
use super::threads::EditThread;
use super::{EditRequest, message};
use crate::account::ReviewStatus;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::ids::TreeId;
use crate::base::paths;
use crate::change::{Change, proposed};
use crate::config::{Layer, Reviewer, Settings, Source};
use crate::gate::conversation::Conversation;
use crate::gate::event::{AgentSession, GateReply, Ruling};
use crate::gate::snapshot::{AgentWrites, Snapshot, SnapshotKind};
use crate::gate::stamp::Millis;
use crate::gate::target::TargetFile;
use crate::gate::{Gate, person_for};
use crate::git::Repo;
use crate::git::trees::REGULAR;
use crate::git::worktree::{TreeBlob, TreeEdits};
use crate::masked;
use crate::masked::Masked;
use crate::plan::rules::Rules;
use crate::record::Subject;
use crate::review::Outcome;
use crate::store::Store;
use crate::verdict::{Author, Finding};

/// Two models can argue for ever, so after this many denials in a row a person decides.
const MAX_DENIALS: u32 = 3;

/// Claude Code labels a denial as a hook's error, so it must say what it really is.
const NOT_MADE: &str = "This edit was not made, and the file is unchanged. This is review \
                        feedback, not a failure of the tool: propose a revised edit, and do not \
                        write the file another way.";
const FILE_CHANGED: &str =
    "The file changed after this edit was proposed. This is the same edit on its new content.";

pub(crate) struct EditReview<'a> {
    pub gate: &'a Gate<'a>,
    pub session: &'a AgentSession,
    pub request: &'a EditRequest,
    pub target: &'a TargetFile,
    pub versions: &'a Versions,
    /// The file has changed since the edit was first worked out.
    pub is_repeat: bool,
}

impl EditReview<'_> {
    pub(crate) fn run(&self) -> Result<GateReply> {
        let repo = self.target.repo.as_ref();
        let Versions { before, after, .. } = self.versions.clone();
        let mut change = proposed::proposed(repo, &self.target.name, before, after)?;
        let (mut rules, are_rules_broken) = self.rules(&change)?;
        if rules.settings.globs.excludes(&self.name_for_patterns()) {
            return Ok(GateReply::pass());
        }
        if repo.is_none() {
            // The patterns were tried above, and must not match the folders in an absolute path.
            rules.settings.globs = showing_every_file(Vec::new())?.globs;
        }
        self.explain(&mut change, &mut rules.notices);

        let conversation = Conversation::read(self.session)?;
        let thread = conversation.threads.thread_for(self.request, &change);
        let project = repo.map_or(&self.session.folder, |repo| &repo.root);
        let (person, subject) = (
            person_for(self.session, project),
            Subject::Edit(thread.key.clone()),
        );
        let store = Store::of(repo)?;
        let mut reviewer = self.gate.reviewer();
        if are_rules_broken || self.needs_a_person(&mut rules.notices) {
            reviewer = Reviewer::Human;
        }
        if reviewer == Reviewer::Ai && thread.denials >= MAX_DENIALS {
            let open = self
                .gate
                .review(&store, &change, &rules, subject.clone(), &person)
                .left_open()?;
            explain_deadlock(thread.denials, &open, &mut rules.notices);
            reviewer = Reviewer::Human;
        }
        if reviewer != Reviewer::Human
            && let Some(repo) = repo
        {
            change.base = self.surroundings(repo, &conversation)?;
        }

        Gate::assign(&mut rules, reviewer);
        let mut result = self
            .gate
            .review(&store, &change, &rules, subject.clone(), &person)
            .run();
        if result
            .as_ref()
            .is_err_and(|error| error.kind == ErrorKind::TooLarge)
        {
            rules.notices.push(not_sent("has too large a change"));
            Gate::assign(&mut rules, Reviewer::Human);
            result = self
                .gate
                .review(&store, &change, &rules, subject, &person)
                .run();
        }
        match result {
            Ok(outcome) => {
                self.remember(thread, &outcome)?;
                Ok(self.reply(&outcome))
            }
            Err(error) if error.kind == ErrorKind::Interrupted => Err(error),
            Err(error) if rules.settings.reviewer == Reviewer::Ai => Err(error),
            // A page that could not be shown approves no more than one that was closed.
            Err(error) => Ok(GateReply {
                ruling: self
                    .request
                    .undecided("pi-review could not show this edit."),
                ..GateReply::unreviewed(&error)
            }),
        }
    }

    /// Also gives whether the repository's rules are broken. A person needs none of them, and an
    /// agent must not get past the review by breaking one.
    fn rules(&self, change: &Change) -> Result<(Rules, bool)> {
        match Rules::load(change, &self.gate.user) {
            Ok(mut rules) => {
                rules.settings = showing_every_file(rules.settings.sources)?;
                Ok((rules, false))
            }
            Err(error) => {
                let sources = self.gate.user.stack(Layer::default());
                let mut rules = Rules::plain(showing_every_file(sources)?);
                rules.notices.push(Masked::line(&error.cause()));
                Ok((rules, true))
            }
        }
    }

    /// With no repository, the folders above the agent's own are no part of the name.
    fn name_for_patterns(&self) -> String {
        if self.target.repo.is_none()
            && let Ok(inside) = self.request.file.strip_prefix(&self.session.folder)
        {
            return paths::with_slashes(inside);
        }
        self.target.name.trim_start_matches('/').to_owned()
    }

    /// Says what is unusual about the edit. The title reaches the model, and a notice the person.
    fn explain(&self, change: &mut Change, notices: &mut Vec<Masked>) {
        if self.is_repeat {
            notices.push(FILE_CHANGED.into());
        }
        match &self.versions.shown_as {
            ShownAs::File => {}
            ShownAs::Cells => change.title += " (shown as the sources of its cells)",
            ShownAs::Strings { cause } => {
                change.title += " (shown as the edit's own text, without the file)";
                let cause = Masked::line(cause);
                notices.push(masked!("This edit could not be reproduced: {}.", cause));
            }
        }
    }

    /// Whether the AI may not or should not judge the edit. The reason is added to `notices`.
    fn needs_a_person(&self, notices: &mut Vec<Masked>) -> bool {
        if self.gate.reviewer() == Reviewer::Human {
            return true;
        }
        if let Some(cause) = self.target.privacy() {
            notices.push(not_sent(cause));
            return true;
        }
        if matches!(self.request.edit, ProposedEdit::Unknown(_)) {
            notices.push(not_sent("is named in an unknown way"));
            return true;
        }
        false
    }

    /// The tree that the AI's tools read: the worktree with the agent's earlier edits, those that
    /// are yet to be written included, and without the user's untracked files.
    fn surroundings(&self, repo: &Repo, conversation: &Conversation) -> Result<TreeId> {
        let edited = conversation.edited.iter();
        let names = EditedFiles(edited.filter_map(|file| repo.name_of(file)).collect());
        let snapshot = Snapshot::take(repo, &Snapshot::default(), &names, SnapshotKind::Fresh)?;
        let mut unwritten = TreeEdits::new();
        for (file, content) in &self.request.unwritten {
            if let Some(name) = repo.name_of(&paths::resolve(file)?)
                && names.0.contains(&name)
            {
                let id = repo.store_bytes(content.as_bytes())?;
                unwritten.insert(name, Some(TreeBlob { mode: REGULAR, id }));
            }
        }
        snapshot.tree(repo, unwritten)
    }

    fn remember(&self, mut thread: EditThread, outcome: &Outcome) -> Result<()> {
        let status = outcome.account.status;
        if status == ReviewStatus::Closed {
            message::note_undecided(self.session, self.request)?;
        }
        // Once a person has been asked, the AI gets its tries again.
        let was_person_asked = outcome.account.by_person || status == ReviewStatus::Closed;
        let is_revision = thread.denials > 0;
        thread.denials = if was_person_asked {
            0
        } else {
            thread.denials + 1
        };
        let is_visible = status.passes()
            && self.gate.reviewer() != Reviewer::Human
            && self.target.privacy().is_none();
        Conversation::update(self.session, |conversation| {
            if is_visible {
                conversation.edited.insert(self.request.file.clone());
            }
            match status {
                ReviewStatus::Rejected => conversation.threads.keep(thread, self.request),
                ReviewStatus::Closed if is_revision => {
                    conversation.threads.keep(thread, self.request)
                }
                ReviewStatus::Closed => {}
                _ => conversation.threads.close(&thread),
            }
        })
    }

    fn reply(&self, outcome: &Outcome) -> GateReply {
        let feedback = (self.gate.feedback)(outcome);
        match outcome.account.status {
            ReviewStatus::Approved if outcome.account.by_person => {
                let mut reply = GateReply::from(Ruling::Allow);
                if outcome.account.to_act_on().next().is_some() {
                    reply.notes = Some(feedback);
                }
                reply
            }
            // `Allow` overrides the agent's own permission rules, which only a person may do.
            ReviewStatus::Approved | ReviewStatus::NothingToReview => GateReply::pass(),
            ReviewStatus::Rejected => {
                let feedback = format!("{NOT_MADE}\n\n{feedback}");
                Ruling::Deny { feedback }.into()
            }
            ReviewStatus::Closed => {
                let reason = "The review page was closed without a decision.";
                self.request.undecided(reason).into()
            }
            ReviewStatus::NotReviewed => {
                let failure = outcome.account.gaps.failure.clone().unwrap_or_default();
                GateReply::unreviewed(&Error::new(failure.as_str()))
            }
        }
    }
}

/// The files whose edits went through the gate, by their names in the repository.
struct EditedFiles(BTreeSet<String>);

impl AgentWrites for EditedFiles {
    fn is_by_agent(&self, path: &str, _touched_at: Option<Millis>) -> bool {
        self.0.contains(path)
    }
}

/// These layers over the gate's own default, which shows lockfiles and generated files too.
fn showing_every_file(mut sources: Vec<Source>) -> Result<Settings> {
    let layer = Layer {
        include: vec!["**".into()],
        ..Layer::default()
    };
    sources.push(Source::new("the agent gate", layer));
    Settings::resolve(sources)
}

fn explain_deadlock(count: u32, open: &[Finding], notices: &mut Vec<Masked>) {
    notices.push(masked!(
        "This edit was denied {} times, so you decide.",
        count
    ));
    for finding in open {
        if finding.author == Author::Model {
            notices.push(masked!("The AI objected: {}", finding.description));
        }
    }
}

fn not_sent(cause: &'static str) -> Masked {
    masked!("This file {}, so it was not sent to a model.", cause)
}
