//! Changed lines that need less reading than others. The prompt and the page both use these marks.

use serde::Serialize;

use crate::masked::Masked;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum DiffSide {
    Old,
    New,
}

/// Neighbouring lines of one side that changed in the same mechanical way.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub(crate) struct MechanicalRun {
    pub side: DiffSide,
    /// The numbers of its first and last lines. Unchanged lines can lie between them.
    pub first: u32,
    pub last: u32,
    #[serde(flatten)]
    pub kind: Mechanical,
    /// A model gets a summary in place of these lines. A short run is cheaper to show.
    pub summarised: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub(crate) enum Mechanical {
    /// Only indentation, trailing space or the line end changed, where that has no meaning.
    Whitespace,
    Moved(Move),
    /// A long stretch of a deleted file.
    Deleted,
    /// What running a notebook stored in it.
    Output,
}

/// One end of the move of a whole definition.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub(crate) struct Move {
    /// The same lines start at `line` of `path`, on the other side of the change.
    pub path: Masked,
    pub line: u32,
    /// The line that has its name.
    pub heading: Masked,
    /// What governs this end and the other, such as a build tag.
    pub here: Masked,
    pub there: Masked,
}

impl MechanicalRun {
    pub(crate) fn new(side: DiffSide, first: u32, last: u32, kind: Mechanical) -> Self {
        Self {
            side,
            first,
            last,
            kind,
            summarised: true,
        }
    }

    pub(crate) fn is_summarised_move(&self) -> bool {
        self.summarised && matches!(self.kind, Mechanical::Moved(_))
    }
}
