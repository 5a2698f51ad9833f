//! The command `passwright-cc`, to which `passwright-c++` and `passwright-clang-scan-deps` are links.

fn main() -> std::process::ExitCode {
    passwright_cli::conclude(passwright_cli::compile())
}
