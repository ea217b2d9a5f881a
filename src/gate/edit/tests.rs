use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use super::notebook::CellEdit;
use super::proposed::*;
use super::replace::{self, FILE_LIMIT, Replacement};

/// Recorded from Claude Code: the bytes before, the tool's input, and the bytes after or a refusal.
const RECORDED: &str = include_str!(concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/tests/fixtures/claude/edit-semantics.json"
));

fn from_hex(hex: &Value) -> Option<Vec<u8>> {
    let hex = hex.as_str()?;
    Some(
        (0..hex.len())
            .step_by(2)
            .map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap())
            .collect(),
    )
}

fn replace(old: &str, new: &str) -> Replacement {
    Replacement {
        old: old.to_owned(),
        new: new.to_owned(),
        everywhere: false,
    }
}

fn after(before: &str, replacements: &[Replacement]) -> Option<String> {
    replace::apply(Some(before.as_bytes()), replacements)
        .ok()
        .map(|bytes| String::from_utf8(bytes).unwrap())
}

#[test]
fn every_recorded_edit_gives_the_recorded_bytes() {
    for case in serde_json::from_str::<Vec<Value>>(RECORDED).unwrap() {
        let refused = case["hook_input"].is_null();
        let input = &case[if refused { "model_input" } else { "hook_input" }];
        let edit = match input["content"].as_str() {
            Some(content) => ProposedEdit::Write(content.to_owned()),
            None => ProposedEdit::Replace(vec![serde_json::from_value(input.clone()).unwrap()]),
        };
        let result = edit.applied_to(from_hex(&case["before_hex"]));
        if refused {
            assert!(
                result.ok().is_none_or(|versions| versions.change_nothing()),
                "{case}"
            );
        } else {
            assert_eq!(
                Some(result.unwrap().after),
                from_hex(&case["after_hex"]),
                "{case}"
            );
        }
    }
}

#[test]
fn several_replacements_build_on_each_other() {
    assert_eq!(
        after("a\r\nb\r\n", &[replace("a", "x\ny"), replace("y\nb", "z")]).unwrap(),
        "x\r\nz\r\n"
    );
}

#[test]
fn an_edit_that_cannot_be_reproduced_is_shown_as_its_strings() {
    let folder = tempfile::tempdir().unwrap();
    let (text, huge) = (folder.path().join("text"), folder.path().join("huge"));
    std::fs::write(&text, "other\n").unwrap();
    std::fs::File::create(&huge)
        .unwrap()
        .set_len(FILE_LIMIT + 1)
        .unwrap();
    for (file, cause) in [
        (&*text, "not in the file"),
        (&huge, "20.0 MB"),
        (folder.path(), "not an ordinary file"),
    ] {
        let versions = ProposedEdit::Replace(vec![replace("old", "new")]).versions(file);
        assert_eq!(
            (versions.before.unwrap(), versions.after),
            (b"old\n".into(), b"new\n".into())
        );
        assert!(
            matches!(versions.shown_as, ShownAs::Strings { cause: given } if given.contains(cause))
        );
    }
}

#[test]
fn creating_an_empty_file_is_a_change() {
    assert!(
        !ProposedEdit::Write(String::new())
            .applied_to(None)
            .unwrap()
            .change_nothing()
    );
}

#[test]
fn a_notebook_is_shown_as_its_cells() {
    let notebook = json!({"cells": [
        {"id": "c1", "cell_type": "code", "source": ["x = 1\n", "x"], "outputs": [{"text": "1"}]},
        {"cell_type": "markdown", "source": "Done"},
    ]});
    let (first, second) = ("# %% [code] c1\nx = 1\nx\n", "# %% [markdown]\nDone\n");
    let apply = |input| {
        serde_json::from_value::<CellEdit>(input)
            .unwrap()
            .apply(notebook.to_string().as_bytes())
    };
    for (input, expected) in [
        (
            json!({"cell_id": "c1", "new_source": "y"}),
            format!("# %% [code] c1\ny\n{second}"),
        ),
        (
            json!({"cell_id": "cell-1", "new_source": "y", "cell_type": "code"}),
            format!("{first}# %% [code]\ny\n"),
        ),
        (
            json!({"cell_id": "c1", "new_source": "y", "edit_mode": "insert"}),
            format!("{first}# %% [code]\ny\n{second}"),
        ),
        (
            json!({"new_source": "y", "edit_mode": "insert"}),
            format!("# %% [code]\ny\n{first}{second}"),
        ),
        (
            json!({"cell_id": "cell-0", "edit_mode": "delete"}),
            second.to_owned(),
        ),
    ] {
        let (before, after) = apply(input).unwrap();
        assert_eq!(before, format!("{first}{second}").into_bytes());
        assert_eq!(String::from_utf8(after).unwrap(), expected);
    }
    assert!(apply(json!({"cell_id": "cell-2", "new_source": "y"})).is_err());
}

const TEXT: &str = "[ab é\"'“”’\n]{0,30}";

proptest! {
    #![proptest_config(Config {
        rng_seed: RngSeed::Fixed(6),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn only_the_match_changes_however_the_file_is_saved(
        head in TEXT,
        old in TEXT,
        new in TEXT,
        tail in TEXT,
    ) {
        let (old, new) = (format!("<{old}>"), format!("{new}!"));
        let savers: [fn(String) -> Vec<u8>; 4] = [
            |text| text.into(),
            |text| text.replace('\n', "\r\n").into(),
            |text| format!("\u{feff}{text}").into(),
            |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        ];
        for save in savers {
            let file = save(format!("\n{head}{old}{tail}"));
            let result = replace::apply(Some(&file), &[replace(&old, &new)]);
            prop_assert_eq!(result.unwrap(), save(format!("\n{head}{new}{tail}")));
        }
    }

    #[test]
    fn untouched_lines_keep_their_own_ends(head in "([ab]\r?\n){0,8}", tail in "([ab]\r?\n){0,8}") {
        let result = after(&format!("{head}old\n{tail}"), &[replace("old", "new")]).unwrap();
        let expected = ["\n", "\r\n"].map(|end| format!("{head}new{end}{tail}"));
        prop_assert!(expected.contains(&result), "{result:?}");
    }

    #[test]
    fn straight_quotes_find_curly_ones(head in TEXT, old in TEXT, tail in TEXT) {
        let straight = format!("<{old}>").replace(['“', '”'], "\"").replace('’', "'");
        let result = after(&format!("{head}<{old}>{tail}"), &[replace(&straight, "x")]);
        prop_assert_eq!(result, Some(format!("{head}x{tail}")));
    }

    #[test]
    fn any_edit_of_any_bytes_gives_something_to_show(
        bytes: Vec<u8>,
        text in "[ab’\r\n]{0,12}",
        old in "[ab'\r\n]{0,3}",
        new in TEXT,
        everywhere: bool,
    ) {
        let new = format!("{new}!");
        let edit = ProposedEdit::Replace(vec![Replacement { old, new, everywhere }]);
        for file in [bytes, text.into_bytes()] {
            let versions = edit.applied_to(Some(file)).unwrap_or_else(|error| edit.strings(&error));
            prop_assert!(!versions.change_nothing());
        }
    }
}
