//! When two findings are one, and the ids that follow from that.

use std::collections::HashSet;

use crate::base::ids;
use crate::base::ids::FindingId;
use crate::verdict::{Author, Finding};

/// The share of words that two descriptions of the same code need in common: to keep an id, and to stay dismissed.
const ALIKE_FOR_ID: f64 = 0.3;
const ALIKE_FOR_DISMISSAL: f64 = 0.6;

const FILLER: [&str; 24] = [
    "a", "an", "and", "are", "as", "be", "by", "can", "for", "if", "in", "is", "it", "of", "on",
    "or", "so", "that", "the", "this", "to", "when", "will", "with",
];

/// Whether a finding carries on an open one. Only its id and its label depend on this.
pub fn continues(open: &Finding, finding: &Finding) -> bool {
    are_alike(open, finding, ALIKE_FOR_ID)
}

/// Whether a dismissal holds for a finding. A mistake here lets a fault through, so other words must be close,
/// and must not make it graver.
pub fn covers(dismissed: &Finding, finding: &Finding) -> bool {
    // A person means each comment anew.
    finding.author != Author::Person
        && are_alike(
            dismissed,
            finding,
            if finding.severity < dismissed.severity {
                1.0
            } else {
                ALIKE_FOR_DISMISSAL
            },
        )
}

/// The same words in the same file, or close ones on the same code. Line numbers play no part, since code moves.
fn are_alike(a: &Finding, b: &Finding, close: f64) -> bool {
    // One credential reads like any other.
    if a.author != Author::Model || b.author != Author::Model {
        return a.author == b.author && a.id == b.id;
    }
    let same_code =
        a.quote.is_some() && a.quote.as_deref().map(str::trim) == b.quote.as_deref().map(str::trim);
    let needed = match (a.file == b.file, same_code) {
        (true, true) => close,
        (false, false) => return false,
        _ => 1.0,
    };
    a.description == b.description || likeness(&a.description, &b.description) >= needed
}

fn likeness(a: &str, b: &str) -> f64 {
    let (a, b) = (a.to_lowercase(), b.to_lowercase());
    let (a, b) = (words(&a), words(&b));
    a.intersection(&b).count() as f64 / a.union(&b).count().max(1) as f64
}

fn words(text: &str) -> HashSet<&str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty() && !FILLER.contains(word))
        .collect()
}

/// Sorts by severity, drops duplicates, and gives each finding the id that it had before or a new one.
pub fn identify(findings: &mut Vec<Finding>, open: &[Finding], dismissed: &[Finding]) {
    findings.sort_by_key(|finding| finding.severity);
    let mut distinct: Vec<Finding> = Vec::new();
    let mut taken: HashSet<FindingId> = HashSet::new();
    for mut finding in findings.drain(..) {
        if finding.author != Author::Scanner {
            finding.id = id(&finding, 0);
        }
        let is_twin = |kept: &&mut Finding| {
            kept.line == finding.line && kept.file == finding.file && are_alike(kept, &finding, 1.0)
        };
        if finding.author == Author::Model
            && let Some(twin) = distinct.iter_mut().find(is_twin)
        {
            twin.rejects |= finding.rejects;
            continue;
        }
        let known = || open.iter().chain(dismissed);
        let candidates = dismissed
            .iter()
            .filter(|old| covers(old, &finding))
            .chain(open.iter().filter(|old| continues(old, &finding)));
        let candidates = candidates.filter(|old| !taken.contains(&old.id));
        let earlier = candidates.min_by_key(|old| {
            (
                old.description != finding.description,
                old.quote != finding.quote,
                old.line.unwrap_or(0).abs_diff(finding.line.unwrap_or(0)),
            )
        });
        finding.repeated = earlier.is_some();
        let is_free = |id: &FindingId| !taken.contains(id) && known().all(|old| old.id != *id);
        let unused = || {
            std::iter::once(finding.id.clone())
                .chain((1..).map(|salt| id(&finding, salt)))
                .find(is_free)
        };
        finding.id = earlier
            .map(|old| old.id.clone())
            .or_else(unused)
            .expect("the salts do not run out");
        taken.insert(finding.id.clone());
        distinct.push(finding);
    }
    *findings = distinct;
}

