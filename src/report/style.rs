//! How text is set for the terminal: colours, which the output stream drops where they are not
//! wanted, and prose that is wrapped to the terminal's width.

use std::fs::File;
use std::io;

use anstyle::{AnsiColor, Style};
use terminal_size::{Width, terminal_size_of};

use crate::base::dirs::{under_pre_commit, variable};
use crate::verdict::Severity;

/// With less room than this beside the margin, wrapping would be no easier to read.
const NARROWEST_PROSE: usize = 20;

pub(crate) const GOOD: Style = AnsiColor::Green.on_default().bold();
pub(crate) const BAD: Style = AnsiColor::Red.on_default().bold();
pub(crate) const NOTICE: Style = AnsiColor::Yellow.on_default().bold();
pub(crate) const STRONG: Style = Style::new().bold();
pub(crate) const FAINT: Style = Style::new().dimmed();
pub(crate) const COMMAND: Style = AnsiColor::Cyan.on_default();

pub(crate) fn paint(style: Style, text: impl std::fmt::Display) -> String {
    format!("{style}{text}{style:#}")
}

pub(crate) fn of(severity: Severity) -> Style {
    match severity {
        Severity::Critical => AnsiColor::Magenta.on_default().bold(),
        Severity::Major => BAD,
        Severity::Minor => NOTICE,
    }
}

pub(super) fn paragraphs(blocks: Vec<String>) -> String {
    let mut kept: Vec<&str> = blocks.iter().map(|block| block.trim_end()).collect();
    kept.retain(|block| !block.is_empty());
    kept.join("\n\n")
}

/// It is empty if there are no items.
pub(super) fn list(heading: &str, items: impl IntoIterator<Item = String>) -> String {
    let items: String = items
        .into_iter()
        .map(|item| format!("  - {}", indented(&item, 4).trim_start()))
        .collect();
    if items.is_empty() {
        return items;
    }
    format!("{}\n{items}", paint(STRONG, heading))
}

/// Prose beside a margin, broken between words to fit the terminal. Code in it keeps its lines.
pub(super) fn indented(prose: &str, margin: usize) -> String {
    let room = terminal_width()
        .map(|width| width.saturating_sub(margin))
        .filter(|room| *room >= NARROWEST_PROSE);
    let mut block = String::new();
    let mut is_fenced = false;
    for line in prose.lines() {
        is_fenced ^= line.trim_start().starts_with("```");
        let is_code = is_fenced || line.starts_with("    ") || line.starts_with('\t');
        let rows = match room {
            Some(room) if !is_code => textwrap::wrap(line, whole_words(room)),
            _ => vec![line.into()],
        };
        for row in rows {
            block += format!("{:margin$}{row}", "").trim_end();
            block.push('\n');
        }
    }
    // This comes last, since wrapping can bring any word to the start of a line.
    inert(&block)
}

/// A path or an address stays in one piece, so that it can be copied.
fn whole_words(width: usize) -> textwrap::Options<'static> {
    textwrap::Options::new(width)
        .break_words(false)
        .word_splitter(textwrap::WordSplitter::NoHyphenation)
}

/// Output to a file or a pipe has none, unless `COLUMNS` asks for one.
fn terminal_width() -> Option<usize> {
    if let Some(columns) = variable("COLUMNS").and_then(|text| text.parse().ok()) {
        return Some(columns);
    }
    // pre-commit collects what a hook prints, and then shows it on its own terminal.
    let (Width(width), _) = if under_pre_commit() {
        terminal_size_of(controlling_terminal()?)?
    } else {
        terminal_size_of(io::stdout())?
    };
    Some(width.into())
}

pub(super) fn is_dumb() -> bool {
    variable("TERM").is_some_and(|term| term == "dumb")
}

pub(super) fn controlling_terminal() -> Option<File> {
    if is_dumb() {
        return None;
    }
    let device = if cfg!(windows) { "CONOUT$" } else { "/dev/tty" };
    File::options().write(true).open(device).ok()
}

/// CI runners take some lines of a log as commands, and no text of others may become one.
pub(crate) fn inert(text: &str) -> String {
    let mut lines = Vec::new();
    for line in text.split('\n') {
        if line.trim_start().starts_with("::") {
            lines.push(line.replacen("::", ": :", 1));
        } else {
            lines.push(line.to_string());
        }
    }
    lines
        .join("\n")
        .replace("##[", "## [")
        .replace("##vso[", "## vso[")
}
