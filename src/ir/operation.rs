//! The whole state of instructions and constants, for fingerprints.

use super::{Block, Constant, Metadata, Type, Value, ValueKind};
use crate::ffi::{self, *};

/// What an instruction or constant expression holds besides its operands and metadata.
pub(crate) struct Operation<'ir> {
    pub opcode: &'static [u8],
    /// What an `alloca` allocates, a `getelementptr` steps over or a call takes its callee for.
    pub ty: Option<Type<'ir>>,
    /// Calls with equal attributes have the same number.
    pub attributes: usize,
    pub calling_convention: u32,
    /// The flags such as `nsw`, or the fast-math flags.
    pub flags: u32,
    /// The bits that the shim has no name for.
    pub unknown_bits: u32,
    /// Predicates, orderings, masks, bundles and the like.
    pub words: Vec<u8>,
}

pub(crate) struct RawAttribute<'ir> {
    /// As `AttributePlace::index` gives it.
    pub index: u32,
    pub is_string: bool,
    pub name: &'ir [u8],
    pub text: &'ir [u8],
    pub number: u64,
    pub ty: Option<Type<'ir>>,
}

/// # Safety
/// `raw` must be null, or a type of the context of `'ir`.
unsafe fn nullable_type<'ir>(raw: LLVMTypeRef) -> Option<Type<'ir>> {
    // SAFETY: the caller promises this.
    (!raw.is_null()).then(|| unsafe { Type::from_raw(raw) })
}

impl<'ir> Operation<'ir> {
    /// # Safety
    /// `value` must be a live instruction or a constant expression.
    pub unsafe fn of(value: Value<'ir>) -> Self {
        let mut raw: Option<PwOperation> = None;
        // SAFETY: the caller promises this. Opcodes have static names.
        unsafe {
            let words = ffi::bytes(|words| raw = Some(pw_operation(value.raw(), words)));
            let raw = raw.expect("the shim was called");
            Self {
                opcode: raw.opcode.bytes(),
                ty: nullable_type(raw.type_),
                attributes: raw.attributes.addr(),
                calling_convention: raw.calling_convention,
                flags: raw.flags,
                unknown_bits: raw.unknown_bits,
                words,
            }
        }
    }
}

impl<'ir> Value<'ir> {
    /// The attributes of a function or call. Other values have none.
    pub(crate) fn raw_attributes(self) -> Vec<RawAttribute<'ir>> {
        if self.as_function().is_none() && self.as_inst().and_then(|i| i.as_call()).is_none() {
            return Vec::new();
        }
        // SAFETY: the shim fills as many as it counted, and the context owns what they point to.
        unsafe {
            let count = pw_attributes(self.raw(), std::ptr::null_mut(), 0);
            let mut all: Vec<PwAttribute> = Vec::with_capacity(count);
            pw_attributes(self.raw(), all.as_mut_ptr(), count);
            all.set_len(count);
            let convert = |raw: PwAttribute| RawAttribute {
                index: raw.index,
                is_string: raw.is_string,
                name: raw.name.bytes(),
                text: raw.text.bytes(),
                number: raw.number,
                ty: nullable_type(raw.type_),
            };
            all.into_iter().map(convert).collect()
        }
    }

    /// What a metadata operand wraps: a value, or else other metadata.
    pub(crate) fn unwrap_metadata(self) -> Option<Result<Value<'ir>, Metadata<'ir>>> {
        // SAFETY: it is metadata as a value, and one that wraps a value has it as its operand.
        matches!(self.kind(), ValueKind::Metadata(_)).then(|| unsafe {
            match LLVMIsAValueAsMetadata(self.raw()).is_null() {
                false => Ok(Self::from_raw(LLVMGetOperand(self.raw(), 0))),
                true => Err(Metadata::from_raw(LLVMValueAsMetadata(self.raw()))),
            }
        })
    }
}

impl<'ir> Constant<'ir> {
    /// The name of its class in LLVM, and the bytes of the numbers that it holds itself.
    pub(crate) fn class_and_data(self) -> (&'static [u8], Vec<u8>) {
        let mut class: &'static [u8] = &[];
        // SAFETY: the shim checks the kind, and the name is static.
        let data = ffi::bytes(|out| class = unsafe { pw_constant_data(self.raw(), out).bytes() });
        (class, data)
    }

    /// The block of a `blockaddress`.
    pub fn addressed_block(self) -> Option<Block<'ir>> {
        // SAFETY: the shim checks the kind.
        unsafe { Block::from_nullable(pw_addressed_block(self.raw())) }
    }
}
