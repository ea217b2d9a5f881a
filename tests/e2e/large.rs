//! Changes that are split into parts.

use std::collections::HashSet;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Barrier, Mutex};
use std::time::Duration;

use serde_json::json;

use crate::harness::{Reply, Request, Sandbox};
use crate::samples::*;

/// Three files that each fill most of one part of the small model.
fn three_parts(flags: &[&str]) -> Sandbox {
    let sandbox = hooked(&[&["--model", "mock/small"], flags].concat());
    sandbox.stage("warm.txt", "so that the window is known\n");
    sandbox.commit(&[]).exits(0);
    ["a", "b", "c"]
        .iter()
        .for_each(|name| sandbox.stage(format!("{name}.rs"), lines(name, 800)));
    sandbox
}

fn shows(request: &Request, name: &str) -> bool {
    request.prompt().contains(&format!("=== {name}.rs"))
}

#[test]
fn a_third_of_a_megabyte_is_read_whole_by_a_32k_model() {
    let sandbox = approving();
    let mut files: Vec<_> = (0..30)
        .map(|at| (format!("src/f{at}.rs"), lines(&format!("f{at}"), 150)))
        .collect();
    files.push(("huge.rs".into(), lines("huge", 5_000)));
    files
        .iter()
        .for_each(|(path, text)| sandbox.write(path, text));
    sandbox.git(&["add", "."]);
    assert!(files.iter().map(|(_, text)| text.len()).sum::<usize>() > 333_000);
    sandbox
        .pi_review(&["--model", "mock/small"])
        .exits(0)
        .says(" parts");

    let mut seen = HashSet::new();
    for request in sandbox.model.requests() {
        assert!(
            request.body.len() < 32_000 * 2,
            "half the window is left free"
        );
        has(request.prompt(), "- src/f29.rs +150 -0");
        seen.extend(
            request
                .prompt()
                .lines()
                .filter_map(|line| Some(line.split_once(" +")?.1.to_string())),
        );
    }
    assert!(
        files
            .iter()
            .flat_map(|(_, text)| text.lines())
            .all(|line| seen.contains(line))
    );

    let calls = sandbox.calls();
    sandbox.stage(
        "huge.rs",
        lines("huge", 5_000).replace("let huge_700 ", "inserted();\nlet huge_700 "),
    );
    sandbox.pi_review(&["--model", "mock/small"]).exits(0);
    assert!(
        (1..=2).contains(&(sandbox.calls() - calls)),
        "a line added to a huge file costs only its own part"
    );
}

#[test]
fn an_ordinary_commit_starts_pi_once() {
    let sandbox = hooked(&[]);
    let counting = sandbox.script(
        "counting",
        format!("echo >> {}/starts; exec pi \"$@\"", sandbox.root.display()),
    );
    sandbox.stage("a.rs", lines("a", 1000));
    sandbox
        .env("PI_REVIEW_PI_BINARY", counting)
        .commit(&[])
        .exits(0);
    assert_eq!(sandbox.read(sandbox.root.join("starts")), "\n");
}

#[test]
fn parts_run_jobs_at_a_time() {
    let sandbox = three_parts(&["--jobs", "2"]);
    let (arrived, both) = (Arc::new(AtomicUsize::new(0)), Barrier::new(2));
    let (counter, model) = (arrived.clone(), sandbox.model.clone());
    sandbox.model.answer(move |_| {
        if counter.fetch_add(1, Ordering::SeqCst) < 2 {
            both.wait();
            let only_two = model.requests().len() == 3;
            both.wait();
            return if only_two {
                Reply::go()
            } else {
                Reply::error(401, "a third part started too soon")
            };
        }
        Reply::go()
    });
    sandbox.commit(&[]).exits(0);
    assert_eq!(arrived.load(Ordering::SeqCst), 3);
}

