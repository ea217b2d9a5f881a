//! The whole loop in real Claude Code.

use super::messages::Messages;
use super::*;
use crate::harness::Reply;
use crate::harness::person::Person;

/// It gets a key only together with the scripted model's address. With a key alone, even its plugin
/// commands would look for the real provider.
fn claude(sandbox: &Sandbox) -> Sandbox {
    sandbox.env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1")
}

fn start(sandbox: &Sandbox, model: &Messages, prompt: &str, mode: &str) -> Running {
    let mut command = claude(sandbox)
        .env("ANTHROPIC_BASE_URL", &model.url)
        .env("ANTHROPIC_API_KEY", "scripted")
        .command("claude");
    Running::start(command.args(["--print", prompt, "--permission-mode", mode]))
}

fn install_plugin(sandbox: &Sandbox) {
    let project = tools::project().to_str().unwrap();
    claude(sandbox)
        .run("claude", &["plugin", "marketplace", "add", project])
        .exits(0);
    claude(sandbox)
        .run("claude", &["plugin", "install", "pi-review@pi-review"])
        .exits(0);
}

fn edit(sandbox: &Sandbox, new: &str) -> (&'static str, Value) {
    (
        "Edit",
        json!({"file_path": sandbox.path("a.rs"), "old_string": "a = 1", "new_string": new}),
    )
}

fn the_whole_loop(install: impl Fn(&Sandbox)) {
    let (sandbox, mut person) = Person::at_gate(&[]);
    install(&sandbox);
    sandbox.write("a.rs", "let a = 1;\n");
    let model = Messages::calling(vec![edit(&sandbox, "a = 2"), edit(&sandbox, "a = 3")]);
    let agent = start(&sandbox, &model, "Change a.", "default");

    let page = person.next_page();
    assert_eq!(page.diff(), "-let a = 1;\n+let a = 2;\n");
    page.comment(1, "Make it three.");

    let page = person.next_page();
    assert_eq!(page.diff(), "-let a = 1;\n+let a = 3;\n");
    assert_eq!(model.heard().matches("Make it three.").count(), 1);
    assert_eq!(sandbox.read("a.rs"), "let a = 1;\n");
    page.approve_with_note("Now add a test.");

    agent.finish();
    assert_eq!(sandbox.read("a.rs"), "let a = 3;\n");
    assert_eq!(model.heard().matches("Now add a test.").count(), 1);
    assert_eq!(person.addresses().len(), 2);
}

#[test]
fn the_whole_loop_with_the_settings_hook() {
    the_whole_loop(|sandbox| {
        drop(
            sandbox
                .pi_review(&["install", "--agent", "claude"])
                .exits(0),
        )
    });
}

#[test]
fn the_whole_loop_with_the_plugin() {
    the_whole_loop(install_plugin);
}

#[test]
fn with_both_installed_each_edit_is_reviewed_once() {
    the_whole_loop(|sandbox| {
        install_plugin(sandbox);
        sandbox
            .pi_review(&["install", "--agent", "claude"])
            .exits(0);
    });
}

#[test]
fn a_closed_page_does_not_let_an_accepted_edit_through() {
    let (sandbox, mut person) = Person::at_gate(&[]);
    sandbox
        .pi_review(&["install", "--agent", "claude"])
        .exits(0);
    sandbox.write("a.rs", "let a = 1;\n");
    let model = Messages::calling(vec![edit(&sandbox, "a = 2")]);
    let agent = start(&sandbox, &model, "Change a.", "acceptEdits");
    person.next_page().close();
    agent.finish();
    assert_eq!(sandbox.read("a.rs"), "let a = 1;\n");

    sandbox.pi_review(&["gate", "off"]).exits(0);
    start(&sandbox, &model, "Change a.", "acceptEdits").finish();
    assert_eq!(sandbox.read("a.rs"), "let a = 2;\n");
}

#[test]
fn the_slash_command_works_the_switch() {
    let sandbox = Sandbox::new();
    install_plugin(&sandbox);
    let model = Messages::calling(Vec::new());
    for (command, state) in [
        ("/pi-review:gate on", "is on"),
        ("/pi-review:gate", "is on"),
        ("/pi-review:gate off", "is off"),
    ] {
        start(&sandbox, &model, command, "default").finish();
        assert!(
            model.heard().contains(&format!("The agent gate {state}")),
            "{command}: {}",
            model.heard()
        );
        sandbox.pi_review(&["gate", "status"]).says(state);
    }
}

