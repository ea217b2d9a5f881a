//! Which uncommitted changes a turn's review holds.

use super::*;

#[test]
fn a_turn_holds_the_agents_work_and_nothing_private() {
    let sandbox = gated();
    sandbox.base(".gitignore", "local/\n");
    sandbox.write("README.md", "# Sample\nthe user's line\n");
    for name in ["notes.txt", "diary.txt", "staged.txt", "local/keys.txt"] {
        sandbox.write(name, "PRIVATE\n");
    }
    let index = std::fs::read(sandbox.path(".git/index")).unwrap();

    let agent = conversation(&sandbox, "one");
    agent.prompt("Only look around.");
    assert_eq!(agent.stop().stdout, "");
    assert_eq!(sandbox.calls(), 0);
    assert_eq!(std::fs::read(sandbox.path(".git/index")).unwrap(), index);

    agent.prompt("Add a greeting.");
    sandbox.write("README.md", "# Sample\nthe user's line\nthe agent's line\n");
    sandbox.write("new dir/é.rs", "greet();\n");
    sandbox.write("notes.txt", "PRIVATE\nmore\n");
    sandbox.write(".gitignore", "");
    std::fs::rename(sandbox.path("diary.txt"), sandbox.path("moved.txt")).unwrap();
    sandbox.git(&["add", "staged.txt"]);
    let search = Reply::call("grep", json!({"pattern": "PRIV.TE|greet"}));
    sandbox.model.script([search]);
    agent.stop().says("notes.txt");

    let lines = ["the user's line", "the agent's line", "greet();"];
    assert_eq!(added(&sandbox, &lines), lines[1..]);
    let request = last_request(&sandbox);
    assert!(request.prompt().contains("Add a greeting."));
    assert!(request.tool_results()[0].contains("greet();"));
    for absent in ["PRIVATE", "Only look around.", "unfinished"] {
        assert!(!request.body.contains(absent), "{absent}");
    }
}

#[test]
fn private_files_stay_private_when_they_are_moved_or_stashed() {
    let sandbox = gated();
    sandbox.base(".gitignore", "/src/local.txt\n/keys/\n");
    sandbox.base("src/a.rs", "tracked\n");
    sandbox.base("b.rs", "also tracked\n");
    for name in ["src/local.txt", "keys/one.txt", "notes.txt"] {
        sandbox.write(name, "PRIVATE\n");
        sandbox.run("touch", &["-t", "202001010000", name]).exits(0);
    }
    let agent = conversation(&sandbox, "one");
    for commands in [
        "git stash --quiet --include-untracked; echo one >> b.rs",
        "git stash pop --quiet; echo two >> b.rs",
        "git mv src lib; mv keys/one.txt .; touch -t 202001010000 b.rs; mv b.rs c.rs",
        "git add --all; echo three >> c.rs",
    ] {
        agent.prompt("Tidy up.");
        sandbox.run("sh", &["-ec", commands]).exits(0);
        agent.stop();
    }
    assert_eq!(added(&sandbox, &["two", "three"]), ["three"]);
    assert!(!sandbox.sent().contains("PRIVATE"));
}

#[test]
fn turns_chain_into_a_free_commit_unless_the_user_adds_to_it() {
    let sandbox = gated();
    sandbox.hooks(&[]);
    let agent = conversation(&sandbox, "one");
    for content in ["one\n", "one\ntwo\n"] {
        agent.prompt("Go on.");
        sandbox.write("a.rs", content);
        agent.stop();
    }
    assert_eq!(added(&sandbox, &["one", "two"]), ["two"]);
    sandbox.git(&["add", "--all"]);
    sandbox.commit(&[]).exits(0);
    assert_eq!(sandbox.calls(), 2);

    sandbox.write("a.rs", "one\ntwo\nthe user's\n");
    agent.prompt("Go on.");
    sandbox.write("b.rs", "three\n");
    agent.stop();
    sandbox.git(&["add", "--all"]);
    sandbox.commit(&[]).exits(0);
    assert_eq!(sandbox.calls(), 4);
    assert_eq!(added(&sandbox, &["the user's"]), ["the user's"]);
}

