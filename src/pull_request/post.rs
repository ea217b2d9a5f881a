//! Brings the comments on a pull request up to date with the findings. It writes only what differs,
//! so a run that has nothing new posts nothing, and the next run completes one that failed.

use serde::Deserialize;
use serde_json::{Value, json};

use super::comments::{self, Costs, Marker, Summary};
use super::gh::Gh;
use super::read::{Conversation, ReviewThread};
use crate::account::{FindingState, Thread};
use crate::base::error::Result;
use crate::base::ids::TreeId;
use crate::base::text::count;
use crate::review::Outcome;
use crate::verdict::Finding;

/// A file in the pull request's diff, as GitHub shows that.
#[derive(Deserialize)]
struct ChangedFile {
    filename: String,
    previous_filename: Option<String>,
    /// There is none for a file that is binary or very large.
    patch: Option<String>,
}

pub(super) struct Posting<'a> {
    pub gh: &'a Gh,
    pub conversation: &'a Conversation,
}

impl Posting<'_> {
    /// Fails with the first failure, but one refused comment does not keep back the others.
    pub(super) fn post(&self, threads: &[Thread], outcome: &Outcome, costs: &Costs) -> Result<()> {
        let (mut results, mut without_thread) = (Vec::new(), Vec::new());
        for thread in threads {
            match self.place_of(thread) {
                Some(place) => results.push(self.update(place, thread)),
                None => without_thread.push(thread.clone()),
            }
        }
        results.push(self.open_threads(&mut without_thread, &outcome.change.tree));
        let summary = Summary {
            time: outcome.time,
            threads: without_thread,
            costs: costs.clone(),
        };
        let head = &self.conversation.pull.head.sha;
        results.push(self.put_summary(&comments::summary(summary, threads, outcome, head)));
        results.into_iter().collect()
    }

    /// A fault that is back must not hide in a resolved thread, where the resolution would also
    /// read as its dismissal. If we may not open that again, the finding needs a new one.
    fn place_of(&self, thread: &Thread) -> Option<&ReviewThread> {
        let posted = self.conversation.find(&thread.finding.id)?;
        let place = posted.place.as_ref()?;
        let is_back = thread.is_open() && !posted.thread.is_open();
        (!is_back || !place.is_resolved || place.viewer_can_unresolve).then_some(place)
    }

    /// The finding's own comment is edited before an answer is posted, since that comment is what
    /// remembers that the reply has been paid for.
    fn update(&self, place: &ReviewThread, thread: &Thread) -> Result<()> {
        let posted = self.conversation.find(&thread.finding.id);
        let was_open = posted.is_some_and(|it| it.thread.is_open());
        let this_thread = json!({ "threadId": place.id });
        if thread.is_open() && !was_open && place.is_resolved {
            self.gh.mutate("unresolveReviewThread", &this_thread)?;
        }
        let (all, body) = (&place.comments.nodes, comments::finding(thread));
        if let Some(first) = all.first().filter(|it| !is_same(&it.body, &body)) {
            let edit = json!({ "pullRequestReviewCommentId": first.id, "body": body });
            self.gh.mutate("updatePullRequestReviewComment", &edit)?;
        }
        if let Some(answer) = comments::last_answer(thread) {
            let is_it = |marker| matches!(marker, Marker::Answer(time) if time == answer.time);
            if !all.iter().any(|it| it.marker().is_some_and(is_it)) {
                let body = comments::answer(answer);
                let reply = json!({ "pullRequestReviewThreadId": place.id, "body": body });
                self.gh.mutate("addPullRequestReviewThreadReply", &reply)?;
            }
        }
        // A thread is resolved only as its finding ends, so a person can open it again to talk.
        let is_over = !matches!(thread.state(), FindingState::Open | FindingState::Dismissed);
        if was_open && is_over && !place.is_resolved && place.viewer_can_resolve {
            self.gh.mutate("resolveReviewThread", &this_thread)?;
        }
        Ok(())
    }

    /// Posts the open findings that have a line in the diff, and takes them out of `threads`.
    fn open_threads(&self, threads: &mut Vec<Thread>, tree: &TreeId) -> Result<()> {
        let has_line = |it: &Thread| it.finding.line.is_some() && it.finding.tree == *tree;
        if !threads.iter().any(|it| it.is_open() && has_line(it)) {
            return Ok(());
        }
        let pull = &self.conversation.pull;
        let files: Vec<ChangedFile> = self.gh.list(&format!("pulls/{}/files", pull.number))?;
        let (mut new, mut rest) = (Vec::new(), Vec::new());
        for thread in threads.iter() {
            match position(&thread.finding, &files) {
                Some(mut comment) if thread.is_open() && has_line(thread) => {
                    comment["body"] = comments::finding(thread).into();
                    new.push(comment);
                }
                _ => rest.push(thread.clone()),
            }
        }
        if !new.is_empty() {
            let body = format!("pi-review has {}.", count(new.len(), "new finding"));
            let review = json!({
                "commit_id": pull.head.sha, "event": "COMMENT", "body": body, "comments": new,
            });
            let path = format!("pulls/{}/reviews", pull.number);
            self.gh.post(&path, &review)?;
        }
        *threads = rest;
        Ok(())
    }

    fn put_summary(&self, body: &str) -> Result<()> {
        match &self.conversation.summary {
            Some((comment, _)) if is_same(&comment.body, body) => Ok(()),
            Some((comment, _)) => {
                let edit = json!({ "id": comment.id, "body": body });
                self.gh.mutate("updateIssueComment", &edit)
            }
            None => {
                let comment = json!({ "subjectId": self.conversation.pull.node_id, "body": body });
                self.gh.mutate("addComment", &comment)
            }
        }
    }
}

