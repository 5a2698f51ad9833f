//! `pw-report<NAME;…>`, which writes a report for programs.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use passwright::{parse_parameters, prelude::*};
use serde::{Deserialize, Serialize};

use super::{
    claim, clobbers, facts,
    output::{Staged, Writer},
    survival,
};

type Make = fn(&[String]) -> Result<Writer>;

/// Each report's name, and what makes its pass from the remaining parameters.
const REPORTS: &[(&str, Make)] = &[
    ("clobbers", |words| json_writer(words, clobbers::rows)),
    ("facts", |words| json_writer(words, facts::rows)),
    ("scops", super::scops::writer),
    ("survival", |words| json_writer(words, survival::rows)),
];

/// The parameters that name a file to write.
const PATHS: [&str; 4] = ["json=", "csv=", "html=", "text="];

pub(super) fn writer(words: Vec<String>) -> Result<Writer> {
    drop(checked(&words)?);
    Ok(Box::new(move |m| {
        let module = m.read(|m| Ok(m.module().identifier()))?;
        let own =
            |word: &String| match PATHS.iter().find_map(|key| Some((key, word.strip_prefix(key)?)))
            {
                Some((key, path)) => Ok(format!("{key}{}", claim::path_for(path, &module)?)),
                None => Ok(word.clone()),
            };
        write_report(m, &words.iter().map(own).collect::<Result<Vec<String>>>()?)
    }))
}

/// Does what `pw-report<WORD;…>` does, and takes each path as it is.
pub fn write_report(m: &mut ModuleCx<'_>, words: &[String]) -> Result<()> {
    checked(words)?(m)
}

fn checked(words: &[String]) -> Result<Writer> {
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
