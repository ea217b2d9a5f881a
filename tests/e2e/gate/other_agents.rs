//! Codex, Copilot CLI and Gemini CLI. The tests that start them are slow, so they are ignored
//! here and run by `scripts/test-release`.

use std::io::{BufRead, BufReader, Write};

use super::*;
use crate::harness::Reply;
use crate::harness::model::Model;
use crate::samples::has;

/// The gate is on per edit, which for these agents means per turn.
fn gated(agent: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.pi_review(&["install", "--agent", agent]).exits(0);
    sandbox.pi_review(&["gate", "on"]).exits(0);
    sandbox
}

fn shell_call(agent: &str, command: &str) -> Reply {
    match agent {
        "codex" => Reply::call("exec_command", json!({"cmd": command})),
        "copilot" => Reply::call("bash", json!({"command": command, "description": "Work"})),
        _ => Reply::call("run_shell_command", json!({"command": command})),
    }
}

fn configure_codex(sandbox: &Sandbox, url: &str) {
    let config = format!(
        "model = 'mock'\nmodel_provider = 'mock'\n[analytics]\nenabled = false\n\
         [features]\nplugins = false\n\
         [model_providers.mock]\nname = 'mock'\nbase_url = '{url}'\nwire_api = 'responses'\n"
    );
    sandbox.write(sandbox.home.join(".codex/config.toml"), config);
}

/// Runs the real agent, with a model of its own that gives these replies and then says it is done.
fn run_agent(sandbox: &Sandbox, agent: &str, replies: Vec<Reply>) -> (Run, Model) {
    let model = Model::start();
    model.script(replies);
    model.answer(|_| Reply::text("Done."));
    let run = match agent {
        "codex" => {
            configure_codex(sandbox, &model.url());
            let trust = "--dangerously-bypass-hook-trust";
            sandbox.run(
                "codex",
                &["exec", "-s", "danger-full-access", trust, "Set a to two."],
            )
        }
        "copilot" => sandbox
            .env("COPILOT_OFFLINE", "true")
            .env("COPILOT_PROVIDER_BASE_URL", model.url())
            .env("COPILOT_MODEL", "mock")
            .env("COPILOT_ALLOW_ALL", "true")
            .run("copilot", &["--allow-all-tools", "-p", "Set a to two."]),
        _ => {
            let file = sandbox.home.join(".gemini/settings.json");
            let mut settings: Value = serde_json::from_str(&sandbox.read(&file)).unwrap();
            settings["security"] = json!({"auth": {"selectedType": "gemini-api-key"}});
            settings["privacy"] = json!({"usageStatisticsEnabled": false});
            sandbox.write(&file, settings.to_string());
            sandbox
                .env("GEMINI_API_KEY", "scripted")
                .env(
                    "GOOGLE_GEMINI_BASE_URL",
                    format!("http://{}", model.address()),
                )
                .env("GEMINI_CLI_TRUST_WORKSPACE", "true")
                .run(
                    "gemini",
                    &["-m", "gemini-2.5-flash", "--yolo", "-p", "Set a to two."],
                )
        }
    };
    (run.exits(0), model)
}

fn objection() -> Reply {
    Reply::no_go(
        json!([{"severity": "major", "description": "Off by one.", "file": "a.rs", "line": 1}]),
    )
}

fn the_whole_loop(agent: &str) {
    let sandbox = gated(agent);
    sandbox.model.script([objection(), Reply::go()]);
    let replies = vec![
        shell_call(
            agent,
            "echo 'let a = 1;' > a.rs; git add a.rs; git commit -m Count",
        ),
        Reply::text("Done."),
        shell_call(agent, "echo 'let a = 2;' > a.rs"),
    ];
    let (_, model) = run_agent(&sandbox, agent, replies);
    let heard = model.requests().pop().unwrap().body;
    assert_eq!(heard.matches("Off by one.").count(), 1);
    // Codex tells the model a skill's file, and the others what it is for.
    assert!(
        heard.contains("pi-review/SKILL.md") || heard.contains("Clear the findings that pi-review")
    );
    assert_eq!(sandbox.calls(), 2);
    let second = sandbox.model.requests()[1].prompt();
    assert!(second.contains("Set a to two.") && second.contains("let a = 2;"));
    assert!(!second.contains("Your changes were reviewed"));

    // An agent that only disagrees hears of it once.
    sandbox.model.answer(|_| objection());
    let (run, model) = run_agent(
        &sandbox,
        agent,
        vec![shell_call(agent, "echo 'let a = 3;' > a.rs")],
    );
    assert_eq!((model.requests().len(), sandbox.calls()), (3, 3));
    // `codex exec` shows no hook's message.
    if agent != "codex" {
        run.says("still open");
    }
}

fn a_missing_program_blocks_nothing(agent: &str, file: &str) {
    let sandbox = gated(agent);
    let file = sandbox.home.join(file);
    sandbox.write(
        &file,
        sandbox
            .read(&file)
            .replace("\"command\": \"/", "\"command\": \"/gone/"),
    );
    sandbox.pi_review(&["gate", "status"]).says("which is gone");
    let (_, model) = run_agent(&sandbox, agent, Vec::new());
    assert_eq!(model.requests().len(), 1);
}

#[test]
#[ignore = "starts the agent"]
fn real_codex() {
    the_whole_loop("codex");
    a_missing_program_blocks_nothing("codex", ".codex/hooks.json");
}

