//! One review for each tool call. An agent runs the plugin's hook and the installed one side by side.

use std::path::PathBuf;

use crate::base::error::Result;
use crate::base::files::Lock;

pub struct Claim {
    file: PathBuf,
    _lock: Lock,
}

impl Claim {
    /// `None` when another process is reviewing this call, and will answer for both.
    pub fn attempt(call: &str) -> Result<Option<Self>> {
        let file = super::folder()?.join("calls").join(call);
        Ok(Lock::attempt(&file)?.map(|lock| Self { file, _lock: lock }))
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        // A hook that races with this reviews a second time, at worst.
        let _ = std::fs::remove_file(&self.file);
    }
}
