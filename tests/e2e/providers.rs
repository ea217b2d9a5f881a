//! What real providers and local servers do: their protocols, windows, limits and refusals.

use std::net::TcpListener;

use serde_json::{Value, json};

use crate::harness::{Protocol, Reply, Request, Sandbox, story};
use crate::samples::*;

const PROTOCOLS: [Protocol; 3] = [
    Protocol::Completions,
    Protocol::Responses,
    Protocol::Anthropic,
];

fn speaking(protocol: Protocol) -> Sandbox {
    let sandbox = hooked(&[]);
    let folder = sandbox.home.join(".pi/agent");
    sandbox.model.configure_pi_for(&folder, protocol);
    sandbox
}

/// Edits one of the JSON files in pi's folder.
fn edit_pi_file(sandbox: &Sandbox, name: &str, edit: impl FnOnce(&mut Value)) {
    let path = sandbox.home.join(".pi/agent").join(name);
    let mut content = serde_json::from_str(&sandbox.read(&path)).unwrap();
    edit(&mut content);
    sandbox.write(path, content.to_string());
}

fn edit_provider(sandbox: &Sandbox, edit: impl FnOnce(&mut Value)) {
    edit_pi_file(sandbox, "models.json", |file| {
        edit(&mut file["providers"]["mock"]);
    });
}

fn set_pi_setting(sandbox: &Sandbox, name: &str, value: Value) {
    edit_pi_file(sandbox, "settings.json", |file| file[name] = value);
}

/// Adds the provider `second`, which is a copy of `mock` whose models' ids start with `second-`.
fn add_second_provider(sandbox: &Sandbox) {
    edit_pi_file(sandbox, "models.json", |file| {
        let mut second = file["providers"]["mock"].clone();
        second["models"] = json!([{"id": "second-reviewer", "reasoning": true}]);
        file["providers"]["second"] = second;
    });
}

/// A server that silently drops the start of what is too long for its window.
fn cut_to(window: usize, request: &Request, reply: Reply) -> Reply {
    if request.tokens() <= window {
        return reply;
    }
    reply.counting(window).without_mark()
}

/// Every line of `text` must have been in a request that `was_read`.
fn assert_all_read(sandbox: &Sandbox, text: &str, was_read: impl Fn(&Request) -> bool) {
    let requests = sandbox.model.requests();
    let read = requests.iter().filter(|request| was_read(request));
    let read: String = read.map(Request::prompt).collect();
    for line in text.lines() {
        has(&read, line);
    }
}

#[test]
fn a_change_lives_the_same_life_with_anthropic() {
    story::reject_fix_approve_amend(&speaking(Protocol::Anthropic));
}

#[test]
fn a_change_lives_the_same_life_with_openai_responses_and_one_cache_key() {
    let sandbox = speaking(Protocol::Responses);
    story::reject_fix_approve_amend(&sandbox);
    sandbox.stage("stats.py", FIXED);
    sandbox.commit(&[]).exits(0);

    let (first, last) = (&sandbox.model.requests()[0], sandbox.last_request());
    assert_eq!(last.user_messages().len(), 1, "this is another session");
    assert!(first.json["prompt_cache_key"].is_string());
    assert_eq!(
        first.json["prompt_cache_key"],
        last.json["prompt_cache_key"]
    );
    has(last.system(), "You are the model reviewer.");
}

#[test]
fn cached_tokens_count_as_read_and_so_does_no_count_at_all() {
    for protocol in PROTOCOLS {
        let sandbox = speaking(protocol);
        let lookup = Reply::call("read", json!({"path": "README.md"}));
        sandbox.model.script([lookup.counting(0)]);
        sandbox
            .model
            .answer(|request| Reply::go().cached(request.tokens() - 600));
        sandbox.stage("big.rs", lines("big", 600));
        sandbox.commit(&[]).exits(0);
        assert_eq!(sandbox.calls(), 2, "{protocol:?}");
        has(&sandbox.last_request().tool_results()[0], "# Sample");
    }
}

#[test]
fn a_prompt_that_the_server_cut_is_split_until_all_of_it_is_read() {
    let sandbox = hooked(&[]);
    sandbox
        .model
        .answer(|request| cut_to(16_384, request, Reply::go()));
    let text = lines("big", 1900);
    sandbox.stage("big.rs", &text);
    sandbox.commit(&[]).exits(0);
    assert!(sandbox.model.requests()[0].tokens() > 16_384);
    assert_all_read(&sandbox, &text, |request| request.tokens() <= 16_384);
}