#[test]
fn interrupted_work_carries_over_without_what_the_user_did_meanwhile() {
    let sandbox = gated();
    let agent = conversation(&sandbox, "one");
    agent.prompt("Write the parser.");
    sandbox.write("parser.rs", "parse();\n");
    agent.interrupt();
    sandbox.write("README.md", "# Sample\nthe user's\n");
    sandbox.write("notes.txt", "PRIVATE\n");

    agent.prompt("Carry on.");
    agent.stop();
    let lines = ["parse();", "the user's", "PRIVATE"];
    assert_eq!(added(&sandbox, &lines), ["parse();"]);
    let prompt = last_request(&sandbox).prompt();
    assert!(prompt.contains("Write the parser.") && prompt.contains("Carry on."));

    agent.prompt("The end of this turn is never seen.");
    sandbox.pi_review(&["gate", "off"]).exits(0);
    sandbox.write("diary.txt", "PRIVATE\n");
    agent.interrupt();
    sandbox.pi_review(&["gate", "on", "--per", "turn"]).exits(0);
    agent.prompt("Only look around.");
    agent.stop();
    assert_eq!(sandbox.calls(), 1);
}

#[test]
fn two_sessions_each_answer_for_their_own_files_in_every_checkout() {
    let sandbox = gated();
    sandbox.hooks(&[]);
    sandbox.git(&["worktree", "add", "--quiet", "../linked"]);
    let (one, two) = (conversation(&sandbox, "one"), conversation(&sandbox, "two"));
    one.prompt("First task.");
    two.prompt("Second task.");
    one.write_with_tool("a.rs", "by one\n");
    two.write_with_tool("b.rs", "by two\n");
    let lines = ["by one", "by two", "linked"];
    one.stop();
    assert_eq!(added(&sandbox, &lines), ["by one"]);
    two.stop();
    assert_eq!(added(&sandbox, &lines), ["by two"]);
    sandbox.git(&["add", "--all"]);
    sandbox.commit(&[]).exits(0);
    assert_eq!(sandbox.calls(), 2);

    one.prompt("Now over there.");
    one.write_with_tool("../linked/c.rs", "linked\n");
    one.write_with_tool("../outside.txt", "outside\n");
    one.stop().says("outside.txt");
    assert_eq!(added(&sandbox, &lines), ["linked"]);
}

#[test]
fn a_failed_review_is_reported_and_its_work_goes_into_the_next() {
    let sandbox = gated();
    sandbox.model.script([Reply::error(401, "bad key")]);
    let agent = conversation(&sandbox, "one");
    agent.prompt("Count.");
    sandbox.write("a.rs", "one\n");
    assert!(!is_sent_back(
        &agent.stop().says("not reviewed").says("bad key")
    ));
    agent.prompt("Go on.");
    sandbox.write("b.rs", "two\n");
    agent.stop();
    assert_eq!(added(&sandbox, &["one", "two"]), ["one", "two"]);
}

#[test]
fn a_snapshot_is_what_git_would_commit_whatever_happens_to_the_files() {
    let sandbox = Sandbox::empty(&["--object-format=sha256"]);
    sandbox.pi_review(&["gate", "on", "--per", "turn"]).exits(0);
    sandbox.model.answer(|_| Reply::go());
    sandbox.hooks(&[]);
    sandbox.git(&["config", "core.autocrlf", "input"]);
    let subfolder = sandbox.at("sub");
    let agent = conversation(&subfolder, "one");
    // macOS takes only names in UTF-8.
    let accent = if cfg!(target_os = "macos") {
        "é"
    } else {
        r"\351"
    };
    let shell = sandbox.env("ACCENT", accent);
    let scripts = [
        r#"mkdir folder; echo 1 >folder/a; echo 2 >file; echo 3 >gone; echo 4 >users
           printf 'a\r\n' >crlf; echo 5 >"$(printf "caf$ACCENT\nx")"; echo 6 >-dash; echo 7 >old"#,
        r#"rm -r folder file gone; echo 8 >folder; mkdir file; echo 9 >file/a; mv old new
           ln -s nowhere link; chmod +x crlf; echo 10 >>caf*x; printf '\0\1' >binary"#,
    ];
    for (turn, script) in scripts.into_iter().enumerate() {
        // The user's own edit is in the step's base, and stays out of the commit.
        if turn > 0 {
            sandbox.write("users", "edited by the user\n");
        }
        agent.prompt("Shuffle the files.");
        shell.run("bash", &["-ec", script]).exits(0);
        assert_eq!(agent.stop().stdout, "");
        sandbox.git(&["add", "--all"]);
        if turn > 0 {
            sandbox.git(&["restore", "--staged", "users"]);
        }
        sandbox.commit(&[]).exits(0);
        assert_eq!(sandbox.calls(), turn + 1);
    }
}

