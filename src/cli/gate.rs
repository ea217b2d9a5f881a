//! `pi-review gate`: the agents' hook, and its switch.

use std::io::{self, IsTerminal};
use std::panic::{self, AssertUnwindSafe};

use clap::Subcommand;

use super::{FAILED, finish};
use crate::base::error::{Context, Error, Result};
use crate::base::{files, text};
use crate::config::{Format, Layer, Reviewer, Settings, UserLayers};
use crate::gate::{self, Gate, Reply, Ruling, Switch};
use crate::review::Watcher;
use crate::setup::agents::{self, Agent};
use crate::{report, web};

const PAYLOAD_LIMIT: u64 = 64_000_000;

const EXAMPLES: &str = "\
Examples:
  pi-review install --agent claude     Register the gate with Claude Code
  pi-review gate on                    Approve each edit in the browser
  pi-review gate on --reviewer both    The same, with the AI's findings in place
  pi-review gate off";

/// Review a coding agent's edits before they are written
///
/// With no command, this is the agent's hook: it reads the proposed edit as JSON, and always exits with 0.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, args_conflicts_with_subcommands = true)]
#[command(mut_arg("reviewer", |arg| arg.help("Who reviews [default: as switched on, or else human]")))]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    /// The agent whose JSON is read and written
    #[arg(long, default_value = "claude")]
    agent: Agent,
    #[command(flatten)]
    flags: Layer,
}

#[derive(Subcommand)]
enum Command {
    /// Review every edit from now on
    On {
        /// Who reviews: the AI, a person in the browser, or one after the other [default: human]
        #[arg(long, value_name = "WHO")]
        reviewer: Option<Reviewer>,
    },
    /// Let edits through as if the gate were not installed
    Off,
    /// Switch the gate on or off, keeping its reviewer
    Toggle,
    /// Show the gate's state, and the address of the review page
    Status,
}

pub fn run(args: Args) -> u8 {
    let command = match args.command {
        Some(command) => command,
        None if io::stdin().is_terminal() => Command::Status,
        None => {
            let reply = panic::catch_unwind(AssertUnwindSafe(|| hook(args.agent, args.flags)));
            let reply = reply.unwrap_or_else(|_| Err(Error::new("pi-review crashed")));
            return answer(
                args.agent,
                &reply.unwrap_or_else(|error| Reply::unreviewed(&error)),
            );
        }
    };
    finish(work_switch(&command), Format::Text, FAILED)
}

/// Exit code 2 would block every edit, so the hook reports a usage error as it does any other.
/// `None` if these arguments are not the hook's.
pub fn usage_error(args: &[String], error: &clap::Error) -> Option<u8> {
    let at = args.iter().position(|arg| arg == "gate")?;
    let is_switch = args
        .get(at + 1)
        .is_some_and(|arg| Command::has_subcommand(arg));
    if is_switch || !error.use_stderr() {
        return None;
    }
    let payload = if io::stdin().is_terminal() {
        Vec::new()
    } else {
        payload().unwrap_or_default()
    };
    // Further on, `gate` may be a flag's value in the commit hook, which must not pass.
    if at > 1 && !payload.starts_with(b"{") {
        return None;
    }
    let _ = error.print();
    let agent = if args.iter().any(|arg| arg == "pi" || arg == "--agent=pi") {
        Agent::Pi
    } else {
        Agent::Claude
    };
    let cause = error
        .to_string()
        .lines()
        .next()
        .unwrap_or_default()
        .replace("error: ", "");
    let reply = Reply::unreviewed(&Error::new(cause).with_hint("Mend the hook's command."));
    Some(if io::stdin().is_terminal() {
        FAILED
    } else {
        answer(agent, &reply)
    })
}

fn hook(agent: Agent, flags: Layer) -> Result<Reply> {
    // Read even when the gate is off, or the agent would report a broken pipe.
    let payload = payload();
    let switch = Switch::read()?;
    if !switch.on {
        return Ok(Ruling::Pass.into());
    }
    let payload = payload?;
    let payload = text::decode(&payload).text;
    let request = match agent {
        Agent::Claude => gate::claude::request(&payload)?,
        Agent::Pi => gate::pi::request(&payload)?,
    };
    let Some(request) = request else {
        return Ok(Ruling::Pass.into());
    };
    Gate {
        user: user_layers(flags, switch)?,
        watcher: &Announcer,
        feedback: report::feedback,
    }
    .decide(&request)
}

fn payload() -> Result<Vec<u8>> {
    files::read_bounded(io::stdin(), "the hook's payload", PAYLOAD_LIMIT)
}

fn answer(agent: Agent, reply: &Reply) -> u8 {
    let json = match agent {
        Agent::Claude => gate::claude::answer(reply),
        Agent::Pi => gate::pi::answer(reply),
    };
    json.inspect(|json| report::say(&json.to_string()));
    0
}

fn user_layers(flags: Layer, switch: Switch) -> Result<UserLayers> {
    let here = std::env::current_dir().context("cannot tell the current folder")?;
    UserLayers::load(
        Layer {
            reviewer: flags.reviewer.or(switch.reviewer),
            ..flags
        }
        .anchored(&here),
    )
}

/// The terminal is the agent's, so the gate draws no progress on it.
struct Announcer;

impl Watcher for Announcer {
    fn page(&self, address: &str) {
        report::address(&format!("review at {address}"));
    }
}

fn work_switch(command: &Command) -> Result<u8> {
    let switch = match *command {
        Command::On { reviewer } => Switch { on: true, reviewer },
        Command::Off => Switch {
            on: false,
            ..Switch::read().unwrap_or_default()
        },
        Command::Toggle => Switch::read().map(|was| Switch { on: !was.on, ..was })?,
        Command::Status => Switch::read()?,
    };
    if !matches!(command, Command::Status) {
        switch.write()?;
    }
    if !switch.on {
        report::say("The edit gate is off.");
        // Commits are reviewed on the same page.
        if matches!(command, Command::Status) {
            web::address(settings(switch)?.port)?
                .inspect(|address| report::say(&format!("Page: {address}")));
        }
        return Ok(0);
    }
    report::say("The edit gate is on.");
    report::say(&details(switch)?.join("\n"));
    Ok(0)
}

/// Without the repository's file, which has no say in the reviewer or the port.
fn settings(switch: Switch) -> Result<Settings> {
    gate::settings(user_layers(Layer::default(), switch)?.stack(Layer::default()))
}

fn details(switch: Switch) -> Result<Vec<String>> {
    let settings = settings(switch)?;
    let reviewer = match settings.reviewer {
        Reviewer::Ai => "the AI",
        Reviewer::Human => "you, in the browser",
        Reviewer::Both => "the AI, then you in the browser",
    };
    let installed: Vec<_> = Agent::ALL
        .into_iter()
        .filter(|&agent| agents::is_installed(agent))
        .map(Agent::name)
        .collect();
    let installed = match installed.is_empty() {
        true => "none. Unless you use the plugin, run `pi-review install --agent claude` or `--agent pi`.".into(),
        false => installed.join(", "),
    };
    let mut lines = vec![
        format!("Reviewer: {reviewer}"),
        format!("Agents:   {installed}"),
    ];
    lines.extend(web::address(settings.port)?.map(|address| format!("Page:     {address}")));
    Ok(lines)
}
