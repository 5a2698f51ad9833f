//! One random call of those that `docs/transforms.md` describes.

use anyhow::{Context, Result};
use passwright::{ModuleView, ir::Atomicity, prelude::*};

use super::pool::Pool;

fn call<'ir>(p: &mut Pool<'ir>) -> Result<Call<'ir>> {
    p.find(|value| value.as_inst()?.as_call()).context("no call")
}

/// Mostly one that suits the function.
fn signature_change<'ir>(p: &mut Pool<'ir>, function: Function<'ir>) -> SignatureChange<'ir> {
    let mut change = SignatureChange::new();
    for (argument, index) in function.arguments().into_iter().zip(0..) {
        change = match p.rng.u8(..12) {
            0 => change.without(p.number(), p.constant()),
            1 => change.with(p.constant()),
            2..6 => change.without(index, argument.ty().zero()),
            _ => change,
        };
    }
    change
}

/// Mostly a loop, or a block and some of those that follow it.
fn region<'ir>(m: &ModuleView<'ir>, p: &mut Pool<'ir>) -> Result<Vec<Block<'ir>>> {
    let block = p.block();
    if p.rng.bool() {
        return Ok(run_of_blocks(p, block));
    }
    let loops = m.get_for::<LoopInfo>(block.function())?;
    Ok(loops.loop_for(block).map(|of| loops.blocks(of)).unwrap_or_default())
}

fn run_of_blocks<'ir>(p: &mut Pool<'ir>, first: Block<'ir>) -> Vec<Block<'ir>> {
    let mut blocks = vec![first];
    blocks.extend(first.successors().into_iter().filter(|_| p.rng.u8(..3) == 0));
    blocks.extend(Some(p.block()).filter(|_| p.rng.u8(..8) == 0));
    blocks
}

fn convention(p: &mut Pool<'_>) -> CallingConvention {
    CallingConvention(p.number())
}

pub fn build<'ir>(f: &mut FunctionCx<'ir>, p: &mut Pool<'ir>) -> Result<()> {
    let (value, ty, t) = (p.value(), p.ty(), f.types());
    let mut b = if p.rng.bool() { f.before(p.inst()) } else { f.at_end(p.block()) };
    let made: Value<'ir> = match p.rng.u8(..6) {
        0 => b.zext_or_trunc(value, ty)?,
        1 => b.sext_or_trunc(value, ty)?,
        2 => *b.indirect_branch(p.pointer(), &p.several(Pool::block))?,
        3 => {
            let names = ["llvm.experimental.stackmap", "llvm.localescape", "llvm.trap"];
            let fixed = [p.int(64), p.int(32)];
            let (name, fixed) = (p.one(&names), &fixed[..p.one(&[0, 2])]);
            b.variadic_intrinsic(name, t.void(), fixed, &p.several(Pool::value))?.into()
        }
        _ => {
            let constraints =
                p.one(&["", "r", "=r,r", "=*m", "*m,r", "!i", "=r,0", "~{", ",", "9"]);
            let pointees = &[ty][..p.rng.usize(..2)];
            let asm = InlineAsm { text: p.text(), constraints, pointees, ..Default::default() };
            b.inline_asm(asm, p.one(&[ty, t.void()]), &p.several(Pool::value))?.into()
        }
    };
    p.add(made);
    Ok(())
}

pub fn change<'ir>(f: &mut FunctionCx<'ir>, p: &mut Pool<'ir>) -> Result<()> {
    let inst = p.inst();
    match p.rng.u8(..10) {
        0 => {
            let mut uses = inst.uses();
            uses.extend(Some(p.inst().slot(p.number())).filter(|_| p.rng.u8(..4) == 0));
            let mut definitions = p.several(|p| (p.like(inst.ty()), p.block()));
            definitions.push((*inst, inst.block()));
            f.rewrite_uses(&uses, &definitions)?.into_iter().for_each(|phi| p.add(phi))
        }
        1 => {
            let tag = p.one(&["deopt", "funclet", "kcfi", "nonnull", "align", "ptrauth", "x", ""]);
            let inputs = Some(p.several(Pool::value)).filter(|_| p.rng.u8(..4) > 0);
            let new = f.set_bundle(call(p)?, tag, inputs.as_deref())?;
            assert_eq!(new.bundles().iter().any(|bundle| bundle.0 == tag), inputs.is_some());
            p.add(new)
        }
        2 => change_attributes(f, p)?,
        _ => change_validly(f, p)?,
    }
    Ok(())
}

