//! What `status` and `push` print, and the news that a commit brings of background reviews.

use serde_json::{Value, json};

use super::next_steps::{Situation, own_command, skip_advice};
use super::style::{
    BAD, COMMAND, FAINT, GOOD, NOTICE, STRONG, indented, inert, list, paint, paragraphs,
};
use super::text::{self, Audience};
use super::{json, markdown};
use crate::account::{Account, Thread};
use crate::base::text::{count, one_line, shorten};
use crate::branch::background::Tidings;
use crate::branch::push::PushCheck;
use crate::branch::status::BranchStatus;
use crate::masked::Masked;

const MAX_NEWS_BYTES: usize = 160;

pub(crate) fn status_text(status: &BranchStatus, audience: &Audience) -> String {
    let mut blocks = Vec::new();
    let mut earlier: Vec<&Thread> = status.open.iter().collect();
    let round = &status.staged;
    if let Some(round) = &round {
        earlier.retain(|thread| !has_told(&round.account, thread));
        blocks.push(text::outcome(round, audience));
    }
    let branch = inert(&status.branch);
    if !earlier.is_empty() {
        let open = count(earlier.len(), "open finding");
        blocks.push(paint(STRONG, format!("{open} on {branch}")));
        blocks.extend(earlier.iter().map(|thread| open_finding(thread)));
        let is_agent = matches!(audience, Audience::Author { is_agent: true, .. });
        blocks.push(next_steps(
            &earlier,
            ("Commit a fix, then", "git push"),
            is_agent,
        ));
    } else if round.is_none() {
        let is_clear = status.unreviewed == 0 && status.noted.is_empty();
        let ending = if is_clear { ", and no finding" } else { "" };
        blocks.push(format!("No review is open on {branch}{ending}."));
    }
    if !status.noted.is_empty() {
        let open = count(status.noted.len(), "open finding");
        blocks.push(paint(
            STRONG,
            format!("{open} in the notes of other people's commits on {branch}"),
        ));
        blocks.extend(
            status
                .noted
                .iter()
                .map(|thread| text::finding(&thread.finding, &["does not block"])),
        );
    }
    blocks.push(list(
        "Dismissed by a coding agent",
        status.dismissed_by_agents.iter().map(text::dismissal),
    ));
    blocks.push(work_left(status));
    blocks.push(background(status));
    paragraphs(blocks)
}

/// Whether a review's own report has shown a finding just as it stands.
fn has_told(account: &Account, thread: &Thread) -> bool {
    account
        .standing()
        .any(|told| told.finding.id == thread.finding.id && told.blocks() == thread.blocks())
}

/// What a push would still ask the reviewer.
fn work_left(status: &BranchStatus) -> String {
    let mut block = String::new();
    if status.is_skipped {
        let branch = inert(&status.branch);
        block += &format!("`skip-branches` names {branch}, so only a credential stops its push.\n");
    }
    if status.unreviewed > status.waiting {
        let commits = count(status.unreviewed - status.waiting, "commit");
        let now = paint(COMMAND, format!("{} push", own_command()));
        block += &format!(
            "{commits} on {} not reviewed yet. {now} reviews now.\n",
            inert(&status.branch)
        );
    }
    if status.unchecked > 0 {
        let findings = count(status.unchecked, "finding");
        block += &format!(
            "The push will ask whether later commits have fixed {findings}, unless the file is \
             now left out.\n"
        );
    }
    block
}

fn open_finding(thread: &Thread) -> String {
    let mut finding = thread.finding.clone();
    // That was said of the review that reported it, and means nothing in a list of the branch's.
    finding.outside_change = false;
    text::finding(
        &finding,
        if thread.blocks() {
            &[]
        } else {
            &["does not block"]
        },
    ) + &text::answer(thread)
}

fn next_steps(open: &[&Thread], after_fix: (&'static str, &'static str), is_agent: bool) -> String {
    let blocking: Vec<_> = open
        .iter()
        .filter(|thread| thread.blocks())
        .map(|thread| &thread.finding)
        .collect();
    if blocking.is_empty() {
        return String::new();
    }
    Situation {
        blocking,
        after_fix: Some(after_fix),
        can_reply: true,
        reply_needs_id: true,
        offers_reset: false,
        is_agent,
    }
    .wording()
}

fn background(status: &BranchStatus) -> String {
    let commits = count(status.waiting, "commit");
    let finish = paint(COMMAND, format!("{} status --wait", own_command()));
    let mut block = String::new();
    if status.is_running {
        block += &format!("A background review of {commits} is running. {finish} waits for it.\n");
    } else if status.waiting > 0 {
        block += &format!("{commits} waiting for review. {finish} reviews now.\n");
    }
    if let Some(failure) = &status.failure {
        let line = format!(
            "The last background review failed: {}",
            inert(&one_line(failure))
        );
        block += &paint(NOTICE, line);
    }
    block
}

