//! The marks that stand in place of values.

use crate::base::ids;
use crate::secrets::{has_mark, mask};

fn mark_of(path: &str, lead: &str, value: &str) -> String {
    mask(path, &format!("{lead}{value}"))[lead.len()..].to_owned()
}

#[test]
fn a_value_has_one_mark_everywhere_and_no_other_value_has_it() {
    let mark = mark_of("a.yml", "password: ", "swordfish");
    assert!(has_mark(&mark));
    assert_eq!(mark_of(".env", "OTHER=", "swordfish"), mark);
    assert_ne!(mark_of("a.yml", "password: ", "swordfisk"), mark);
    assert!(!mark.contains(ids::short(&ids::digest(["swordfish"]), 8)));
}

#[test]
fn marks_of_every_version_stay_as_they_are() {
    let text = "A=[masked]\nPASSWORD=\"[masked:0123abcd]\"\nB=db://a:[masked:4567cdef]@host\n";
    for path in ["", ".env", "a.yml"] {
        assert_eq!(mask(path, text), text);
    }
    assert!(!has_mark("list[masked_count]"));
}
