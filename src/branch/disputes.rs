//! What a user can do about findings without the reviewer: dismiss them, open them again, or have
//! their reviews forgotten.

use super::Project;
use crate::account::{FindingState, ReviewStatus};
use crate::base::error::{Error, Result};
use crate::base::ids::FindingId;
use crate::git::Repo;
use crate::masked::Masked;
use crate::notes;
use crate::record::{Act, Actor, Dispute, Statement, Subject};
use crate::review::{Watcher, wait_for_staged_review};
use crate::standing::Standing;
use crate::standing::findings::Findings;
use crate::store::Store;
use crate::store::log::Fact;
use crate::store::state::Scope;
use crate::verdict::Finding;

const ASK_THE_USER: &str = "Fix the fault, answer it with `pi-review reply`, or ask the user. They \
                            can overrule it in their own terminal or on the review page.";

/// Overrules all of the findings or none, on whatever branch they are open.
pub(crate) fn dismiss(
    repo: Option<&Repo>,
    store: &Store,
    ids: &[FindingId],
    by: &Actor,
    reason: &Masked,
) -> Result<Vec<Finding>> {
    if !reason.chars().any(char::is_alphanumeric) {
        return Err(Error::new("the reason is empty, or has no word in it")
            .with_hint("Say why the finding is wrong. The note will record it."));
    }
    let findings = look_up(repo, store, ids)?;
    for finding in &findings {
        if let Some(what) = by.is_barred_from(finding) {
            let cause = format!(
                "{} is {what}, which a coding agent cannot dismiss",
                finding.id
            );
            return Err(Error::new(cause).with_hint(ASK_THE_USER));
        }
    }
    state(store, &findings, Act::Dismissed, by, reason)?;
    Ok(findings)
}

/// Undoes the dismissal of all of the findings or none.
pub(crate) fn reopen(
    repo: Option<&Repo>,
    store: &Store,
    ids: &[FindingId],
    by: &Actor,
    reason: &Masked,
) -> Result<Vec<Finding>> {
    let findings = look_up(repo, store, ids)?;
    let known = Findings::new(repo, store.log()?);
    for finding in &findings {
        if known.thread_of(finding)?.state() != FindingState::Dismissed {
            return Err(Error::new(format!("{} is not dismissed", finding.id))
                .with_hint("`pi-review audit` lists the dismissals of a range."));
        }
    }
    state(store, &findings, Act::Reopened, by, reason)?;
    Ok(findings)
}

/// The findings with these ids, from the log or else from the notes on HEAD's history.
fn look_up(repo: Option<&Repo>, store: &Store, ids: &[FindingId]) -> Result<Vec<Finding>> {
    let log = store.log()?;
    let mut findings = Vec::new();
    for id in ids {
        let mut finding = log.finding(id);
        if finding.is_none()
            && let Some(repo) = repo
            && let Some(head) = repo.commit("HEAD")?
        {
            let noted = notes::open_in_others(&Standing::load(repo, store)?, &head.id)?;
            finding = noted
                .into_iter()
                .map(|thread| thread.finding)
                .find(|it| it.id == *id);
        }
        findings.push(finding.ok_or_else(|| no_such_finding(id))?);
    }
    Ok(findings)
}

pub(crate) fn no_such_finding(id: &FindingId) -> Error {
    Error::new(format!("there is no finding {id}"))
        .with_hint("`pi-review status` lists the open ones.")
}

fn state(store: &Store, findings: &[Finding], act: Act, by: &Actor, text: &Masked) -> Result<()> {
    let mut writer = store.log_writer()?;
    let mut facts = Vec::new();
    for finding in findings {
        let statement = Statement {
            act,
            by: by.clone(),
            text: text.clone(),
            time: writer.next_time(),
        };
        facts.push(Fact::Dispute(Box::new(Dispute::new(
            finding.clone(),
            statement,
        ))));
    }
    writer.append(facts)
}

/// Has the log forget the reviews of what is not committed, those that have a finding open on this
/// branch, and the rejections of what is on no branch. Returns whether there were any.
pub(crate) fn reset(
    project: Option<&Project>,
    store: &Store,
    actor: &Actor,
    watcher: &dyn Watcher,
) -> Result<bool> {
    let _lock = wait_for_staged_review(store, watcher)?;
    let findings = Findings::new(project.map(|project| project.repo), store.log()?);
    let (mut reviews, mut has_rejection) = (Vec::new(), false);
    if let Some(project) = project {
        reviews = project.reviews_on_head(&findings)?;
        reviews.retain(|review| review.subject.is_uncommitted());
        has_rejection = project
            .pending()?
            .iter()
            .any(|pending| !pending.outcome.passes());
        if let Some(head) = project.repo.commit("HEAD")? {
            let survey = project.survey(&head.id, &[])?;
            let open = survey.open()?;
            has_rejection |= open.iter().any(|followed| followed.thread.blocks());
            for behind in survey.history.iter().flat_map(|placed| &placed.reviews) {
                let mut raised = behind.review.findings().iter().filter(|it| !it.inherited);
                if raised.any(|finding| open.iter().any(|it| it.thread.finding.id == finding.id)) {
                    reviews.push(behind.review.clone());
                }
            }
        }
    }
    for heading in findings
        .log
        .headings()
        .filter(|heading| heading.has_findings())
    {
        if let Some(review) = findings.log.review(heading.time)
            && (review.subject == Subject::Range || review.subject.is_overlay())
            && findings
                .account_of(std::slice::from_ref(&review), &heading.tree, None)?
                .status
                == ReviewStatus::Rejected
        {
            has_rejection = true;
            reviews.push(review);
        }
    }
    if actor.is_agent && has_rejection {
        return Err(Error::new("a coding agent cannot reset a rejection").with_hint(ASK_THE_USER));
    }

    store.update_state(|state| {
        state
            .cycles
            .retain(|cycle| matches!(&cycle.scope, Scope::Staged(name) if *name != store.branch));
    })?;
    if reviews.is_empty() {
        return Ok(false);
    }
    let forgotten = reviews.iter().map(|review| review.time).collect();
    store.log_writer()?.append(vec![Fact::Reset(forgotten)])?;
    Ok(true)
}
