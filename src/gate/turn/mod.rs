//! `--per turn`: reviews all that an agent changed, when it finishes.
//!
//! This file follows a turn up to its end, and `ending` has it reviewed. `work` knows which
//! changes in a worktree are the agent's.

mod ending;
mod imported;
mod running;
mod work;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use self::running::TurnPhase;
use self::work::AgentWork;
use super::Gate;
use super::conversation::Conversation;
use super::event::{AgentEvent, AgentSession, GateReply};
use super::state_file::StateFile;
use super::target::TargetFile;
use crate::base::error::Result;
use crate::base::paths;
use crate::git::Repo;
use crate::masked::Masked;

/// The reviewer is given this many of the latest prompts, and this many bytes of each.
const PROMPTS_LIMIT: usize = 5;
const PROMPT_BYTES_LIMIT: usize = 4000;
/// The kind of state file that holds a worktree's [`AgentWork`].
const WORK_FILES: &str = "worktrees";

pub(crate) fn handle(gate: &Gate, session: &AgentSession, event: &AgentEvent) -> Result<GateReply> {
    match event {
        AgentEvent::TurnStarts { prompt } => start(session, prompt.as_deref())?,
        AgentEvent::Edit(request) => note_edit(session, &request.file)?,
        AgentEvent::TurnContinuesInBackground => pause(session, TurnPhase::InBackground)?,
        AgentEvent::TurnInterrupted => pause(session, TurnPhase::Waiting)?,
        AgentEvent::TurnEnds => return ending::end(gate, session),
    }
    Ok(GateReply::pass())
}

/// For when turns are no longer reviewed. We would miss the end of each running turn, and later
/// credit it with whatever the user had written meanwhile.
pub(crate) fn forget_running_turns() -> Result<()> {
    for file in StateFile::all(WORK_FILES)? {
        if file.read::<AgentWork>().has_running_turns() {
            file.update(|work: &mut AgentWork| {
                work.end_all_turns();
                Ok(())
            })?;
        }
    }
    Ok(())
}

fn start(session: &AgentSession, prompt: Option<&str>) -> Result<()> {
    let mut roots = Conversation::read(session)?.worktrees;
    let own = Repo::discover_in(&session.folder)?;
    if let Some(own) = &own {
        roots.remove(&own.root);
    }
    let mut repos = open_all(&roots);
    repos.extend(own);
    for repo in &repos {
        update_work(repo, |work| work.start_turn(repo, session))?;
    }
    Conversation::update(session, |conversation| {
        conversation.worktrees = repos.iter().map(|repo| repo.root.clone()).collect();
        if let Some(prompt) = prompt {
            add_prompt(conversation, prompt);
        }
    })
}

fn add_prompt(conversation: &mut Conversation, prompt: &str) {
    if !conversation.carries_over {
        conversation.prompts.clear();
    }
    let prompt = Masked::prose(prompt).shortened(PROMPT_BYTES_LIMIT);
    // With both the plugin and the installed hook, each prompt arrives twice.
    if conversation.prompts.last() != Some(&prompt) {
        conversation.prompts.push(prompt);
    }
    if conversation.prompts.len() > PROMPTS_LIMIT {
        conversation.prompts.remove(0);
    }
    conversation.carries_over = true;
    conversation.is_revising = false;
    conversation.send_backs = 0;
}

/// The edit goes through unreviewed. Its file tells whose work it is, and in which worktree.
fn note_edit(session: &AgentSession, file: &Path) -> Result<()> {
    let target = TargetFile::locate(file, &session.folder);
    let repo = match &target.repo {
        Some(repo) if !target.is_in_another_repository() => repo,
        _ => {
            return Conversation::update(session, |conversation| {
                conversation.outside.insert(file.to_owned());
            });
        }
    };
    update_work(repo, |work| work.claim_file(repo, session, &target.name))?;
    Conversation::update(session, |conversation| {
        conversation.worktrees.insert(repo.root.clone());
    })
}

fn pause(session: &AgentSession, phase: TurnPhase) -> Result<()> {
    for repo in open_all(&Conversation::read(session)?.worktrees) {
        update_work(&repo, |work| work.pause_turn(&repo, session, phase))?;
    }
    Ok(())
}

/// Leaves out any worktree that has been removed meanwhile.
fn open_all(roots: &BTreeSet<PathBuf>) -> Vec<Repo> {
    let mut repos = Vec::new();
    for root in roots {
        if let Ok(Some(repo)) = Repo::discover_in(root)
            && repo.root == *root
        {
            repos.push(repo);
        }
    }
    repos
}

fn update_work<R>(repo: &Repo, change: impl FnOnce(&mut AgentWork) -> Result<R>) -> Result<R> {
    let file = StateFile::new(WORK_FILES, &paths::with_slashes(&repo.root))?;
    let result = file.update(change);
    // git may have pruned content that the state refers to, and then only a fresh start helps.
    if result.is_err() {
        file.delete();
    }
    result
}
