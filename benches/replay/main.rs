//! What a review costs, with real git and pi and a scripted model. `docs/figures.md` gives the
//! method.

mod branch;
mod growth;
#[path = "../../tests/harness/mod.rs"]
mod harness;
mod history;
mod lookups;
mod measure;
mod scale;

use std::path::PathBuf;

use clap::Parser;

const REVIEWER: harness::Reviewer = harness::Reviewer::Pi;

#[derive(Parser)]
struct Options {
    /// The repository whose commits are replayed. With --lookups, a folder that holds each
    /// repository as OWNER/NAME. With none, made-up changes of growing size are timed
    repository: Option<PathBuf>,
    /// Replays the commits and tool calls that this JSON file records
    #[arg(long, value_name = "FILE", requires = "repository")]
    lookups: Option<PathBuf>,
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
    /// Another pre-commit hook to measure in the same run; it must use pi's model mock/reviewer.
    /// With --lookups, there can be several
    #[arg(long, value_name = "COMMAND")]
    peer: Vec<String>,
    /// The peer's post-commit hook
    #[arg(long, value_name = "COMMAND", requires = "peer")]
    peer_notes: Option<String>,
    /// Times only how the commands grow with the commits and the branches
    #[arg(long, conflicts_with = "repository")]
    growth: bool,
    /// cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

fn main() {
    let options = Options::parse();
    if options.growth {
        return growth::run();
    }
    let Some(repository) = &options.repository else {
        return scale::run(options.repeat);
    };
    let repository = repository.canonicalize().expect("no such repository");
    match &options.lookups {
        Some(file) => lookups::replay(file, &repository, &options.peer),
        None => history::replay(&repository, &options),
    }
}
