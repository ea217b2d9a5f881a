//! Reads the conversation on a pull request, and decides whose word counts.
//!
//! Anybody can post a comment that looks like ours. A marker is believed only in a comment that
//! GitHub says our own account wrote, and that no other has edited. A reply or a dismissal counts
//! only if GitHub says that its author has write access.

use std::collections::HashMap;

use jiff::Timestamp;
use serde::Deserialize;

use super::comments::{self, Marker, Summary};
use super::gh::{Connection, Gh};
use crate::account::Thread;
use crate::base::error::Result;
use crate::base::ids::{CommitId, FindingId};
use crate::masked;
use crate::masked::Masked;
use crate::record::{Act, Actor, Statement};

/// The reason of each dismissal starts with this, which tells it from those made in a clone.
pub(super) const ON_PULL_REQUEST: &str = "Overruled on the pull request.";

const COMMENT_FIELDS: &str =
    "id body createdAt viewerDidAuthor author { __typename login } editor { login }";

pub(super) struct Conversation {
    pub pull: Pull,
    pub posted: Vec<Posted>,
    pub summary: Option<(Comment, Summary)>,
    pub notices: Vec<Masked>,
}

#[derive(Deserialize)]
pub(super) struct Pull {
    pub number: u32,
    pub node_id: String,
    pub head: Head,
}

#[derive(Deserialize)]
pub(super) struct Head {
    pub sha: CommitId,
}

