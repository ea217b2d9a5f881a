//! The little that we need to know about source code, learned without a grammar: where its strings
//! and comments are, and where its definitions start and end.

mod movable;
mod names;
mod outline;
mod regions;
mod syntax;
#[cfg(test)]
mod tests;

pub(crate) use movable::{Movable, movable};
pub(crate) use outline::{Outline, Rank, is_preamble};
pub(crate) use regions::{Layout, Region};
pub(crate) use syntax::{language_of, line_ends_matter};
