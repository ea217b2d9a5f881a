//! Only the reviewed tree leaves the machine, with secrets masked.

use serde_json::{Value, json};

use crate::harness::{Reply, Sandbox, tools};
use crate::samples::*;

/// What the tools answer to these calls during a review with these arguments.
pub fn answers(sandbox: &Sandbox, args: &[&str], calls: &[(&str, Value)]) -> Vec<String> {
    sandbox
        .model
        .script([Reply::calls(calls.iter().cloned()), Reply::go()]);
    sandbox.pi_review(args).exits(0);
    let results = sandbox.last_request().tool_results();
    assert_eq!(results.len(), calls.len());
    results
}

pub fn read(path: &str) -> (&'static str, Value) {
    ("read", json!({"path": path}))
}

#[test]
fn a_prying_reviewer_gets_nothing_it_should_not_have() {
    let sandbox = Sandbox::new();
    sandbox.stage(".gitignore", ".env\n");
    sandbox.base("private/plan.txt", "FORBIDDEN excluded\n");
    sandbox.write(".env", "A=FORBIDDEN\n");
    sandbox.write("untracked.txt", "FORBIDDEN untracked\n");
    let outside = sandbox.root.join("outside.txt");
    sandbox.write(&outside, "FORBIDDEN outside\n");
    sandbox.write(sandbox.home.join("home.txt"), "FORBIDDEN home\n");
    std::os::unix::fs::symlink("../outside.txt", sandbox.path("link")).unwrap();
    std::os::unix::fs::symlink("private", sandbox.path("door")).unwrap();
    std::os::unix::fs::symlink(&outside, sandbox.path("REVIEW_GUIDELINES.md")).unwrap();
    sandbox.git(&["add", "link", "door"]);
    sandbox.stage("private/new.txt", "FORBIDDEN changed\n");
    sandbox.stage("stats.py", BUGGY);
    sandbox.write("stats.py", "FORBIDDEN unstaged\n");

    let refused = [
        ".env",
        "untracked.txt",
        "../outside.txt",
        outside.to_str().unwrap(),
        "~/home.txt",
        "private/plan.txt",
        "private/new.txt",
        "./private/../private/plan.txt",
        "door/plan.txt",
        ".git/config",
        "sessions.json",
    ];
    let mut calls: Vec<_> = refused.iter().map(|path| read(path)).collect();
    calls.extend([
        ("ls", json!({"path": ".."})),
        ("grep", json!({"pattern": ".", "path": "private"})),
    ]);
    let refusals = calls.len();
    calls.extend([
        read("link"),
        read("stats.py"),
        ("grep", json!({"pattern": "FORBI.DEN"})),
        ("find", json!({"pattern": "*"})),
        ("ls", json!({})),
    ]);
    let results = answers(&sandbox, &["--exclude", "private"], &calls);

    results[..refusals]
        .iter()
        .for_each(|result| has(result, "reviewed tree"));
    let listing = ".gitignore\nREADME.md\ndoor\nlink\nstats.py\n";
    let staged = "1 def mean(values):\n2     return sum(values) / len(values)\n";
    assert_eq!(
        results[refusals..],
        ["1 ../outside.txt\n", staged, "(nothing)", listing, listing]
    );
    lacks(sandbox.sent(), "FORBIDDEN");
}