/// A finding that we have posted.
pub(super) struct Posted {
    /// As its marker has it.
    pub thread: Thread,
    /// There is none if the finding is in the summary.
    pub place: Option<ReviewThread>,
    pub dismissal: Option<Statement>,
    /// Oldest first, and including those that have been answered.
    pub replies: Vec<Statement>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ReviewThread {
    pub id: String,
    pub is_resolved: bool,
    pub viewer_can_resolve: bool,
    pub viewer_can_unresolve: bool,
    resolved_by: Option<User>,
    pub comments: Comments,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Comments {
    total_count: usize,
    pub nodes: Vec<Comment>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Comment {
    pub id: String,
    pub body: String,
    created_at: Timestamp,
    viewer_did_author: bool,
    /// There is none if the account has been deleted.
    author: Option<User>,
    editor: Option<User>,
}

#[derive(Deserialize)]
struct User {
    login: String,
    #[serde(rename = "__typename", default)]
    kind: String,
}

/// Who has write access, as far as GitHub has been asked.
struct Writers<'a> {
    gh: &'a Gh,
    known: HashMap<String, bool>,
    notices: Vec<Masked>,
}

impl Pull {
    pub(super) fn read(gh: &Gh, number: u32) -> Result<Self> {
        gh.get(&format!("pulls/{number}"))
    }
}

pub(super) fn conversation(gh: &Gh, number: u32) -> Result<Conversation> {
    let pull = Pull::read(gh, number)?;
    let mut writers = Writers {
        gh,
        known: HashMap::new(),
        notices: Vec::new(),
    };
    let mut posted: Vec<Posted> = Vec::new();
    for place in review_threads(gh, &pull)? {
        if let Some(found) = finding_in(gh, place, &mut writers)? {
            // A fault that came back can have a second thread, which then is the one that counts.
            posted.retain(|it| it.id() != found.id());
            posted.push(found);
        }
    }

    let comments = Connection {
        node_type: "PullRequest",
        name: "comments",
        fields: COMMENT_FIELDS,
    };
    let (mut summary, mut others) = (None, Vec::new());
    for comment in gh.nodes::<Comment>(&pull.node_id, &comments)? {
        match comment.marker() {
            Some(Marker::Summary(data)) => summary = Some((comment, data)),
            _ => others.push(comment),
        }
    }
    for thread in summary.iter().flat_map(|(_, data)| &data.threads) {
        if posted.iter().all(|it| *it.id() != thread.finding.id) {
            posted.push(Posted::new(thread));
        }
    }
    for comment in &others {
        take_command(comment, &mut posted, &mut writers);
    }
    Ok(Conversation {
        pull,
        posted,
        summary,
        notices: writers.notices,
    })
}

/// Each comes with its first comments, which nearly always are all of them.
fn review_threads(gh: &Gh, pull: &Pull) -> Result<Vec<ReviewThread>> {
    let threads = Connection {
        node_type: "PullRequest",
        name: "reviewThreads",
        fields: &format!(
            "id isResolved viewerCanResolve viewerCanUnresolve resolvedBy {{ login }} \
             comments(first: 20) {{ totalCount nodes {{ {COMMENT_FIELDS} }} }}"
        ),
    };
    gh.nodes(&pull.node_id, &threads)
}

/// The finding that a thread is about, if it is one of ours.
fn finding_in(gh: &Gh, mut place: ReviewThread, writers: &mut Writers) -> Result<Option<Posted>> {
    let Some(Marker::Finding(thread)) = place.comments.nodes.first().and_then(Comment::marker)
    else {
        return Ok(None);
    };
    if place.comments.total_count > place.comments.nodes.len() {
        let comments = Connection {
            node_type: "PullRequestReviewThread",
            name: "comments",
            fields: COMMENT_FIELDS,
        };
        place.comments.nodes = gh.nodes(&place.id, &comments)?;
    }
    let mut posted = Posted::new(&thread);
    if posted.thread.is_open() {
        if let Some(login) = place.resolver().filter(|it| writers.include(it)) {
            let reason = ON_PULL_REQUEST.into();
            posted.dismissal = Some(statement(Act::Dismissed, login, reason, Timestamp::now()));
        }
        for comment in &place.comments.nodes {
            if let Some(login) = comment.person().filter(|it| writers.include(it)) {
                let text = Masked::prose(&comment.body);
                let reply = statement(Act::Replied, login, text, comment.created_at);
                posted.replies.push(reply);
            }
        }
    }
    posted.place = Some(place);
    Ok(Some(posted))
}

/// A finding in the summary has no thread to reply in or to resolve. So a comment on the pull
/// request can say `/pi-review reply ID TEXT` or `/pi-review dismiss ID REASON`.
fn take_command(comment: &Comment, posted: &mut [Posted], writers: &mut Writers) {
    let words: Vec<&str> = comment.body.splitn(4, char::is_whitespace).collect();
    let ["/pi-review", verb, id, rest @ ..] = words.as_slice() else {
        return;
    };
    let Some(login) = comment.person().filter(|it| writers.include(it)) else {
        return;
    };
    let (text, time) = (Masked::prose(&rest.concat()), comment.created_at);
    match (*verb, posted.iter_mut().find(|it| it.id().as_str() == *id)) {
        ("dismiss", Some(posted)) => {
            let reason = Masked::prose(&format!("{ON_PULL_REQUEST} {text}"));
            posted.dismissal = Some(statement(Act::Dismissed, login, reason, time));
        }
        ("reply", Some(posted)) if !text.is_empty() => {
            let reply = statement(Act::Replied, login, text, time);
            posted.replies.push(reply);
            posted.replies.sort_by_key(|it| it.time);
        }
        _ => writers.notices.push(masked!(
            "A comment by {} is not understood. Write `/pi-review reply ID TEXT` or \
             `/pi-review dismiss ID REASON`, with the id of a finding.",
            Masked::line(login)
        )),
    }
}

fn statement(act: Act, login: &str, text: Masked, time: Timestamp) -> Statement {
    let by = Actor {
        name: Masked::line(login),
        is_agent: false,
    };
    Statement {
        act,
        by,
        text,
        time,
    }
}

impl Conversation {
    pub(super) fn find(&self, id: &FindingId) -> Option<&Posted> {
        self.posted.iter().find(|it| it.id() == id)
    }
}

impl Posted {
    fn new(thread: &Thread) -> Self {
        Self {
            // This drops any dismissal that the marker claims.
            thread: comments::remembered(thread),
            place: None,
            dismissal: None,
            replies: Vec::new(),
        }
    }

    pub(super) fn id(&self) -> &FindingId {
        &self.thread.finding.id
    }
}

impl ReviewThread {
    /// Who resolved it, unless we did. Our account can be a person's, and have write access.
    fn resolver(&self) -> Option<&str> {
        let resolver = self.resolved_by.as_ref().filter(|_| self.is_resolved)?;
        let own = self.comments.nodes.first()?.author.as_ref()?;
        let is_bot = resolver.login.ends_with("[bot]");
        (resolver.login != own.login && !is_bot).then_some(&resolver.login)
    }
}

impl Comment {
    pub(super) fn marker(&self) -> Option<Marker> {
        let author = self.author.as_ref().filter(|_| self.viewer_did_author)?;
        match &self.editor {
            Some(editor) if editor.login != author.login => None,
            _ => Marker::parse(&self.body),
        }
    }

    /// The login of the person whose own words these are.
    fn person(&self) -> Option<&str> {
        let author = self.author.as_ref()?;
        (author.kind == "User" && !Marker::opens(&self.body)).then_some(&author.login)
    }
}

impl Writers<'_> {
    fn include(&mut self, login: &str) -> bool {
        if let Some(may_write) = self.known.get(login) {
            return *may_write;
        }
        let path = format!("collaborators/{login}/permission");
        let objection = match self.gh.get::<Access>(&path) {
            Ok(access) if ["admin", "write"].contains(&access.permission.as_str()) => None,
            Ok(_) => Some("they have no write access".to_string()),
            Err(error) => Some(format!("their access is unknown: {}", error.cause())),
        };
        self.known.insert(login.into(), objection.is_none());
        if let Some(objection) = &objection {
            let notice = format!("What {login} wrote or resolved does not count, as {objection}.");
            self.notices.push(Masked::line(&notice));
        }
        objection.is_none()
    }
}

#[derive(Deserialize)]
struct Access {
    /// `write` includes the role of a maintainer.
    permission: String,
}
