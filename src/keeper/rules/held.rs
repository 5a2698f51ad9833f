//! Rules for variables that move into registers, and for calls that are inlined.

use rustc_hash::FxHashMap;

use super::{Proposals, Rank, Tie, endings::Ending};
use crate::{
    ir::Opcode,
    keeper::{
        diff::{Class, Diff, Id, UNKNOWN},
        profile::*,
    },
};

/// A deleted variable's label goes to the values that it held, and to the variables that it was split
/// into. The writes to it have no effect of their own.
pub(super) fn variable(diff: &Diff, out: &mut Proposals) {
    if !diff.deleted().any(|id| diff[id].class == Class::Variable) {
        return;
    }
    let variable_of = |access: Id| {
        let object = diff.object(access)?;
        let node = &diff[object];
        (node.class == Class::Variable && !node.is_alive && node.replacement.is_none())
            .then_some(object)
    };
    for access in diff.deleted() {
        let Some(variable) = variable_of(access) else { continue };
        let value = match diff[access].class {
            Class::Load => diff[access].replacement,
            Class::Store => diff.operand(access, 0),
            _ => None,
        };
        if diff[access].has_effect {
            out.add(access, Tie::Ends(Ending::NoEffect), UNKNOWN, Rank::None);
        }
        if let Some(value) =
            value.filter(|&id| diff[variable].facts != 0 && diff[id].class != Class::Constant)
        {
            out.add(variable, Tie::Holds, value, Rank::None);
        }
    }
    let rebuilt =
        diff.changes.located.iter().map(|&(new, old)| (variable_of(old), diff.object(new)));
    for (variable, piece) in rebuilt.filter_map(|(variable, piece)| variable.zip(piece)) {
        if diff[variable].facts != 0 && diff.is_new(piece, Class::Variable) {
            out.add(variable, Tie::Does, piece, Rank::Place);
        }
    }
}

fn is_inlined(diff: &Diff, id: Id) -> bool {
    diff.profile.hints(INLINES) && !diff[id].is_alive && diff[id].class == Class::Call
}

/// An argument's label goes to what an inlined call passed for it.
pub(super) fn inlined_argument(diff: &Diff, out: &mut Proposals) {
    for call in diff.deleted().filter(|&id| is_inlined(diff, id)) {
        let parameters = diff.callee(call).and_then(|callee| diff.parameters.get(&callee));
        for &(index, parameter) in parameters.into_iter().flatten() {
            if let Some(actual) =
                diff.operand(call, index as usize).filter(|&id| diff[id].class != Class::Constant)
            {
                out.add(parameter, Tie::Holds, actual, Rank::None);
            }
        }
    }
}

/// The code that takes a call's place serves the call and its callee.
///
/// The inliner must see real locations. But it lays a body out exactly where the call was, so the body
/// is what is new between the call's old neighbours.
pub(super) fn inlined_body(diff: &Diff, out: &mut Proposals) {
    if !diff.profile.hints(INLINES) {
        return;
    }
    let is_neighbour = |&id: &Id| diff[id].is_alive && !diff[id].is_new && diff[id].class.is_inst();
    // A variable may be hoisted to the entry, so it marks no place.
    let is_neighbour = |id: &Id| is_neighbour(id) && diff[*id].class != Class::Variable;
    let end_of = |run: &[Id]| run.last().copied().filter(is_neighbour);
    for layout in diff.layouts() {
        let gaps = layout
            .after
            .split_inclusive(is_neighbour)
            .filter(|run| run.iter().any(|&id| diff[id].is_new));
        let gaps: FxHashMap<Option<Id>, &[Id]> = gaps.map(|run| (end_of(run), run)).collect();
        for run in layout.before.split_inclusive(is_neighbour) {
            let calls: Vec<Id> = run.iter().copied().filter(|&id| is_inlined(diff, id)).collect();
            if !calls.is_empty() {
                let body = gaps.get(&end_of(run)).copied().unwrap_or_default();
                let callees: Vec<Id> = calls.iter().filter_map(|&call| diff.callee(call)).collect();
                [&calls, &callees]
                    .into_iter()
                    .for_each(|sources| expand(diff, sources, &calls, body, out));
            }
        }
    }
}

fn expand(diff: &Diff, sources: &[Id], calls: &[Id], gap: &[Id], out: &mut Proposals) {
    let is_code = |&id: &Id| {
        let node = &diff[id];
        node.is_new
            && (node.class.is_work() || node.class.is_computation())
            && node.opcode != Opcode::Phi
    };
    let (Some(&first), mut body) =
        (sources.first(), gap.iter().copied().filter(is_code).peekable())
    else {
        return;
    };
    if body.peek().is_none() {
        sources
            .iter()
            .for_each(|&source| out.add(source, Tie::Ends(Ending::NoEffect), UNKNOWN, Rank::None));
    } else if sources.iter().any(|&source| diff[source].facts != diff[first].facts) {
        // Nothing shows where one body ends and the next starts.
        sources.iter().for_each(|&source| out.add(source, Tie::Does, UNKNOWN, Rank::None));
    } else if diff[first].facts != 0 {
        sources[1..].iter().for_each(|&source| out.add(source, Tie::Forwards, first, Rank::None));
        for part in body {
            // The copy of a `byval` argument is the call's own work.
            let is_copy = diff[part].class == Class::Bulk
                && diff.object(part).is_some_and(|to| diff.is_new(to, Class::Variable))
                && diff.operand(part, 1).is_some_and(|from| {
                    calls.iter().any(|&call| diff.operands(call).contains(&from))
                });
            out.add(first, if is_copy { Tie::Serves } else { Tie::Expands }, part, Rank::None);
        }
    }
}
