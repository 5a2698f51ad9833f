//! Types, and the context that makes them.

use std::{fmt, marker::PhantomData};

use inkwell::llvm_sys::LLVMTypeKind::{self, *};
use smallvec::{SmallVec, smallvec};

use super::{Type, Types, Value};
use crate::ffi::{self, *};

/// What a [`Type`] is, to `match` on.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the variants are named as in LLVM's language reference")]
pub enum TypeKind<'ir> {
    Void,
    Int { bits: u32 },
    Float,
    Pointer { address_space: u32 },
    Array { element: Type<'ir>, length: u64 },
    Vector { element: Type<'ir>, length: u32, scalable: bool },
    Struct { fields: Vec<Type<'ir>>, packed: bool },
    Function { result: Type<'ir>, parameters: Vec<Type<'ir>>, variadic: bool },
    Label,
    Metadata,
    Token,
    Other,
}

impl<'ir> Type<'ir> {
    /// # Safety
    /// `raw` must be a type of the context of `'ir`.
    #[inline]
    pub(crate) unsafe fn from_raw(raw: LLVMTypeRef) -> Self {
        Self(raw, PhantomData)
    }

    #[inline]
    pub(crate) fn raw(self) -> LLVMTypeRef {
        self.0
    }

    #[inline]
    fn tag(self) -> LLVMTypeKind {
        // SAFETY: types live as long as their context.
        unsafe { LLVMGetTypeKind(self.0) }
    }

    /// Makes other types of the same context.
    pub fn types(self) -> Types<'ir> {
        // SAFETY: it is this type's context.
        unsafe { Types::from_raw(LLVMGetTypeContext(self.0)) }
    }

    /// What kind of type this is, with its parts.
    pub fn kind(self) -> TypeKind<'ir> {
        let raw = self.0;
        // SAFETY: each arm asks only what its kind of type has.
        unsafe {
            let parts = || {
                let mut parts = vec![self; LLVMGetNumContainedTypes(raw) as usize];
                LLVMGetSubtypes(raw, parts.as_mut_ptr().cast());
                parts
            };
            match self.tag() {
                LLVMVoidTypeKind => TypeKind::Void,
                LLVMIntegerTypeKind => TypeKind::Int { bits: LLVMGetIntTypeWidth(raw) },
                LLVMPointerTypeKind => {
                    TypeKind::Pointer { address_space: LLVMGetPointerAddressSpace(raw) }
                }
                LLVMArrayTypeKind => {
                    TypeKind::Array { element: parts()[0], length: LLVMGetArrayLength2(raw) }
                }
                tag @ (LLVMVectorTypeKind | LLVMScalableVectorTypeKind) => TypeKind::Vector {
                    element: parts()[0],
                    length: LLVMGetVectorSize(raw),
                    scalable: tag == LLVMScalableVectorTypeKind,
                },
                LLVMStructTypeKind => {
                    TypeKind::Struct { fields: parts(), packed: LLVMIsPackedStruct(raw) != 0 }
                }
                LLVMFunctionTypeKind => {
                    let mut parameters = parts();
                    let (result, variadic) = (parameters.remove(0), LLVMIsFunctionVarArg(raw) != 0);
                    TypeKind::Function { result, parameters, variadic }
                }
                LLVMLabelTypeKind => TypeKind::Label,
                LLVMMetadataTypeKind => TypeKind::Metadata,
                LLVMTokenTypeKind => TypeKind::Token,
                _ if self.is_float() => TypeKind::Float,
                _ => TypeKind::Other,
            }
        }
    }

    /// Whether it is `void`.
    pub fn is_void(self) -> bool {
        self.tag() == LLVMVoidTypeKind
    }

    /// Whether it is a scalar integer.
    pub fn is_int(self) -> bool {
        self.tag() == LLVMIntegerTypeKind
    }

    /// Whether it is a scalar floating-point type.
    pub fn is_float(self) -> bool {
        matches!(
            self.tag(),
            LLVMHalfTypeKind
                | LLVMBFloatTypeKind
                | LLVMFloatTypeKind
                | LLVMDoubleTypeKind
                | LLVMX86_FP80TypeKind
                | LLVMFP128TypeKind
                | LLVMPPC_FP128TypeKind
        )
    }

    /// Whether it is a scalar pointer.
    pub fn is_pointer(self) -> bool {
        self.tag() == LLVMPointerTypeKind
    }

    /// Whether memory can hold it.
    pub fn is_sized(self) -> bool {
        // SAFETY: LLVM answers for any type.
        unsafe { LLVMTypeIsSized(self.0) != 0 }
    }

    /// The width of a scalar integer.
    pub fn int_bits(self) -> Option<u32> {
        // SAFETY: it is an integer type.
        self.is_int().then(|| unsafe { LLVMGetIntTypeWidth(self.0) })
    }

    /// The result of a function type.
    pub fn return_type(self) -> Option<Self> {
        // SAFETY: it is a function type.
        (self.tag() == LLVMFunctionTypeKind)
            .then(|| unsafe { Self::from_raw(LLVMGetReturnType(self.0)) })
    }

    /// The parameters of a function type, and whether it is variadic.
    #[inline]
    pub(crate) fn parameters(self) -> Option<(SmallVec<[Self; 6]>, bool)> {
        // SAFETY: it is a function type, `Type` is transparent, and the list has room for all.
        (self.tag() == LLVMFunctionTypeKind).then(|| unsafe {
            let mut parameters: SmallVec<[Self; 6]> =
                smallvec![self; LLVMCountParamTypes(self.0) as usize];
            LLVMGetParamTypes(self.0, parameters.as_mut_ptr().cast());
            (parameters, LLVMIsFunctionVarArg(self.0) != 0)
        })
    }

    pub(crate) fn is_aggregate(self) -> bool {
        matches!(self.tag(), LLVMArrayTypeKind | LLVMStructTypeKind)
    }

    /// Whether it is a token or metadata. What such an operand is made from is part of its meaning.
    pub(crate) fn is_token_or_metadata(self) -> bool {
        matches!(self.tag(), LLVMTokenTypeKind | LLVMMetadataTypeKind)
    }

    /// Whether a phi or a `select` can have this type.
    pub(crate) fn is_data(self) -> bool {
        !self.is_token_or_metadata()
            && !matches!(self.tag(), LLVMVoidTypeKind | LLVMFunctionTypeKind | LLVMLabelTypeKind)
    }

    /// The length of a vector, and whether it is scalable.
    pub(crate) fn lanes(self) -> Option<(u32, bool)> {
        let scalable = self.tag() == LLVMScalableVectorTypeKind;
        let is_vector = scalable || self.tag() == LLVMVectorTypeKind;
        // SAFETY: it is a vector type.
        is_vector.then(|| (unsafe { LLVMGetVectorSize(self.0) }, scalable))
    }

    /// The element type of a vector, or else the type itself.
    pub(crate) fn scalar(self) -> Self {
        // SAFETY: it is a vector type.
        self.lanes().map_or(self, |_| unsafe { Self::from_raw(LLVMGetElementType(self.0)) })
    }

    /// The type of the field or element with this number, in a struct or array.
    pub(crate) fn member(self, index: u64) -> Option<Self> {
        // SAFETY: each arm asks only what its kind of type has, and checks the index first.
        unsafe {
            match self.tag() {
                LLVMStructTypeKind if index < LLVMCountStructElementTypes(self.0).into() => {
                    Some(Self::from_raw(LLVMStructGetTypeAtIndex(self.0, index as u32)))
                }
                LLVMArrayTypeKind if index < LLVMGetArrayLength2(self.0) => {
                    Some(Self::from_raw(LLVMGetElementType(self.0)))
                }
                _ => None,
            }
        }
    }

    /// The type that a `getelementptr` over this type reaches, if the indices are valid.
    pub(crate) fn indexed_by(self, indices: impl Iterator<Item = Value<'ir>>) -> Option<Self> {
        indices.skip(1).try_fold(self, |outer, index| match outer.tag() {
            LLVMStructTypeKind => {
                // A field's number is a constant `i32`, or a splat of one.
                let constant =
                    index.as_constant().filter(|_| index.ty().scalar().int_bits() == Some(32))?;
                let first = constant.element(0).unwrap_or(constant);
                let is_splat =
                    (1..).map_while(|lane| constant.element(lane)).all(|each| each == first);
                outer.member(first.as_uint().filter(|_| is_splat && first.ty().is_int())? as u64)
            }
            LLVMArrayTypeKind | LLVMVectorTypeKind | LLVMScalableVectorTypeKind => {
                // SAFETY: these kinds of type have an element type.
                Some(unsafe { Self::from_raw(LLVMGetElementType(outer.0)) })
            }
            _ => None,
        })
    }

    #[track_caller]
    fn assert_fits_in(self, container: PwContainer, what: &str) {
        assert!(
            // SAFETY: LLVM answers for any type.
            unsafe { pw_type_fits_in(self.0, container) },
            "{what} cannot have the type {self}"
        );
    }

    /// `[length x self]`. Panics if no array can hold this type.
    #[track_caller]
    pub fn array(self, length: u64) -> Self {
        self.assert_fits_in(PW_IN_ARRAY, "an array's element");
        // SAFETY: the element type was checked.
        unsafe { Self::from_raw(LLVMArrayType2(self.0, length)) }
    }

    /// `<length x self>`. Panics if no such vector exists.
    #[track_caller]
    pub fn vector(self, length: u32) -> Self {
        self.assert_fits_in(PW_IN_VECTOR, "a vector's element");
        assert!(length > 0, "a vector cannot be empty");
        // SAFETY: both were checked.
        unsafe { Self::from_raw(LLVMVectorType(self.0, length)) }
    }

    /// The type of a function that returns this type. Panics if none can.
    #[track_caller]
    pub fn function(self, parameters: &[Self]) -> Self {
        self.signature(parameters, false)
    }

    /// As [`function`](Self::function), with `...` after the parameters.
    #[track_caller]
    pub fn variadic_function(self, parameters: &[Self]) -> Self {
        self.signature(parameters, true)
    }

    #[track_caller]
    fn signature(self, parameters: &[Self], variadic: bool) -> Self {
        let returnable =
            !matches!(self.tag(), LLVMFunctionTypeKind | LLVMLabelTypeKind | LLVMMetadataTypeKind);
        assert!(returnable, "a function cannot return {self}");
        for parameter in parameters {
            let passable = !matches!(
                parameter.tag(),
                LLVMVoidTypeKind | LLVMFunctionTypeKind | LLVMLabelTypeKind
            );
            assert!(passable, "a parameter cannot have the type {parameter}");
        }
        let (list, count) = (parameters.as_ptr().cast_mut().cast(), parameters.len() as u32);
        // SAFETY: all parts were checked; `Type` is transparent, and LLVM only reads the list.
        unsafe { Self::from_raw(LLVMFunctionType(self.0, list, count, variadic.into())) }
    }
}

