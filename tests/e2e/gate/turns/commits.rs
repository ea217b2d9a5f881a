//! Which commits a turn's review holds.

use super::*;

#[test]
fn the_resolution_of_a_conflict_is_the_agents_work() {
    for (start, finish) in [
        ("merge", "commit --no-edit"),
        ("rebase", "rebase --continue"),
    ] {
        let sandbox = gated().env("GIT_EDITOR", "true");
        sandbox.git(&["switch", "--quiet", "--create", "upstream"]);
        sandbox.base("a.rs", "upstream\n");
        sandbox.base("theirs.rs", "theirs\n");
        sandbox.git(&["switch", "--quiet", "main"]);
        sandbox.base("a.rs", "ours\n");

        let agent = conversation(&sandbox, "one");
        agent.prompt("Catch up.");
        sandbox.run("git", &[start, "upstream"]).exits(1);
        sandbox.stage("a.rs", "resolved\n");
        sandbox.stage("README.md", "# Sample\nslipped in\n");
        sandbox.git(&finish.split(' ').collect::<Vec<_>>());
        agent.stop();
        let lines = ["resolved", "slipped in", "theirs"];
        // Before git 2.38, a merge is reviewed with all that it brings in.
        let is_whole = start == "merge" && !sandbox.can_isolate_resolutions();
        let count = if is_whole { 3 } else { 2 };
        assert_eq!(added(&sandbox, &lines), lines[..count], "{start}");
    }
}

#[test]
fn findings_of_background_reviews_reach_the_agent_once_and_are_paid_for_once() {
    let sandbox = gated();
    sandbox.pi_review(&["install", "--background"]).exits(0);
    sandbox.model.script([objection()]);
    let agent = conversation(&sandbox, "one");
    agent.prompt("Count, and commit.");
    sandbox.stage("a.rs", "one\n");
    sandbox.commit(&[]).exits(0);
    assert!(is_sent_back(&agent.stop().says("Off by one.")));
    assert_eq!(sandbox.calls(), 1);

    // Another conversation has changed nothing, but the finding is new to it.
    let other = conversation(&sandbox, "two");
    other.prompt("Only look around.");
    assert!(is_sent_back(&other.stop().says("Off by one.")));
    other.prompt("Leave it.");
    assert_eq!(other.stop().stdout, "");
    assert_eq!(sandbox.calls(), 1);

    other.prompt("Fix it after all.");
    sandbox.write("a.rs", "zero\n");
    assert_eq!(other.stop().stdout, "");
    // The fix counts for the push once it is committed.
    sandbox.pi_review(&["status"]).says("Off by one.");
    sandbox.commit(&["-a"]).exits(0);
    sandbox
        .pi_review(&["status", "--wait"])
        .omits("Off by one.");
    assert_eq!(sandbox.calls(), 2);
}

/// A clone whose remote has a teammate's commit that is yet to be fetched.
fn behind_a_teammate() -> Sandbox {
    let sandbox = gated().env("GIT_EDITOR", "true");
    sandbox.base("guard.rs", "guard\n");
    shell(
        &sandbox,
        "git clone --quiet --bare . ../remote.git; git remote add origin ../remote.git
         git push --quiet --set-upstream origin main; git clone --quiet ../remote.git ../teammate",
    );
    let teammate = sandbox.at(sandbox.root.join("teammate"));
    teammate.base("theirs.rs", "theirs\n");
    teammate.git(&["push", "--quiet"]);
    sandbox
}

#[test]
fn each_commit_made_in_a_turn_is_reviewed_and_nothing_that_was_fetched() {
    let commit = "echo ours > a.rs; git add a.rs; git commit -m Ours";
    let plumbing = "echo ours > a.rs; git add a.rs
        id=$(git commit-tree -p HEAD -m Ours $(git write-tree)); git reset --hard";
    let histories = [
        format!("{commit}; git pull --rebase"),
        format!("{commit}; git pull --no-rebase; git push; git fetch"),
        format!("git switch -c side; {commit}; git switch main; git pull"),
        format!(
            "git switch -c side; {commit}; git push origin side; git switch main; git branch -D side"
        ),
        format!("git worktree add --detach ../linked; cd ../linked; {commit}"),
        format!(
            "{commit}; git format-patch -1 -o ..; git reset --hard HEAD~; git pull; git am ../*.patch"
        ),
        format!("git pull ../teammate main; {plumbing}; git branch side $id"),
        format!(
            "git config core.logAllRefUpdates false; rm -r .git/logs; {commit}; git push origin main:side"
        ),
    ];
    for history in histories {
        let sandbox = behind_a_teammate();
        let agent = conversation(&sandbox, "one");
        agent.prompt("Work.");
        shell(&sandbox, &history);
        assert_eq!(agent.stop().stdout, "", "{history}");
        assert_eq!(
            ever_added(&sandbox, &["ours", "theirs"]),
            ["ours"],
            "{history}"
        );
        assert_eq!(sandbox.calls(), 1, "{history}");
    }
}

