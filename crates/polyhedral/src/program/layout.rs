//! How the bytes of an array divide into elements.

use crate::scop::{
    Map, Result,
    draft::{Draft, Opcode, Ty, TypeKind, Val},
    variables,
};

#[derive(Clone)]
pub struct Layout {
    /// The extents of all dimensions but the first.
    pub inner: Vec<u64>,
    pub element_bytes: u64,
}

impl Layout {
    pub fn bytes() -> Self {
        Self { inner: Vec::new(), element_bytes: 1 }
    }

    /// Of an array whose first index selects a `row`.
    pub fn of_rows(draft: &Draft<'_>, row: Ty) -> Option<Self> {
        let (mut inner, mut element) = (Vec::new(), row);
        while let Some(length) = element.array_length() {
            inner.push(length);
            element = element.element();
        }
        Some(Self { inner, element_bytes: draft.sizes(element)?.0 }).filter(|it| it.row_bytes() > 0)
    }

    /// For memory without a type: the widest rows that the address of an access steps through.
    pub fn suggested_by(draft: &Draft<'_>, mut address: Val, accessed: Ty) -> Option<Self> {
        let mut rows = vec![accessed];
        while address.is(Opcode::LLVMGetElementPtr) {
            rows.push(address.gep_source_type());
            address = address.operand(0);
        }
        let layout = |row: Ty| match row.kind() {
            TypeKind::LLVMVectorTypeKind => Self::of_rows(draft, row.element()),
            // A struct around an array would make all of that array one element.
            TypeKind::LLVMStructTypeKind if row.contains_array() => None,
            _ => Self::of_rows(draft, row),
        };
        rows.into_iter().filter_map(layout).max_by_key(Self::row_bytes)
    }

    pub fn row_bytes(&self) -> u64 {
        self.inner.iter().product::<u64>() * self.element_bytes
    }

    /// Maps an offset and a length in bytes to the elements that they overlap.
    pub fn elements(&self) -> Result<Map> {
        let (mut start, mut within) = (String::from("i0"), String::new());
        for (at, extent) in (1..).zip(&self.inner) {
            start = format!("{extent} * ({start}) + i{at}");
            within += &format!(" and 0 <= i{at} < {extent}");
        }
        let (size, indices) = (self.element_bytes, variables("i", 0..self.inner.len() + 1));
        format!(
            "{{ [at, length] -> [{indices}] : length > 0 and \
             at - {size} < {size} * ({start}) < at + length{within} }}"
        )
        .parse()
    }
}
