//! Settings. Each source of them is a [`Layer`], and [`Settings`] is what the layers add up to.
//! `settings.rs` lists them all.

mod agent_hooks;
mod choices;
mod claude_settings;
mod clone;
mod declare;
mod environment;
mod file;
pub(crate) mod globs;
mod layer;
mod origins;
mod settings;
mod switch;

pub(crate) use agent_hooks::AgentHooks;
pub(crate) use choices::{BlockAt, FailOn, Format, OnError, Reviewer};
pub(crate) use claude_settings::ClaudeSettings;
pub(crate) use clone::{start_background_reviews, stop_background_reviews};
pub(crate) use declare::Declaration;
pub(crate) use file::{REPO_FILE, TEXT_LIMIT, parse_repo_file, salvage_repo_file};
pub(crate) use settings::{DECLARATIONS, Layer, Settings};
pub(crate) use switch::{Per, Switch};

use std::path::Path;

use crate::base::error::Result;
use crate::secrets;

/// The name of the layer that the `PI_REVIEW_*` variables make.
const VARIABLES: &str = "variable";

/// A layer, and the name by which messages call it.
#[derive(Debug, Clone)]
pub(crate) struct Source {
    pub name: String,
    pub layer: Layer,
}

impl Source {
    pub(crate) fn new(name: &str, layer: Layer) -> Self {
        Self {
            name: name.into(),
            layer,
        }
    }
}

/// The layers that belong to the user and not to the repository.
#[derive(Debug, Clone)]
pub(crate) struct UserLayers {
    pub flags: Layer,
    pub environment: Layer,
    file: Source,
}

impl UserLayers {
    pub(crate) fn load(flags: Layer) -> Result<Self> {
        Ok(Self {
            flags: mask_prompt(flags),
            environment: mask_prompt(Layer::from_variables()?),
            file: file::read_user_file()?,
        })
    }

    /// Flags and variables as one layer, which lets a later command repeat this one's settings.
    pub(crate) fn arguments(&self) -> Layer {
        self.flags.clone().over(self.environment.clone())
    }

    /// All layers from the strongest down.
    pub(crate) fn stack(&self, repo: Layer) -> Vec<Source> {
        vec![
            Source::new("flag", self.flags.clone()),
            Source::new(VARIABLES, self.environment.clone()),
            Source::new(REPO_FILE, repo),
            self.file.clone(),
        ]
    }

    /// Like [`Self::stack`], with the clone's own layer just above the repository's file.
    pub(crate) fn stack_in_clone(&self, common_dir: &Path, repo: Layer) -> Result<Vec<Source>> {
        let mut sources = self.stack(repo);
        if let Some(clone) = clone::read(common_dir)? {
            let above = sources.iter().take_while(|source| source.name != REPO_FILE);
            sources.insert(above.count(), clone);
        }
        Ok(sources)
    }

    /// The settings that apply where no repository has a say.
    pub(crate) fn settings(&self) -> Result<Settings> {
        Settings::resolve(self.stack(Layer::default()))
    }
}

/// Flags and variables are stored for `reply` and review-ahead, so they must hold no credential.
fn mask_prompt(mut layer: Layer) -> Layer {
    if let Some(text) = &mut layer.system_prompt {
        *text = secrets::mask("", text).into_owned();
    }
    layer
}
