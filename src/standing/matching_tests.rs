use super::*;
use crate::record::Statement;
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

fn critical(finding: Finding) -> Finding {
    Finding {
        severity: Severity::Critical,
        ..finding
    }
}

fn open(finding: Finding) -> Thread {
    let finding = identify(vec![finding], &[], &HashSet::new()).remove(0);
    Thread {
        finding,
        ..Thread::default()
    }
}

fn dismissed(finding: Finding, is_agent: bool) -> Thread {
    let mut thread = open(finding);
    thread.statements.push(Statement {
        act: Act::Dismissed,
        by: Actor {
            name: "somebody".into(),
            is_agent,
        },
        text: "No.".into(),
        time: jiff::Timestamp::UNIX_EPOCH,
    });
    thread
}

fn identified(findings: Vec<Finding>, thread: &Thread, is_replied_to: bool) -> Vec<Finding> {
    let known = Known {
        thread,
        lines: Lines::Same,
        is_replied_to,
    };
    identify(findings, &[known], &HashSet::from([&thread.finding.id]))
}

fn is_known(thread: &Thread, finding: Finding) -> bool {
    identified(vec![finding], thread, false)[0].id == thread.finding.id
}

#[test]
fn a_dismissal_holds_for_the_same_point_on_the_same_line_alone() {
    let first = finding("Division by zero when the list is empty.", 3, "sum / len");
    let thread = dismissed(first.clone(), false);
    assert!(is_known(
        &thread,
        finding("Division by zero on an empty input list.", 3, "sum / len")
    ));
    assert!(is_known(&thread, critical(first.clone())));
    assert!(!is_known(
        &thread,
        Finding {
            file: Some("b.rs".into()),
            ..first.clone()
        }
    ));
    assert!(!is_known(
        &thread,
        Finding {
            line: Some(40),
            ..first
        }
    ));
    assert!(!is_known(
        &thread,
        finding("The sum can overflow.", 3, "sum / len")
    ));

    let thread = dismissed(finding("Crashes when users is empty.", 1, "x"), false);
    assert!(!is_known(
        &thread,
        finding("Crashes when users is null.", 1, "x")
    ));
}

#[test]
fn a_named_id_holds_through_any_rewording_but_not_for_a_graver_or_distant_fault() {
    let thread = dismissed(finding("MD5 is broken.", 3, "md5(key)"), false);
    let named = Finding {
        id: thread.finding.id.clone(),
        ..finding("Collisions are practical for this digest.", 3, "md5(key)")
    };
    assert!(is_known(&thread, named.clone()));
    assert!(!is_known(&thread, critical(named.clone())));
    assert!(!is_known(
        &thread,
        Finding {
            file: Some("b.rs".into()),
            ..named
        }
    ));
}

#[test]
fn a_language_without_spaces_is_compared_too() {
    let thread = dismissed(
        finding("列表为空时会发生除以零的错误", 3, "sum / len"),
        false,
    );
    assert!(is_known(
        &thread,
        finding("当列表为空时会发生除以零的错误", 3, "sum / len")
    ));
    assert!(!is_known(
        &thread,
        finding("整数除法会丢失小数部分", 3, "sum / len")
    ));
}

#[test]
fn an_open_finding_keeps_its_id_when_reworded() {
    let thread = open(finding(
        "Division by zero when the list is empty.",
        3,
        "s / n",
    ));
    assert!(is_known(
        &thread,
        finding("An empty list makes this divide by zero.", 3, "s / n")
    ));
    let other = finding("The fraction is dropped.", 3, "s / n");
    assert!(!is_known(&thread, other.clone()));
    let after_reply = identified(vec![other], &thread, true);
    assert_eq!(after_reply[0].id, thread.finding.id);
}

#[test]
fn repeats_merge_but_two_faults_on_one_line_stay_two() {
    let source = finding(
        "src is not checked for path traversal.",
        1,
        "copy(src, dst)",
    );
    let findings = vec![
        source.clone(),
        finding(
            "dst is not checked for path traversal.",
            1,
            "copy(src, dst)",
        ),
        Finding {
            rejects: true,
            ..finding(
                "Path traversal is possible through src.",
                1,
                "copy(src, dst)",
            )
        },
        Finding {
            line: Some(2),
            ..source
        },
    ];
    let findings = identify(findings, &[], &HashSet::new());
    let rejects: Vec<bool> = findings.iter().map(|finding| finding.rejects).collect();
    assert_eq!(rejects, [true, false, false]);
    assert_ne!(findings[0].id, findings[2].id);
}

#[test]
fn an_agents_dismissal_does_not_hold_for_the_same_finding_when_it_is_critical() {
    let first = finding("Trusts the header.", 3, "user = header");
    let thread = dismissed(first.clone(), true);
    assert!(is_known(&thread, first.clone()));
    assert!(!is_known(&thread, critical(first)));
}

#[test]
fn a_bare_id_keeps_its_place() {
    let thread = open(finding("MD5 is broken.", 3, "md5(text)"));
    let bare = Finding {
        id: thread.finding.id.clone(),
        description: "It still stands.".into(),
        ..Finding::default()
    };
    let again = identified(vec![bare], &thread, false).remove(0);
    assert_eq!(
        (again.place(), again.quote),
        (thread.finding.place(), thread.finding.quote)
    );
}
