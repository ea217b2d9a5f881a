//! `pi-review doctor`.

use super::REFUSED;
use super::hook::is_skipped;
use crate::base::text;
use crate::config::{Layer, Settings};
use crate::masked::Masked;
use crate::report::say;
use crate::report::style::{BAD, FAINT, GOOD, NOTICE, STRONG, paint};
use crate::setup::doctor::{self, Check, Health};

/// Check git, Node, pi, the model, the hooks and the settings
///
/// Gives the fix for each fault, and exits with 1 if there is one. Nothing is sent to the model. Pass the flags that
/// your hook passes.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    flags: Layer,
}

pub fn run(args: Args) -> u8 {
    let examination = doctor::examine(args.flags, is_skipped("pi-review"));
    let checks = &examination.checks;
    let width = checks
        .iter()
        .map(|check| check.subject.len())
        .max()
        .unwrap_or(0);
    checks
        .iter()
        .for_each(|check| say(&check_lines(check, width)));
    if let Some(settings) = &examination.settings {
        say(&format!(
            "\n{}\n{}",
            paint(STRONG, "Settings"),
            table(settings)
        ));
    }

    let count = |health| checks.iter().filter(|check| check.health == health).count();
    let (faults, warnings) = (count(Health::Fault), count(Health::Warning));
    let conclusion = match (faults, warnings) {
        (0, 0) => paint(GOOD, "All is well."),
        (0, _) => paint(
            NOTICE,
            format!("No faults, and {}.", text::count(warnings, "warning")),
        ),
        _ => paint(BAD, format!("{} to mend.", text::count(faults, "fault"))),
    };
    say(&format!("\n{conclusion}"));
    if faults == 0 { 0 } else { REFUSED }
}

fn check_lines(check: &Check, width: usize) -> String {
    let mark = match check.health {
        Health::Good => paint(GOOD, "✓"),
        Health::Warning => paint(NOTICE, "!"),
        Health::Fault => paint(BAD, "✗"),
    };
    let fix = check.fix.iter().map(|fix| format!("\n→ {fix}"));
    let words = Masked::prose(&(check.finding.clone() + &fix.collect::<String>()));
    format!(
        "{mark} {:width$}  {}",
        check.subject,
        words.replace('\n', &format!("\n{:1$}", "", width + 4))
    )
}

fn table(settings: &Settings) -> String {
    let rows = doctor::values(settings).into_iter().map(|row| {
        let line = format!(
            "  {:<20}  {:<20}  {}",
            row.key,
            Masked::line(&row.value),
            Masked::line(&row.origin)
        );
        if row.origin == doctor::DEFAULT {
            paint(FAINT, line)
        } else {
            line
        }
    });
    rows.collect::<Vec<_>>().join("\n")
}