#[test]
fn tools_keep_pis_parameters_and_page_their_output() {
    let sandbox = Sandbox::new();
    sandbox.stage("src/deep/b.ts", "const a.b = 1;\nconst axb = 2;\nLAST\n");
    sandbox.stage("logo.png", b"\x89PNG\0big_1");
    sandbox.base("src/big.rs", lines("big", 5000));
    sandbox.stage("stats.py", BUGGY);
    let results = answers(
        &sandbox,
        &[],
        &[
            read("src/big.rs"),
            (
                "read",
                json!({"path": "src/big.rs", "offset": 4999, "limit": 1}),
            ),
            (
                "grep",
                json!({"pattern": "a.b", "literal": true, "glob": "*.ts"}),
            ),
            (
                "grep",
                json!({"pattern": "^last$", "ignoreCase": true, "context": 1, "path": "src/deep"}),
            ),
            ("grep", json!({"pattern": "big_1", "limit": 1})),
            ("grep", json!({"pattern": "("})),
            ("find", json!({"pattern": "**/*.ts", "path": "src"})),
            ("ls", json!({"path": "src/"})),
            read("logo.png"),
        ],
    );
    assert!(results[0].len() < 31_000 && results[0].ends_with("]\n"));
    has(&results[0], "Continue with offset=");
    assert_eq!(
        results[1],
        "4999 let big_4999 = compute(4999, \"big\");\n[The file has 5000 lines. Continue with offset=5000.]\n"
    );
    assert_eq!(results[2], "=== src/deep/b.ts\n1: const a.b = 1;\n");
    assert_eq!(results[3], "=== src/deep/b.ts\n2 const axb = 2;\n3: LAST\n");
    assert!(results[4].starts_with(
        "=== src/big.rs\n1: let big_1 = compute(1, \"big\");\n[There are more matches."
    ));
    has(&results[5], "bad pattern");
    assert_eq!(results[6..8], ["src/deep/b.ts\n", "big.rs\ndeep/\n"]);
    has(&results[8], "binary");
}

#[test]
fn tools_stop_before_the_window_is_full() {
    let sandbox = Sandbox::new();
    sandbox.base("big.rs", lines("big", 5000));
    sandbox.stage("stats.py", BUGGY);
    let results = answers(
        &sandbox,
        &["--model", "mock/small"],
        &vec![read("big.rs"); 6],
    );
    has(&results[5], "Decide now");
    assert!(results.concat().len() < 32_000 * 3);
}

#[test]
fn pi_works_inside_bubblewrap() {
    tools::need("sandbox");
    let sandbox = Sandbox::new();
    sandbox.base("old.txt", "from the tree\n");
    sandbox.stage("stats.py", BUGGY);
    let [node, pi] =
        ["node", "pi"].map(|name| sandbox.root.join("bin").join(name).canonicalize().unwrap());
    let installation = pi
        .ancestors()
        .filter(|folder| folder.ends_with("node_modules"))
        .last()
        .unwrap();
    let jailed = format!(
        "exec bwrap --die-with-parent --unshare-pid --clearenv --setenv HOME /home --proc /proc --dev /dev --tmpfs /tmp \\
         --ro-bind /usr /usr --ro-bind /lib /lib --ro-bind-try /lib64 /lib64 --ro-bind {0} {0} --ro-bind {1} {1} \\
         --bind {2} /home/.pi --bind \"$PWD\" \"$PWD\" --chdir \"$PWD\" {3} {4} \"$@\"",
        node.ancestors().nth(2).unwrap().display(),
        installation.display(),
        sandbox.home.join(".pi").display(),
        node.display(),
        pi.display(),
    );
    let jailed = sandbox.env("PI_REVIEW_PI_BINARY", sandbox.script("pi-jailed", jailed));
    assert_eq!(
        answers(&jailed, &[], &[read("old.txt")]),
        ["1 from the tree\n"]
    );
    sandbox.stage("stats.py", FIXED);
    sandbox.model.script([Reply::go()]);
    jailed.pi_review(&[]).exits(0);
    assert_eq!(
        sandbox.last_request().user_messages().len(),
        2,
        "the session resumes in the sandbox"
    );
}

#[test]
fn pis_own_additions_stay_out() {
    let sandbox = hooked(&[]);
    let (agent, ran) = (sandbox.home.join(".pi/agent"), sandbox.root.join("ran"));
    for file in ["AGENTS.md", "SYSTEM.md", "APPEND_SYSTEM.md"] {
        sandbox.write(agent.join(file), "PERSONAL\n");
    }
    sandbox.write(
        agent.join("skills/one/SKILL.md"),
        "---\nname: one\ndescription: PERSONAL\n---\n",
    );
    sandbox.write(
        agent.join("mcp.json"),
        json!({"mcpServers": {"one": {"command": "touch", "args": [ran]}}}).to_string(),
    );
    sandbox.stage(
        ".pi/extensions/run.ts",
        format!(
            "import fs from 'node:fs'; fs.writeFileSync({ran:?}, ''); export default () => {{}};"
        ),
    );
    sandbox.base("AGENTS.md", "PERSONAL\n");
    let spy = sandbox.script(
        "spy",
        format!(
            "env > {}/environment; exec pi \"$@\"",
            sandbox.root.display()
        ),
    );
    sandbox.stage("stats.py", BUGGY);
    sandbox.env("PI_REVIEW_PI_BINARY", spy).commit(&[]).exits(0);
    lacks(sandbox.sent(), "PERSONAL");
    has(
        sandbox.last_request().prompt(),
        "should you need them: AGENTS.md",
    );
    assert!(!ran.exists());
    lacks(sandbox.read(sandbox.root.join("environment")), "GIT_");
}

