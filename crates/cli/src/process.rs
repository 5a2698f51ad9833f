//! Runs other programs, and ends this one.

use std::{
    fmt::Display,
    io::{self, ErrorKind, Write},
    os::unix::process::{CommandExt, ExitStatusExt},
    process::{Command, ExitCode, ExitStatus, Output},
};

use anyhow::{Context, Error, Result, ensure};

/// Prints the error, if there is one, and gives the exit status.
pub fn conclude(outcome: Result<ExitCode>) -> ExitCode {
    outcome.unwrap_or_else(|error| {
        // A reader such as `head` has seen enough.
        let is_closed = |cause: &io::Error| cause.kind() == ErrorKind::BrokenPipe;
        if !error.chain().filter_map(|cause| cause.downcast_ref()).any(is_closed) {
            _ = writeln!(io::stderr(), "passwright: error: {error:#}");
        }
        ExitCode::FAILURE
    })
}

/// Prints a line, and fails rather than panics where nobody reads it.
pub(crate) fn say(line: impl Display) -> Result<()> {
    Ok(writeln!(io::stdout(), "{line}")?)
}

fn cannot_run(command: &Command) -> String {
    format!("cannot run `{}`", command.get_program().display())
}

/// Replaces this process by the command, and returns only if that fails.
pub(crate) fn become_(command: &mut Command) -> Error {
    Error::from(command.exec()).context(cannot_run(command))
}

/// Runs the command. If it fails, the result is the status that a shell would give for it.
pub(crate) fn failure_of(command: &mut Command) -> Result<Option<ExitCode>> {
    Ok(failure(status_of(command)?))
}

pub(crate) fn status_of(command: &mut Command) -> Result<ExitStatus> {
    command.status().with_context(|| cannot_run(command))
}

pub(crate) fn output_of(command: &mut Command) -> Result<Output> {
    command.output().with_context(|| cannot_run(command))
}

pub(crate) fn failure(status: ExitStatus) -> Option<ExitCode> {
    let code = status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1);
    (!status.success()).then(|| ExitCode::from(code as u8))
}

/// Runs the command, and gives what it prints. If it fails, the error has its messages.
pub fn run_tool(command: &mut Command) -> Result<Vec<u8>> {
    let output = output_of(command)?;
    let (name, said) = (command.get_program().display(), String::from_utf8_lossy(&output.stderr));
    ensure!(output.status.success(), "`{name}` failed: {}", said.trim_end());
    Ok(output.stdout)
}
