//! pi-review with the tests' stand-in for pi. In `tests/commands`, git's hooks run this program.

#[path = "../tests/harness/stand_in.rs"]
mod stand_in;

fn main() -> std::process::ExitCode {
    pi_review::reviewer::replace_pi(stand_in::reviewer);
    pi_review::run(std::env::args_os().collect()).into()
}
