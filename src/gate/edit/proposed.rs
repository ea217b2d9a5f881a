//! Works out what a file would hold after an agent's edit, without writing anything.

use std::io::ErrorKind;
use std::path::Path;

use super::notebook::CellEdit;
use super::replace::{self, FILE_LIMIT, Replacement};
use crate::base::error::{Context, Error, Result};
use crate::base::files;

#[derive(Debug, Clone)]
pub(crate) enum ProposedEdit {
    /// The file's new text, in the encoding that it has now.
    Write(String),
    /// The file's exact new bytes. `before` is its old content, where that is not yet on disk.
    Exact {
        before: Option<String>,
        after: String,
    },
    /// Each applies to the result of the one before.
    Replace(Vec<Replacement>),
    Cell(CellEdit),
    /// The input of a tool that we do not know.
    Unknown(String),
}

/// What the reviewer compares.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Versions {
    /// `None` for a new file.
    pub before: Option<Vec<u8>>,
    pub after: Vec<u8>,
    pub shown_as: ShownAs,
}

/// What the bytes of [`Versions`] are.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum ShownAs {
    File,
    /// The sources of a notebook's cells.
    Cells,
    /// The edit's own text, since it could not be reproduced.
    Strings {
        cause: String,
    },
}

impl Versions {
    pub(crate) fn change_nothing(&self) -> bool {
        self.before.as_ref() == Some(&self.after)
    }
}

impl ProposedEdit {
    /// An edit that cannot be reproduced gives its own strings, since the agent may still know how
    /// to apply it.
    pub(crate) fn versions(&self, file: &Path) -> Versions {
        current(file)
            .and_then(|content| self.applied_to(content))
            .unwrap_or_else(|error| self.strings(&error))
    }

    pub(super) fn applied_to(&self, content: Option<Vec<u8>>) -> Result<Versions> {
        let (before, after) = match self {
            Self::Write(text) => {
                let after = replace::encoded_like(content.as_deref().unwrap_or_default(), text);
                (content, after)
            }
            Self::Exact { before, after } => (
                before.clone().map(Vec::from).or(content),
                after.clone().into(),
            ),
            Self::Replace(replacements) => {
                let after = replace::apply(content.as_deref(), replacements)?;
                (content, after)
            }
            Self::Cell(edit) => {
                let Some(notebook) = content else {
                    return Err(Error::new("the file does not exist"));
                };
                let (before, after) = edit.apply(&notebook)?;
                return Ok(Versions {
                    before: Some(before),
                    after,
                    shown_as: ShownAs::Cells,
                });
            }
            Self::Unknown(_) => return Err(Error::new("its input has an unknown form")),
        };
        Ok(Versions {
            before,
            after,
            shown_as: ShownAs::File,
        })
    }

    pub(super) fn strings(&self, error: &Error) -> Versions {
        let (old, new): (String, String) = match self {
            Self::Write(text) | Self::Exact { after: text, .. } | Self::Unknown(text) => {
                (String::new(), text.clone())
            }
            Self::Replace(all) => all
                .iter()
                .map(|one| (format!("{}\n", one.old), format!("{}\n", one.new)))
                .collect(),
            Self::Cell(edit) => (String::new(), edit.describe()),
        };
        // With no old text, an empty new one must not pass for an edit that changes nothing.
        let before = if old.is_empty() {
            None
        } else {
            Some(old.into_bytes())
        };
        Versions {
            before,
            after: new.into_bytes(),
            shown_as: ShownAs::Strings {
                cause: error.cause(),
            },
        }
    }
}

fn current(file: &Path) -> Result<Option<Vec<u8>>> {
    let metadata = match file.metadata() {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        other => other.context("the file cannot be read")?,
    };
    if !metadata.is_file() {
        // Reading a pipe or a device may never end.
        return Err(Error::new("the path is not an ordinary file"));
    }
    if metadata.len() > FILE_LIMIT {
        return Err(files::too_large("the file", FILE_LIMIT));
    }
    files::read(file, FILE_LIMIT).map(Some)
}
