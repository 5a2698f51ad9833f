//! One random call on symbols, whole modules, debug info or patterns.

use anyhow::{Context, Result};
use fastrand::Rng;
use passwright::{IgnoreList, Linking, ir::ComdatKind, ir::UnnamedAddress, pattern::*, prelude::*};

use super::pool::Pool;

pub fn change<'ir>(m: &mut ModuleEditor<'ir>, p: &mut Pool<'ir>) -> Result<()> {
    use {ComdatKind::*, Linkage::*};
    let (symbol, global) = (p.find(Value::as_symbol).unwrap(), p.find(Value::as_global));
    let (global, on) = (global.context("no global")?, p.rng.bool());
    let mode = p.one(&[ThreadLocalMode::No, ThreadLocalMode::LocalExec]);
    let comdat = (p.text(), p.one(&[Any, NoDeduplicate, Largest]));
    match p.rng.u8(..11) {
        0 => m.set_thread_local(global, mode)?,
        1 => m.set_constant(global, on)?,
        2 => m.set_section(symbol, on.then(|| p.text()))?,
        3 => m.set_comdat(symbol, on.then_some(comdat))?,
        4 => m.set_alignment(symbol, p.number())?,
        5 => m.set_visibility(symbol, p.one(&[Visibility::Default, Visibility::Hidden]))?,
        6 => m.set_dso_local(symbol, on)?,
        7 => m.set_unnamed_address(symbol, p.one(&[UnnamedAddress::No, UnnamedAddress::Global]))?,
        8 => _ = m.add_alias(p.text(), symbol, p.one(&[External, Private, Weak, Common]))?,
        9 => {
            let name = p.one(&["mine", "", "dbg", "pw.x", "llvm.ident", "llvm.module.flags"]);
            let text = m.types().metadata_string("text");
            let node = p.one(&[
                text,
                m.types().metadata_tuple(&[Some(text)]),
                m.types().metadata_tuple(&[None]),
            ]);
            if on {
                m.set_metadata(symbol, name, Some(node))?
            } else {
                m.set_named_metadata(name, &[node])?
            }
        }
        _ => {
            _ = (symbol.section(), symbol.comdat(), symbol.alignment(), symbol.demangled_name());
            _ = (symbol.visibility(), symbol.is_dso_local(), global.thread_local_mode());
            IgnoreList::parse(format!("fun:{}", p.text()))?.covers(p.text(), symbol);
        }
    }
    Ok(())
}

pub fn change_whole(m: &mut ModuleCx<'_>, rng: &mut Rng) -> Result<()> {
    const INPUTS: [&str; 7] = [
        "define void @may_throw() { ret void }",
        "@may_throw = global i8 0",
        "@number = global i32 8",
        "@llvm.compiler.used = appending global [1 x i8] [i8 0]",
        "define i32 @bad() { %x = add i32 %x, 1  ret i32 %x }",
        "BC\u{c0}",
        include_str!("subject.ll"),
    ];
    const PIPELINES: [&str; 5] = ["globaldce", "function(on-function)", "ipsccp", "", "none"];
    if rng.u8(..8) == 0 {
        m.bitcode()?;
    } else if rng.bool() {
        let linking = rng.choice([Linking::All, Linking::Needed, Linking::NeededAsInternal]);
        m.link(rng.choice(INPUTS).unwrap(), linking.unwrap())?;
    } else {
        m.run_on_module(rng.choice(PIPELINES).unwrap())?;
    }
    Ok(())
}

fn read_type(ty: DebugType<'_>, depth: u32) {
    _ = (ty.name(), ty.location(), ty.scope(), ty.size_bits(), ty.dimensions(), ty.signature());
    let members = ty.members().into_iter().filter_map(DebugMember::ty);
    members.chain(ty.base()).filter(|_| depth > 0).for_each(|part| read_type(part, depth - 1));
}

pub fn in_function<'ir>(f: &mut FunctionCx<'ir>, p: &mut Pool<'ir>) -> Result<()> {
    let (value, other) = (p.value(), p.value());
    match p.rng.u8(..6) {
        0 => {
            let address = f.block_address(p.block())?;
            p.add(address);
        }
        1 => {
            let variables = value.variables_at().into_iter().chain(value.variables_holding());
            variables.filter_map(DebugVariable::ty).for_each(|ty| read_type(ty, 4));
        }
        2 => {
            let scopes = p.inst().frames().into_iter().filter_map(|frame| frame.scope.function());
            scopes.filter_map(DebugScope::ty).for_each(|ty| read_type(ty, 4));
        }
        3 => _ = (p.constant().as_splat(), p.ty().struct_name(), value.as_splat()),
        4 => {
            value.matches(|[x]| either(add(one_use(x), other), icmp(IntPredicate::Ult, x, 9)));
            value.matches(|[x]| binary(p.one(&[Opcode::Br, Opcode::Phi, Opcode::Ret]), x, any()));
        }
        _ => {
            f.rewrite(|_, inst| Ok((p.rng.u8(..8) == 0).then(|| p.like(inst.ty()))))?;
        }
    }
    Ok(())
}
