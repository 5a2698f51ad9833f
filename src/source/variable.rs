//! The carriers of `PW_FACT`: a declaration, and the accesses to it.

use super::{
    stated::{Placement, Stated},
    text::{Note, Role},
};
use crate::{fact::Carrier, ir::*};

/// The loads, stores and copies whose address is `pointer` or is computed from it alone.
pub(super) fn accesses(pointer: Value<'_>) -> Vec<Inst<'_>> {
    let (mut pointers, mut found) = (vec![pointer], Vec::new());
    while let Some(pointer) = pointers.pop() {
        for (user, index) in pointer.each_use() {
            let inst = user.as_inst();
            let opcode = inst.map(Inst::opcode).or_else(|| user.as_constant()?.expression_opcode());
            let intrinsic = inst.and_then(Inst::as_call).and_then(Call::intrinsic);
            let passes_through =
                matches!(opcode, Some(Opcode::GetElementPtr | Opcode::AddrSpaceCast))
                    || matches!(
                        intrinsic,
                        Some("llvm.ptr.annotation" | "llvm.threadlocal.address")
                    );
            if passes_through && index == 0 {
                pointers.push(user);
            }
            found.extend(
                inst.filter(|inst| inst.address() == Some(pointer) || inst.is_memory_intrinsic()),
            );
        }
    }
    found
}

/// Clang stores a parameter in its variable before it annotates that, and any other value after.
fn incoming_argument<'ir>(access: Inst<'ir>, annotation: Call<'ir>) -> Option<Argument<'ir>> {
    let mut value = access.as_store().filter(|store| store.comes_before(*annotation))?.value();
    while let Some(cast) = value.as_inst().filter(|inst| inst.opcode().is_cast()) {
        value = cast.operand(0)?;
    }
    value.as_argument()
}

pub(super) fn place<'a, 'ir>(
    stated: &'a Stated<'ir>,
    module: Module<'ir>,
    placements: &mut Vec<Placement<'a, 'ir>>,
) {
    let Annotation { target, call, .. } = stated.annotation;
    let mut add = |carrier: Carrier<'ir>| placements.push(Placement::new(stated, carrier));
    if let Some(field) = call.filter(|call| !call.ty().is_void()) {
        return accesses(field.into()).into_iter().for_each(|access| add(access.into()));
    }
    let object = match &stated.note {
        None => Some(target.underlying_object()),
        Some(Note { role: Role::Symbol(name), .. }) => module.symbol(name).map(Value::from),
        Some(_) => None,
    };
    let Some(object) = object else { return };
    match object.kind() {
        ValueKind::Function(function) => return add(function.into()),
        ValueKind::Global(global) => add(global.into()),
        ValueKind::Argument(argument) => add(argument.into()),
        ValueKind::Inst(variable) => add(variable.into()),
        _ => {}
    }
    for access in accesses(object) {
        add(access.into());
        if let Some(argument) = call.and_then(|call| incoming_argument(access, call)) {
            add(argument.into());
        }
    }
}
