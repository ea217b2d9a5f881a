//! How a new tab gets in without any lasting secret on the browser's command line, which other
//! users of the machine can read.
//!
//! The browser is started with a ticket that is good for one request. On Linux only this user can
//! spend it. macOS and Windows do not tell us who connects, so another user could get there first.
//! There the ticket is put in a private file, and the browser is given only the file's name.

use std::io::Write;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use tempfile::TempPath;

use super::guard;
use crate::base::error::{Context, Result};
use crate::base::{files, ids};

const CANNOT_WRITE: &str = "cannot write the file that opens the review page";

pub(crate) struct Ticket {
    secret: String,
    is_spent: AtomicBool,
}

impl Ticket {
    pub(crate) fn new() -> Self {
        Self {
            secret: ids::random(),
            is_spent: AtomicBool::new(false),
        }
    }

    pub(crate) fn url(&self, port: u16) -> String {
        format!("http://127.0.0.1:{port}/{}/", self.secret)
    }

    pub(crate) fn matches(&self, offered: &str) -> bool {
        guard::is_secret(offered, &self.secret)
    }

    /// Gives true the first time only.
    pub(crate) fn spend(&self) -> bool {
        !self.is_spent.swap(true, Ordering::SeqCst)
    }
}

/// A kind of file that leads to an address. The desktop gets no HTML, since an editor may own that.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Pointer {
    /// For a browser that the user has named.
    Page,
    /// For `osascript` on macOS.
    AppleScript,
    /// For the desktop of Windows.
    Shortcut,
}

impl Pointer {
    /// Only this user can read the file, and it is deleted when dropped.
    pub(crate) fn write(self, folder: &Path, url: &str) -> Result<TempPath> {
        let (suffix, text) = match self {
            Self::Page => (
                ".html",
                format!(
                    "<!doctype html><title>pi-review</title>\
                     <meta http-equiv=\"refresh\" content=\"0;url={url}\">"
                ),
            ),
            Self::AppleScript => (".applescript", format!("open location \"{url}\"\n")),
            Self::Shortcut => (".url", format!("[InternetShortcut]\r\nURL={url}\r\n")),
        };
        files::create_private_dir(folder)?;
        let mut file = tempfile::Builder::new()
            .prefix("open-")
            .suffix(suffix)
            .tempfile_in(folder)
            .context(CANNOT_WRITE)?;
        file.write_all(text.as_bytes()).context(CANNOT_WRITE)?;
        Ok(file.into_temp_path())
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs;
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn a_pointer_is_private_and_keeps_the_ticket_out_of_its_name() {
        let folder = tempfile::tempdir().unwrap();
        let ticket = Ticket::new();
        for pointer in [Pointer::Page, Pointer::AppleScript, Pointer::Shortcut] {
            let page = pointer.write(folder.path(), &ticket.url(7)).unwrap();
            assert!(fs::read_to_string(&page).unwrap().contains(&ticket.url(7)));
            assert!(!page.to_string_lossy().contains(&ticket.secret));
            assert_eq!(fs::metadata(&page).unwrap().permissions().mode() & 0o077, 0);
        }
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
    }
}
