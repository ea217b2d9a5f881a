//! `pi-review install` and `uninstall`.

use super::doctor::print_checks;
use super::exit::Exit;
use crate::base::agent::Agent;
use crate::base::error::Result;
use crate::base::text;
use crate::config::{self, AgentHooks, Switch};
use crate::git::Repo;
use crate::pi::installation;
use crate::report::say;
use crate::report::style::{COMMAND, GOOD, NOTICE, paint};
use crate::setup::agents;
use crate::setup::folder::HookFolder;
use crate::setup::hook::Hook;
use crate::setup::install::{Installed, Removed};
use crate::setup::{self, doctor, instructions, worktrees};

const BACKGROUND_ENDED: &str = "this clone no longer sets `block-at` to push";

/// Have every commit in this repository reviewed
///
/// Writes plain git hooks; a hook that is already there still runs, first. Where a hook manager
/// owns the hooks, or they are tracked or shared, it prints the lines to add and exits with 1.
#[derive(clap::Args)]
pub(crate) struct InstallArgs {
    /// Also check each push, so that nothing unreviewed leaves this clone
    #[arg(long)]
    push: bool,
    /// Like --push, and commits in this clone no longer wait for their review
    #[arg(long)]
    background: bool,
    /// Also start each review after `git add`, at a cost even if you never commit
    #[arg(long)]
    ahead: bool,
    /// Register the agent gate with this coding agent instead, for all your projects
    #[arg(long, value_name = "NAME", conflicts_with_all = ["push", "background", "ahead"])]
    agent: Option<Agent>,
}

/// Remove what `install` wrote, and put back what was there
///
/// That is this repository's hooks or, where there are none, the agent gate of every agent.
#[derive(clap::Args)]
pub(crate) struct UninstallArgs {
    /// Remove only the push gate, and with it background reviews
    #[arg(long)]
    push: bool,
    /// Only have commits wait for their review again
    #[arg(long)]
    background: bool,
    /// Remove only review-ahead
    #[arg(long)]
    ahead: bool,
    /// Remove only this coding agent's agent gate
    #[arg(long, value_name = "NAME", conflicts_with_all = ["push", "background", "ahead"])]
    agent: Option<Agent>,
}

impl InstallArgs {
    fn hooks(&self) -> Vec<Hook> {
        let mut hooks = Hook::STANDARD.to_vec();
        if self.ahead {
            hooks.push(Hook::PostIndexChange);
        }
        if self.push || self.background {
            hooks.push(Hook::PrePush);
        }
        hooks
    }
}

impl UninstallArgs {
    fn removes_everything(&self) -> bool {
        !(self.push || self.background || self.ahead)
    }

    fn hooks(&self) -> Vec<Hook> {
        let mut hooks = Hook::ALL.to_vec();
        hooks.retain(|hook| match hook {
            _ if self.removes_everything() => true,
            Hook::PrePush => self.push,
            Hook::PostIndexChange => self.ahead,
            _ => false,
        });
        hooks
    }
}

/// This terminal finds pi, and an IDE that runs the hooks may not. Broken settings are left for
/// the first review to report.
fn remember_pi() {
    let user = config::UserLayers::load(config::Layer::default());
    if let Ok(settings) = user.and_then(|user| user.settings()) {
        installation::remember(&settings);
    }
}

pub(crate) fn install(args: &InstallArgs) -> Result<Exit> {
    remember_pi();
    if let Some(agent) = args.agent {
        return install_gate(agent);
    }
    let repo = Repo::require()?;
    let shared_folder = worktrees::share_hooks(&repo)?;
    let folder = HookFolder::of(&repo)?;
    let mut missing = Vec::new();
    for (hook, result) in setup::install::install(&repo, &folder, &args.hooks())? {
        print_installed(&folder, hook, &result);
        if matches!(result, Installed::LeftToUser) {
            missing.push(hook);
        }
    }
    if let Some(path) = shared_folder {
        print_done(&format!(
            "linked worktrees use the hooks in {} too",
            path.display()
        ));
    }
    choose_when_to_block(&repo, args)?;
    print_checks(&doctor::hooks::warnings(&repo, &folder)?);
    print_next_steps(&folder, &missing)?;

    // Missing notes alone do not keep commits from being reviewed.
    let lacks_review = missing
        .iter()
        .any(|hook| hook.subcommand() != Some("notes"));
    Ok(if lacks_review {
        Exit::Refused
    } else {
        Exit::Success
    })
}

fn choose_when_to_block(repo: &Repo, args: &InstallArgs) -> Result<()> {
    if args.background {
        config::start_background_reviews(&repo.common_dir)?;
        print_done("in this clone, commits are reviewed in the background and only a push waits");
        return Ok(());
    }
    let only_adds_review_ahead = args.ahead && !args.push;
    if !only_adds_review_ahead && config::stop_background_reviews(&repo.common_dir)? {
        print_done(&format!("{BACKGROUND_ENDED}; --background sets it again"));
    }
    Ok(())
}

