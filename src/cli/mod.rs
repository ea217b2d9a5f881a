//! Arguments and exit codes, with a file for each command.

mod ahead;
mod audit;
mod background;
mod completions;
mod dispute;
mod doctor;
mod exit;
mod gate;
mod hook;
mod install;
mod log;
mod notes;
mod project;
mod push;
#[cfg(test)]
mod reference_tests;
mod reply;
mod review;
mod runner;
mod show;
mod stats;
mod status;
mod sync;
mod waiting;
mod web;

use std::ffi::OsString;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::base::error::Error;
use crate::config::Format;
use exit::{Exit, finish};

const EXAMPLES: &str = "\
To start:
  pi-review install --background       Review every commit, and have only a push wait

Every day:
  pi-review status                     See what is open on this branch
  pi-review reply a1b2c3 \"the caller checks this\"
  pi-review dismiss a1b2c3 --reason \"the caller checks this\"";

/// The heading of every flag that `Layer` declares.
const SETTINGS: &str = "Settings";
/// The settings that only one hook acts on, each with that hook's command.
const HOOK_SETTINGS: [(&str, &str); 3] = [
    ("block_at", "pi-review"),
    ("share_notes", "push"),
    ("skip_branches", "push"),
];
const MORE_SETTINGS: &str = "It also takes the settings that `pi-review review --help` lists.";

/// Has the pi coding agent, or a person, review a change before it goes in.
///
/// With no command, this is the pre-commit hook: it reviews what is about to be committed, and
/// exits with 1 to block.
#[derive(Parser)]
#[command(name = "pi-review", bin_name = "pi-review", version)]
#[command(after_help = EXAMPLES, args_conflicts_with_subcommands = true)]
pub(crate) struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    hook: runner::Options,
}

// The help lists them in this order: the daily ones first, and the hooks' own last.
#[derive(Subcommand)]
enum Command {
    Status(status::StatusArgs),
    Reply(reply::ReplyArgs),
    Dismiss(dispute::DismissArgs),
    Install(install::InstallArgs),
    Doctor(Box<doctor::DoctorArgs>),
    Review(Box<review::ReviewArgs>),
    Show(show::ShowArgs),
    /// Forget the open review and its verdicts
    Reset,
    Audit(audit::AuditArgs),
    Stats(stats::StatsArgs),
    Sync(sync::SyncArgs),
    Uninstall(install::UninstallArgs),
    Completions(completions::CompletionsArgs),
    Gate(Box<gate::GateArgs>),
    Push(Box<push::PushArgs>),
    Notes(notes::NotesArgs),
    #[command(hide = true)]
    Ahead(ahead::AheadArgs),
    #[command(hide = true)]
    Background(background::BackgroundArgs),
}

/// Runs a command line, which starts with the program's name, and gives the exit code.
pub fn run(args: Vec<OsString>) -> u8 {
    let matches = command().try_get_matches_from(&args);
    let cli = match matches.and_then(|matches| Cli::from_arg_matches(&matches)) {
        Ok(cli) => cli,
        Err(error) => return usage_error(&args, &error).into(),
    };
    log::start();
    let code = match cli.command {
        None => hook::run(cli.hook),
        Some(Command::Review(args)) => review::run(*args),
        Some(Command::Reply(args)) => reply::run(&args),
        Some(Command::Push(args)) => push::run(&args),
        Some(Command::Background(args)) => {
            finish(background::run(&args), Format::Text, Exit::Failed)
        }
        Some(Command::Dismiss(args)) => finish(dispute::dismiss(&args), Format::Text, Exit::Failed),
        Some(Command::Status(args)) => status::run(&args),
        Some(Command::Show(args)) => show::run(&args),
        Some(Command::Reset) => finish(dispute::reset(), Format::Text, Exit::Failed),
        Some(Command::Audit(args)) => audit::run(&args),
        Some(Command::Stats(args)) => stats::run(&args),
        Some(Command::Sync(args)) => finish(sync::run(&args), Format::Text, Exit::Failed),
        Some(Command::Gate(args)) => gate::run(*args),
        Some(Command::Notes(args)) => finish(notes::run(&args), Format::Text, Exit::Refused),
        Some(Command::Install(args)) => finish(install::install(&args), Format::Text, Exit::Failed),
        Some(Command::Uninstall(args)) => {
            finish(install::uninstall(&args), Format::Text, Exit::Failed)
        }
        Some(Command::Doctor(args)) => doctor::run(*args),
        Some(Command::Completions(args)) => completions::run(&args, &Cli::command()),
        Some(Command::Ahead(args)) => ahead::run(&args),
    };
    code.into()
}

fn command() -> clap::Command {
    with_own_settings(Cli::command()).mut_subcommands(with_own_settings)
}

/// A command that takes settings takes them all, but its help shows only those that belong to it.
/// Most belong to `review`.
fn with_own_settings(command: clap::Command) -> clap::Command {
    let name = command.get_name().to_string();
    let is_setting = |arg: &clap::Arg| arg.get_help_heading() == Some(SETTINGS);
    if !command.get_arguments().any(is_setting) {
        return command;
    }
    let command = command.mut_args(|arg| {
        let of_hook = HOOK_SETTINGS.iter().find(|(id, _)| arg.get_id() == id);
        let owner = of_hook.map_or("review", |(_, hook)| hook);
        let is_hidden = is_setting(&arg) && owner != name;
        if is_hidden { arg.hide(true) } else { arg }
    });
    if name == "review" {
        return command;
    }
    let examples = command.get_after_help().cloned().unwrap_or_default();
    let ending = format!("{MORE_SETTINGS}\n\n{examples}");
    command.after_help(ending.trim_end().to_string())
}

/// A program that asked for JSON gets JSON, even for a bad flag.
fn usage_error(args: &[OsString], error: &clap::Error) -> Exit {
    let args: Vec<String> = args
        .iter()
        .map(|arg| arg.to_string_lossy().into_owned())
        .collect();
    if let Some(code) = gate::usage_error(&args, error) {
        return code;
    }
    let wants_json = args
        .iter()
        .any(|arg| arg == "--json" || arg == "--format=json")
        || args.windows(2).any(|pair| pair == ["--format", "json"]);
    if error.use_stderr() && wants_json {
        return finish(
            Err(Error::new(error.to_string().trim_start_matches("error: "))),
            Format::Json,
            Exit::Failed,
        );
    }
    let _ = error.print();
    if error.use_stderr() {
        Exit::Failed
    } else {
        Exit::Success
    }
}
