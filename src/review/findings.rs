//! When two findings are one, and the ids that follow from that.

use std::collections::HashSet;

use crate::base::ids;
use crate::model::verdict::{Author, Finding};

/// The share of words that two descriptions need in common: on the same code, and anywhere in the file.
const ALIKE_ON_SAME_CODE: f64 = 0.3;
const ALIKE_ELSEWHERE: f64 = 0.8;

const FILLER: [&str; 24] = [
    "a", "an", "and", "are", "as", "be", "by", "can", "for", "if", "in", "is", "it", "of", "on", "or", "so", "that",
    "the", "this", "to", "when", "will", "with",
];

/// Line numbers play no part, since code moves between rounds.
pub fn are_same(a: &Finding, b: &Finding) -> bool {
    if a.author != b.author || a.file != b.file {
        return false;
    }
    // One credential reads like any other, and a person means each comment anew.
    if a.author != Author::Model {
        return a.id == b.id;
    }
    let same_code = a.quote.is_some() && a.quote.as_deref().map(str::trim) == b.quote.as_deref().map(str::trim);
    a.description == b.description
        || likeness(&a.description, &b.description) >= if same_code { ALIKE_ON_SAME_CODE } else { ALIKE_ELSEWHERE }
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
    let mut taken: HashSet<String> = HashSet::new();
    for mut finding in findings.drain(..) {
        if finding.author != Author::Scanner {
            finding.id = id(&finding, 0);
        }
        if let Some(twin) = distinct.iter_mut().find(|kept| kept.line == finding.line && are_same(kept, &finding)) {
            twin.rejects |= finding.rejects;
            continue;
        }
        let known = || open.iter().chain(dismissed);
        let candidates = known().filter(|old| !taken.contains(&old.id) && are_same(old, &finding));
        let earlier = candidates.min_by_key(|old| old.quote != finding.quote);
        finding.repeated = earlier.is_some();
        let is_free = |id: &String| !taken.contains(id) && known().all(|old| old.id != *id);
        let unused = || std::iter::once(finding.id.clone()).chain((1..).map(|salt| id(&finding, salt))).find(is_free);
        finding.id = earlier.map(|old| old.id.clone()).or_else(unused).expect("the salts do not run out");
        taken.insert(finding.id.clone());
        distinct.push(finding);
    }
    *findings = distinct;
}

fn id(finding: &Finding, salt: u32) -> String {
    let file = finding.file.as_deref().unwrap_or_default();
    ids::short(&ids::digest([file, &finding.description, &salt.to_string()]), 6).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn finding(description: &str, line: u32, quote: &str) -> Finding {
        Finding {
            description: description.into(),
            file: Some("a.rs".into()),
            line: Some(line),
            quote: Some(quote.into()),
            ..Finding::default()
        }
    }

    #[test]
    fn a_finding_is_known_again_when_moved_or_reworded() {
        let first = finding("Division by zero when the list is empty.", 3, "sum / len");
        assert!(are_same(&first, &finding("Division by zero when the list is empty.", 9, "other")));
        assert!(are_same(&first, &finding("An empty list makes this divide by zero.", 9, "  sum / len")));
    }

    #[test]
    fn another_fault_on_the_same_line_is_another_finding() {
        let first = finding("Division by zero when the list is empty.", 3, "sum / len");
        assert!(!are_same(&first, &finding("Integer division drops the fraction.", 3, "sum / len")));
    }

    #[test]
    fn duplicates_merge_and_repeats_at_other_lines_get_ids_of_their_own() {
        let rejecting = Finding { rejects: true, ..finding("Unchecked index.", 1, "a[0]") };
        let mut findings =
            vec![finding("Unchecked index.", 1, "a[0]"), rejecting, finding("Unchecked index.", 2, "b[0]")];
        identify(&mut findings, &[], &[]);
        assert_eq!(findings.iter().map(|finding| finding.rejects).collect::<Vec<_>>(), [true, false]);
        assert_ne!(findings[0].id, findings[1].id);

        let mut later = vec![finding("Unchecked index.", 7, "b[0]")];
        identify(&mut later, &findings, &[]);
        assert_eq!((&later[0].id, later[0].repeated), (&findings[1].id, true));
    }
}
