//! What a turn's review holds. These tests call the hooks as Claude Code does, and play the agent
//! and the user themselves.

use super::*;
use crate::harness::person::Person;
use crate::harness::{Reply, Request};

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

#[test]
fn a_turn_holds_the_agents_work_and_nothing_private() {
    let sandbox = gated();
    sandbox.base(".gitignore", "local/\n");
    sandbox.write("README.md", "# Sample\nthe user's line\n");
    for name in ["notes.txt", "diary.txt", "staged.txt", "local/keys.txt"] {
        sandbox.write(name, "PRIVATE\n");
    }
    let index = std::fs::read(sandbox.path(".git/index")).unwrap();

    let agent = conversation(&sandbox, "one");
    agent.prompt("Only look around.");
    assert_eq!(agent.stop().stdout, "");
    assert_eq!(sandbox.calls(), 0);
    assert_eq!(std::fs::read(sandbox.path(".git/index")).unwrap(), index);

    agent.prompt("Add a greeting.");
    sandbox.write("README.md", "# Sample\nthe user's line\nthe agent's line\n");
    sandbox.write("new dir/é.rs", "greet();\n");
    sandbox.write("notes.txt", "PRIVATE\nmore\n");
    sandbox.write(".gitignore", "");
    std::fs::rename(sandbox.path("diary.txt"), sandbox.path("moved.txt")).unwrap();
    sandbox.git(&["add", "staged.txt"]);
    let search = Reply::call("grep", json!({"pattern": "PRIV.TE|greet"}));
    sandbox.model.script([search]);
    agent.stop().says("notes.txt");

    let lines = ["the user's line", "the agent's line", "greet();"];
    assert_eq!(added(&sandbox, &lines), lines[1..]);
    let request = last_request(&sandbox);
    assert!(request.prompt().contains("Add a greeting."));
    assert!(request.tool_results()[0].contains("greet();"));
    for absent in ["PRIVATE", "Only look around.", "unfinished"] {
        assert!(!request.body.contains(absent), "{absent}");
    }
}

#[test]
fn private_files_stay_private_when_they_are_moved_or_stashed() {
    let sandbox = gated();
    sandbox.base(".gitignore", "/src/local.txt\n/keys/\n");
    sandbox.base("src/a.rs", "tracked\n");
    sandbox.base("b.rs", "also tracked\n");
    for name in ["src/local.txt", "keys/one.txt", "notes.txt"] {
        sandbox.write(name, "PRIVATE\n");
        sandbox.run("touch", &["-t", "202001010000", name]).exits(0);
    }
    let agent = conversation(&sandbox, "one");
    for commands in [
        "git stash --quiet --include-untracked; echo one >> b.rs",
        "git stash pop --quiet; echo two >> b.rs",
        "git mv src lib; mv keys/one.txt .; touch -t 202001010000 b.rs; mv b.rs c.rs",
        "git add --all; echo three >> c.rs",
    ] {
        agent.prompt("Tidy up.");
        sandbox.run("sh", &["-ec", commands]).exits(0);
        agent.stop();
    }
    assert_eq!(added(&sandbox, &["two", "three"]), ["three"]);
    assert!(!sandbox.sent().contains("PRIVATE"));
}

#[test]
fn the_resolution_of_a_conflict_is_the_agents_work() {
    for (start, finish) in [
        ("merge", "commit --no-edit"),
        ("rebase", "rebase --continue"),
    ] {
        let sandbox = gated().env("GIT_EDITOR", "true");
        sandbox.git(&["switch", "--quiet", "--create", "upstream"]);
        sandbox.base("a.rs", "upstream\n");
        sandbox.base("theirs.rs", "theirs\n");
        sandbox.git(&["switch", "--quiet", "main"]);
        sandbox.base("a.rs", "ours\n");

        let agent = conversation(&sandbox, "one");
        agent.prompt("Catch up.");
        sandbox.run("git", &[start, "upstream"]).exits(1);
        sandbox.stage("a.rs", "resolved\n");
        sandbox.stage("README.md", "# Sample\nslipped in\n");
        sandbox.git(&finish.split(' ').collect::<Vec<_>>());
        agent.stop();
        let lines = ["resolved", "slipped in", "theirs"];
        // Before git 2.38, a merge is reviewed with all that it brings in.
        let is_whole = start == "merge" && !sandbox.can_isolate_resolutions();
        let count = if is_whole { 3 } else { 2 };
        assert_eq!(added(&sandbox, &lines), lines[..count], "{start}");
    }
}

