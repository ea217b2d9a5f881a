//! From an agent's request to the gate's reply: who reviews the edit, and what their verdict permits.

use super::claim::Claim;
use super::edit::{Edit, Form, Versions};
use super::place::Place;
use super::request::{Reply, Request, Ruling};
use crate::base::error::{Error, Result};
use crate::base::paths;
use crate::change::{Change, proposed};
use crate::config::{Layer, OnError, REPO_FILE, Reviewer, Settings, Source, UserLayers};
use crate::git::Repo;
use crate::masked;
use crate::masked::Masked;
use crate::plan::Plan;
use crate::plan::rules::Rules;
use crate::record::{Record, ReviewStatus};
use crate::review::threads::ThreadSoFar;
use crate::review::{Policy, Review, Trigger, Watcher};
use crate::store::Store;
use crate::verdict::Author;

/// Two models can argue for ever, so after this many denials running a person decides.
const MAX_DENIALS: u32 = 3;

/// Claude Code labels a denial as a hook's error, so it must say what it really is.
const NOT_MADE: &str = "This edit was not made, and the file is unchanged. This is review feedback, not a failure of \
                        the tool: propose a revised edit, and do not write the file another way.";

pub struct Gate<'a> {
    pub user: UserLayers,
    pub watcher: &'a dyn Watcher,
    /// Words a verdict for the agent.
    pub feedback: fn(&Record) -> String,
}

/// These layers over the gate's own defaults: a person reviews, and sees lockfiles and generated files too.
pub fn settings(mut sources: Vec<Source>) -> Result<Settings> {
    let layer = Layer {
        reviewer: Some(Reviewer::Human),
        include: vec!["**".into()],
        ..Layer::default()
    };
    // A repository chooses who reviews its commits, but must not take the user's eyes off their agent.
    sources
        .iter_mut()
        .filter(|source| source.name == REPO_FILE)
        .for_each(|source| source.layer.reviewer = None);
    sources.push(Source {
        name: "the edit gate".into(),
        layer,
    });
    Settings::resolve(sources)
}

impl Gate<'_> {
    /// Moves this process into the agent's folder.
    pub fn decide(&self, request: &Request) -> Result<Reply> {
        let Some(_claim) = Claim::attempt(&request.call)? else {
            return Ok(Ruling::Pass.into());
        };
        if let Some(feedback) = request.refusal.clone() {
            return Ok(Ruling::Deny { feedback }.into());
        }
        // Where git cannot say what is ignored, every file counts as outside the repository.
        let repo = std::env::set_current_dir(&request.folder)
            .ok()
            .and_then(|()| Repo::discover().ok()?);
        let place = Place::of(&request.file, repo.as_ref());
        let mut versions = request.edit.versions(&request.file);
        let (mut notice, mut earlier_notes) = (None, String::new());
        while !versions.change_nothing() {
            let mut reply = self.review(request, &place, &versions, notice)?;
            let approved = matches!(reply.ruling, Ruling::Allow { .. });
            match &mut reply.ruling {
                Ruling::Allow { notes } => {
                    earlier_notes.extend(notes.iter().flat_map(|notes| ["\n\n", notes]));
                    *notes =
                        Some(earlier_notes.trim().to_owned()).filter(|notes| !notes.is_empty());
                }
                Ruling::Deny { feedback } => *feedback += &earlier_notes,
                _ => {}
            }
            let now = approved.then(|| request.edit.versions(&request.file));
            let Some(changed) = now.filter(|now| *now != versions) else {
                return Ok(reply);
            };
            if matches!(request.edit, Edit::Exact { .. }) {
                return Ok(Ruling::Stale.into());
            }
            versions = changed;
            notice = Some(
                "The file changed while you reviewed. This is the same edit on its new content.",
            );
        }
        Ok(Ruling::Pass.into())
    }

    fn review(
        &self,
        request: &Request,
        place: &Place,
        versions: &Versions,
        notice: Option<&str>,
    ) -> Result<Reply> {
        let mut change = proposed::proposed(
            place.repo,
            &place.name,
            versions.before.clone(),
            versions.after.clone(),
        )?;
        let Some(mut rules) = self.rules(request, place, &change)? else {
            return Ok(Ruling::Pass.into());
        };
        rules.notices.extend(notice.map(Masked::line));
        explain_form(&versions.form, &mut change, &mut rules);
        let store = Store::of(place.repo)?;
        let mut policy = Policy::new(Trigger::Edit, &rules.settings);
        let so_far =
            Review::new(&store, &change, &rules, policy.clone(), self.watcher).thread_so_far()?;
        let handed_over =
            choose_reviewer(&mut rules, &mut policy, request, place, &change, &so_far);
        if policy.reviewer == Reviewer::Human {
            policy.max_bytes = u64::MAX;
        }

        let mut review = Review::new(&store, &change, &rules, policy, self.watcher);
        review.arguments = self.user.arguments();
        let reply = match review.run() {
            Ok(outcome) => self.reply(request, &outcome.record),
            // A page that could not be shown approves no more than one that was closed.
            Err(error) if review.policy.reviewer != Reviewer::Ai => Reply {
                ruling: undecided(request, "pi-review could not show this edit."),
                ..Reply::unreviewed(&error)
            },
            Err(error) => return Err(error),
        };
        if handed_over && !matches!(reply.ruling, Ruling::Deny { .. }) {
            review.forget_thread()?;
        }
        Ok(reply)
    }

    /// `None` if the user excluded the file.
    fn rules(&self, request: &Request, place: &Place, change: &Change) -> Result<Option<Rules>> {
        let mut rules = match Rules::load(change, &self.user) {
            Ok(rules) => Rules {
                settings: settings(rules.settings.sources)?,
                ..rules
            },
            // A person needs none of the repository's files, and an agent must not get past them by breaking one.
            Err(error) => {
                let settings = Settings {
                    reviewer: Reviewer::Human,
                    ..settings(self.user.stack(Layer::default()))?
                };
                Rules {
                    notices: vec![Masked::line(&error.cause())],
                    ..Rules::plain(settings)
                }
            }
        };
        // With no repository, the folders above the agent's own are no part of the name.
        let own_folder = request
            .file
            .strip_prefix(&request.folder)
            .ok()
            .filter(|_| place.repo.is_none());
        let name = own_folder.map_or_else(|| place.name.clone(), paths::with_slashes);
        if rules.settings.globs.excludes(name.trim_start_matches('/')) {
            return Ok(None);
        }
        if place.repo.is_none() {
            rules.settings.globs = settings(Vec::new())?.globs;
        }
        Ok(Some(rules))
    }

    fn reply(&self, request: &Request, record: &Record) -> Reply {
        let feedback = || (self.feedback)(record);
        match record.judgement.status {
            ReviewStatus::Approved if record.judgement.by_person => {
                let has_notes = record.judgement.standing().next().is_some();
                Ruling::Allow {
                    notes: has_notes.then(feedback),
                }
                .into()
            }
            // `allow` would override the agent's own permission rules, and only a person may do that.
            ReviewStatus::Approved | ReviewStatus::NothingToReview => Ruling::Pass.into(),
            ReviewStatus::Rejected => Ruling::Deny {
                feedback: format!("{NOT_MADE}\n\n{}", feedback()),
            }
            .into(),
            ReviewStatus::Closed => {
                undecided(request, "The review page was closed without a decision.").into()
            }
            ReviewStatus::NotReviewed => Reply::unreviewed(&Error::new(
                record.gaps.failure.as_deref().unwrap_or_default(),
            )),
        }
    }
}

