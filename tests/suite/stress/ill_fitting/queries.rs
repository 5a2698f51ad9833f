//! One random question about the IR, or to an analysis.

use anyhow::{Context, Result};
use passwright::{analysis::LocationSize, prelude::*};

use super::pool::{Claim, Label, Pool};

pub fn read<'ir>(f: &FunctionView<'ir>, p: &mut Pool<'ir>) -> Result<()> {
    let (i, other, value, block, layout) =
        (p.inst(), p.inst(), p.value(), p.block(), DataLayout::of(f.module()));
    match p.rng.u8(..12) {
        0 => {
            _ = format!(
                "{value} {value:?} {i} {other} {block} {:?} {:?}",
                p.metadata(),
                WeakValue::new(value)
            )
        }
        1 => {
            _ = (
                value.uses(),
                value.users(),
                value.as_int(),
                value.underlying_object(),
                value.gep_source_type(),
            )
        }
        2 => {
            _ = (
                i.is_speculatable(),
                i.is_trivially_dead(),
                i.is_volatile(),
                i.always_continues(),
                i.has_side_effects(),
                i.is_duplicable(),
                i.has_flag(Flag::Volatile),
            )
        }
        3 => _ = (i.indices(), i.operation(), i.location(), i.alignment(), i.successors()),
        4 => _ = (i.comes_before(other), i.is_identical_to(other), i.is_same_operation_as(other)),
        5 => {
            _ = (
                block.predecessors(),
                block.phis(),
                block.first_ordinary(),
                block.insts().next_back(),
            )
        }
        6 => {
            _ = i.as_call().map(|call| (call.arguments(), call.attribute(p.place(), p.text())));
            _ = (i.as_phi().map(Phi::incoming), i.as_switch().map(Switch::cases));
        }
        7 => {
            let constant = p.constant();
            _ = (
                constant.element(p.number()),
                constant.parts(),
                constant.as_float(),
                constant.pointed_string(),
            );
        }
        8 => {
            _ = (
                layout.type_layout(p.ty()),
                layout.field_offset(p.ty(), p.number()),
                layout.pointer_bits(p.number()),
            )
        }
        9 => {
            _ = (
                layout.gep_offset(i),
                MemoryLocation::destination_of(i),
                MemoryLocation::source_of(i),
            )
        }
        10 => f.remark(Remark::Missed, i, p.text(), value),
        _ => {
            _ = (
                f.fact::<Label>(p.carrier())?,
                f.fact::<Claim>(p.carrier())?,
                f.transient::<&str>(p.carrier()),
                f.all_facts()?,
            )
        }
    }
    Ok(())
}

