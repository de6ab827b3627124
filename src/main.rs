fn main() -> std::process::ExitCode {
    reins::cli::run(reins::cli::reins())
}
