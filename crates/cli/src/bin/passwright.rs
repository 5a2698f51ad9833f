//! The command `passwright`.

fn main() -> std::process::ExitCode {
    passwright_cli::conclude(passwright_cli::run())
}
