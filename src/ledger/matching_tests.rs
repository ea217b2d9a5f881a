use super::*;
use crate::ledger::{Actor, Sighting, Statement};
use crate::verdict::Severity;

fn finding(description: &'static str, line: u32, quote: &'static str) -> Finding {
    Finding {
        description: description.into(),
        file: Some("a.rs".into()),
        line: Some(line),
        quote: Some(quote.into()),
        ..Finding::default()
    }
}

fn identified(findings: Vec<Finding>, ledger: &Ledger, base: &str) -> Vec<Finding> {
    let (base, tree) = (TreeId::new(base), TreeId::new("tree"));
    identify(
        findings,
        ledger,
        ChangeOutline {
            base: &base,
            tree: &tree,
            renames: &[("a.rs".into(), "renamed.rs".into())],
        },
    )
}

/// A ledger that holds one finding, which came up in a change on the base "first".
fn ledger_with(finding: Finding) -> (Ledger, FindingId) {
    let mut ledger = Ledger::default();
    let finding = identified(vec![finding], &ledger, "first").remove(0);
    let seen = Sighting {
        base: TreeId::new("first"),
        ..Sighting::default()
    };
    ledger.report(&finding, true, seen);
    (ledger, finding.id)
}

fn dismissing(finding: Finding) -> (Ledger, FindingId) {
    let (mut ledger, id) = ledger_with(finding);
    ledger.dismiss(
        &id,
        Statement {
            by: Actor::default(),
            text: "No.".into(),
        },
    );
    (ledger, id)
}

fn stays_dismissed(ledger: &Ledger, finding: Finding, base: &str) -> bool {
    ledger.is_dismissed(&identified(vec![finding], ledger, base)[0].id)
}

#[test]
fn a_dismissal_follows_its_finding_when_moved_renamed_or_slightly_reworded() {
    let first = finding("Division by zero when the list is empty.", 3, "sum / len");
    let (ledger, _) = dismissing(first.clone());
    let reworded = finding("Division by zero on an empty input list.", 9, "  sum / len");
    let copied = Finding {
        file: Some("b.rs".into()),
        ..first.clone()
    };
    assert!(!stays_dismissed(&ledger, copied, "later"));
    let renamed = Finding {
        file: Some("renamed.rs".into()),
        ..first.clone()
    };
    let graver = Finding {
        severity: Severity::Critical,
        ..first
    };
    for again in [reworded, renamed, graver] {
        assert!(stays_dismissed(&ledger, again, "later"));
    }
}

#[test]
fn the_same_words_on_other_code_are_new_in_a_later_change() {
    let (ledger, _) = dismissing(finding("MD5 is broken.", 3, "md5(cache_key)"));
    let on_passwords = finding("MD5 is broken.", 9, "md5(password)");
    assert!(!stays_dismissed(&ledger, on_passwords.clone(), "later"));
    assert!(stays_dismissed(&ledger, on_passwords, "first"));
}

#[test]
fn a_dismissal_covers_no_other_fault() {
    let first = "SQL injection: the query is built by string concatenation.";
    let another = "SQL injection: the delete query is built by string concatenation.";
    let (ledger, _) = dismissing(finding(first, 1, "run(a + b)"));
    let graver = Finding {
        severity: Severity::Critical,
        ..finding(another, 1, "run(a + b)")
    };
    assert!(!stays_dismissed(
        &ledger,
        finding(another, 2, "run(c + d)"),
        "first"
    ));
    assert!(!stays_dismissed(&ledger, graver, "first"));

    let (ledger, _) = dismissing(finding("Crashes when users is empty.", 1, "x"));
    assert!(!stays_dismissed(
        &ledger,
        finding("Crashes when users is null.", 1, "x"),
        "first"
    ));
}

#[test]
fn a_named_id_holds_through_any_rewording_but_not_for_a_graver_or_distant_fault() {
    let (ledger, id) = dismissing(finding("MD5 is broken.", 3, "md5(key)"));
    let named = Finding {
        id,
        ..finding("Collisions are practical for this digest.", 4, "hash")
    };
    assert!(stays_dismissed(&ledger, named.clone(), "later"));
    let graver = Finding {
        severity: Severity::Critical,
        ..named.clone()
    };
    let elsewhere = Finding {
        file: Some("b.rs".into()),
        ..named
    };
    assert!(!stays_dismissed(&ledger, graver, "later"));
    assert!(!stays_dismissed(&ledger, elsewhere, "later"));
}

#[test]
fn a_language_without_spaces_is_compared_too() {
    let (ledger, _) = dismissing(finding("列表为空时会发生除以零的错误", 3, "sum / len"));
    let reworded = finding("当列表为空时会发生除以零的错误", 3, "sum / len");
    assert!(stays_dismissed(&ledger, reworded, "later"));
    assert!(!stays_dismissed(
        &ledger,
        finding("整数除法会丢失小数部分", 3, "sum / len"),
        "later"
    ));
}

#[test]
fn an_open_finding_keeps_its_id_when_reworded() {
    let (ledger, id) = ledger_with(finding(
        "Division by zero when the list is empty.",
        3,
        "s / n",
    ));
    let later = vec![
        finding("Integer division drops the fraction.", 3, "s / n"),
        finding("An empty list makes this divide by zero.", 9, "s / n"),
    ];
    let later = identified(later, &ledger, "first");
    assert!(later[0].id != id && !later[0].repeated);
    assert!(later[1].id == id && later[1].repeated);
}

#[test]
fn repeats_merge_but_two_faults_on_one_line_stay_two() {
    let findings = vec![
        finding(
            "src is not checked for path traversal.",
            1,
            "copy(src, dst)",
        ),
        finding(
            "dst is not checked for path traversal.",
            1,
            "copy(src, dst)",
        ),
        Finding {
            rejects: true,
            ..finding(
                "src is not checked for path traversal.",
                1,
                "copy(src, dst)",
            )
        },
        finding("src is not checked for path traversal.", 2, "remove(src)"),
    ];
    let findings = identified(findings, &Ledger::default(), "first");
    let rejects: Vec<bool> = findings.iter().map(|finding| finding.rejects).collect();
    assert_eq!(rejects, [true, false, false]);
    assert_ne!(findings[0].id, findings[2].id);
}

#[test]
fn an_agents_dismissal_does_not_hold_for_the_same_finding_when_it_is_critical() {
    let first = finding("Trusts the header.", 3, "user = header");
    let (mut ledger, id) = ledger_with(first.clone());
    let by = Actor {
        name: "pi".into(),
        is_agent: true,
    };
    ledger.dismiss(
        &id,
        Statement {
            by,
            text: "No.".into(),
        },
    );
    assert!(stays_dismissed(&ledger, first.clone(), "first"));
    assert!(!stays_dismissed(
        &ledger,
        Finding {
            severity: Severity::Critical,
            ..first
        },
        "first"
    ));
}

#[test]
fn a_copy_of_a_dismissed_line_is_new_and_a_bare_id_keeps_its_place() {
    let first = Finding {
        copies: 1,
        ..finding("MD5 is broken.", 3, "md5(text)")
    };
    let (ledger, id) = dismissing(first.clone());
    assert!(!stays_dismissed(
        &ledger,
        Finding {
            copies: 2,
            line: Some(40),
            ..first.clone()
        },
        "later"
    ));

    let (ledger, _) = ledger_with(first.clone());
    let bare = Finding {
        id,
        description: "It still stands.".into(),
        ..Finding::default()
    };
    let again = identified(vec![bare], &ledger, "later").remove(0);
    assert_eq!((again.place(), again.quote), (first.place(), first.quote));
}
