//! A key that only moves is not new, and a copy is.

use crate::harness::{Sandbox, on_topic};
use crate::samples::*;

fn assignment() -> String {
    format!("TOKEN = \"{}\"\n", github_token())
}

/// A repository in which `old.py` holds a token.
fn holding_token() -> Sandbox {
    let sandbox = approving();
    sandbox.base("old.py", lines("old", 20) + &assignment());
    sandbox
}

#[test]
fn a_key_that_moves_to_another_file_is_masked_and_does_not_block() {
    let sandbox = holding_token();
    sandbox.stage("old.py", lines("old", 20));
    sandbox.stage("new.yml", format!("graph: {}\n", github_token()));
    sandbox.pi_review(&[]).exits(0);
    has(sandbox.sent(), "graph: [masked:");
    lacks(sandbox.sent(), github_token());
}

#[test]
fn a_key_does_not_block_when_its_file_is_renamed_and_edited() {
    for kept_lines in [18, 0] {
        let sandbox = holding_token();
        sandbox.git(&["rm", "--quiet", "old.py"]);
        let text = lines("old", kept_lines) + &lines("new", 2) + &assignment();
        sandbox.stage("new.py", text);
        sandbox.pi_review(&[]).exits(0);
        lacks(sandbox.sent(), github_token());
    }
}

#[test]
fn a_copy_blocks_while_the_old_key_stays() {
    let sandbox = holding_token();
    sandbox.stage("old.py", assignment() + &lines("old", 20));
    sandbox.stage("new.py", assignment());
    sandbox.pi_review(&[]).exits(1).says("new.py:1");
    assert_eq!(sandbox.calls(), 0);
}

#[test]
fn a_key_that_leaves_one_file_for_two_blocks_once() {
    let sandbox = holding_token();
    sandbox.stage("old.py", lines("old", 20));
    sandbox.stage("a.py", assignment());
    sandbox.stage("b.py", assignment());
    sandbox
        .pi_review(&[])
        .exits(1)
        .says("b.py:1")
        .omits("a.py:1");
}

#[test]
fn the_push_gate_tells_a_move_from_a_copy_in_each_commit() {
    let sandbox = on_topic("--push");
    sandbox.base("old.py", lines("old", 20) + &assignment());
    sandbox.git(&["push", "--quiet", "--no-verify", "origin", "topic"]);

    sandbox.stage("old.py", lines("old", 20));
    sandbox.base("new.py", assignment());
    sandbox.push(&["topic"]).exits(0);

    sandbox.base("copy.py", assignment());
    sandbox.base("new.py", "pass\n");
    sandbox.push(&["topic"]).exits(1).says("copy.py:1");
    lacks(sandbox.sent(), github_token());
}
