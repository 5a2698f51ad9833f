//! `pw-report<NAME;…>`, and how reports reach their files.

use std::{
    fs::{self, File, Permissions},
    io::{self, BufWriter, Write},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use super::{clobbers, facts, survival};
use crate::{parse_parameters, prelude::*};

pub(super) type Writer = Box<dyn FnMut(&mut ModuleCx<'_>) -> Result<()>>;

type Make = fn(&[String]) -> Result<Writer>;

/// Each report's name, and what makes its pass from the remaining parameters.
const REPORTS: &[(&str, Make)] = &[
    ("clobbers", |words| json_writer(words, clobbers::rows)),
    ("facts", |words| json_writer(words, facts::rows)),
    ("scops", super::scops::writer),
    ("survival", |words| json_writer(words, survival::rows)),
];

pub(super) fn writer(words: Vec<String>) -> Result<Writer> {
    let name = words.first().map_or("", String::as_str);
    let Some((_, make)) = REPORTS.iter().find(|report| report.0 == name) else {
        let names: Vec<&str> = REPORTS.iter().map(|report| report.0).collect();
        bail!("unknown report `{name}`; the reports are {}", names.join(", "));
    };
    make(&words[1..])
}

fn json_writer<T: Serialize + 'static>(
    words: &[String],
    make: fn(&mut ModuleCx<'_>) -> Result<T>,
) -> Result<Writer> {
    #[derive(Deserialize)]
    struct Options {
        json: Option<PathBuf>,
    }
    let Options { json } = parse_parameters(words)?;
    let json = json.context("the report needs `json=PATH`, or `json=-` for standard output")?;
    Ok(Box::new(move |m| {
        let report = make(m)?;
        let staged = Staged::new(&json, |out| {
            serde_json::to_writer(&mut *out, &report)?;
            Ok(writeln!(out)?)
        });
        staged?.commit()
    }))
}

/// A whole report beside its path. Unless it is committed, the path stays as it was.
pub(super) struct Staged(Option<(NamedTempFile, PathBuf)>);

impl Staged {
    /// `-` is standard output. That, a device or a pipe is written at once.
    pub fn new(path: &Path, fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<Self> {
        let write = |file: &mut dyn Write| -> Result<()> {
            let mut out = BufWriter::new(file);
            fill(&mut out)?;
            Ok(out.flush()?)
        };
        let attempt = || -> Result<Self> {
            if path == Path::new("-") {
                return write(&mut io::stdout()).map(|()| Self(None));
            }
            // Renaming would replace a device, a pipe or a link, rather than write to it.
            if fs::metadata(path).is_ok_and(|existing| !existing.is_file()) {
                return write(&mut File::create(path)?).map(|()| Self(None));
            }
            let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
            let folder = path.parent().context("it is no file")?;
            fs::metadata(folder)?;
            let mut file = tempfile::Builder::new()
                .permissions(Permissions::from_mode(0o666))
                .tempfile_in(folder)?;
            write(&mut file)?;
            Ok(Self(Some((file, path))))
        };
        attempt().with_context(|| cannot_write(path))
    }

    pub fn commit(self) -> Result<()> {
        let Some((file, path)) = self.0 else { return Ok(()) };
        file.persist(&path).map(drop).with_context(|| cannot_write(&path))
    }
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write `{}`", path.display())
}
