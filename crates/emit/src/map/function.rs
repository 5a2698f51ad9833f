//! Makes the map of one function.

use std::ops::Range;

use anyhow::{Result, ensure};
use passwright::{
    Bound,
    fact::{Carrier, Listed},
    prelude::*,
};
use passwright_binary::map::{self, Covers, Piece};
use rustc_hash::FxHashMap;

use super::{
    attribution::{Attribution, attribute},
    bounds::Prover,
    cycles::{Cycle, cycles},
    layout::Layout,
    numbering::Numbering,
};
use crate::codegen::MachineFunction;

/// The source files of a module's pieces.
#[derive(Default)]
pub(super) struct Files {
    pub names: Vec<String>,
    numbers: FxHashMap<(String, String), u32>,
}

impl Files {
    fn number(&mut self, at: Location) -> u32 {
        *self.numbers.entry((at.directory, at.file)).or_insert_with_key(|(directory, file)| {
            self.names.push(std::path::Path::new(directory).join(file).display().to_string());
            self.names.len() as u32 - 1
        })
    }
}

pub(super) fn mapped(fact: &Listed<'_>, covers: Covers) -> map::Fact {
    let (Found::Current(value) | Found::Derived(value) | Found::Stale(value)) = &fact.found;
    map::Fact {
        name: fact.name.clone(),
        value: value.to_string(),
        on: fact.carrier.kind_name().into(),
        derived: matches!(fact.found, Found::Derived(_)),
        stale: matches!(fact.found, Found::Stale(_)),
        covers,
    }
}

pub(super) fn make<'ir>(
    m: &ModuleView<'ir>,
    function: Function<'ir>,
    facts: &[Listed<'ir>],
    (machine, layout): (&MachineFunction, Layout),
    files: &mut Files,
) -> Result<map::Function> {
    let ir = Numbering::of(function);
    let origins = layout.insts.iter().filter_map(|inst| inst.origin);
    let mut numbers = origins.chain(machine.accesses.iter().flatten().copied());
    ensure!(
        ir.insts.len() == machine.size && numbers.all(|it| it < machine.size),
        "its IR changed as it was read again"
    );
    let Attribution { done_by, is_absorbed } = attribute(&ir, &layout.insts, &machine.accesses);

    let mut pieces: Vec<Piece> = Vec::with_capacity(layout.insts.len());
    for (inst, &size) in layout.insts.iter().zip(&layout.sizes) {
        let at =
            inst.origin.and_then(|origin| ir.insts[origin].location()).filter(|at| at.line > 0);
        let source = at.map(|at| (at.line, at)).map(|(line, at)| (files.number(at), line));
        let own = inst.origin.map(|origin| ir.positions[origin]);
        let tested = inst.tested.and_then(|origin| ir.positions.get(origin).copied());
        pieces.push(Piece { size, kind: inst.kind, inst: own, tested, folded: Vec::new(), source });
    }
    for (&position, doers) in ir.positions.iter().zip(&done_by) {
        for &doer in doers {
            let piece = &mut pieces[doer as usize];
            piece.folded.extend((piece.inst != Some(position)).then_some(position));
        }
    }

    let has_loop_facts = facts.iter().any(|fact| matches!(fact.carrier, Carrier::Loop(_)));
    let (loops, within) = loops(m, function, &ir, &layout, has_loop_facts)?;
    let of_inst = |inst: Inst<'ir>| ir.number(inst).map_or(&[][..], |number| &done_by[number]);
    let mut placed: Vec<map::Fact> = Vec::with_capacity(facts.len());
    for fact in facts {
        let covers = match fact.carrier {
            // Such a label only says whom the computation serves, and its user has a label of its own.
            Carrier::Inst(inst)
                if matches!(fact.found, Found::Derived(_))
                    && ir.number(inst).is_some_and(|it| is_absorbed[it]) =>
            {
                continue;
            }
            Carrier::Inst(inst) | Carrier::Operand(Operand { inst, .. }) => {
                Covers::Pieces(of_inst(inst).to_vec())
            }
            Carrier::Block(block) => {
                let mut all: Vec<u32> = block.insts().flat_map(of_inst).copied().collect();
                all.sort_unstable();
                all.dedup();
                Covers::Pieces(all)
            }
            Carrier::Loop(of) if within.contains(&Some(of)) => {
                // Only a bound has a proof, and the machine loops hold that themselves.
                for index in
                    (0..).zip(&within).filter(|it| *it.1 == Some(of) && fact.name != Bound::NAME)
                {
                    let own = mapped(fact, Covers::Loop(index.0));
                    placed.push(map::Fact { stale: fact.kind == Kind::Claim, ..own });
                }
                continue;
            }
            Carrier::Loop(_) => Covers::Pieces(Vec::new()),
            _ => Covers::Symbol,
        };
        placed.push(mapped(fact, covers));
    }
    let Layout { code, aliases, .. } = layout;
    Ok(map::Function { code, aliases, pieces, loops, facts: placed, ..map::Function::default() })
}

/// The machine loops, and for each the IR loop that it runs within.
fn loops<'ir>(
    m: &ModuleView<'ir>,
    function: Function<'ir>,
    ir: &Numbering<'ir>,
    layout: &Layout,
    has_facts: bool,
) -> Result<(Vec<map::Loop>, Vec<Option<Loop<'ir>>>)> {
    let cycles = cycles(&layout.blocks);
    if cycles.is_empty() {
        return Ok(Default::default());
    }
    let info = has_facts.then(|| m.get_for::<LoopInfo>(function)).transpose()?;
    let mut bounds: FxHashMap<Loop<'ir>, Option<u64>> = FxHashMap::default();
    for of in info.into_iter().flat_map(LoopInfo::loops) {
        bounds.extend(m.find_fact::<Bound>(of)?.map(|found| match found {
            Found::Current(Bound(most)) => (of, Some(most)),
            _ => (of, None),
        }));
    }
    let mut prover = info.map(|info| Prover::new(ir, layout, info, &bounds));
    let each = |cycle: Cycle| {
        let found = match &mut prover {
            _ if !cycle.is_natural => Err("it is irreducible".into()),
            Some(prover) => prover.prove(&cycle),
            None => Err("no loop of its function has a bound in the IR".into()),
        };
        let within = found.as_ref().ok().map(|found| found.within);
        let mut pieces: Vec<Range<u32>> = Vec::new();
        for insts in cycle.blocks.iter().map(|&block| &layout.blocks[block].insts) {
            match pieces.last_mut() {
                Some(last) if last.end == insts.start as u32 => last.end = insts.end as u32,
                _ => pieces.push(insts.start as u32..insts.end as u32),
            }
        }
        let header = layout.blocks[cycle.header].insts.start as u32;
        (
            map::Loop { header, pieces, depth: cycle.depth, bound: found.and_then(|it| it.bound) },
            within,
        )
    };
    Ok(cycles.into_iter().map(each).unzip())
}
