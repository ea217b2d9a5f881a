//! Packs pieces into parts of even size, with related files together.

use std::collections::HashMap;

/// The order in which to pack files: by path, but each test right after the file that it tests.
pub(crate) fn related_order(paths: &[&str]) -> Vec<usize> {
    let sources: HashMap<&str, &str> = paths
        .iter()
        .filter(|path| tested_name(path).is_none())
        .map(|path| (stem(path), *path))
        .collect();
    let mut order: Vec<usize> = (0..paths.len()).collect();
    order.sort_by_cached_key(|&at| {
        let source = tested_name(paths[at]).and_then(|name| sources.get(name).copied());
        (source.unwrap_or(paths[at]), source.is_some())
    });
    order
}

fn stem(path: &str) -> &str {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.split('.').next().unwrap_or(name)
}

/// `parser` for `tests/parser.rs`, `test_parser.py`, `parser_test.go`, `parser.spec.ts` and
/// `parserTest.java`.
fn tested_name(path: &str) -> Option<&str> {
    let stem = stem(path);
    for suffix in ["_test", "_spec", "Tests", "Test"] {
        if let Some(name) = stem.strip_suffix(suffix) {
            return Some(name);
        }
    }
    if let Some(name) = stem.strip_prefix("test_") {
        return Some(name);
    }
    let mut words = path.split(['/', '.']);
    if words.any(|word| matches!(word, "test" | "tests" | "__tests__" | "spec")) {
        return Some(stem);
    }
    None
}

/// Runs of `items`, in order, each of at most `budget` bytes unless one item alone is larger.
pub(crate) fn pack(
    items: &[usize],
    size: impl Fn(usize) -> usize,
    budget: usize,
) -> Vec<Vec<usize>> {
    // The largest part sets the wait, so find the lowest limit that needs no more parts.
    let fewest = fill(items, &size, budget).len();
    let (mut low, mut high) = (0, budget);
    while low < high {
        let middle = low.midpoint(high);
        if fill(items, &size, middle).len() <= fewest {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    fill(items, &size, high)
}

/// Fills each part up to `limit` before it starts the next.
fn fill(items: &[usize], size: impl Fn(usize) -> usize, limit: usize) -> Vec<Vec<usize>> {
    let mut parts: Vec<Vec<usize>> = Vec::new();
    let mut used = 0;
    for &item in items {
        used += size(item);
        match parts.last_mut() {
            Some(part) if used <= limit => part.push(item),
            _ => {
                parts.push(vec![item]);
                used = size(item);
            }
        }
    }
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_test_follows_its_source() {
        let paths = ["src/a.py", "src/b.py", "tests/test_a.py", "tests/other.py"];
        assert_eq!(related_order(&paths), [0, 2, 1, 3]);
    }

    #[test]
    fn parts_are_even() {
        assert_eq!(
            pack(&[0, 1, 2, 3, 4, 5], |_| 10, 50),
            [[0, 1, 2], [3, 4, 5]]
        );
    }
}
