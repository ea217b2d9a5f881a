//! What `--dry-run` prints.

use serde_json::json;

use super::style::{STRONG, paint};
use super::text::{self, inert, list, paragraphs};
use crate::base::text::{count, size, visible};
use crate::config::Format;
use crate::review::preview::Preview;

pub fn render(preview: &Preview, format: Format) -> String {
    if format == Format::Json {
        json(preview)
    } else {
        plain(preview)
    }
}

fn consequence(preview: &Preview) -> String {
    match preview.remembered {
        Some(status) => format!(
            "the earlier verdict would {} it again, with no model call",
            if status.passes() { "pass" } else { "block" }
        ),
        None if !preview.plan.credentials.is_empty() => {
            "it would be blocked for a credential, with no model call".into()
        }
        None if preview.plan.files.is_empty() => "there is nothing to review".into(),
        None => format!(
            "this would be round {}, with {} of diff and {}",
            preview.round,
            size(preview.plan.bytes()),
            count(preview.calls.len(), "pi run")
        ),
    }
}

fn plain(preview: &Preview) -> String {
    let plan = &preview.plan;
    let mut blocks = vec![format!(
        "{} of {}: {}.",
        paint(STRONG, "Dry run"),
        inert(&preview.title),
        consequence(preview)
    )];
    blocks.extend(
        plan.credentials
            .iter()
            .map(|leak| text::finding(leak, false)),
    );
    let files = plan.files.iter().map(|file| {
        format!(
            "{} +{} -{} ({})",
            inert(&file.path),
            file.count('+'),
            file.count('-'),
            size(file.bytes())
        )
    });
    blocks.push(list("Files", files));
    blocks.push(text::left_out("Left out", &plan.unreviewed));
    blocks.push(text::notices(&preview.notices));
    let titled = |title: &str, body: &str| format!("{}\n{}", paint(STRONG, title), inert(body));
    if !preview.calls.is_empty() {
        blocks.push(titled("System prompt", &preview.system_prompt));
    }
    for call in &preview.calls {
        let command = shlex::try_join(call.command.iter().map(String::as_str)).unwrap_or_default();
        blocks.extend([
            titled("Command", &visible(&command)),
            titled("Prompt", &call.prompt),
        ]);
    }
    paragraphs(blocks)
}

fn json(preview: &Preview) -> String {
    let calls: Vec<_> = preview
        .calls
        .iter()
        .map(|call| json!({"command": call.command, "prompt": call.prompt}))
        .collect();
    let files: Vec<_> = preview.plan.files.iter().map(|file| &file.path).collect();
    let object = json!({
        "version": 1, "summary": consequence(preview), "round": preview.round, "files": files, "bytes": preview.plan.bytes(),
        "unreviewed": preview.plan.unreviewed, "system_prompt": preview.system_prompt, "calls": calls,
    });
    object.to_string()
}
