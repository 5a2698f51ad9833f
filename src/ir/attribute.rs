//! Attributes as values.

use std::fmt;

use super::{AttributePlace, Brand, Call, Function, Type, Value, function::attribute_kind};
use crate::ffi::{self, *};

/// An attribute of any form, as LLVM holds it. It prints as in the IR: `byval(%struct.S)`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct AttributeValue<'ir>(LLVMAttributeRef, Brand<'ir>);

impl<'ir> AttributeValue<'ir> {
    pub(crate) fn raw(self) -> LLVMAttributeRef {
        self.0
    }

    /// Those of a function or call.
    pub(crate) fn all(holder: Value<'ir>, place: AttributePlace) -> Vec<Self> {
        let (raw, index, is_call) = (holder.raw(), place.index(), holder.as_function().is_none());
        let count =
            if is_call { LLVMGetCallSiteAttributeCount } else { LLVMGetAttributeCountAtIndex };
        let fill = if is_call { LLVMGetCallSiteAttributes } else { LLVMGetAttributesAtIndex };
        // SAFETY: the list accepts any index, and LLVM writes as many as it has counted.
        let mut all: Vec<LLVMAttributeRef> =
            vec![std::ptr::null_mut(); unsafe { count(raw, index) } as usize];
        // SAFETY: see above.
        unsafe { fill(raw, index, all.as_mut_ptr()) };
        all.into_iter().map(|raw| Self(raw, Brand::default())).collect()
    }

    /// LLVM's name for it, or the key of a string attribute.
    pub fn name(self) -> String {
        // SAFETY: an attribute lasts as long as its context.
        unsafe { pw_attribute_name(self.0).to_text() }
    }

    /// Whether it is part of how an argument or result is passed.
    pub(crate) fn affects_passing(self) -> bool {
        const NAMES: &str = "align alignstack byref byval inalloca inreg nest noext preallocated \
            signext sret swiftasync swifterror swiftself zeroext";
        let name = self.name();
        NAMES.split(' ').any(|each| each == name)
    }

    /// The number of one such as `align`. LLVM packs several into that of `memory` or `allocsize`.
    pub fn as_int(self) -> Option<u64> {
        // SAFETY: the form is checked first.
        unsafe { pw_attribute_is_int(self.0).then(|| LLVMGetEnumAttributeValue(self.0)) }
    }

    /// The type of one such as `byval` or `sret`.
    pub fn as_type(self) -> Option<Type<'ir>> {
        // SAFETY: the form is checked first.
        unsafe {
            (LLVMIsTypeAttribute(self.0) != 0)
                .then(|| Type::from_raw(LLVMGetTypeAttributeValue(self.0)))
        }
    }

    /// The value of a string attribute.
    pub fn as_text(self) -> Option<String> {
        let mut size: u32 = 0;
        // SAFETY: the form is checked first, and the text is copied at once.
        unsafe {
            (LLVMIsStringAttribute(self.0) != 0).then(|| {
                let data = LLVMGetStringAttributeValue(self.0, &mut size);
                PwStr { data, size: size as usize }.to_text()
            })
        }
    }
}

impl fmt::Display for AttributeValue<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // SAFETY: an attribute lasts as long as its context.
        f.pad(&ffi::text(|out| unsafe { pw_attribute_print(self.0, out) }))
    }
}

impl fmt::Debug for AttributeValue<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl<'ir> Type<'ir> {
    /// The attribute `name(self)`, if LLVM has one that holds a type, such as `byval` or `sret`,
    /// and this type has a size.
    pub fn as_attribute(self, name: &str) -> Option<AttributeValue<'ir>> {
        // SAFETY: the kind is checked before it is used.
        unsafe {
            let kind = attribute_kind(name);
            (pw_attribute_kind_takes_type(kind) && self.is_sized()).then(|| {
                let raw = LLVMCreateTypeAttribute(self.types().raw(), kind, self.raw());
                AttributeValue(raw, Brand::default())
            })
        }
    }
}

impl<'ir> Function<'ir> {
    /// All attributes of the function as a whole, its result or one parameter.
    pub fn attributes(self, place: AttributePlace) -> Vec<AttributeValue<'ir>> {
        AttributeValue::all(self.into(), place)
    }
}

impl<'ir> Call<'ir> {
    /// All attributes on the call itself; see [`Function::attributes`].
    pub fn attributes(self, place: AttributePlace) -> Vec<AttributeValue<'ir>> {
        AttributeValue::all(self.into(), place)
    }
}
