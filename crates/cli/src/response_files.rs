//! Takes our options out of response files, and leaves the rest of their text for clang to read.

use std::{
    ffi::{OsStr, OsString},
    fs::{self, File},
    io::Write,
    ops::Range,
    os::{
        fd::IntoRawFd,
        unix::ffi::{OsStrExt, OsStringExt},
    },
    path::Path,
};

use anyhow::{Context, Result};
use rustix::fs::{MemfdFlags, memfd_create};

use crate::plugins::is_ours;

/// clang refuses a response file that names itself, so this only has to end.
const DEEPEST_NESTING: usize = 64;

/// A command line that may name response files.
#[derive(Default)]
pub(crate) struct Line {
    /// Our options.
    pub ours: Vec<OsString>,
    /// What clang is to get. A response file that held one of ours is replaced by a copy without it.
    pub arguments: Vec<OsString>,
    /// The same, with the words of each response file in its place.
    pub words: Vec<OsString>,
    has_only_inputs_left: bool,
}

impl Line {
    pub fn read(given: impl IntoIterator<Item = OsString>) -> Result<Self> {
        let mut line = Self::default();
        for argument in given {
            let kept = line.add(&argument, &[])?;
            line.arguments.extend(kept);
        }
        Ok(line)
    }

    /// Gives what clang is to get in place of a word, which is inside the response files `outer`.
    fn add(&mut self, word: &OsStr, outer: &[&Path]) -> Result<Option<OsString>> {
        if is_ours(word) && !self.has_only_inputs_left {
            self.ours.push(word.into());
            return Ok(None);
        }
        let path = word.as_bytes().strip_prefix(b"@").map(|it| Path::new(OsStr::from_bytes(it)));
        let path = path.filter(|path| !outer.contains(path) && outer.len() < DEEPEST_NESTING);
        let Some((path, text)) = path.and_then(|path| Some((path, fs::read(path).ok()?))) else {
            self.has_only_inputs_left |= word == "--";
            self.words.push(word.into());
            return Ok(Some(word.into()));
        };
        let (outer, mut copy, mut copied) = ([outer, &[path]].concat(), Vec::<u8>::new(), 0);
        for (span, inner) in split(&text) {
            let kept = self.add(&inner, &outer)?;
            if kept.as_ref() != Some(&inner) {
                copy.extend(&text[copied..span.start]);
                copy.extend(kept.unwrap_or_default().as_bytes());
                copied = span.end;
            }
        }
        // A pipe cannot be read again.
        if copied == 0 && path.is_file() {
            return Ok(Some(word.into()));
        }
        copy.extend(&text[copied..]);
        let name = in_memory(&copy).with_context(|| format!("cannot copy `{}`", path.display()))?;
        Ok(Some(name.into()))
    }
}

/// The argument for a response file that clang inherits, and that nobody has to remove.
fn in_memory(text: &[u8]) -> std::io::Result<String> {
    let mut file = File::from(memfd_create("arguments", MemfdFlags::empty())?);
    file.write_all(text)?;
    Ok(format!("@/proc/self/fd/{}", file.into_raw_fd()))
}

/// Each word and its place, by LLVM's rules. Unlike a shell's, they let a backslash escape inside single quotes.
fn split(text: &[u8]) -> Vec<(Range<usize>, OsString)> {
    let is_space = |byte: u8| b" \t\r\n".contains(&byte);
    let mark = if text.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 };
    let (mut bytes, mut words) = (text.iter().copied().enumerate().skip(mark), Vec::new());
    while let Some(first) = bytes.find(|it| !is_space(it.1)) {
        let (mut word, mut quote, mut next) = (Vec::<u8>::new(), None::<u8>, Some(first));
        while let Some((_, byte)) = next.filter(|it| quote.is_some() || !is_space(it.1)) {
            match byte {
                b'\\' => word.push(bytes.next().map_or(byte, |it| it.1)),
                b'"' | b'\'' if quote.is_none() => quote = Some(byte),
                _ if quote == Some(byte) => quote = None,
                _ => word.push(byte),
            }
            next = bytes.next();
        }
        words.push((first.0..next.map_or(text.len(), |it| it.0), OsString::from_vec(word)));
    }
    words
}
