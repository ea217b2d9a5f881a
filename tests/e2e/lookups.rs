//! What the reviewer reads: each kind of prompt as a whole, and the answers of its tools.

use serde_json::{Value, json};

use crate::harness::{Reply, Sandbox};
use crate::samples::*;

/// A function of `statements` lines, with a comment above it.
fn function(name: &str, statements: usize) -> String {
    let mut code = format!("/// About {name}.\nfn {name}() {{\n");
    for at in 0..statements {
        code += &format!("    let {name}_{at} = step({at});\n");
    }
    code + "}\n\n"
}

fn before() -> String {
    function("parse", 40) + &function("emit", 12)
}

/// A change to two functions of `src/main.rs`, beside files that it does not touch.
fn staged_change() -> Sandbox {
    let sandbox = approving();
    sandbox.write("src/main.rs", before());
    sandbox.write(
        "src/step.rs",
        "const LIMIT: u8 = 3;\n\n".to_string() + &function("step", 2),
    );
    sandbox.write("src/table.rs", "// @generated\nconst TABLE: u8 = LIMIT;\n");
    sandbox.write("Cargo.lock", "name = \"LIMIT\"\n");
    sandbox.write("REVIEW_GUIDELINES.md", "Errors name their cause.\n");
    sandbox.git(&["add", "."]);
    sandbox.commit_unreviewed("Before");
    let edited = before().replace("step(15)", "step(LIMIT)");
    let edited = edited.replace("step(25)", "skip(25)");
    sandbox.stage("src/main.rs", edited.replace("emit_5 =", "emitted ="));
    sandbox
}

/// The mark changes with the date.
fn undated(prompt: &str) -> String {
    let prompt = format!("Mark: XXXXXX{}", &prompt[prompt.find('\n').unwrap()..]);
    let start = prompt.find("Today is ").unwrap() + "Today is ".len();
    format!("{}DATE{}", &prompt[..start], &prompt[start + 10..])
}

/// Makes the calls in one message, and returns each with its answer.
fn answers(sandbox: &Sandbox, calls: &[(&str, Value)]) -> String {
    sandbox.model.script([Reply::calls(calls.iter().cloned())]);
    sandbox.pi_review(&[]).exits(0);
    let results = sandbox.model.requests().pop().unwrap().tool_results();
    let mut text = String::new();
    for ((name, args), result) in calls.iter().zip(results) {
        text += &format!("> {name} {args}\n{}\n\n", result.trim_end());
    }
    text
}

#[test]
fn the_prompts_of_a_first_and_a_later_round() {
    let sandbox = staged_change();
    sandbox.hooks(&[]);
    sandbox.stage("Cargo.lock", "name = \"other\"\n");
    let finding = json!({"severity": "major", "description": "Step 25 is skipped.",
        "file": "src/main.rs", "quote": "skip(25)"});
    sandbox.model.script([Reply::no_go(json!([finding]))]);
    sandbox.commit(&["-m", "Limit step 15"]).exits(1);
    let fixed = sandbox.read("src/main.rs").replace("skip(25)", "step(25)");
    sandbox.stage("src/main.rs", fixed);
    sandbox.commit(&["-m", "Limit step 15"]).exits(0);

    let requests = sandbox.model.requests();
    insta::assert_snapshot!("system", requests[0].system());
    insta::assert_snapshot!("first_round", undated(&requests[0].prompt()));
    insta::assert_snapshot!("later_round", undated(&requests[1].prompt()));
}

#[test]
fn tools_repeat_nothing_that_the_conversation_holds() {
    let calls = [
        (
            "definition",
            json!({"name": "parse, Steps::step() LIMIT absent"}),
        ),
        ("read", json!({"path": "src/main.rs"})),
        ("grep", json!({"pattern": "LIMIT"})),
        (
            "grep",
            json!({"pattern": "LIMIT", "glob": "{Cargo.lock,x}"}),
        ),
        ("grep", json!({"pattern": "TABLE", "path": "src"})),
        ("grep", json!({"pattern": "^fn ", "after": 1})),
        (
            "read",
            json!({"path": "src/main.rs", "show": "old", "offset": 18, "limit": 2}),
        ),
        (
            "read",
            json!({"path": "src/main.rs", "show": "diff", "limit": 7}),
        ),
        ("read", json!({"path": "src/step.rs", "show": "diff"})),
        ("read", json!({"path": "src/main.rs", "limit": 45})),
    ];
    insta::assert_snapshot!(answers(&staged_change(), &calls));
}

