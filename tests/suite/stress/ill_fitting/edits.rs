//! One random edit.

use anyhow::{Context, Result};
use passwright::prelude::*;

use super::pool::{Claim, Label, Pool};

const INTRINSICS: [&str; 9] = [
    "llvm.ctlz",
    "llvm.ctpop",
    "llvm.assume",
    "llvm.memset",
    "llvm.smul.fix",
    "llvm.dbg.value",
    "llvm.trap",
    "llvm.expect",
    "llvm.",
];

pub fn build<'ir>(f: &mut FunctionCx<'ir>, p: &mut Pool<'ir>) -> Result<()> {
    use Opcode::*;
    let (a, ty, pointer, block) = (p.value(), p.ty(), p.pointer(), p.block());
    let (same, other) = (p.like(a.ty()), p.value());
    let indices = p.several(|p| p.number() as i32);
    let ordering = p.one(&[
        Ordering::Unordered,
        Ordering::Monotonic,
        Ordering::Release,
        Ordering::SequentiallyConsistent,
    ]);
    let callee = p.function();
    let fitting: Vec<Value<'ir>> =
        callee.arguments().iter().map(|each| p.like(each.ty())).collect();
    let mut b = match p.rng.u8(..6) {
        0 => f.after(p.inst()),
        1 => f.at_start(p.block()),
        2 => f.at_end(p.block()),
        3 => f.at_entry(),
        _ => f.before(p.inst()),
    };
    let made: Inst<'ir> = match p.rng.u8(..38) {
        0 => b.binary(p.one(&[Add, FAdd, UDiv, Shl, Xor, Load, Other]), a, same)?,
        1 => b.fneg(a)?,
        2 => b.locate_at(p.inst()).freeze(a)?,
        3 => b.icmp(IntPredicate::Slt, a, same)?,
        4 => b.fcmp(FloatPredicate::Uno, a, same)?,
        5 => b.select(p.int(1), a, same)?,
        6 => b.cast(
            p.one(&[
                Trunc,
                ZExt,
                BitCast,
                PtrToInt,
                PtrToAddr,
                IntToPtr,
                SiToFp,
                AddrSpaceCast,
                Add,
            ]),
            a,
            ty,
        )?,
        7 => *b.phi(a.ty(), &p.several(|p| (p.like(a.ty()), p.block())))?,
        8 => b.alloca(ty)?,
        9 => b.alloca_array(ty, a)?,
        10 => b.load(ty, pointer)?,
        11 => b.store(a, pointer)?,
        12 => b.atomic_load(ty, pointer, ordering)?,
        13 => b.atomic_store(a, pointer, ordering)?,
        14 => {
            b.atomic_rmw(p.one(&["add", "xchg", "fadd", "", "fminimum"]), pointer, a, ordering)?
        }
        15 => b.cmpxchg(pointer, a, same, ordering)?,
        16 => b.fence(ordering)?,
        17 => b.gep(ty, pointer, &p.several(|p| p.int(32)))?,
        18 => b.va_arg(pointer, ty)?,
        19 => b.extract_element(a, p.int(32))?,
        20 => b.insert_element(a, p.int(32), other)?,
        21 => b.shuffle(a, same, &indices)?,
        22 => b.extract_value(a, &indices)?,
        23 => b.insert_value(a, other, &indices)?,
        24 => *b.call(callee, &fitting)?,
        25 => *b.call_pointer(p.one(&[ty, callee.value_type()]), pointer, &fitting)?,
        26 => *b.intrinsic(
            p.one(&INTRINSICS),
            p.one(&[ty, a.ty()]),
            &[a, same, other][..p.rng.usize(..4)],
        )?,
        27 => *b.invoke(callee, &fitting, block, p.block())?,
        28 => b.landing_pad(ty, &p.several(Pool::constant), p.rng.bool())?,
        29 => b.ret(a).or_else(|_| b.ret_void())?,
        30 => b.jump(block)?,
        31 => b.branch(p.int(1), block, p.block())?,
        32 => b.switch(a, block, &p.several(|p| (p.constant(), p.block())))?,
        33 => b.resume(a).or_else(|_| b.unreachable())?,
        34 => *b.printf(p.text(), &p.several(Pool::value))?,
        35 => b.clones_of(&p.several(Pool::inst))?.pop().context("none")?,
        _ => b.clone_of(p.inst())?,
    };
    p.add(made);
    Ok(())
}

