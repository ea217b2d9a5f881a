//! Another program's JSON settings. They are written back as they were found: with the same order,
//! indentation, line ends, link and mode.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::ser::{PrettyFormatter, Serializer};
use serde_json::{Map, Value};

use crate::base::error::{Context, Error, Result};
use crate::base::{files, text};

const SIZE_LIMIT: u64 = 10_000_000;

pub(crate) struct JsonFile {
    pub path: PathBuf,
    pub object: Map<String, Value>,
    /// The text as it was read, with its own line ends.
    original: String,
}

impl JsonFile {
    /// A file that is missing or blank is an empty object.
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let mut bytes = Vec::new();
        if path.symlink_metadata().is_ok() {
            bytes = files::read(path, SIZE_LIMIT)?;
        }
        let written = files::written_text(&bytes, &name)?;
        let mut object = Map::new();
        if !written.trim().is_empty() {
            object = serde_json::from_str(&written)
                .context(format_args!("{name} is not a JSON object"))
                .map_err(|error| error.with_hint("Mend the file, and try again."))?;
        }
        Ok(Self {
            path: path.to_owned(),
            object,
            original: text::decode(&bytes).text.into_owned(),
        })
    }

    pub(crate) fn save(&self) -> Result<()> {
        let attempt = format!("cannot write {}", self.path.display());
        let text = self.text().context(&attempt)?;
        // Such files are often links into a repository of dotfiles.
        let Ok(target) = self.path.canonicalize() else {
            return files::write_atomic(&self.path, text);
        };
        let permissions = target.metadata().context(&attempt)?.permissions();
        if permissions.readonly() {
            let error = Error::new(format!("{attempt}: it is read-only"));
            return Err(error.with_hint("Make it writable, and try again."));
        }
        files::write_atomic(&target, text)?;
        fs::set_permissions(&target, permissions).context(&attempt)
    }

    fn text(&self) -> serde_json::Result<String> {
        let mut bytes = Vec::new();
        let formatter = PrettyFormatter::with_indent(self.indentation().as_bytes());
        let mut serializer = Serializer::with_formatter(&mut bytes, formatter);
        self.object.serialize(&mut serializer)?;

        let mut text = String::from_utf8_lossy(&bytes).into_owned();
        if self.original.is_empty() || self.original.ends_with('\n') {
            text.push('\n');
        }
        if self.original.contains("\r\n") {
            text = text.replace('\n', "\r\n");
        }
        Ok(text)
    }

    /// The white space before the first key.
    fn indentation(&self) -> &str {
        for line in self.original.lines() {
            let content = line.trim_start();
            if content.starts_with('"') {
                return &line[..line.len() - content.len()];
            }
        }
        "  "
    }
}
