//! Opcodes, which LLVM numbers differently in each version but names the same.

use std::sync::{
    LazyLock,
    atomic::{AtomicU8, Ordering::Relaxed},
};

use crate::ffi::{pw_offsets, pw_opcode_name};

macro_rules! opcodes {
    ($($variant:ident $name:literal)*) => {
        /// What an instruction does. It prints as the IR spells it.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[non_exhaustive]
        #[repr(u8)]
        pub enum Opcode {
            $(#[doc = concat!("`", $name, "`")] $variant,)*
            /// An opcode that this version of the library does not know.
            Other,
        }

        const NAMES: &[(Opcode, &str)] = &[$((Opcode::$variant, $name),)* (Opcode::Other, "other")];
    };
}

opcodes! {
    Ret "ret" Br "br" Switch "switch" IndirectBr "indirectbr" Invoke "invoke" Resume "resume"
    Unreachable "unreachable" CleanupRet "cleanupret" CatchRet "catchret"
    CatchSwitch "catchswitch" CallBr "callbr" FNeg "fneg"
    Add "add" FAdd "fadd" Sub "sub" FSub "fsub" Mul "mul" FMul "fmul" UDiv "udiv" SDiv "sdiv"
    FDiv "fdiv" URem "urem" SRem "srem" FRem "frem" Shl "shl" LShr "lshr" AShr "ashr" And "and"
    Or "or" Xor "xor"
    Alloca "alloca" Load "load" Store "store" GetElementPtr "getelementptr" Fence "fence"
    CmpXchg "cmpxchg" AtomicRmw "atomicrmw"
    Trunc "trunc" ZExt "zext" SExt "sext" FpToUi "fptoui" FpToSi "fptosi" UiToFp "uitofp"
    SiToFp "sitofp" FpTrunc "fptrunc" FpExt "fpext" PtrToInt "ptrtoint" PtrToAddr "ptrtoaddr"
    IntToPtr "inttoptr" BitCast "bitcast" AddrSpaceCast "addrspacecast"
    CleanupPad "cleanuppad" CatchPad "catchpad" ICmp "icmp" FCmp "fcmp" Phi "phi" Call "call"
    Select "select" VaArg "va_arg" ExtractElement "extractelement" InsertElement "insertelement"
    ShuffleVector "shufflevector" ExtractValue "extractvalue" InsertValue "insertvalue"
    LandingPad "landingpad" Freeze "freeze"
}

struct Numbering {
    opcodes: [Opcode; 128],
    numbers: [u32; NAMES.len()],
}

static NUMBERING: LazyLock<Numbering> = LazyLock::new(|| {
    let mut numbering = Numbering { opcodes: [Opcode::Other; 128], numbers: [0; NAMES.len()] };
    for number in 1..128 {
        // SAFETY: LLVM has a static name for every number, invalid ones too.
        let name = unsafe { pw_opcode_name(number).bytes() };
        if let Some(&(opcode, _)) = NAMES.iter().find(|known| known.1.as_bytes() == name) {
            numbering.opcodes[number as usize] = opcode;
            numbering.numbers[opcode as usize] = number;
        }
    }
    // SAFETY: the table is filled when the shim is loaded, and never changes.
    let first_inst = unsafe { pw_offsets.first_inst };
    for (class, opcode) in BY_CLASS[first_inst.into()..].iter().zip(numbering.opcodes) {
        class.store(opcode as u8, Relaxed);
    }
    numbering
});

/// The opcode of each class of value. Reading it takes no check that it is filled.
static BY_CLASS: [AtomicU8; 256] = [const { AtomicU8::new(Opcode::Other as u8) }; 256];

impl Opcode {
    /// Call this on each thread before it has a handle.
    pub(crate) fn learn_numbers() {
        LazyLock::force(&NUMBERING);
    }

    #[inline(always)]
    pub(super) fn of_class(class: u8) -> Self {
        // SAFETY: the table holds only opcodes.
        unsafe { std::mem::transmute::<u8, Self>(BY_CLASS[usize::from(class)].load(Relaxed)) }
    }

    #[inline]
    pub(crate) fn from_number(number: u32) -> Self {
        NUMBERING.opcodes.get(number as usize).copied().unwrap_or(Self::Other)
    }

    /// LLVM's number for the opcode, or 0 if this LLVM lacks it.
    pub(crate) fn number(self) -> u32 {
        NUMBERING.numbers[self as usize]
    }

    /// The name in the IR's text.
    pub fn name(self) -> &'static str {
        NAMES[self as usize].1
    }

    /// Whether it is arithmetic or logic on two operands.
    #[inline]
    pub fn is_binary(self) -> bool {
        (Self::Add..=Self::Xor).contains(&self)
    }

    /// Whether it converts one operand to another type.
    #[inline]
    pub fn is_cast(self) -> bool {
        (Self::Trunc..=Self::AddrSpaceCast).contains(&self)
    }

    /// Whether it neither touches memory nor has any other effect, whatever its operands are.
    #[inline]
    pub(crate) fn only_computes(self) -> bool {
        use Opcode::*;
        self.is_binary()
            || self.is_cast()
            || matches!(self, FNeg | GetElementPtr | ICmp | FCmp | Phi | Select | Freeze)
    }

    /// Whether it ends a block.
    #[inline]
    pub fn is_terminator(self) -> bool {
        (Self::Ret..=Self::CallBr).contains(&self)
    }
}

impl std::fmt::Display for Opcode {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(self.name())
    }
}