impl fmt::Display for Type<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // SAFETY: types live as long as their context.
        f.pad(&ffi::text(|out| unsafe { pw_type_print(self.0, out) }))
    }
}

impl fmt::Debug for Type<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

macro_rules! simple_types {
    ($($method:ident $text:literal $get:ident)*) => {
        $(#[doc = concat!("`", $text, "`")]
        pub fn $method(self) -> Type<'ir> {
            // SAFETY: the context is alive.
            unsafe { Type::from_raw($get(self.0)) }
        })*
    };
}

impl<'ir> Types<'ir> {
    /// # Safety
    /// `raw` must be the context of `'ir`.
    pub(crate) unsafe fn from_raw(raw: LLVMContextRef) -> Self {
        Self(raw, PhantomData)
    }

    pub(crate) fn raw(self) -> LLVMContextRef {
        self.0
    }

    /// The number of the metadata kind `name`, which this registers.
    pub(crate) fn metadata_kind(self, name: &str) -> u32 {
        // SAFETY: the name outlives the call.
        unsafe { LLVMGetMDKindIDInContext(self.0, name.as_ptr().cast(), name.len() as u32) }
    }

    /// The name and number of each metadata kind with this prefix.
    pub(crate) fn metadata_kinds(self, prefix: &str) -> Vec<(String, u32)> {
        let (mut kinds, mut number): (Vec<(String, u32)>, u32) = (Vec::new(), 0);
        // SAFETY: the context is alive.
        let list = |out: PwTextSink| unsafe { pw_metadata_kind_names(self.0, out) };
        ffi::each_piece(list, |name| {
            if name.starts_with(prefix.as_bytes()) {
                kinds.push((String::from_utf8_lossy(name).into_owned(), number));
            }
            number += 1;
        });
        kinds
    }

