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
fn a_moved_function_is_named_and_an_edited_one_is_shown() {
    let sandbox = repository(&[
        ("a.js", &functions("a b c d e f g h i j")),
        ("b.js", &functions("x")),
    ]);
    let moved = functions("x c d").replace("record(\"d\", 4)", "record(\"d\", 40)");
    let shuffled = functions("j a h e b g f i");
    stage_all(&sandbox, &[("a.js", &shuffled), ("b.js", &moved)]);
    let (prompt, output) = review(&sandbox);
    insta::assert_snapshot!(diff_of(&prompt));
    assert!(diff_of(&prompt).len() * 3 < git_diff_bytes(&sandbox));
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

/// The diff that a model is sent for a change from `before` to `after`.
fn sent(before: &[(&str, &str)], after: &[(&str, &str)]) -> String {
    let sandbox = repository(before);
    stage_all(&sandbox, after);
    diff_of(&review(&sandbox).0).to_string()
}

/// `count` lines, in each of which `N` is its number.
fn numbered(line: &str, count: usize) -> String {
    let lines = (0..count).map(|at| line.replace('N', &at.to_string()) + "\n");
    lines.collect()
}

/// A definition with a body of eight lines, the last of which is `check(7);`.
fn checks(heading: &str) -> String {
    format!("{heading} {{\n{}}}\n", numbered("  check(N);", 8))
}

/// Moves `moved` from the first `@` of each template to the second, past more lines than it has.
/// Returns the paths in which it was not shown at both ends.
fn summarised_among(cases: &[(&str, &str, String)]) -> Vec<String> {
    let sandbox = approving();
    for (path, template, moved) in cases {
        sandbox.write(path, template.replacen('@', moved, 1).replacen('@', "", 1));
    }
    sandbox.git(&["add", "--all"]);
    sandbox.commit_unreviewed("Before");
    for (path, template, moved) in cases {
        sandbox.stage(path, template.replacen('@', "", 1).replacen('@', moved, 1));
    }
    let (prompt, _) = review(&sandbox);
    let mut summarised = Vec::new();
    for (path, _, moved) in cases {
        let mut files = diff_of(&prompt).split("=== ");
        let diff = files.find(|it| it.starts_with(path)).unwrap();
        let line = moved.lines().nth(3).unwrap();
        if !diff.contains(&format!("-{line}\n")) || !diff.contains(&format!("+{line}\n")) {
            summarised.push(path.to_string());
        }
    }
    summarised
}

#[test]
fn statements_and_data_that_move_are_shown() {
    let work = numbered("  work(N);", 60);
    let routes = format!("app.get('/a', () => {{\n@{work}}});\napp.get('/b', () => {{\n@}});\n");
    let script = format!("@{}rm -rf ./*\n@", numbered("echo N", 20));
    let sql = format!("@{}COMMIT;\n@", numbered("DELETE FROM tN;", 20));
    let (allowed, denied) = (numbered("  \"aN\",", 20), numbered("  \"dN\",", 8));
    let json = format!("{{\"deny\": [\n@\"\"], \"allow\": [\n{allowed}@\"\"]}}\n");
    let docker = format!("USER app\n@{}USER root\n@", numbered("ENV AN=1", 20));
    let cases = [
        ("routes.js", &*routes, numbered("  requireAdmin(N);", 6)),
        ("long.js", &routes, numbered("  requireOwner(N);", 50)),
        ("clean.sh", &script, numbered("cd \"$DIRN\"", 6)),
        ("shell.sh", &script, checks("clean()")),
        ("a.sql", &sql, numbered("UPDATE uN SET a = 1;", 6)),
        ("a.json", &json, denied),
        ("Dockerfile", &docker, numbered("RUN stepN", 6)),
    ];
    assert_eq!(summarised_among(&cases), [""; 0]);
}

#[test]
fn only_a_definition_whose_place_has_no_meaning_is_summarised() {
    let others = numbered("other(N);", 30);
    let past = |line: &str| format!("@{others}{line}\n@");
    let c = |path, line| (path, past(line), checks("int\nf(void)"));
    let rust = |path, line| (path, past(line), checks("#[inline]\npub(crate) fn f()"));
    let js = |path, heading| (path, past(""), checks(heading));
    let inside = |path, open, close| {
        let template = format!("{open}\nfirst();\n@{close}\n{others}@");
        (path, template, checks("function f()"))
    };
    let cases = [
        c("yes.c", "#if A\nint a;\n#endif"),
        rust("yes.rs", "const A: char = '{';"),
        js("yes.ts", "export async function f(): Promise<A>"),
        ("yes.go", past(""), checks("func (s *S) f() error")),
        c("define.c", "#define check(a)"),
        c("include.c", "#include \"a.h\""),
        c("pragma.c", "#pragma pack(1)"),
        c("overloads.cpp", ""),
        (
            "ifdef.c",
            past("#ifdef DEBUG") + "#endif\n",
            checks("int g(void)"),
        ),
        rust("macro.rs", "macro_rules! check { () => {} }"),
        rust("macro_use.rs", "#[macro_use]\nmod a;"),
        ("rules.rs", past(""), checks("macro_rules! m")),
        ("nested.rs", past("/* /* */") + "*/\n", checks("fn g()")),
        ("init.go", past(""), checks("func init()")),
        ("twice.js", past("function g() {}"), checks("function g()")),
        js("class.js", "class A extends b()"),
        js("const.js", "const f = function ()"),
        js("call.js", "function h() {} if (a)"),
        inside("callback.js", "run(() => {", "});"),
        inside("comment.js", "/*", "*/"),
        inside("template.js", "a = `", "`;"),
        (
            "a.py",
            past(""),
            "def f(a=b()):\n".to_string() + &numbered("  c(N)", 8),
        ),
    ];
    let cases: Vec<_> = cases
        .iter()
        .map(|(a, b, c)| (*a, &**b, c.clone()))
        .collect();
    assert_eq!(
        summarised_among(&cases),
        ["yes.c", "yes.rs", "yes.ts", "yes.go"]
    );
}

#[test]
fn a_move_between_files_tells_what_governs_both_places() {
    let moved = format!("func f() {{\n{}}}\n", numbered("\trand.Read(N)", 5));
    let go = |tag: &str, from: &str| {
        format!("//go:build {tag}\n\npackage a\n\nimport \"{from}/rand\"\n")
    };
    let usual = go("unix", "crypto");
    let mut diffs = String::new();
    for (path, start) in [
        ("b.go", usual.clone()),
        ("b.go", go("debug", "crypto")),
        ("b_linux.go", usual.clone()),
        ("b.go", go("unix", "math")),
    ] {
        let before = [("a.go", &*(usual.clone() + &moved)), (path, &start)];
        diffs += &sent(
            &before,
            &[("a.go", &usual), (path, &(start.clone() + &moved))],
        );
        diffs += "\n";
    }
    insta::assert_snapshot!(diffs);

    for (path, start) in [
        ("b.js", "'use server';\n"),
        ("b.js", "function check() {}\n"),
        ("b.rs", "#![cfg(test)]\n"),
    ] {
        let source = path.replace("b.", "a.");
        let moved = checks(if path == "b.js" {
            "function f()"
        } else {
            "fn f()"
        });
        let before = [(&*source, &*moved), (path, start)];
        let diff = sent(
            &before,
            &[(&source, ""), (path, &format!("{start}{moved}"))],
        );
        has(diff, "+  check(7);");
    }
}

#[test]
fn a_summary_hides_no_line_of_a_function_that_looks_alike() {
    let old = checks("function a()");
    let new = checks("function c()").replace("(5)", "(50)");
    let before = [("a.js", &*old), ("b.js", "b();\n")];
    let diff = sent(
        &before,
        &[("a.js", &new), ("b.js", &format!("b();\n{old}"))],
    );
    has(&diff, "[old 1-10 moved to b.js:2");
    has(&diff, "2 +  check(0);");
    has(&diff, "9 +  check(7);");
}

#[test]
fn indentation_is_shown_where_it_may_have_a_meaning() {
    let cases = [
        ("build.go", "", "//go:build linux", ""),
        ("embed.go", "", "//go:embed a.txt", ""),
        ("generate.go", "", "//go:generate make", ""),
        ("line.go", "", "//line a.y:1", ""),
        ("cgo.go", "/*\n", "#cgo LDFLAGS: -lm", "*/\nimport \"C\"\n"),
        ("script.js", "", "#!/usr/bin/env node", ""),
        ("begin.rb", "", "=begin", "=end\n"),
        ("end.rb", "", "__END__", ""),
        ("heredoc.sh", "cat <<E\n", "E", ""),
        ("batch.sql", "", "GO", ""),
        ("copy.sql", "", "\\copy a from b", ""),
        ("text.php", "", "<?php", ""),
        ("text.jsx", "a = <pre>\n", "text", "</pre>;\n"),
        ("pre.html", "<div class=code>\n", "<b>text</b>", "</div>\n"),
        ("doc.rs", "/**\n", "* assert!(a);", "*/\n"),
        ("string.css", "a { content: 'b\\\n", "c'; }", ""),
    ];
    let texts = |indent: &str| {
        let rest = numbered(&format!("{indent}step(N);"), 10);
        cases.map(|(path, above, line, below)| {
            (path, format!("{above}{indent}{line}\n{below}{rest}"))
        })
    };
    let (before, after) = (texts(""), texts("  "));
    let diff = sent(
        &before.each_ref().map(|(path, text)| (*path, &**text)),
        &after.each_ref().map(|(path, text)| (*path, &**text)),
    );
    for (_, _, line, _) in cases {
        has(&diff, format!("+  {line}\n"));
    }
    has(&diff, "build.go (10 lines changed only in whitespace)");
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
    insta::assert_snapshot!(prompt.splitn(3, '\n').last().unwrap());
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
    for attribute in ["@login_required", "export default", "const handler ="] {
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
