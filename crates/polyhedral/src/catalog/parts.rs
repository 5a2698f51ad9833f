//! Divides a variable into its arrays: itself, or the members of a struct.

use std::{iter::successors, ops::Range};

use passwright::{analysis::DataLayout, ir::*};

use super::layout::Layout;
use crate::copy::InspectType;

/// One array within an object.
#[derive(Clone)]
pub struct Part {
    pub name: String,
    /// Its bytes in the object, if it is a member. An array that is a whole object has them all.
    pub member: Option<Range<i64>>,
    /// Without a layout, the accesses suggest one.
    pub layout: Option<Layout>,
    pub extent: Option<u64>,
    /// Whether it is listed only if an access is known to reach it.
    pub is_optional: bool,
}

impl Part {
    pub fn untyped() -> Self {
        Self { name: String::new(), member: None, layout: None, extent: None, is_optional: false }
    }

    pub fn overlaps(&self, bytes: &Range<i64>) -> bool {
        self.member.as_ref().is_none_or(|own| own.start < bytes.end && bytes.start < own.end)
    }

    pub fn is_member_around(&self, bytes: &Range<i64>) -> bool {
        self.member.as_ref().is_some_and(|own| own.start <= bytes.start && bytes.end <= own.end)
    }

    pub fn start(&self) -> i64 {
        self.member.as_ref().map_or(0, |bytes| bytes.start)
    }

    fn array(mut dimensions: Vec<u64>, element_bytes: u64) -> Self {
        let extent = Some(dimensions.remove(0)).filter(|&extent| extent > 0);
        let layout = Some(Layout { inner: dimensions, element_bytes });
        Self { layout: layout.filter(|it| it.row_bytes() > 0), extent, ..Self::untyped() }
    }

    /// This part as seen from a struct that has its object as a member.
    fn within(self, name: &str, start: u64, size: u64) -> Self {
        // A flexible member has all that follows.
        let own = self.member.unwrap_or(0..if size == 0 { i64::MAX } else { size as i64 });
        let member = Some(own.start + start as i64..own.end.saturating_add(start as i64));
        let dot = if name.is_empty() { "" } else { "." };
        Self { name: format!("{dot}{name}{}", self.name), member, ..self }
    }
}

pub fn is_standard(ty: DebugType<'_>) -> bool {
    let scopes = successors(ty.scope(), |scope| scope.scope()).take(64);
    scopes.filter(|scope| scope.kind() == DebugScopeKind::Namespace).any(|it| it.name() == "std")
}

/// The arrays in a variable. Each is named by what follows the variable's name.
pub fn of_variable<'ir>(
    data: DataLayout<'ir>,
    ty: Type<'ir>,
    declared: Option<DebugType<'ir>>,
) -> Vec<Part> {
    // clang gives a variable the type of its initializer, which only the debug info corrects.
    let described = declared.filter(|_| ty.as_array().is_none()).and_then(|it| described(it, 0));
    described.unwrap_or_else(|| typed(data, ty))
}

/// The member arrays of a struct that a pointer leads to.
pub fn of_struct(ty: DebugType<'_>) -> Option<Vec<Part>> {
    let parts = described(ty.stripped().filter(|it| it.kind() == DebugTypeKind::Struct)?, 0)?;
    Some(parts).filter(|parts| !parts.is_empty())
}

/// The same, and a part for the structs that may follow the first.
pub fn of_structs(ty: DebugType<'_>) -> Option<Vec<Part>> {
    let (mut parts, later) = (of_struct(ty)?, ty.size_bits()? as i64 / 8..i64::MAX);
    if !parts.iter().any(|part| part.overlaps(&later)) {
        parts.push(Part {
            name: "+1".into(),
            member: Some(later),
            is_optional: true,
            ..Part::untyped()
        });
    }
    Some(parts)
}

/// This is `None` if the debug info does not say enough.
fn described(ty: DebugType<'_>, depth: usize) -> Option<Vec<Part>> {
    let unwrap = |ty: DebugType<'_>| is_standard(ty) && ty.name().starts_with("array<");
    let (mut element, mut dimensions) = (ty.stripped().filter(|_| depth < 32)?, Vec::new());
    for _ in 0..32 {
        element = match element.kind() {
            DebugTypeKind::Array => {
                dimensions.extend(element.dimensions().into_iter().map(|it| it.unwrap_or(0)));
                element.base()?.stripped()?
            }
            DebugTypeKind::Struct if unwrap(element) => {
                element.members().first()?.ty()?.stripped()?
            }
            _ => break,
        };
    }
    if !dimensions.is_empty() {
        return Some(vec![Part::array(dimensions, element.size_bits()? / 8)]);
    }
    let mut parts: Vec<Part> = Vec::new();
    if matches!(element.kind(), DebugTypeKind::Struct | DebugTypeKind::Union)
        && !is_standard(element)
    {
        for member in element.members() {
            let (start, size) = (member.offset_bits() / 8, member.size_bits().unwrap_or(0) / 8);
            let inner = described(member.ty()?, depth + 1)?.into_iter();
            parts.extend(inner.map(|part| part.within(&member.name(), start, size)));
        }
        if element.members().is_empty() && depth == 0 {
            return None;
        }
    }
    let is_shared = element.kind() == DebugTypeKind::Union && !parts.is_empty();
    Some(if is_shared { vec![Part::untyped()] } else { parts })
}

fn typed<'ir>(data: DataLayout<'ir>, ty: Type<'ir>) -> Vec<Part> {
    let size = |ty: Type<'ir>| data.type_layout(ty).map_or(0, |layout| layout.alloc_size);
    let unwrap = |ty: Type<'ir>| match (ty.kind(), ty.struct_name()) {
        (TypeKind::Struct { fields, .. }, Some(name)) if name.contains("::array") => {
            fields.first().copied().filter(|_| name.starts_with("struct.std::"))
        }
        _ => None,
    };
    let (mut element, mut dimensions) = (ty, Vec::new());
    while let Some((next, length)) =
        unwrap(element).filter(|_| ty.as_array().is_none()).unwrap_or(element).as_array()
    {
        dimensions.push(length);
        element = next;
    }
    if !dimensions.is_empty() {
        return vec![Part::array(dimensions, size(element))];
    }
    let TypeKind::Struct { fields, packed } = ty.kind() else { return Vec::new() };
    // clang spells an array whose initializer ends in zeros as its first elements, and an array.
    if let Some((row, _)) = fields.last().and_then(|last| last.as_array())
        && let rows @ 1.. = size(ty).checked_div(size(row)).unwrap_or(0)
        && packed
        && ty.struct_name().is_none()
        && fields.iter().all(|&field| size(field) % size(row) == 0)
    {
        return typed(data, row.array(rows));
    }
    match ty.struct_name() {
        _ if !ty.contains_array() => Vec::new(),
        Some(name) if name.contains(".std::") => Vec::new(),
        Some(name) if !name.starts_with("union.") => {
            let member = |(at, field): (u32, Type<'ir>)| {
                let start = data.field_offset(ty, at).unwrap_or(0);
                let inner = typed(data, field).into_iter();
                inner.map(move |part| part.within(&at.to_string(), start, size(field)))
            };
            (0..).zip(fields).flat_map(member).collect()
        }
        _ => vec![Part::untyped()],
    }
}
