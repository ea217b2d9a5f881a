//! `pi-review reply`.

use jiff::Timestamp;

use super::exit::{Exit, finish, text_or_json};
use super::project::{Here, update_notes};
use super::runner::{Options, Runner, author, bounded};
use crate::account::Thread;
use crate::base::error::{Error, Result};
use crate::base::ids::FindingId;
use crate::branch::disputes::no_such_finding;
use crate::branch::reply::{no_model_to_hear, nothing_open};
use crate::branch::status::Pending;
use crate::branch::{Project, Survey};
use crate::change::{Change, ChangeSource, staged};
use crate::config::{Format, Layer, Reviewer};
use crate::masked::Masked;
use crate::record::{Act, Actor, Record, Statement, Subject};
use crate::report::{self, progress::Progress, text};
use crate::review::Question;
use crate::standing::findings::Followed;
use crate::store::Store;
use crate::verdict::Author;

/// Answer findings, on which the reviewer then decides again
#[derive(clap::Args)]
pub(crate) struct ReplyArgs {
    /// The findings' ids, which may be left out while one review has findings open. Then why they
    /// are wrong, or what the reviewer did not know
    #[arg(required = true, value_name = "[ID]... TEXT")]
    words: Vec<String>,
    /// Print the result as JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: &ReplyArgs) -> Exit {
    finish(send(args), text_or_json(args.json), Exit::Failed)
}

fn send(args: &ReplyArgs) -> Result<Exit> {
    let here = Here::open()?;
    let (ids, words) = split_ids(&here.store, &args.words)?;
    let text = bounded(&words.join(" "), "the reply")?;
    if text.is_empty() {
        return Err(Error::new("the reply is empty").with_hint("Say why the finding is wrong."));
    }
    let by = Actor::current(Some(&here.repo))?;
    deliver(&here.project(), &ids, (by, text), args.json)
}

/// A word such as "decade" looks like an id too, so only one with a digit must be a known one.
fn split_ids<'w>(store: &Store, words: &'w [String]) -> Result<(Vec<FindingId>, &'w [String])> {
    let log = store.log()?;
    let mut ids = Vec::new();
    for word in words {
        let id = FindingId::new(word.to_lowercase());
        if id.len() != 6 || !id.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            break;
        }
        if log.finding(&id).is_none() {
            if id.bytes().any(|byte| byte.is_ascii_digit()) {
                return Err(no_such_finding(&id));
            }
            break;
        }
        ids.push(id);
    }
    let rest = &words[ids.len()..];
    Ok((ids, rest))
}

/// With no id, a blocked change that is not committed yet is answered first.
pub(crate) fn deliver(
    project: &Project,
    ids: &[FindingId],
    (by, text): (Actor, Masked),
    json: bool,
) -> Result<Exit> {
    let reply = Statement {
        act: Act::Replied,
        by,
        text,
        time: Timestamp::now(),
    };
    let pending = project.pending()?;
    let is_meant = |round: &&Pending| match ids {
        [] => !round.outcome.passes(),
        _ => ids
            .iter()
            .any(|id| own_open(round).any(|it| it.finding.id == *id)),
    };
    if let Some(round) = pending.iter().find(is_meant) {
        return reply_to_round(project, round, ids, reply, json);
    }
    let found = project.open_anywhere(ids)?;
    if let (Some(round), []) = (pending.first(), ids)
        && found
            .as_ref()
            .is_none_or(|(_, open)| !open.iter().any(|it| it.thread.blocks()))
    {
        return reply_to_round(project, round, ids, reply, json);
    }
    let Some((survey, open)) = found else {
        return Err(ids.first().map_or_else(nothing_open, not_open));
    };
    reply_on_branch(project, &survey, &chosen(open, ids)?, reply, json)
}

fn own_open(round: &Pending) -> impl Iterator<Item = &Thread> {
    let threads = round.outcome.account.threads.iter();
    threads.filter(|it| it.is_open() && !it.finding.inherited)
}

fn not_open(id: &FindingId) -> Error {
    Error::new(format!(
        "{id} is not open beside the other findings, or on any branch"
    ))
    .with_hint("`pi-review status --all` lists the open ones.")
}

