//! An edit of one cell of a Jupyter notebook, shown as the cells' sources rather than as JSON.

use serde::Deserialize;
use serde_json::Value;

use crate::base::error::{Context, Error, Result};
use crate::base::text;

#[derive(Debug, Clone, Deserialize)]
pub(crate) struct CellEdit {
    /// An id, or `cell-N` for a position. A new cell goes after this one, or else first.
    cell_id: Option<String>,
    #[serde(default)]
    new_source: String,
    cell_type: Option<String>,
    #[serde(default)]
    edit_mode: CellOperation,
}

#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
enum CellOperation {
    #[default]
    Replace,
    Insert,
    Delete,
}

#[derive(Deserialize)]
struct Notebook {
    cells: Vec<Cell>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Cell {
    id: Option<String>,
    cell_type: String,
    /// A string, or a list of lines.
    source: Value,
}

impl CellEdit {
    pub(super) fn apply(&self, file: &[u8]) -> Result<(Vec<u8>, Vec<u8>)> {
        let Notebook { mut cells } =
            serde_json::from_str(&text::decode(file).text).context("the file is not a notebook")?;
        let before = show(&cells);
        let position = match &self.cell_id {
            Some(id) => Some(position(&cells, id)?),
            None => None,
        };
        let source = Value::from(self.new_source.as_str());
        match (self.edit_mode, position) {
            (CellOperation::Insert, _) => {
                let cell_type = self.cell_type.clone().unwrap_or_else(|| "code".to_owned());
                cells.insert(
                    position.map_or(0, |at| at + 1),
                    Cell {
                        id: None,
                        cell_type,
                        source,
                    },
                );
            }
            (CellOperation::Replace, Some(at)) => {
                let cell = &mut cells[at];
                cell.source = source;
                if let Some(cell_type) = &self.cell_type {
                    cell.cell_type = cell_type.clone();
                }
            }
            (CellOperation::Delete, Some(at)) => {
                cells.remove(at);
            }
            (_, None) => return Err(Error::new("it names no cell")),
        }
        Ok((before, show(&cells)))
    }

    pub(super) fn describe(&self) -> String {
        let cell = self.cell_id.as_deref().unwrap_or_default();
        format!(
            "# %% {:?} cell {cell}\n{}\n",
            self.edit_mode, self.new_source
        )
    }
}

fn position(cells: &[Cell], id: &str) -> Result<usize> {
    if let Some(at) = cells.iter().position(|cell| cell.id.as_deref() == Some(id)) {
        return Ok(at);
    }
    match id.strip_prefix("cell-").map(str::parse) {
        Some(Ok(at)) if at < cells.len() => Ok(at),
        _ => Err(Error::new(format!("the notebook has no cell {id}"))),
    }
}

fn show(cells: &[Cell]) -> Vec<u8> {
    let mut shown = String::new();
    for cell in cells {
        shown += &format!("# %% [{}]", cell.cell_type);
        if let Some(id) = &cell.id {
            shown += &format!(" {id}");
        }
        shown += &format!("\n{}\n", source_of(cell));
    }
    shown.into_bytes()
}

fn source_of(cell: &Cell) -> String {
    match &cell.source {
        Value::Array(lines) => lines.iter().filter_map(Value::as_str).collect(),
        text => text.as_str().unwrap_or_default().to_owned(),
    }
}
