fn main() -> std::process::ExitCode {
    pi_review::cli::main()
}