/// The findings that a reply is about: those that it names, or else those of the one review.
fn chosen(mut open: Vec<Followed>, ids: &[FindingId]) -> Result<Vec<Followed>> {
    if let Some(id) = ids
        .iter()
        .find(|id| !open.iter().any(|it| it.thread.finding.id == **id))
    {
        return Err(not_open(id));
    }
    open.retain(|it| ids.is_empty() || ids.contains(&it.thread.finding.id));
    open.retain(|it| it.thread.finding.author == Author::Model);
    let Some(first) = open.first() else {
        return Err(no_model_to_hear());
    };
    if ids.is_empty()
        && open
            .iter()
            .any(|it| it.raised_by.review.time != first.raised_by.review.time)
    {
        let all: Vec<&str> = open
            .iter()
            .map(|it| it.thread.finding.id.as_str())
            .collect();
        return Err(Error::new(format!(
            "findings of several reviews are open: {}",
            all.join(", ")
        ))
        .with_hint("Name those that you mean: `pi-review reply ID \"why\"`."));
    }
    Ok(open)
}

fn reply_to_round(
    project: &Project,
    round: &Pending,
    ids: &[FindingId],
    reply: Statement,
    json: bool,
) -> Result<Exit> {
    let mut findings: Vec<FindingId> = own_open(round).map(|it| it.finding.id.clone()).collect();
    if let Some(id) = ids.iter().find(|id| !findings.contains(id)) {
        return Err(not_open(id));
    }
    findings.retain(|id| ids.is_empty() || ids.contains(id));
    let question = Question {
        findings,
        reply: Some(reply),
    };
    judge_again(project, &round.record, Some(question), text_or_json(json))
}

fn reply_on_branch(
    project: &Project,
    survey: &Survey,
    open: &[Followed],
    reply: Statement,
    json: bool,
) -> Result<Exit> {
    let question = Question {
        findings: open.iter().map(|it| it.thread.finding.id.clone()).collect(),
        reply: Some(reply),
    };
    // The files that the review's flags kept from the model are kept from it now too.
    let arguments = project.user.arguments().over(Layer {
        fail_on: None,
        ..open[0].raised_by.review.arguments.clone()
    });
    let outcome = project.recheck(survey, question, arguments, &Progress::default())?;
    update_notes(project);
    if json {
        report::say(&report::branch::status_json(&project.status()?).to_string());
    } else {
        report::say(&text::outcome(&outcome, &author(None, &outcome)));
    }
    let tip = &survey.history[survey.history.len() - 1].commit.id;
    let is_blocked = project
        .survey(tip, &[])?
        .open()?
        .iter()
        .any(|it| it.thread.blocks());
    Ok(if is_blocked {
        Exit::Refused
    } else {
        Exit::Success
    })
}

/// Takes an uncommitted change through the engine again, with the settings that it had.
pub(crate) fn judge_again(
    project: &Project,
    record: &Record,
    question: Option<Question>,
    format: Format,
) -> Result<Exit> {
    let flags = Layer {
        format: Some(format),
        ..record.arguments.clone()
    };
    let mut runner = Runner::new(Options {
        flags,
        ..Options::default()
    });
    let (repo, reviewed) = (project.repo, record.change.clone());
    let (change, subject) = if record.subject.is_staged() {
        (
            staged::earlier(repo, &reviewed.tree, reviewed.amends.is_some())?,
            Subject::Hook,
        )
    } else {
        let title = reviewed.title.to_string();
        let mut change = Change::between(
            repo,
            ChangeSource::Worktree,
            title,
            reviewed.base,
            reviewed.tree,
        )?;
        change.onto = reviewed.onto;
        (change, record.subject.clone())
    };
    let configured = runner.configure(change)?;
    if question.is_some() && configured.rules.settings.reviewer == Reviewer::Human {
        return Err(
            Error::new("a person reviewed this change, so no model can hear a reply")
                .with_hint("Use `pi-review dismiss`."),
        );
    }
    runner.question = question;
    runner.run(project.store, &configured, subject)
}
