use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use super::*;

const INSTALL: [&str; 3] = ["install", "--agent", "claude"];
const UNINSTALL: [&str; 3] = ["uninstall", "--agent", "claude"];
const SETTINGS: &str = ".claude/settings.json";

/// The sandbox's home, which is in no repository.
fn home() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.at(&sandbox.home)
}

fn users_settings() -> String {
    let hook =
        |command| json!({"matcher": "Edit", "hooks": [{"type": "command", "command": command}]});
    let hooks = json!({
        "Notification": [],
        "Stop": [hook("chime")],
        "PreToolUse": [hook("lint"), hook("pi-review gate && notify")],
    });
    format!(
        "{:#}\n",
        json!({"theme": "dark", "hooks": hooks, "env": {"NAME": "Zoë"}})
    )
}

#[test]
fn the_users_settings_come_back_as_they_were_saved() {
    let home = home();
    let clean = users_settings();
    for saved in [
        &clean,
        &clean.replace('\n', "\r\n"),
        &clean.replace("  ", "\t"),
        clean.trim_end(),
        "{}\n",
    ] {
        home.write(SETTINGS, saved);
        home.pi_review(&INSTALL)
            .exits(0)
            .says("settings.json")
            .says("gate on");
        let installed = home.read(SETTINGS);
        assert!(
            installed.contains(&format!("{} gate\"", tools::BINARY))
                && installed.contains("345600"),
            "{installed}"
        );
        home.pi_review(&INSTALL).exits(0).says("already");
        assert_eq!(home.read(SETTINGS), installed);
        home.pi_review(&UNINSTALL).exits(0).says("removed");
        assert_eq!(home.read(SETTINGS), saved);
    }
}

#[test]
fn settings_with_a_byte_order_mark_give_the_same_result() {
    let home = home();
    let marked = format!("\u{feff}{}", users_settings());
    for saved in [
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.into_bytes(),
    ] {
        home.write(SETTINGS, saved);
        home.pi_review(&INSTALL).exits(0);
        home.pi_review(&UNINSTALL).exits(0);
        assert_eq!(home.read(SETTINGS), users_settings());
    }
}

#[test]
fn settings_that_cannot_be_merged_are_left_alone() {
    let home = home();
    for (saved, cause) in [
        ("{\n\"a\": 1,\n}", "line 2"),
        ("[]", "not a JSON object"),
        ("{\"hooks\": []}", "`hooks`"),
    ] {
        home.write(SETTINGS, saved);
        assert_ne!(
            home.pi_review(&INSTALL)
                .says("settings.json")
                .says(cause)
                .code,
            0
        );
        assert_eq!(home.read(SETTINGS), saved);
    }
}

#[test]
fn a_linked_settings_file_keeps_its_link_and_mode() {
    let home = home().env("CLAUDE_CONFIG_DIR", "moved");
    home.write("dotfiles/claude.json", "{}");
    fs::set_permissions(
        home.path("dotfiles/claude.json"),
        fs::Permissions::from_mode(0o640),
    )
    .unwrap();
    symlink(
        "../dotfiles/claude.json",
        home.at("moved").path("settings.json"),
    )
    .unwrap();
    home.pi_review(&INSTALL).exits(0);
    assert!(
        home.path("moved/settings.json").is_symlink()
            && home.read("dotfiles/claude.json").contains("PreToolUse")
    );
    assert_eq!(
        home.path("dotfiles/claude.json")
            .metadata()
            .unwrap()
            .permissions()
            .mode()
            & 0o777,
        0o640
    );
}

#[test]
fn installing_again_follows_the_program_and_keeps_the_users_flags() {
    let home = home();
    home.pi_review(&INSTALL).exits(0);
    let with_flags = home
        .read(SETTINGS)
        .replace(" gate\"", " gate --reviewer both\"");
    home.write(
        SETTINGS,
        with_flags.replace(tools::BINARY, "'/old place/pi-review'"),
    );
    home.pi_review(&INSTALL).exits(0);
    assert_eq!(home.read(SETTINGS), with_flags);
}