/// Whatever its arguments, each of these leaves a valid function valid.
fn change_validly<'ir>(f: &mut FunctionCx<'ir>, p: &mut Pool<'ir>) -> Result<()> {
    use Ordering::*;
    let (inst, block) = (p.inst(), p.block());
    match p.rng.u8(..20) {
        0 => p.add(f.demote_to_stack(inst)?),
        1 => {
            let phi = p.find(|value| value.as_inst()?.as_phi()).context("no phi")?;
            p.add(f.demote_phi_to_stack(phi)?)
        }
        2 => f.demote_all_to_stack()?.into_iter().for_each(|slot| p.add(slot)),
        3..6 => {
            let variables = p.several(|p| p.find(|value| value.as_inst()?.as_alloca()));
            f.promote_to_registers(&Vec::from_iter(variables.into_iter().flatten()))?
        }
        6 => f.split_critical_edges()?.into_iter().for_each(|block| p.add(block)),
        7 => f.move_blocks_after(&p.several(Pool::block), block)?,
        8 => _ = p.function().reverse_post_order(),
        9 | 10 => {
            let mut from = block.predecessors();
            from.retain(|_| p.rng.bool());
            let copy = f.clone_blocks(&run_of_blocks(p, block), &from)?;
            copy.blocks().iter().for_each(|&block| p.add(block))
        }
        11 => {
            p.loops.extend(f.get::<LoopInfo>()?.loops());
            let of = *p.rng.choice(&p.loops).context("no loop")?;
            _ = f.clone_loop(of, p.int(1))?.copy_of(inst)
        }
        12 | 13 => {
            let (call, callee) = (call(p)?, p.function());
            let change = signature_change(p, callee);
            p.add(f.redirect_call(call, callee, &change)?)
        }
        14 => f.set_call_convention(call(p)?, convention(p))?,
        15 => {
            let all = [Unordered, Monotonic, Acquire, Release, SequentiallyConsistent];
            let failure_ordering = Some(p.one(&all)).filter(|_| p.rng.u8(..4) == 0);
            let new = Atomicity { ordering: p.one(&all), failure_ordering, scope: p.text().into() };
            f.set_atomicity(inst, Some(&new).filter(|_| p.rng.u8(..4) > 0))?;
            assert!(inst.atomicity().is_none_or(|now| now.scope == new.scope));
        }
        16 => {
            let compare = p.find(|value| value.as_inst()?.as_compare()).context("no comparison")?;
            let float = f.set_float_predicate(compare, FloatPredicate::Uno);
            f.set_int_predicate(compare, IntPredicate::Sge).or(float)?
        }
        17 => f.set_nosanitize(inst)?,
        18 => f.set_branch_weights(block.terminator().unwrap_or(inst), &p.several(Pool::number))?,
        _ => {
            let ends = [i128::MIN, -129, -1, 0, 1, 255, u32::MAX.into(), i128::MAX];
            f.set_range(inst, p.one(&ends)..=p.one(&ends))?
        }
    }
    Ok(())
}

fn change_attributes<'ir>(editor: &mut impl Edit<'ir>, p: &mut Pool<'ir>) -> Result<()> {
    let (call, function) = (call(p)?, p.function());
    let mut listed = [call.attributes(p.place()), function.attributes(p.place())].concat();
    listed.extend(p.ty().as_attribute(p.one(&["byval", "sret", "elementtype", "align", ""])));
    for each in &listed {
        _ = (each.name(), each.as_int(), each.as_type(), each.as_text(), each.to_string());
    }
    let holder: passwright::Attributed<'ir> = p.one(&[call.into(), function.into()]);
    match p.rng.choice(listed) {
        Some(attribute) => editor.set_attribute(holder, p.place(), attribute)?,
        None => editor.copy_attributes((p.function(), p.place()), (holder, p.place()))?,
    }
    Ok(())
}

/// These leave a valid module valid.
pub fn change_module<'ir>(m: &mut ModuleEditor<'ir>, p: &mut Pool<'ir>) -> Result<()> {
    let function = p.function();
    match p.rng.u8(..24) {
        0..3 => m.inline_call(call(p)?)?.into_iter().for_each(|call| p.add(call)),
        3..6 => _ = m.extract_blocks(&region(m, p)?, p.text())?,
        6 | 7 => _ = m.change_signature(function, &signature_change(p, function))?,
        8 => {
            let change = signature_change(p, function);
            let copy = m.clone_with_signature(function, p.text(), Linkage::Internal, &change)?;
            let call = function.users().into_iter().find_map(|user| user.as_inst()?.as_call());
            let call = call.context("no call")?;
            m.function(call.function(), |f| {
                Ok(f.redirect_call(call, copy.function(), &change)?)
            })?;
        }
        9 => m.set_calling_convention(function, convention(p))?,
        _ => {
            let function = p.inst().function();
            m.function(function, |f| {
                change_validly(f, &mut Pool::new(f.module(), Some(function), p.rng.fork()))
            })?
        }
    }
    Ok(())
}
