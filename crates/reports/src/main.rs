//! The program behind `passwright report` and `passwright extract`. Unlike `passwright`, it loads LLVM.

mod addresses;
mod linking;
mod lists;
mod losses;
mod output;
mod placing;
mod program;
mod scops;
mod secrets;
mod survival;

use std::process::ExitCode;

use anyhow::{Result, bail};
use clap::Parser;
use passwright_cli::arguments::{Cli, Command, Report};

passwright::link_llvm!();

fn main() -> ExitCode {
    // Rust would panic where a reader such as `head` has seen enough.
    // SAFETY: no other thread runs yet, and the default action needs no handler.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_DFL) };
    passwright_cli::conclude(run())
}

fn run() -> Result<ExitCode> {
    // LLVM's reader and code generator recurse, and expect the stack of a main thread.
    rayon::ThreadPoolBuilder::new().stack_size(8 << 20).build_global()?;
    match Cli::parse().command {
        Command::Report(Report::Facts(subject)) => lists::facts(&subject),
        Command::Report(Report::Clobbers(subject)) => lists::clobbers(&subject),
        Command::Report(Report::Survival(subject)) => survival::report(&subject),
        Command::Report(Report::Scops(options)) => scops::report(&options),
        Command::Report(Report::Addresses(options)) => addresses::report(&options),
        Command::Report(Report::Secrets(options)) => secrets::report(&options),
        Command::Extract(options) => linking::extract(&options),
        _ => bail!("this program only makes reports; run `passwright`"),
    }?;
    Ok(ExitCode::SUCCESS)
}
