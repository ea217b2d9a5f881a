fn main() -> std::process::ExitCode {
    pi_review::run(std::env::args_os().collect()).into()
}