#[test]
fn an_old_version_is_excluded_and_masked_like_any_other() {
    let sandbox = approving();
    sandbox.write(".pi-review.toml", "exclude = [\"private/\"]\n");
    sandbox.write("private/gone.txt", "HIDDEN\n");
    sandbox.write("private/moved.txt", lines("kept", 20) + "HIDDEN\n");
    sandbox.write(".env", "A=HIDDEN\n");
    sandbox.write("data.bin", "\0HIDDEN");
    sandbox.git(&["add", "--force", "."]);
    sandbox.commit_unreviewed("Before");
    sandbox.git(&["rm", "private/gone.txt", "private/moved.txt"]);
    sandbox.git(&["mv", ".env", "settings.txt"]);
    sandbox.stage("moved.txt", lines("kept", 20));
    sandbox.stage("data.bin", "text\n");
    let mut calls = Vec::new();
    let paths = "private/gone.txt private/moved.txt moved.txt .env settings.txt data.bin private";
    for path in paths.split(' ') {
        for show in ["old", "diff"] {
            calls.push(("read", json!({"path": path, "show": show})));
        }
    }
    let answers = answers(&sandbox, &calls);
    has(&answers, "1 A=[masked");
    assert!(!answers.contains("HIDDEN"), "{answers}");
}

#[test]
fn a_large_file_is_cut_between_functions() {
    let sandbox = approving();
    let code: String = (0..40).map(|at| function(&format!("f{at}"), 60)).collect();
    sandbox.stage("large.rs", code);
    sandbox.pi_review(&["--model", "mock/small"]).exits(0);
    let requests = sandbox.model.requests();
    assert!(requests.len() > 1);
    for request in requests {
        let prompt = request.prompt();
        let comments = prompt.matches("+/// About").count();
        assert_eq!(prompt.matches("+fn ").count(), comments);
        assert_eq!(prompt.matches("+    let ").count(), 60 * comments);
        assert_eq!(prompt.matches("+}\n").count(), comments);
    }
}

#[test]
fn a_search_of_a_blobless_clone_says_what_is_missing() {
    let origin = staged_change();
    origin.git(&["config", "uploadpack.allowFilter", "true"]);
    let url = format!("file://{}", origin.repo.display());
    origin.git(&["clone", "--filter=blob:none", "--sparse", &url, "../clone"]);
    let clone = origin.at("../clone");
    clone.stage("new.rs", "step(LIMIT);\n");
    let answers = answers(&clone, &[("grep", json!({"pattern": "step"}))]);
    has(&answers, "=== new.rs\n1: step(LIMIT);");
    has(&answers, "lacks their content: src/main.rs, src/step.rs");
    let objects = clone.git(&["rev-list", "--objects", "--missing=print", "HEAD"]);
    assert_eq!(objects.matches("\n?").count(), 3, "nothing was fetched");
}

#[test]
fn what_is_summarised_can_be_read() {
    let sandbox = approving();
    let code = format!("function all() {{\n{}}}\n", "  step();\n".repeat(40));
    sandbox.stage("a.js", &code);
    sandbox.stage("large.rs", lines("large", 400));
    for at in 0..50 {
        sandbox.stage(format!("old/m/{at}.rs"), lines(&format!("f{at}"), 2));
    }
    sandbox.commit_unreviewed("Before");
    sandbox.stage("a.js", code.replace("  ", "    "));
    sandbox.git(&["rm", "large.rs"]);
    sandbox.git(&["mv", "old", "new"]);
    sandbox.model.script([Reply::calls([
        ("read", json!({"path": "a.js", "show": "diff", "limit": 5})),
        (
            "read",
            json!({"path": "large.rs", "show": "old", "limit": 1}),
        ),
        ("read", json!({"path": "new/m", "show": "diff"})),
    ])]);
    sandbox
        .pi_review(&[])
        .exits(0)
        .says("only in whitespace")
        .says("400 lines deleted")
        .says("moved unchanged");
    let results = sandbox.last_request().tool_results();
    has(&results[0], "-  step();");
    has(&results[1], "large");
    has(&results[2], "new/m/6.rs (renamed from old/m/6.rs)");
}

#[test]
fn a_glob_can_leave_files_out_and_a_short_gap_is_filled() {
    let sandbox = approving();
    sandbox.base("a_test.go", "needle\n");
    sandbox.base("a.txt", "needle\n");
    let code = lines("a", 60) + "needle\n";
    sandbox.base("a.go", &code);
    sandbox.stage("a.go", code.replace("(30,", "(300,"));
    sandbox.model.script([Reply::calls([
        ("grep", json!({"pattern": "needle", "glob": "!*_test.go"})),
        (
            "grep",
            json!({"pattern": "needle", "glob": "*.go !*_test.go"}),
        ),
        ("read", json!({"path": "a.go", "offset": 20, "limit": 20})),
    ])]);
    sandbox.pi_review(&[]).exits(0);
    let results = sandbox.last_request().tool_results();
    assert_eq!(results[0], "=== a.go\n61: needle\n=== a.txt\n1: needle\n");
    assert_eq!(results[1], "=== a.go\n61: needle\n");
    lacks(&results[2], "as above");
}