#[test]
fn turns_chain_into_a_free_commit_unless_the_user_adds_to_it() {
    let sandbox = gated();
    sandbox.hooks(&[]);
    let agent = conversation(&sandbox, "one");
    for content in ["one\n", "one\ntwo\n"] {
        agent.prompt("Go on.");
        sandbox.write("a.rs", content);
        agent.stop();
    }
    assert_eq!(added(&sandbox, &["one", "two"]), ["two"]);
    sandbox.git(&["add", "--all"]);
    sandbox.commit(&[]).exits(0);
    assert_eq!(sandbox.calls(), 2);

    sandbox.write("a.rs", "one\ntwo\nthe user's\n");
    agent.prompt("Go on.");
    sandbox.write("b.rs", "three\n");
    agent.stop();
    sandbox.git(&["add", "--all"]);
    sandbox.commit(&[]).exits(0);
    assert_eq!(sandbox.calls(), 4);
    assert_eq!(added(&sandbox, &["the user's"]), ["the user's"]);
}

#[test]
fn the_agent_is_sent_back_three_times_and_then_the_user_is_told() {
    let sandbox = gated();
    sandbox.model.answer(|_| objection());
    let agent = conversation(&sandbox, "one");
    agent.prompt("Count.");
    for attempt in ["first\n", "second\n", "second\n"] {
        sandbox.write("a.rs", attempt);
        assert!(is_sent_back(&agent.stop().says("Off by one.")));
    }
    let last = agent.stop();
    assert!(!is_sent_back(&last));
    let message = last.json()["systemMessage"].to_string();
    assert!(message.contains("Off by one."), "{message}");

    agent.prompt("Thanks.");
    assert_eq!(agent.stop().stdout, "");
    assert_eq!(sandbox.calls(), 2);
}

#[test]
fn interrupted_work_carries_over_without_what_the_user_did_meanwhile() {
    let sandbox = gated();
    let agent = conversation(&sandbox, "one");
    agent.prompt("Write the parser.");
    sandbox.write("parser.rs", "parse();\n");
    agent.interrupt();
    sandbox.write("README.md", "# Sample\nthe user's\n");
    sandbox.write("notes.txt", "PRIVATE\n");

    agent.prompt("Carry on.");
    agent.stop();
    let lines = ["parse();", "the user's", "PRIVATE"];
    assert_eq!(added(&sandbox, &lines), ["parse();"]);
    let prompt = last_request(&sandbox).prompt();
    assert!(prompt.contains("Write the parser.") && prompt.contains("Carry on."));

    agent.prompt("The end of this turn is never seen.");
    sandbox.pi_review(&["gate", "off"]).exits(0);
    sandbox.write("diary.txt", "PRIVATE\n");
    agent.interrupt();
    sandbox.pi_review(&["gate", "on", "--per", "turn"]).exits(0);
    agent.prompt("Only look around.");
    agent.stop();
    assert_eq!(sandbox.calls(), 1);
}

