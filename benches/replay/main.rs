//! What a review costs, with real git and pi and a scripted model. `docs/figures.md` gives the method.

#[path = "../../tests/e2e/harness/mod.rs"]
mod harness;
mod history;
mod measure;
mod scale;

use std::path::PathBuf;

use clap::Parser;

#[derive(Parser)]
struct Options {
    /// The repository whose commits are replayed; with none, made-up changes of growing size are timed
    repository: Option<PathBuf>,
    /// The newest commit to replay
    #[arg(long, default_value = "HEAD")]
    from: String,
    /// How many commits to replay
    #[arg(long, default_value_t = 10)]
    commits: usize,
    /// How often each timing is repeated for each commit
    #[arg(long, default_value_t = 3)]
    repeat: usize,
    /// Lets the model take time: it reads this many tokens a second [default: it answers at once]
    #[arg(long, value_name = "N")]
    tokens_per_second: Option<u32>,
    /// Another pre-commit hook to measure in the same run; it must use pi's model mock/reviewer
    #[arg(long, value_name = "COMMAND")]
    peer: Option<String>,
    /// The peer's post-commit hook
    #[arg(long, value_name = "COMMAND", requires = "peer")]
    peer_notes: Option<String>,
    /// cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() {
    let options = Options::parse();
    match &options.repository {
        Some(repository) => history::replay(
            &repository.canonicalize().expect("no such repository"),
            &options,
        ),
        None => scale::run(options.repeat),
    }
}
