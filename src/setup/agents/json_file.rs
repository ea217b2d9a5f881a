//! Another program's JSON settings. Whatever we do not change is written back as it was found, with
//! its order, layout and comments, and the file keeps its link and mode.

use std::path::{Path, PathBuf};

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstObject, CstRootNode};
use serde_json::Value;

use crate::base::error::{Error, Result};
use crate::base::{files, text};

const SIZE_LIMIT: u64 = 10_000_000;

pub(crate) struct JsonFile {
    pub path: PathBuf,
    pub object: CstObject,
    root: CstRootNode,
    has_crlf: bool,
}

impl JsonFile {
    /// A file that is missing or blank is an empty object.
    pub(crate) fn open(path: &Path, allow_comments: bool) -> Result<Self> {
        let name = path.display().to_string();
        let mut bytes = Vec::new();
        if path.symlink_metadata().is_ok() {
            bytes = files::read(path, SIZE_LIMIT)?;
        }
        let mut written = files::written_text(&bytes, &name)?;
        if written.trim().is_empty() {
            written = "{}\n".to_owned();
        }
        let options = ParseOptions {
            allow_comments,
            allow_loose_object_property_names: false,
            allow_trailing_commas: false,
            allow_missing_commas: false,
            allow_single_quoted_strings: false,
            ..ParseOptions::default()
        };
        let cause = format!("{name} is not a JSON object");
        let hint = "Mend the file, and try again.";
        let root = CstRootNode::parse(&written, &options)
            .map_err(|error| Error::new(format!("{cause}: {error}")).with_hint(hint))?;
        let Some(object) = root.object_value() else {
            return Err(Error::new(cause).with_hint(hint));
        };
        Ok(Self {
            path: path.to_owned(),
            object,
            root,
            has_crlf: text::decode(&bytes).text.contains("\r\n"),
        })
    }

    pub(crate) fn value(&self) -> Value {
        self.object.to_serde_value().unwrap_or_default()
    }

    pub(crate) fn save(&self) -> Result<()> {
        let mut text = self.root.to_string();
        if self.has_crlf {
            text = text.replace('\n', "\r\n");
        }
        // Such files are often links into a repository of dotfiles.
        let Ok(target) = self.path.canonicalize() else {
            return files::write_atomic(&self.path, text);
        };
        let permissions = fs_err::metadata(&target)?.permissions();
        if permissions.readonly() {
            let error = Error::new(format!(
                "cannot write {}: it is read-only",
                self.path.display()
            ));
            return Err(error.with_hint("Make it writable, and try again."));
        }
        files::write_atomic(&target, text)?;
        Ok(fs_err::set_permissions(&target, permissions)?)
    }
}
