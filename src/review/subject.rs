//! What identifies a review: its scope, its settings and its content.

use super::{Occasion, Review};
use crate::base::ids;
use crate::change::{ChangeSource, Entry};
use crate::config::Reviewer;
use crate::masked::Masked;
use crate::pi::command::EXTENSION;
use crate::prompt;
use crate::store::FORMAT_VERSION;
use crate::store::records::{Record, Status};
use crate::store::state::{Cycle, Scope};
use crate::verdict::Usage;

pub struct Subject {
    /// A digest of everything but the content that shapes what the model is asked.
    settings: String,
    /// The model's verdict is remembered under this.
    pub key: String,
    /// A record of this change with nothing decided.
    pub blank: Record,
}

impl Subject {
    pub fn of(review: &Review) -> Self {
        let change = review.change;
        let settings = settings_digest(review);
        let title = Masked::line(&change.title);
        let scope = match &change.source {
            ChangeSource::Staged(staging) => Scope::Branch(staging.branch.clone()),
            // Two patches of one name need have nothing to do with each other.
            ChangeSource::Patch => Scope::Target(change.tree.to_string()),
            _ => Scope::Target(title.to_string()),
        };
        let blank = Record {
            version: FORMAT_VERSION,
            time: jiff::Timestamp::now()
                .strftime("%Y-%m-%dT%H:%M:%SZ")
                .to_string(),
            title,
            scope,
            key: None,
            base: change.base.clone(),
            onto: change.onto.clone(),
            tree: change.tree.clone(),
            amends: change.amends().cloned(),
            resolution: change.staging().is_some_and(|staging| staging.resolution),
            at_commit: review.occasion == Occasion::Commit,
            status: Status::NothingToReview,
            verdict: None,
            by_person: false,
            fail_on: review.rules.settings.fail_on,
            dismissed: Vec::new(),
            resolved: Vec::new(),
            unreviewed: Vec::new(),
            failure: None,
            model: None,
            round: 0,
            parts: 0,
            usage: Usage::default(),
            seconds: 0.0,
            archives: Vec::new(),
            name: None,
        };
        Self {
            key: ids::digest([change.base.as_str(), &change.onto, &change.tree, &settings]),
            settings,
            blank,
        }
    }

    /// The key of the verdict that settles the review. A person's is remembered only for a commit:
    /// anywhere else they asked to see the change, and their approval of an edit is a permission.
    pub fn final_key(&self, review: &Review) -> Option<String> {
        let stage = match review.rules.settings.reviewer {
            Reviewer::Ai => return Some(self.key.clone()),
            Reviewer::Human => "human",
            Reviewer::Both => "both",
        };
        review
            .change
            .staging()
            .map(|_| ids::digest([&self.key, stage]))
    }

    pub fn new_cycle(&self, review: &Review) -> Cycle {
        let Record {
            scope,
            onto,
            tree,
            amends,
            ..
        } = self.blank.clone();
        Cycle {
            scope,
            onto,
            settings: self.settings.clone(),
            tree,
            amends,
            paths: review
                .change
                .entries
                .iter()
                .flat_map(Entry::sides)
                .map(|side| Masked::line(&side.path))
                .collect(),
            arguments: review.arguments.clone(),
            round: 0,
            rejections: 0,
            open: Vec::new(),
            dismissed: Vec::new(),
            parts: Vec::new(),
            record: None,
        }
    }
}

/// Committed guidelines and attributes are not in it, since the base's id already stands for them.
fn settings_digest(review: &Review) -> String {
    let settings = &review.rules.settings;
    let switches = format!(
        "{} {}",
        settings.guidelines,
        review.occasion == Occasion::Edit
    );
    let model = settings.model.as_deref().unwrap_or_default();
    let instructions = prompt::instructions(review.rules);
    let mut fields = vec![
        env!("CARGO_PKG_VERSION"),
        EXTENSION,
        instructions,
        &settings.pi_binary,
        model,
        &switches,
    ];
    for layer in settings.sources.iter().map(|source| &source.layer) {
        fields.extend(layer.include.iter().flat_map(|glob| ["include", glob]));
        fields.extend(layer.exclude.iter().flat_map(|glob| ["exclude", glob]));
    }
    for guideline in review
        .rules
        .guidelines
        .iter()
        .filter(|guideline| !guideline.committed)
    {
        fields.extend(["guideline", &guideline.folder, &guideline.text]);
    }
    ids::digest(fields)
}