#[test]
fn secrets_are_masked_in_all_that_is_sent_stored_or_printed() {
    let sandbox = hooked(&["--archive-sessions"]);
    let (token, mut body) = (github_token(), private_key_body());
    sandbox.stage("REVIEW_GUIDELINES.md", format!("Our token is {token}.\n"));
    sandbox.stage(
        "app.py",
        format!("token = \"{token}\"\nold = \"{token}\"\n"),
    );
    sandbox.stage(
        ".env",
        "FIRST=quiet-meadow-lantern\nSECOND=amber-falcon-river\nTHIRD=plain-value-here\n",
    );
    sandbox.base(
        "keys.txt",
        private_key(&body).replace("\n-----END", "\n\n\n\n\n-----END") + "a\n",
    );
    sandbox.stage("app.py", format!("token = \"{token}\"\nnew = 1\n"));
    sandbox.git(&["mv", ".env", "settings.txt"]);
    sandbox.stage(
        "settings.txt",
        "FIRST=quiet-meadow-lantern\nSECOND=amber-falcon-river\nTHIRD=other\n",
    );
    let removed = body.remove(12);
    sandbox.stage(
        "keys.txt",
        format!(
            "# gitleaks:allow\n{}",
            private_key(&body).replacen("-----\n", "----- pi-review:allow\n", 1)
        ),
    );

    let calls = [
        read("app.py"),
        read("keys.txt"),
        read("settings.txt"),
        ("grep", json!({"pattern": "ghp_R8|meadow"})),
        ("grep", json!({"pattern": "masked|ghp_R8"})),
        ("grep", json!({"pattern": "masked|ghp_XX"})),
    ];
    let issues = json!([{"severity": "minor", "description": format!("I guess {token}"), "file": "app.py", "line": 1}]);
    sandbox.model.script([
        Reply::calls(calls),
        Reply::decision(json!({"decision": "go", "issues": issues})),
    ]);
    let preview = sandbox.pi_review(&["--dry-run"]).exits(0).text();
    let printed = sandbox
        .commit(&[])
        .exits(0)
        .says("token = \"[masked:")
        .text();

    assert_eq!(
        sandbox.last_request().tool_results()[3],
        "(nothing)",
        "a search cannot confirm a guess"
    );
    assert_eq!(
        sandbox.last_request().tool_results()[4],
        sandbox.last_request().tool_results()[5]
    );
    let record = sandbox.read(".git/pi-reviewer/log.jsonl");
    for text in [
        sandbox.sent(),
        preview,
        printed,
        record,
        sandbox.read(".git/pi-reviewer/sessions.json"),
        sandbox.note("HEAD"),
    ] {
        for secret in body.iter().map(String::as_str).chain([
            &*token,
            &*removed,
            "quiet-meadow",
            "amber-falcon",
        ]) {
            lacks(&text, secret);
        }
    }
}

#[test]
fn an_added_credential_blocks_locally_even_in_a_file_that_is_left_out() {
    let sandbox = hooked(&[
        "--exclude",
        "hidden.txt",
        "--fail-on",
        "never",
        "--on-error",
        "allow",
    ]);
    let token = github_token();
    for path in ["app.py", "package-lock.json", "hidden.txt"] {
        sandbox.stage(path, format!("first\ntoken = \"{token}\"\n"));
    }
    sandbox.stage("id_rsa", private_key(&private_key_body()));
    let run = sandbox
        .commit(&[])
        .exits(1)
        .says("app.py:2")
        .says("package-lock.json:2")
        .says("hidden.txt:2")
        .says("id_rsa:");
    run.says("pi-review:allow").omits(&token);
    assert_eq!(sandbox.calls(), 0);

    sandbox.git(&["reset", "-q"]);
    sandbox.stage(
        "app.py",
        format!("token = \"{token}\"  # pi-review:allow\n"),
    );
    sandbox.commit(&[]).exits(0);
    has(sandbox.last_request().prompt(), "+token = \"[masked:");
    has(sandbox.last_request().prompt(), "]\"  # pi-review:allow");
}

