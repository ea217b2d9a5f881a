//! The lowest layer: errors, text, files and processes. It knows nothing of reviews.

pub(crate) mod agent;
pub(crate) mod ancestors;
pub(crate) mod dirs;
pub(crate) mod error;
pub(crate) mod files;
mod id_types;
pub(crate) mod ids;
pub(crate) mod interrupt;
pub(crate) mod paths;
pub(crate) mod process;
pub(crate) mod text;

/// The settings of a property test, which are the same in every run. `PROPTEST_CASES` makes a
/// longer one.
#[cfg(test)]
pub(crate) fn seeded() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}
