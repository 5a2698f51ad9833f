//! Constant expressions and splats.

use super::{Constant, Opcode, Type, Value};
use crate::ffi::*;

impl<'ir> Constant<'ir> {
    /// The pointer, for use as a part of another constant.
    #[track_caller]
    pub(super) fn as_part(self) -> LLVMValueRef {
        assert!(!self.is_reserved(), "{self:?} is LLVM's own, and has no address");
        self.raw()
    }

    /// `getelementptr`, folded if LLVM can. Panics unless this is a pointer, and the indices are
    /// integers that lead into `ty`.
    #[track_caller]
    pub fn const_gep(self, ty: Type<'ir>, indices: &[Self]) -> Self {
        assert!(
            self.ty().is_pointer()
                && ty.has_fixed_size()
                && indices.iter().all(|index| index.ty().is_int())
                && ty.indexed_by(indices.iter().map(|&index| *index)).is_some(),
            "LLVM has no constant `getelementptr` over {ty} from {self:?} by {indices:?}"
        );
        let (list, count) = (indices.as_ptr().cast_mut().cast(), indices.len() as u32);
        // SAFETY: all parts were checked; `Constant` is transparent, and LLVM only reads the list.
        unsafe { Self::from_raw(LLVMConstGEP2(ty.raw(), self.as_part(), list, count)) }
    }

    /// `trunc`, `ptrtoint`, `inttoptr`, `bitcast` or `addrspacecast`, folded if LLVM can. These are
    /// the constant casts that every LLVM has. Panics for another, or if the types do not suit.
    #[track_caller]
    pub fn const_cast(self, opcode: Opcode, to: Type<'ir>) -> Self {
        use Opcode::*;
        let is_plain = |ty: Type<'ir>| ty.is_int() || ty.is_float() || ty.is_pointer();
        let exists = matches!(opcode, Trunc | PtrToInt | IntToPtr | BitCast | AddrSpaceCast)
            && is_plain(self.ty().scalar())
            && is_plain(to.scalar());
        let part = self.as_part();
        // SAFETY: the opcode is a cast, and the shim checks the types.
        let cast = exists.then(|| unsafe {
            Self::from_nullable(pw_constant_cast(opcode.number(), part, to.raw()))
        });
        let Some(Some(cast)) = cast else {
            panic!("LLVM has no constant `{opcode}` from {} to {to}", self.ty())
        };
        cast
    }

    /// `add`, `sub` or `xor`, folded if LLVM can. These are the constant operations that every LLVM
    /// has. Panics for another, or unless both operands have one integer type.
    #[track_caller]
    pub fn const_binary(self, opcode: Opcode, other: Self) -> Self {
        let (left, right) = (self.ty(), other.ty());
        let make = match (opcode, left == right && left.scalar().is_int()) {
            (Opcode::Add, true) => LLVMConstAdd,
            (Opcode::Sub, true) => LLVMConstSub,
            (Opcode::Xor, true) => LLVMConstXor,
            _ => panic!("LLVM has no constant `{opcode}` of {left} and {right}"),
        };
        // SAFETY: both are integers of one type.
        unsafe { Self::from_raw(make(self.raw(), other.raw())) }
    }
}

impl<'ir> Value<'ir> {
    /// A constant that is no vector, or the element that fills every lane of a constant vector.
    pub fn as_splat(self) -> Option<Constant<'ir>> {
        let constant = self.as_constant()?;
        match self.ty().lanes() {
            // SAFETY: it is a constant vector.
            Some(_) => unsafe { Constant::from_nullable(pw_constant_splat(self.raw())) },
            None => Some(constant),
        }
    }
}
