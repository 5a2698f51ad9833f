//! `pw-report<NAME;…>`, which writes a report for programs.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use passwright::{parse_parameters, prelude::*};
use serde::{Deserialize, Serialize};

use super::{
    clobbers, facts,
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
