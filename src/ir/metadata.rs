//! Metadata.

use std::{fmt, marker::PhantomData, ptr::NonNull};

use super::{Constant, Inst, Metadata, Types, Value};
use crate::ffi::{self, *};

/// LLVM's fixed number for `!dbg`.
pub(crate) const DBG: u32 = 0;

impl<'ir> Metadata<'ir> {
    /// # Safety
    /// `raw` must be metadata that is not freed while `'ir` lasts.
    #[inline]
    pub(crate) unsafe fn from_raw(raw: LLVMMetadataRef) -> Self {
        // SAFETY: the address of metadata is not null.
        Self(unsafe { NonNull::new_unchecked(raw) }, PhantomData)
    }

    /// # Safety
    /// As for `from_raw`, unless `raw` is null.
    #[inline]
    pub(crate) unsafe fn from_nullable(raw: LLVMMetadataRef) -> Option<Self> {
        NonNull::new(raw).map(|raw| Self(raw, PhantomData))
    }

    #[inline]
    pub(crate) fn raw(self) -> LLVMMetadataRef {
        self.0.as_ptr()
    }

    fn tag(self) -> PwMetadataKind {
        // SAFETY: the metadata is alive.
        unsafe { pw_metadata_kind(self.raw()) }
    }

    /// The attachment of an instruction, function or global variable.
    #[inline]
    pub(crate) fn attached(holder: Value<'ir>, kind: u32) -> Option<Self> {
        if holder.as_inst().is_some_and(|inst| !inst.has_attachments() && kind != DBG) {
            return None;
        }
        // SAFETY: the shim checks the kind of holder.
        unsafe { Self::from_nullable(pw_attachment(holder.raw(), kind)) }
    }

    /// Whether an instruction, function or global variable has any attachment but a location.
    pub(crate) fn has_any(holder: Value<'ir>) -> bool {
        holder
            .as_inst()
            .map_or_else(|| !Self::all_attached(holder).is_empty(), Inst::has_attachments)
    }

    /// Every attachment of an instruction, function or global variable, with its kind.
    pub(crate) fn all_attached(holder: Value<'ir>) -> Vec<(u32, Self)> {
        if holder.as_inst().is_some_and(|inst| !inst.has_attachments()) {
            return Vec::new();
        }
        // SAFETY: the shim checks the kind of holder, and pushes a number and a node in turn.
        unsafe {
            let flat: Vec<LLVMMetadataRef> = ffi::list(|out| pw_attachments(holder.raw(), out));
            flat.chunks(2).map(|pair| (pair[0] as u32, Self::from_raw(pair[1]))).collect()
        }
    }

    /// The bytes of a string.
    pub fn as_bytes(self) -> Option<&'ir [u8]> {
        // SAFETY: it is a string, and those live as long as their context.
        (self.tag() == PW_METADATA_STRING)
            .then(|| unsafe { pw_metadata_string(self.raw()).bytes() })
    }

    /// A string that is UTF-8.
    pub fn as_str(self) -> Option<&'ir str> {
        str::from_utf8(self.as_bytes()?).ok()
    }

    /// The constant that it wraps.
    pub fn as_constant(self) -> Option<Constant<'ir>> {
        let wraps = self.tag() == PW_METADATA_CONSTANT;
        // SAFETY: it wraps a constant.
        wraps.then(|| unsafe { Constant::from_raw(pw_metadata_constant(self.raw())) })
    }

    /// Whether it is a plain node, `!{…}`.
    pub fn is_tuple(self) -> bool {
        self.tag() == PW_METADATA_TUPLE
    }

    /// Whether it is a plain node or one of debug info's.
    pub fn is_node(self) -> bool {
        matches!(self.tag(), PW_METADATA_TUPLE | PW_METADATA_NODE)
    }

    /// A node's operands, with `None` for `null`. Anything else has none.
    pub fn operands(self) -> impl ExactSizeIterator<Item = Option<Self>> + Clone + use<'ir> {
        // SAFETY: only nodes are asked for their size, which no edit changes.
        let count = if self.is_node() { unsafe { pw_metadata_size(self.raw()) } } else { 0 };
        // SAFETY: each index is below the size.
        (0..count).map(move |i| unsafe { Self::from_nullable(pw_metadata_operand(self.raw(), i)) })
    }
}

impl fmt::Display for Metadata<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // SAFETY: the metadata is alive.
        f.pad(&ffi::text(|out| unsafe { pw_metadata_print(self.raw(), out) }))
    }
}

impl fmt::Debug for Metadata<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl<'ir> Types<'ir> {
    /// `!"bytes"`
    pub fn metadata_string(self, bytes: impl AsRef<[u8]>) -> Metadata<'ir> {
        let PwStr { data, size } = PwStr::new(&bytes);
        // SAFETY: the bytes outlive the call.
        unsafe { Metadata::from_raw(LLVMMDStringInContext2(self.raw(), data, size)) }
    }

    /// A constant as metadata. Panics if it is a token.
    #[track_caller]
    pub fn metadata_constant(self, constant: Constant<'ir>) -> Metadata<'ir> {
        // LLVM's context would read freed memory as it destroys `token none`.
        assert!(!constant.ty().is_token_or_metadata(), "metadata cannot have the type token");
        // SAFETY: the wrapper lives as long as the constant.
        unsafe { Metadata::from_raw(LLVMValueAsMetadata(constant.raw())) }
    }

    #[inline]
    pub(crate) fn metadata_i64(self, value: i64) -> Metadata<'ir> {
        // SAFETY: the context is alive, and keeps the constant and its wrapper.
        unsafe {
            Metadata::from_raw(LLVMValueAsMetadata(LLVMConstInt(self.i64().raw(), value as u64, 1)))
        }
    }

    /// `!{operands}`. Panics if an operand wraps an instruction or argument.
    #[track_caller]
    pub fn metadata_tuple(self, operands: &[Option<Metadata<'ir>>]) -> Metadata<'ir> {
        let local = operands.iter().flatten().any(|operand| operand.tag() == PW_METADATA_LOCAL);
        assert!(!local, "a metadata node cannot hold a function's own values");
        self.global_tuple(operands)
    }

    /// Makes a tuple of operands that are known not to be local to a function.
    pub(crate) fn global_tuple(self, operands: &[Option<Metadata<'ir>>]) -> Metadata<'ir> {
        let list = operands.as_ptr().cast_mut().cast();
        // SAFETY: an optional transparent `NonNull` is a nullable pointer; LLVM only reads the list.
        unsafe { Metadata::from_raw(LLVMMDNodeInContext2(self.raw(), list, operands.len())) }
    }
}