/// The object of a review, with all the branch's open findings and the state of its queue.
pub(crate) fn status_json(status: &BranchStatus) -> Value {
    let mut object = match &status.staged {
        Some(round) => json::outcome(round),
        None => json::empty("approved", ""),
    };
    let mut points = Vec::new();
    let mut findings = Vec::new();
    for thread in &status.open {
        findings.push(json::finding(&thread.finding, thread.blocks()));
        if !status
            .staged
            .as_ref()
            .is_some_and(|round| has_told(&round.account, thread))
        {
            points.push(markdown::point(&thread.finding, thread.blocks()));
        }
    }
    if status.open.iter().any(|thread| thread.blocks()) {
        object["decision"] = json!("annotated");
    }
    points.push(markdown::mask_warning(&points));
    points.insert(
        0,
        object["feedback"].as_str().unwrap_or_default().to_string(),
    );
    object["feedback"] = json!(paragraphs(points));
    object["findings"] = json!(findings);
    object["branch"] = json!(status.branch);
    object["unreviewed_commits"] = json!(status.unreviewed);
    object["to_recheck"] = json!(status.unchecked);
    let listed = |threads: &[Thread]| {
        threads
            .iter()
            .map(|it| json::finding(&it.finding, false))
            .collect()
    };
    object["noted"] = listed(&status.noted);
    object["dismissed_by_agents"] = listed(&status.dismissed_by_agents);
    object["running"] = json!(status.is_running);
    object["waiting"] = json!(status.waiting);
    object["failure"] = json!(status.failure);
    object
}

/// A line for the findings, and one for a failure.
pub(crate) fn news(news: &Tidings) -> Vec<String> {
    let mut lines = Vec::new();
    if let Some(gravest) = news.findings.first() {
        let finding = &gravest.finding;
        let place = finding
            .place()
            .map(|place| format!(" {place}"))
            .unwrap_or_default();
        let description = shorten(&one_line(&finding.description), MAX_NEWS_BYTES).into_owned();
        let total = count(news.findings.len(), "new finding");
        let line = format!(
            "{total} from earlier commits: {}{place} [{}] {description} See `{} status`.",
            finding.severity,
            finding.id,
            own_command()
        );
        lines.push(indented(&line, "pi-review: ".len()).trim().to_string());
    }
    if let Some(failure) = &news.failure {
        let cause = shorten(&one_line(failure), MAX_NEWS_BYTES).into_owned();
        lines.push(format!("the last background review failed: {cause}"));
    }
    lines
}

pub(crate) fn push_text(check: &PushCheck, is_agent: bool) -> String {
    let audience = Audience::Author {
        is_agent,
        unstaged: Vec::new(),
    };
    let mut blocks = Vec::new();
    let mut not_yet_shown: Vec<&Thread> = check.blocking.iter().collect();
    for outcome in &check.reviews {
        blocks.push(text::without_next_steps(outcome, &audience));
        not_yet_shown.retain(|thread| !has_told(&outcome.account, thread));
    }
    blocks.push(push_headline(check));
    blocks.extend(not_yet_shown.iter().map(|thread| open_finding(thread)));
    blocks.push(text::file_list("Not reviewed", &check.unread));

    let after_fix = if check.is_of_tag_messages {
        (
            "Make the tag again",
            "git tag --force --annotate TAG COMMIT",
        )
    } else if check.has_credential() {
        // A later commit that removes a credential would still publish it.
        ("Edit that commit", "git rebase --interactive")
    } else {
        ("Commit a fix, then", "git push")
    };
    let blocking: Vec<&Thread> = check.blocking.iter().collect();
    blocks.push(next_steps(&blocking, after_fix, is_agent));
    if let Some(branch) = check.worth_skipping.as_ref().filter(|_| !is_agent) {
        blocks.push(inert(&Masked::prose(&skip_advice(branch))));
    }
    paragraphs(blocks)
}

fn push_headline(check: &PushCheck) -> String {
    let commits = format!(
        "{} of {}",
        count(check.commit_count, "commit"),
        inert(&check.branch)
    );
    if !check.blocking.is_empty() {
        let findings = count(check.blocking.len(), "open finding");
        let place = if check.commit_count == 0 {
            inert(&check.branch)
        } else {
            commits
        };
        return format!("{}: {findings} in {place}", paint(BAD, "✗ Push blocked"));
    }
    if !check.passes() {
        return format!(
            "{}: the review of {commits} is not finished. Push again.",
            paint(BAD, "✗ Push blocked")
        );
    }
    if let Some(branch) = &check.skipped_branch {
        return format!(
            "{}: {}",
            paint(NOTICE, "! Not reviewed"),
            inert(&why_skipped(branch))
        );
    }
    if check.unread_elsewhere > 0 {
        return format!(
            "{}: {} of yours reached another remote unreviewed. `{} review RANGE` reads any commit.",
            paint(NOTICE, "! Pushing, but not all is reviewed"),
            count(check.unread_elsewhere, "commit"),
            own_command()
        );
    }
    if check.is_unread() {
        return format!(
            "{}: {commits}",
            paint(NOTICE, "! Pushing, but not all is reviewed")
        );
    }
    let mut line = format!(
        "{}: {commits}, and nothing blocks",
        paint(GOOD, "✓ Reviewed")
    );
    if check.other_findings > 0 {
        let others = count(check.other_findings, "lesser finding");
        line += &paint(
            FAINT,
            format!(" ({others}; see `{} status`)", own_command()),
        );
    }
    line
}

fn why_skipped(branch: &str) -> String {
    format!("`skip-branches` names {branch}. Its push was checked only for credentials.")
}

pub(crate) fn push_json(checks: &[PushCheck]) -> Value {
    let passes = checks.iter().all(PushCheck::passes);
    let blocking: Vec<&Thread> = checks.iter().flat_map(|check| &check.blocking).collect();
    let mut points: Vec<String> = blocking
        .iter()
        .map(|thread| markdown::point(&thread.finding, true))
        .collect();
    for branch in checks.iter().filter_map(|it| it.skipped_branch.as_ref()) {
        points.push(format!("Not reviewed: {}", why_skipped(branch)));
    }
    let mut object = json::empty(
        if passes { "approved" } else { "annotated" },
        &paragraphs(points),
    );
    object["findings"] = blocking
        .iter()
        .map(|thread| json::finding(&thread.finding, true))
        .collect();
    object
}
