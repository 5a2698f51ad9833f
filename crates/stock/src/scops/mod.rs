//! The report `scops`.

mod findings;
mod heat;
mod matching;
mod measured;
mod page;
mod tables;

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use findings::{Findings, Shown};
use matching::Matched;
use serde::Deserialize;

use crate::output::{Staged, Writer};
use passwright::{parse_parameters, prelude::*};
use passwright_emit::tagged_source_file;
use passwright_polyhedral::{AccessCounts, CountOptions, Error, Scops, require_polly};

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Options {
    json: Option<PathBuf>,
    csv: Option<PathBuf>,
    html: Option<PathBuf>,
    text: Option<PathBuf>,
    measured: Option<PathBuf>,
    entry: Option<String>,
    param: Vec<String>,
}

/// Reads the values of `entry=` and `param=`.
pub(super) fn run_to_count(entry: Option<&str>, sizes: &[String]) -> Result<CountOptions> {
    let mut run = CountOptions::default();
    run.entry = entry.map_or(run.entry, String::from);
    for word in sizes {
        let size =
            word.rsplit_once(':').and_then(|(name, value)| Some((name, value.parse().ok()?)));
        let (name, value) = size
            .with_context(|| format!("`param={word}` is not of the form `param=NAME:INTEGER`"))?;
        ensure!(run.sizes.insert(name.into(), value).is_none(), "`param={name}` is given twice");
    }
    Ok(run)
}

impl Options {
    fn has_files(&self) -> bool {
        [&self.json, &self.csv, &self.html, &self.text].iter().any(|path| path.is_some())
    }

    /// The counts, and the words that say which run they are of.
    fn count(&self, module: Module<'_>, run: &CountOptions) -> Result<(AccessCounts, String)> {
        let sizes = run.sizes.iter().map(|(name, value)| format!(", {name} = {value}"));
        let caption = format!("Accesses in one call of {}{}", run.entry, String::from_iter(sizes));
        match AccessCounts::of(module, run) {
            Err(Error::NoEntry(_) | Error::NoPolly | Error::NoPollyHeaders)
                if self.measured.is_some() =>
            {
                Ok((AccessCounts::default(), "Accesses in a measured run".into()))
            }
            // A library has SCoPs too, but a CSV would have nothing to say.
            Err(Error::NoEntry(_))
                if self.entry.is_none() && self.csv.is_none() && run.sizes.is_empty() =>
            {
                Ok((AccessCounts::default(), NO_MAIN.into()))
            }
            Err(Error::NoEntry(_)) if self.entry.is_none() => bail!("{NO_MAIN}"),
            counts => Ok((counts?, caption)),
        }
    }

    fn pass(self, show: fn(&Self, &Findings<'_>) -> Result<()>) -> Result<Writer> {
        let run = run_to_count(self.entry.as_deref(), &self.param)?;
        ensure!(
            self.measured.is_none() || run.entry == "main",
            "`measured=` has the counts of a whole run, and `entry=` asks for those of one call"
        );
        Ok(Box::new(move |m| {
            let measured = self.measured.as_deref().map(measured::read).transpose()?;
            m.read(|m| {
                let has_scops = measured.is_none() || require_polly().is_ok();
                let scops = if has_scops { &m.get::<Scops>()?[..] } else { &[] };
                let (counts, caption) = self.count(m.module(), &run)?;
                let matched = measured.map(|run| Matched::new(m.module(), run)).transpose()?;
                let mut arrays = Vec::from_iter(counts.arrays.iter().map(Shown::counted));
                if let Some(matched) = &matched {
                    for warning in findings::merge(&mut arrays, matched)? {
                        eprintln!("warning: {warning}");
                    }
                }
                // An array's name begins with that of its variable or function.
                let file_of = &|name: &str| {
                    let ends =
                        name.match_indices(['.', '[', '\'']).map(|it| it.0).chain([name.len()]);
                    tagged_source_file(ends.rev().find_map(|end| m.module().symbol(&name[..end]))?)
                };
                show(
                    &self,
                    &Findings { scops, arrays, unmodelled: &counts.unmodelled, file_of, caption },
                )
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
        let formats: [(_, Render); 4] = [
            (&options.csv, tables::csv),
            (&options.json, tables::json),
            (&options.html, page::html),
            (&options.text, |findings| Ok(tables::text(findings)?.into())),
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
        for array in findings.arrays.iter().filter(|_| options.csv.is_some()) {
            if let Some(size) = tables::missing_size(array) {
                eprintln!(
                    "warning: the CSV has no rows for `{}` without `param={size}:VALUE`",
                    array.name
                );
            }
        }
        Ok(())
    })
}
