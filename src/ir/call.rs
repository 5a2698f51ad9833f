//! Calling conventions and operand bundles.

use super::{Call, Function, Value};
use crate::ffi::*;

/// How a function takes its arguments, by LLVM's number for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CallingConvention(pub u32);

macro_rules! conventions {
    ($($name:ident $text:literal $number:literal)*) => {
        impl CallingConvention {
            $(#[doc = concat!("`", $text, "`")] pub const $name: Self = Self($number);)*
        }
    };
}

conventions! {
    C "ccc" 0 FAST "fastcc" 8 COLD "coldcc" 9 PRESERVE_MOST "preserve_mostcc" 14
    PRESERVE_ALL "preserve_allcc" 15 SWIFT "swiftcc" 16 TAIL "tailcc" 18
    X86_64_SYSV "x86_64_sysvcc" 78 WIN64 "win64cc" 79
}

impl Function<'_> {
    /// Its calling convention.
    pub fn calling_convention(self) -> CallingConvention {
        // SAFETY: it is a function.
        CallingConvention(unsafe { LLVMGetFunctionCallConv(self.raw()) })
    }
}

impl<'ir> Call<'ir> {
    /// The convention that it calls with.
    pub fn calling_convention(self) -> CallingConvention {
        // SAFETY: it is a call.
        CallingConvention(unsafe { LLVMGetInstructionCallConv(self.raw()) })
    }

    /// The tag and the inputs of each operand bundle.
    #[track_caller]
    pub fn bundles(self) -> Vec<(String, Vec<Value<'ir>>)> {
        let raw = self.live();
        // SAFETY: the call is live, the shim checks the index, and the context keeps the tags.
        let bundle = |index: u32| unsafe {
            let (mut tag, mut exists) = (PwStr::new(""), false);
            let inputs = crate::ffi::list(|out| exists = pw_call_bundle(raw, index, &mut tag, out));
            exists
                .then(|| (tag.to_text(), inputs.into_iter().map(|v| Value::from_raw(v)).collect()))
        };
        (0..).map_while(bundle).collect()
    }
}
