//! `pw-keep`, `pw-require`, and the `survival` report: what optimization has done to each fact.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use serde::Serialize;

use passwright::{Bound, InnerBound, prelude::*};

pub(super) fn keep(kinds: Vec<String>) -> Result<impl ModulePass> {
    ensure!(!kinds.is_empty(), "name the metadata to keep, as in `pw-keep<KIND>`");
    Ok(move |m: &mut ModuleCx<'_>| kinds.iter().try_for_each(|kind| Ok(m.keep_metadata(kind)?)))
}

pub(super) fn require(facts: Vec<String>) -> Result<impl ModulePass> {
    ensure!(!facts.is_empty(), "name the facts that must survive, as in `pw-require<FACT>`");
    Ok(move |m: &mut ModuleCx<'_>| {
        let (mut losses, known) = (m.losses(), m.tallies());
        // A misspelt name would be satisfied in silence. So is a fact that this file does not use.
        for name in facts.iter().filter(|name| !known.contains_key(*name)) {
            let is_near = |other: &&String| {
                strsim::damerau_levenshtein(name, other) == 1 && !facts.contains(other)
            };
            if let Some(other) = known.keys().find(is_near) {
                eprintln!(
                    "warning: `pw-require` names `{name}`, which this module lacks; it has `{other}`"
                );
            }
        }
        losses.retain(|loss| facts.contains(&loss.fact));
        let mut lines: Vec<String> = losses.iter().map(ToString::to_string).collect();
        m.read(|m| {
            // The keeper cannot tell the pass of a claim that came stale, or whose type it does not know.
            let is_untold = |name: &String| {
                let name = if name == InnerBound::NAME { Bound::NAME } else { name };
                facts.iter().any(|it| it == name) && losses.iter().all(|loss| loss.fact != name)
            };
            let stale = m
                .all_facts()?
                .into_iter()
                .filter(|it| matches!(it.found, Found::Stale(_)) && is_untold(&it.name));
            lines.extend(stale.map(|it| format!("fact `{}` on {} is stale", it.name, it.carrier)));
            Ok(())
        })?;
        ensure!(
            lines.is_empty(),
            "required facts were lost or turned stale:\n{}",
            lines.join("\n")
        );
        Ok(())
    })
}

#[derive(Default, Serialize)]
pub(super) struct Row {
    fact: String,
    kept: u64,
    derived: u64,
    stale: u64,
    merged: u64,
    gone: u64,
    lost: u64,
}

pub(super) fn rows(m: &mut ModuleCx<'_>) -> Result<Vec<Row>> {
    let row = |(fact, tally): (String, passwright::Tally)| {
        (
            fact.clone(),
            Row {
                fact,
                merged: tally.merged,
                gone: tally.gone,
                lost: tally.lost,
                ..Row::default()
            },
        )
    };
    let mut rows: BTreeMap<String, Row> = m.tallies().into_iter().map(row).collect();
    m.read(|m| {
        for fact in m.all_facts()? {
            let row = rows
                .entry(fact.name.clone())
                .or_insert_with(|| Row { fact: fact.name, ..Row::default() });
            *match fact.found {
                Found::Current(_) => &mut row.kept,
                Found::Derived(_) => &mut row.derived,
                Found::Stale(_) => &mut row.stale,
            } += 1;
        }
        // The keeper names another frontend's kinds with their `!`.
        for row in rows.values_mut() {
            if let Some(kind) = row.fact.strip_prefix('!') {
                let insts = m.module().definitions().into_iter().flat_map(Function::insts);
                row.kept = insts.filter(|inst| inst.metadata(kind).is_some()).count() as u64;
            }
        }
        Ok(())
    })?;
    Ok(rows.into_values().collect())
}

pub(super) fn print(m: &mut ModuleCx<'_>) -> Result<()> {
    eprintln!(
        "{:<20} {:>9} {:>9} {:>9} {:>9} {:>9} {:>9}",
        "fact", "kept", "derived", "stale", "merged", "gone", "lost"
    );
    for Row { fact, kept, derived, stale, merged, gone, lost } in rows(m)? {
        eprintln!("{fact:<20} {kept:>9} {derived:>9} {stale:>9} {merged:>9} {gone:>9} {lost:>9}");
    }
    Ok(())
}
