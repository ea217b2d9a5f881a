//! `.pi-review.toml`, the user's `config.toml`, and the files that either may name.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use serde::de::IgnoredAny;
use toml::Spanned;

use super::{DECLARATIONS, Declaration, Layer, Source, globs};
use crate::base::error::{Error, Result};
use crate::base::{dirs, files, text};

pub(crate) const REPO_FILE: &str = ".pi-review.toml";

/// The most that a configuration, prompt or guidelines file may hold.
pub(crate) const TEXT_LIMIT: u64 = 256_000;

pub(crate) fn user_file() -> Result<PathBuf> {
    Ok(dirs::config()?.join("config.toml"))
}

pub(crate) fn read_user_file() -> Result<Source> {
    let Some(path) = user_file().ok().filter(|path| path.exists()) else {
        return Ok(Source::new("config.toml", Layer::default()));
    };
    let name = path.display().to_string();
    let mut layer = read(&path)?;
    if let Some(program) = &mut layer.pi_binary {
        let expanded = expand_tilde(PathBuf::from(&program));
        *program = expanded.to_string_lossy().into_owned();
    }
    layer.system_prompt_file = layer.system_prompt_file.map(expand_tilde);
    layer.session_dir = layer.session_dir.map(expand_tilde);
    Ok(Source::new(&name, layer.anchored(&dirs::config()?)))
}

pub(crate) fn read(path: &Path) -> Result<Layer> {
    let text = files::read_text(path, TEXT_LIMIT)?;
    SettingsFile::new(&path.display().to_string(), &text).parse()
}

fn expand_tilde(path: PathBuf) -> PathBuf {
    dirs::expand_tilde(&path).unwrap_or(path)
}

pub(crate) fn parse_repo_file(bytes: &[u8]) -> Result<Layer> {
    let text = files::written_text(bytes, REPO_FILE)?;
    let file = SettingsFile::new(REPO_FILE, &text);
    let layer = file.parse()?;
    let values = layer.values();
    for declaration in DECLARATIONS {
        let key = declaration.key();
        if declaration.user_only && values.contains_key(&key) {
            let error = file.error_at_key(&key, &format!("a repository may not set `{key}`"));
            let hint = format!("Pass --{key}, or set it in your own config.toml.");
            return Err(error.with_hint(hint));
        }
    }
    if let Some(path) = &layer.system_prompt_file
        && !is_inside_repository(path)
    {
        let cause = "`system-prompt-file` is outside the repository";
        let error = file.error_at_key("system-prompt-file", cause);
        return Err(error.with_hint(NAME_A_COMMITTED_FILE));
    }
    Ok(layer)
}

const NAME_A_COMMITTED_FILE: &str = "Name a committed file, relative to the root.";

fn is_inside_repository(path: &Path) -> bool {
    path.components()
        .all(|component| matches!(component, Component::Normal(_) | Component::CurDir))
}

/// Reads what a broken file still says about which model sees which files, so that the commit
/// which mends the file does not send what it was meant to keep back.
///
/// Where even the syntax is broken, a pattern of the `mended` file counts if the broken one already
/// spells it out.
pub(crate) fn salvage_repo_file(bytes: &[u8], mended: &Layer) -> Layer {
    let text = text::decode(bytes).text;
    let table: toml::Table = text.parse().unwrap_or_default();
    let mut layer = Layer::default();
    if let Some(toml::Value::String(model)) = table.get("model") {
        layer.model = Some(model.clone());
    }
    if let Some(toml::Value::Array(patterns)) = table.get("exclude") {
        for pattern in patterns.iter().filter_map(toml::Value::as_str) {
            if globs::compile(pattern).is_ok() {
                layer.exclude.push(pattern.into());
            }
        }
    }
    if table.is_empty() {
        let quoted: Vec<_> = text.split(['"', '\'', '\r', '\n']).collect();
        for pattern in &mended.exclude {
            if quoted.contains(&pattern.as_str()) {
                layer.exclude.push(pattern.clone());
            }
        }
    }
    layer
}

