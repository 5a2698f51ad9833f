//! The hashes that the fingerprints of all formats are made of. They must never change.

use rustc_hash::FxHashMap;
use xxhash_rust::xxh64::xxh64;

use crate::ir::{Type, TypeKind};

#[derive(Clone, Copy)]
pub(super) struct Hash(pub u64);

impl Hash {
    #[inline]
    pub fn of(text: impl AsRef<[u8]>) -> Self {
        Self(xxh64(text.as_ref(), 0))
    }

    #[inline]
    pub fn and(self, number: u64) -> Self {
        Self(xxh64(&number.to_le_bytes(), self.0))
    }

    #[inline]
    pub fn and_all(self, numbers: impl IntoIterator<Item = u64>) -> Self {
        numbers.into_iter().fold(self, Self::and)
    }
}

#[derive(Default)]
pub(super) struct TypeHashes<'ir>(FxHashMap<Type<'ir>, u64>);

impl<'ir> TypeHashes<'ir> {
    /// Structs go by their fields, since linking renames them.
    pub fn of(&mut self, ty: Type<'ir>) -> u64 {
        if let Some(&hash) = self.0.get(&ty) {
            return hash;
        }
        let (start, parts) = match ty.kind() {
            TypeKind::Array { element, length } => (Hash::of("array").and(length), vec![element]),
            TypeKind::Struct { fields, packed } => (Hash::of("struct").and(packed.into()), fields),
            TypeKind::Function { result, parameters, variadic } => {
                (Hash::of("function").and(variadic.into()), [vec![result], parameters].concat())
            }
            _ => (Hash::of(ty.to_string()), Vec::new()),
        };
        let hash = start.and_all(parts.into_iter().map(|part| self.of(part))).0;
        self.0.insert(ty, hash);
        hash
    }
}
