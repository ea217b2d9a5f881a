//! `pi-review gate`: the agents' hook, and its switch.

use std::io::{self, IsTerminal};
use std::panic::{self, AssertUnwindSafe};

use clap::Subcommand;

use super::exit::{Exit, finish};
use crate::base::agent::Agent;
use crate::base::error::{Context, Error, Result};
use crate::base::{files, text};
use crate::config::{AgentHooks, Format, Layer, Per, Reviewer, Switch, UserLayers};
use crate::gate::{self, Gate, GateReply, adapters};
use crate::masked::Masked;
use crate::review::Watcher;
use crate::setup::agents;
use crate::{report, web};

const PAYLOAD_LIMIT: u64 = 64_000_000;

const EXAMPLES: &str = "\
Examples:
  pi-review install --agent claude     Register the agent gate with Claude Code
  pi-review gate on --per turn         Have the AI review each turn when the agent finishes
  pi-review gate on                    Approve each edit in the browser
  pi-review gate on --reviewer both    The same, with the AI's findings in place
  pi-review gate off";

/// Review a coding agent's work, turn by turn or edit by edit
///
/// With no command, this is the agent's hook: it reads the hook's payload as JSON, and always
/// exits with 0.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, args_conflicts_with_subcommands = true)]
pub(crate) struct GateArgs {
    #[command(subcommand)]
    command: Option<SwitchCommand>,
    /// The agent whose JSON is read and written
    #[arg(long, default_value = "claude")]
    agent: Agent,
    #[command(flatten)]
    flags: Layer,
}

#[derive(Clone, Copy, Subcommand)]
enum SwitchCommand {
    /// Review the work of every agent from now on
    On {
        /// What one review takes in
        #[arg(long, value_name = "WHAT", default_value = "edit")]
        per: Per,
        /// Who reviews: the AI, a person in the browser, or one after the other
        /// [default: human per edit, ai per turn]
        #[arg(long, value_name = "WHO")]
        reviewer: Option<Reviewer>,
    },
    /// Let everything through, also what is waiting, as if the agent gate were not installed
    Off,
    /// Switch the agent gate on or off, keeping what it reviews and who does
    Toggle,
    /// Show the agent gate's state, and the address of the review page
    Status,
}

pub(crate) fn run(args: GateArgs) -> Exit {
    let command = match args.command {
        Some(command) => command,
        None if io::stdin().is_terminal() => SwitchCommand::Status,
        None => return run_hook(args.agent, args.flags),
    };
    finish(run_switch(command), Format::Text, Exit::Failed)
}

/// Exit code 2 would block the agent, so the hook reports a usage error as it does any other.
/// Gives `None` if these arguments are not the hook's.
pub(crate) fn usage_error(args: &[String], error: &clap::Error) -> Option<Exit> {
    let position = args.iter().position(|arg| arg == "gate")?;
    let next = args.get(position + 1);
    let is_switch = next.is_some_and(|arg| SwitchCommand::has_subcommand(arg));
    if is_switch || !error.use_stderr() || io::stdin().is_terminal() {
        return None;
    }
    // Further on, `gate` may be a flag's value in the commit hook, which must not pass.
    let has_payload = read_payload().is_ok_and(|payload| payload.starts_with(b"{"));
    if position > 1 && !has_payload {
        return None;
    }

    let _ = error.print();
    let is_named = |agent: &Agent| {
        let mut values = args.iter().map(|arg| arg.trim_start_matches("--agent="));
        values.any(|value| value == agent.flag())
    };
    let agent = Agent::ALL
        .into_iter()
        .find(is_named)
        .unwrap_or(Agent::Claude);
    let message = error.to_string();
    let first_line = message.lines().next().unwrap_or_default();
    let error = Error::new(first_line.trim_start_matches("error: "));
    let reply = GateReply::unreviewed(&error.with_hint("Mend the hook's command."));
    Some(answer(agent, &reply))
}

fn run_hook(agent: Agent, flags: Layer) -> Exit {
    let reply = match panic::catch_unwind(AssertUnwindSafe(|| handle_payload(agent, flags))) {
        Ok(Ok(reply)) => reply,
        Ok(Err(error)) => GateReply::unreviewed(&error),
        Err(_) => GateReply::unreviewed(&Error::new("pi-review crashed")),
    };
    answer(agent, &reply)
}