#[test]
fn findings_merge_and_only_parts_with_news_are_sent_again() {
    let sandbox = three_parts(&[]);
    let fault = json!([{"description": "Wrong constant.", "file": "b.rs", "line": 5}]);
    sandbox.model.answer(move |request| {
        if shows(request, "a") {
            Reply::go()
        } else {
            Reply::no_go(fault.clone())
        }
    });
    sandbox
        .commit(&[])
        .exits(1)
        .says("1 finding")
        .says("3 parts");

    let calls = sandbox.calls();
    sandbox.model.answer(|_| Reply::go());
    sandbox.stage("b.rs", lines("b", 800).replace("compute(5,", "compute(50,"));
    sandbox.commit(&[]).exits(0);
    let later = &sandbox.model.requests()[calls..];
    assert_eq!(
        later.len(),
        2,
        "the part that was clean and untouched is not sent"
    );
    assert!(later.iter().all(
        |request| request.prompt().len() < 2000 && request.prompt().contains("Wrong constant.")
    ));
}

#[test]
fn a_failed_part_means_no_pass_and_the_others_are_kept() {
    let sandbox = three_parts(&[]);
    sandbox.model.answer(|request| {
        if shows(request, "b") {
            Reply::error(401, "Quota spent")
        } else {
            Reply::go()
        }
    });
    sandbox.commit(&[]).exits(1).says("Quota spent");
    let calls = sandbox.calls();
    sandbox.model.answer(|_| Reply::go());
    sandbox.commit(&[]).exits(0);
    assert_eq!(sandbox.calls(), calls + 1);
    assert!(shows(&sandbox.last_request(), "b"));
    has(sandbox.note("HEAD"), "Rounds: 1");
}

#[test]
fn on_error_allow_does_not_pass_over_another_parts_rejection() {
    let sandbox = three_parts(&["--on-error", "allow"]);
    sandbox.model.answer(|request| {
        if shows(request, "b") {
            Reply::error(401, "Quota spent")
        } else {
            rejection()
        }
    });
    sandbox
        .commit(&[])
        .exits(1)
        .says(FAULT)
        .says("not reviewed yet")
        .says("Quota spent");
    sandbox.model.answer(|_| Reply::error(401, "Quota spent"));
    sandbox.commit(&[]).exits(1).says(FAULT);
}

#[test]
fn a_window_that_was_too_small_is_asked_for_again() {
    let sandbox = approving();
    let models = sandbox.home.join(".pi/agent/models.json");
    let roomy = sandbox.read(&models);
    sandbox.write(&models, roomy.replace("128000", "8000"));
    sandbox.stage("a.txt", "a\n");
    sandbox.pi_review(&[]).exits(0);
    sandbox.write("REVIEW_GUIDELINES.md", lines("rule", 400));
    sandbox
        .pi_review(&[])
        .exits(1)
        .says("window of 8000 tokens leaves no room");
    sandbox.write(&models, roomy);
    sandbox.pi_review(&[]).exits(0);
}

#[test]
fn a_finding_on_another_parts_file_is_not_resolved_by_unstaging_its_reporter() {
    let sandbox = three_parts(&[]);
    sandbox.git(&["rm", "--quiet", "--cached", "c.rs"]);
    sandbox.model.answer(|request| {
        let finding = json!({"description": "It breaks b.", "file": "a.rs", "quote": "let a_7 ="});
        if shows(request, "b") || request.prompt().contains("It breaks b.") {
            return Reply::no_go(json!([finding]));
        }
        Reply::go()
    });
    sandbox.commit(&[]).exits(1).says("a.rs:7");
    let calls = sandbox.calls();
    sandbox.git(&["rm", "--quiet", "--cached", "b.rs"]);
    sandbox
        .commit(&[])
        .exits(1)
        .says("still open")
        .omits("Resolved");
    assert_eq!(sandbox.calls(), calls + 1);
}

#[test]
fn a_local_server_gets_one_request_at_a_time() {
    let sandbox = three_parts(&[]);
    let slot = Mutex::new(());
    sandbox.model.answer(move |_| match slot.try_lock() {
        Ok(_taken) => {
            std::thread::sleep(Duration::from_millis(500));
            Reply::go()
        }
        Err(_) => Reply::error(400, "The only slot is taken."),
    });
    sandbox.commit(&[]).exits(0).says("3 parts");
}
