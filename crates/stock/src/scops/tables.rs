//! The report as text, JSON and CSV.

use std::{collections::HashSet, fmt::Write};

use anyhow::{Result, bail};
use serde::Serialize;
use serde_json::value::RawValue;

use super::findings::Findings;
use passwright_polyhedral::{AccessKind, Array, BigInt, Count, Scop, Storage, Unmodelled};

const MAX_CSV_ROWS: u32 = 5_000_000;
const MAX_PRINTED_REASONS: usize = 50;

/// A number, or else a formula.
pub fn total(count: &Count) -> String {
    count.at(&[]).map_or_else(|_| count.to_string(), |number| number.to_string())
}

pub fn shape(array: &Array) -> String {
    let extent = |it: &Option<u64>| it.map_or("[]".into(), |extent| format!("[{extent}]"));
    array.shape.iter().map(extent).collect()
}

pub fn verb(kind: AccessKind) -> &'static str {
    if kind == AccessKind::Read { "reads" } else { "writes" }
}

/// The place, reason and arrays of what is not modelled, once for each source line.
pub fn reasons(findings: &Findings<'_>) -> Vec<[String; 3]> {
    let row = |it: &Unmodelled| {
        let place = it.site.as_ref().map_or("the program".into(), ToString::to_string);
        [place, it.reason.clone(), it.arrays.join(", ")]
    };
    let mut seen = HashSet::new();
    findings.counts.unmodelled.iter().map(row).filter(|row| seen.insert(row.clone())).collect()
}

pub fn text(findings: &Findings<'_>) -> Result<String> {
    let mut out = String::new();
    for scop in findings.scops.iter() {
        writeln!(out, "SCoP in {}", scop.function)?;
        for access in &scop.hoisted {
            writeln!(out, "  hoisted    {}", access.relation)?;
        }
        for statement in scop.statements.iter().filter(|it| !it.accesses.is_empty()) {
            let site = statement.accesses.iter().find_map(|access| access.site.as_ref());
            let site = site.map_or(String::new(), |site| format!(" at {site}"));
            let conditional = if statement.conditional { ", conditional" } else { "" };
            writeln!(out, "  {}{site}{conditional}", statement.name)?;
            writeln!(
                out,
                "    domain   {}\n    schedule {}",
                statement.domain, statement.schedule
            )?;
            for access in &statement.accesses {
                writeln!(out, "    {:8} {}", verb(access.kind), access.relation)?;
            }
        }
    }
    let row = |array: &Array| {
        let exact = match (array.reads.exact, array.writes.exact) {
            (true, true) => "yes",
            (true, false) => "reads",
            (false, true) => "writes",
            (false, false) => "no",
        }
        .into();
        [
            array.name.clone() + &shape(array),
            exact,
            total(&array.reads.total),
            total(&array.writes.total),
        ]
    };
    let mut rows = vec![["array", "exact", "reads", "writes"].map(String::from)];
    rows.extend(findings.counts.arrays.iter().map(row));
    // One long formula should not push all numbers off the screen.
    let widths = |at: usize| rows.iter().map(move |row| row[at].chars().count());
    let [a, r, w] = [0, 2, 3].map(|at| widths(at).filter(|&it| it <= 40).max().unwrap_or(0));
    writeln!(out, "\n{}", findings.caption)?;
    for [name, exact, reads, writes] in rows.iter().filter(|_| rows.len() > 1) {
        writeln!(out, "  {name:a$}  {exact:6}  {reads:>r$}  {writes:>w$}")?;
    }
    let reasons = reasons(findings);
    if !reasons.is_empty() {
        writeln!(out, "\nNot modelled")?;
    }
    for [place, reason, arrays] in reasons.iter().take(MAX_PRINTED_REASONS) {
        let arrays = if arrays.is_empty() { String::new() } else { format!(" ({arrays})") };
        writeln!(out, "  {place}: {reason}{arrays}")?;
    }
    if reasons.len() > MAX_PRINTED_REASONS {
        writeln!(
            out,
            "  and {} more, which the JSON report lists",
            reasons.len() - MAX_PRINTED_REASONS
        )?;
    }
    Ok(out)
}

#[derive(Serialize)]
struct Json<'a> {
    scops: &'a [Scop],
    arrays: Vec<JsonArray<'a>>,
    unmodelled: &'a [Unmodelled],
}

#[derive(Serialize)]
struct JsonArray<'a> {
    name: &'a str,
    /// This is raw JSON, since a count may need more than 64 bits.
    reads: Option<Box<RawValue>>,
    writes: Option<Box<RawValue>>,
    exact: bool,
    reads_exact: bool,
    writes_exact: bool,
    storage: Storage,
    shape: &'a [Option<u64>],
    element_bytes: u64,
    parameters: Vec<String>,
    formulas: Formulas,
}

#[derive(Serialize)]
struct Formulas {
    reads: String,
    writes: String,
    element_reads: String,
    element_writes: String,
}

pub fn json<'a>(findings: &Findings<'a>) -> Result<Vec<u8>> {
    let number = |count: &Count| RawValue::from_string(count.at(&[]).ok()?.to_string()).ok();
    let array = |array: &'a Array| JsonArray {
        name: &array.name,
        reads: number(&array.reads.total),
        writes: number(&array.writes.total),
        exact: array.exact,
        reads_exact: array.reads.exact,
        writes_exact: array.writes.exact,
        storage: array.storage,
        shape: &array.shape,
        element_bytes: array.element_bytes,
        parameters: Vec::from_iter(array.parameters()),
        formulas: Formulas {
            reads: array.reads.total.to_string(),
            writes: array.writes.total.to_string(),
            element_reads: array.reads.per_element.to_string(),
            element_writes: array.writes.per_element.to_string(),
        },
    };
    let arrays = findings.counts.arrays.iter().map(array).collect();
    let report = Json { scops: findings.scops, arrays, unmodelled: &findings.counts.unmodelled };
    Ok((serde_json::to_string(&report)? + "\n").into_bytes())
}

/// A spreadsheet runs a cell as a formula if it starts with one of these, unless `'` comes first.
fn as_text(cell: &str) -> String {
    let is_formula = cell.starts_with(['=', '+', '-', '@', '\t', '\r']);
    format!("{}{cell}", if is_formula { "'" } else { "" })
}

/// The CSV has no rows for an array whose counts depend on an unknown size.
pub fn csv(findings: &Findings<'_>) -> Result<Vec<u8>> {
    let arrays = findings.counts.arrays.iter().filter(|array| array.parameters().is_empty());
    let mut rows = BigInt::ZERO;
    for array in arrays.clone() {
        rows += array.touched.count()?.at(&[])?;
    }
    if rows > MAX_CSV_ROWS.into() {
        bail!(
            "the CSV would have {rows} rows, and the limit is {MAX_CSV_ROWS}; \
             `json=` has a formula for each element, and `html=` a binned picture"
        );
    }
    let mut out = csv::Writer::from_writer(Vec::new());
    out.write_record(["array", "element", "reads", "writes"])?;
    for array in arrays {
        let name = as_text(&array.name);
        for point in array.touched.points()? {
            let element: String = point.iter().map(|index| format!("[{index}]")).collect();
            let (reads, writes) =
                (array.reads.per_element.at(&point)?, array.writes.per_element.at(&point)?);
            out.write_record([&name, &element, &reads.to_string(), &writes.to_string()])?;
        }
    }
    Ok(out.into_inner()?)
}
