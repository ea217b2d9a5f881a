//! The reader of pi's events.

use pi_review::pi::stream::{Event, Transcript};
use pi_review::verdict::Decision;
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
    let start = json!({"type": "tool_execution_start", "toolCallId": id, "toolName": tool, "args": {"decision": decision.to_uppercase()}});
    let details = json!({"decision": decision, "summary": summary});
    let end = json!({"type": "tool_execution_end", "toolCallId": id, "toolName": tool, "isError": rejected, "result": {"details": details}});
    format!("\n{start}\r\n{end}\n")
}

proptest! {
    #![proptest_config(super::seeded())]

    #[test]
    fn only_accepted_calls_count_and_no_go_wins(calls in vec((any::<bool>(), any::<bool>(), "[a\u{2028}\"\\\\\n]{0,5}", vec(any::<u8>(), 0..30)), 0..5)) {
        let mut stream = Vec::new();
        for (id, (go, rejected, summary, noise)) in calls.iter().enumerate() {
            stream.extend(noise);
            stream.extend(call(id, if *go { "go" } else { "no-go" }, summary, *rejected).bytes());
            // Prose that looks like a decision is none.
            stream.extend(json!({"type": "message_end", "message": {"role": "assistant", "content": call(9, "go", "", false)}}).to_string().bytes());
            stream.push(b'\n');
        }
        let accepted = calls.iter().filter(|(_, rejected, ..)| !rejected).map(|(go, ..)| if *go { Decision::Go } else { Decision::NoGo });
        let verdict = read(&stream).verdict();
        prop_assert_eq!(verdict.as_ref().map(|verdict| verdict.decision), accepted.max());
        prop_assert!(verdict.is_none_or(|verdict| verdict.findings.iter().any(|finding| finding.rejects) == (verdict.decision == Decision::NoGo)));
    }
}

#[test]
fn half_a_surrogate_pair_does_not_lose_a_no_go() {
    let stream = call(0, "go", "", false)
        + &call(1, "no-go", "cut HALF \\ud83d", false).replace("HALF", "\\ud83d");
    let verdict = read(stream.as_bytes()).verdict().unwrap();
    assert_eq!(
        (verdict.decision, &*verdict.summary),
        (Decision::NoGo, "cut  \\ud83d")
    );
}