/// The text of a settings file, with the name by which errors call it.
struct SettingsFile<'a> {
    name: &'a str,
    text: &'a str,
}

impl<'a> SettingsFile<'a> {
    fn new(name: &'a str, text: &'a str) -> Self {
        Self { name, text }
    }

    fn parse(&self) -> Result<Layer> {
        let layer: Layer = toml::from_str(self.text).map_err(|error| {
            let offset = error.span().map_or(0, |span| span.start);
            self.error_at(offset, error.message())
        })?;
        self.refuse_unknown_keys()?;
        for (key, patterns) in [
            ("exclude", &layer.exclude),
            ("include", &layer.include),
            ("allow-credentials", &layer.allow_credentials),
        ] {
            for pattern in patterns {
                globs::compile(pattern).map_err(|error| self.locate(key, error))?;
            }
        }
        globs::BranchPatterns::new(&layer.skip_branches)
            .map_err(|error| self.locate("skip-branches", error))?;
        guideline_paths(&layer.guidelines).map_err(|error| self.locate("guidelines", error))?;
        Ok(layer)
    }

    fn refuse_unknown_keys(&self) -> Result<()> {
        let known: Vec<_> = DECLARATIONS.iter().map(Declaration::key).collect();
        for key in self.keys() {
            if !known.contains(key.get_ref()) {
                let cause = format!("unknown field `{}`", key.get_ref());
                let error = self.error_at(key.span().start, &cause);
                return Err(error.with_hint(format!("The settings are {}.", known.join(", "))));
            }
        }
        Ok(())
    }

    /// The top-level keys, in the order in which they are written.
    fn keys(&self) -> Vec<Spanned<String>> {
        let table: BTreeMap<Spanned<String>, IgnoredAny> =
            toml::from_str(self.text).unwrap_or_default();
        let mut keys: Vec<_> = table.into_keys().collect();
        keys.sort_by_key(|key| key.span().start);
        keys
    }

    /// Adds the file and line to an error about a key's value.
    fn locate(&self, key: &str, error: Error) -> Error {
        let located = self.error_at_key(key, &error.cause());
        match error.hint {
            Some(hint) => located.with_hint(hint),
            None => located,
        }
    }

    fn error_at_key(&self, key: &str, cause: &str) -> Error {
        let found = self.keys().into_iter().find(|found| found.get_ref() == key);
        self.error_at(found.map_or(0, |found| found.span().start), cause)
    }

    fn error_at(&self, offset: usize, cause: &str) -> Error {
        let before = self.text.bytes().take(offset);
        let line = before.filter(|&byte| byte == b'\n').count() + 1;
        Error::new(format!("{}:{line}: {cause}", self.name)).with_hint("Mend that line.")
    }
}

/// The prompt that replaces the built-in one. The file wins, and an empty prompt replaces nothing.
pub(crate) fn system_prompt(file: Option<PathBuf>, text: Option<String>) -> Result<Option<String>> {
    let prompt = match file {
        Some(path) => files::read_text(&path, TEXT_LIMIT)?,
        None => text.unwrap_or_default(),
    };
    if prompt.trim().is_empty() {
        return Ok(None);
    }
    Ok(Some(prompt.trim().to_string()))
}

/// The files of the `guidelines` setting, as git names them.
pub(crate) fn guideline_paths(written: &[String]) -> Result<Vec<String>> {
    let mut paths = Vec::new();
    for name in written {
        let mut parts: Vec<_> = name.split(std::path::is_separator).collect();
        parts.retain(|part| !matches!(*part, "" | "."));
        if parts.is_empty() || !is_inside_repository(Path::new(name)) {
            let cause = format!("`guidelines` names `{name}`, which is no file of the repository");
            return Err(Error::new(cause).with_hint(NAME_A_COMMITTED_FILE));
        }
        let path = parts.join("/");
        if !paths.contains(&path) {
            paths.push(path);
        }
    }
    Ok(paths)
}
