//! The frozen examples of the stored format. Every release must open them, whole.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Store, file};

/// Every value that is set in `old` must be in `new`, which may have more.
#[track_caller]
fn assert_keeps(old: &Value, new: &Value) {
    match old {
        Value::Object(fields) => {
            for (name, value) in fields {
                assert_keeps(value, &new[name]);
            }
        }
        Value::Array(items) => {
            assert_eq!(
                items.len(),
                new.as_array().map_or(0, Vec::len),
                "{old} became {new}"
            );
            for (at, item) in items.iter().enumerate() {
                assert_keeps(item, &new[at]);
            }
        }
        _ => assert_eq!(old, new),
    }
}

fn read_json(path: &Path) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

/// The fixture, and an empty store that has been given all its records.
fn with_records_copied(fixture: &str) -> (Store, Store, TempDir) {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures");
    let folder = TempDir::new().unwrap();
    let store = Store::at(fixtures.join(fixture));
    let copy = Store::at(folder.path().into());
    let records = store.all_records().unwrap().saved;
    assert_eq!(
        records.len(),
        file::names_in(&store.dir.join("reviews")).len()
    );
    for saved in records {
        let written = copy.save(&saved.record).unwrap();
        assert_keeps(
            &read_json(&store.dir.join("reviews").join(saved.name())),
            &read_json(&copy.dir.join("reviews").join(written)),
        );
    }
    (store, copy, folder)
}

#[test]
fn format_1_opens_whole() {
    let (store, copy, _folder) = with_records_copied("format-1");
    fs::copy(store.dir.join("state.json"), copy.dir.join("state.json")).unwrap();

    // The next write of the state moves the cycle's findings to the branch's ledger.
    let mut state = read_json(&store.dir.join("state.json"));
    copy.update_state(|_| {}).unwrap();
    let ledger = file::names_in(&copy.ledger_folder()).remove(0);
    let ledger = read_json(&copy.ledger_folder().join(ledger));
    for list in ["open", "dismissed"] {
        let moved = std::mem::replace(&mut state["cycles"][0][list], json!([]));
        assert_keeps(&moved, &ledger[list]);
    }
    assert_keeps(&state, &read_json(&copy.dir.join("state.json")));
}

#[test]
fn format_1_with_branches_opens_whole() {
    let (store, copy, _folder) = with_records_copied("format-1-branches");
    for (name, branch) in store.all_branch_states().unwrap() {
        let queue = store.queue(&name).unwrap();
        copy.update_branch(&name, |it| *it = branch).unwrap();
        copy.update_queue(&name, |it| *it = queue).unwrap();
    }
    let state = store.state().unwrap();
    copy.update_state(|it| *it = state).unwrap();

    let mut files = vec!["state.json".to_string()];
    for folder in ["ledgers", "waiting"] {
        for name in file::names_in(&store.dir.join(folder)) {
            files.push(format!("{folder}/{name}"));
        }
    }
    for name in files {
        assert_keeps(
            &read_json(&store.dir.join(&name)),
            &read_json(&copy.dir.join(&name)),
        );
    }
    let stored = read_json(&store.dir.join("rewrites.json"));
    let pairs = stored["rewrites"].as_array().unwrap();
    let read = store.rewrites().unwrap();
    assert_eq!(read.len(), pairs.len());
    for (new, old) in read {
        assert!(pairs.contains(&json!({"old": old, "new": new})));
    }
}
