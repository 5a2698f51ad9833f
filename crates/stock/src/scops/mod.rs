//! The report `scops`.

mod findings;
mod heat;
mod page;
mod tables;

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use findings::Findings;
use serde::Deserialize;

use crate::output::{Staged, Writer};
use passwright::{parse_parameters, prelude::*};
use passwright_polyhedral::{AccessCounts, CountOptions, Error, Scops};

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Options {
    json: Option<PathBuf>,
    csv: Option<PathBuf>,
    html: Option<PathBuf>,
    entry: Option<String>,
    param: Vec<String>,
}

impl Options {
    fn run_to_count(&self) -> Result<CountOptions> {
        let mut run = CountOptions::default();
        run.entry = self.entry.clone().unwrap_or(run.entry);
        for word in &self.param {
            let size =
                word.rsplit_once(':').and_then(|(name, value)| Some((name, value.parse().ok()?)));
            let (name, value) = size.with_context(|| {
                format!("`param={word}` is not of the form `param=NAME:INTEGER`")
            })?;
            ensure!(
                run.sizes.insert(name.into(), value).is_none(),
                "`param={name}` is given twice"
            );
        }
        Ok(run)
    }

    fn has_files(&self) -> bool {
        self.json.is_some() || self.csv.is_some() || self.html.is_some()
    }

    fn pass(self, show: fn(&Self, &Findings<'_>) -> Result<()>) -> Result<Writer> {
        let run = self.run_to_count()?;
        Ok(Box::new(move |m| {
            m.read(|m| {
                let scops = m.get::<Scops>()?;
                let sizes = run.sizes.iter().map(|(name, value)| format!(", {name} = {value}"));
                let caption =
                    format!("Accesses in one call of {}{}", run.entry, String::from_iter(sizes));
                let (counts, caption) = match AccessCounts::of(m.module(), &run) {
                    // A library has SCoPs too, but a CSV would have nothing to say.
                    Err(Error::NoEntry(_))
                        if self.entry.is_none() && self.csv.is_none() && run.sizes.is_empty() =>
                    {
                        (AccessCounts::default(), NO_MAIN.into())
                    }
                    Err(Error::NoEntry(_)) if self.entry.is_none() => bail!("{NO_MAIN}"),
                    counts => (counts?, caption),
                };
                show(&self, &Findings { scops, counts: &counts, caption })
            })
        }))
    }
}

const NO_MAIN: &str = "the module has no `main`, so counting accesses needs `entry=NAME`";

pub(super) fn printer(options: Options) -> Result<Writer> {
    ensure!(!options.has_files(), "files are written by `pw-report<scops;…>`");
    options.pass(|_, findings| {
        eprint!("{}", tables::text(findings)?);
        Ok(())
    })
}

pub(super) fn writer(words: &[String]) -> Result<Writer> {
    let options: Options = parse_parameters(words)?;
    ensure!(options.has_files(), "the report `scops` needs `json=PATH`, `csv=PATH` or `html=PATH`");
    options.pass(|options, findings| {
        type Render = fn(&Findings<'_>) -> Result<Vec<u8>>;
        let formats: [(_, Render); 3] = [
            (&options.csv, tables::csv),
            (&options.json, tables::json),
            (&options.html, page::html),
        ];
        // No file is written unless all can be made.
        let mut files = Vec::new();
        for (path, render) in formats {
            if let Some(path) = path {
                files.push((path, render(findings)?));
            }
        }
        let staged =
            files.iter().map(|(path, bytes)| Staged::new(path, |out| Ok(out.write_all(bytes)?)));
        staged.collect::<Result<Vec<_>>>()?.into_iter().try_for_each(Staged::commit)?;
        for array in findings.counts.arrays.iter().filter(|_| options.csv.is_some()) {
            if let Some(size) = array.parameters().first() {
                eprintln!(
                    "warning: the CSV has no rows for `{}` without `param={size}:VALUE`",
                    array.name
                );
            }
        }
        Ok(())
    })
}