#[test]
fn the_agents_commits_are_its_work_and_what_it_pulls_is_not() {
    let sandbox = gated();
    sandbox.git(&["switch", "--quiet", "--create", "upstream"]);
    sandbox.base("theirs.rs", "theirs\n");
    sandbox.git(&["switch", "--quiet", "main"]);

    let agent = conversation(&sandbox, "one");
    agent.prompt("Look at the other branch.");
    sandbox.git(&["switch", "--quiet", "upstream"]);
    agent.stop();
    assert_eq!(sandbox.calls(), 0);

    sandbox.git(&["switch", "--quiet", "main"]);
    agent.prompt("Work, and rebase.");
    sandbox.base("committed.rs", "committed\n");
    sandbox.git(&["rebase", "--quiet", "upstream"]);
    sandbox.write("theirs.rs", "theirs\nedited\n");
    agent.stop();
    let lines = ["committed", "edited", "theirs"];
    assert_eq!(added(&sandbox, &lines), lines[..2]);
}

#[test]
fn two_sessions_each_answer_for_their_own_files_in_every_checkout() {
    let sandbox = gated();
    sandbox.hooks(&[]);
    sandbox.git(&["worktree", "add", "--quiet", "../linked"]);
    let (one, two) = (conversation(&sandbox, "one"), conversation(&sandbox, "two"));
    one.prompt("First task.");
    two.prompt("Second task.");
    one.write_with_tool("a.rs", "by one\n");
    two.write_with_tool("b.rs", "by two\n");
    let lines = ["by one", "by two", "linked"];
    one.stop();
    assert_eq!(added(&sandbox, &lines), ["by one"]);
    two.stop();
    assert_eq!(added(&sandbox, &lines), ["by two"]);
    sandbox.git(&["add", "--all"]);
    sandbox.commit(&[]).exits(0);
    assert_eq!(sandbox.calls(), 2);

    one.prompt("Now over there.");
    one.write_with_tool("../linked/c.rs", "linked\n");
    one.write_with_tool("../outside.txt", "outside\n");
    one.stop().says("outside.txt");
    assert_eq!(added(&sandbox, &lines), ["linked"]);
}

#[test]
fn a_person_reviews_the_turn_on_the_page() {
    let (sandbox, mut person) = Person::at_gate(&["--per", "turn", "--reviewer", "human"]);
    let agent = conversation(&sandbox, "one");
    agent.prompt("Count.");
    sandbox.write("a.rs", "one\n");
    let hook = Running::gate(&sandbox, &agent.payload("Stop"));
    person.next_page().comment(1, "Start at zero.");
    assert!(is_sent_back(&hook.finish().says("Start at zero.")));

    sandbox.write("a.rs", "zero\n");
    let hook = Running::gate(&sandbox, &agent.payload("Stop"));
    let page = person.next_page();
    assert_eq!(page.diff(), "+zero\n");
    assert_eq!(
        page.review["earlier_comments"][0]["description"],
        "Start at zero."
    );
    page.approve_with_note("Then tell me how.");
    assert!(is_sent_back(&hook.finish().says("Then tell me how.")));
    assert_eq!(agent.stop().stdout, "");

    agent.prompt("More.");
    sandbox.write("a.rs", "zero\none\n");
    let hook = Running::gate(&sandbox, &agent.payload("Stop"));
    person.next_page();
    sandbox.pi_review(&["gate", "off"]).exits(0);
    assert_eq!(hook.finish().stdout, "");
    assert_eq!(sandbox.calls(), 0);
}

#[test]
fn a_failed_review_is_reported_and_its_work_goes_into_the_next() {
    let sandbox = gated();
    sandbox.model.script([Reply::error(401, "bad key")]);
    let agent = conversation(&sandbox, "one");
    agent.prompt("Count.");
    sandbox.write("a.rs", "one\n");
    assert!(!is_sent_back(
        &agent.stop().says("not reviewed").says("bad key")
    ));
    agent.prompt("Go on.");
    sandbox.write("b.rs", "two\n");
    agent.stop();
    assert_eq!(added(&sandbox, &["one", "two"]), ["one", "two"]);
}

