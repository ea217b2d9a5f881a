//! What `--dry-run` prints.

use serde_json::json;

use super::style::{STRONG, inert, list, paint, paragraphs};
use super::text;
use crate::base::text::{count, size, visible};
use crate::config::Format;
use crate::diff::FileDiff;
use crate::review::dry_run::{DryRun, Forecast};

pub(crate) fn render(dry_run: &DryRun, format: Format) -> String {
    if format == Format::Json {
        json(dry_run)
    } else {
        plain(dry_run)
    }
}

fn forecast(dry_run: &DryRun) -> String {
    match &dry_run.forecast {
        Forecast::Known(status) => {
            let verb = if status.passes() { "pass" } else { "block" };
            format!("the earlier verdict would {verb} it again, with no model call")
        }
        Forecast::Credentials(_) => {
            "it would be blocked for a credential, with no model call".into()
        }
        Forecast::Nothing => "there is nothing to review".into(),
        Forecast::Review => format!(
            "this would be round {}, with {} of diff and {}",
            dry_run.round,
            size(dry_run.plan.bytes()),
            count(dry_run.calls.len(), "prompt")
        ),
    }
}

fn plain(dry_run: &DryRun) -> String {
    let plan = &dry_run.plan;
    let title = inert(&dry_run.title);
    let mut blocks = vec![format!(
        "{} of {title}: {}.",
        paint(STRONG, "Dry run"),
        forecast(dry_run)
    )];
    if let Forecast::Credentials(found) = &dry_run.forecast {
        blocks.extend(found.iter().map(|finding| text::finding(finding, &[])));
    }
    blocks.push(list("Files", plan.files.iter().map(file_line)));
    blocks.push(text::file_list("Summarised", &plan.summarised));
    blocks.push(text::file_list("Left out", &plan.unreviewed));
    blocks.push(text::notices(&dry_run.notices));
    if !dry_run.calls.is_empty() {
        blocks.push(section("System prompt", &dry_run.system_prompt));
    }
    for call in &dry_run.calls {
        let command = shlex::try_join(call.command.iter().map(String::as_str)).unwrap_or_default();
        blocks.push(section("Command", &visible(&command)));
        blocks.push(section("Prompt", &call.prompt));
    }
    paragraphs(blocks)
}

fn file_line(file: &FileDiff) -> String {
    let (added, removed) = (file.count('+'), file.count('-'));
    format!(
        "{} +{added} -{removed} ({})",
        inert(&file.path),
        size(file.bytes())
    )
}

fn section(title: &str, body: &str) -> String {
    format!("{}\n{}", paint(STRONG, title), inert(body))
}

fn json(dry_run: &DryRun) -> String {
    let plan = &dry_run.plan;
    let mut calls = Vec::new();
    for call in &dry_run.calls {
        calls.push(json!({"command": call.command, "prompt": call.prompt}));
    }
    let files: Vec<_> = plan.files.iter().map(|file| &file.path).collect();
    let object = json!({
        "version": 1,
        "summary": forecast(dry_run),
        "round": dry_run.round,
        "files": files,
        "bytes": plan.bytes(),
        "unreviewed": plan.unreviewed,
        "summarised": plan.summarised,
        "system_prompt": dry_run.system_prompt,
        "calls": calls,
    });
    object.to_string()
}