impl Reply {
    /// The gate fails open, and says so.
    pub fn unreviewed(error: &Error) -> Self {
        let message = format!(
            "pi-review: this edit was not reviewed: {}",
            Masked::prose(&error.to_string())
        );
        Self {
            ruling: Ruling::Pass,
            message: Some(message),
        }
    }
}

fn undecided(request: &Request, reason: &str) -> Ruling {
    if request.agent_would_ask {
        Ruling::Pass
    } else {
        Ruling::Ask {
            reason: reason.into(),
        }
    }
}

/// The title reaches the model and the agent, and a notice reaches the person.
fn explain_form(form: &Form, change: &mut Change, rules: &mut Rules) {
    match form {
        Form::File => {}
        Form::Cells => change.title += " (shown as the sources of its cells)",
        Form::Strings { cause } => {
            change.title += " (shown as the edit's own text, without the file)";
            rules.notices.push(Masked::line(&format!(
                "This edit could not be reproduced: {}.",
                Masked::line(cause)
            )));
        }
    }
}

/// Hands the edit to a person where the AI may not or should not judge it. Gives whether that was for its denials.
fn choose_reviewer(
    rules: &mut Rules,
    policy: &mut Policy,
    request: &Request,
    place: &Place,
    change: &Change,
    so_far: &ThreadSoFar,
) -> bool {
    let Rules {
        settings, notices, ..
    } = rules;
    // With `both`, the person still decides when the AI fails.
    policy.on_error = OnError::Allow;
    if policy.reviewer == Reviewer::Human {
        return false;
    }
    let is_unknown = matches!(request.edit, Edit::Unknown(_));
    let too_large = || {
        Plan::new(change, settings, &Default::default())
            .is_err()
            .then_some("has too large a change")
    };
    if let Some(cause) = place
        .privacy()
        .or(is_unknown.then_some("is named in an unknown way"))
        .or_else(too_large)
    {
        policy.reviewer = Reviewer::Human;
        notices.push(Masked::line(&format!(
            "This file {cause}, so it was not sent to a model."
        )));
        return false;
    }
    if so_far.rejections < MAX_DENIALS || policy.reviewer != Reviewer::Ai {
        return false;
    }
    policy.reviewer = Reviewer::Human;
    notices.push(masked!(
        "{} edits of this file running were denied, so you decide.",
        so_far.rejections
    ));
    for finding in &so_far.open {
        if finding.author == Author::Model {
            notices.push(masked!("The AI objected: {}", finding.description));
        }
    }
    true
}