#[test]
fn findings_of_background_reviews_reach_the_agent_once_and_are_paid_for_once() {
    let sandbox = gated();
    sandbox.pi_review(&["install", "--background"]).exits(0);
    sandbox.model.script([objection()]);
    let agent = conversation(&sandbox, "one");
    agent.prompt("Count, and commit.");
    sandbox.stage("a.rs", "one\n");
    sandbox.commit(&[]).exits(0);
    assert!(is_sent_back(&agent.stop().says("Off by one.")));
    assert_eq!(sandbox.calls(), 1);

    // Another conversation has changed nothing, but the finding is new to it.
    let other = conversation(&sandbox, "two");
    other.prompt("Only look around.");
    assert!(is_sent_back(&other.stop().says("Off by one.")));
    other.prompt("Leave it.");
    assert_eq!(other.stop().stdout, "");
    assert_eq!(sandbox.calls(), 1);

    other.prompt("Fix it after all.");
    sandbox.write("a.rs", "zero\n");
    assert_eq!(other.stop().stdout, "");
    // The fix counts for the push once it is committed.
    sandbox.pi_review(&["status"]).says("Off by one.");
    sandbox.commit(&["-a"]).exits(0);
    sandbox
        .pi_review(&["status", "--wait"])
        .omits("Off by one.");
    assert_eq!(sandbox.calls(), 2);
}

#[test]
fn a_finding_on_uncommitted_work_can_be_seen_answered_and_dismissed() {
    let sandbox = gated();
    sandbox.hooks(&[]);
    sandbox.model.answer(|_| objection());
    let agent = conversation(&sandbox, "one");
    agent.prompt("Count.");
    sandbox.write("a.rs", "one\n");
    let feedback = agent.stop().stdout;
    let id = &feedback.split_once(", id ").unwrap().1[..6];
    sandbox.pi_review(&["status"]).says("Off by one.");
    sandbox
        .pi_review(&["reply", "It counts from one."])
        .says("Off by one.");
    assert!(
        last_request(&sandbox)
            .prompt()
            .contains("It counts from one.")
    );

    sandbox
        .pi_review(&["dismiss", id, "--reason", "It counts from one."])
        .exits(0);
    assert_eq!(agent.stop().stdout, "");
    sandbox.git(&["add", "--all"]);
    sandbox.commit(&[]).exits(0);
    assert_eq!(sandbox.calls(), 2);
}

#[test]
fn a_snapshot_is_what_git_would_commit_whatever_happens_to_the_files() {
    let sandbox = Sandbox::empty(&["--object-format=sha256"]);
    sandbox.pi_review(&["gate", "on", "--per", "turn"]).exits(0);
    sandbox.model.answer(|_| Reply::go());
    sandbox.hooks(&[]);
    sandbox.git(&["config", "core.autocrlf", "input"]);
    let subfolder = sandbox.at("sub");
    let agent = conversation(&subfolder, "one");
    let scripts = [
        r#"mkdir folder; echo 1 >folder/a; echo 2 >file; echo 3 >gone; echo 4 >users
           printf 'a\r\n' >crlf; echo 5 >"$(printf 'caf\351\nx')"; echo 6 >-dash; echo 7 >old"#,
        r#"rm -r folder file gone; echo 8 >folder; mkdir file; echo 9 >file/a; mv old new
           ln -s nowhere link; chmod +x crlf; echo 10 >>caf*x; printf '\0\1' >binary"#,
    ];
    for (turn, script) in scripts.into_iter().enumerate() {
        // The user's own edit is in the step's base, and stays out of the commit.
        if turn > 0 {
            sandbox.write("users", "edited by the user\n");
        }
        agent.prompt("Shuffle the files.");
        sandbox.run("bash", &["-ec", script]).exits(0);
        assert_eq!(agent.stop().stdout, "");
        sandbox.git(&["add", "--all"]);
        if turn > 0 {
            sandbox.git(&["restore", "--staged", "users"]);
        }
        sandbox.commit(&[]).exits(0);
        assert_eq!(sandbox.calls(), turn + 1);
    }
}
