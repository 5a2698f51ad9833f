//! Constants, and how to make them.

use smallvec::SmallVec;

use super::{Constant, Opcode, Type, TypeKind, Types, Value};
use crate::ffi::{self, *};

impl PwInt {
    pub(crate) fn signed(value: i128, bits: u32) -> Self {
        Self { words: [value as u64, (value >> 64) as u64, (value >> 127) as u64], bits }
    }

    pub(crate) fn unsigned(value: u128, bits: u32) -> Self {
        Self { words: [value as u64, (value >> 64) as u64, 0], bits }
    }

    fn low(self) -> u128 {
        u128::from(self.words[0]) | u128::from(self.words[1]) << 64
    }

    pub(crate) fn to_i128(self) -> Option<i128> {
        let low = self.low() as i128;
        (self.words[2] == (low >> 127) as u64).then_some(low)
    }

    pub(crate) fn zero_extended(self) -> Option<u128> {
        match self.bits {
            ..=128 => Some(self.low() & (u128::MAX >> (128 - self.bits))),
            _ => (self.words[2] == 0).then(|| self.low()),
        }
    }
}

impl<'ir> Constant<'ir> {
    pub(crate) fn wide_int(self) -> Option<PwInt> {
        let mut int = PwInt::signed(0, 0);
        // SAFETY: the shim checks the kind.
        unsafe { pw_constant_int(self.raw(), &mut int) }.then_some(int)
    }

    /// The width and bits of a `float` or `double`.
    pub(crate) fn float_bits(self) -> Option<(u32, u64)> {
        let (ty, types) = (self.ty(), self.ty().types());
        let width = [(types.f32(), 32), (types.f64(), 64)].into_iter().find(|it| it.0 == ty)?.1;
        Some((width, self.as_words()?[0]))
    }

    /// The value of a `float` or `double`.
    pub fn as_float(self) -> Option<f64> {
        let (width, bits) = self.float_bits()?;
        Some(if width == 32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) })
    }

    /// All bits of a scalar integer or floating-point number, as words with the lowest first.
    pub fn as_words(self) -> Option<Vec<u64>> {
        let is_scalar = self.is_number() && self.ty().lanes().is_none();
        // SAFETY: it is such a number.
        let bytes =
            is_scalar.then(|| ffi::bytes(|out| unsafe { pw_constant_words(self.raw(), out) }))?;
        Some(bytes.as_chunks().0.iter().copied().map(u64::from_ne_bytes).collect())
    }

    /// The bytes of an `i8` array, with a C string's final zero.
    pub fn as_bytes(self) -> Option<Vec<u8>> {
        let mut found = false;
        // SAFETY: the shim checks the kind.
        let bytes = ffi::bytes(|out| found = unsafe { pw_constant_bytes(self.raw(), out) });
        found.then_some(bytes)
    }

    /// Whether it is zero, null, or an aggregate of those.
    pub fn is_zero(self) -> bool {
        // SAFETY: it is a constant.
        unsafe { LLVMIsNull(self.raw()) != 0 }
    }

    /// Whether it is `undef` or `poison`.
    pub fn is_undefined(self) -> bool {
        // SAFETY: it is a value.
        unsafe { LLVMIsUndef(self.raw()) != 0 }
    }

    /// The element of an array, vector or struct.
    pub fn element(self, index: u32) -> Option<Self> {
        let aggregate = self.ty().is_aggregate() || self.ty().lanes().is_some_and(|lanes| !lanes.1);
        aggregate
            // SAFETY: it is an aggregate, and LLVM checks the index.
            .then(|| unsafe { Self::from_nullable(LLVMGetAggregateElement(self.raw(), index)) })?
    }

    /// What a constant expression does.
    pub fn expression_opcode(self) -> Option<Opcode> {
        // SAFETY: the shim answers for any value.
        Some(Opcode::from_number(unsafe { pw_opcode(self.raw()) }))
            .filter(|&op| op != Opcode::Other)
    }

    /// The operands of an expression, or the elements of an aggregate that is not plain data.
    pub fn parts(self) -> Vec<Value<'ir>> {
        if self.as_symbol().is_some() {
            return Vec::new();
        }
        // SAFETY: a constant is a user, and the index is checked.
        (0..).map_while(|index| unsafe { self.operand_at(index) }).collect()
    }
}