#[test]
fn a_decision_without_its_mark_passes_nothing_whatever_the_server_counts() {
    let sandbox = hooked(&[]);
    sandbox.stage("stats.py", BUGGY);
    let wrong = Reply::decision(json!({"mark": "ABC123", "decision": "go"}));
    for reply in [Reply::go().counting(4096), wrong, rejection()] {
        let before = sandbox.calls();
        sandbox.model.answer(move |_| reply.clone().without_mark());
        let run = sandbox.commit(&[]).exits(1);
        let run = run.says("may have cut the prompt").says("contextWindow");
        assert_eq!(sandbox.calls() - before, 2);
        assert_eq!(run.text().contains(FAULT), sandbox.calls() == 6);
    }
    let request = sandbox.last_request();
    lacks(request.tool_results().concat(), request.mark().unwrap());

    // A model that only forgot it is reminded.
    sandbox
        .model
        .script([Reply::go().without_mark(), Reply::go()]);
    sandbox.commit(&[]).exits(0);
}

#[test]
fn a_router_may_change_its_model_and_the_note_names_the_one_that_decided() {
    let sandbox = hooked(&[]);
    let lookup = Reply::call("read", json!({"path": "README.md"}));
    sandbox.model.script([
        lookup.counting(9000).by("a/wordy"),
        Reply::go().counting(2000).by("b/terse"),
    ]);
    sandbox.stage("big.rs", lines("big", 400));
    sandbox.commit(&[]).exits(0);
    assert_eq!(sandbox.calls(), 2);
    has(sandbox.note("HEAD"), "Model: mock/b/terse\n");
}

#[test]
fn a_model_that_does_not_decide_is_quoted_and_a_failing_call_stops_at_the_third() {
    let sandbox = hooked(&[]);
    sandbox.stage("stats.py", BUGGY);
    let written =
        json!({"name": "submit", "arguments": {"decision": "no-go", "issues": [issue()]}});
    sandbox
        .model
        .answer(move |_| Reply::text(format!("My review:\n```json\n{written}\n```")));
    sandbox
        .commit(&[])
        .exits(1)
        .says(format!("major stats.py:2: {FAULT}"))
        .says("Its last words:\n  My review:")
        .says("PI_REVIEW_MODEL=")
        .says("doctor --try")
        .omits("--model");

    // pi itself refuses the second of these.
    for args in [json!({"path": "nowhere.py"}), json!({"offset": 1})] {
        let (before, call) = (sandbox.calls(), format!("three times: read {args}"));
        sandbox
            .model
            .answer(move |_| Reply::call("read", args.clone()));
        sandbox.commit(&[]).exits(1).says(call);
        assert_eq!(sandbox.calls() - before, 3);
    }
}

#[test]
fn a_go_after_a_later_turn_was_cut_does_not_count() {
    let sandbox = hooked(&[]);
    sandbox.base("big.rs", lines("big", 900));
    sandbox.model.answer(|request| {
        let reply = if request.tool_results().is_empty() {
            Reply::call("read", json!({"path": "big.rs"}))
        } else if request.tokens() > 8192 {
            Reply::go()
        } else {
            rejection()
        };
        cut_to(8192, request, reply)
    });
    sandbox.stage("stats.py", BUGGY);
    let json = sandbox.pi_review(&["--json"]).exits(1).json();
    assert_eq!(json["findings"][0]["description"], FAULT);
    // The wasted requests were paid for too. The oldest pi also reports the one that we stopped.
    let first_time = sandbox.calls();
    assert_eq!(first_time, 5);
    assert!([json!(5), json!(6)].contains(&json["usage"]["requests"]));

    // The next review plans for that window, and its tools may overrun it all the same.
    sandbox.git(&["switch", "--quiet", "--create", "other"]);
    sandbox.stage("stats.py", BUGGY.replace("values", "items"));
    sandbox.commit(&[]).exits(1).says(FAULT);
    assert!(sandbox.calls() <= 2 * first_time);
}

#[test]
fn a_resumed_session_that_is_cut_or_refused_starts_afresh() {
    let refusal = Reply::error(400, "invalid_encrypted_content");
    for first_replies in [vec![Reply::go().without_mark(); 2], vec![refusal]] {
        let sandbox = hooked(&[]);
        sandbox.stage("big.rs", lines("big", 400));
        rejected(&sandbox);
        sandbox.stage("stats.py", BUGGY.replace("values", "items"));
        sandbox.model.script(first_replies);
        sandbox.model.answer(|_| rejection());
        sandbox.commit(&[]).exits(1).says(FAULT);

        let requests = sandbox.model.requests();
        assert_eq!(requests[1].user_messages().len(), 2);
        assert_eq!(sandbox.last_request().user_messages().len(), 1);
    }
}

