//! Whether git, Node, pi and the model will work for a review. Only `try_model` sends the provider
//! anything.

use std::ops::RangeInclusive;
use std::path::Path;
use std::process::Command;

use super::check::{Check, Health};
use crate::base::error::{Context, Error, Result};
use crate::change::proposed::proposed;
use crate::config::{Layer, Reviewer, Settings, Source};
use crate::pi::installation::{self, INSTALL_PI, Launcher, OLDEST_NODE, OLDEST_PI};
use crate::pi::{self, probe};
use crate::plan::rules::Rules;
use crate::record::Subject;
use crate::review::{Review, Watcher};
use crate::setup::script;
use crate::store::Store;
use crate::verdict::Finding;

const OLDEST_GIT: &str = "2.34";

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

pub(super) fn git() -> Result<String> {
    let found = match which::which("git") {
        Ok(git) => describe(Command::new(git), OLDEST_GIT),
        Err(_) => Err(Error::new("git is not on PATH")),
    };
    found.map_err(|error| error.with_hint(format!("Put git {OLDEST_GIT} or later first on PATH.")))
}

/// Node, pi, the model and its credentials. Each is checked only if those before it work.
///
/// `folder` is where reviews run, which decides the Node that a version manager gives.
pub(super) fn check_reviewer(settings: &Settings, folder: &Path) -> Vec<Check> {
    if settings.reviewer == Reviewer::Human {
        let finding = "not needed, since the reviewer is a person";
        return vec![Check::good("pi", finding)];
    }
    let launcher = match installation::locate(settings) {
        Ok(program) => Launcher::prepare(&settings.pi_binary, &program, folder),
        Err(error) => return vec![Check::fault("pi", error)],
    };
    let mut checks = Vec::new();
    if needs_node(&launcher.program) {
        checks.push(Check::of("Node", node(&launcher, folder)));
    }
    if all_work(&checks) {
        checks.push(Check::of("pi", pi(&launcher)));
    }
    if all_work(&checks) {
        checks.extend(check_model(launcher, settings));
    }
    checks
}

pub(super) fn all_work(checks: &[Check]) -> bool {
    checks.iter().all(|check| check.health != Health::Fault)
}

/// A wrapper or a self-contained build of pi may bring its own Node.
fn needs_node(pi: &Path) -> bool {
    let script = script::read(pi);
    let first_line = script.lines().next().unwrap_or_default();
    // On Windows, npm starts it through a batch file.
    first_line.ends_with("env node") || script.contains("_prog=node")
}

fn node(launcher: &Launcher, folder: &Path) -> Result<String> {
    let found = match launcher.node() {
        Some(node) => describe(launcher.command(&node, folder), OLDEST_NODE),
        None => Err(Error::new("node is not on PATH")),
    };
    let hint = format!("Put Node {OLDEST_NODE} or later first on PATH.");
    found.map_err(|error| error.with_hint(hint))
}

fn pi(launcher: &Launcher) -> Result<String> {
    // pi renames files in the folder where it starts.
    let empty = tempfile::tempdir().context("cannot create a temporary folder")?;
    describe(launcher.command(&launcher.program, empty.path()), OLDEST_PI)
        .map_err(|error| error.with_hint(format!("Install the newest pi with `{INSTALL_PI}`.")))
}

fn describe(command: Command, oldest: &str) -> Result<String> {
    let program = command.get_program().display().to_string();
    let version = probe::version(command, oldest)?;
    Ok(format!("{version} at {program}"))
}

/// Which model a review would use, and whether it has credentials.
fn check_model(launcher: Launcher, settings: &Settings) -> Vec<Check> {
    let selection = match pi::inspect(launcher, settings) {
        Ok(selection) => selection,
        Err(error) => return vec![Check::fault("model", error)],
    };
    if let Err(error) = selection.require_chosen() {
        return vec![Check::fault("model", error)];
    }
    let (provider, id) = (&selection.provider, &selection.id);
    let model = if !selection.is_listed() {
        Check::warning(
            "model",
            format!("pi knows no model `{id}` at {provider}"),
            "Set `model` to one that `pi --list-models` shows.",
        )
    } else if settings.model.is_none() {
        Check::good("model", format!("{}, pi's default", selection.name()))
    } else {
        Check::good("model", selection.name())
    };
    let credentials = match selection.require_credentials() {
        Ok(()) => Check::good("credentials", format!("present for {provider}")),
        Err(error) => Check::fault("credentials", error),
    };
    vec![model, credentials]
}

/// Has the model review a tiny change with a plain fault.
pub(super) fn try_model(settings: &Settings, watcher: &dyn Watcher) -> Check {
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
