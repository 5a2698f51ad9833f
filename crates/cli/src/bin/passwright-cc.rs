//! The commands `passwright-cc` and `passwright-c++`, which is a link to it.

fn main() -> std::process::ExitCode {
    passwright_cli::conclude(passwright_cli::compile())
}