fn id(finding: &Finding, salt: u32) -> FindingId {
    let file = finding.file.as_deref().unwrap_or_default();
    FindingId::new(ids::short(
        &ids::digest([file, &finding.description, &salt.to_string()]),
        6,
    ))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::masked::Masked;
    use crate::verdict::Severity;

    fn finding(description: &str, line: u32, quote: &str) -> Finding {
        Finding {
            description: Masked::line(description),
            file: Some("a.rs".into()),
            line: Some(line),
            quote: Some(Masked::line(quote)),
            ..Finding::default()
        }
    }

    #[test]
    fn a_dismissal_follows_its_finding_when_moved_renamed_or_slightly_reworded() {
        let first = finding("Division by zero when the list is empty.", 3, "sum / len");
        assert!(covers(
            &first,
            &finding("When the list is empty: division by zero!", 9, "other")
        ));
        assert!(covers(
            &first,
            &finding("Division by zero on an empty input list.", 9, "  sum / len")
        ));
        assert!(covers(
            &first,
            &Finding {
                file: Some("b.rs".into()),
                ..first.clone()
            }
        ));
        assert!(covers(
            &first,
            &Finding {
                severity: Severity::Critical,
                ..first.clone()
            }
        ));
    }

    #[test]
    fn a_dismissal_covers_no_other_fault() {
        let first = finding(
            "SQL injection: the query is built by string concatenation.",
            1,
            "run(a + b)",
        );
        let another = "SQL injection: the delete query is built by string concatenation.";
        assert!(!covers(&first, &finding(another, 2, "run(c + d)")));
        assert!(!covers(
            &first,
            &Finding {
                severity: Severity::Critical,
                ..finding(another, 1, "run(a + b)")
            }
        ));
        assert!(!covers(
            &finding("Crashes when users is empty.", 1, "x"),
            &finding("Crashes when users is null.", 1, "x")
        ));
    }

    #[test]
    fn an_open_finding_keeps_its_id_when_reworded() {
        let first = finding("Division by zero when the list is empty.", 3, "sum / len");
        assert!(continues(
            &first,
            &finding("An empty list makes this divide by zero.", 9, "sum / len")
        ));
        assert!(!continues(
            &first,
            &finding("Integer division drops the fraction.", 3, "sum / len")
        ));
    }

    #[test]
    fn two_faults_on_one_line_stay_two() {
        let mut findings = ["src", "dst"]
            .map(|name| {
                finding(
                    &format!("{name} is not checked for path traversal."),
                    1,
                    "copy(src, dst)",
                )
            })
            .to_vec();
        identify(&mut findings, &[], &[]);
        assert_eq!(findings.len(), 2);
    }

    #[test]
    fn duplicates_merge_and_repeats_at_other_lines_get_ids_of_their_own() {
        let rejecting = Finding {
            rejects: true,
            ..finding("Unchecked index.", 1, "a[0]")
        };
        let mut findings = vec![
            finding("Unchecked index.", 1, "a[0]"),
            rejecting,
            finding("Unchecked index.", 2, "b[0]"),
        ];
        identify(&mut findings, &[], &[]);
        assert_eq!(
            findings
                .iter()
                .map(|finding| finding.rejects)
                .collect::<Vec<_>>(),
            [true, false]
        );
        assert_ne!(findings[0].id, findings[1].id);

        let mut later = vec![finding("Unchecked index.", 7, "b[0]")];
        identify(&mut later, &findings, &[]);
        assert_eq!((&later[0].id, later[0].repeated), (&findings[1].id, true));
    }
}
