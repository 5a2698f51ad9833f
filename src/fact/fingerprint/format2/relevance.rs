//! What a fingerprint leaves out. All else is in it, also what a later LLVM adds.
//!
//! Nothing here asks LLVM what it knows of an instruction, since the answer changes with inference,
//! linking and LLVM's version. An entry may be added only for what no supported LLVM has.

use crate::ir::{operation::RawAttribute, *};

/// How an instruction takes part in fingerprints.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// It only tells LLVM something, and versions differ in whether and how they have it.
    Note,
    /// Its operands decide its value, wherever it stands.
    Pure,
    /// Its value or effect depends on when it runs.
    Placed,
    /// As `Placed`, and control may not get past it.
    Barrier,
}

/// Without the parts that LLVM drops from a name once the intrinsic is established.
pub(super) fn intrinsic_name(function: Function<'_>) -> Option<&'static str> {
    let name = function.intrinsic()?.trim_start_matches("llvm.");
    Some(name.trim_start_matches("experimental."))
}

pub(super) fn callee(inst: Inst<'_>) -> Option<Function<'_>> {
    inst.as_call()?.callee().as_function()
}

pub(super) fn role(inst: Inst<'_>) -> Role {
    use Opcode::*;
    match inst.opcode() {
        Call => callee(inst).and_then(intrinsic_name).map_or(Role::Barrier, role_of_intrinsic),
        Load | Store | AtomicRmw | CmpXchg if inst.is_volatile() => Role::Barrier,
        Invoke | CallBr | CatchSwitch | CatchRet | CleanupRet | Other => Role::Barrier,
        Load | Store | AtomicRmw | CmpXchg | Fence | Alloca | Phi | Freeze | VaArg | LandingPad
        | CatchPad | CleanupPad | Ret | Br | Switch | IndirectBr | Resume | Unreachable => {
            Role::Placed
        }
        _ => Role::Pure,
    }
}

#[rustfmt::skip]
fn role_of_intrinsic(name: &str) -> Role {
    match name.split('.').next().unwrap_or(name) {
        "dbg" | "lifetime" | "noalias" | "pseudoprobe" | "donothing" => Role::Note,
        "abs" | "smax" | "smin" | "umax" | "umin" | "sadd" | "uadd" | "ssub" | "usub" | "smul"
        | "umul" | "bswap" | "bitreverse" | "ctpop" | "ctlz" | "cttz" | "fshl" | "fshr" | "fabs"
        | "fma" | "fmuladd" | "sqrt" | "floor" | "ceil" | "trunc" | "round" | "copysign" | "minnum"
        | "maxnum" | "expect" | "vector" | "vscale" | "masked" | "memcpy" | "memmove" | "memset"
        | "prefetch" | "threadlocal" | "stacksave" | "stackrestore" => Role::Placed,
        _ => Role::Barrier,
    }
}

/// The flags that only promise that the result is no poison, which LLVM infers and drops freely.
pub(super) fn irrelevant_flags(opcode: Opcode) -> u32 {
    use Opcode::*;
    match opcode {
        // `nuw` and `nsw`.
        Add | Sub | Mul | Shl | Trunc => 0b11,
        // `exact`, `disjoint`, `nneg` and `samesign`.
        UDiv | SDiv | LShr | AShr | Or | ZExt | UiToFp | ICmp => 0b1,
        // `inbounds`, `nusw` and `nuw`.
        GetElementPtr => 0b111,
        _ => 0,
    }
}

/// Until LLVM 22, masked accesses have their alignment as an operand.
pub(super) fn alignment_operand(inst: Inst<'_>) -> Option<usize> {
    let index = match intrinsic_name(callee(inst)?)? {
        "masked.load" | "masked.gather" => 1,
        "masked.store" | "masked.scatter" => 2,
        _ => return None,
    };
    (inst.operands().count() == 5).then_some(index)
}

/// `on_call` is false for the attributes of a function.
#[rustfmt::skip]
pub(super) fn is_relevant(attribute: &RawAttribute<'_>, on_call: bool) -> bool {
    let name = str::from_utf8(attribute.name).unwrap_or_default();
    if attribute.is_string {
        // Those of a function are options for the code generator, which linking and inlining mix.
        return match on_call {
            true => !name.starts_with("passwright") && !name.contains("inline"),
            false => name.contains("fp-math") && attribute.text != b"false",
        };
    }
    !name.contains("sanitize") && !matches!(name,
        // Promises about values.
        "align" | "captures" | "dead_on_return" | "dead_on_unwind" | "dereferenceable"
        | "dereferenceable_or_null" | "immarg" | "initializes" | "noalias" | "nocapture"
        | "nofpclass" | "nonnull" | "noundef" | "range" | "readnone" | "readonly" | "returned"
        | "writable" | "writeonly"
        // Promises about functions.
        | "allocalign" | "allockind" | "allocptr" | "allocsize" | "memory" | "mustprogress"
        | "nocallback" | "nocreateundeforpoison" | "nodivergencesource" | "nofree" | "norecurse"
        | "noreturn" | "nosync" | "nounwind" | "speculatable" | "willreturn"
        // Advice to the optimizer and the code generator.
        | "alwaysinline" | "cold" | "convergent" | "hot" | "inlinehint" | "minsize" | "noduplicate"
        | "noimplicitfloat" | "noinline" | "nomerge" | "nonlazybind" | "noprofile" | "optdebug"
        | "optforfuzzing" | "optnone" | "optsize" | "skipprofile" | "ssp" | "sspreq" | "sspstrong"
        | "uwtable"
    )
}
