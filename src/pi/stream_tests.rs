//! The reader of pi's events.

use crate::pi::stream::{Event, Transcript};
use crate::verdict::Decision;
use proptest::collection::vec;
use proptest::prelude::*;
use serde_json::json;

fn read(stream: &[u8]) -> Transcript {
    let mut transcript = Transcript::default();
    for event in stream.split(|&byte| byte == b'\n').filter_map(Event::parse) {
        transcript.take(event);
    }
    transcript
}

fn call(id: usize, decision: &str, summary: &str, rejected: bool) -> String {
    let (tool, id) = ("submit_review_decision", id.to_string());
    let start = json!({
        "type": "tool_execution_start", "toolCallId": id, "toolName": tool,
        "args": {"mark": "BCDFGH", "decision": decision.to_uppercase(), "summary": summary},
    });
    let end = json!({
        "type": "tool_execution_end", "toolCallId": id, "toolName": tool, "isError": rejected,
    });
    format!("\n{start}\r\n{end}\n")
}

/// Whether it is a go, whether pi rejects it, its summary, and noise that comes before it.
fn any_call() -> impl Strategy<Value = (bool, bool, String, Vec<u8>)> {
    let summary = "[a\u{2028}\"\\\\\n]{0,5}";
    (
        any::<bool>(),
        any::<bool>(),
        summary,
        vec(any::<u8>(), 0..30),
    )
}

proptest! {
    #![proptest_config(crate::base::seeded())]

    #[test]
    fn only_accepted_calls_count_and_no_go_wins(calls in vec(any_call(), 0..5)) {
        let mut stream = Vec::new();
        let mut expected = None;
        for (id, (go, rejected, summary, noise)) in calls.into_iter().enumerate() {
            let word = if go { "go" } else { "no-go" };
            let decision = if go { Decision::Go } else { Decision::NoGo };
            stream.extend(noise);
            stream.extend(call(id, word, &summary, rejected).bytes());
            // Prose that looks like a decision is none.
            let prose = json!({"role": "assistant", "content": call(9, "go", "", false)});
            let event = json!({"type": "message_end", "message": prose});
            stream.extend(format!("{event}\n").bytes());
            if !rejected {
                expected = expected.max(Some(decision));
            }
        }
        let verdict = read(&stream).verdict("BCDFGH");
        prop_assert_eq!(verdict.as_ref().map(|verdict| verdict.decision), expected);
        if let Some(verdict) = verdict {
            prop_assert_eq!(verdict.findings.is_empty(), verdict.decision == Decision::Go);
        }
    }
}

#[test]
fn half_a_surrogate_pair_does_not_lose_a_no_go() {
    let stream = call(0, "go", "", false)
        + &call(1, "no-go", "cut HALF \\ud83d", false).replace("HALF", "\\ud83d");
    let verdict = read(stream.as_bytes()).verdict("BCDFGH").unwrap();
    assert_eq!(
        (verdict.decision, &*verdict.summary),
        (Decision::NoGo, "cut  \\ud83d")
    );
}