    simple_types! {
        void "void" LLVMVoidTypeInContext
        i1 "i1" LLVMInt1TypeInContext
        i8 "i8" LLVMInt8TypeInContext
        i16 "i16" LLVMInt16TypeInContext
        i32 "i32" LLVMInt32TypeInContext
        i64 "i64" LLVMInt64TypeInContext
        f16 "half" LLVMHalfTypeInContext
        bf16 "bfloat" LLVMBFloatTypeInContext
        f32 "float" LLVMFloatTypeInContext
        f64 "double" LLVMDoubleTypeInContext
        f128 "fp128" LLVMFP128TypeInContext
        x86_fp80 "x86_fp80" LLVMX86FP80TypeInContext
        ppc_fp128 "ppc_fp128" LLVMPPCFP128TypeInContext
    }

    /// An integer of any width. Panics outside LLVM's range of 1 to 2²³ bits.
    #[track_caller]
    pub fn int(self, bits: u32) -> Type<'ir> {
        assert!((1..=1 << 23).contains(&bits), "LLVM has no type i{bits}");
        // SAFETY: the width was checked.
        unsafe { Type::from_raw(LLVMIntTypeInContext(self.0, bits)) }
    }

    /// `ptr`
    pub fn ptr(self) -> Type<'ir> {
        self.ptr_in(0)
    }

    /// `ptr addrspace(N)`. Panics beyond LLVM's 24 bits.
    #[track_caller]
    pub fn ptr_in(self, address_space: u32) -> Type<'ir> {
        assert!(address_space < 1 << 24, "LLVM has no address space {address_space}");
        // SAFETY: the number was checked.
        unsafe { Type::from_raw(LLVMPointerTypeInContext(self.0, address_space)) }
    }

    /// `{ fields }`. Panics if no struct can hold one of them.
    #[track_caller]
    pub fn structure(self, fields: &[Type<'ir>]) -> Type<'ir> {
        for field in fields {
            field.assert_fits_in(PW_IN_STRUCT, "a struct's field");
        }
        let (list, count) = (fields.as_ptr().cast_mut().cast(), fields.len() as u32);
        // SAFETY: the fields were checked; `Type` is transparent, and LLVM only reads the list.
        unsafe { Type::from_raw(LLVMStructTypeInContext(self.0, list, count, 0)) }
    }
}
