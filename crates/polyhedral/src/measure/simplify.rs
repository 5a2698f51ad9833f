//! Edits that change no access to an array, and show where each address comes from.

use passwright::{anyhow::Result, prelude::*};

use crate::{
    catalog::{self, Catalog},
    copy::{self, InspectValue},
};

const MAX_DEPTH: usize = 4;

pub fn simplify(f: &mut FunctionCx<'_>, catalog: &Catalog) -> Result<()> {
    f.insts().try_for_each(|inst| return_aligned(f, inst))?;
    let is_scalar = |it: &Alloca<'_>| {
        catalog::label(**it).is_none_or(|label| catalog.objects[label].parts.is_empty())
    };
    let variables = f.insts().filter_map(Inst::as_alloca).filter(is_scalar);
    f.promote_to_registers(&Vec::from_iter(variables.filter(|it| it.is_promotable())))?;
    for extension in f.insts().filter(|it| it.is(Opcode::SExt) && it.ty().is_int()) {
        let is_subscript = extension.users().iter().all(|user| user.is(Opcode::GetElementPtr));
        if is_subscript && cannot_wrap(extension.input(0)).is_some() {
            let wide = widen(f, extension, extension.input(0), MAX_DEPTH)?;
            f.replace(extension, wide)?;
        }
    }
    Ok(())
}

/// Gives `posix_memalign` a variable of its own to fill, so that the program's can be promoted.
fn return_aligned<'ir>(f: &mut FunctionCx<'ir>, call: Inst<'ir>) -> Result<()> {
    let pointer = f.types().ptr();
    let target =
        copy::aligned_target(call).filter(|it| it.is(Opcode::Alloca) && it.ty() == pointer);
    let Some(target) = target.filter(|_| !call.is_must_tail_call()) else { return Ok(()) };
    let first = f.function().entry().and_then(Block::first).expect("the function has a body");
    let own = f.before(first).alloca(pointer)?;
    f.set_operand(call.slot(0), own)?;
    let mut b = f.before(call.next().expect("a block has a terminator"));
    let (fresh, old) = (b.load(pointer, own)?, b.load(pointer, target)?);
    let succeeded = b.icmp(IntPredicate::Eq, call, call.ty().zero())?;
    let result = b.select(succeeded, fresh, old)?;
    b.store(result, target)?;
    catalog::set_label(f, fresh, catalog::label(call))
}

fn cannot_wrap(value: Value<'_>) -> Option<Inst<'_>> {
    let is_affine = |it: &Inst<'_>| matches!(it.opcode(), Opcode::Add | Opcode::Sub | Opcode::Mul);
    value.as_inst().filter(|it| is_affine(it) && it.has_flag(Flag::NoSignedWrap))
}

/// ScalarEvolution often cannot tell that the extension of `j - 1` steps as that of `j` does.
fn widen<'ir>(
    f: &mut FunctionCx<'ir>,
    extension: Inst<'ir>,
    value: Value<'ir>,
    depth: usize,
) -> Result<Value<'ir>> {
    let Some(inst) = cannot_wrap(value).filter(|_| depth > 0) else {
        return Ok(f.before(extension).sext_or_trunc(value, extension.ty())?);
    };
    let left = widen(f, extension, inst.input(0), depth - 1)?;
    let right = widen(f, extension, inst.input(1), depth - 1)?;
    let wide = f.before(extension).binary(inst.opcode(), left, right)?;
    f.set_flag(wide, Flag::NoSignedWrap, true)?;
    Ok(*wide)
}
