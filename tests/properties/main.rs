//! Seeded property tests. `PROPTEST_CASES` makes a longer run.

mod cycles;
mod ledgers;
mod parts;
mod patches;
mod stream;

use proptest::test_runner::{Config, RngSeed};

fn seeded() -> Config {
    Config {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}
