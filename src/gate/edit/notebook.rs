//! An edit of one cell of a Jupyter notebook, shown as the cells' sources rather than as JSON.

use serde::Deserialize;
use serde_json::Value;

use super::{Form, Versions};
use crate::base::error::{Context, Error, Result};
use crate::base::text;

#[derive(Debug, Clone, Deserialize)]
pub struct CellEdit {
    /// An id, or `cell-N` for a position. A new cell goes after this one, or else first.
    cell_id: Option<String>,
    #[serde(default)]
    new_source: String,
    cell_type: Option<String>,
    #[serde(default)]
    edit_mode: Mode,
}

#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Mode {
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
    pub(super) fn apply(&self, file: &[u8]) -> Result<Versions> {
        let Notebook { mut cells } =
            serde_json::from_str(&text::decode(file).text).context("the file is not a notebook")?;
        let before = show(&cells);
        let position = self
            .cell_id
            .as_deref()
            .map(|id| position(&cells, id))
            .transpose()?;
        let source = Value::from(self.new_source.as_str());
        match (self.edit_mode, position) {
            (Mode::Insert, _) => {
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
            (Mode::Replace, Some(at)) => {
                let cell = &mut cells[at];
                cell.source = source;
                self.cell_type
                    .iter()
                    .for_each(|cell_type| cell.cell_type.clone_from(cell_type));
            }
            (Mode::Delete, Some(at)) => drop(cells.remove(at)),
            (_, None) => return Err(Error::new("it names no cell")),
        }
        Ok(Versions {
            before: Some(before),
            after: show(&cells),
            form: Form::Cells,
        })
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
    let by_number = || {
        id.strip_prefix("cell-")?
            .parse()
            .ok()
            .filter(|&at| at < cells.len())
    };
    let by_id = cells.iter().position(|cell| cell.id.as_deref() == Some(id));
    by_id
        .or_else(by_number)
        .ok_or_else(|| Error::new(format!("the notebook has no cell {id}")))
}

fn show(cells: &[Cell]) -> Vec<u8> {
    let show_cell = |cell: &Cell| {
        let lines = cell
            .source
            .as_array()
            .map_or(std::slice::from_ref(&cell.source), Vec::as_slice);
        let source: String = lines.iter().filter_map(Value::as_str).collect();
        let id = cell
            .id
            .as_ref()
            .map(|id| format!(" {id}"))
            .unwrap_or_default();
        format!("# %% [{}]{id}\n{source}\n", cell.cell_type)
    };
    cells.iter().map(show_cell).collect::<String>().into_bytes()
}
