fn main() -> std::process::ExitCode {
    reins::cli::run_reins()
}
