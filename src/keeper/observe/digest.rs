//! Lists a function's blocks and instructions, each with a digest that shows whether it has changed.

use crate::{ffi::*, ir::*, keeper::diff::Focus};

/// The lowest bits of a digest.
pub(super) const HAS_METADATA: u64 = 1;
pub(super) const IS_BLOCK: u64 = 2;
/// Only with [`Focus::Carriers`]: it loads, stores or calls a symbol with local linkage.
pub(super) const USES_LOCAL_SYMBOL: u64 = 4;

/// One block or instruction.
pub(super) struct Seen {
    pub value: Value<'static>,
    /// The exclusive or of those bits, the address of its location and a hash of its operands.
    pub digest: u64,
}

impl Seen {
    #[inline]
    pub fn is(&self, bit: u64) -> bool {
        self.digest & bit != 0
    }
}

/// Fills `seen` in the function's order. Debug intrinsics are never listed.
pub(super) fn scan(function: Function<'static>, focus: Focus, seen: &mut Vec<Seen>) {
    seen.clear();
    match focus {
        Focus::All => list(function, true, seen, |inst| Some(marks(inst) ^ hash(inst.operands()))),
        Focus::Control => list(function, true, seen, control_digest),
        Focus::Carriers => list(function, false, seen, carrier_digest),
    }
}

#[inline(always)]
fn list(
    function: Function<'static>,
    every_block: bool,
    seen: &mut Vec<Seen>,
    digest: impl Fn(Inst<'static>) -> Option<u64>,
) {
    for block in function.each_block() {
        if every_block || seen.is_empty() {
            seen.push(Seen { value: *block, digest: IS_BLOCK });
        }
        for inst in block.each_inst() {
            if let Some(digest) = digest(inst)
                && !(inst.calls_intrinsic() && inst.is_debug_intrinsic())
            {
                seen.push(Seen { value: *inst, digest });
            }
        }
    }
}

#[inline(always)]
fn hash<'ir>(values: impl Iterator<Item = Value<'ir>>) -> u64 {
    let mix = |hash: u64, value: Value<'ir>| {
        (hash.rotate_right(29) ^ value.raw().addr() as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15)
    };
    values.fold(0, mix) << 3
}

#[inline(always)]
fn marks(inst: Inst<'_>) -> u64 {
    inst.raw_location().addr() as u64 ^ (u64::from(inst.has_attachments()) * HAS_METADATA)
}

/// Lists terminators with a hash of their successors, and phis, calls and effects.
#[inline(always)]
fn control_digest(inst: Inst<'_>) -> Option<u64> {
    use Opcode::*;
    match inst.opcode() {
        opcode if opcode.is_terminator() => {
            Some(hash(inst.operands().filter(|operand| operand.as_block().is_some())))
        }
        Phi | Call | Store => Some(0),
        opcode if opcode.only_computes() => None,
        _ => inst.writes_memory().then_some(0),
    }
}

/// Lists each instruction that has metadata, or whose location may be the keeper's.
#[inline(always)]
fn carrier_digest(inst: Inst<'_>) -> Option<u64> {
    if inst.has_attachments() {
        return Some(marks(inst) ^ (u64::from(uses_local_symbol(inst)) * USES_LOCAL_SYMBOL));
    }
    // SAFETY: it is a location.
    (!unsafe { pw_location_is_ordinary(inst.location_node()?.raw()) }).then(|| marks(inst))
}

#[inline]
fn uses_local_symbol(inst: Inst<'_>) -> bool {
    let target = match inst.opcode() {
        Opcode::Load | Opcode::Store => inst.address(),
        _ => inst.as_call().map(Call::callee),
    };
    // SAFETY: the operands of a live value are live.
    let base = target.map(|it| unsafe { Value::from_raw(pw_strip_inbounds_offsets(it.raw())) });
    base.and_then(Value::as_symbol).is_some_and(|symbol| symbol.linkage().is_local())
}