fn print_installed(folder: &HookFolder, hook: Hook, result: &Installed) {
    let purpose = hook.purpose();
    match result {
        Installed::Written { file, earlier } => {
            let mut line = format!("{} {purpose}", folder.shown(file));
            if let Some(earlier) = earlier {
                let earlier = folder.shown(earlier);
                line += &format!(", after running your earlier hook, now {earlier}");
            }
            print_done(&line);
        }
        Installed::Unchanged(file) => {
            print_done(&format!("{} already {purpose}", folder.shown(file)));
        }
        Installed::CalledBy(caller) => print_done(&caller.describe(hook)),
        Installed::LeftToUser => {}
    }
}

fn print_next_steps(folder: &HookFolder, missing: &[Hook]) -> Result<()> {
    let doctor = paint(COMMAND, "pi-review doctor --try");
    if missing.is_empty() {
        say(&format!(
            "\nCheck the rest of the set-up, and the model, with {doctor}."
        ));
        return Ok(());
    }
    let reason = instructions::reason(folder)?;
    print_left_to_user(&format!("{reason}, so the rest is for you to add."));
    for instruction in instructions::for_hooks(folder, missing) {
        let paragraphs = format!("\n{}\n\n{}", instruction.text, instruction.lines);
        say(&text::visible_lines(&paragraphs));
    }
    say(&format!(
        "\nThen check the set-up, and the model, with {doctor}."
    ));
    Ok(())
}

fn install_gate(agent: Agent) -> Result<Exit> {
    for line in agents::install(agent)? {
        print_done(&line);
    }
    let switch = Switch::read().unwrap_or_default();
    for registration in agents::registrations(switch)
        .iter()
        .filter(|it| it.agent == agent)
    {
        for problem in &registration.problems {
            let hint = problem.hint.as_deref().unwrap_or_default();
            print_left_to_user(&format!("{}. {hint}", problem.cause()));
        }
    }
    if let Some(caveat) = AgentHooks::of(agent).and_then(|row| row.caveat) {
        print_left_to_user(caveat);
    }
    if !switch.on {
        let command = paint(COMMAND, "pi-review gate on");
        say(&format!("\nThe gate is off until you run {command}."));
    }
    Ok(Exit::Success)
}

pub(crate) fn uninstall(args: &UninstallArgs) -> Result<Exit> {
    if let Some(agent) = args.agent {
        return uninstall_gates(&[agent]);
    }
    let mut gated = Vec::new();
    if args.removes_everything() {
        gated.extend(Agent::ALL);
        gated.retain(|&agent| agents::is_installed(agent));
    }
    if !gated.is_empty() && Repo::discover()?.is_none() {
        return uninstall_gates(&gated);
    }
    let removed_anything = uninstall_hooks(&Repo::require()?, args)?;
    if !removed_anything && !gated.is_empty() {
        return uninstall_gates(&gated);
    }
    if !removed_anything {
        say("There are no hooks of pi-review's to remove.");
    }
    for agent in gated {
        let name = agent.name();
        print_left_to_user(&format!(
            "the agent gate for {name} serves all your projects; remove it with --agent"
        ));
    }
    Ok(Exit::Success)
}

/// Returns whether there was anything to tell the user.
fn uninstall_hooks(repo: &Repo, args: &UninstallArgs) -> Result<bool> {
    let mut ended_background = false;
    if args.removes_everything() || args.push || args.background {
        ended_background = config::stop_background_reviews(&repo.common_dir)?;
    }
    if ended_background {
        print_done(BACKGROUND_ENDED);
    }
    let results = setup::install::uninstall(repo, &args.hooks())?;
    let folder = HookFolder::default_of(repo);
    for (hook, result) in &results {
        print_removed(&folder, *hook, result);
    }
    Ok(ended_background || !results.is_empty())
}

fn print_removed(folder: &HookFolder, hook: Hook, result: &Removed) {
    let name = hook.name();
    match result {
        Removed::Deleted => print_done(&format!("removed our {name} hook")),
        Removed::Restored => print_done(&format!("restored your earlier {name} hook")),
        Removed::SetAside(file) => {
            let file = folder.shown(file);
            print_left_to_user(&format!(
                "our {name} hook had your edits, and is now {file}"
            ));
        }
        Removed::Displaced(file) => {
            let file = folder.shown(file);
            print_left_to_user(&format!(
                "the {name} hook is no longer ours, so your earlier one stays in {file}"
            ));
        }
        Removed::StillCalledBy(caller) => {
            let place = &caller.place;
            print_left_to_user(&format!(
                "{place} still names pi-review in {name}; remove that by hand"
            ));
        }
    }
}

fn uninstall_gates(gated: &[Agent]) -> Result<Exit> {
    for &agent in gated {
        let lines = agents::uninstall(agent)?;
        if lines.is_empty() {
            say(&format!(
                "There is no agent gate for {} to remove.",
                agent.name()
            ));
        }
        for line in lines {
            print_done(&line);
        }
    }
    Ok(Exit::Success)
}

fn print_done(line: &str) {
    say(&format!("{} {}", paint(GOOD, "✓"), text::visible(line)));
}

fn print_left_to_user(line: &str) {
    say(&format!("{} {}", paint(NOTICE, "!"), text::visible(line)));
}
