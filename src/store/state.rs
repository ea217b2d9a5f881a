//! What `state.json` holds.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::FORMAT_VERSION;
use crate::base::ids::{CommitId, TreeId};
use crate::config::Layer;
use crate::masked::Masked;
use crate::pi::session::Checkpoint;
use crate::verdict::{Finding, Verdict};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct State {
    pub version: u32,
    /// The one used last comes first.
    pub cycles: Vec<Cycle>,
    /// The hook's flags at the last `git commit`, for review-ahead.
    pub hook_flags: Layer,
    /// Each model's context window in tokens, as pi last gave it. pi's default model has the empty name.
    pub windows: BTreeMap<String, usize>,
    /// A file is there, but is not one of ours or is torn.
    #[serde(skip)]
    pub unreadable: bool,
}

impl Default for State {
    fn default() -> Self {
        Self {
            version: FORMAT_VERSION,
            cycles: Vec::new(),
            hook_flags: Layer::default(),
            windows: BTreeMap::new(),
            unreadable: false,
        }
    }
}

impl State {
    pub fn sessions(&self) -> impl Iterator<Item = &Checkpoint> {
        self.cycles.iter().flat_map(Cycle::sessions)
    }
}

/// Whose rounds a cycle holds.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scope {
    /// The staged change on this branch.
    Branch(String),
    /// Anything else, by its title.
    Target(String),
}

/// The rounds of one change.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Cycle {
    pub scope: Scope,
    /// The committed tree that the change builds on.
    pub onto: TreeId,
    /// A digest of the settings that shape the review.
    pub settings: String,
    /// The tree that was judged last, and the commit that it amends.
    pub tree: TreeId,
    pub amends: Option<CommitId>,
    pub paths: Vec<Masked>,
    /// The flags and variables of that run, for `reply` and `dismiss`.
    pub arguments: Layer,
    pub round: u32,
    /// How many times running an agent's edit has been blocked.
    pub rejections: u32,
    pub open: Vec<Finding>,
    pub dismissed: Vec<Finding>,
    pub parts: Vec<Part>,
    /// The name of the last review record, which is safe from pruning.
    pub record: Option<String>,
}

impl Cycle {
    pub fn sessions(&self) -> impl Iterator<Item = &Checkpoint> {
        self.parts.iter().filter_map(|part| part.session.as_ref())
    }
}

/// What one pi session was last shown, and what it said. A change that is not split has one part.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Part {
    pub base: TreeId,
    pub tree: TreeId,
    pub amends: Option<CommitId>,
    /// A digest of the folder guidelines that it was sent.
    pub guidelines: String,
    pub shown: Vec<Shown>,
    pub verdict: Verdict,
    pub model: String,
    pub session: Option<Checkpoint>,
}

/// A piece of a diff that a session holds.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Shown {
    pub path: Masked,
    pub digest: String,
    /// It is the whole diff of a file that keeps its name, so a later diff can build on it.
    pub whole: bool,
}