#[test]
fn a_context_length_error_leads_to_smaller_parts() {
    let sandbox = hooked(&["--model", "mock/small"]);
    // Each digit and comma is a token.
    sandbox.model.answer(|request| {
        if request.body.len() > 32_000 {
            return Reply::error(400, "This model's maximum context length is 32000 tokens.");
        }
        Reply::go()
    });
    let rows = (0..2000).map(|row| format!("{row},{},3,1,4,1,5\n", row * 7));
    let table: String = rows.collect();
    sandbox.stage("table.csv", &table);
    sandbox.commit(&[]).exits(0);
    assert!(sandbox.model.requests()[0].body.len() > 32_000);
    assert_all_read(&sandbox, &table, |request| request.body.len() <= 32_000);

    sandbox
        .model
        .answer(|_| Reply::error(400, "The prompt is too long, and always will be"));
    sandbox.stage("stats.py", FIXED);
    let run = sandbox.commit(&[]).exits(1);
    run.says("always will be").says("contextWindow");
}

#[test]
fn a_small_window_keeps_room_for_the_answer() {
    let sandbox = hooked(&[]);
    edit_provider(&sandbox, |provider| {
        provider["models"][0] = json!({"id": "reviewer", "contextWindow": 8192});
    });
    sandbox.base("big.rs", lines("big", 900));
    let lookup = Reply::call("read", json!({"path": "big.rs"}));
    sandbox.model.script([lookup.clone(), lookup]);
    sandbox.stage("stats.py", FIXED);
    sandbox.commit(&[]).exits(0);

    let request = sandbox.last_request();
    has(&request.tool_results()[1], "Decide now");
    let limit = request.json["max_completion_tokens"].as_u64().unwrap() as usize;
    assert!(limit >= 1500 && request.tokens() + limit <= 8192, "{limit}");
}

#[test]
fn a_no_go_that_is_cut_three_times_keeps_its_findings() {
    let start = format!(
        r#"{{"decision": "no-go", "issues": [{}, {{"description": "And a sec"#,
        issue()
    );
    for protocol in PROTOCOLS {
        let sandbox = speaking(protocol);
        let reply = Reply::over_limit(&start);
        sandbox.model.answer(move |_| reply.clone());
        sandbox.stage("stats.py", BUGGY);
        let run = sandbox.commit(&[]).exits(1);
        run.says(FAULT).says("And a sec […]").says("output limit");
        assert_eq!(sandbox.calls(), 3, "{protocol:?}");
        has(sandbox.last_request().body, "one sentence for each");
    }
}

#[test]
fn a_decision_names_the_findings_that_it_fixes_and_repeats() {
    let sandbox = hooked(&[]);
    let other = json!({"description": "The name is shadowed.", "file": "stats.py", "line": 1});
    sandbox
        .model
        .script([Reply::no_go(json!([issue(), other]))]);
    sandbox.stage("stats.py", BUGGY);
    let first = sandbox.pi_review(&["--json"]).exits(1).json();
    let (fixed, kept) = (&first["findings"][0]["id"], &first["findings"][1]["id"]);

    let again = json!({"id": kept, "severity": "Blocker", "description": "In other words."});
    let decision = json!({"decision": "no-go", "issues": [again], "fixed": fixed});
    sandbox.model.script([Reply::decision(decision)]);
    sandbox.stage("stats.py", FIXED);
    let second = sandbox.pi_review(&["--json"]).exits(1).json();
    assert_eq!(second["findings"][0]["severity"], "critical");
    assert_eq!(sandbox.ids(), [kept.as_str().unwrap()]);
}

#[test]
fn other_bad_decisions_stop_after_three_tries_with_their_cause() {
    let sandbox = hooked(&[]);
    sandbox.stage("stats.py", BUGGY);
    let unfinished_go = r#"{"decision": "go", "summary": "Fine", "issues": [{"sev"#;
    for (reply, cause) in [
        (Reply::over_limit(unfinished_go), "maxTokens"),
        (Reply::raw_decision(unfinished_go), "not valid JSON"),
        (Reply::decision(json!({"issues": [issue()]})), FAULT),
        (Reply::call("submit", json!({})), "`submit`"),
    ] {
        let before = sandbox.calls();
        sandbox.model.answer(move |_| reply.clone());
        sandbox.commit(&[]).exits(1).says(cause);
        assert_eq!(sandbox.calls() - before, 3, "{cause}");
    }
}

