//! `pi-review stats`.

use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp, ZonedDateTime};

use super::exit::{Exit, finish, text_or_json};
use super::project::Here;
use crate::base::error::Result;
use crate::notes::{history, stats};
use crate::report;

/// Show what the reviews cost and what they caught, from the notes
#[derive(clap::Args)]
pub(crate) struct StatsArgs {
    /// A..B, or one revision for all history up to it
    #[arg(default_value = "HEAD")]
    range: String,
    /// Count only the commits since then, as in 2026-03-01 or "30 days ago"
    #[arg(long, value_name = "DATE", value_parser = parse_date)]
    since: Option<Timestamp>,
    /// Print the figures as JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: &StatsArgs) -> Exit {
    finish(show(args), text_or_json(args.json), Exit::Failed)
}

fn show(args: &StatsArgs) -> Result<Exit> {
    let Here { repo, store, user } = Here::open()?;
    let range = repo.revisions(&args.range)?.to_argument();
    let since = args
        .since
        .map(|since| format!("--max-age={}", since.as_second().max(0)));
    let mut selection = vec![range.as_str()];
    selection.extend(since.as_deref());
    let stats = stats::stats(&history::read(&repo, &store, &user, &selection)?);
    if args.json {
        report::say(&report::stats::json(&stats));
    } else {
        report::say(&report::stats::text(&stats));
    }
    Ok(Exit::Success)
}

fn parse_date(text: &str) -> Result<Timestamp, &'static str> {
    date_from(text, &ZonedDateTime::now())
        .ok_or("write a date such as 2026-03-01, or \"30 days ago\"")
}

/// git takes any text for a date, and a slip would then silently count nothing.
fn date_from(text: &str, now: &ZonedDateTime) -> Option<Timestamp> {
    if let Ok(instant) = text.parse() {
        return Some(instant);
    }
    if let Ok(local) = text.parse::<DateTime>() {
        return in_zone(local, now.time_zone());
    }
    if let Ok(month) = format!("{text}-01").parse::<DateTime>() {
        return in_zone(month, now.time_zone());
    }
    let ago = match text {
        "today" | "midnight" => return in_zone(now.date().into(), now.time_zone()),
        "yesterday" => "1 day".to_string(),
        // git's users write `2.weeks.ago` and `last month`.
        _ => text.replace('.', " ").replace("last ", "1 "),
    };
    let span: Span = ago.parse().ok()?;
    Some(now.checked_sub(span.abs()).ok()?.timestamp())
}

fn in_zone(local: DateTime, zone: &TimeZone) -> Option<Timestamp> {
    zone.to_timestamp(local).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dates_are_read_as_gits_users_write_them() {
        let noon: Timestamp = "2026-03-15T11:00:00Z".parse().unwrap();
        let now = noon.to_zoned_datetime(TimeZone::fixed(jiff::tz::offset(1)));
        for (text, expected) in [
            ("2026-03-01", Some("2026-02-28T23:00:00Z")),
            ("2026-03", Some("2026-02-28T23:00:00Z")),
            ("2026-03-01 09:30", Some("2026-03-01T08:30:00Z")),
            ("2026-03-01T09:30:00Z", Some("2026-03-01T09:30:00Z")),
            ("1 month ago", Some("2026-02-15T11:00:00Z")),
            ("last month", Some("2026-02-15T11:00:00Z")),
            ("2.weeks.ago", Some("2026-03-01T11:00:00Z")),
            ("30 days", Some("2026-02-13T11:00:00Z")),
            ("yesterday", Some("2026-03-14T11:00:00Z")),
            ("today", Some("2026-03-14T23:00:00Z")),
            ("2026-13-01", None),
            ("soon", None),
            ("", None),
        ] {
            let found = date_from(text, &now).map(|date| date.to_string());
            assert_eq!(found.as_deref(), expected, "{text}");
        }
    }
}
