//! How the bytes of an array divide into elements.

use std::ops::Range;

use passwright::{analysis::DataLayout, ir::*};

use crate::{
    copy::{InspectType, InspectValue},
    error::Result,
    isl::{Map, variables},
};

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Layout {
    /// The extents of all dimensions but the first.
    pub inner: Vec<u64>,
    pub element_bytes: u64,
}

impl Layout {
    pub fn bytes() -> Self {
        Self { inner: Vec::new(), element_bytes: 1 }
    }

    /// The layout of an array whose first index selects a `row`.
    pub fn of_rows<'ir>(data: DataLayout<'ir>, row: Type<'ir>) -> Option<Self> {
        let (mut inner, mut element) = (Vec::new(), row);
        while let Some((next, length)) = element.as_array() {
            inner.push(length);
            element = next;
        }
        let element_bytes = data.type_layout(element)?.alloc_size;
        Some(Self { inner, element_bytes }).filter(|it| it.row_bytes() > 0)
    }

    /// Memory without a type takes the widest rows that the address of an access steps through.
    pub fn suggested_by<'ir>(
        data: DataLayout<'ir>,
        mut address: Value<'ir>,
        accessed: Type<'ir>,
    ) -> Option<Self> {
        let mut rows = vec![accessed];
        while let Some(row) = address.gep_source_type() {
            rows.push(row);
            address = address.input(0);
        }
        let layout = |row: Type<'ir>| match row.kind() {
            TypeKind::Vector { element, scalable: false, .. } => Self::of_rows(data, element),
            // A struct around an array would make all of that array one element.
            TypeKind::Struct { .. } if row.contains_array() => None,
            _ => Self::of_rows(data, row),
        };
        rows.into_iter().filter_map(layout).max_by_key(Self::rank)
    }

    /// Of the layouts that the accesses to an array suggest, the one of the highest rank is taken.
    pub fn rank(&self) -> (u64, usize, u64) {
        (self.row_bytes(), self.inner.len(), self.element_bytes)
    }

    /// The extent of each dimension, given that of the first.
    pub fn shape(&self, extent: Option<u64>) -> Vec<Option<u64>> {
        [extent].into_iter().chain(self.inner.iter().copied().map(Some)).collect()
    }

    /// The indices of the element with this position.
    pub fn indices(&self, mut position: i128) -> Vec<i128> {
        let mut indices = vec![0; self.inner.len() + 1];
        for (index, &extent) in indices[1..].iter_mut().zip(&self.inner).rev() {
            (position, *index) =
                (position.div_euclid(extent.into()), position.rem_euclid(extent.into()));
        }
        indices[0] = position;
        indices
    }

    pub fn row_bytes(&self) -> u64 {
        self.inner.iter().product::<u64>() * self.element_bytes
    }

    /// Maps an offset and a length in bytes to the elements that they overlap, of an array that is
    /// a whole object or has these bytes of one.
    pub fn elements(&self, member: Option<&Range<i64>>) -> Result<Map> {
        let (mut start, mut within) = (String::from("i0"), String::new());
        for (at, extent) in (1..).zip(&self.inner) {
            start = format!("{extent} * ({start}) + i{at}");
            within += &format!(" and 0 <= i{at} < {extent}");
        }
        let (size, indices) = (self.element_bytes, variables("i", 0..self.inner.len() + 1));
        let start = format!("{} + {size} * ({start})", member.map_or(0, |bytes| bytes.start));
        if let Some(bytes) = member {
            within += &format!(" and {} <= {start} < {}", bytes.start, bytes.end);
        }
        format!(
            "{{ [at, length] -> [{indices}] : length > 0 and \
             at - {size} < {start} < at + length{within} }}"
        )
        .parse()
    }
}
