//! The review of turns. These tests call the hooks as Claude Code does, and play the agent
//! and the user themselves.

mod commits;
mod endings;
mod files;

use super::*;
use crate::harness::person::Person;
use crate::harness::{Reply, Request};
use crate::samples::has;

/// One conversation of a pretended agent.
struct Conversation<'a> {
    sandbox: &'a Sandbox,
    id: &'a str,
}

impl Conversation<'_> {
    fn payload(&self, event: &str) -> Value {
        json!({
            "hook_event_name": event,
            "session_id": self.id,
            "cwd": self.sandbox.current,
            "transcript_path": self.sandbox.root.join(self.id),
        })
    }

    fn prompt(&self, text: &str) {
        let mut payload = self.payload("UserPromptSubmit");
        payload["prompt"] = json!(text);
        assert_eq!(gate(self.sandbox, &payload).stdout, "");
    }

    fn write_with_tool(&self, path: &str, content: &str) {
        let mut payload = self.payload("PreToolUse");
        payload["tool_name"] = json!("Write");
        payload["tool_input"] = json!({"file_path": self.sandbox.path(path), "content": content});
        assert_eq!(gate(self.sandbox, &payload).stdout, "");
        self.sandbox.write(path, content);
    }

    fn stop(&self) -> Run {
        gate(self.sandbox, &self.payload("Stop"))
    }

    /// Logs that the agent's last tool ended now, and lets the clock move on.
    fn interrupt(&self) {
        let message = json!({"role": "user", "content": [{"type": "tool_result"}]});
        let entry = json!({"timestamp": jiff::Timestamp::now().to_string(), "message": message});
        self.sandbox
            .write(self.sandbox.root.join(self.id), format!("{entry}\n"));
        std::thread::sleep(std::time::Duration::from_millis(50));
    }
}

fn gated() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.pi_review(&["gate", "on", "--per", "turn"]).exits(0);
    sandbox.model.answer(|_| Reply::go());
    sandbox
}

fn conversation<'a>(sandbox: &'a Sandbox, id: &'a str) -> Conversation<'a> {
    Conversation { sandbox, id }
}

fn last_request(sandbox: &Sandbox) -> Request {
    sandbox.model.requests().pop().unwrap()
}

/// Which of these lines the last review was shown as added.
fn added<'a>(sandbox: &Sandbox, lines: &[&'a str]) -> Vec<&'a str> {
    let prompt = last_request(sandbox).prompt();
    let mut found = lines.to_vec();
    found.retain(|text| prompt.lines().any(|line| is_addition_of(line, text)));
    found
}

/// Which of these lines any review was shown as added.
fn ever_added<'a>(sandbox: &Sandbox, lines: &[&'a str]) -> Vec<&'a str> {
    let prompts: Vec<String> = sandbox
        .model
        .requests()
        .iter()
        .map(Request::prompt)
        .collect();
    let mut found = lines.to_vec();
    found.retain(|text| {
        prompts
            .join("\n")
            .lines()
            .any(|line| is_addition_of(line, text))
    });
    found
}

#[track_caller]
fn shell(sandbox: &Sandbox, commands: &str) {
    sandbox.run("sh", &["-ec", commands]).exits(0);
}

fn is_addition_of(line: &str, text: &str) -> bool {
    let sign = line.strip_suffix(text).map(str::trim_end);
    sign.is_some_and(|sign| sign.ends_with('+'))
}

fn objection() -> Reply {
    let issue =
        json!({"severity": "major", "description": "Off by one.", "file": "a.rs", "line": 1});
    Reply::no_go(json!([issue]))
}

fn is_sent_back(run: &Run) -> bool {
    !run.stdout.is_empty() && run.json()["hookSpecificOutput"]["hookEventName"] == "Stop"
}
