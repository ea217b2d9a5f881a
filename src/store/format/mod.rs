//! The files' shapes on disk, and their conversion to and from the working types.
//!
//! Nothing outside the store sees these types, so the working types can change while the format
//! stays. A field that is added must have a default, and an unknown field is passed over, since an
//! older and a newer pi-review can share one clone.

mod branch;
mod finding;
mod record;
mod state;

pub(crate) use branch::{StoredBranch, StoredQueue};
pub(crate) use record::StoredRecord;
pub(crate) use state::StoredState;

use serde::{Deserialize, Serialize};

use crate::record::Scope;

/// Of every JSON file in the store.
pub(crate) const FORMAT_VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum StoredScope {
    Branch(String),
    Target(String),
}

impl From<&Scope> for StoredScope {
    fn from(scope: &Scope) -> Self {
        match scope {
            Scope::Branch(name) => Self::Branch(name.clone()),
            Scope::Target(name) => Self::Target(name.clone()),
        }
    }
}

impl From<StoredScope> for Scope {
    fn from(scope: StoredScope) -> Self {
        match scope {
            StoredScope::Branch(name) => Self::Branch(name),
            StoredScope::Target(name) => Self::Target(name),
        }
    }
}

/// Converts each item of a list.
fn convert<A: Into<B>, B>(items: impl IntoIterator<Item = A>) -> Vec<B> {
    items.into_iter().map(Into::into).collect()
}
