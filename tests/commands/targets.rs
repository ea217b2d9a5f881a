//! `pi-review review` on each kind of target.

use crate::harness::Sandbox;
use crate::samples::*;

#[test]
fn missing_history_is_an_error_that_names_its_cause() {
    let sandbox = branched();
    for target in [
        "nosuch",
        "main..nosuch",
        "nosuch...main",
        "main:README.md",
        ":/Intend",
    ] {
        sandbox
            .pi_review(&["review", target])
            .exits(2)
            .says("names no commit");
    }
    sandbox.git(&[
        "clone",
        "-q",
        "--depth=1",
        "--no-single-branch",
        &format!("file://{}", sandbox.repo.display()),
        "../shallow",
    ]);
    for target in ["HEAD", "HEAD~..HEAD", "origin/main...origin/topic"] {
        sandbox
            .at("../shallow")
            .pi_review(&["review", target])
            .exits(2)
            .says("shallow")
            .says("--unshallow");
    }
    sandbox
        .at(sandbox.root.join("tmp"))
        .pi_review(&["review"])
        .exits(2)
        .says("not a git repository");
    assert_eq!(sandbox.calls(), 0);
}

#[test]
fn patches_in_every_usual_form_show_the_same_diff() {
    let (sandbox, patch) = patched();
    let diff_of = |patch: &[u8]| {
        let json = sandbox
            .pi_review_with_input(&["review", "--patch", "-", "--dry-run", "--json"], patch)
            .exits(0)
            .json();
        let prompt = json["calls"][0]["prompt"].as_str().unwrap();
        let (_mark, rest) = prompt.split_once('\n').unwrap();
        rest.replace(
            "_new.txt (only the patch's lines are known)",
            "_new.txt (new)",
        )
    };
    let clean = diff_of(patch.as_bytes());
    let crlf = patch.replace('\n', "\r\n");
    let utf16: Vec<u8> = format!("\u{feff}{crlf}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();

    sandbox
        .run("sh", &["-c", "mkdir ../old ../new && cp *.rs ../old"])
        .exits(0);
    crate::harness::Run::with_input(sandbox.command("git").args(["apply", "--index"]), &patch)
        .exits(0);
    assert_eq!(
        diff_of(patch.as_bytes()),
        clean,
        "the patch is already staged"
    );
    sandbox.commit_unreviewed("Subject\n\n--- not a header");
    let mail = sandbox
        .run("git", &["format-patch", "-1", "--stdout"])
        .stdout;
    let plain = sandbox
        .run(
            "sh",
            &[
                "-c",
                "cp *.rs *.txt ../new && cd .. && LC_ALL=C diff -ruN old new",
            ],
        )
        .stdout;
    sandbox.git(&["reset", "-q", "--hard", "HEAD~"]);

    for form in [
        crlf.as_bytes(),
        &utf16,
        format!("\u{feff}{patch}").as_bytes(),
        patch.trim_end().as_bytes(),
        mail.as_bytes(),
        plain.as_bytes(),
    ] {
        assert_eq!(diff_of(form), clean, "{}", String::from_utf8_lossy(form));
    }
}

#[test]
fn a_patch_is_whole_without_its_last_line_end_whatever_its_last_line_is() {
    let sandbox = Sandbox::new();
    sandbox.base("menu.txt", b"caf\xe9\n");
    for (edit, shown) in [
        (r"printf 'caf\350\n' >menu.txt", "+caf"),
        ("echo >>menu.txt", "menu.txt"),
        (": >menu.txt", "-caf"),
        (r"printf 'tea\r\n' >>menu.txt", "+tea"),
        ("chmod +x menu.txt", "executable"),
        ("mv menu.txt card.txt", "card.txt"),
        ("touch empty.txt", "empty.txt"),
        (r"printf '\0\1' >logo.png", "logo.png (binary)"),
    ] {
        let script = format!(
            "{edit} && git add -A && patch=$(git diff --cached --binary) && git reset -q --hard \
             && printf %s \"$patch\" | pi-review review --patch - --dry-run"
        );
        sandbox.run("sh", &["-c", &script]).exits(0).says(shown);
    }
}

#[test]
fn a_patch_that_is_not_whole_is_an_error() {
    let (sandbox, patch) = patched();
    let cut_at = |words: &str| patch[..patch.find(words).unwrap()].to_string();
    let stray = format!("{patch}--- x\n+++ x\nnoise\n@@ -1 +1 @@\n-a\n+b\n");
    for broken in [
        cut_at(" let a_22"),
        cut_at("dité"),
        cut_at("@@ -17"),
        cut_at("--- a/a b"),
        cut_at("ew\ndiff"),
        stray,
        format!("{patch}\x1b[36m@@ -1 +1 @@\x1b[m\n"),
        format!("{patch}Submodule library 1234567..89abcde:\n  > Fix\n"),
        "words\n".into(),
        String::new(),
    ] {
        sandbox
            .pi_review_with_input(&["review", "--patch", "-"], &broken)
            .exits(2)
            .says("is not a whole patch");
    }
    assert_eq!(sandbox.calls(), 0);
}

#[test]
fn a_mails_own_words_are_not_read_as_a_patch() {
    let sandbox = approving();
    sandbox.base("a.txt", "- \nlast");
    sandbox.stage("a.txt", "last\n");
    sandbox.commit_unreviewed("Subject\n\nOnly in rare cases.\nSubmodule users too.\n@@ -1 +1 @@");
    let mail = sandbox
        .run("git", &["format-patch", "-2", "--stdout"])
        .stdout;
    sandbox
        .at(sandbox.root.join("elsewhere"))
        .pi_review_with_input(&["review", "--patch", "-"], mail)
        .exits(0);
    has(
        sandbox.last_request().prompt(),
        "=== a.txt (new)\n1 +last\n===",
    );
}

#[test]
fn a_rejection_of_a_range_can_be_dismissed_or_reset() {
    let sandbox = hooked(&[]);
    sandbox.git(&["switch", "-qc", "topic"]);
    rejected(&sandbox);
    sandbox.commit_unreviewed("Bypass");
    sandbox.git(&["switch", "-q", "main"]);
    let range = ["review", "main...topic"];
    sandbox
        .pi_review(&range)
        .exits(1)
        .says("the commits main...topic")
        .says("at no cost");
    sandbox.pi_review(&["reset"]).exits(0);
    sandbox.model.script([rejection()]);
    let printed = sandbox
        .pi_review(&range)
        .exits(1)
        .omits("at no cost")
        .text();
    sandbox
        .run(
            "sh",
            &["-c", &printed[printed.find("pi-review dismiss").unwrap()..]],
        )
        .exits(0);
    sandbox.pi_review(&range).exits(0).says("Reason: why");
    assert_eq!(sandbox.calls(), 2);
}

#[test]
fn real_pre_commit_hands_over_its_range() {
    let sandbox = branched();
    sandbox.base(".pre-commit-config.yaml", LOCAL_HOOK);
    sandbox.model.script([rejection()]);
    sandbox
        .run(
            "pre-commit",
            &["run", "--from-ref", "main", "--to-ref", "topic"],
        )
        .exits(1)
        .says(FAULT);
    has(sandbox.last_request().prompt(), "=== two.txt (new)");
}

#[test]
fn a_patch_cannot_draw_protected_content_from_the_index() {
    let sandbox = approving();
    sandbox.base(".pi-review.toml", "exclude = [\"private/\"]\n");
    sandbox.base("private/plan.txt", "merger\n");
    sandbox.base(".env", "PLAN=merger\n");
    sandbox.base("open.txt", "harmless\n");
    for (link, target) in [("link", ".env"), ("folder", "private")] {
        std::os::unix::fs::symlink(target, sandbox.current.join(link)).unwrap();
        sandbox.git(&["add", link]);
    }
    let patch = |verb: &str, from: &str, to: &str| {
        format!(
            "diff --git a/{from} b/{to}\nsimilarity index 100%\n{verb} from {from}\n{verb} to {to}\n"
        )
    };
    let dry_run = |patch: String| {
        sandbox.pi_review_with_input(&["review", "--patch", "-", "--dry-run"], patch)
    };
    for path in ["link", "folder/plan.txt", "./x/../private/plan.txt"] {
        let run = dry_run(patch("copy", path, "out.txt"));
        assert!(!run.stdout.contains("merger"), "{path}: {}", run.stdout);
        run.exits(0);
    }
    for path in [".env", "private/plan.txt"] {
        for verb in ["copy", "rename"] {
            let run = sandbox
                .pi_review_with_input(&["review", "--patch", "-"], patch(verb, path, "out.txt"));
            run.exits(2).says(path).says("--no-renames");
        }
    }
    let to_script = patch("copy", ".env", "env-backup");
    sandbox
        .pi_review_with_input(&["review", "--patch", "-"], to_script)
        .exits(2)
        .says("--no-renames");
    assert_eq!(sandbox.calls(), 0);
    dry_run(patch("copy", "open.txt", "out.txt"))
        .exits(0)
        .says("+harmless");
    dry_run(patch("rename", "private/plan.txt", "private/old.txt"))
        .exits(0)
        .says("nothing to review");
    dry_run(patch("copy", ".env", ".env.local"))
        .exits(0)
        .says("PLAN=[masked:");
}
