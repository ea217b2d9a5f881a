//! Settings: each source is a [`Layer`] of options, and [`Settings`] is what they add up to.

mod environment;
mod file;
pub mod globs;
mod layer;

use std::path::PathBuf;
use std::time::Duration;

pub use file::{REPO_FILE, TEXT_LIMIT, parse_repo_file, salvage_repo_file, user_file};
pub use layer::{FailOn, Format, Layer, OnError, Reviewer};

use crate::base::error::Result;
use crate::secrets;

/// A layer, and the name by which messages call it.
#[derive(Debug, Clone)]
pub struct Source {
    pub name: String,
    pub layer: Layer,
}

/// The layers that belong to the user and not to the repository.
#[derive(Debug, Clone)]
pub struct UserLayers {
    pub flags: Layer,
    pub environment: Layer,
    file: Source,
}

impl UserLayers {
    pub fn load(flags: Layer) -> Result<Self> {
        // These two layers are stored, for `reply` and review-ahead.
        let masked = |layer: Layer| Layer {
            system_prompt: layer
                .system_prompt
                .map(|text| secrets::mask("", &text).into_owned()),
            ..layer
        };
        Ok(Self {
            flags: masked(flags),
            environment: masked(environment::read()?),
            file: file::read_user_file()?,
        })
    }

    /// Flags and variables as one layer, which lets a later command repeat this one's settings.
    pub fn arguments(&self) -> Layer {
        self.flags.clone().over(self.environment.clone())
    }

    /// All layers from the strongest down.
    pub fn stack(&self, repo: Layer) -> Vec<Source> {
        let named = |name: &str, layer: Layer| Source {
            name: name.into(),
            layer,
        };
        vec![
            named("flag", self.flags.clone()),
            named("variable", self.environment.clone()),
            named(REPO_FILE, repo),
            self.file.clone(),
        ]
    }
}

#[derive(Debug, Clone)]
pub struct Settings {
    /// `None` is pi's own default.
    pub model: Option<String>,
    pub pi_binary: String,
    /// The text that replaces the built-in prompt.
    pub system_prompt: Option<String>,
    pub session_dir: Option<PathBuf>,
    pub archive_sessions: bool,
    pub guidelines: bool,
    pub timeout: Duration,
    pub on_error: OnError,
    pub fail_on: Option<FailOn>,
    pub reviewer: Reviewer,
    pub max_bytes: u64,
    pub jobs: usize,
    pub format: Format,
    pub port: Option<u16>,
    pub globs: globs::Globs,
    /// What these values came from, strongest first.
    pub sources: Vec<Source>,
}

impl Settings {
    pub fn resolve(sources: Vec<Source>) -> Result<Self> {
        let merged = sources.iter().fold(Layer::default(), |above, below| {
            above.over(below.layer.clone())
        });
        Ok(Self {
            system_prompt: file::system_prompt(&merged)?,
            format: merged.format().unwrap_or(Format::Text),
            model: merged.model.filter(|model| !model.is_empty()),
            pi_binary: merged.pi_binary.unwrap_or_else(|| "pi".into()),
            session_dir: merged.session_dir,
            archive_sessions: merged.archive_sessions.unwrap_or(false),
            guidelines: !merged.no_review_guidelines.unwrap_or(false),
            timeout: Duration::from_secs(
                merged.timeout.map_or(600, |seconds| seconds.get().into()),
            ),
            on_error: merged.on_error.unwrap_or(OnError::Block),
            fail_on: merged.fail_on,
            reviewer: merged.reviewer.unwrap_or(Reviewer::Ai),
            max_bytes: merged.max_bytes.map_or(2 << 20, u64::from),
            jobs: merged.jobs.map_or(4, usize::from),
            port: merged.port.map(u16::from),
            globs: globs::Globs::new(&sources)?,
            sources,
        })
    }
}
