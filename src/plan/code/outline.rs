//! Finds definitions by indentation: a block is a line and the deeper lines that follow it.

use super::names::{self, Kind};
use super::regions::{Layout, Region};
use crate::diff::Definition;
use crate::masked::MaskedStr;

/// The most lines of comments and annotations that count as part of the definition below them.
const PREAMBLE_LINES: usize = 12;

/// The indexes of a block's first and last lines.
#[derive(Clone, Copy)]
struct Block {
    first: usize,
    last: usize,
}

/// Of the blocks that have one name, the likeliest to be meant comes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Rank {
    Type,
    /// A function, value or macro. A constructor or a method can be named like a type.
    Other,
    Extension,
    /// A prototype or a forward declaration.
    Declaration,
}

pub(crate) struct Outline<'a> {
    lines: &'a [MaskedStr<'a>],
    /// In order of their first lines. A single statement is a block too.
    blocks: Vec<Block>,
}

impl<'a> Outline<'a> {
    pub(crate) fn new(lines: &'a [MaskedStr<'a>], layout: &Layout) -> Self {
        let mut blocks: Vec<Block> = Vec::new();
        // The indentation and the place in `blocks` of each block that has not ended.
        let mut open: Vec<(usize, usize)> = Vec::new();
        let mut previous = 0;
        for (index, line) in lines.iter().enumerate() {
            let code = line.trim_start();
            let region = layout.region(index).unwrap_or(Region::Code);
            if region == Region::Text {
                // The lines of a string belong to the statement that opened it.
                if previous + 1 == index {
                    previous = index;
                }
                continue;
            }
            if region == Region::Comment || is_outside_blocks(code) {
                continue;
            }
            let indentation = indentation(line);
            let continues = continues_block(code);
            while let Some(&(depth, block)) = open.last() {
                if depth < indentation || (depth == indentation && continues) {
                    break;
                }
                blocks[block].last = previous;
                open.pop();
            }
            if !continues {
                open.push((indentation, blocks.len()));
                blocks.push(Block {
                    first: index,
                    last: index,
                });
            }
            previous = index;
        }
        for (_, block) in open {
            blocks[block].last = previous;
        }
        Self { lines, blocks }
    }

    /// The definitions of more than one line whose first and last line numbers `wanted` accepts.
    pub(crate) fn definitions(&self, wanted: impl Fn(u32, u32) -> bool) -> Vec<Definition> {
        let mut found = Vec::new();
        let mut function_end = 0;
        for block in &self.blocks {
            let (first, last) = (block.first as u32 + 1, block.last as u32 + 1);
            if first == last || !wanted(first, last) {
                continue;
            }
            let Some((name, kind)) = names::defined_by(self.lines_of(*block)) else {
                continue;
            };
            // Inside a function, these are local values, or macros that loop.
            if first <= function_end && matches!(kind, Kind::Value | Kind::BareFunction) {
                continue;
            }
            let is_function = matches!(kind, Kind::Function | Kind::BareFunction);
            if is_function {
                function_end = function_end.max(last);
            }
            found.push(Definition {
                name: name.to_masked(),
                first,
                last,
                is_function,
            });
        }
        found
    }

    /// The first and last line numbers of each definition of `name`, with the comment above it.
    pub(crate) fn find(&self, name: &str, language: &str) -> Vec<(Rank, u32, u32)> {
        let (mut blocks, mut values) = (Vec::new(), Vec::new());
        for block in &self.blocks {
            if !self.lines[block.first].contains(name) {
                continue;
            }
            match names::defined_by(self.lines_of(*block)) {
                Some((defined, _)) if defined.as_str() != name => {}
                Some((_, Kind::Value)) => values.push(*block),
                Some((_, kind)) => blocks.push((self.rank(*block, kind, language), *block)),
                None => {}
            }
        }
        let others = [self.macros(name), self.without_locals(values)].concat();
        blocks.extend(others.into_iter().map(|block| (Rank::Other, block)));
        blocks.sort_by_key(|(_, block)| block.first);
        blocks
            .into_iter()
            .map(|(rank, it)| (rank, self.preamble_start(it) as u32 + 1, it.last as u32 + 1))
            .collect()
    }

    fn rank(&self, block: Block, kind: Kind, language: &str) -> Rank {
        let has_body = !self.lines[block.last].ends_with(';')
            || self
                .lines_of(block)
                .iter()
                .any(|it| it.contains(['{', '=']));
        match kind {
            Kind::Extension => Rank::Extension,
            // Outside C and C++, `struct Name;` is a whole type.
            Kind::Container if has_body || language != "c" => Rank::Type,
            _ if has_body => Rank::Other,
            _ => Rank::Declaration,
        }
    }

    /// Those of `values` that are in no function.
    fn without_locals(&self, mut values: Vec<Block>) -> Vec<Block> {
        let around = self.definitions(|first, last| {
            let next = values.partition_point(|value| value.first < first as usize);
            values.get(next).is_some_and(|it| it.first < last as usize)
        });
        let mut in_function = vec![false; self.lines.len()];
        for function in around.iter().filter(|it| it.is_function) {
            in_function[function.first as usize..function.last as usize].fill(true);
        }
        values.retain(|value| !in_function[value.first]);
        values
    }

    /// Each `#define` of `name`. The preprocessor's lines are in no other block.
    fn macros(&self, name: &str) -> Vec<Block> {
        let mut blocks = Vec::new();
        for (first, line) in self.lines.iter().enumerate() {
            if line.contains(name) && names::macro_defined_by(line) == Some(name) {
                let joined = self.lines[first..]
                    .iter()
                    .take_while(|it| it.ends_with('\\'));
                let last = (first + joined.count()).min(self.lines.len() - 1);
                blocks.push(Block { first, last });
            }
        }
        blocks
    }

    fn preamble_start(&self, block: Block) -> usize {
        let above = self.lines[..block.first].iter().rev().take(PREAMBLE_LINES);
        block.first - above.take_while(|line| is_preamble(line)).count()
    }

    fn lines_of(&self, block: Block) -> &'a [MaskedStr<'a>] {
        &self.lines[block.first..=block.last]
    }
}

fn indentation(line: &str) -> usize {
    let mut columns = 0;
    for byte in line.bytes() {
        match byte {
            b' ' => columns += 1,
            b'\t' => columns += 8,
            _ => break,
        }
    }
    columns
}

/// Blank lines, comments, the preprocessor's lines and labels may stand at any indentation.
fn is_outside_blocks(code: &str) -> bool {
    if let Some(label) = code.strip_suffix(':')
        && label.chars().all(|c| c.is_alphanumeric() || c == '_')
        && !matches!(label, "try" | "else" | "except" | "finally")
    {
        return true;
    }
    code.is_empty() || code.starts_with('#') || code.starts_with("//") || code.starts_with("/*")
}

/// Whether a line belongs to the block above it although it is indented no deeper.
fn continues_block(code: &str) -> bool {
    let first_word = code.split([' ', ';', ')']).next().unwrap_or_default();
    code.starts_with(['{', '}', ')', ']', '>'])
        || (matches!(first_word, "end" | "where" | "rescue" | "ensure") && !code.contains(" = "))
}

/// Whether a line is a comment or an annotation, which belongs to the code below it.
pub(crate) fn is_preamble(line: &str) -> bool {
    let code = line.trim_start();
    let starts = ["//", "/*", "* ", "*/", "# ", "#[", "@", "-- "];
    code == "*" || starts.iter().any(|start| code.starts_with(start))
}