#[test]
fn pis_extension_is_removed_only_if_it_is_ours() {
    let home = home();
    let file = ".pi/agent/extensions/pi-review-gate.ts";
    home.pi_review(&["install", "--agent", "pi"]).exits(0);
    assert!(home.read(file).contains(tools::BINARY));
    home.pi_review(&["uninstall", "--agent", "pi"]).exits(0);
    assert!(!home.path(file).exists());

    home.write(file, "// Mine\n");
    assert_ne!(
        home.pi_review(&["install", "--agent", "pi"])
            .says("not written by pi-review")
            .code,
        0
    );
    home.pi_review(&["uninstall", "--agent", "pi"]).exits(0);
    assert_eq!(home.read(file), "// Mine\n");
}

#[test]
fn a_plain_uninstall_takes_the_gate_only_where_there_are_no_hooks() {
    let sandbox = Sandbox::new();
    sandbox.pi_review(&INSTALL).exits(0);
    sandbox.pi_review(&["install"]).exits(0);
    sandbox.pi_review(&["uninstall"]).exits(0).says("--agent");
    sandbox.pi_review(&["gate", "on"]).says("Claude Code");
    sandbox
        .pi_review(&["uninstall"])
        .exits(0)
        .says("removed the agent gate");
    assert_eq!(sandbox.read(sandbox.home.join(SETTINGS)), "{}\n");
}

#[test]
fn the_plugin_does_not_take_the_python_hook_for_us() {
    let sandbox = Sandbox::new();
    let folder = sandbox.script("pi-review", "exit 2").with_file_name("");
    sandbox.script("pi-review-notes", "exit 2");
    let script = tools::project().join(".claude-plugin/edit-gate/gate.sh");
    sandbox
        .env("PATH", folder)
        .run(script, &[])
        .exits(0)
        .says("cannot find the pi-review program");
}

#[test]
fn an_older_installation_is_told_what_to_run() {
    let home = home();
    let hook = json!({"type": "command", "command": "pi-review gate --model mock/other"});
    let group = json!({"matcher": "Edit|Write|NotebookEdit", "hooks": [hook]});
    home.write(
        SETTINGS,
        json!({"hooks": {"PreToolUse": [group]}}).to_string(),
    );
    home.write(
        ".pi/agent/extensions/pi-review-gate.ts",
        "// The edit gate for pi. `pi-review uninstall` deletes it.\n",
    );
    let per_turn = ["gate", "on", "--per", "turn"];
    home.pi_review(&per_turn)
        .exits(0)
        .says("install --agent claude")
        .says("install --agent pi");

    home.pi_review(&INSTALL).exits(0);
    home.pi_review(&["install", "--agent", "pi"]).exits(0);
    assert_eq!(
        home.read(SETTINGS)
            .matches("gate --model mock/other")
            .count(),
        3
    );
    home.pi_review(&per_turn).exits(0).omits("install --agent");
}

#[test]
fn doctor_finds_what_keeps_claude_code_from_calling_the_gate() {
    let sandbox = Sandbox::new().env("PI_REVIEW_REVIEWER", "human");
    sandbox.pi_review(&["install"]).exits(0);
    sandbox.pi_review(&INSTALL).exits(0);
    sandbox.pi_review(&["gate", "on"]).exits(0);
    let doctor = ["doctor"];
    sandbox.pi_review(&doctor).exits(0).says("on for each edit");

    let file = sandbox.home.join(SETTINGS);
    let healthy = sandbox.read(&file);
    sandbox.write(&file, healthy.replace("|Write", ""));
    sandbox.pi_review(&doctor).exits(1).says("leaves out Write");
    sandbox.write(&file, healthy.replace(tools::BINARY, "/gone/pi-review"));
    sandbox.pi_review(&doctor).exits(1).says("which is gone");

    sandbox.write(&file, healthy);
    sandbox.write(SETTINGS, r#"{"disableAllHooks": true}"#);
    sandbox.pi_review(&doctor).exits(1).says("disableAllHooks");
    sandbox.write(
        ".claude/settings.local.json",
        r#"{"disableAllHooks": false}"#,
    );
    sandbox.pi_review(&doctor).exits(0);
}