#[track_caller]
fn as_list(constants: &[Constant<'_>]) -> *mut LLVMValueRef {
    if let Some(reserved) = constants.iter().find(|each| each.is_reserved()) {
        panic!("{reserved:?} is LLVM's own, and has no address");
    }
    // `Constant` is transparent, and LLVM only reads such lists.
    constants.as_ptr().cast_mut().cast()
}

impl<'ir> Type<'ir> {
    /// An integer, wrapped to this type's width, or a vector of it. Panics for any other type.
    #[track_caller]
    pub fn const_int(self, value: impl Into<i128>) -> Constant<'ir> {
        match self.kind() {
            TypeKind::Int { bits: bits @ ..=64 } => {
                let low = value.into() as u64 & (u64::MAX >> (64 - bits));
                // SAFETY: it is an integer type, and the number fits it.
                unsafe { Constant::from_raw(LLVMConstInt(self.raw(), low, 0)) }
            }
            TypeKind::Int { bits } => self.types().wide_int(PwInt::signed(value.into(), bits)),
            TypeKind::Vector { element, length, scalable: false } => {
                self.types().const_vector(&vec![element.const_int(value.into()); length as usize])
            }
            _ => panic!("an integer constant cannot have the type {self}"),
        }
    }

    /// A floating-point number, rounded to this type. Panics for any other type.
    #[track_caller]
    pub fn const_float(self, value: f64) -> Constant<'ir> {
        assert!(self.is_float(), "a floating-point constant cannot have the type {self}");
        // SAFETY: the type was checked.
        unsafe { Constant::from_raw(LLVMConstReal(self.raw(), value)) }
    }

    /// The integer or floating-point number of any width that has these bits, as words with the lowest
    /// first. Missing bits are zero, and those beyond the width are dropped. Panics for any other type.
    #[track_caller]
    pub fn const_from_words(self, words: &[u64]) -> Constant<'ir> {
        assert!(self.is_int() || self.is_float(), "a number cannot have the type {self}");
        let words = if words.is_empty() { &[0] } else { words };
        // SAFETY: the type was checked.
        unsafe {
            Constant::from_raw(pw_constant_from_words(self.raw(), words.as_ptr(), words.len()))
        }
    }

    /// Zero, null, or an aggregate of those. Panics if the type has no such value.
    #[track_caller]
    pub fn zero(self) -> Constant<'ir> {
        assert!(self.is_sized() && self.kind() != TypeKind::Other, "{self} has no zero");
        // SAFETY: the type was checked.
        unsafe { Constant::from_raw(LLVMConstNull(self.raw())) }
    }

    /// `poison`. Panics if the type has no values.
    #[track_caller]
    pub fn poison(self) -> Constant<'ir> {
        assert!(self.is_sized(), "{self} has no poison");
        // SAFETY: the type was checked.
        unsafe { Constant::from_raw(LLVMGetPoison(self.raw())) }
    }

    /// An array of this type. Panics if an element has another, or is an intrinsic.
    #[track_caller]
    pub fn const_array(self, elements: &[Constant<'ir>]) -> Constant<'ir> {
        let array = self.array(elements.len() as u64);
        assert!(elements.iter().all(|e| e.ty() == self), "an element of {array} has another type");
        // SAFETY: the types were checked.
        unsafe {
            Constant::from_raw(LLVMConstArray2(
                self.raw(),
                as_list(elements),
                elements.len() as u64,
            ))
        }
    }
}

impl<'ir> Types<'ir> {
    /// `int.bits` must be a valid width.
    pub(crate) fn wide_int(self, int: PwInt) -> Constant<'ir> {
        let mut words: SmallVec<[u64; 3]> = int.words.into();
        words.resize(int.bits.div_ceil(64) as usize, (int.words[2] as i64 >> 63) as u64);
        self.int(int.bits).const_from_words(&words)
    }

    /// `width` is 32 or 64.
    pub(crate) fn float_from_bits(self, width: u32, bits: u64) -> Constant<'ir> {
        if width == 32 { self.f32() } else { self.f64() }.const_from_words(&[bits])
    }

    /// `true` or `false`.
    pub fn const_bool(self, value: bool) -> Constant<'ir> {
        self.i1().const_int(value)
    }

    /// An `i8` array of exactly these bytes. Panics if there are 2³² or more.
    #[track_caller]
    #[allow(deprecated, reason = "its successor is new in LLVM 19")]
    pub fn const_bytes(self, bytes: impl AsRef<[u8]>) -> Constant<'ir> {
        let PwStr { data, size } = PwStr::new(&bytes);
        let size = u32::try_from(size).expect("a constant array holds fewer than 2^32 bytes");
        // SAFETY: the bytes outlive the call.
        unsafe { Constant::from_raw(LLVMConstStringInContext(self.raw(), data, size, 1)) }
    }

    /// A struct of these fields. Panics if one is an intrinsic, or has a type that no field can have.
    #[track_caller]
    pub fn const_struct(self, fields: &[Constant<'ir>]) -> Constant<'ir> {
        let ty = self.structure(&fields.iter().map(|field| field.ty()).collect::<Vec<_>>());
        // SAFETY: the type was made from the fields.
        unsafe {
            Constant::from_raw(LLVMConstNamedStruct(ty.raw(), as_list(fields), fields.len() as u32))
        }
    }

    /// A vector. Panics unless there are elements, all of one scalar type.
    #[track_caller]
    pub fn const_vector(self, elements: &[Constant<'ir>]) -> Constant<'ir> {
        let element = elements.first().expect("a vector cannot be empty").ty();
        let vector = element.vector(elements.len() as u32);
        assert!(
            elements.iter().all(|e| e.ty() == element),
            "an element of {vector} has another type"
        );
        // SAFETY: the types were checked.
        unsafe { Constant::from_raw(LLVMConstVector(as_list(elements), elements.len() as u32)) }
    }
}
