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

use clap::{Parser, Subcommand};

use crate::base::error::Error;
use crate::base::error::Result;
use crate::config::Format;
use crate::config::UserLayers;
use crate::git::Repo;
use crate::setup::hook_flags;
use crate::store::Store;
use exit::{Exit, finish};

const EXAMPLES: &str = "\
Examples:
  pi-review install                    Review every commit in this repository
  pi-review install --background       The same, but only a push waits
  pi-review status                     See what is open on this branch
  pi-review                            Review what is staged; the commit then costs nothing
  pi-review --dry-run                  See exactly what would be sent
  pi-review review main...HEAD         Review a branch
  pi-review review --reviewer human    Review it yourself, in the browser
  pi-review dismiss a1b2c3 --reason \"the caller checks this\"
  pi-review audit origin/main..HEAD    See which commits were reviewed";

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

#[derive(Subcommand)]
enum Command {
    Review(Box<review::ReviewArgs>),
    Reply(reply::ReplyArgs),
    Dismiss(dispute::DismissArgs),
    Push(Box<push::PushArgs>),
    Status(status::StatusArgs),
    Show(show::ShowArgs),
    /// Forget the open review and its verdicts
    Reset,
    Audit(audit::AuditArgs),
    Stats(stats::StatsArgs),
    Sync(sync::SyncArgs),
    Gate(Box<gate::GateArgs>),
    Notes(notes::NotesArgs),
    Install(install::InstallArgs),
    Uninstall(install::UninstallArgs),
    Doctor(Box<doctor::DoctorArgs>),
    Completions(completions::CompletionsArgs),
    #[command(hide = true)]
    Ahead(ahead::AheadArgs),
    #[command(hide = true)]
    Background(background::BackgroundArgs),
}

/// Runs a command line, which starts with the program's name, and gives the exit code.
pub fn run(args: Vec<OsString>) -> u8 {
    let cli = match Cli::try_parse_from(&args) {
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
        Some(Command::Completions(args)) => completions::run(&args),
        Some(Command::Ahead(args)) => ahead::run(&args),
    };
    code.into()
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

fn text_or_json(json: bool) -> Format {
    if json { Format::Json } else { Format::Text }
}

/// The user's settings for a command that takes no flags of its own. A file that the commit hook's
/// flags exclude must not be sent from there either.
fn own_settings(repo: &Repo, store: &Store) -> Result<UserLayers> {
    UserLayers::load(hook_flags::last(repo, store)?)
}