pub fn ask<'ir>(f: &FunctionView<'ir>, p: &mut Pool<'ir>) -> Result<()> {
    let (inst, other, value, from, block) = (p.inst(), p.inst(), p.value(), p.block(), p.block());
    let to = p.rng.choice(from.successors()).unwrap_or(block);
    let call = p.find(|value| value.as_inst()?.as_call());
    let size = p.one(&[
        LocationSize::Precise(0),
        LocationSize::Precise(4),
        LocationSize::AtMost(u64::MAX),
        LocationSize::AroundPointer,
    ]);
    let anywhere = MemoryLocation::new(p.pointer(), size);
    match p.rng.u8(..12) {
        0 => {
            let tree = f.get::<DominatorTree>()?;
            _ = (
                tree.dominates_inst(value, inst),
                tree.edge_dominates(from, to, block),
                tree.nearest_common(from, block),
                tree.children(block),
            );
        }
        1 => {
            let tree = f.get::<PostDominatorTree>()?;
            _ = (
                tree.dominates_inst(inst, other),
                tree.nearest_common(from, block),
                tree.parent(block),
                tree.roots(),
            );
        }
        2 => {
            let loops = f.get::<LoopInfo>()?;
            p.loops.extend(loops.loops());
            let of = *p.rng.choice(&p.loops).context("no loop")?;
            _ = (
                loops.exit_blocks(of),
                loops.preheader(of),
                loops.contains(of, block),
                loops.is_rotated(of),
                loops.is_simplified(of),
            );
        }
        3 => {
            _ = f
                .get::<RegionInfo>()?
                .region_for(from)
                .map(|region| (region.contains(block), region.blocks(), region.is_simple()))
        }
        4 => {
            _ = (
                f.get::<BlockFrequency>()?.per_call(block),
                f.get::<BranchProbability>()?.probability(from, to),
            );
        }
        5 => {
            let values = f.get::<LazyValueInfo>()?;
            _ = (
                values.range(value, inst),
                values.constant(value, inst),
                values.compare(value, IntPredicate::Ult, p.like(value.ty()), inst),
            );
            _ = (values.range_on_edge(value, from, to), values.constant_on_edge(value, from, to));
        }
        6 => {
            let bits = f.get::<ValueTracking>()?;
            _ = (
                bits.known_bits(value, inst),
                bits.sign_bits(value, inst),
                bits.is_non_zero(value, inst),
                bits.is_well_defined(value, inst),
            );
        }
        7 => {
            let (library, target) =
                (f.get::<TargetLibraryInfo>()?, f.get::<TargetTransformInfo>()?);
            _ = (
                library.has(p.text()),
                library.identify(p.function()),
                target.cost(inst, CostKind::Latency),
                target.is_legal(p.ty()),
            );
            _ = call.map(|call| {
                (library.identify_call(call), library.allocates(call), library.freed_pointer(call))
            });
        }
        8 => {
            let (alias, anywhere) = (f.get::<AliasAnalysis>()?, anywhere.context("no pointer")?);
            _ = (alias.mod_ref(inst, anywhere), alias.effects(inst), alias.is_constant(anywhere));
            _ = (
                MemoryLocation::of(other).map(|own| alias.batch().alias(own, anywhere)),
                call.map(|call| alias.mod_ref_call(inst, call)),
            );
        }
        9 => {
            let [a, b] = [(); 2].map(|()| {
                p.find(|value| value.as_inst().filter(|i| i.reads_memory() || i.writes_memory()))
            });
            _ = f.get::<DependenceAnalysis>()?.depends(a.unwrap_or(inst), b.unwrap_or(other));
        }
        _ => {
            let memory = f.get::<MemorySsa>()?;
            let (walker, state) =
                (p.one(&[memory.walker(), memory.skip_self_walker()]), memory.state_before(inst));
            _ = (memory.users(state), anywhere.map(|location| walker.clobber_at(state, location)));
            for access in memory.accesses(block) {
                _ = (walker.clobber_of(access).to_string(), memory.dominates(state, access));
                walker.invalidate(access);
            }
        }
    }
    Ok(())
}

pub fn evolution<'ir>(f: &mut FunctionCx<'ir>, p: &mut Pool<'ir>) -> Result<()> {
    let expanded = f.expand(|f| {
        let (se, at) = (f.get::<ScalarEvolution>()?, p.inst());
        p.loops.extend(f.get::<LoopInfo>()?.loops());
        let first = p.find(|value| {
            Some(value).filter(|value| value.ty().is_int() || value.ty().is_pointer())
        });
        let mut a = se.of(first.context("no value")?).context("no expression")?;
        for _ in 0..p.rng.u8(..3) {
            let b = se.of(p.like(a.ty())).unwrap_or(a);
            _ = (
                se.compare_at(a, IntPredicate::Slt, b, at),
                se.signed_range(a),
                se.pointer_base(a),
                a.kind(),
            );
            a = match (p.rng.u8(..15), p.rng.choice(&p.loops).copied()) {
                (0, _) => se.add(a, b)?,
                (1, _) => se.sub(a, b)?,
                (2, _) => se.mul(a, b)?,
                (3, _) => se.udiv(a, b)?,
                (4, _) => se.smax(a, b)?,
                (5, _) => se.truncate(a, p.ty())?,
                (6, _) => se.sign_extend(a, p.ty())?,
                (7, _) => se.ptr_to_int(a, p.ty())?,
                (8, _) => se.at_iteration(a, b)?,
                (9, of) => se.at_scope(a, of),
                (10, Some(of)) => se.affine(a, b, of)?,
                (11, Some(of)) => se.with_loop_guards(a, of),
                (12, Some(of)) => se.exit_count(of, p.block(), Count::SymbolicMax).unwrap_or(a),
                (13, Some(of)) => se.backedge_count(of, Count::Exact).unwrap_or(a),
                _ => se.constant(p.ty(), p.number())?,
            };
        }
        Ok(vec![(a, at)])
    })?;
    p.add(expanded[0]);
    Ok(())
}
