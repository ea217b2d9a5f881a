//! `PI_REVIEW_LOG=debug`: a log on stderr, masked like everything else that is printed.

use std::io::{self, Write};

use tracing::Level;
use tracing_subscriber::fmt::time::Uptime;

use crate::base::dirs::variable;
use crate::masked::Masked;
use crate::report::{self, style::inert};

pub(crate) fn start() {
    let Some(level) = variable("PI_REVIEW_LOG") else {
        return;
    };
    match level.trim().parse::<Level>() {
        Ok(level) => {
            // This fails only if an earlier command in this process has started the log.
            let _ = tracing_subscriber::fmt()
                .with_max_level(level)
                .with_timer(Uptime::default())
                .with_target(false)
                .with_writer(|| MaskedStderr)
                .try_init();
        }
        Err(_) => report::notice(&format!(
            "PI_REVIEW_LOG is `{level}`. Set it to debug for a log."
        )),
    }
}

/// The subscriber writes each event in one piece, so a credential is never split between writes.
struct MaskedStderr;

impl Write for MaskedStderr {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let line = Masked::prose(&String::from_utf8_lossy(bytes));
        // A log that cannot be written must not fail the review.
        let _ = writeln!(io::stderr(), "{}", inert(&line));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
