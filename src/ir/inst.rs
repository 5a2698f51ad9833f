//! Instructions.

use std::{fmt, mem::MaybeUninit};

use super::{AtomicOperation, Block, Flag, Function, Inst, Metadata, Opcode, Operand, Value};
use crate::ffi::{self, *};

/// A place in the source, from debug info.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Location {
    /// The file, as the compiler was given it.
    pub file: String,
    /// What a relative `file` is relative to.
    pub directory: String,
    /// The line, counted from 1.
    pub line: u32,
    /// The column, counted from 1. It is 0 if it is unknown.
    pub column: u32,
}

impl Location {
    pub(super) fn of(value: Value<'_>) -> Option<Self> {
        let mut raw = MaybeUninit::<PwLocation>::uninit();
        // SAFETY: the shim fills `raw` when it returns true, and its strings are copied at once.
        unsafe {
            pw_location(value.raw(), raw.as_mut_ptr()).then(|| {
                let PwLocation { file, directory, line, column } = raw.assume_init();
                Self { file: file.to_text(), directory: directory.to_text(), line, column }
            })
        }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)?;
        if self.column == 0 { Ok(()) } else { write!(f, ":{}", self.column) }
    }
}

macro_rules! properties {
    ($($(#[$doc:meta])* $method:ident $property:ident)*) => {
        $($(#[$doc])*
        #[inline]
        #[track_caller]
        pub fn $method(self) -> bool {
            // SAFETY: the instruction is live.
            unsafe { pw_inst_is(self.live(), $property) }
        })*
    };
}

impl<'ir> Inst<'ir> {
    properties! {
        /// Whether it may read memory.
        reads_memory PW_READS_MEMORY
        /// Whether it may write memory.
        writes_memory PW_WRITES_MEMORY
        /// Whether it may write memory, throw, or fail to return.
        has_side_effects PW_HAS_SIDE_EFFECTS
        /// Whether an exception may leave the function from it.
        may_throw PW_MAY_THROW
        /// Whether it is a volatile access.
        is_volatile PW_IS_VOLATILE
        /// Whether it is an atomic access or a fence.
        is_atomic PW_IS_ATOMIC
        /// Whether it only informs the optimizer or the debugger, as `llvm.assume` and lifetime markers do.
        is_assume_like PW_IS_ASSUME_LIKE
        /// Whether it is a `swifterror` variable, which only loads, stores and calls may use.
        is_swift_error PW_IS_SWIFT_ERROR
        /// Whether it only describes a variable to the debugger. Since LLVM 19, none does.
        is_debug_intrinsic PW_IS_DEBUG_INTRINSIC
        /// Whether it is `llvm.memcpy`, `llvm.memmove` or `llvm.memset`.
        is_memory_intrinsic PW_IS_MEMORY_INTRINSIC
        /// Whether it is a `musttail` call, which nothing but a return may follow.
        is_must_tail_call PW_IS_MUST_TAIL
        /// Whether its first two operands can trade places.
        is_commutative PW_IS_COMMUTATIVE
        /// Whether it may run where it did not before.
        is_speculatable PW_IS_SPECULATABLE
        /// Whether nothing uses it and erasing it changes nothing.
        is_trivially_dead PW_IS_TRIVIALLY_DEAD
        /// Whether copies of it may stand on different paths. Tokens, and `convergent`,
        /// `noduplicate` and `musttail` calls, may not.
        is_duplicable PW_IS_DUPLICABLE
        /// Whether control always goes on after it: it neither throws nor fails to return.
        always_continues PW_ALWAYS_CONTINUES
    }

    /// Whether it ends its block.
    #[inline]
    #[track_caller]
    pub fn is_terminator(self) -> bool {
        self.live();
        self.opcode().is_terminator()
    }

    /// Whether it starts an exception handler.
    #[inline]
    #[track_caller]
    pub fn is_eh_pad(self) -> bool {
        use Opcode::*;
        self.live();
        matches!(self.opcode(), LandingPad | CatchSwitch | CatchPad | CleanupPad)
    }

    /// Whether it calls an intrinsic.
    #[inline]
    pub(crate) fn calls_intrinsic(self) -> bool {
        self.as_call().and_then(|call| call.called_function()).is_some_and(Function::is_intrinsic)
    }

    /// Whether the flag is set.
    #[track_caller]
    pub fn has_flag(self, flag: Flag) -> bool {
        // SAFETY: the instruction is live.
        unsafe { pw_inst_flags(self.live()) & flag as u32 != 0 }
    }

    /// The operand with this number.
    #[inline]
    #[track_caller]
    pub fn operand(self, index: u32) -> Option<Value<'ir>> {
        self.block();
        // SAFETY: it is an instruction, and a live one's operands are live.
        unsafe { self.operand_at(index) }
    }

    /// How many operands it has.
    #[inline]
    #[track_caller]
    pub fn operand_count(self) -> u32 {
        self.block();
        // SAFETY: it is an instruction.
        unsafe { self.0.operand_count() }
    }

    /// The slot of the operand with this number, which can carry a fact.
    pub fn slot(self, index: u32) -> Operand<'ir> {
        Operand { inst: self, index }
    }

    /// The block that holds it.
    #[inline]
    #[track_caller]
    pub fn block(self) -> Block<'ir> {
        self.owner().expect("this instruction or block was erased")
    }

    /// The function that holds it.
    #[inline]
    #[track_caller]
    pub fn function(self) -> Function<'ir> {
        self.block().function()
    }

    /// Whether both are in one block, and this one is earlier.
    #[track_caller]
    pub fn comes_before(self, other: Inst<'ir>) -> bool {
        // SAFETY: both are live and in one block.
        self.block() == other.block() && unsafe { pw_inst_comes_before(self.raw(), other.raw()) }
    }

    /// Whether both do the same to the same operands.
    #[track_caller]
    pub fn is_identical_to(self, other: Inst<'ir>) -> bool {
        // SAFETY: both are live.
        unsafe { pw_inst_is_identical(self.live(), other.live()) }
    }

    /// Whether both do the same to operands of the same types, flags and metadata aside.
    #[track_caller]
    pub fn is_same_operation_as(self, other: Inst<'ir>) -> bool {
        // SAFETY: both are live.
        unsafe { pw_inst_is_same_operation(self.live(), other.live()) }
    }

    /// The blocks that a terminator may go to, once for each edge. Other instructions have none.
    #[track_caller]
    pub fn successors(self) -> Vec<Block<'ir>> {
        if self.is_terminator() { self.each_successor().collect() } else { Vec::new() }
    }

    /// Those of a terminator. Its operands list them in order, but for a conditional `br`.
    #[inline]
    pub(super) fn each_successor(self) -> impl Iterator<Item = Block<'ir>> {
        let (count, is_branch) = (self.operand_count(), self.opcode() == Opcode::Br);
        let operand = move |at: u32| self.operand(if is_branch { count - 1 - at } else { at });
        let first = if self.opcode() == Opcode::Invoke { count - 3 } else { 0 };
        (first..count).filter_map(move |at| operand(at)?.as_block())
    }

    #[track_caller]
    pub(crate) fn successor_count(self) -> u32 {
        // SAFETY: it is a live terminator.
        if self.is_terminator() { unsafe { LLVMGetNumSuccessors(self.raw()) } } else { 0 }
    }

    /// The address of a load, store, `atomicrmw` or `cmpxchg`.
    #[inline]
    #[track_caller]
    pub fn address(self) -> Option<Value<'ir>> {
        match self.opcode() {
            Opcode::Load | Opcode::AtomicRmw | Opcode::CmpXchg => self.operand(0),
            Opcode::Store => self.operand(1),
            _ => None,
        }
    }

    /// The alignment in bytes of an `alloca`, or of an instruction with an [`address`](Self::address).
    #[track_caller]
    pub fn alignment(self) -> Option<u32> {
        let aligned = self.opcode() == Opcode::Alloca || self.address().is_some();
        // SAFETY: LLVM accepts these opcodes.
        aligned.then(|| unsafe { LLVMGetAlignment(self.raw()) })
    }

    /// A comparison's predicate or an `atomicrmw`'s operation, as the IR spells it; else empty.
    pub fn operation(self) -> String {
        self.operation_name().to_owned()
    }

    pub(crate) fn operation_name(self) -> &'static str {
        // SAFETY: the shim takes any instruction, and LLVM's names are static.
        str::from_utf8(unsafe { pw_inst_operation(self.raw()).bytes() }).unwrap_or_default()
    }

    /// The operation of an `atomicrmw`.
    pub fn atomic_operation(self) -> Option<AtomicOperation> {
        AtomicOperation::from_name(self.operation_name())
    }

    /// A shuffle's mask, with -1 for poison, or the path of `extractvalue` or `insertvalue`.
    pub fn indices(self) -> Vec<i64> {
        // SAFETY: the instruction is allocated.
        let numbers = ffi::list::<u8>(|out| unsafe { pw_inst_indices(self.raw(), out) });
        numbers.into_iter().map(|number| number as isize as i64).collect()
    }

    /// Where in the source it comes from.
    pub fn location(self) -> Option<Location> {
        Location::of(self.0)
    }

    /// The pointer of its `DILocation`, or null.
    #[inline]
    pub(crate) fn raw_location(self) -> LLVMMetadataRef {
        self.location_node().map_or(std::ptr::null_mut(), Metadata::raw)
    }

    /// The attachment `!kind`.
    pub fn metadata(self, kind: &str) -> Option<Metadata<'ir>> {
        Metadata::attached(self.0, self.ty().types().metadata_kind(kind))
    }
}
