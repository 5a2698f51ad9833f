//! The `facts` report: every fact in the module, of whatever type.

use std::ops::Not;

use anyhow::Result;
use serde::Serialize;

use super::positions::Positions;
use passwright::{
    fact::{Carrier, Data},
    prelude::*,
};

#[derive(Serialize)]
pub(super) struct Row {
    fact: String,
    value: Data,
    on: &'static str,
    #[serde(flatten)]
    place: Place,
    #[serde(skip_serializing_if = "Not::not")]
    derived: bool,
    #[serde(skip_serializing_if = "Not::not")]
    stale: bool,
}

#[derive(Default, Serialize)]
struct Place {
    #[serde(skip_serializing_if = "Option::is_none")]
    function: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    global: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    argument: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    block: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    inst: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    operand: Option<u32>,
}

pub(super) fn rows(m: &mut ModuleCx<'_>) -> Result<Vec<Row>> {
    m.read(|m| {
        let mut rows: Vec<Row> = Vec::new();
        for facts in m.all_facts()?.chunk_by(|a, b| a.carrier.function() == b.carrier.function()) {
            let function = facts[0].carrier.function();
            let positions = function.map(Positions::of);
            let position =
                |part| positions.as_ref().map(|positions| positions.get::<Value<'_>>(part));
            for fact in facts {
                let base = Place { function: function.map(|f| f.name()), ..Place::default() };
                let (on, place) = match fact.carrier {
                    Carrier::Inst(inst) => ("instruction", Place { inst: position(*inst), ..base }),
                    Carrier::Operand(Operand { inst, index }) => {
                        ("operand", Place { inst: position(*inst), operand: Some(index), ..base })
                    }
                    Carrier::Argument(a) => {
                        ("argument", Place { argument: Some(a.index()), ..base })
                    }
                    Carrier::Block(block) => ("block", Place { block: position(*block), ..base }),
                    Carrier::Loop(of) => ("loop", Place { block: position(*of.header()), ..base }),
                    Carrier::Function(_) => ("function", base),
                    Carrier::Global(global) => {
                        ("global", Place { global: Some(global.name()), ..base })
                    }
                    Carrier::Module(_) => ("module", base),
                };
                let (Found::Current(value) | Found::Derived(value) | Found::Stale(value)) =
                    &fact.found;
                let (derived, stale) = (
                    matches!(fact.found, Found::Derived(_)),
                    matches!(fact.found, Found::Stale(_)),
                );
                rows.push(Row {
                    fact: fact.name.clone(),
                    value: value.clone(),
                    on,
                    place,
                    derived,
                    stale,
                });
            }
        }
        Ok(rows)
    })
}

pub(super) fn print(m: &mut ModuleCx<'_>) -> Result<()> {
    for Row { fact, value, on, place, derived, stale } in rows(m)? {
        let operand =
            place.operand.map(|index| format!(" {index} of instruction")).unwrap_or_default();
        let number = place
            .inst
            .or(place.block)
            .or(place.argument)
            .map(|n| format!(" {n}"))
            .unwrap_or_default();
        let of = if number.is_empty() { "" } else { " of" };
        let symbol = place
            .function
            .or(place.global)
            .map(|name| format!("{of} '{name}'"))
            .unwrap_or_default();
        let state = if stale {
            " (stale)"
        } else if derived {
            " (derived)"
        } else {
            ""
        };
        eprintln!("{on}{operand}{number}{symbol}: {fact} = {value}{state}");
    }
    Ok(())
}
