//! Checks that the keeper's books balance: each fact that leaves the module is counted.

use std::{cell::RefCell, collections::BTreeSet};

use anyhow::{Result, ensure};
use passwright::{fact::Carrier, prelude::*};
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
struct Label(u32);

impl Fact for Label {
    const NAME: &str = "books-label";
}

#[derive(Clone, Serialize, Deserialize)]
struct Claim(u32);

impl Fact for Claim {
    const NAME: &str = "books-claim";
    const KIND: Kind = Kind::Claim;
}

/// The facts that were last handed out, each with its carrier, and the tallies at that time.
#[derive(Default)]
struct Opening {
    facts: Vec<(u32, String)>,
    counted: [u64; 2],
}

thread_local! {
    static OPENING: RefCell<Opening> = RefCell::default();
}

const NAMES: [&str; 2] = [Label::NAME, Claim::NAME];

fn counted(m: &ModuleCx<'_>) -> [u64; 2] {
    let tallies = m.tallies();
    NAMES.map(|name| tallies.get(name).map_or(0, |it| it.merged + it.gone + it.lost))
}

fn carriers<'ir>(m: &ModuleEditor<'ir>) -> Result<Vec<Carrier<'ir>>> {
    let is_own = |name: String| !name.starts_with("llvm.");
    let globals = m.module().globals().into_iter().filter(|it| is_own(it.name()));
    let mut all: Vec<Carrier> = globals.map(Carrier::from).collect();
    for f in m.module().functions().into_iter().filter(|it| is_own(it.name())) {
        all.push(f.into());
        all.extend(f.arguments().into_iter().map(Carrier::from));
        if !f.is_declaration() {
            all.extend(m.get_for::<LoopInfo>(f)?.loops().into_iter().map(Carrier::from));
            all.extend(f.blocks().into_iter().map(Carrier::from));
        }
        for inst in f.insts().filter(|inst| !inst.is_debug_intrinsic()) {
            all.push(inst.into());
            all.extend(inst.operand(0).map(|_| Carrier::from(inst.slot(0))));
        }
    }
    Ok(all)
}

/// Gives each carrier a label and a claim with a number of its own.
pub fn open(m: &mut ModuleCx<'_>) -> Result<()> {
    let facts = m.edit(|m| {
        m.strip_facts(|name| NAMES.contains(&name))?;
        let numbered = carriers(m)?.into_iter().zip(0..).map(|(carrier, number)| {
            m.set_fact(carrier, Label(number))?;
            m.set_fact(carrier, Claim(number))?;
            Ok((number, carrier.to_string()))
        });
        numbered.collect()
    })?;
    OPENING.set(Opening { facts, counted: counted(m) });
    Ok(())
}

/// Fails if fewer facts were counted since [`open`] than have left the module.
pub fn check(m: &mut ModuleCx<'_>) -> Result<()> {
    let (opening, now) = (OPENING.take(), counted(m));
    let present: BTreeSet<(String, String)> = m.read(|m| {
        let own = m.all_facts()?.into_iter().filter_map(|it| match it.found {
            Found::Current(value) | Found::Stale(value) => Some((it.name, value)),
            Found::Derived(_) => None,
        });
        Ok(own.map(|(name, value)| (name, value.to_string())).collect())
    })?;
    for (name, counted) in NAMES.into_iter().zip([0, 1].map(|at| now[at] - opening.counted[at])) {
        let is_missing = |it: &&(u32, String)| !present.contains(&(name.into(), it.0.to_string()));
        let missing: Vec<&String> =
            opening.facts.iter().filter(is_missing).map(|it| &it.1).collect();
        ensure!(
            missing.len() as u64 <= counted,
            "the books do not balance: {counted} of `{name}` are counted, but these have gone: {missing:#?}"
        );
    }
    Ok(())
}

/// Registers the passes `open-books` and `check-books`.
pub fn register(r: &mut Registry) {
    r.module_pass("open-books", || open);
    r.module_pass("check-books", || check);
}
