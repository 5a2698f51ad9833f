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

use anyhow::{Context, Result, bail};
use clap::Parser;
use passwright_cli::arguments::{Cli, Command, Report};

passwright::link_llvm!();

fn main() -> ExitCode {
    // Rust would panic where a reader such as `head` has seen enough.
    // SAFETY: no other thread runs yet, and the default action needs no handler.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_DFL) };
    for signal in [libc::SIGABRT, libc::SIGSEGV] {
        // SAFETY: the handler calls only functions that a handler may.
        unsafe { libc::signal(signal, name_lack_of_memory as *const () as libc::sighandler_t) };
    }
    passwright_cli::conclude(run())
}

/// When `malloc` fails, Rust and LLVM abort, or LLVM uses the null pointer. Any other crash ends the
/// process by its signal.
extern "C" fn name_lack_of_memory(signal: libc::c_int) {
    const LINE: &[u8] = b"passwright: error: the report crashed after it was refused memory\n";
    // SAFETY: the line is static, and each function is safe in a handler.
    unsafe {
        if std::io::Error::last_os_error().raw_os_error() == Some(libc::ENOMEM) {
            libc::write(libc::STDERR_FILENO, LINE.as_ptr().cast(), LINE.len());
            libc::_exit(1);
        }
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
}

fn run() -> Result<ExitCode> {
    // LLVM's reader and code generator recurse, and expect the stack of a main thread.
    rayon::ThreadPoolBuilder::new()
        .stack_size(8 << 20)
        .build_global()
        .context("cannot start threads; there may be too little memory")?;
    match Cli::parse().command {
        Command::Report(Report::Facts(subject)) => lists::facts(&subject),
        Command::Report(Report::Clobbers(subject)) => lists::clobbers(&subject),
        Command::Report(Report::Survival(subject)) => survival::report(&subject),
        Command::Report(Report::Scops(options)) => scops::report(&options),
        Command::Report(Report::Addresses(options)) => addresses::report(&options),
        Command::Report(Report::Secrets(options)) => secrets::report(&options),
        Command::Extract(options) => linking::extract(&options),
        Command::Map(options) => placing::store_maps(&options),
        _ => bail!("this program only makes reports; run `passwright`"),
    }?;
    Ok(ExitCode::SUCCESS)
}
