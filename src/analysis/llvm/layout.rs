//! Sizes, alignments and offsets.

use inkwell::llvm_sys::target::{LLVMByteOrder, LLVMByteOrdering, LLVMOffsetOfElement};

use crate::{
    ffi::{self, *},
    ir::{Module, Type, TypeKind, Value},
};

/// How the module's target lays data out in memory. It never changes, so it borrows nothing.
#[derive(Clone, Copy)]
pub struct DataLayout<'ir>(Module<'ir>);

/// The size and alignment of a type. All but `bits` count bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TypeLayout {
    /// The bits that hold its value.
    pub bits: u64,
    /// What a store overwrites.
    pub store_size: u64,
    /// The distance between elements of an array.
    pub alloc_size: u64,
    /// The alignment that the ABI demands.
    pub abi_alignment: u64,
    /// The alignment that the target prefers.
    pub preferred_alignment: u64,
}

/// A `getelementptr` as `base + fields + Σ index × stride`, in bytes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct GepOffset<'ir> {
    /// The pointer that it starts from.
    pub base: Value<'ir>,
    /// Whether it is `inbounds`.
    pub is_in_bounds: bool,
    /// The sum of the offsets of the struct fields that it selects.
    pub fields: u128,
    /// Each other index, which is signed, with its stride.
    pub indices: Vec<(Value<'ir>, u64)>,
}

impl<'ir> DataLayout<'ir> {
    /// The layout of a module.
    pub fn of(module: Module<'ir>) -> Self {
        Self(module)
    }

    /// The layout of a type; `None` unless it has a fixed size.
    pub fn type_layout(self, ty: Type<'ir>) -> Option<TypeLayout> {
        let raw = self.0.layout_of(ty)?;
        Some(TypeLayout {
            bits: raw.bits,
            store_size: raw.store_size,
            alloc_size: raw.alloc_size,
            abi_alignment: raw.abi_align,
            preferred_alignment: raw.preferred_align,
        })
    }

    /// Where a field starts; `None` unless `ty` is a struct of fixed size that has it.
    pub fn field_offset(self, ty: Type<'ir>, field: u32) -> Option<u64> {
        self.0.layout_of(ty).and(ty.member(field.into()))?;
        // SAFETY: it is a struct of fixed size that has this field.
        matches!(ty.kind(), TypeKind::Struct { .. })
            .then(|| unsafe { LLVMOffsetOfElement(self.0.target_data(), ty.raw(), field) })
    }

    /// The width of a pointer in an address space.
    pub fn pointer_bits(self, address_space: u32) -> u32 {
        // SAFETY: LLVM has an answer for every address space.
        unsafe { pw_layout_pointer_bits(self.0.raw(), address_space, false) }
    }

    /// The width of address arithmetic in an address space.
    pub fn index_bits(self, address_space: u32) -> u32 {
        // SAFETY: LLVM has an answer for every address space.
        unsafe { pw_layout_pointer_bits(self.0.raw(), address_space, true) }
    }

    /// Whether the most significant byte comes first.
    pub fn is_big_endian(self) -> bool {
        // SAFETY: the module is live.
        unsafe { LLVMByteOrder(self.0.target_data()) == LLVMByteOrdering::LLVMBigEndian }
    }

    /// Whether the processor has integers of this width.
    pub fn is_native_int(self, bits: u32) -> bool {
        // SAFETY: the module is live.
        unsafe { pw_layout_is_legal_int(self.0.raw(), bits) }
    }

    /// Takes apart a `getelementptr` instruction or constant, unless it gives a vector or steps
    /// over scalable types.
    #[track_caller]
    pub fn gep_offset(self, pointer: impl Into<Value<'ir>>) -> Option<GepOffset<'ir>> {
        let (pointer, mut gep) = (pointer.into().live(), None);
        let flat: Vec<LLVMValueRef> = ffi::list(|out| {
            // SAFETY: the value is live, and the shim checks its kind.
            gep = Some(unsafe { pw_layout_gep(self.0.raw(), pointer, out) });
        });
        let gep = gep?;
        // SAFETY: the base and the first of each pair are null or operands of a live value.
        let operand = |raw| unsafe { Value::from_nullable(raw) };
        let mut offset = GepOffset {
            base: operand(gep.base)?,
            is_in_bounds: gep.inbounds,
            fields: 0,
            indices: Vec::new(),
        };
        for pair in flat.chunks(2) {
            match operand(pair[0]) {
                Some(index) => offset.indices.push((index, pair[1] as u64)),
                None => offset.fields += pair[1] as u128,
            }
        }
        Some(offset)
    }
}
