//! Named and packed structs, and their constants.

use std::ffi::{CStr, CString};

use super::{Constant, Type, TypeKind, Types};
use crate::ffi::*;

impl<'ir> Type<'ir> {
    /// The name of a named struct, such as `struct.Point`.
    pub fn struct_name(self) -> Option<String> {
        // SAFETY: it is a struct, and the terminated name is copied at once.
        unsafe {
            let is_struct = matches!(self.kind(), TypeKind::Struct { .. });
            let name = is_struct.then(|| LLVMGetStructName(self.raw()))?;
            (!name.is_null()).then(|| CStr::from_ptr(name).to_string_lossy().into_owned())
        }
    }

    /// Whether its size is known when the program is compiled.
    pub(super) fn has_fixed_size(self) -> bool {
        self.is_sized()
            && match self.kind() {
                TypeKind::Vector { scalable, .. } => !scalable,
                TypeKind::Array { element, .. } => element.has_fixed_size(),
                TypeKind::Struct { fields, .. } => fields.into_iter().all(Self::has_fixed_size),
                kind => kind != TypeKind::Other,
            }
    }

    /// A constant of this struct, array or vector type. Panics unless the elements fit it.
    #[track_caller]
    pub fn const_aggregate(self, elements: &[Constant<'ir>]) -> Constant<'ir> {
        let made = match self.kind() {
            TypeKind::Array { element, .. } => Some(element.const_array(elements)),
            TypeKind::Vector { .. } => Some(self.types().const_vector(elements)),
            TypeKind::Struct { fields, .. }
                if self.is_sized() && elements.iter().map(|e| e.ty()).eq(fields.clone()) =>
            {
                let mut parts: Vec<LLVMValueRef> = Vec::with_capacity(elements.len());
                for element in elements {
                    parts.push(element.as_part());
                }
                let (list, count) = (parts.as_mut_ptr(), parts.len() as u32);
                // SAFETY: the elements have the types of the fields.
                Some(unsafe { Constant::from_raw(LLVMConstNamedStruct(self.raw(), list, count)) })
            }
            _ => None,
        };
        let Some(made) = made.filter(|made| made.ty() == self) else {
            panic!("a constant of {elements:?} cannot have the type {self}")
        };
        made
    }

    /// `undef`. Panics if the type has no values.
    #[track_caller]
    pub fn undef(self) -> Constant<'ir> {
        assert!(self.is_sized(), "`undef` cannot have the type {self}");
        // SAFETY: the type was checked.
        unsafe { Constant::from_raw(LLVMGetUndef(self.raw())) }
    }
}

impl<'ir> Types<'ir> {
    /// `<{ fields }>`, which has no padding. Panics if no struct can hold one of them.
    #[track_caller]
    pub fn packed_structure(self, fields: &[Type<'ir>]) -> Type<'ir> {
        self.structure(fields);
        let (list, count) = (fields.as_ptr().cast_mut().cast(), fields.len() as u32);
        // SAFETY: `structure` has checked the fields, and LLVM only reads the list.
        unsafe { Type::from_raw(LLVMStructTypeInContext(self.raw(), list, count, 1)) }
    }

    /// A new named struct. If the name is taken, LLVM adds a suffix. Panics if the name holds a
    /// zero byte, or if no struct can hold one of the fields.
    #[track_caller]
    pub fn named_structure(self, name: &str, fields: &[Type<'ir>]) -> Type<'ir> {
        self.structure(fields);
        let name = CString::new(name).expect("LLVM has no name with a zero byte");
        // SAFETY: `structure` has checked the fields, and LLVM only reads the list.
        unsafe {
            let raw = LLVMStructCreateNamed(self.raw(), name.as_ptr());
            LLVMStructSetBody(raw, fields.as_ptr().cast_mut().cast(), fields.len() as u32, 0);
            Type::from_raw(raw)
        }
    }

    /// The named struct with this name.
    pub fn find_structure(self, name: &str) -> Option<Type<'ir>> {
        let name = CString::new(name).ok()?;
        // SAFETY: LLVM returns a type of this context, or null.
        unsafe {
            let raw = LLVMGetTypeByName2(self.raw(), name.as_ptr());
            (!raw.is_null()).then(|| Type::from_raw(raw))
        }
    }
}
