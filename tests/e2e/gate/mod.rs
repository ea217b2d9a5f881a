//! The agent gate: fed recorded payloads, and inside each real agent.

mod ai;
mod claude_code;
mod final_say;
mod install;
mod messages;
mod other_agents;
mod payloads;
mod pi;
mod queue;
mod switch;
mod turns;

use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use crate::harness::{Run, Sandbox, tools};

/// A recorded payload of Claude Code, moved into the sandbox.
fn recorded(sandbox: &Sandbox, name: &str) -> Value {
    let text = std::fs::read_to_string(
        tools::project().join(format!("tests/fixtures/claude/{name}.json")),
    )
    .unwrap();
    serde_json::from_str(&text.replace("\"/repo", &format!("\"{}", sandbox.repo.display())))
        .unwrap()
}

fn write_payload(sandbox: &Sandbox, path: &str, content: &str) -> Value {
    let mut payload = recorded(sandbox, "write-new");
    payload["tool_input"] = json!({"file_path": sandbox.path(path), "content": content});
    payload
}

/// A command that runs while the test plays the person.
struct Running(Option<Child>);

impl Running {
    fn start(command: &mut Command) -> Self {
        Self(Some(
            command
                .stdout(Stdio::piped())
                .stderr(Stdio::piped())
                .spawn()
                .unwrap(),
        ))
    }

    fn gate(sandbox: &Sandbox, payload: &Value) -> Self {
        let mut running = Self::start(
            sandbox
                .command("pi-review")
                .arg("gate")
                .stdin(Stdio::piped()),
        );
        serde_json::to_writer(running.0.as_mut().unwrap().stdin.take().unwrap(), payload).unwrap();
        running
    }

    #[track_caller]
    fn finish(mut self) -> Run {
        Run::from(self.0.take().unwrap().wait_with_output().unwrap()).exits(0)
    }
}

impl Drop for Running {
    /// A failed test must not leave a review waiting for days.
    fn drop(&mut self) {
        let _ = self
            .0
            .as_mut()
            .map(|child| child.kill().and_then(|()| child.wait()));
    }
}

#[track_caller]
fn gate(sandbox: &Sandbox, payload: &Value) -> Run {
    Running::gate(sandbox, payload).finish()
}

/// `allow`, `deny`, `ask`, or `none`.
fn decision(run: &Run) -> String {
    let answer = if run.stdout.is_empty() {
        Value::Null
    } else {
        run.json()
    };
    answer["hookSpecificOutput"]["permissionDecision"]
        .as_str()
        .unwrap_or("none")
        .to_owned()
}
