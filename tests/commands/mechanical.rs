//! Mechanical changes cost little, and hide nothing that could change behaviour.

use serde_json::json;

use crate::harness::Sandbox;
use crate::samples::*;

/// A repository in which `files` are committed.
fn repository(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = approving();
    stage_all(&sandbox, files);
    sandbox.commit_unreviewed("Before");
    sandbox
}

fn stage_all(sandbox: &Sandbox, files: &[(&str, &str)]) {
    for (path, text) in files {
        sandbox.write(path, text);
    }
    sandbox.git(&["add", "--all"]);
}

/// Reviews what is staged, and returns the prompt and the output.
fn review(sandbox: &Sandbox) -> (String, String) {
    let output = sandbox.pi_review(&[]).exits(0).text();
    (sandbox.model.requests()[0].prompt(), output)
}

/// The part of the prompt that starts at the first file.
fn diff_of(prompt: &str) -> &str {
    &prompt[prompt.find("\n=== ").unwrap() + 1..prompt.find("=== end of diff").unwrap()]
}

fn git_diff_bytes(sandbox: &Sandbox) -> usize {
    sandbox.git(&["diff", "--cached"]).len()
}

fn function(name: &str, statements: usize) -> String {
    let mut code = format!("function {name}(input) {{\n");
    for at in 0..statements {
        code += &format!("  if (input.{name}{at}) {{\n    record(\"{name}\", {at});\n  }}\n");
    }
    code + "}\n\n"
}

fn functions(names: &str) -> String {
    names.split(' ').map(|name| function(name, 10)).collect()
}

#[test]
fn a_reindent_shows_only_what_has_meaning() {
    let code = functions("a b c d e f g h i j k l") + "const help = `\n  usage\n`;\n";
    let script = "if true; then\n".to_string() + &"  step\n".repeat(9) + "cat <<E\n  text\nE\nfi\n";
    let sandbox = repository(&[("a.js", &code), ("b.sh", &script), ("c.c", &code)]);
    let edited = code.replace("record(\"e\", 4)", "record(\"e\", 40)");
    let reindented = edited.replace("  ", "    ");
    stage_all(
        &sandbox,
        &[
            ("a.js", &reindented),
            ("b.sh", &script.replace("  ", "\t")),
            ("c.c", &code.replace('\n', "\r\n")),
        ],
    );
    let (prompt, output) = review(&sandbox);
    insta::assert_snapshot!(diff_of(&prompt));
    assert!(diff_of(&prompt).len() * 10 < git_diff_bytes(&sandbox));
    has(&output, "a.js (359 lines changed only in whitespace)");
    has(&output, "c.c (line ends changed)");
}

#[test]
fn indentation_and_line_ends_are_shown_where_they_have_meaning() {
    let block: String = (0..12).map(|at| format!("  step{at}\n")).collect();
    let paths = ["a.py", "b.yml", "Makefile", "c.md", "d.unknown"];
    let mut files: Vec<(&str, &str)> = paths.iter().map(|path| (*path, &*block)).collect();
    files.push(("run.sh", &block));
    let sandbox = repository(&files);
    for path in paths {
        sandbox.stage(path, block.replace("  ", "    "));
    }
    sandbox.stage("run.sh", block.replace('\n', "\r\n"));
    let (prompt, _) = review(&sandbox);
    assert_eq!(prompt.matches("12 +    step11\n").count(), paths.len());
    has(&prompt, "12 +  step11\\r\n");
    assert!(!prompt.contains("whitespace") && !prompt.contains("moved"));
}

#[test]
fn moved_code_is_named_and_an_edit_inside_it_is_shown() {
    let sandbox = repository(&[
        ("a.js", &functions("a b c d e f g h i j")),
        ("b.js", &functions("x")),
    ]);
    let moved = functions("x c d").replace("record(\"d\", 4)", "record(\"d\", 40)");
    let shuffled = functions("j a h e b g f i");
    stage_all(&sandbox, &[("a.js", &shuffled), ("b.js", &moved)]);
    let (prompt, output) = review(&sandbox);
    insta::assert_snapshot!(diff_of(&prompt));
    assert!(diff_of(&prompt).len() * 4 < git_diff_bytes(&sandbox));
    has(output, "lines moved here");
}

#[test]
fn a_move_that_can_change_behaviour_is_shown_in_full() {
    let check: String = (0..8).map(|at| format!("  check({at});\n")).collect();
    let work: String = (0..20).map(|at| format!("  work({at});\n")).collect();
    let dormant = function("dormant", 3);
    let sandbox = repository(&[
        ("order.js", &format!("function f() {{\n{check}{work}}}\n")),
        ("notes.txt", &function("noted", 3)),
        ("off.js", &format!("/*\n{dormant}*/\n")),
    ]);
    let awake = function("noted", 3) + &dormant + &function("fresh", 30);
    stage_all(
        &sandbox,
        &[
            ("order.js", &format!("function f() {{\n{work}{check}}}\n")),
            ("notes.txt", ""),
            ("off.js", ""),
            ("on.js", &awake),
        ],
    );
    let (prompt, _) = review(&sandbox);
    for line in ["-  check(4);", "+  check(4);", "+    record(\"noted\", 1);"] {
        has(&prompt, line);
    }
    has(&prompt, "+    record(\"dormant\", 1);");
}

