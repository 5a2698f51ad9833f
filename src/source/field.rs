//! Notes where the address of an annotated field is passed on. No label can follow the accesses
//! through such an address, but an analysis of the unoptimized program can.

use super::stated::Stated;
use crate::{analysis::DataLayout, fact::holder::attach, ir::*};

/// A list of `!{!"FACT", i32 OPERAND, i64 SIZE}`.
const KIND: &str = "passwright.fields";

/// The size of the outermost field of a type that starts at an offset.
fn size_at<'ir>(layout: DataLayout<'ir>, ty: Type<'ir>, offset: u64) -> Option<u64> {
    let size = |ty: Type<'ir>| Some(layout.type_layout(ty)?.alloc_size);
    match ty.kind() {
        TypeKind::Array { element, .. } => {
            size_at(layout, element, offset.checked_rem(size(element)?)?)
        }
        TypeKind::Struct { fields, .. } => {
            let placed = fields
                .into_iter()
                .zip(0..)
                .filter_map(|(field, index)| Some((field, layout.field_offset(ty, index)?)));
            let (field, start) = placed.filter(|each| each.1 <= offset).last()?;
            if start == offset { size(field) } else { size_at(layout, field, offset - start) }
        }
        _ => None,
    }
}

/// The size of the field at an address that clang has computed. That of a global's field is a constant.
fn size_of_field<'ir>(address: Value<'ir>, module: Module<'ir>) -> Option<u64> {
    let layout = DataLayout::of(module);
    match (address.as_inst().and_then(Inst::as_gep), address.base_and_offset(module)) {
        (Some(gep), _) => {
            module.size_of(gep.source_type().member(gep.subscripts().last()?.as_uint()? as u64)?)
        }
        (None, (base, offset)) => {
            size_at(layout, base.as_global()?.value_type(), offset.try_into().ok()?)
        }
    }
}

/// Whether anything but loads and stores gets the address, or one that is computed from it.
fn is_passed_on(slot: Operand<'_>) -> bool {
    match slot.inst.opcode() {
        Opcode::GetElementPtr => slot.inst.uses().into_iter().any(is_passed_on),
        _ => slot.inst.address() != slot.value(),
    }
}

pub(super) fn note_addresses(stated: &Stated<'_>) {
    let Some(field) = stated.annotation.call.filter(|call| !call.ty().is_void()) else { return };
    let (module, types) = (field.function().module(), field.ty().types());
    let size = size_of_field(stated.annotation.target, module).unwrap_or(0);
    for slot in field.uses().into_iter().filter(|&slot| is_passed_on(slot)) {
        let entry = types.metadata_tuple(&[
            Some(types.metadata_string(stated.kind.fact())),
            Some(types.metadata_constant(types.i32().const_int(slot.index))),
            Some(types.metadata_constant(types.i64().const_int(size))),
        ]);
        let old = slot.inst.metadata(KIND).into_iter().flat_map(Metadata::operands);
        let entries: Vec<Option<Metadata<'_>>> = old.chain([Some(entry)]).collect();
        stated.settle();
        attach(*slot.inst, types.metadata_kind(KIND), Some(types.metadata_tuple(&entries)));
    }
}
