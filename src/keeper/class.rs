//! The classes of instruction between which a label may pass.

use crate::ir::*;

/// What an instruction does, as far as a label's fitness goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Class {
    Load,
    Store,
    /// `memcpy` and its like, and masked vector accesses.
    Block,
    Call,
    /// A terminator with a choice.
    Branch,
    /// Computes a value and touches no memory.
    Pure,
    Other,
}

impl Class {
    pub fn of(inst: Inst<'_>, opcode: Opcode) -> Self {
        match opcode {
            Opcode::Load => Self::Load,
            Opcode::Store => Self::Store,
            Opcode::Call | Opcode::Invoke | Opcode::CallBr => match inst
                .as_call()
                .and_then(Call::intrinsic)
            {
                None => Self::Call,
                Some(name) if inst.is_memory_intrinsic() || name.starts_with("llvm.masked.") => {
                    Self::Block
                }
                Some(_) if inst.reads_memory() || inst.writes_memory() => Self::Other,
                Some(_) => Self::Pure,
            },
            Opcode::Br if inst.operand(1).is_none() => Self::Other,
            Opcode::Br | Opcode::Switch | Opcode::IndirectBr => Self::Branch,
            Opcode::Alloca
            | Opcode::LandingPad
            | Opcode::Fence
            | Opcode::CmpXchg
            | Opcode::AtomicRmw
            | Opcode::VaArg => Self::Other,
            _ if opcode.is_terminator() => Self::Other,
            _ => Self::Pure,
        }
    }

    /// Whether LLVM turns the one into the other: a `memcpy` into loads and stores, say, or back.
    pub fn can_become(self, other: Self) -> bool {
        match self {
            Self::Block | Self::Call => {
                matches!(other, Self::Load | Self::Store | Self::Block | Self::Call)
            }
            Self::Load | Self::Store => other == self || other == Self::Block,
            _ => other == self,
        }
    }
}