pub fn change<'ir>(f: &mut FunctionCx<'ir>, p: &mut Pool<'ir>) -> Result<()> {
    use Flag::*;
    let (inst, block, value) = (p.inst(), p.block(), p.value());
    match p.rng.u8(..34) {
        0 => f.erase(inst)?,
        1 => f.erase_all(&p.several(Pool::inst))?,
        2 => f.replace_uses(value, p.like(value.ty()))?,
        3 => f.replace(inst, p.like(inst.ty()))?,
        4..7 => {
            let slot = inst.slot(p.rng.u32(..4));
            f.set_operand(slot, p.like(slot.value().unwrap_or(value).ty()))?;
        }
        7 => f.move_before(inst, p.inst())?,
        8 => f.hoist_before(inst, p.inst())?,
        9 => f.combine(inst, p.like(inst.ty()).as_inst().unwrap_or(inst))?,
        10 => f.set_flag(
            inst,
            p.one(&[NoSignedWrap, NoUnsignedWrap, Exact, InBounds, FastMath, Volatile, Tail]),
            p.rng.bool(),
        )?,
        11 => f.set_alignment(inst, p.number())?,
        12 => f.set_name(value, p.text())?,
        13 => f.set_metadata(inst, p.text(), p.metadata())?,
        14 => f.copy_metadata(inst, p.inst(), p.text())?,
        15 => {
            let added = f.add_block(p.text())?;
            p.add(added);
            if p.rng.bool() {
                f.at_end(added).jump(block)?;
            }
        }
        16 => p.add(f.split_block(inst)?),
        17 => {
            let to = p.rng.choice(block.successors()).unwrap_or(p.block());
            p.add(f.split_edge(block, to)?);
        }
        18 => _ = f.if_then(p.int(1), inst)?,
        19 => _ = f.if_else(p.int(1), inst)?,
        20 => _ = f.merge_into_predecessor(block)?,
        21 => f.set_successor(block.terminator().unwrap_or(inst), p.number(), p.block())?,
        22 => {
            let phi = p.find(|value| value.as_inst()?.as_phi()).context("no phi")?;
            f.add_incoming(phi, p.like(phi.ty()), block)?;
        }
        23 => f.redirect_phis(block, p.block(), Some(p.block()).filter(|_| p.rng.bool()))?,
        24 => f.erase_blocks(&p.several(Pool::block))?,
        25 => _ = f.erase_unreachable_blocks()?,
        26 => f.keep::<LoopInfo>()?,
        27 | 28 => f.keep::<MemorySsa>()?,
        29 => f.restrict(&PreservedAnalyses::none().preserve::<LoopInfo>().preserve::<MemorySsa>()),
        _ => change_anywhere(f, p)?,
    }
    Ok(())
}

fn change_anywhere<'ir>(editor: &mut impl Edit<'ir>, p: &mut Pool<'ir>) -> Result<()> {
    let call = p.find(|value| value.as_inst()?.as_call()).filter(|_| p.rng.bool());
    let holder: passwright::Attributed<'ir> = call.map_or(p.function().into(), Into::into);
    let attributes = [
        Attribute::Flag(p.text()),
        Attribute::Bytes(p.text(), u64::from(p.number()) << p.rng.u8(..32)),
        Attribute::Memory(p.one(&[MemoryAccessKind::None, MemoryAccessKind::ReadWrite])),
        Attribute::Text(p.text(), p.text()),
    ];
    match p.rng.u8(..13) {
        0 => editor.set_fact(p.carrier(), Label(p.number()))?,
        1 => editor.update_fact(p.carrier(), |_| Claim)?,
        2 => editor.remove_fact::<Label>(p.carrier())?,
        3 => editor.set_transient(p.carrier(), p.text())?,
        4 => editor.remove_transient::<&str>(p.carrier())?,
        5 => _ = editor.declare_function(p.text(), p.ty())?,
        6 => _ = editor.declare_global(p.text(), p.ty())?,
        7 => _ = editor.add_constant(p.text(), p.constant())?,
        8 => _ = editor.add_string(p.text())?,
        9 => editor.remove_attribute(holder, p.place(), p.text())?,
        _ => editor.add_attribute(holder, p.place(), p.one(&attributes))?,
    }
    Ok(())
}

pub fn change_module<'ir>(m: &mut ModuleEditor<'ir>, p: &mut Pool<'ir>) -> Result<()> {
    use Linkage::*;
    let linkage =
        p.one(&[External, AvailableExternally, WeakOdr, Appending, Internal, ExternalWeak, Common]);
    let (symbol, function) = (p.find(Value::as_symbol).unwrap(), p.function());
    match p.rng.u8(..12) {
        0 => _ = m.define_function(p.text(), p.ty(), linkage)?,
        1 => _ = m.clone_function(function, p.text(), linkage)?.copy_of(p.value()),
        2 => m.set_linkage(symbol, linkage),
        3 => m.rename(symbol, p.text())?,
        4 => m.set_initializer(p.find(Value::as_global).context("no global")?, p.constant())?,
        5 => m.set_personality(function, p.function()),
        6 => m.seal_claims().and(m.strip_facts(|name| name == "label"))?,
        7 => {
            let graph = m.get::<CallGraph>()?;
            _ = (graph.callees(function), graph.components(), graph.entry_points());
        }
        8 => _ = m.get_for::<MemorySsa>(function)?.walker().clobber(p.inst()),
        _ => change_anywhere(m, p)?,
    }
    Ok(())
}
