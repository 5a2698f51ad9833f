//! The `facts` report: every fact in the module, of whatever type.

use std::{fmt, ops::Not};

use anyhow::Result;
use serde::Serialize;

use super::positions::Positions;
use passwright::{
    fact::{Carrier, Data},
    prelude::*,
};

/// One fact. It prints as a line for people.
#[derive(Serialize)]
pub struct Row {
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

/// The rows of a module.
pub fn rows(m: &mut ModuleCx<'_>) -> Result<Vec<Row>> {
    m.read(|m| {
        let mut rows: Vec<Row> = Vec::new();
        for facts in m.all_facts()?.chunk_by(|a, b| a.carrier.function() == b.carrier.function()) {
            let function = facts[0].carrier.function();
            let positions = function.map(Positions::of);
            let position =
                |part| positions.as_ref().map(|positions| positions.get::<Value<'_>>(part));
            for fact in facts {
                let base = Place { function: function.map(|f| f.name()), ..Place::default() };
                let place = match fact.carrier {
                    Carrier::Inst(inst) => Place { inst: position(*inst), ..base },
                    Carrier::Operand(Operand { inst, index }) => {
                        Place { inst: position(*inst), operand: Some(index), ..base }
                    }
                    Carrier::Argument(a) => Place { argument: Some(a.index()), ..base },
                    Carrier::Block(block) => Place { block: position(*block), ..base },
                    Carrier::Loop(of) => Place { block: position(*of.header()), ..base },
                    Carrier::Global(global) => Place { global: Some(global.name()), ..base },
                    Carrier::Function(_) | Carrier::Module(_) => base,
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
                    on: fact.carrier.kind_name(),
                    place,
                    derived,
                    stale,
                });
            }
        }
        Ok(rows)
    })
}

impl Row {
    /// The function or variable that has the fact.
    pub fn symbol(&self) -> Option<&str> {
        self.place.function.as_deref().or(self.place.global.as_deref())
    }
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { fact, value, on, place, derived, stale } = self;
        let number = place.inst.or(place.block).or(place.argument);
        f.write_str(on)?;
        place.operand.iter().try_for_each(|index| write!(f, " {index} of instruction"))?;
        number.iter().try_for_each(|number| write!(f, " {number} of"))?;
        self.symbol().iter().try_for_each(|name| write!(f, " '{name}'"))?;
        write!(f, ": {fact} = {value}")?;
        f.write_str(if *stale {
            " (stale)"
        } else if *derived {
            " (derived)"
        } else {
            ""
        })
    }
}

pub(super) fn print(m: &mut ModuleCx<'_>) -> Result<()> {
    rows(m)?.iter().for_each(|row| eprintln!("{row}"));
    Ok(())
}
