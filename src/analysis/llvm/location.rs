//! Pieces of memory.

use std::ptr::null_mut;

use super::handle::Handle;
use crate::{
    ffi::*,
    ir::{Inst, Value},
};

/// How much memory a [`MemoryLocation`] covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LocationSize {
    /// Exactly this many bytes.
    Precise(u64),
    /// No more than this many bytes.
    AtMost(u64),
    /// Anything from the pointer to the end of its object.
    AfterPointer,
    /// Anything in the pointer's object.
    AroundPointer,
}

impl LocationSize {
    /// The most bytes that it covers, if that is known.
    pub fn max_bytes(self) -> Option<u64> {
        match self {
            Self::Precise(bytes) | Self::AtMost(bytes) => Some(bytes),
            Self::AfterPointer | Self::AroundPointer => None,
        }
    }
}

/// A pointer, a size, and the alias metadata of the access that it comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MemoryLocation<'ir> {
    pointer: Value<'ir>,
    size: LocationSize,
    types: [LLVMMetadataRef; 2],
    scopes: [LLVMMetadataRef; 2],
}

impl<'ir> MemoryLocation<'ir> {
    /// The memory at `pointer`; `None` if that is not a pointer.
    pub fn new(pointer: impl Into<Value<'ir>>, size: LocationSize) -> Option<Self> {
        let (pointer, none) = (pointer.into(), [null_mut(); 2]);
        pointer.ty().is_pointer().then_some(Self { pointer, size, types: none, scopes: none })
    }

    /// What a load, store, `atomicrmw`, `cmpxchg` or `va_arg` touches.
    #[track_caller]
    pub fn of(inst: impl Into<Inst<'ir>>) -> Option<Self> {
        Self::in_role(inst.into(), PW_ROLE_ONLY)
    }

    /// What a `memset`, `memcpy` or `memmove` writes.
    #[track_caller]
    pub fn destination_of(inst: impl Into<Inst<'ir>>) -> Option<Self> {
        Self::in_role(inst.into(), PW_ROLE_DESTINATION)
    }

    /// What a `memcpy` or `memmove` reads.
    #[track_caller]
    pub fn source_of(inst: impl Into<Inst<'ir>>) -> Option<Self> {
        Self::in_role(inst.into(), PW_ROLE_SOURCE)
    }

    #[track_caller]
    fn in_role(inst: Inst<'ir>, role: PwLocationRole) -> Option<Self> {
        // SAFETY: the instruction is live, and the shim checks its kind.
        let raw = unsafe { pw_memory_location(inst.live(), role) };
        let size = match raw.size_kind {
            PW_SIZE_PRECISE => LocationSize::Precise(raw.size),
            PW_SIZE_AT_MOST => LocationSize::AtMost(raw.size),
            PW_SIZE_AFTER_POINTER => LocationSize::AfterPointer,
            _ => LocationSize::AroundPointer,
        };
        // SAFETY: it is null or an operand of the instruction.
        let pointer = unsafe { Value::from_nullable(raw.pointer) }?;
        Some(Self {
            pointer,
            size,
            types: [raw.tbaa, raw.tbaa_struct],
            scopes: [raw.scope, raw.noalias],
        })
    }

    /// Where it starts.
    pub fn pointer(self) -> Value<'ir> {
        self.pointer
    }

    /// How much it covers.
    pub fn size(self) -> LocationSize {
        self.size
    }

    /// The same location at another address, or `None` if the value is not a pointer.
    pub fn with_pointer(self, pointer: impl Into<Value<'ir>>) -> Option<Self> {
        Some(Self { pointer: Self::new(pointer, self.size)?.pointer, ..self })
    }

    /// The same location with another size.
    pub fn with_size(self, size: LocationSize) -> Self {
        Self { size, ..self }
    }

    /// The same location without `!alias.scope` and `!noalias`, which may hold for one iteration only.
    pub fn without_scopes(self) -> Self {
        Self { scopes: [null_mut(); 2], ..self }
    }

    /// The same location without any alias metadata.
    pub fn without_metadata(self) -> Self {
        Self { types: [null_mut(); 2], ..self.without_scopes() }
    }

    #[track_caller]
    pub(super) fn to_raw(self, handle: Handle<'_, 'ir>) -> PwMemoryLocation {
        let (size_kind, size) = match self.size {
            LocationSize::Precise(bytes) => (PW_SIZE_PRECISE, bytes),
            LocationSize::AtMost(bytes) => (PW_SIZE_AT_MOST, bytes),
            LocationSize::AfterPointer => (PW_SIZE_AFTER_POINTER, 0),
            LocationSize::AroundPointer => (PW_SIZE_AROUND_POINTER, 0),
        };
        let ([tbaa, tbaa_struct], [scope, noalias]) = (self.types, self.scopes);
        let pointer = handle.value(self.pointer);
        PwMemoryLocation { pointer, size_kind, size, tbaa, tbaa_struct, scope, noalias }
    }
}