#[test]
fn private_files_stay_unsent_whatever_the_agent_does_with_the_index_and_the_stash() {
    let histories: [&[&str]; 16] = [
        &["cp data/rows.csv sample.csv; mv data/more.csv ."],
        &["cp data/rows.csv sample.csv; mv data/more.csv .; git add *.csv; git commit -qm Data"],
        &["mv notes.txt ..", "true", "cp ../notes.txt back.txt"],
        &[
            "mv .env.txt ..",
            "cp ../.env.txt tracked.txt; git commit -qam Back",
        ],
        &["mv notes.txt tracked.txt; git commit -qam Move"],
        &["git update-index --no-skip-worktree local.txt; git commit -qam Local"],
        &["mv .env.txt moved.txt; cp moved.txt copy.txt"],
        &["mv notes.txt tracked.txt"],
        &[
            "git add --all; git commit -qm All",
            "git rm -q --cached notes.txt; git commit -qm Undo",
        ],
        &["git add --all; git commit -qm All", "git reset -q HEAD~"],
        &["cd ../linked; git add --all; git commit -qm All; cd -"],
        &["git update-index --no-skip-worktree local.txt; echo more >> local.txt"],
        &[
            "git add notes.txt; git stash --quiet",
            "git stash pop --quiet",
        ],
        &["git add notes.txt; git mv notes.txt n.txt; git stash --quiet; git stash pop --quiet"],
        &[
            "git add --force .env.txt notes.txt; git commit --quiet --message Add; echo more >> notes.txt",
        ],
        &["cp notes.txt copy.txt; git add copy.txt; git commit --quiet --message Copy"],
    ];
    for turns in histories {
        let sandbox = gated();
        sandbox.base(".gitignore", ".env.txt\ndata/\n");
        sandbox.write("data/rows.csv", "PRIVATE rows\n");
        sandbox.write("data/more.csv", "PRIVATE, more rows\n");
        sandbox.write("notes.txt", "PRIVATE notes\n");
        sandbox.write(".env.txt", "PRIVATE and ignored\n");
        shell(
            &sandbox,
            "echo 1 > tracked.txt; echo 2 > local.txt; git add tracked.txt local.txt; git commit -qm Two
             git update-index --skip-worktree local.txt; echo PRIVATE here >> local.txt
             git worktree add -q ../linked; echo PRIVATE there > ../linked/other.txt",
        );
        let agent = conversation(&sandbox, "one");
        for commands in turns {
            agent.prompt("Tidy up.");
            shell(&sandbox, &format!("{commands}; echo work >> README.md"));
            let search = Reply::call("grep", json!({"pattern": "PRIV.TE"}));
            sandbox.model.script([search]);
            agent.stop();
        }
        assert_eq!(added(&sandbox, &["work"]), ["work"], "{turns:?}");
        assert!(!sandbox.sent().contains("PRIVATE"), "{turns:?}");
    }
}

#[test]
fn private_files_stay_unsent_in_a_repository_that_the_agent_makes_around_them() {
    let commit = "git -c user.name=A -c user.email=a@example.com commit -qm All";
    for commands in [
        "git init -q; git add --all".to_owned(),
        format!("git init -q; git add --all; {commit}"),
    ] {
        for edits_at_once in [false, true] {
            let sandbox = gated();
            let plain = sandbox.at(sandbox.root.join("plain"));
            plain.write("notes.txt", "PRIVATE\n");
            let search = Reply::call("grep", json!({"pattern": "PRIV.TE"}));
            sandbox.model.script([search]);
            let agent = conversation(&plain, "one");
            agent.prompt("Start a project.");
            shell(&plain, &commands);
            if !edits_at_once {
                agent.stop();
                agent.prompt("Go on.");
            }
            agent.write_with_tool("../plain/a.rs", "work\n");
            agent.stop();
            assert_eq!(added(&sandbox, &["work"]), ["work"], "{commands}");
            assert!(!sandbox.sent().contains("PRIVATE"), "{commands}");
        }
    }
}

