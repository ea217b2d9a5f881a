//! pi as people really have it: off an IDE's PATH, behind shims and wrappers, and logged in.

use std::fs;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use crate::harness::{Reply, Sandbox, tools, wait_until};
use crate::samples::*;

const OLD_NODE: &str = r#"case "$1" in
    --version) echo v20.11.0 ;;
    *) echo "SyntaxError: no export named 'enableCompileCache'" >&2; exit 1 ;;
esac"#;

fn in_an_ide(sandbox: &Sandbox) -> Sandbox {
    sandbox.without("pi").without("node")
}

#[test]
fn an_ide_gets_the_pi_and_node_that_install_found() {
    let sandbox = approving();
    let terminal = sandbox.env("XDG_STATE_HOME", sandbox.root.join("state"));
    terminal.pi_review(&["install"]).exits(0);
    let ide = in_an_ide(&sandbox);
    ide.pi_review(&["doctor"]).exits(0).says("mock/reviewer");
    rejected(&ide).says(FAULT);

    // Plain pi must not stand in for a wrapper, and a user who had pi is never skipped.
    ide.stage("stats.py", FIXED);
    let run = ide.env("PI_REVIEW_PI_BINARY", "pi-jailed").commit(&[]);
    run.exits(1).says("pi-jailed is not on PATH");
    fs::remove_file(sandbox.root.join("bin/pi")).unwrap();
    ide.commit(&[]).exits(1).says("is no longer at");
    assert_eq!(sandbox.calls(), 1);
}

#[test]
fn a_repository_that_pins_an_old_node_is_reviewed_all_the_same() {
    let sandbox = hooked(&[]);
    let node = fs::canonicalize(sandbox.root.join("bin/node")).unwrap();
    let shim = format!(
        "case \"$PWD\" in '{}'*) {OLD_NODE} ;; *) exec '{}' \"$@\" ;; esac",
        sandbox.repo.display(),
        node.display()
    );
    sandbox.executable(sandbox.root.join("shims/node"), shim);
    let pinned = sandbox.with_first_on_path(sandbox.root.join("shims"));
    rejected(&pinned).says(FAULT);

    // That review has left a record of Node, which serves even if the shim is old everywhere.
    sandbox.executable(sandbox.root.join("shims/node"), OLD_NODE);
    pinned.pi_review(&["doctor"]).says(node.to_str().unwrap());
    pinned.stage("stats.py", BUGGY.replace("values", "items"));
    pinned.model.script([rejection()]);
    pinned.commit(&[]).exits(1).says(FAULT);
    assert_eq!(sandbox.calls(), 2);

    sandbox.forget_programs();
    pinned.stage("stats.py", FIXED);
    pinned.commit(&[]).exits(1).says("Node is too old");
}

#[test]
fn a_wrapper_may_change_pis_folder() {
    let sandbox = hooked(&[]);
    let wrapper = sandbox.script("pi-elsewhere", r#"cd "$(mktemp -d)" && exec pi "$@""#);
    let wrapped = sandbox.env("PI_REVIEW_PI_BINARY", wrapper);
    wrapped.stage("other.py", lines("other", 50));
    let lookup = Reply::call("read", json!({"path": "README.md"}));
    wrapped.model.script([lookup]);
    rejected(&wrapped).says(FAULT);
    has(&wrapped.last_request().tool_results()[0], "# Sample");

    // From another folder pi does not find the session, so a delta alone would mean nothing.
    wrapped.stage("stats.py", BUGGY.replace("values", "items"));
    wrapped.model.script([rejection()]);
    wrapped.commit(&[]).exits(1);
    assert_eq!(wrapped.calls(), 3);
    has(wrapped.last_request().prompt(), "other_50");
}

#[test]
fn without_its_relay_pi_sends_nothing() {
    let sandbox = hooked(&[]);
    let hiding = format!("rm tmp/relay-*; exec '{}' \"$@\"", tools::pi().display());
    let wrapped = sandbox.env("PI_REVIEW_PI_BINARY", sandbox.script("pi-blind", hiding));
    wrapped.stage("stats.py", FIXED);
    wrapped.commit(&[]).exits(1).says("never reached pi-review");
    assert_eq!(sandbox.calls(), 0);
}

/// A provider whose refresh starts by making `started`, and ends only once `finish` exists.
fn log_in_with_slow_refresh(sandbox: &Sandbox) {
    let extension = r#"
        import { existsSync, writeFileSync } from "node:fs";
        import { setTimeout } from "node:timers/promises";
        async function refreshToken() {
          writeFileSync(`${process.env.HOME}/started`, "");
          while (!existsSync(`${process.env.HOME}/finish`)) await setTimeout(10);
          return { access: "new", refresh: "rotated", expires: Date.now() + 3600_000 };
        }
        export default (pi) => pi.registerProvider("mock", {
          oauth: { name: "Mock", login: refreshToken, refreshToken, getApiKey: (it) => it.access },
        });"#;
    let folder = sandbox.home.join(".pi/agent");
    sandbox.write(folder.join("extensions/login.ts"), extension);
    let login = json!({"type": "oauth", "access": "old", "refresh": "spent", "expires": 1});
    sandbox.write(folder.join("auth.json"), json!({"mock": login}).to_string());
}

#[test]
fn a_login_that_is_being_refreshed_outlives_the_review() {
    for signal in [Signal::INT, Signal::KILL] {
        let sandbox = approving();
        log_in_with_slow_refresh(&sandbox);
        sandbox.stage("stats.py", FIXED);
        let mut command = sandbox.command("pi-review");
        let hook = command.stdout(Stdio::piped()).stderr(Stdio::piped());
        let hook = hook.spawn().unwrap();
        wait_until("pi refreshes", || sandbox.home.join("started").exists());
        kill_process(Pid::from_child(&hook), signal).unwrap();

        // The user has the prompt back while the refresh is still under way.
        assert!(!hook.wait_with_output().unwrap().status.success());
        sandbox.write(sandbox.home.join("finish"), "");
        wait_until("pi is gone", || !sandbox.has_processes());
        let folder = sandbox.home.join(".pi/agent");
        has(sandbox.read(folder.join("auth.json")), "rotated");
        assert!(!folder.join("auth.json.lock").exists());
        assert_eq!(sandbox.calls(), 0);
    }
}