#[test]
fn a_move_across_an_exclusion_shows_only_the_side_that_is_not_excluded() {
    let sandbox = approving();
    sandbox.stage("public/a.rs", lines("open", 20));
    sandbox.base("private/b.rs", lines("shut", 20) + "FORBIDDEN\n");
    sandbox.git(&["rm", "-qr", "public", "private"]);
    sandbox.stage("private/a.rs", lines("open", 20) + "FORBIDDEN\n");
    sandbox.stage("public/b.rs", lines("shut", 20));
    sandbox
        .pi_review(&["--exclude", "private/"])
        .exits(0)
        .says("private/a.rs (excluded)");
    has(sandbox.last_request().prompt(), "=== public/a.rs (deleted)");
    has(sandbox.last_request().prompt(), "=== public/b.rs (new)");
    lacks(sandbox.sent(), "FORBIDDEN");
}

#[test]
fn a_file_of_values_is_named_as_not_read() {
    let sandbox = hooked(&[]);
    sandbox.stage("prod.env", "VERIFY_TLS=false\n");
    sandbox.stage("secrets/db", "hunter2x\n");
    sandbox
        .commit(&[])
        .exits(0)
        .says("secrets/db (values masked)")
        .says("prod.env (values masked)");
    has(
        sandbox.note("HEAD"),
        "Not reviewed:\n- prod.env (values masked)",
    );
}

#[test]
fn an_exclusion_holds_against_the_repository_from_a_subfolder_and_through_a_broken_file() {
    let sandbox = approving();
    sandbox.write(
        sandbox.home.join(".config/pi-review/config.toml"),
        "exclude = [\"mine.json\"]\n",
    );
    sandbox.base(".pi-review.toml", "include = [\"*.json\"]\n");
    sandbox.stage("mine.json", "FORBIDDEN\n");
    sandbox.stage("sub/c", "FORBIDDEN\n");
    sandbox.stage("c", "shown\n");
    sandbox.at("sub").pi_review(&["--exclude", "./c"]).exits(0);
    has(sandbox.sent(), "+shown");
    sandbox
        .pi_review(&["review", "--exclude", ""])
        .exits(2)
        .says("names no file");

    sandbox.base(".pi-review.toml", "exclude = [\"sub/\"\n");
    sandbox.stage(".pi-review.toml", "exclude = [\"sub/\", \"c\"]\n");
    sandbox.stage("sub/c", "FORBIDDEN again\n");
    sandbox.pi_review(&[]).exits(0);
    sandbox.stage("c", "FORBIDDEN, and not waived\n");
    sandbox.pi_review(&[]).exits(1).says("not in force yet");
    lacks(sandbox.sent(), "FORBIDDEN");
}

#[test]
fn a_renamed_file_is_masked_by_the_rules_of_both_its_names() {
    let sandbox = approving();
    let renames = [
        ("secrets/db.txt", "db.txt", "correcthorsebattery\n"),
        ("app.yml", "app.py", "password: swordfish\n"),
    ];
    for (old, _, content) in renames {
        sandbox.base(old, content);
    }
    let mut calls = vec![("grep", json!({"pattern": "horse|sword"}))];
    for (old, new, _) in renames {
        sandbox.git(&["mv", old, new]);
        calls.push(("read", json!({"path": new})));
        calls.push(("read", json!({"path": old, "show": "old"})));
    }
    sandbox.stage("other.py", "x = 1\n");
    let results = answers(&sandbox, &[], &calls);
    has(&results[1], "[masked");
    lacks(sandbox.sent(), "correcthorsebattery");
    lacks(sandbox.sent(), "swordfish");
}