#[test]
fn the_plugin_is_valid_and_has_the_installers_hook() {
    let sandbox = Sandbox::new();
    let plugin = tools::project().join(".claude-plugin/edit-gate");
    for folder in [tools::project(), &plugin] {
        claude(&sandbox)
            .run(
                "claude",
                &["plugin", "validate", "--strict", folder.to_str().unwrap()],
            )
            .exits(0);
    }
    sandbox
        .pi_review(&["install", "--agent", "claude"])
        .exits(0);
    let [installed, shipped] = [
        sandbox.home.join(".claude/settings.json"),
        plugin.join("hooks/hooks.json"),
    ]
    .map(|file| {
        let mut settings: Value = serde_json::from_str(&sandbox.read(file)).unwrap();
        for event in ["PreToolUse", "UserPromptSubmit", "Stop"] {
            settings["hooks"][event][0]["hooks"][0]["command"].take();
        }
        settings
    });
    assert_eq!(installed, shipped);
    assert!(
        sandbox
            .read(plugin.join(".claude-plugin/plugin.json"))
            .contains(env!("CARGO_PKG_VERSION"))
    );
}

#[test]
fn the_plugin_finds_the_program_off_path_or_says_that_it_cannot() {
    let sandbox = Sandbox::new().without("pi-review");
    let script = tools::project().join(".claude-plugin/edit-gate/gate.sh");
    let answer = sandbox.run(&script, &[]).exits(0).json();
    assert!(
        answer["systemMessage"]
            .as_str()
            .unwrap()
            .contains("cannot find")
    );

    sandbox.executable(
        sandbox.home.join(".cargo/bin/pi-review"),
        format!("exec '{}' \"$@\"", tools::BINARY),
    );
    sandbox.run(&script, &["switch"]).exits(0).says("is off");
}

#[test]
fn comments_wait_for_the_next_message() {
    let (sandbox, mut person) = Person::at_gate(&[]);
    install_plugin(&sandbox);
    sandbox.write("a.rs", "let a = 1;\n");
    let model = Messages::sending(vec![
        vec![edit(&sandbox, "a = 2"), edit(&sandbox, "a = 3")],
        vec![edit(&sandbox, "a = 4")],
    ]);
    let agent = start(&sandbox, &model, "Change a.", "default");
    person.next_page().comment(1, "Make it four.");
    let sibling = person.next_page();
    assert_eq!(sibling.open_comments(), json!([]));
    sibling.close();
    let revision = person.next_page();
    assert_eq!(revision.open_comments()[0]["description"], "Make it four.");
    revision.approve();
    agent.finish();
}

#[test]
fn a_turn_is_reviewed_once_with_what_the_shell_wrote_and_its_commit_is_free() {
    let sandbox = Sandbox::new();
    sandbox.hooks(&[]);
    install_plugin(&sandbox);
    sandbox
        .pi_review(&["install", "--agent", "claude"])
        .exits(0);
    sandbox.pi_review(&["gate", "on", "--per", "turn"]).exits(0);
    let issue = json!({"severity": "major", "description": "Off by one.", "file": "a.rs"});
    sandbox
        .model
        .script([Reply::no_go(json!([issue])), Reply::go()]);
    let shell = ("Bash", json!({"command": "echo 'let a = 1;' > a.rs"}));
    let model = Messages::sending(vec![vec![shell], vec![], vec![edit(&sandbox, "a = 2")]]);
    start(&sandbox, &model, "Set a to two.", "acceptEdits").finish();

    assert_eq!(model.heard().matches("Off by one.").count(), 1);
    assert_eq!(sandbox.read("a.rs"), "let a = 2;\n");
    let prompt = sandbox.model.requests()[0].prompt();
    assert!(prompt.contains("Set a to two.") && prompt.contains("let a = 1;"));
    sandbox.git(&["add", "--all"]);
    sandbox.commit(&[]).exits(0);
    assert_eq!(sandbox.calls(), 2);
}
