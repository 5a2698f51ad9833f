//! The findings as text, JSON and SARIF.

use std::{collections::BTreeMap, io::Write, path::Path};

use anyhow::Result;
use passwright::ir::{Location, demangle};
use passwright_secrets::{Finding, Leak, Step};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::gather::Checked;
use crate::output;

/// How many addresses the text lists for one position.
const SHOWN: usize = 4;

const RULES: [(Leak, &str); 4] = [
    (Leak::Branch, "A branch depends on a secret."),
    (Leak::Address, "An address depends on a secret."),
    (Leak::Division, "A division has a secret operand."),
    (Leak::Unchecked, "A secret cannot be followed."),
];

/// The findings that differ only in their addresses, as those of an unrolled loop do.
fn grouped(checked: &Checked) -> impl Iterator<Item = Vec<&Finding>> {
    let mut groups: BTreeMap<_, Vec<&Finding>> = BTreeMap::new();
    for each in &checked.findings {
        let key = (
            &each.location,
            &each.function,
            each.kind,
            &each.message,
            each.introduced_by.to_string(),
        );
        groups.entry(key).or_default().push(each);
    }
    groups.into_values()
}

fn addresses<'a>(group: &'a [&Finding]) -> impl Iterator<Item = u64> + 'a {
    group.iter().filter_map(|each| each.address)
}

pub fn text(checked: &Checked, out: &mut dyn Write) -> Result<()> {
    for group in grouped(checked) {
        let Finding { function, kind, message, location, introduced_by, path, .. } = group[0];
        location.iter().try_for_each(|location| write!(out, "{location}: "))?;
        writeln!(out, "{}: {message}", kind.name())?;
        let mut places: Vec<String> =
            addresses(&group).take(SHOWN).map(|at| format!("{at:#x}")).collect();
        places.extend(
            addresses(&group)
                .skip(SHOWN)
                .count()
                .checked_sub(1)
                .map(|rest| format!("and {} more", rest + 1)),
        );
        if !function.is_empty() {
            let at = if places.is_empty() { "" } else { " at " };
            writeln!(
                out,
                "  in `{}`{at}{}; introduced by {introduced_by}",
                demangle(function),
                places.join(", ")
            )?;
        }
        path.iter().try_for_each(|step| writeln!(out, "    {step}"))?;
    }
    let count = |kind: Leak| checked.findings.iter().filter(|each| each.kind == kind).count();
    let counts = RULES.map(|(kind, _)| format!("{} {}", kind.name(), count(kind)));
    Ok(writeln!(
        out,
        "Functions that work on a secret: {}. Findings: {}.",
        checked.functions,
        counts.join(", ")
    )?)
}

fn place(location: Option<&Location>) -> Value {
    let known = |number: u32| Some(number).filter(|&number| number > 0);
    json!({
        "file": location.map(|at| &at.file),
        "line": location.and_then(|at| known(at.line)),
        "column": location.and_then(|at| known(at.column)),
    })
}

pub fn json(checked: &Checked, out: &mut dyn Write) -> Result<()> {
    let step = |step: &Step| {
        let mut row = place(step.location.as_ref());
        (row["function"], row["what"]) = (json!(step.function), json!(step.what));
        row
    };
    let row = |each: &Finding| {
        let mut row = place(each.location.as_ref());
        (row["function"], row["kind"]) = (json!(each.function), json!(each.kind.name()));
        (row["address"], row["message"]) = (json!(each.address), json!(each.message));
        row["introduced_by"] = json!(each.introduced_by.to_string());
        row["path"] = each.path.iter().map(step).collect();
        row
    };
    output::json(out, checked.findings.iter().map(row))
}

fn sarif_location(location: Option<&Location>, function: &str) -> Value {
    const ESCAPED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
    let mut all = json!({});
    if !function.is_empty() {
        all["logicalLocations"] = json!([{"name": demangle(function), "decoratedName": function}]);
    }
    if let Some(at) = location.filter(|at| at.line > 0) {
        // Code hosts want a path from the root of the checkout, where the command usually runs.
        let whole = Path::new(&at.directory).join(&at.file);
        let path = std::env::current_dir()
            .ok()
            .and_then(|here| whole.strip_prefix(here).ok())
            .unwrap_or(&whole);
        let scheme = if path.is_absolute() { "file://" } else { "" };
        let uri = format!("{scheme}{}", utf8_percent_encode(&path.to_string_lossy(), ESCAPED));
        let region = json!({"startLine": at.line, "startColumn": at.column.max(1)});
        all["physicalLocation"] = json!({"artifactLocation": {"uri": uri}, "region": region});
    }
    all
}

pub fn sarif(checked: &Checked, out: &mut dyn Write) -> Result<()> {
    let step = |step: &Step| {
        let mut location = sarif_location(step.location.as_ref(), &step.function);
        location["message"] = json!({"text": step.what});
        json!({"location": location})
    };
    let result = |group: Vec<&Finding>| {
        let Finding { function, kind, message, location, introduced_by, path, .. } = group[0];
        let location = sarif_location(location.as_ref(), function);
        let steps: Vec<Value> =
            path.iter().map(step).chain([json!({"location": location})]).collect();
        json!({
            "ruleId": kind.name(),
            "level": if *kind == Leak::Unchecked { "warning" } else { "error" },
            "message": {"text": format!("{message}; introduced by {introduced_by}")},
            "locations": [location],
            "codeFlows": [{"threadFlows": [{"locations": steps}]}],
            "properties": {"introducedBy": introduced_by.to_string(), "addresses": Vec::from_iter(addresses(&group))},
        })
    };
    let rules =
        RULES.map(|(kind, text)| json!({"id": kind.name(), "shortDescription": {"text": text}}));
    let notes = Vec::from_iter(
        checked.notes.iter().map(|note| json!({"level": "note", "message": {"text": note}})),
    );
    let log = json!({
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "passwright", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "invocations": [{"executionSuccessful": true, "toolExecutionNotifications": notes}],
            "results": Vec::from_iter(grouped(checked).map(result)),
        }],
    });
    Ok(writeln!(out, "{log}")?)
}
