//! Prints the source expression that each load reads, such as `box->corner[1].y`: debug info.
//!
//! ```text
//! cargo build --example field_names
//! clang -g -fpass-plugin=target/debug/examples/libfield_names.so -c input.c
//! ```

#![forbid(unsafe_code)]

use passwright::{pattern::*, prelude::*};

/// An expression of the source, and its type.
type Named<'ir> = (String, DebugType<'ir>);

/// How far an address is from the start of an object: constant bits, and indices with their strides.
#[derive(Default)]
struct Distance<'ir> {
    bits: i128,
    indices: Vec<(Value<'ir>, i128)>,
}

impl<'ir> Distance<'ir> {
    /// Takes the part that steps over elements of `stride` bits, and spells it as a subscript.
    fn subscript(&mut self, layout: DataLayout<'ir>, stride: u64) -> String {
        let stride = i128::from(stride.max(1));
        let fixed = self.bits.div_euclid(stride);
        self.bits = self.bits.rem_euclid(stride);
        let indices = self.indices.extract_if(.., |index| index.1 == stride);
        let name = |(index, _)| name_value(layout, index).map_or("?".into(), |named| named.0);
        let mut terms: Vec<String> = indices.map(name).collect();
        terms.extend((fixed != 0 || terms.is_empty()).then(|| fixed.to_string()));
        terms.join(" + ")
    }
}

fn name_value<'ir>(layout: DataLayout<'ir>, value: Value<'ir>) -> Option<Named<'ir>> {
    if let Some([narrow]) = value.matches(|[x]| either(sext(x), zext(x))) {
        return name_value(layout, narrow);
    }
    let [address] = value.matches(|[x]| load(x))?;
    name_memory(layout, address, layout.type_layout(value.ty())?.store_size * 8)
}

/// Names the `size` bits at an address.
fn name_memory<'ir>(layout: DataLayout<'ir>, mut at: Value<'ir>, size: u64) -> Option<Named<'ir>> {
    let mut distance = Distance::default();
    while let Some(gep) = layout.gep_offset(at) {
        distance.bits += gep.fields as i128 * 8;
        for (index, stride) in gep.indices {
            match index.as_int() {
                Some(number) => distance.bits += number * i128::from(stride) * 8,
                None => distance.indices.push((index, i128::from(stride) * 8)),
            }
        }
        at = gep.base;
    }
    let local = at.matches(|[x]| intrinsic("llvm.threadlocal.address", operand(0, x)));
    if let Some(variable) = local.map_or(at, |[global]| global).variables_at().first() {
        return descend(layout, (variable.name(), variable.ty()?), distance, size);
    }
    let (mut name, pointer) = name_value(layout, at)?;
    let (kind, target) = (pointer.stripped()?.kind(), pointer.stripped()?.base()?);
    if kind == DebugTypeKind::Pointer {
        name = match &*distance.subscript(layout, target.size_bits()?) {
            "0" => format!("*{name}"),
            index => format!("{}[{index}]", grouped(&name)),
        };
    }
    descend(layout, (name, target), distance, size)
}

fn grouped(name: &str) -> String {
    if name.starts_with('*') { format!("({name})") } else { name.to_owned() }
}

/// Follows members and elements from an object to the part that lies at `distance`.
fn descend<'ir>(
    layout: DataLayout<'ir>,
    (name, ty): Named<'ir>,
    mut distance: Distance<'ir>,
    size: u64,
) -> Option<Named<'ir>> {
    let ty = ty.stripped()?;
    if ty.kind() == DebugTypeKind::Array {
        let (mut name, lengths) = (grouped(&name), ty.dimensions());
        for inner in 1..=lengths.len() {
            let count: u64 = lengths[inner..].iter().copied().product::<Option<u64>>()?;
            name += &format!("[{}]", distance.subscript(layout, count * ty.base()?.size_bits()?));
        }
        return descend(layout, (name, ty.base()?), distance, size);
    }
    let holds = |member: &DebugMember<'ir>| {
        let inside = distance.bits - i128::from(member.offset_bits());
        inside >= 0 && member.size_bits().is_none_or(|bits| inside < bits.into())
    };
    // Members of a union overlap, as do empty base classes, so the size decides.
    let misfit = |member: &DebugMember<'ir>| member.size_bits().map(|bits| bits.wrapping_sub(size));
    let members = ty.members().into_iter().filter(holds);
    // One load reads several bit-fields, so it is named after the object.
    let found = members.filter(|member| !member.is_bit_field()).min_by_key(|m| misfit(m).ok_or(()));
    let Some(member) = found else { return Some((name, ty)) };
    distance.bits -= i128::from(member.offset_bits());
    let name = match (member.name(), name.strip_prefix('*')) {
        (field, _) if field.is_empty() => name,
        (field, Some(pointer)) => format!("{}->{field}", grouped(pointer)),
        (field, None) => format!("{name}.{field}"),
    };
    descend(layout, (name, member.ty()?), distance, size)
}

fn field_names(f: &mut FunctionCx<'_>) -> anyhow::Result<()> {
    let (layout, function) = (DataLayout::of(f.module()), f.function().demangled_name());
    let blocks = f.function().reverse_post_order();
    for load in blocks.into_iter().flat_map(Block::insts).filter_map(Inst::as_load) {
        if let (Some((name, _)), Some(at)) = (name_value(layout, load.into()), load.location()) {
            eprintln!("{at}: {function} reads {name}");
        }
    }
    Ok(())
}

passwright::plugin!("field-names", |r| {
    r.function_pass("field-names", || field_names).at(Point::Start);
});
