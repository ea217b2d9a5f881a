//! `.pi-review.toml`, the user's `config.toml`, and the prompt file that either may name.

use std::collections::BTreeMap;
use std::path::{Component, PathBuf};

use serde::de::IgnoredAny;
use toml::Spanned;

use super::{Layer, Source, globs};
use crate::base::error::{Error, Result};
use crate::base::{dirs, files, text};

pub const REPO_FILE: &str = ".pi-review.toml";

/// The most that a configuration, prompt or guidelines file may hold.
pub const TEXT_LIMIT: u64 = 256_000;

/// A cloned repository must not be able to run a program, write somewhere or open a port.
const USER_ONLY: [&str; 3] = ["pi-binary", "session-dir", "port"];

pub fn user_file() -> Result<PathBuf> {
    Ok(dirs::config()?.join("config.toml"))
}

pub fn read_user_file() -> Result<Source> {
    let Some(path) = user_file().ok().filter(|path| path.exists()) else {
        return Ok(Source {
            name: "config.toml".into(),
            layer: Layer::default(),
        });
    };
    let name = path.display().to_string();
    let mut layer = parse(&files::read_text(&path, TEXT_LIMIT)?, &name)?;
    let expand = |path: PathBuf| dirs::expand_tilde(&path).unwrap_or(path);
    layer.pi_binary = layer
        .pi_binary
        .map(|program| expand(program.into()).to_string_lossy().into_owned());
    layer.system_prompt_file = layer.system_prompt_file.map(expand);
    layer.session_dir = layer.session_dir.map(expand);
    Ok(Source {
        name,
        layer: layer.anchored(&dirs::config()?),
    })
}

pub fn parse_repo_file(bytes: &[u8]) -> Result<Layer> {
    let text = files::written_text(bytes, REPO_FILE)?;
    let layer = parse(&text, REPO_FILE)?;
    let user_only = USER_ONLY
        .iter()
        .find_map(|key| Some((key, line_of_key(&text, key)?)));
    if let Some((key, line)) = user_only {
        return Err(Error::new(format!(
            "{REPO_FILE}:{line}: a repository may not set `{key}`"
        ))
        .with_hint(format!("Pass --{key}, or set it in your own config.toml.")));
    }
    let mut components = layer
        .system_prompt_file
        .iter()
        .flat_map(|path| path.components());
    if !components.all(|component| matches!(component, Component::Normal(_) | Component::CurDir)) {
        let line = line_of_key(&text, "system-prompt-file").unwrap_or(1);
        return Err(Error::new(format!(
            "{REPO_FILE}:{line}: `system-prompt-file` is outside the repository"
        ))
        .with_hint("Name a committed file, relative to the root."));
    }
    Ok(layer)
}

/// What a broken file still says about which model sees which files. Where even its syntax is broken,
/// the patterns of the `mended` file count if it already spells them out.
pub fn salvage_repo_file(bytes: &[u8], mended: &Layer) -> Layer {
    let text = text::decode(bytes).text;
    let table: toml::Table = text.parse().unwrap_or_default();
    let listed = table
        .get("exclude")
        .and_then(toml::Value::as_array)
        .into_iter()
        .flatten();
    let valid = listed
        .filter_map(toml::Value::as_str)
        .filter(|glob| globs::compile(glob).is_ok());
    let is_spelled_out = |glob: &&str| {
        table.is_empty()
            && text
                .split(['"', '\'', '\r', '\n'])
                .any(|word| word == *glob)
    };
    Layer {
        model: table
            .get("model")
            .and_then(toml::Value::as_str)
            .map(String::from),
        exclude: valid
            .chain(
                mended
                    .exclude
                    .iter()
                    .map(String::as_str)
                    .filter(is_spelled_out),
            )
            .map(String::from)
            .collect(),
        ..Layer::default()
    }
}

fn parse(text: &str, name: &str) -> Result<Layer> {
    let at_line = |line: usize, cause: &str| {
        Error::new(format!("{name}:{line}: {cause}")).with_hint("Mend that line.")
    };
    let layer: Layer = toml::from_str(text).map_err(|error| {
        at_line(
            line_at(text, error.span().map_or(0, |span| span.start)),
            error.message(),
        )
    })?;
    for (key, patterns) in [("exclude", &layer.exclude), ("include", &layer.include)] {
        if let Some(error) = patterns
            .iter()
            .find_map(|pattern| globs::compile(pattern).err())
        {
            return Err(at_line(line_of_key(text, key).unwrap_or(1), &error.cause()));
        }
    }
    Ok(layer)
}

fn line_of_key(text: &str, key: &str) -> Option<usize> {
    let keys: BTreeMap<Spanned<String>, IgnoredAny> = toml::from_str(text).ok()?;
    keys.keys()
        .find(|found| found.get_ref() == key)
        .map(|found| line_at(text, found.span().start))
}

fn line_at(text: &str, offset: usize) -> usize {
    text.bytes()
        .take(offset)
        .filter(|&byte| byte == b'\n')
        .count()
        + 1
}

/// The prompt that replaces the built-in one. An empty one replaces nothing.
pub fn system_prompt(layer: &Layer) -> Result<Option<String>> {
    let prompt = match &layer.system_prompt_file {
        Some(path) => Some(files::read_text(path, TEXT_LIMIT)?),
        None => layer.system_prompt.clone(),
    };
    Ok(prompt
        .map(|prompt| prompt.trim().to_string())
        .filter(|prompt| !prompt.is_empty()))
}
