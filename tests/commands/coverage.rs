//! A seeded property of coverage over random histories, with real git and the real notes hooks.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::harness::Sandbox;
use crate::samples::{approving, lines, statuses};

/// Edits are this many lines apart, so that none is in another's context.
const SPACING: usize = 8;
const MAX_ACTIONS: usize = 9;

#[derive(Debug, Clone, Copy)]
enum Action {
    Commit,
    /// A line goes in without a review.
    SlipIn,
    Amend,
    SlipIntoLast,
    Reword,
    SquashLastTwo,
    /// A reviewed fixup of the last commit but one, and an autosquash onto the tip of main.
    Autosquash,
    /// main gets a commit in the same file, and the branch is rebased onto it.
    Rebase,
    /// A commit is reviewed on another branch, and then picked.
    CherryPick,
}

struct RandomHistory {
    sandbox: Sandbox,
    edits: usize,
    /// Whether each commit of the branch should be covered, oldest first.
    expected: Vec<bool>,
    /// How many commits there are up to the end of the last run. Nobody has read the trees inside a
    /// run, so replacing its end uncovers its start, and the actions here leave that end alone.
    run_end: usize,
}

impl RandomHistory {
    fn new() -> Self {
        let sandbox = approving();
        for file in ["0.rs", "1.rs"] {
            sandbox.base(file, lines("a", SPACING * (MAX_ACTIONS + 3)));
        }
        sandbox.hooks(&[]);
        sandbox.git(&["switch", "--quiet", "--create", "topic"]);
        Self {
            sandbox,
            edits: 0,
            expected: Vec::new(),
            run_end: 0,
        }
    }

    fn act(&mut self, action: Action) {
        let count = self.expected.len();
        match action {
            Action::Commit | Action::SlipIn => {
                let is_reviewed = matches!(action, Action::Commit);
                self.commit_edit(&[], is_reviewed);
                self.expected.push(is_reviewed);
            }
            Action::Amend | Action::SlipIntoLast if count > self.run_end => {
                let is_reviewed = matches!(action, Action::Amend);
                self.commit_edit(&["--amend"], is_reviewed);
                self.expected[count - 1] = is_reviewed;
            }
            Action::Reword if count > 0 => {
                self.edits += 1;
                self.commit(&["--amend"]);
            }
            Action::SquashLastTwo
                if count > 1 && (self.expected[count - 1] || count - 1 > self.run_end) =>
            {
                self.run_end = self.run_end.min(count - 1);
                self.sandbox.git(&["reset", "--quiet", "--soft", "HEAD~2"]);
                self.commit(&[]);
                let last = self.expected.remove(count - 1);
                self.expected[count - 2] &= last;
            }
            // The fixup and its target are covered only as a run, with the commit between them.
            Action::Autosquash if count > 1 && self.expected[count - 2..] == [true, true] => {
                self.run_end = count;
                self.commit_edit(&["--fixup", "HEAD~"], true);
                self.sandbox
                    .git(&["rebase", "--interactive", "--autosquash", "main"]);
            }
            Action::Rebase => {
                self.sandbox.git(&["switch", "--quiet", "main"]);
                self.stage_edit();
                self.sandbox.commit_unreviewed("Move on");
                self.sandbox.git(&["rebase", "main", "topic"]);
            }
            Action::CherryPick => {
                self.sandbox
                    .git(&["switch", "--quiet", "-C", "side", "main"]);
                self.commit_edit(&[], true);
                self.sandbox.git(&["switch", "--quiet", "topic"]);
                self.sandbox.git(&["cherry-pick", "side"]);
                self.expected.push(true);
            }
            _ => {}
        }
    }

    fn stage_edit(&mut self) {
        self.edits += 1;
        let file = format!("{}.rs", self.edits % 2);
        let line = format!("compute({},", self.edits * SPACING);
        let edited = format!("first(); \nedited({},", self.edits);
        self.sandbox
            .stage(&file, self.sandbox.read(&file).replace(&line, &edited));
    }

    fn commit(&self, args: &[&str]) {
        let message = format!("Edit {}", self.edits);
        self.sandbox
            .commit(&[&["--no-verify", "-m", &message], args].concat())
            .exits(0);
    }

    fn commit_edit(&mut self, args: &[&str], is_reviewed: bool) {
        self.stage_edit();
        self.commit(args);
        if is_reviewed {
            self.sandbox.pi_review(&["review", "HEAD"]).exits(0);
            self.sandbox.pi_review(&["notes", "HEAD~..HEAD"]).exits(0);
        }
    }

    fn covered(&self) -> Vec<bool> {
        let audited = statuses(&self.sandbox, "main..");
        audited.iter().rev().map(|status| status == "go").collect()
    }
}

fn any_action() -> impl Strategy<Value = Action> {
    prop_oneof![
        4 => Just(Action::Commit),
        1 => Just(Action::SlipIn),
        1 => Just(Action::Amend),
        1 => Just(Action::SlipIntoLast),
        1 => Just(Action::Reword),
        3 => Just(Action::SquashLastTwo),
        3 => Just(Action::Autosquash),
        3 => Just(Action::Rebase),
        1 => Just(Action::CherryPick),
    ]
}

proptest! {
    #![proptest_config(Config {
        cases: Config::default().cases.div_ceil(40),
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 20,
        ..Config::default()
    })]

    #[test]
    fn just_what_was_reviewed_is_covered(
        actions in prop::collection::vec(any_action(), 4..MAX_ACTIONS),
    ) {
        let mut history = RandomHistory::new();
        history.act(Action::Commit);
        for (done, &action) in actions.iter().enumerate() {
            history.act(action);
            prop_assert_eq!(&history.covered(), &history.expected, "{:?}", &actions[..=done]);
        }
        history.sandbox.git(&["revert", "--no-edit", "HEAD"]);
        history.expected.push(false);
        prop_assert_eq!(&history.covered(), &history.expected, "after the revert");
    }
}

#[test]
fn a_squash_is_not_taken_for_its_reviewed_half() {
    let mut history = RandomHistory::new();
    for action in [
        Action::Commit,
        Action::SlipIn,
        Action::Rebase,
        Action::Commit,
        Action::SquashLastTwo,
    ] {
        history.act(action);
    }
    assert_eq!(history.covered(), [true, false]);
}
