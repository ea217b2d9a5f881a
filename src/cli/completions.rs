//! `pi-review completions`.

use clap_complete::Shell;

use super::exit::Exit;
use crate::base::text;
use crate::report;

/// Print completions for a shell
#[derive(clap::Args)]
#[command(after_help = "Example, for ~/.bashrc:\n  eval \"$(pi-review completions bash)\"")]
pub(crate) struct CompletionsArgs {
    shell: Shell,
}

pub(crate) fn run(args: &CompletionsArgs, whole: &clap::Command) -> Exit {
    // The generator would offer hidden commands too.
    let mut offered = clap::Command::new("pi-review")
        .version(env!("CARGO_PKG_VERSION"))
        .args(whole.get_arguments())
        .subcommands(
            whole
                .get_subcommands()
                .filter(|command| !command.is_hide_set()),
        );
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut offered, "pi-review", &mut script);
    report::say(&text::decode(&script).text);
    Exit::Success
}
