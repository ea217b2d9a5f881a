//! `pi-review doctor`.

use super::exit::Exit;
use super::hook::is_skipped;
use crate::base::text;
use crate::config::{Layer, Settings};
use crate::masked::Masked;
use crate::report::progress::Progress;
use crate::report::say;
use crate::report::style::{BAD, COMMAND, FAINT, GOOD, NOTICE, STRONG, paint};
use crate::review::Watcher;
use crate::setup::doctor;
use crate::setup::doctor::check::{Check, Health};

/// A prompt is the only value that runs longer.
const LONGEST_VALUE: usize = 120;

/// Check git, Node, pi, the model, the hooks and the settings
///
/// Gives the fix for each fault, and exits with 1 if there is one. Without --try, nothing is sent to
/// the model. Pass the flags that your hook passes.
#[derive(clap::Args)]
pub(crate) struct DoctorArgs {
    /// Have the model review a tiny change with a plain fault, and fail unless it blocks on that
    #[arg(long = "try")]
    tries_model: bool,
    #[command(flatten)]
    flags: Layer,
}

pub(crate) fn run(args: DoctorArgs) -> Exit {
    let progress = Progress::default();
    let trial = args.tries_model.then_some(&progress as &dyn Watcher);
    let examination = doctor::examine(args.flags, is_skipped("pi-review"), trial);
    drop(progress);
    let checks = &examination.checks;
    print_checks(checks);
    if let Some(settings) = &examination.settings {
        print_settings(settings);
    }

    let faults = count(checks, Health::Fault);
    let warnings = count(checks, Health::Warning);
    let is_untried = !args.tries_model && checks.iter().any(|check| check.subject == "model");
    let conclusion = if faults > 0 {
        paint(BAD, format!("{} to mend.", text::count(faults, "fault")))
    } else if warnings > 0 {
        let warnings = text::count(warnings, "warning");
        paint(NOTICE, format!("No faults, and {warnings}."))
    } else if is_untried {
        paint(GOOD, "No faults.")
    } else {
        paint(GOOD, "All is well.")
    };
    say(&format!("\n{conclusion}"));
    if is_untried && faults == 0 {
        let command = paint(COMMAND, "pi-review doctor --try");
        say(&format!(
            "The model has not been asked anything. {command} has it review a sample."
        ));
    }
    if faults == 0 {
        Exit::Success
    } else {
        Exit::Refused
    }
}

fn count(checks: &[Check], health: Health) -> usize {
    checks.iter().filter(|check| check.health == health).count()
}

pub(super) fn print_checks(checks: &[Check]) {
    let widths = checks.iter().map(|check| check.subject.len());
    let width = widths.max().unwrap_or(0);
    let margin = " ".repeat(width + 4);
    for check in checks {
        let mark = match check.health {
            Health::Good => paint(GOOD, "✓"),
            Health::Warning => paint(NOTICE, "!"),
            Health::Fault => paint(BAD, "✗"),
        };
        let mut message = check.finding.clone();
        if let Some(fix) = &check.fix {
            message += &format!("\n→ {fix}");
        }
        let message = Masked::prose(&message).replace('\n', &format!("\n{margin}"));
        say(&format!("{mark} {:width$}  {message}", check.subject));
    }
}

fn print_settings(settings: &Settings) {
    say(&format!("\n{}", paint(STRONG, "Settings")));
    for row in settings.rows() {
        let value = Masked::prose(&row.value).on_one_line();
        let value = text::shorten(value.as_str(), LONGEST_VALUE);
        let start = format!("  {:<20}  {value:<25}", row.key);
        match row.origin {
            Some(origin) => say(&format!("{start}  {}", Masked::line(&origin))),
            None => say(&paint(FAINT, format!("{start}  default"))),
        }
    }
}
