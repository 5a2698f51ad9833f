//! Spells the variable that holds a pointer, such as `p`, `rows[]` or `context.data`.

use passwright::{analysis::DataLayout, ir::*};

use super::parts::is_standard;
use crate::copy::{InspectType, InspectValue};

const MAX_DEPTH: usize = 16;

/// Some bytes of a variable, or of what it points to.
pub struct Place<'ir> {
    pub path: String,
    /// The path of the outermost struct that starts here, if this is its first member.
    pub outer_path: Option<String>,
    pub ty: Option<DebugType<'ir>>,
    pub is_global: bool,
    offset: u64,
}

impl<'ir> Place<'ir> {
    /// The variable or member that an instruction's result is stored in.
    pub fn holding(data: DataLayout<'ir>, value: Value<'ir>) -> Option<Self> {
        let mut stores = value.users().into_iter().filter_map(|it| it.as_inst()?.as_store());
        match stores.rfind(|store| store.value() == value) {
            Some(store) => {
                Self::at(data, store.pointer()).map(|it| Self { outer_path: None, ..it })
            }
            None => value.variables_holding().first().map(|it| Self::whole(it.name(), it.ty())),
        }
    }

    /// The variable or member at an address.
    pub fn at(data: DataLayout<'ir>, address: Value<'ir>) -> Option<Self> {
        Self::find(data, address, MAX_DEPTH).map(Self::innermost)
    }

    /// What the pointer in this place points to.
    pub fn target(&self) -> Option<DebugType<'ir>> {
        let is_pointer = |ty: &DebugType<'ir>| {
            matches!(ty.kind(), DebugTypeKind::Pointer | DebugTypeKind::Reference)
        };
        self.ty?.stripped().filter(is_pointer)?.base()
    }

    fn whole(path: String, ty: Option<DebugType<'ir>>) -> Self {
        Self { path, outer_path: None, ty, is_global: false, offset: 0 }
    }

    fn find(data: DataLayout<'ir>, address: Value<'ir>, depth: usize) -> Option<Self> {
        let depth = depth.checked_sub(1)?;
        if let (Some(gep), Some(source)) = (data.gep_offset(address), address.gep_source_type()) {
            let mut place = Self::find(data, gep.base, depth)?;
            let is_array = |ty: DebugType<'ir>| ty.kind() == DebugTypeKind::Array;
            let is_within = source.as_array().is_some()
                || place.ty.and_then(DebugType::stripped).is_some_and(is_array);
            let selects_member = source.struct_name().is_some() && address.inputs().len() > 2;
            match gep.indices.first() {
                Some((bytes, 1)) if bytes.as_uint().is_some() => {
                    place.offset = place.offset.wrapping_add(bytes.as_uint()? as u64);
                }
                Some((first, _)) if selects_member && first.as_i64() == Some(0) => {}
                _ if (is_within || selects_member && gep.indices.is_empty())
                    && place.ty.is_some() => {}
                _ => place.path += "[]",
            }
            place.offset = place.offset.wrapping_add(gep.fields as u64);
            return Some(place);
        }
        if address.is(Opcode::Load) {
            let pointer = Self::find(data, address.input(0), depth)?.innermost();
            return Some(Self { ty: pointer.target(), outer_path: None, ..pointer });
        }
        if let Some(argument) = address.as_argument()
            && argument
                .function()
                .attribute(AttributePlace::Parameter(argument.index()), "sret")
                .is_some()
        {
            return Some(Self::whole("result".into(), None));
        }
        let (is_global, variable) = (address.as_global().is_some(), address.variables_at().pop());
        let name = variable.map_or_else(|| address.name(), |it| it.name());
        let name = name.strip_suffix(".addr").map_or(name.clone(), String::from);
        ((is_global || variable.is_some() || address.is(Opcode::Alloca))
            && !name.is_empty()
            && name != "retval")
            .then(|| Self { is_global, ..Self::whole(name, variable.and_then(|it| it.ty())) })
    }

    /// Goes on into members and elements. A container of the standard library counts as a pointer.
    fn innermost(mut self) -> Self {
        for _ in 0..MAX_DEPTH {
            let Some(ty) = self.ty.and_then(DebugType::stripped) else { break };
            let covers = |member: &DebugMember<'ir>| {
                let start = member.offset_bits() / 8;
                (start..start + member.size_bits().unwrap_or(0) / 8).contains(&self.offset)
            };
            if ty.kind() == DebugTypeKind::Array {
                self.ty = ty.base();
                self.offset %=
                    self.ty.and_then(DebugType::size_bits).map_or(1, |it| it.div_ceil(8));
                self.path += &"[]".repeat(ty.dimensions().len());
            } else if let Some(member) = ty.members().into_iter().find(covers)
                && !is_standard(ty)
            {
                if self.offset == 0 {
                    self.outer_path.get_or_insert_with(|| self.path.clone());
                }
                self.offset -= member.offset_bits() / 8;
                self.ty = member.ty();
                if !member.name().is_empty() {
                    self.path = format!("{}.{}", self.path, member.name());
                }
            } else {
                break;
            }
        }
        Self { offset: 0, ..self }
    }
}
