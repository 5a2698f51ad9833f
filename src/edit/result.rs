//! How the result of a function changes with its signature.

use super::{Builder, FunctionCx};
use crate::{Result, error::require, ir::*};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum ResultChange<'ir> {
    /// Callers use the constant in its place.
    Removed(Constant<'ir>),
    /// The function returns the constant as well.
    Added(Constant<'ir>),
    Converted(Type<'ir>),
}

/// The cast between two different scalar types.
fn conversion<'ir>(from: Type<'ir>, to: Type<'ir>, module: Module<'ir>) -> Option<Opcode> {
    let size = |ty: Type<'ir>| module.layout_of(ty).map(|layout| layout.store_size);
    Some(match (from.kind(), to.kind()) {
        (TypeKind::Int { bits: old }, TypeKind::Int { bits: new }) => {
            if old < new {
                Opcode::ZExt
            } else {
                Opcode::Trunc
            }
        }
        (TypeKind::Float, TypeKind::Float) if size(from) < size(to) => Opcode::FpExt,
        (TypeKind::Float, TypeKind::Float) if size(from) > size(to) => Opcode::FpTrunc,
        (TypeKind::Pointer { .. }, TypeKind::Int { .. }) => Opcode::PtrToInt,
        (TypeKind::Int { .. }, TypeKind::Pointer { .. }) => Opcode::IntToPtr,
        _ => return None,
    })
}

impl<'ir> ResultChange<'ir> {
    pub fn constant(self) -> Option<Constant<'ir>> {
        match self {
            Self::Removed(value) | Self::Added(value) => Some(value),
            Self::Converted(_) => None,
        }
    }

    /// The new type of the result, if the change suits the old one.
    #[track_caller]
    pub fn apply(self, old: Type<'ir>, module: Module<'ir>) -> Result<Type<'ir>> {
        match self {
            Self::Removed(value) => {
                require!(
                    value.ty() == old && !value.is_reserved(),
                    "the result is no {}",
                    value.ty()
                );
                Ok(old.types().void())
            }
            Self::Added(value) => {
                let is_plain = |ty: Type<'ir>| module.size_of(ty).is_some();
                require!(
                    is_plain(value.ty())
                        && !value.is_reserved()
                        && (old.is_void() || is_plain(old)),
                    "no result can hold both {old} and {}",
                    value.ty()
                );
                Ok(if old.is_void() {
                    value.ty()
                } else {
                    old.types().structure(&[old, value.ty()])
                })
            }
            Self::Converted(new) => {
                let bits = |ty: Type<'ir>| {
                    ty.int_bits()
                        .map(u64::from)
                        .or(module.layout_of(ty).map(|it| 8 * it.store_size))
                };
                let is_lossless = conversion(old, new, module).is_some() && bits(old) <= bits(new);
                require!(old == new || is_lossless, "no cast makes {old} into {new} without loss");
                Ok(new)
            }
        }
    }

    /// Has each `ret` of a function that has its new type return the new result. Gives each old `ret`
    /// with its replacement.
    #[track_caller]
    pub fn change_returns(self, f: &mut FunctionCx<'ir>) -> Result<Vec<(Inst<'ir>, Inst<'ir>)>> {
        let (ty, module, _harmless) = (f.function().return_type(), f.module(), f.scope.harmless());
        let ends = f.blocks().into_iter().filter_map(Block::terminator);
        let mut replaced: Vec<(Inst<'ir>, Inst<'ir>)> = Vec::new();
        for end in ends.filter(|end| end.opcode() == Opcode::Ret) {
            let (old, mut b) = (end.operand(0), f.replace_terminator(end));
            let new: Option<Value<'ir>> = match (self, old) {
                (Self::Added(value), None) => Some(*value),
                (Self::Added(value), Some(old)) => {
                    let first = b.insert_value(ty.poison(), old, &[0])?;
                    Some(*b.insert_value(first, value, &[1])?)
                }
                (Self::Converted(_), Some(old)) => Some(convert(&mut b, old, ty, module)?),
                _ => None,
            };
            replaced.push((end, if let Some(new) = new { b.ret(new) } else { b.ret_void() }?));
        }
        Ok(replaced)
    }

    /// The old result of a call that gives the new one.
    #[track_caller]
    pub fn old_result(
        self,
        f: &mut FunctionCx<'ir>,
        call: Call<'ir>,
        ty: Type<'ir>,
    ) -> Result<Value<'ir>> {
        let module = f.module();
        match self {
            Self::Removed(value) => Ok(*value),
            Self::Added(_) => Ok(*f.after(call).extract_value(call, &[0])?),
            Self::Converted(_) => convert(&mut f.after(call), call.into(), ty, module),
        }
    }
}

#[track_caller]
fn convert<'ir>(
    b: &mut Builder<'_, 'ir>,
    value: Value<'ir>,
    to: Type<'ir>,
    module: Module<'ir>,
) -> Result<Value<'ir>> {
    match conversion(value.ty(), to, module).filter(|_| value.ty() != to) {
        Some(opcode) => Ok(*b.cast(opcode, value, to)?),
        None => Ok(value),
    }
}
