//! What a coding agent may do about findings when it is the one that commits.

use serde_json::json;

use crate::harness::Reply;
use crate::samples::*;

#[test]
fn an_agent_cannot_wave_its_own_findings_through() {
    let sandbox = hooked(&[]);
    let agent = sandbox.env("CLAUDECODE", "1");
    let grave = json!({"severity": "critical", "description": "Injection.", "file": "stats.py"});
    sandbox.model.script([
        Reply::no_go(json!([grave, issue()])),
        Reply::error(401, "Bad key."),
    ]);
    sandbox.stage("stats.py", BUGGY);
    for _ in 0..2 {
        let blocked = agent
            .commit(&[])
            .exits(1)
            .says("pi-review reply")
            .says("ask the user");
        blocked.omits("dismiss").omits("reset").omits("SKIP");
    }
    let ids = sandbox.ids();
    agent
        .pi_review(&["dismiss", &ids[0], &ids[1], "--reason", "Fine."])
        .exits(2)
        .says("a critical finding, which a coding agent cannot dismiss");
    agent
        .pi_review(&["dismiss", &ids[1], "--reason", "."])
        .exits(2)
        .says("no word");
    agent
        .pi_review(&["reset"])
        .exits(2)
        .says("cannot reset a rejection");
    assert_eq!(sandbox.ids(), ids);
    agent
        .pi_review(&["--model", "mock/other"])
        .exits(1)
        .says("Bad key.")
        .omits("SKIP");

    agent
        .pi_review(&["dismiss", &ids[1], "--reason", "Callers check."])
        .exits(0)
        .says("(the agent Claude Code)");
    sandbox
        .pi_review(&["dismiss", &ids[0], "--reason", "Trusted input."])
        .exits(0);
    agent.commit(&[]).exits(0);
    has(sandbox.note("HEAD"), "Claude Code");

    sandbox.stage("app.py", format!("token = \"{}\"\n", github_token()));
    let pi = sandbox.env("AI_AGENT", "pi");
    pi.commit(&[]).exits(1).omits("pi-review:allow");
    pi.pi_review(&["dismiss", &sandbox.ids()[0], "--reason", "A test key."])
        .exits(2)
        .says("a credential");
}
