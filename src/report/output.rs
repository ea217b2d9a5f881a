//! The two streams: results go to stdout, and what we say beside them to stderr.

use std::io::Write;

use anstyle::Style;

use super::style::{NOTICE, inert, paint};
use crate::masked::Masked;

/// Prints lines on stdout. A reader that has gone away is no error.
pub(crate) fn say(lines: &str) {
    let _ = writeln!(anstream::stdout(), "{}", lines.trim_end());
}

pub(crate) fn notice(line: &str) {
    warn(NOTICE, &inert(&Masked::prose(line)));
}

/// Not masked, since the token in the page's address is what the user needs.
pub(crate) fn address(line: &str) {
    warn(NOTICE, line);
}

pub(super) fn warn(style: Style, lines: &str) {
    let _ = writeln!(anstream::stderr(), "{} {lines}", paint(style, "pi-review:"));
}