#[test]
fn deleted_files_and_moved_folders_take_a_few_lines() {
    let sandbox = approving();
    for at in 0..300 {
        sandbox.write(
            format!("old/m{}/f{at}.js", at % 7),
            function("f", 1) + &at.to_string(),
        );
    }
    let large = functions("a b c d e f g h i j k l");
    stage_all(&sandbox, &[("large.js", &large), ("small.js", "gone();\n")]);
    sandbox.commit_unreviewed("Before");
    sandbox.git(&["mv", "old", "new"]);
    sandbox.git(&["rm", "large.js", "small.js"]);
    sandbox.stage("new/m0/f0.js", function("f", 1) + "edited");
    let (prompt, output) = review(&sandbox);
    insta::assert_snapshot!(prompt.split_once('\n').unwrap().1);
    has(&output, "new/ (299 files moved unchanged from old/)");
    has(&output, "large.js (396 lines deleted)");
}

fn notebook(code: &str, picture: &str) -> serde_json::Value {
    let output = json!({"data": {"image/png": picture.repeat(20_000)}, "text": ["PRINTED"]});
    let cell = json!({"cell_type": "code", "outputs": [output], "source": [code]});
    json!({"cells": [cell], "nbformat": 4})
}

#[test]
fn a_notebook_is_reviewed_without_its_outputs() {
    let before = format!("{:#}\n", notebook("plot(old)", "AAAA"));
    let sandbox = repository(&[("old.ipynb", &before)]);
    let after = format!("{:#}\n", notebook("plot(edited)", "BBBB"));
    let on_one_line = format!("{}\n", notebook("plot(fresh)", "CCCC"));
    stage_all(
        &sandbox,
        &[("old.ipynb", &after), ("new.ipynb", &on_one_line)],
    );
    let (prompt, output) = review(&sandbox);
    insta::assert_snapshot!(diff_of(&prompt));
    has(output, "of notebook output");
}

fn package(name: &str, host: &str, version: u32) -> String {
    format!(
        "  \"node_modules/{name}\": {{\n    \"version\": \"{version}\",\n    \
         \"resolved\": \"https://{host}/{name}-{version}.tgz\",\n    \
         \"funding\": \"https://donate{version}.example\"\n  }},\n"
    )
}

#[test]
fn a_definition_that_moves_away_from_its_attribute_is_shown_with_it() {
    for attribute in ["@login_required", "#[cfg(test)]", "#if 0"] {
        let before = format!("{attribute}\n{}", functions("admin home about"));
        let sandbox = repository(&[("a.js", &before)]);
        let after = format!("{attribute}\n{}", functions("home about admin"));
        sandbox.stage("a.js", after);
        let (prompt, _) = review(&sandbox);
        has(&prompt, format!("{attribute}\n-function admin(input) {{\n"));
        has(&prompt, "function home(input) {");
    }
}

#[test]
fn a_lockfile_is_reviewed_only_where_it_points_at_another_host() {
    let (usual, own) = ("packages.example", "own.example");
    let before = package("a", usual, 1) + &package("b", own, 1) + &package("c", own, 1);
    let sandbox = repository(&[("package-lock.json", &before)]);
    let bumped = package("a", usual, 2) + &package("b", own, 2) + &package("c", own, 1);
    sandbox.stage("package-lock.json", bumped + &package("d", usual, 1));
    sandbox.pi_review(&[]).exits(0).says("Nothing to review");

    let switched = package("a", usual, 2) + &package("b", usual, 1) + &package("c", own, 1);
    sandbox.stage(
        "package-lock.json",
        switched + &package("d", "odd.example", 1),
    );
    let (prompt, output) = review(&sandbox);
    insta::assert_snapshot!(diff_of(&prompt));
    has(output, "only the lines that point at another host");

    let local = before.replacen("https://packages.example/", "file:../", 1);
    sandbox.stage("package-lock.json", local);
    sandbox.pi_review(&["--dry-run"]).exits(0).says("file:../");
}

#[test]
fn a_change_to_bytes_that_are_not_utf8_is_visible() {
    let sandbox = approving();
    sandbox.stage("a.txt", b"caf\xe9\n");
    sandbox.stage("wide.txt", b"\xff\xfea\0\x00\xd8\n\0");
    sandbox.commit_unreviewed("Before");
    sandbox.stage("a.txt", b"caf\xe8\n");
    sandbox.stage("wide.txt", b"\xff\xfea\0\x01\xd8\n\0");
    let (prompt, _) = review(&sandbox);
    has(&prompt, "-caf\\xe9\n1 +caf\\xe8\n");
    has(&prompt, "-a\\xd8\\x00\n1 +a\\xd8\\x01\n");
}
