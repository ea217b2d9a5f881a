//! `pi-review install` and `uninstall`.

use std::path::Path;

use super::REFUSED;
use crate::base::error::Result;
use crate::base::text;
use crate::gate::Switch;
use crate::git::Repo;
use crate::report::say;
use crate::report::style::{COMMAND, GOOD, NOTICE, paint};
use crate::setup::agents::{self, Agent};
use crate::setup::folder::HookFolder;
use crate::setup::hook::Hook;
use crate::setup::install::{self, Installed, Removed};
use crate::setup::recipes;

/// Have every commit in this repository reviewed
///
/// Writes plain git hooks; a hook that is already there still runs, first. Where a hook manager owns the hooks, or they
/// are tracked or shared, it prints the lines to add and exits with 1.
#[derive(clap::Args)]
pub struct InstallArgs {
    /// Also start each review in the background after `git add`, at a cost even if you never commit
    #[arg(long)]
    ahead: bool,
    /// Register the edit gate with this coding agent instead, for all your projects
    #[arg(long, value_name = "NAME", conflicts_with = "ahead")]
    agent: Option<Agent>,
}

/// Remove what `install` wrote, and put back what was there
///
/// That is this repository's hooks or, where there are none, the edit gate of every agent.
#[derive(clap::Args)]
pub struct UninstallArgs {
    /// Remove only review-ahead
    #[arg(long)]
    ahead: bool,
    /// Remove only this coding agent's edit gate
    #[arg(long, value_name = "NAME", conflicts_with = "ahead")]
    agent: Option<Agent>,
}

pub fn install(args: &InstallArgs) -> Result<u8> {
    if let Some(agent) = args.agent {
        agents::install(agent)?.iter().for_each(|line| done(line));
        if !Switch::read().is_ok_and(|switch| switch.on) {
            say(&format!(
                "\nThe gate is off until you run {}.",
                paint(COMMAND, "pi-review gate on")
            ));
        }
        return Ok(0);
    }
    let folder = HookFolder::of(&Repo::require()?)?;
    let results = install::install(
        &folder,
        if args.ahead {
            &Hook::ALL
        } else {
            &Hook::STANDARD
        },
    )?;
    let shown = |path: &Path| folder.shown(path);
    let mut missing = Vec::new();
    for (hook, result) in results {
        let (file, purpose) = (shown(&folder.file(hook)), hook.purpose());
        match result {
            Installed::Written { earlier: None } => done(&format!("{file} {purpose}")),
            Installed::Written {
                earlier: Some(earlier),
            } => {
                done(&format!(
                    "{file} {purpose}, after running your earlier hook, now {}",
                    shown(&earlier)
                ));
            }
            Installed::Already(caller) => done(&format!("{} already {purpose}", shown(&caller))),
            Installed::LeftToUser => missing.push(hook),
        }
    }
    if missing.is_empty() {
        say(&format!(
            "\nCheck the rest of the set-up with {}.",
            paint(COMMAND, "pi-review doctor")
        ));
        return Ok(0);
    }
    open(&format!(
        "{}, so the rest is for you to add.",
        recipes::reason(&folder)
    ));
    for step in recipes::steps(&folder, &missing) {
        say(&text::visible_lines(&format!(
            "\n{}\n\n{}",
            step.instruction, step.lines
        )));
    }
    let lacks_only_notes =
        !missing.contains(&Hook::PreCommit) && !missing.contains(&Hook::PostIndexChange);
    Ok(if lacks_only_notes { 0 } else { REFUSED })
}

pub fn uninstall(args: &UninstallArgs) -> Result<u8> {
    if let Some(agent) = args.agent {
        return uninstall_gates(&[agent]);
    }
    let gated: Vec<_> = Agent::ALL
        .into_iter()
        .filter(|&agent| !args.ahead && agents::is_installed(agent))
        .collect();
    if !gated.is_empty() && Repo::discover()?.is_none() {
        return uninstall_gates(&gated);
    }
    let folder = HookFolder::of(&Repo::require()?)?;
    let results = install::uninstall(
        &folder,
        if args.ahead {
            &[Hook::PostIndexChange]
        } else {
            &Hook::ALL
        },
    )?;
    if results.is_empty() && !gated.is_empty() {
        return uninstall_gates(&gated);
    }
    if results.is_empty() {
        say("There are no hooks of pi-review's to remove.");
    }
    for (hook, result) in results {
        let (name, file) = (hook.name(), folder.shown(&folder.file(hook)));
        match result {
            Removed::Deleted => done(&format!("removed our {name} hook")),
            Removed::Restored => done(&format!("restored your earlier {name} hook")),
            Removed::SetAside(path) => open(&format!(
                "{file} had your edits, and is now {}",
                folder.shown(&path)
            )),
            Removed::Displaced(path) => {
                open(&format!(
                    "{file} is no longer ours, so your earlier hook stays in {}",
                    folder.shown(&path)
                ));
            }
            Removed::StillCalledBy(path) => {
                open(&format!(
                    "{} still calls pi-review in {name}; remove that by hand",
                    folder.shown(&path)
                ));
            }
        }
    }
    for agent in gated {
        open(&format!(
            "the edit gate for {} serves all your projects; remove it with --agent",
            agent.name()
        ));
    }
    Ok(0)
}

fn uninstall_gates(gated: &[Agent]) -> Result<u8> {
    for &agent in gated {
        match &agents::uninstall(agent)?[..] {
            [] => say(&format!(
                "There is no edit gate for {} to remove.",
                agent.name()
            )),
            lines => lines.iter().for_each(|line| done(line)),
        }
    }
    Ok(0)
}

fn done(what: &str) {
    say(&format!("{} {}", paint(GOOD, "✓"), text::visible(what)));
}

/// Something that is left to the user.
fn open(what: &str) {
    say(&format!("{} {}", paint(NOTICE, "!"), text::visible(what)));
}