#[test]
fn retry_after_is_waited_for_unless_it_outlasts_the_timeout() {
    let sandbox = hooked(&[]);
    set_pi_setting(
        &sandbox,
        "retry",
        json!({"maxRetries": 1, "baseDelayMs": 1}),
    );
    let limited = Reply::error(429, "Rate limit reached");
    sandbox.stage("stats.py", FIXED);
    sandbox
        .model
        .script([limited.clone().header("Retry-After", "3600")]);
    let run = sandbox.commit(&[]).exits(1);
    run.says("Rate limit reached").says("a wait of 3600 s");
    assert_eq!(sandbox.calls(), 1);

    // pi alone would give up after the second.
    sandbox.model.script([
        limited.clone().header("Retry-After", "1"),
        limited.header("Retry-After", "Wed, 21 Oct 2015 07:28:00 GMT"),
        Reply::error(429, "Quota exceeded. Please retry in 0.5s."),
    ]);
    sandbox.commit(&[]).exits(0);
    assert_eq!(sandbox.calls(), 5);
    assert_eq!(
        sandbox.last_request().body,
        sandbox.model.requests()[1].body
    );
}

#[test]
fn a_refused_connection_is_not_tried_again() {
    for protocol in PROTOCOLS {
        let sandbox = speaking(protocol);
        // A retry would outlast the timeout, and so show as one.
        set_pi_setting(&sandbox, "retry", json!({"baseDelayMs": 60_000}));
        let stopped_server = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = protocol.base_url(stopped_server.local_addr().unwrap());
        drop(stopped_server);
        edit_provider(&sandbox, |provider| provider["baseUrl"] = url.into());
        sandbox.stage("stats.py", FIXED);
        let run = sandbox.env("PI_REVIEW_TIMEOUT", "59").commit(&[]);
        run.exits(1).says("Start the model's server");
    }
}

#[test]
fn a_key_command_has_no_terminal_to_hang_on() {
    let sandbox = hooked(&[]);
    edit_provider(&sandbox, |provider| {
        provider["apiKey"] = "!read key </dev/tty && echo $key".into();
    });
    sandbox.stage("stats.py", FIXED);
    let on_terminal = ["-qec", "git commit -m Change", "/dev/null"];
    let run = sandbox.run("script", &on_terminal).exits(1);
    run.says("cannot prompt");
    assert_eq!(sandbox.calls(), 0);
}

#[test]
fn nothing_goes_to_a_provider_that_the_user_did_not_choose() {
    let sandbox = hooked(&[]);
    add_second_provider(&sandbox);
    edit_provider(&sandbox, |provider| provider["apiKey"] = "$MOCK_KEY".into());
    sandbox.stage("stats.py", FIXED);
    let refusal = "pi has no credentials for mock, and would use second/second-reviewer";
    sandbox.commit(&[]).exits(1).says(refusal);
    sandbox.pi_review(&["doctor"]).exits(1).says(refusal);

    sandbox.write(sandbox.home.join(".pi/agent/settings.json"), "{}");
    let run = sandbox.env("MOCK_KEY", "x").commit(&[]);
    run.exits(1).says("no model is chosen");
    assert_eq!(sandbox.calls(), 0);
}

#[test]
fn pis_default_model_and_thinking_level_belong_to_the_verdict() {
    let sandbox = hooked(&[]);
    add_second_provider(&sandbox);
    rejected(&sandbox);
    set_pi_setting(&sandbox, "defaultProvider", "second".into());
    set_pi_setting(&sandbox, "defaultModel", "second-reviewer".into());
    sandbox.stage("stats.py", FIXED);
    let json = sandbox.pi_review(&["--json"]).json();
    assert_eq!(json["model"], "second/second-reviewer:medium");
    assert_eq!(sandbox.last_request().json["model"], "second-reviewer");

    set_pi_setting(&sandbox, "defaultThinkingLevel", "high".into());
    sandbox.pi_review(&[]).says("second/second-reviewer:high");
    assert_eq!(sandbox.last_request().json["reasoning_effort"], "high");
    set_pi_setting(&sandbox, "theme", "light".into());
    sandbox.pi_review(&[]);
    assert_eq!(sandbox.calls(), 3);
}