fn handle_payload(agent: Agent, flags: Layer) -> Result<GateReply> {
    // It is read even when the gate is off, or the agent would report a broken pipe.
    let payload = read_payload();
    let switch = Switch::read()?;
    if !switch.on {
        return Ok(GateReply::pass());
    }
    let payload = payload?;
    let payload = text::decode(&payload).text;
    let Some((session, event)) = adapters::read(agent, &payload)? else {
        return Ok(GateReply::pass());
    };
    let gate = Gate {
        per: switch.per_for(agent),
        switched_per: switch.per,
        user: user_layers(flags, switch)?,
        watcher: &Announcer,
        feedback: report::feedback,
        points: report::points_that_fit,
    };
    gate.handle(&session, &event)
}

fn read_payload() -> Result<Vec<u8>> {
    files::read_bounded(io::stdin(), "the hook's payload", PAYLOAD_LIMIT)
}

fn answer(agent: Agent, reply: &GateReply) -> Exit {
    for json in adapters::answer(agent, reply) {
        report::say(&json.to_string());
    }
    Exit::Success
}

fn user_layers(mut flags: Layer, switch: Switch) -> Result<UserLayers> {
    let here = std::env::current_dir().context("cannot tell the current folder")?;
    flags.reviewer = flags.reviewer.or(switch.reviewer);
    UserLayers::load(flags.anchored(&here))
}

/// The terminal is the agent's, so the gate draws no progress on it. pi shows the last line that
/// we print in its status bar.
struct Announcer;

impl Watcher for Announcer {
    fn page(&self, address: &str) {
        report::address(&format!("review at {address}"));
    }
}

fn run_switch(command: SwitchCommand) -> Result<Exit> {
    let switch = match command {
        SwitchCommand::On { per, reviewer } => Switch {
            on: true,
            reviewer,
            per,
        },
        // Even a damaged switch can be switched off.
        SwitchCommand::Off => Switch {
            on: false,
            ..Switch::read().unwrap_or_default()
        },
        SwitchCommand::Toggle => {
            let mut switch = Switch::read()?;
            switch.on = !switch.on;
            switch
        }
        SwitchCommand::Status => Switch::read()?,
    };
    let is_status = matches!(command, SwitchCommand::Status);
    if !is_status {
        switch.write()?;
        gate::forget_running_turns(switch)?;
    }

    if switch.on {
        print_details(switch)?;
    } else {
        report::say("The agent gate is off.");
    }
    // Commits are reviewed on the same page, so it has an address even while the gate is off.
    if switch.on || is_status {
        let port = user_layers(Layer::default(), switch)?.settings()?.port;
        if let Some(address) = web::address(port)? {
            report::say(&format!("Page:     {address}"));
        }
    }
    Ok(Exit::Success)
}

fn print_details(switch: Switch) -> Result<()> {
    report::say("The agent gate is on.");
    report::say(match switch.per {
        Per::Edit => "Reviews:  each edit, before it is written",
        Per::Turn => "Reviews:  each turn, when the agent finishes",
    });
    let user = user_layers(Layer::default(), switch)?;
    report::say(&format!("Reviewer: {}", who_reviews(switch.per, &user)));

    let registrations = agents::registrations(switch);
    let mut names = Vec::new();
    for agent in registrations.iter().map(|one| one.agent) {
        let mut name = agent.name().to_owned();
        if switch.per_for(agent) != switch.per {
            name += &format!(" (each turn, by {})", who_reviews(Per::Turn, &user));
        }
        names.push(name);
    }
    if names.is_empty() {
        report::say(&format!("Agents:   none. {}", agents::INSTALL_ADVICE));
    } else {
        report::say(&format!("Agents:   {}", names.join(", ")));
    }
    for row in registrations
        .iter()
        .filter_map(|one| AgentHooks::of(one.agent))
    {
        if let Some(caveat) = row.caveat {
            report::say(&format!("Note:     {caveat}"));
        }
    }
    for problem in registrations.iter().flat_map(|one| &one.problems) {
        let cause = Masked::line(&problem.cause());
        let hint = problem.hint.as_deref().unwrap_or_default();
        report::say(&format!("Problem:  {cause}. {hint}"));
    }
    Ok(())
}

fn who_reviews(per: Per, user: &UserLayers) -> &'static str {
    match gate::reviewer(per, user) {
        Reviewer::Ai => "the AI",
        Reviewer::Human => "you, in the browser",
        Reviewer::Both => "the AI, then you in the browser",
    }
}
