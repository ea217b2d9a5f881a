//! A branch with a remote, and a model that keeps a review running.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::Value;

use super::samples::approving;
use super::{Reply, Run, Sandbox, wait_until};

/// A clone on the branch `topic`, with a remote that has `main`, and our hooks installed with `flag`.
pub fn on_topic(flag: &str) -> Sandbox {
    let sandbox = approving();
    sandbox.git(&[
        "init",
        "--quiet",
        "--bare",
        "--initial-branch=main",
        "../remote.git",
    ]);
    sandbox.git(&["remote", "add", "origin", "../remote.git"]);
    sandbox.git(&["push", "--quiet", "--set-upstream", "origin", "main"]);
    sandbox.git(&["switch", "--quiet", "--create", "topic"]);
    sandbox.pi_review(&["install", flag]).exits(0);
    sandbox
}

impl Sandbox {
    #[track_caller]
    pub fn commit_file(&self, path: &str, text: impl AsRef<[u8]>) -> Run {
        self.stage(path, text);
        self.commit(&["-m", &format!("Change {path}")]).exits(0)
    }

    #[track_caller]
    pub fn push(&self, args: &[&str]) -> Run {
        self.run("git", &[&["push", "origin"], args].concat())
    }

    /// The branch's status, once its background reviews are done.
    #[track_caller]
    pub fn settled_status(&self) -> Value {
        self.pi_review(&["status", "--wait", "--json"])
            .exits(0)
            .json()
    }

    /// Waits until no background process is left, so that nothing changes behind a test's back.
    pub fn wait_for_quiet(&self) {
        wait_until("the background processes end", || !self.has_processes());
    }

    /// A teammate's commit lands on the remote's `main`, and is fetched.
    pub fn teammate_commits(&self, path: &str, text: &str) {
        if !self.root.join("teammate").exists() {
            self.git(&["clone", "--quiet", "../remote.git", "../teammate"]);
        }
        let teammate = self.at(self.root.join("teammate"));
        teammate.base(path, text);
        teammate.git(&["push", "--quiet", "origin", "main"]);
        self.git(&["fetch", "--quiet", "origin"]);
    }
}

/// Keeps the model from answering until it is released.
pub struct HeldModel(Arc<AtomicBool>);

impl HeldModel {
    /// The first request gets `first`, and later ones a go.
    pub fn answering(sandbox: &Sandbox, first: Reply) -> Self {
        let released = Arc::new(AtomicBool::new(false));
        let (flag, is_first) = (Arc::clone(&released), AtomicBool::new(true));
        sandbox.model.answer(move |_| {
            wait_until("the model is released", || flag.load(Ordering::SeqCst));
            if is_first.swap(false, Ordering::SeqCst) {
                first.clone()
            } else {
                Reply::go()
            }
        });
        Self(released)
    }

    pub fn release(&self) {
        self.0.store(true, Ordering::SeqCst);
    }
}