fn is_same(posted: &str, wanted: &str) -> bool {
    posted.trim().lines().eq(wanted.trim().lines())
}

/// Where a comment on a finding goes. One line outside the diff would fail the whole review.
fn position(finding: &Finding, files: &[ChangedFile]) -> Option<Value> {
    let (path, line) = (finding.file.as_deref()?, finding.line?);
    let renamed = || {
        let mut files = files.iter().filter(|_| finding.old_side);
        files.find(|it| it.previous_filename.as_deref() == Some(path))
    };
    let file = files
        .iter()
        .find(|it| it.filename == path)
        .or_else(renamed)?;
    let (sign, side) = if finding.old_side {
        ('-', "LEFT")
    } else {
        ('+', "RIGHT")
    };
    let mut hunks = file.patch.as_ref()?.lines();
    hunks
        .any(|header| hunk_lines(header, sign).is_some_and(|lines| lines.contains(&line)))
        .then(|| json!({ "path": file.filename, "line": line, "side": side }))
}

/// The lines that a header such as `@@ -3,7 +3 @@` gives for the side with this sign.
fn hunk_lines(header: &str, sign: char) -> Option<std::ops::Range<u32>> {
    let mut sides = header.strip_prefix("@@ ")?.split(' ');
    let side = sides.find_map(|it| it.strip_prefix(sign))?;
    let (start, length) = side.split_once(',').unwrap_or((side, "1"));
    let start: u32 = start.parse().ok()?;
    Some(start..start.checked_add(length.parse().ok()?)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_comment_goes_only_on_a_line_of_a_hunk() {
        let files = [ChangedFile {
            filename: "new.rs".into(),
            previous_filename: Some("old.rs".into()),
            patch: Some("@@ -3,2 +3 @@ a +9\n-b\n @@ -1,99 +1,99 @@\n@@ -20 +18,0 @@\n-c".into()),
        }];
        for (file, line, old_side, side) in [
            ("new.rs", 3, false, Some("RIGHT")),
            ("new.rs", 4, false, None),
            ("new.rs", 18, false, None),
            ("new.rs", 4, true, Some("LEFT")),
            ("old.rs", 20, true, Some("LEFT")),
            ("old.rs", 3, false, None),
        ] {
            let finding = Finding {
                file: Some(file.into()),
                line: Some(line),
                old_side,
                ..Finding::default()
            };
            let expected = side.map(|it| json!({ "path": "new.rs", "line": line, "side": it }));
            assert_eq!(position(&finding, &files), expected);
        }
    }
}