#[test]
fn a_turn_keeps_to_the_exclusions_that_it_began_with() {
    let committed = "git commit -qam Exclude";
    for (setup, away, back) in [
        (committed, "git switch -q old", "true"),
        (
            committed,
            "git switch -q old",
            "git commit -qam Work; git switch -q -",
        ),
        ("true", "git stash -q", "true"),
    ] {
        for file in ["README.md", "private/plan.txt"] {
            let sandbox = gated();
            sandbox.base(".pi-review.toml", "");
            sandbox.base("private/plan.txt", "PRIVATE\n");
            sandbox.git(&["branch", "old"]);
            sandbox.write(".pi-review.toml", "exclude = ['private/']\n");
            shell(&sandbox, setup);
            let search = Reply::call("grep", json!({"pattern": "PRIV.TE"}));
            sandbox.model.script([search]);

            let agent = conversation(&sandbox, "one");
            agent.prompt("Work over there.");
            shell(&sandbox, &format!("{away}; echo work >> {file}; {back}"));
            let ending = agent.stop();
            if file == "README.md" {
                assert_eq!(added(&sandbox, &["work"]), ["work"], "{away}");
            } else {
                ending.says("excludes private/plan.txt");
                agent.prompt("Go on.");
                shell(&sandbox, &format!("echo more >> {file}"));
                agent.stop().says("excludes private/plan.txt");
            }
            assert!(!sandbox.sent().contains("PRIVATE"), "{away}; {back}");
        }
    }
}

#[test]
fn an_exclusion_that_the_user_takes_back_no_longer_holds_up_the_agents_work() {
    let sandbox = gated();
    sandbox.base("private/plan.txt", "plan\n");
    sandbox.write(".pi-review.toml", "exclude = ['private/']\n");
    let agent = conversation(&sandbox, "one");
    agent.prompt("Work.");
    shell(&sandbox, "echo work >> private/plan.txt");
    agent.stop().says("excludes private/plan.txt");
    shell(&sandbox, "rm .pi-review.toml");
    agent.prompt("Go on.");
    sandbox.write("a.rs", "more\n");
    agent.stop();
    assert_eq!(added(&sandbox, &["work"]), ["work"]);
}

#[test]
fn a_turn_runs_until_its_background_work_has_ended() {
    let sandbox = gated();
    let agent = conversation(&sandbox, "one");
    let stop_beside = |kind: &str| {
        let mut payload = agent.payload("Stop");
        payload["background_tasks"] = json!([{"type": kind, "status": "running"}]);
        gate(&sandbox, &payload)
    };
    for (calls, kind) in [(0, "workflow"), (2, "shell")] {
        agent.prompt("Start it.");
        sandbox.write(format!("{kind}-early.rs"), "early\n");
        stop_beside(kind);
        assert_eq!(sandbox.calls(), calls, "{kind}");
        sandbox.write(format!("{kind}-late.rs"), "late\n");
        agent.prompt("<task-notification>");
        agent.stop();
        assert_eq!(added(&sandbox, &["late"]), ["late"], "{kind}");
    }

    // Beside a server that never ends, nobody can tell whose a change is.
    agent.prompt("Start the server.");
    stop_beside("shell");
    sandbox.write("README.md", "# Sample\nunclear\n");
    sandbox.write("notes.txt", "PRIVATE\n");
    agent.prompt("Go on.");
    agent.stop().says("notes.txt");
    assert_eq!(added(&sandbox, &["unclear", "PRIVATE"]), ["unclear"]);
}

#[test]
fn an_error_in_a_hook_forgets_no_work() {
    let sandbox = gated();
    let agent = conversation(&sandbox, "one");
    agent.prompt("Count.");
    sandbox.base("a.rs", "committed\n");
    sandbox.write("README.md", "# Sample\nuncommitted\n");
    let index = std::fs::read(sandbox.path(".git/index")).unwrap();
    sandbox.write(".git/index", "damaged");
    agent.stop().says("not reviewed");
    sandbox.write(".git/index", index);
    agent.interrupt();

    agent.prompt("Go on.");
    agent.stop();
    assert_eq!(ever_added(&sandbox, &["committed", "uncommitted"]).len(), 2);
}

#[test]
fn work_is_still_reviewed_after_git_has_pruned_the_snapshot() {
    let sandbox = gated();
    sandbox.base("a.rs", "zero\n");
    sandbox.write("a.rs", "the user's too\n");
    sandbox.write("README.md", "# Sample\nthe user's\n");
    let agent = conversation(&sandbox, "one");
    agent.prompt("Clean up.");
    shell(&sandbox, "echo work >> README.md; git prune --expire=now");
    assert_eq!(agent.stop().stdout, "");
    assert_eq!(added(&sandbox, &["work"]), ["work"]);
}