#[test]
#[ignore = "starts the agent"]
fn real_copilot() {
    the_whole_loop("copilot");
    a_missing_program_blocks_nothing("copilot", ".copilot/hooks/pi-review.json");
}

#[test]
#[ignore = "starts the agent"]
fn real_gemini() {
    the_whole_loop("gemini");
    a_missing_program_blocks_nothing("gemini", ".gemini/settings.json");
}

#[test]
#[ignore = "starts the agent"]
fn real_copilot_reviews_once_although_it_runs_claude_codes_hooks_too() {
    let sandbox = gated("copilot");
    let for_project = sandbox.env("CLAUDE_CONFIG_DIR", sandbox.path(".claude"));
    for_project
        .pi_review(&["install", "--agent", "claude"])
        .exits(0);
    sandbox.model.answer(|_| objection());
    let (_, model) = run_agent(
        &sandbox,
        "copilot",
        vec![shell_call("copilot", "echo 1 > a.rs")],
    );
    let requests = model.requests();
    assert_eq!(requests[2].body.matches("Off by one.").count(), 1);
    assert_eq!((requests.len(), sandbox.calls()), (3, 1));
}

#[test]
#[ignore = "starts the agent"]
fn real_codex_trusts_the_hooks_exactly_when_we_say_so() {
    let sandbox = gated("codex");
    configure_codex(&sandbox, &sandbox.model.url());
    sandbox
        .pi_review(&["gate", "status"])
        .says("until you trust them");

    let mut server = Running::start(
        sandbox
            .command("codex")
            .arg("app-server")
            .stdin(Stdio::piped()),
    );
    let child = server.0.as_mut().unwrap();
    let client = json!({"clientInfo": {"name": "test", "version": "1"}});
    for request in [
        json!({"id": 1, "method": "initialize", "params": client}),
        json!({"method": "initialized"}),
        json!({"id": 2, "method": "hooks/list", "params": {}}),
    ] {
        writeln!(child.stdin.as_mut().unwrap(), "{request}").unwrap();
    }
    let mut answers = BufReader::new(child.stdout.take().unwrap())
        .lines()
        .map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
    let listing = answers.find(|answer| answer["id"] == 2).unwrap();
    let file = sandbox.home.join(".codex/config.toml");
    let mut config = sandbox.read(&file);
    for hook in listing["result"]["data"][0]["hooks"].as_array().unwrap() {
        config += &format!(
            "[hooks.state.{}]\ntrusted_hash = {}\n",
            hook["key"], hook["currentHash"]
        );
    }
    sandbox.write(&file, config);
    sandbox.pi_review(&["gate", "status"]).omits("Problem");

    let hooks = sandbox.home.join(".codex/hooks.json");
    sandbox.write(&hooks, sandbox.read(&hooks).replace("345600", "600"));
    sandbox.pi_review(&["doctor"]).says("until you trust them");
}

#[test]
fn the_hooks_for_claude_code_say_nothing_to_the_agents_that_borrow_them() {
    let sandbox = gated("claude");
    sandbox.pi_review(&["gate", "on", "--per", "turn"]).exits(0);
    let copilot =
        json!({"session_id": "one", "timestamp": "2027-01-02T17:20:14Z", "cwd": sandbox.repo});
    let cursor = json!({"conversation_id": "one", "workspace_roots": [sandbox.repo]});
    for (sandbox, mut payload) in [
        (sandbox.env("COPILOT_CLI", "1"), copilot),
        (sandbox.at("."), cursor),
    ] {
        for event in ["UserPromptSubmit", "PreToolUse", "Stop", "stop"] {
            payload["hook_event_name"] = json!(event);
            assert_eq!(gate(&sandbox, &payload).stdout, "");
            sandbox.write("a.rs", event);
        }
    }
    assert_eq!(sandbox.calls(), 0);
}

#[test]
fn installing_keeps_the_users_settings_and_the_skill_goes_with_the_last_agent() {
    let sandbox = Sandbox::new();
    let gemini = sandbox.home.join(".gemini/settings.json");
    let settings = "{\r\n\t// Easier on the eyes.\r\n\t\"ui\": {\"theme\": \"dark\"}\r\n}\r\n";
    sandbox.write(&gemini, settings);
    let install = |agent| sandbox.pi_review(&["install", "--agent", agent]).exits(0);
    install("gemini")
        .says("only check on its commits")
        .says("SKILL.md");
    install("gemini").says("already holds");
    install("codex").says("type /hooks");
    install("copilot");
    has(sandbox.read(&gemini), "gate --agent gemini || exit 1");
    has(sandbox.read(&gemini), "345600000");
    sandbox
        .pi_review(&["gate", "on"])
        .says("The agent gate is on.")
        .says("Gemini CLI (each turn, by the AI)");
    sandbox
        .pi_review(&["doctor"])
        .says("on for each turn of Copilot CLI");

    let skill = sandbox.home.join(".agents/skills/pi-review");
    for agent in ["gemini", "codex", "copilot"] {
        assert!(skill.exists());
        sandbox
            .pi_review(&["uninstall", "--agent", agent])
            .says("removed the agent gate");
    }
    assert!(!skill.exists() && !sandbox.home.join(".copilot/hooks/pi-review.json").exists());
    assert_eq!(sandbox.read(&gemini), settings);
}
