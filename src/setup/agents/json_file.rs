//! Another program's JSON settings, written back as they were found: order, indentation, line ends, link and mode.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::ser::{PrettyFormatter, Serializer};
use serde_json::{Map, Value};

use crate::base::error::{Context, Error, Result};
use crate::base::{files, text};

const SIZE_LIMIT: u64 = 10_000_000;

pub struct JsonFile {
    pub path: PathBuf,
    pub object: Map<String, Value>,
    /// As it was read, with its own line ends.
    original: String,
}

impl JsonFile {
    /// A file that is missing or blank is an empty object.
    pub fn open(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let bytes = if path.symlink_metadata().is_ok() {
            files::read(path, SIZE_LIMIT)?
        } else {
            Vec::new()
        };
        let written = files::written_text(&bytes, &name)?;
        let object = serde_json::from_str(if written.trim().is_empty() {
            "{}"
        } else {
            &written
        })
        .map_err(|error| {
            Error::new(format!("{name} is not a JSON object: {error}"))
                .with_hint("Mend the file, and try again.")
        })?;
        Ok(Self {
            path: path.to_owned(),
            object,
            original: text::decode(&bytes).text.into_owned(),
        })
    }

    pub fn save(&self) -> Result<()> {
        let attempt = format!("cannot write {}", self.path.display());
        // Such files are often links into a repository of dotfiles.
        let target = self
            .path
            .canonicalize()
            .unwrap_or_else(|_| self.path.clone());
        let permissions = target
            .metadata()
            .ok()
            .map(|metadata| metadata.permissions());
        if permissions.as_ref().is_some_and(fs::Permissions::readonly) {
            return Err(Error::new(format!("{attempt}: it is read-only"))
                .with_hint("Make it writable, and try again."));
        }
        files::write_atomic(&target, self.text().context(&attempt)?)?;
        permissions.map_or(Ok(()), |permissions| {
            fs::set_permissions(&target, permissions).context(&attempt)
        })
    }

    fn text(&self) -> serde_json::Result<String> {
        let indentation = |line: &'_ str| line.len() - line.trim_start().len();
        let first_key = self
            .original
            .lines()
            .find(|line| line.trim_start().starts_with('"'));
        let indent = first_key.map_or("  ", |line| &line[..indentation(line)]);
        let mut bytes = Vec::new();
        let formatter = PrettyFormatter::with_indent(indent.as_bytes());
        self.object
            .serialize(&mut Serializer::with_formatter(&mut bytes, formatter))?;
        if self.original.is_empty() || self.original.ends_with('\n') {
            bytes.push(b'\n');
        }
        Ok(text::decode(&bytes).text.replace(
            '\n',
            if self.original.contains("\r\n") {
                "\r\n"
            } else {
                "\n"
            },
        ))
    }
}
