//! Rules for code that a pass adds to serve a labelled instruction. Without tracers, a copy of
//! unlabelled code cannot be told from such code, so they apply only to passes that see those.

use smallvec::SmallVec;

use super::{Proposals, Rank, Tie};
use crate::{
    ir::Opcode,
    keeper::{
        diff::{Class, Diff, Id},
        profile::*,
    },
};

fn new_branches(diff: &Diff) -> impl Iterator<Item = Id> {
    diff.created()
        .filter(|&id| diff[id].class == Class::Branch && diff.profile.promises(IGNORES_LOCATIONS))
}

/// A new branch serves the computation that it tests.
pub(super) fn condition(diff: &Diff, out: &mut Proposals) {
    for branch in new_branches(diff) {
        let unfrozen =
            |id: Id| if diff[id].opcode == Opcode::Freeze { diff.operand(id, 0) } else { Some(id) };
        if let Some(tested) = diff.operand(branch, 0).and_then(unfrozen)
            && diff[tested].class == Class::Pure
        {
            out.add(tested, Tie::Serves, branch, Rank::Use);
        }
    }
}

/// The branches that unrolling and vectorizing put around a loop serve its exit test.
pub(super) fn loop_guard(diff: &Diff, out: &mut Proposals) {
    if !diff.profile.hints(UNROLLS.and(VECTORIZES)) {
        return;
    }
    let blocks = diff.blocks();
    let terminator = |block: Id| blocks.get(&block).and_then(|insts| insts.last().copied());
    for guard in new_branches(diff) {
        if let Some(latch) = next_latch(diff, diff[guard].parent, terminator) {
            out.add(latch, Tie::Serves, guard, Rank::Use);
        }
        // A remainder's tests compare with the count that was computed for the unrolled loop.
        let compared = diff.operand(guard, 0).map_or(&[][..], |test| diff.operands(test));
        for &count in
            compared.iter().filter(|&&id| diff[id].is_new && diff[id].opcode == Opcode::And)
        {
            out.add(count, Tie::Serves, guard, Rank::None);
        }
    }
}

/// The latch of the nearest loop that starts after `start`.
fn next_latch(diff: &Diff, start: Id, terminator: impl Fn(Id) -> Option<Id>) -> Option<Id> {
    /// How many blocks may lie between a guard and the end of its loop.
    const REACH: usize = 48;
    // Each block that was reached, with the position of the one before it.
    let mut reached: SmallVec<[(Id, usize); 16]> = smallvec::smallvec![(start, 0)];
    for position in 0..REACH {
        let end = terminator(reached.get(position)?.0)?;
        for next in diff.successors(end).take(REACH) {
            let mut path = std::iter::successors(Some(position), |&at| Some(reached[at].1))
                .take_while(|&at| at > 0);
            if diff[end].class == Class::Branch && path.any(|at| reached[at].0 == next) {
                return Some(end);
            }
            if reached.iter().all(|each| each.0 != next) {
                reached.push((next, position));
            }
        }
    }
    None
}

/// A new computation serves the instructions that use it.
pub(super) fn serving_operand(diff: &Diff, out: &mut Proposals) {
    for user in diff.created_or_rewired().filter(|_| diff.profile.promises(IGNORES_LOCATIONS)) {
        for &operand in diff.operands(user).iter().filter(|&&id| diff.is_new(id, Class::Pure)) {
            out.add(user, Tie::Serves, operand, Rank::None);
        }
    }
}
