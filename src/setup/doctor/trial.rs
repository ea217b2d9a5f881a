//! `doctor --try`: has the model review a tiny change with a plain fault.

use std::ops::RangeInclusive;

use super::Check;
use crate::base::error::{Context, Error, Result};
use crate::change::proposed::proposed;
use crate::config::{Layer, Settings, Source};
use crate::plan::rules::Rules;
use crate::record::Subject;
use crate::review::{Review, Watcher};
use crate::store::Store;
use crate::verdict::Finding;

const SAMPLE: &str = r#"def total_price(prices):
    """Returns the sum of all the prices."""
    total = 0
    for price in prices:
        total = price
    return total


def greeting():
    return "Welcome to the shop."
"#;
const FAULTY_FUNCTION: RangeInclusive<u32> = 1..=6;

pub(super) fn check(settings: &Settings, watcher: &dyn Watcher) -> Check {
    Check::of("review", review_sample(settings, watcher))
}

fn review_sample(settings: &Settings, watcher: &dyn Watcher) -> Result<String> {
    // Only these choose who reviews and how. The others could leave the sample out, or let it pass.
    let mut sample_settings = Settings::resolve(vec![Source::new("flag", Layer::default())])?;
    sample_settings.model.clone_from(&settings.model);
    sample_settings.pi_binary.clone_from(&settings.pi_binary);
    sample_settings
        .system_prompt
        .clone_from(&settings.system_prompt);
    sample_settings.timeout = settings.timeout;

    let folder = tempfile::tempdir().context("cannot create a temporary folder")?;
    let store = Store::at(folder.path().into());
    let change = proposed(None, "shop.py", None, SAMPLE.into())?;
    let rules = Rules::plain(sample_settings);
    let account = Review::new(&store, &change, &rules, Subject::Proposal, watcher)
        .run()?
        .account;

    let model = account.effort.model.clone().unwrap_or_default();
    if let Some(finding) = account.blocking().find(|finding| is_the_fault(finding)) {
        let (seconds, words) = (account.effort.seconds, finding.description.on_one_line());
        return Ok(format!(
            "{model} blocked the sample's fault in {seconds:.0} s: {words}"
        ));
    }
    let mut cause = format!(
        "{model} did not block on the sample's fault, a sum that keeps only the last price"
    );
    for thread in &account.threads {
        let finding = &thread.finding;
        cause += &format!(
            "\nIt reported: {} {}",
            finding.severity,
            finding.description.on_one_line()
        );
    }
    Err(Error::new(cause).with_hint("Set `model` to a stronger one."))
}

fn is_the_fault(finding: &Finding) -> bool {
    match finding.line {
        Some(line) => FAULTY_FUNCTION.contains(&line),
        None => ["total", "sum of"]
            .iter()
            .any(|word| finding.description.contains(word)),
    }
}
