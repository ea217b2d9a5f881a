//! The gate for coding agents, which reviews each turn or each edit from inside the agent's hooks.
//!
//! An adapter reads the hook's payload as an [`AgentEvent`]. [`Gate::handle`] passes that to
//! `turn` or `edit`, as the switch says, and the adapter words the [`GateReply`] for the agent.

pub(crate) mod adapters;
mod conversation;
mod edit;
mod event;
mod release;
mod snapshot;
mod stamp;
mod state_file;
mod target;
mod transcript;
mod turn;

use std::path::Path;

pub(crate) use event::{AgentEvent, AgentSession, GateReply};
pub(crate) use turn::forget_running_turns;

use crate::account::Thread;
use crate::base::dirs;
use crate::base::error::Result;
use crate::change::Change;
use crate::config::{Layer, OnError, Per, Reviewer, UserLayers};
use crate::masked::Masked;
use crate::plan::rules::Rules;
use crate::record::Subject;
use crate::review::{Outcome, Review, Watcher};
use crate::store::Store;
use crate::web::PersonAtPage;

pub(crate) struct Gate<'a> {
    /// What one review takes in, for the agent that calls.
    pub per: Per,
    /// What the switch says. A review that is waiting ends when this changes.
    pub switched_per: Per,
    pub user: UserLayers,
    pub watcher: &'a dyn Watcher,
    /// Words a review for the agent.
    pub feedback: fn(&Outcome) -> String,
    /// Words findings for the agent, where no one review holds them all.
    pub points: fn(&[Thread]) -> String,
}

/// Who reviews. A repository chooses that for its commits, but it must not take the user's eyes
/// off their agent, so only the user's own layers count.
pub(crate) fn reviewer(per: Per, user: &UserLayers) -> Reviewer {
    let layers = user.stack(Layer::default());
    let chosen = layers.iter().find_map(|source| source.layer.reviewer);
    chosen.unwrap_or(match per {
        Per::Edit => Reviewer::Human,
        Per::Turn => Reviewer::Ai,
    })
}

impl Gate<'_> {
    pub(crate) fn handle(&self, session: &AgentSession, event: &AgentEvent) -> Result<GateReply> {
        match (self.per, event) {
            (Per::Turn, _) => turn::handle(self, session, event),
            (Per::Edit, AgentEvent::Edit(request)) => edit::decide(self, session, request),
            (Per::Edit, _) => Ok(GateReply::pass()),
        }
    }

    fn reviewer(&self) -> Reviewer {
        reviewer(self.per, &self.user)
    }

    /// Makes the settings those of a gate, with this reviewer.
    fn assign(rules: &mut Rules, reviewer: Reviewer) {
        rules.settings.reviewer = reviewer;
        // With `both`, the person still decides when the AI fails.
        rules.settings.on_error = OnError::Allow;
        // The limit guards the model's bill, and a person can read any amount.
        if reviewer == Reviewer::Human {
            rules.settings.max_bytes = u64::MAX;
        }
    }

    fn review<'r>(
        &'r self,
        store: &'r Store,
        change: &'r Change,
        rules: &'r Rules,
        subject: Subject,
        person: &'r PersonAtPage,
    ) -> Review<'r> {
        let mut review = Review::new(store, change, rules, subject, self.watcher);
        review.arguments = self.user.arguments();
        review.person = Some(person);
        review
    }
}

/// `project` is the folder by which the page names the project.
fn person_for(session: &AgentSession, project: &Path) -> PersonAtPage {
    let context = Masked::line(&format!(
        "{} · {}",
        short_path(project),
        session.agent.name()
    ));
    PersonAtPage { context }
}

/// The path with `~` for the home folder.
fn short_path(path: &Path) -> String {
    if let Ok(home) = dirs::home()
        && let Ok(inside) = path.strip_prefix(home)
    {
        return Path::new("~").join(inside).display().to_string();
    }
    path.display().to_string()
}
