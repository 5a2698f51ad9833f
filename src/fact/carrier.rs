//! The parts of the IR that a fact can be on.

use std::fmt;

use crate::ir::*;

/// What a fact is on. Each handle converts to this, so pass the handle itself.
///
/// A local variable's carrier is its `alloca`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs, reason = "each variant is named after its handle")]
pub enum Carrier<'ir> {
    Inst(Inst<'ir>),
    Operand(Operand<'ir>),
    Argument(Argument<'ir>),
    Block(Block<'ir>),
    Loop(Loop<'ir>),
    Function(Function<'ir>),
    Global(Global<'ir>),
    Module(Module<'ir>),
}

macro_rules! carriers {
    ($($variant:ident: $($handle:ident)*,)*) => {
        $($(impl<'ir> From<$handle<'ir>> for Carrier<'ir> {
            #[inline]
            fn from(handle: $handle<'ir>) -> Self {
                Self::$variant(handle.into())
            }
        })*)*
    };
}

carriers! {
    Inst: Inst Alloca Load Store Gep Call Compare Phi Branch Switch,
    Operand: Operand,
    Argument: Argument,
    Block: Block,
    Loop: Loop,
    Function: Function,
    Global: Global,
    Module: Module,
}

impl<'ir> Carrier<'ir> {
    /// The instruction, argument, block, loop header, function or global; a module is no value.
    #[inline]
    pub fn value(self) -> Option<Value<'ir>> {
        Some(match self {
            Self::Inst(inst) | Self::Operand(Operand { inst, .. }) => inst.into(),
            Self::Argument(argument) => argument.into(),
            Self::Block(block) | Self::Loop(Loop(block)) => block.into(),
            Self::Function(function) => function.into(),
            Self::Global(global) => global.into(),
            Self::Module(_) => return None,
        })
    }

    /// What kind of carrier it is, as the reports say it: `instruction`, `loop` and so on.
    pub fn kind_name(self) -> &'static str {
        match self {
            Self::Inst(_) => "instruction",
            Self::Operand(_) => "operand",
            Self::Argument(_) => "argument",
            Self::Block(_) => "block",
            Self::Loop(_) => "loop",
            Self::Function(_) => "function",
            Self::Global(_) => "global",
            Self::Module(_) => "module",
        }
    }

    /// The function that it is, or is part of.
    #[inline]
    pub fn function(self) -> Option<Function<'ir>> {
        match self {
            Self::Function(function) => Some(function),
            _ => self.value()?.parent_function(),
        }
    }

    #[inline]
    pub(crate) fn is_erased(self) -> bool {
        self.value().is_some_and(Value::is_erased)
    }
}

impl fmt::Display for Carrier<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Inst(inst) => write!(f, "`{}`", inst.to_string().trim())?,
            Self::Operand(Operand { inst, index }) => {
                write!(f, "operand {index} of `{}`", inst.to_string().trim())?
            }
            Self::Argument(argument) => write!(f, "argument {}", argument.index())?,
            Self::Block(block) => write!(f, "block {block:?}")?,
            Self::Loop(Loop(header)) => write!(f, "the loop at {header:?}")?,
            Self::Function(function) => return write!(f, "function `{}`", function.name()),
            Self::Global(global) => write!(f, "global `{}`", global.name())?,
            Self::Module(_) => f.write_str("the module")?,
        }
        self.function().map_or(Ok(()), |function| write!(f, " in function `{}`", function.name()))
    }
}
