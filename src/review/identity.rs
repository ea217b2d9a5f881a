//! What identifies a review: whose rounds it belongs to, whose ledger it uses, and the key under
//! which its verdict is remembered.

use std::collections::HashSet;

use serde_json::Value;

use super::{Review, remember};
use crate::base::error::Result;
use crate::base::ids::{self, TreeId};
use crate::change::{ChangeSource, Entry};
use crate::config::Reviewer;
use crate::masked::Masked;
use crate::pi::command::EXTENSION;
use crate::record::Scope;
use crate::store::branches::target_ledger;
use crate::{pi, prompt};

pub(crate) struct Identity {
    pub scope: Scope,
    /// The name of the branch's ledger, if the change is on a branch.
    pub branch: Option<String>,
    /// The name of the ledger that the review uses: the branch's, or else the target's own.
    pub ledger: String,
    /// A digest of everything but the content that shapes what the model is asked.
    pub settings: String,
    /// The model's verdict is remembered under this.
    pub key: String,
    /// A person's verdict is remembered under this, if it is remembered at all.
    pub persons_key: Option<String>,
    /// Successive versions of one change have this tree in common.
    pub base: TreeId,
    /// The names of the changed files, both before and after a rename.
    pub paths: HashSet<Masked>,
}

impl Identity {
    pub(crate) fn of(review: &Review) -> Result<Self> {
        let change = review.change;
        let settings = settings_digest(review);
        let key = ids::digest([&*change.base, &*change.onto, &*change.tree, &settings]);
        let branch = match branch_of(review) {
            Some(branch) => Some(review.store.ledger_name(change.repo, branch)?),
            None => None,
        };
        let scope = scope_of(review, branch.as_deref());
        let ledger = match (&branch, &scope) {
            (Some(branch), _) | (None, Scope::Branch(branch)) => branch.clone(),
            (None, Scope::Target(target)) => target_ledger(&format!("{target} {}", change.onto)),
        };
        let sides = change.entries.iter().flat_map(Entry::sides);
        Ok(Self {
            scope,
            branch,
            ledger,
            persons_key: persons_key(review, &key),
            settings,
            key,
            // A patch or a proposal lies over the index, which can change between its rounds.
            base: if change.is_overlay() {
                change.onto.clone()
            } else {
                change.base.clone()
            },
            paths: sides.map(|side| Masked::line(&side.path)).collect(),
        })
    }

    pub(crate) fn sorted_paths(&self) -> Vec<Masked> {
        let mut paths: Vec<Masked> = self.paths.iter().cloned().collect();
        paths.sort_unstable();
        paths
    }
}

fn branch_of<'r>(review: &'r Review) -> Option<&'r str> {
    if let Some(branch) = &review.policy.branch {
        return Some(branch);
    }
    let is_work_in_progress = review.policy.is_turn
        || matches!(
            review.change.source,
            ChangeSource::Staged(_) | ChangeSource::Worktree
        );
    if is_work_in_progress {
        Some(&review.store.branch)
    } else {
        None
    }
}

fn scope_of(review: &Review, branch: Option<&str>) -> Scope {
    let change = review.change;
    if let Some(thread) = &review.policy.thread {
        return Scope::Target(format!("thread {thread}"));
    }
    let owner = branch.unwrap_or(&change.onto);
    let target = match &change.source {
        _ if review.policy.is_turn => return Scope::turn(owner),
        ChangeSource::Staged(_) => return Scope::Branch(owner.to_string()),
        ChangeSource::Worktree => return Scope::worktree(owner),
        ChangeSource::Commits => format!("commits {owner}"),
        // Two patches need have nothing to do with each other, whatever their files are called.
        ChangeSource::Patch => format!("patch {}", change.tree),
        ChangeSource::Proposal => {
            let path = change.entries.first().map_or("", Entry::path);
            format!("file {}", ids::digest([path]))
        }
    };
    Scope::Target(target)
}

/// A person's verdict is remembered for what goes into history. If they ran `review` on something
/// else they asked to see it, and their approval of an edit is a permission for that one edit.
fn persons_key(review: &Review, key: &str) -> Option<String> {
    let goes_into_history = review.change.staging().is_some() || review.policy.remembers_person;
    match review.policy.reviewer {
        Reviewer::Human if goes_into_history => Some(ids::digest([key, "human"])),
        Reviewer::Both if goes_into_history => Some(ids::digest([key, "both"])),
        _ => None,
    }
}

/// Committed guidelines and attributes are not in it, since the base's id already stands for them.
pub(super) fn settings_digest(review: &Review) -> String {
    let settings = &review.rules.settings;
    let switches = format!("{} {}", settings.guidelines, review.policy.is_single_edit);
    let model = pi::model::identity(settings);
    let tools = Value::from(pi::command::tools()).to_string();
    let mut fields = vec![
        env!("CARGO_PKG_VERSION"),
        EXTENSION,
        prompt::instructions(review.rules),
        &settings.pi_binary,
        &model,
        &tools,
        &switches,
    ];
    for source in &settings.sources {
        let layer = &source.layer;
        let lists = [
            ("include", &layer.include),
            ("exclude", &layer.exclude),
            ("guidelines", &layer.guidelines),
            ("allow-credentials", &layer.allow_credentials),
        ];
        for (name, list) in lists {
            for item in list {
                fields.extend([name, item]);
            }
        }
    }
    for guideline in &review.rules.guidelines {
        // What `dismiss --remember` wrote is in the ledger already, and must not cost a review.
        if !guideline.committed && !remember::is_only_remembered(&guideline.text) {
            fields.extend(["guideline", &guideline.folder, &guideline.text]);
        }
    }
    ids::digest(fields)
}