#[test]
fn the_user_is_told_of_work_that_no_review_can_see() {
    for (commands, words) in [
        ("echo work >> README.md; git stash", "in the stash"),
        (
            "git update-index --assume-unchanged README.md; echo work >> README.md",
            "README.md",
        ),
    ] {
        let sandbox = gated();
        let agent = conversation(&sandbox, "one");
        agent.prompt("Work.");
        shell(&sandbox, commands);
        agent.stop().says(words);
        agent.prompt("Thanks.");
        assert_eq!(agent.stop().stdout, "");
    }
}

#[test]
fn work_in_a_checkout_that_the_agent_comes_to_in_mid_turn_is_reviewed() {
    for (arrival, uses_tool) in [
        ("git worktree add -q ../there", true),
        ("git worktree add -q ../there", false),
        ("git clone -q . ../there", true),
    ] {
        let sandbox = gated();
        sandbox.write("notes.txt", "PRIVATE\n");
        conversation(&sandbox, "one").prompt("Work over there.");
        shell(&sandbox, arrival);
        let there = sandbox.at("../there");
        shell(
            &there,
            "echo committed > a.rs; git add a.rs; git commit -qm Add
             echo edited >> README.md; echo created > b.rs",
        );
        if arrival.contains("worktree") {
            shell(&there, "cp ../repo/notes.txt .");
        }
        let agent = conversation(&there, "one");
        if uses_tool {
            agent.write_with_tool("c.rs", "written\n");
        }
        agent.stop();
        let lines = ["committed", "edited", "created"];
        assert_eq!(ever_added(&sandbox, &lines), lines, "{arrival}");
        assert_eq!(sandbox.calls(), 2, "{arrival}");
        assert!(!sandbox.sent().contains("PRIVATE"), "{arrival}");
    }
}

#[test]
fn a_turn_is_reviewed_although_the_agent_has_renamed_its_folder() {
    let sandbox = gated();
    sandbox.base("old/a.rs", "one\n");
    let inside = sandbox.at("old");
    let agent = conversation(&inside, "one");
    agent.prompt("Rename this.");
    shell(&sandbox, "git mv old new; echo work >> README.md");
    gate(&sandbox, &agent.payload("Stop"));
    assert_eq!(added(&sandbox, &["work"]), ["work"]);
}

#[test]
fn a_committed_private_file_stays_private_in_a_new_worktree() {
    let sandbox = gated();
    sandbox.write("notes.txt", "PRIVATE\n");
    let agent = conversation(&sandbox, "one");
    agent.prompt("Commit.");
    shell(&sandbox, "git add --all; git commit -qm All");
    agent.stop().says("notes.txt");

    sandbox.git(&["worktree", "add", "--quiet", "../linked"]);
    let linked = sandbox.at("../linked");
    let other = conversation(&linked, "two");
    other.prompt("Work.");
    linked.write("a.rs", "work\n");
    let search = Reply::call("grep", json!({"pattern": "PRIV.TE"}));
    sandbox.model.script([search]);
    other.stop();
    assert_eq!(added(&sandbox, &["work"]), ["work"]);
    assert!(!sandbox.sent().contains("PRIVATE"));
}

#[test]
fn an_exclusion_that_the_agent_has_stashed_holds_in_the_next_turn() {
    let sandbox = gated();
    sandbox.base("private/plan.txt", "PRIVATE\n");
    sandbox.write(".pi-review.toml", "exclude = ['private/']\n");
    let search = Reply::call("grep", json!({"pattern": "PRIV.TE"}));
    sandbox.model.script([search]);
    let agent = conversation(&sandbox, "one");
    for commands in ["git stash -qu", "echo work >> README.md"] {
        agent.prompt("Work.");
        shell(&sandbox, commands);
        agent.stop();
    }
    assert_eq!(added(&sandbox, &["work"]), ["work"]);
    assert!(!sandbox.sent().contains("PRIVATE"));
}

#[test]
fn a_committed_private_file_is_like_any_other_once_the_commit_hook_has_sent_it() {
    let sandbox = gated();
    sandbox.hooks(&[]);
    sandbox.write("a.rs", "the user's\n");
    let agent = conversation(&sandbox, "one");
    for commands in ["git add --all; git commit -m Add", "echo work >> a.rs"] {
        agent.prompt("Work.");
        shell(&sandbox, commands);
        agent.stop();
    }
    assert_eq!(added(&sandbox, &["work"]), ["work"]);
}
