//! Names the pass that made a leak, by running the optimizer again.

use std::{cell::RefCell, rc::Rc};

use anyhow::Result;
use passwright::{Plugin, prelude::*};
use rustc_hash::FxHashMap;

use crate::{
    finding::{Finding, Introducer, Signature},
    flow::decider,
    source::is_division,
};

/// Optimizes one unoptimized module with a plugin and a pipeline. Each finding that is blamed on
/// [`Introducer::Optimization`] gets the first pass after which its instruction exists, if there is one.
pub fn name_passes(
    findings: &mut [Finding],
    plugin: Plugin,
    bitcode: &[u8],
    pipeline: &str,
) -> Result<()> {
    let is_open = |finding: &&mut Finding| finding.introduced_by == Introducer::Optimization;
    let wanted = findings
        .iter_mut()
        .filter(is_open)
        .filter_map(|finding| Some((finding.signature.clone()?, None)));
    let makers: Rc<RefCell<FxHashMap<Signature, Option<Introducer>>>> =
        Rc::new(RefCell::new(wanted.collect()));
    if makers.borrow().is_empty() {
        return Ok(());
    }
    let shared = makers.clone();
    plugin.watch(bitcode, pipeline, move |pass, function| {
        let may_leak = |&inst: &Inst<'_>| {
            decider(inst).or(inst.address()).is_some_and(|input| input.as_constant().is_none())
                || is_division(inst)
                || inst.is_memory_intrinsic()
        };
        for inst in function.insts().filter(|&inst| may_leak(&inst)) {
            if let Some(maker) = shared.borrow_mut().get_mut(&Signature::of(inst)) {
                maker.get_or_insert_with(|| {
                    pass.map_or(Introducer::Source, |name| Introducer::Pass(name.into()))
                });
            }
        }
    })?;
    for finding in findings.iter_mut().filter(is_open) {
        let maker =
            finding.signature.as_ref().and_then(|signature| makers.borrow()[signature].clone());
        finding.introduced_by = maker.unwrap_or(Introducer::Optimization);
    }
    Ok(())
}
