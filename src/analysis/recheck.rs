//! Decides, without verifying the whole function, that an edited instruction is fit for analyses.
//!
//! The edits have checked its types already, so what is left is its place and the dominance of its
//! operands. The answer "no" only sends the function to LLVM's verifier, which also sees every
//! edited function when the scope closes.

use rustc_hash::FxHashMap;

use crate::ir::*;

/// `dominates` says whether the operand with a given number dominates its use in `inst`.
pub(super) fn is_fit(inst: Inst<'_>, dominates: impl Fn(u32) -> bool) -> bool {
    let is_in_place = match inst.as_phi() {
        Some(phi) => {
            inst.previous().is_none_or(|other| other.as_phi().is_some()) && is_complete(phi)
        }
        None => inst.next().is_none_or(|other| other.as_phi().is_none() && !other.is_eh_pad()),
    };
    let is_available = |(operand, index): (Value<'_>, u32)| {
        !operand.ty().is_token_or_metadata() && (operand.as_inst().is_none() || dominates(index))
    };
    is_in_place && has_only_type_rules(inst) && inst.operands().zip(0..).all(is_available)
}

/// Whether the phi has one value for each edge into its block, and one for each predecessor.
fn is_complete<'ir>(phi: Phi<'ir>) -> bool {
    let mut edges: FxHashMap<Block<'ir>, (Value<'ir>, isize)> = FxHashMap::default();
    let values_agree = phi.each_incoming().all(|(value, from)| {
        let edge = edges.entry(from).or_insert((value, 0));
        edge.1 += 1;
        edge.0 == value
    });
    let is_listed = |from: Block<'ir>| edges.get_mut(&from).map(|edge| edge.1 -= 1).is_some();
    values_agree
        && phi.block().predecessors().into_iter().all(is_listed)
        && !edges.is_empty()
        && edges.values().all(|edge| edge.1 == 0)
}

/// Whether the builder's type checks cover all rules for this instruction that an analysis relies on.
fn has_only_type_rules(inst: Inst<'_>) -> bool {
    use Opcode::*;
    if let Some(gep) = inst.as_gep() {
        return inst.function().module().size_of(gep.source_type()).is_some();
    }
    match inst.opcode() {
        Load | Store => !inst.is_atomic(),
        AtomicRmw => {
            matches!(inst.ty().int_bits(), Some(8 | 16 | 32 | 64))
                && !inst.operation_name().starts_with('f')
                && inst.atomicity().is_some_and(|it| it.ordering != Ordering::Unordered)
        }
        // The verifier limits the range of most `immarg` operands.
        Call => {
            let callee = inst.as_call().and_then(|call| call.called_function());
            let is_unlimited = |(operand, index): (Value<'_>, u32)| {
                operand.ty().int_bits() == Some(1)
                    || callee.is_none_or(|f| !f.takes_immediate(index))
            };
            !inst.ty().is_token_or_metadata() && inst.operands().zip(0..).all(is_unlimited)
        }
        Alloca | FNeg | Freeze | ICmp | FCmp | Select | Phi | Br | Switch | Ret
        | ExtractElement | InsertElement | ShuffleVector | ExtractValue | InsertValue => true,
        other => other.is_binary() || other.is_cast(),
    }
}
