//! Scrambles a program's strings, and restores them before `main`: constants and globals.
//!
//! ```text
//! cargo build --example encrypt_strings
//! clang -O2 -fpass-plugin=target/debug/examples/libencrypt_strings.so input.c
//! ```
//!
//! This hides text from `strings`, not from a debugger. It leaves alone thread-local variables,
//! those with a section, and those that several files may define, such as C++'s inline variables.

#![forbid(unsafe_code)]

use passwright::prelude::*;

/// Every byte is xored with this one, whatever the width of the characters.
const KEY: u8 = 0xa5;

/// Scrambles the text in `value`, which lies at `offset`, and lists each text's offset and size.
fn scramble<'ir>(
    layout: DataLayout<'ir>,
    (value, offset): (Constant<'ir>, u64),
    is_literal: bool,
    texts: &mut Vec<(u64, u64)>,
) -> Option<Constant<'ir>> {
    let (ty, size) = (value.ty(), layout.type_layout(value.ty())?.alloc_size);
    let offsets: Vec<u64> = match ty.kind() {
        _ if value.is_zero() || value.is_undefined() => return Some(value),
        TypeKind::Array { element, .. } if element.is_int() => {
            if element.int_bits() != Some(8) && !is_literal {
                return Some(value);
            }
            texts.push((offset, size));
            let key = element.const_int(i128::from_ne_bytes([KEY; 16]));
            let characters = (0..).map_while(|index| value.element(index));
            let hidden: Vec<_> = characters.map(|c| c.const_binary(Opcode::Xor, key)).collect();
            return Some(element.const_array(&hidden));
        }
        TypeKind::Array { length, .. } => (0..length).map(|at| at * (size / length)).collect(),
        TypeKind::Struct { .. } => (0..).map_while(|at| layout.field_offset(ty, at)).collect(),
        _ => return Some(value),
    };
    let parts = offsets.into_iter().zip(0..).map(|(start, index)| {
        scramble(layout, (value.element(index)?, offset + start), is_literal, texts)
    });
    Some(ty.const_aggregate(&parts.collect::<Option<Vec<_>>>()?))
}

/// Builds `void reveal(char *text, long size)`.
fn build_reveal(f: &mut FunctionCx<'_>) -> anyhow::Result<()> {
    let (t, entry, arguments) = (f.types(), f.blocks()[0], f.function().arguments());
    let (body, exit) = (f.add_block("body")?, f.add_block("exit")?);
    f.at_end(entry).jump(body)?;
    f.at_end(exit).ret_void()?;
    let mut b = f.at_end(body);
    let index = b.phi(t.i64(), &[(*t.i64().zero(), entry)])?;
    let at = b.gep(t.i8(), arguments[0], &[index.into()])?;
    let hidden = b.load(t.i8(), at)?;
    let plain = b.xor(hidden, t.i8().const_int(KEY))?;
    b.store(plain, at)?;
    let next = b.add(index, t.i64().const_int(1))?;
    let more = b.icmp(IntPredicate::Ult, next, arguments[1])?;
    b.branch(more, body, exit)?;
    f.add_incoming(index, next, body)?;
    // Otherwise the optimizer would run the constructor itself, and store the plain text.
    Ok(f.set_flag(hidden, Flag::Volatile, true)?)
}

fn encrypt_strings(m: &mut ModuleCx<'_>) -> anyhow::Result<()> {
    let constructor = m.edit(|m| {
        let (t, layout, mut calls) = (m.types(), DataLayout::of(m.module()), Vec::new());
        for global in m.module().globals() {
            let is_ours = global.linkage().is_local() || global.linkage() == Linkage::External;
            let is_plain = global.section().is_none() && global.comdat().is_none();
            if !is_ours || !is_plain || global.is_thread_local() || global.ty() != t.ptr() {
                continue;
            }
            let (is_literal, mut texts) = (global.linkage() == Linkage::Private, Vec::new());
            let scrambled = |plain| scramble(layout, (plain, 0), is_literal, &mut texts);
            let hidden = global.initializer().and_then(scrambled);
            let Some(hidden) = hidden.filter(|_| !texts.is_empty()) else { continue };
            m.set_initializer(global, hidden)?;
            m.set_constant(global, false)?;
            calls.extend(texts.into_iter().map(|(offset, size)| {
                [*global.const_gep(t.i8(), &[t.i64().const_int(offset)]), *t.i64().const_int(size)]
            }));
        }
        if calls.is_empty() {
            return Ok(None);
        }
        let signature = t.void().function(&[t.ptr(), t.i64()]);
        let reveal = m.define_function("strings.reveal", signature, Linkage::Internal)?;
        m.add_attribute(reveal, AttributePlace::Function, Attribute::Flag("noinline"))?;
        m.function(reveal, build_reveal)?;
        let all = m.define_function("strings.init", t.void().function(&[]), Linkage::Internal)?;
        m.function(all, |f| {
            let mut b = f.at_entry();
            calls.iter().try_for_each(|arguments| b.call(reveal, arguments).map(drop))?;
            Ok(b.ret_void().map(drop)?)
        })?;
        Ok(Some(all.id()))
    })?;
    Ok(constructor.map_or(Ok(()), |id| m.add_constructor(&id, 0))?)
}

// At the start, no pass has copied text into instructions yet.
passwright::plugin!("encrypt-strings", |r| {
    r.module_pass("encrypt-strings", || encrypt_strings).at(Point::Start);
});