#[test]
fn a_pull_is_nobodys_work_and_a_revert_is_the_agents() {
    let sandbox = behind_a_teammate();
    let agent = conversation(&sandbox, "one");
    agent.prompt("Catch up.");
    shell(&sandbox, "git pull; git switch --detach HEAD~");
    agent.stop();
    assert_eq!(sandbox.calls(), 0);

    agent.prompt("Drop the guard.");
    shell(&sandbox, "git revert HEAD");
    agent.stop();
    let prompt = last_request(&sandbox).prompt();
    assert!(prompt.contains("guard.rs") && prompt.contains("Drop the guard."));
}

#[test]
fn a_commit_in_another_agents_worktree_is_that_agents() {
    for first_to_stop in 0..2 {
        let sandbox = gated();
        sandbox.git(&["worktree", "add", "--quiet", "../linked"]);
        let linked = sandbox.at(sandbox.root.join("linked"));
        let agents = [conversation(&sandbox, "one"), conversation(&linked, "two")];
        agents.iter().for_each(|agent| agent.prompt("Work."));
        sandbox.base("a.rs", "by one\n");
        linked.base("b.rs", "by two\n");
        let lines = ["by one", "by two"];
        for at in [first_to_stop, 1 - first_to_stop] {
            agents[at].stop();
            assert_eq!(added(&sandbox, &lines), [lines[at]]);
        }
        assert_eq!(sandbox.calls(), 2);
    }
}

#[test]
fn a_finding_in_a_commit_stands_until_it_is_fixed_in_any_way() {
    let fixes = [
        "echo zero > a.rs",
        "echo zero > a.rs; git commit -am Fix",
        "echo zero > a.rs; git commit -a --amend --no-edit",
    ];
    for fix in fixes {
        let sandbox = gated();
        sandbox.model.script([objection()]);
        let agent = conversation(&sandbox, "one");
        agent.prompt("Count.");
        sandbox.base("a.rs", "one\n");
        assert!(is_sent_back(&agent.stop().says("Off by one.")));
        shell(&sandbox, fix);
        assert_eq!(agent.stop().stdout, "", "{fix}");
        assert!(
            last_request(&sandbox).prompt().contains("Off by one."),
            "{fix}"
        );
    }
}

#[test]
fn a_rejected_commit_does_not_pass_by_being_reset_or_left_alone() {
    let sandbox = gated();
    sandbox.model.answer(|_| objection());
    let agent = conversation(&sandbox, "one");
    agent.prompt("Count.");
    sandbox.base("a.rs", "one\n");
    assert!(is_sent_back(&agent.stop()));
    sandbox.git(&["reset", "--quiet", "HEAD~"]);
    agent.stop().says("Off by one.");
    sandbox.pi_review(&["status"]).says("Off by one.");
}

#[test]
fn fetched_work_stays_somebody_elses_wherever_the_agent_puts_it() {
    for history in [
        "git pull; git switch -c side; git push origin side",
        "git fetch ../teammate main:theirs; git remote remove origin; git fetch .",
        "git pull --no-ff --no-rebase ../teammate main; git fetch .",
        "git fetch; git merge --no-ff --no-commit origin/main",
    ] {
        let sandbox = behind_a_teammate();
        let agent = conversation(&sandbox, "one");
        agent.prompt("Catch up.");
        shell(&sandbox, history);
        agent.stop();
        // Before git 2.38, a merge that is not committed is reviewed with all that it brings in.
        let is_whole = history.contains("--no-commit") && !sandbox.can_isolate_resolutions();
        assert_eq!(sandbox.calls(), usize::from(is_whole), "{history}");
    }
}

#[test]
fn a_credential_that_the_next_commit_takes_out_is_still_found() {
    let sandbox = gated();
    let agent = conversation(&sandbox, "one");
    agent.prompt("Log in.");
    sandbox.base(
        "a.rs",
        format!(
            "token = \"ghp_{}\"\n",
            "R8f3kQ9zLm2XvB7nT4cY6wHs1JdP5aGe0UiO"
        ),
    );
    sandbox.base("a.rs", "token = read_token()\n");
    assert!(is_sent_back(&agent.stop().says("a.rs:1")));
}

#[test]
fn a_commit_that_excludes_its_own_change_is_told_of_once() {
    let sandbox = gated();
    sandbox.base("private/plan.txt", "one\n");
    let agent = conversation(&sandbox, "one");
    agent.prompt("Hide the plan.");
    sandbox.stage(".pi-review.toml", "exclude = ['private/']\n");
    sandbox.base("private/plan.txt", "two\n");
    agent.stop().says("Split commit");
    agent.prompt("Thanks.");
    assert_eq!(agent.stop().stdout, "");
    assert_eq!(sandbox.calls(), 0);
}
