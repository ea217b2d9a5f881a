//! `--web`: stored reviews on the review page.

use std::collections::HashSet;

use crate::base::error::{Error, Result};
use crate::change::{Change, ChangeSource, Entry};
use crate::config::{Layer, Settings, UserLayers};
use crate::git::Repo;
use crate::masked::Masked;
use crate::plan::Plan;
use crate::record::Record;
use crate::report::progress::Progress;
use crate::review::person::{self, Page};

pub fn show_record(repo: Option<&Repo>, record: &Record, notices: &[Masked]) -> Result<()> {
    let Some(change) = repo.and_then(|repo| change_of(repo, record).ok()) else {
        return Err(Error::new(format!(
            "git does not have the content of {}",
            record.change.title
        ))
        .with_hint("Show the review without --web."));
    };
    show_change(change, Some(record), notices)
}

fn change_of<'r>(repo: &'r Repo, record: &Record) -> Result<Change<'r>> {
    let reviewed = record.change.clone();
    let title = reviewed.title.to_string();
    let mut change = Change::between(
        repo,
        ChangeSource::Commits,
        title,
        reviewed.base,
        reviewed.tree,
    )?;
    change.onto = reviewed.onto;
    Ok(change)
}

/// Shows the files that the review saw, whatever today's settings would choose.
pub fn show_change(mut change: Change, record: Option<&Record>, notices: &[Masked]) -> Result<()> {
    let unreviewed = record
        .map(|record| record.gaps.unreviewed.clone())
        .unwrap_or_default();
    let left_out: HashSet<&Masked> = unreviewed.iter().map(|file| &file.file).collect();
    change
        .entries
        .retain(|entry| !left_out.contains(&Masked::line(entry.path())));
    let mut reviewed = HashSet::new();
    if record.is_some() {
        reviewed.extend(change.entries.iter().map(Entry::path));
    }
    let settings = Settings {
        max_bytes: u64::MAX,
        ..UserLayers::load(Layer::default())?.settings()?
    };
    let mut plan = Plan::new(&change, &settings, &reviewed)?;
    plan.unreviewed.extend_from_slice(&unreviewed);
    let verdict = record.and_then(|record| person::verdict_for_page(&record.judgement));
    let page = Page {
        change: &change,
        plan: &plan,
        verdict: verdict.as_ref(),
        notices,
        port: settings.port,
    };
    page.display(&Progress::default())
}
