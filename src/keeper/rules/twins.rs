//! The rule for a function that is merged into an equal one.

use rustc_hash::FxHashMap;

use super::{Proposals, Rank, Tie};
use crate::keeper::diff::{Class, Diff, Id};

/// Each instruction of the survivor does the work of the one in its place in the other function.
pub(super) fn merged_function(diff: &Diff, out: &mut Proposals) {
    for &(gone, survivor) in &diff.changes.merged_functions {
        let [gone, survivor] = [gone, survivor].map(|body| &diff.layouts[body as usize].after);
        let pairs = || gone.iter().copied().zip(survivor.iter().copied());
        let twins: FxHashMap<Id, Id> = pairs().collect();
        // Equal functions may still list their blocks in different orders.
        let is_twin = |(old, new): (Id, Id)| {
            let operands = diff.operands(old).iter().zip(diff.operands(new));
            diff[old].opcode == diff[new].opcode
                && operands.into_iter().all(|(old, new)| twins.get(old).is_none_or(|it| it == new))
        };
        if gone.len() == survivor.len() && pairs().all(is_twin) {
            let insts = pairs().filter(|pair| diff[pair.0].class != Class::Block);
            insts.for_each(|(old, new)| out.add(old, Tie::Does, new, Rank::Certain));
        }
    }
}
