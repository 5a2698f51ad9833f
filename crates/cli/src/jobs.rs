//! Asks clang's driver what it makes of a command line.

use std::{
    ffi::{OsStr, OsString},
    os::unix::ffi::{OsStrExt, OsStringExt},
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::Result;

use crate::process::output_of;

/// The driver passes this to the linker, whatever that is called, and to no other program.
const LINK_MARK: &str = "-L/passwright/link";

/// A program that the driver would run.
pub(crate) struct Job {
    pub program: PathBuf,
    pub arguments: Vec<OsString>,
}

impl Job {
    pub fn has(&self, option: &str) -> bool {
        self.arguments.iter().any(|it| it == option)
    }

    /// The argument after each use of the option.
    pub fn values(&self, option: &str) -> impl Iterator<Item = &OsStr> {
        self.arguments.windows(2).filter(move |pair| pair[0] == option).map(|pair| &*pair[1])
    }

    /// The rest of each argument that begins with `prefix`.
    pub fn suffixes(&self, prefix: &str) -> impl Iterator<Item = &OsStr> {
        let rests = self.arguments.iter().map(|it| it.as_bytes().strip_prefix(prefix.as_bytes()));
        rests.flatten().map(OsStr::from_bytes)
    }

    pub fn is_link(&self) -> bool {
        self.has(LINK_MARK)
    }
}

/// The driver's jobs, in order. There are none if it refuses the line.
pub(crate) fn of(clang: &Path, arguments: &[OsString]) -> Result<Vec<Job>> {
    let mut driver = Command::new(clang);
    driver.args(["-###", "-Qunused-arguments", LINK_MARK]).args(arguments);
    let printed = output_of(&mut driver)?.stderr;
    let (mut rest, mut jobs) = (&printed[..], Vec::<Job>::new());
    while !rest.is_empty() {
        let mut words = std::iter::from_fn(|| take_quoted(&mut rest));
        if let Some(program) = words.next() {
            jobs.push(Job { program: program.into(), arguments: words.collect() });
        }
        let line = rest.split_inclusive(|&byte| byte == b'\n').next().unwrap_or_default();
        // clang 17 prints jobs and succeeds even after an error.
        if line.split(|&byte| byte == b' ').nth(1) == Some(b"error:") {
            return Ok(Vec::new());
        }
        rest = &rest[line.len()..];
    }
    Ok(jobs)
}

/// Takes a space and a word in quotes, which may span lines, from the start of `text`.
fn take_quoted(text: &mut &[u8]) -> Option<OsString> {
    let (mut bytes, mut word) = (text.strip_prefix(b" \"")?.iter(), Vec::<u8>::new());
    loop {
        match bytes.next()? {
            b'"' => break,
            b'\\' => word.extend(bytes.next()),
            &byte => word.push(byte),
        }
    }
    *text = bytes.as_slice();
    Some(OsString::from_vec(word))
}
