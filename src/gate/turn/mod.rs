//! `--per turn`: reviews all that an agent changed, when it finishes.
//!
//! This file follows a turn up to its end, `ending` has it reviewed, and `reply` decides who hears
//! what. `work` knows which commits and changes are the agent's.

mod ending;
mod reply;
mod running;
mod work;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use self::running::TurnPhase;
use self::work::AgentWork;
use super::conversation::Conversation;
use super::event::{AgentEvent, AgentSession, GateReply};
use super::target::TargetFile;
use super::{Gate, stamp};
use crate::base::error::Result;
use crate::config::{Per, Switch};
use crate::git::Repo;
use crate::masked::Masked;

/// The reviewer is given this many of the latest prompts, and this many bytes of each.
const PROMPTS_LIMIT: usize = 5;
const PROMPT_BYTES_LIMIT: usize = 4000;
pub(crate) fn handle(gate: &Gate, session: &AgentSession, event: &AgentEvent) -> Result<GateReply> {
    match event {
        AgentEvent::TurnStarts { prompt } => start(session, prompt.as_deref())?,
        AgentEvent::Edit(request) => note_edit(session, &request.file)?,
        AgentEvent::TurnContinuesInBackground => pause(session, TurnPhase::InBackground)?,
        AgentEvent::TurnInterrupted => pause(session, TurnPhase::Waiting)?,
        AgentEvent::TurnEnds(end) => return ending::end(gate, session, end),
    }
    Ok(GateReply::pass())
}

/// Forgets the running turns that will not be reviewed, now that the switch is set like this.
pub(crate) fn forget_running_turns(switch: Switch) -> Result<()> {
    AgentWork::forget_turns(|turn| {
        !(switch.is_on_for(Per::Turn) || (switch.on && turn.is_always_reviewed))
    })
}

fn start(session: &AgentSession, prompt: Option<&str>) -> Result<()> {
    let conversation = Conversation::read(session)?;
    // Gemini CLI and Copilot CLI pass our own feedback to us as if the user had typed it.
    if conversation.is_revising && prompt.is_some_and(reply::is_feedback) {
        return Ok(());
    }
    let started_at = stamp::now();
    let mut roots = conversation.worktrees;
    let own = session.checkout()?;
    if let Some(own) = &own {
        roots.remove(&own.root);
    }
    let mut repos = open_all(&roots);
    repos.extend(own);
    for repo in &repos {
        AgentWork::update(repo, |work| {
            work.start_turn(repo, session, prompt.is_some())
        })?;
    }
    stamp::wait_past(started_at);
    Conversation::update(session, |conversation| {
        conversation.worktrees = repos.iter().map(|repo| repo.root.clone()).collect();
        conversation.is_running = true;
        conversation.started_at = started_at;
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
    let target = TargetFile::locate(file, session);
    let repo = match &target.repo {
        Some(repo) if !target.is_in_another_repository() => repo,
        _ => {
            return Conversation::update(session, |conversation| {
                conversation.outside.insert(file.to_owned());
            });
        }
    };
    join(repo, session)?;
    AgentWork::update(repo, |work| work.claim_file(repo, session, &target.name))?;
    Conversation::update(session, |conversation| {
        conversation.worktrees.insert(repo.root.clone());
    })
}

/// Has the running turn go on in this checkout too.
fn join(repo: &Repo, session: &AgentSession) -> Result<()> {
    let conversation = Conversation::read(session)?;
    if !conversation.is_running || conversation.worktrees.contains(&repo.root) {
        return Ok(());
    }
    AgentWork::update(repo, |work| {
        work.join(repo, session, conversation.started_at)
    })?;
    Conversation::update(session, |conversation| {
        conversation.worktrees.insert(repo.root.clone());
    })
}

fn pause(session: &AgentSession, phase: TurnPhase) -> Result<()> {
    for repo in open_all(&Conversation::read(session)?.worktrees) {
        AgentWork::update(&repo, |work| work.pause_turn(&repo, session, phase))?;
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
