//! The small enumerations of the IR.

use inkwell::llvm_sys::LLVMLinkage;

use crate::ffi::*;

macro_rules! spelled {
    ($(#[$doc:meta])* $name:ident { $($variant:ident $text:literal)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum $name {
            $(#[doc = concat!("`", $text, "`")] $variant,)*
        }

        impl $name {
            /// The name in the IR's text.
            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)*
                }
            }

            pub(crate) fn from_name(name: &str) -> Option<Self> {
                match name {
                    $($text => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}

spelled! {
    /// How `icmp` compares.
    IntPredicate {
        Eq "eq" Ne "ne" Ugt "ugt" Uge "uge" Ult "ult" Ule "ule" Sgt "sgt" Sge "sge" Slt "slt" Sle "sle"
    }
}

impl IntPredicate {
    /// The predicate that gives the same result when the operands trade places.
    pub fn swapped(self) -> Self {
        match self {
            Self::Eq | Self::Ne => self,
            Self::Ugt => Self::Ult,
            Self::Uge => Self::Ule,
            Self::Ult => Self::Ugt,
            Self::Ule => Self::Uge,
            Self::Sgt => Self::Slt,
            Self::Sge => Self::Sle,
            Self::Slt => Self::Sgt,
            Self::Sle => Self::Sge,
        }
    }

    /// The predicate that holds exactly where this one does not.
    pub fn inverse(self) -> Self {
        match self {
            Self::Eq => Self::Ne,
            Self::Ne => Self::Eq,
            Self::Ugt => Self::Ule,
            Self::Uge => Self::Ult,
            Self::Ult => Self::Uge,
            Self::Ule => Self::Ugt,
            Self::Sgt => Self::Sle,
            Self::Sge => Self::Slt,
            Self::Slt => Self::Sge,
            Self::Sle => Self::Sgt,
        }
    }
}

spelled! {
    /// How `fcmp` compares.
    FloatPredicate {
        False "false" Oeq "oeq" Ogt "ogt" Oge "oge" Olt "olt" Ole "ole" One "one" Ord "ord"
        Uno "uno" Ueq "ueq" Ugt "ugt" Uge "uge" Ult "ult" Ule "ule" Une "une" True "true"
    }
}

spelled! {
    /// What `atomicrmw` does. Those from `USubCond` on need LLVM 20 or 21.
    #[non_exhaustive]
    AtomicOperation {
        Xchg "xchg" Add "add" Sub "sub" And "and" Nand "nand" Or "or" Xor "xor" Max "max" Min "min"
        UMax "umax" UMin "umin" FAdd "fadd" FSub "fsub" FMax "fmax" FMin "fmin" UIncWrap "uinc_wrap"
        UDecWrap "udec_wrap" USubCond "usub_cond" USubSat "usub_sat" FMaximum "fmaximum"
        FMinimum "fminimum"
    }
}

impl AsRef<str> for AtomicOperation {
    fn as_ref(&self) -> &str {
        self.name()
    }
}

/// How strongly an atomic access is ordered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u32)]
pub enum Ordering {
    /// `unordered`
    Unordered = 1,
    /// `monotonic`
    Monotonic = 2,
    /// `acquire`
    Acquire = 4,
    /// `release`
    Release = 5,
    /// `acq_rel`
    AcquireRelease = 6,
    /// `seq_cst`
    SequentiallyConsistent = 7,
}

/// A flag of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u32)]
#[non_exhaustive]
pub enum Flag {
    /// `nsw`. Since LLVM 19, `trunc` has it too.
    NoSignedWrap = PW_FLAG_NSW,
    /// `nuw`. Since LLVM 19, `trunc` and `getelementptr` have it too.
    NoUnsignedWrap = PW_FLAG_NUW,
    /// `exact`
    Exact = PW_FLAG_EXACT,
    /// `inbounds`. Clearing it also clears `nusw`, which it implies.
    InBounds = PW_FLAG_INBOUNDS,
    /// `fast`
    FastMath = PW_FLAG_FAST,
    /// `volatile`
    Volatile = PW_FLAG_VOLATILE,
    /// `tail`, which a `musttail` call always has and a `notail` call never has.
    Tail = PW_FLAG_TAIL,
    /// `weak`, of a `cmpxchg`.
    Weak = PW_FLAG_WEAK,
}

/// Which part of a function or call an attribute describes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AttributePlace {
    /// The function or call as a whole.
    Function,
    /// The result.
    Return,
    /// The parameter with this number, from 0.
    Parameter(u32),
}

impl AttributePlace {
    /// The index in LLVM's `AttributeList`.
    pub(crate) fn index(self) -> u32 {
        match self {
            Self::Function => u32::MAX,
            Self::Return => 0,
            Self::Parameter(number) => number.saturating_add(1).min(u32::MAX - 1),
        }
    }
}

macro_rules! linkages {
    ($($variant:ident $text:literal $llvm:ident)*) => {
        /// How the linker sees a symbol.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Linkage {
            $(#[doc = concat!("`", $text, "`")] $variant,)*
        }

        impl Linkage {
            pub(crate) fn from_llvm(linkage: LLVMLinkage) -> Self {
                match linkage {
                    $(LLVMLinkage::$llvm => Self::$variant,)*
                    // The rest are obsolete, and LLVM never returns them.
                    _ => Self::External,
                }
            }

            pub(crate) fn to_llvm(self) -> LLVMLinkage {
                match self {
                    $(Self::$variant => LLVMLinkage::$llvm,)*
                }
            }
        }
    };
}

linkages! {
    External "external" LLVMExternalLinkage
    AvailableExternally "available_externally" LLVMAvailableExternallyLinkage
    LinkOnce "linkonce" LLVMLinkOnceAnyLinkage
    LinkOnceOdr "linkonce_odr" LLVMLinkOnceODRLinkage
    Weak "weak" LLVMWeakAnyLinkage
    WeakOdr "weak_odr" LLVMWeakODRLinkage
    Appending "appending" LLVMAppendingLinkage
    Internal "internal" LLVMInternalLinkage
    Private "private" LLVMPrivateLinkage
    ExternalWeak "extern_weak" LLVMExternalWeakLinkage
    Common "common" LLVMCommonLinkage
}

impl Linkage {
    /// Whether no other module can name the symbol.
    pub fn is_local(self) -> bool {
        matches!(self, Self::Internal | Self::Private)
    }
}
