//! The report as one HTML page that needs no other file and no script.

use std::{
    collections::{BTreeSet, HashMap},
    fmt::Write,
    path::Path,
};

use anyhow::Result;
use html_escape::encode_text as escape;

use super::{
    findings::Findings,
    heat::Grid,
    tables::{reasons, shape, total, verb},
};
use crate::listing::Listing;
use passwright_polyhedral::{Array, Scop, Statement};

pub fn html(findings: &Findings<'_>) -> Result<Vec<u8>> {
    let mut out = format!(
        "<!doctype html>\n<html lang=en><meta charset=utf-8>\
         <meta name=viewport content='width=device-width'><title>Array accesses</title>\
         <style>{}</style>\n<h1>Array accesses</h1><p>{}</p>\n<div class=arrays>",
        include_str!("page.css"),
        escape(&findings.caption)
    );
    for array in &findings.counts.arrays {
        card(&mut out, array)?;
    }
    out += "</div>\n";
    if !findings.counts.unmodelled.is_empty() {
        out += "<h2>Not modelled</h2><table><tr><th>Where<th>Why<th>Arrays";
        for row in reasons(findings) {
            let [place, reason, arrays] = row.each_ref().map(escape);
            writeln!(out, "<tr><td>{place}<td>{reason}<td>{arrays}")?;
        }
        out += "</table>";
    }
    out += "<h2>SCoPs</h2>";
    let mut sources = Sources::default();
    for scop in findings.scops.iter() {
        section(&mut out, scop, &mut sources)?;
    }
    Ok((out + "</html>\n").into_bytes())
}

fn card(out: &mut String, array: &Array) -> Result<()> {
    let (class, verdict, caveat) =
        if array.exact { ("exact", "exact", "") } else { ("inexact", "not exact", " counted") };
    write!(
        out,
        "<section><h3><code>{}{}</code> <span class={class}>{verdict}</span></h3>\
         <p>{} reads, {} writes{caveat}</p>",
        escape(&array.name),
        shape(array),
        escape(&total(&array.reads.total)),
        escape(&total(&array.writes.total)),
    )?;
    let pictures = || -> Result<String> {
        let grid = Grid::new(array)?;
        let reads = grid.figure("reads", &array.reads.per_element)?;
        let writes = grid.figure("writes", &array.writes.per_element)?;
        Ok(format!("<div class=maps>{reads}{writes}</div><small>{}</small>", grid.note()))
    };
    if let Some(name) = array.parameters().first() {
        write!(out, "<small>A picture needs <code>param={}:VALUE</code>.</small>", escape(name))?;
    } else if array.touched.is_empty()? {
        *out += "<small>No access was counted.</small>";
    } else {
        let excuse = |error: anyhow::Error| {
            format!("<small>No picture: {}.</small>", escape(&error.to_string()))
        };
        *out += &pictures().unwrap_or_else(excuse);
    }
    Ok(writeln!(out, "</section>")?)
}

fn section<'a>(out: &mut String, scop: &'a Scop, sources: &mut Sources<'a>) -> Result<()> {
    write!(out, "<h3><code>{}</code></h3>", escape(&scop.function))?;
    *out += "<table class=scop><tr><th>Source<th>Statement";
    for statement in &scop.statements {
        let conditional = if statement.conditional { " (conditional)" } else { "" };
        write!(out, "<tr><td><pre>{}</pre>", escape(&sources.excerpt(statement)))?;
        write!(out, "<td><b>{}</b>{conditional}<dl>", escape(&statement.name))?;
        let sets = [
            ("domain", statement.domain.to_string()),
            ("schedule", statement.schedule.to_string()),
        ];
        let accesses = statement.accesses.iter().map(|it| (verb(it.kind), it.relation.to_string()));
        for (what, text) in sets.into_iter().chain(accesses) {
            write!(out, "<dt>{what}<dd>{}", escape(&text))?;
        }
        writeln!(out, "</dl>")?;
    }
    Ok(writeln!(out, "</table>")?)
}

/// The lines of each source file, or none if it cannot be read.
#[derive(Default)]
struct Sources<'a>(HashMap<&'a Path, Listing>);

impl<'a> Sources<'a> {
    fn excerpt(&mut self, statement: &'a Statement) -> String {
        let accesses = statement.accesses.iter().filter_map(|access| access.site.as_ref());
        let sites = statement.sites.iter().chain(accesses);
        let places: BTreeSet<_> = sites.filter_map(|it| it.file.as_deref().zip(it.line)).collect();
        if places.is_empty() {
            return "Compile with -g to see the source.".into();
        }
        let show = |(file, line): (&'a Path, u32)| {
            let listing = self.0.entry(file).or_insert_with(|| Listing::read(file));
            let name = file.file_name().unwrap_or_default().display();
            format!("{name}:{line}  {}\n", listing.line(line))
        };
        places.into_iter().map(show).collect()
    }
}
