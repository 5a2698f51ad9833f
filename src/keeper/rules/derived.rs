//! Rules for code that a pass adds to serve a labelled instruction.

use rustc_hash::FxHashMap;

use super::Evidence;
use crate::{
    fact::shape::Shape,
    ir::*,
    keeper::{class::Class, labels::Grant, passes::Habit, session::Id},
};

impl Evidence<'_> {
    /// Whether a new instruction may be said to serve another.
    fn may_serve(&self, id: Id, class: Class) -> bool {
        let record = &self.session[id];
        record.is_new && !record.is_exempt && record.class == class
    }
}

/// A replaced instruction may become several, all at its location.
pub(super) fn expansion(e: &mut Evidence<'_>) {
    for &(new, source) in &e.found.new {
        let Some(source) = source.filter(|&source| e.session[source].is_obsolete) else { continue };
        // A select may become a branch, and a switch a comparison.
        let makes_branch =
            e.session[source].class == Class::Pure && e.may_serve(new, Class::Branch);
        if e.may_serve(new, Class::Pure) || makes_branch {
            e.session.grant(source, new, Grant::Derived);
        }
    }
}

/// A new branch serves the computation that it tests.
pub(super) fn condition(e: &mut Evidence<'_>) {
    for &(branch, _) in &e.found.new {
        if !e.may_serve(branch, Class::Branch) {
            continue;
        }
        let mut tested = e.session[branch].inst().operand(0).and_then(Value::as_inst);
        if tested.is_some_and(|inst| inst.opcode() == Opcode::Freeze) {
            tested = tested.and_then(|freeze| freeze.operand(0)?.as_inst());
        }
        if let Some(id) = tested.and_then(|inst| e.session.id_of(*inst))
            && e.session[id].class == Class::Pure
        {
            e.session.grant(id, branch, Grant::Derived);
        }
    }
}

/// How many blocks may lie between a guard and its loop.
const GUARD_REACH: usize = 16;

/// The branches that unrolling and vectorizing put around a loop serve its exit test.
pub(super) fn loop_guard(e: &mut Evidence<'_>) {
    if !e.pass.is(Habit::Unrolls) && !e.pass.is(Habit::Vectorizes) {
        return;
    }
    let mut shapes: FxHashMap<Function<'static>, Option<Shape<'static>>> = FxHashMap::default();
    // Last first: a guard leads to the old loop, or to a new one whose own test leads there.
    for &(guard, _) in e.found.new.iter().rev() {
        if !e.may_serve(guard, Class::Branch) || !e.session[guard].labels.is_empty() {
            continue;
        }
        let from = e.session[guard].inst().block();
        let Some(shape) =
            shapes.entry(from.function()).or_insert_with(|| Shape::of(from.function()))
        else {
            continue;
        };
        let mut reached: Vec<Block<'static>> = vec![from];
        for position in 0..GUARD_REACH {
            let Some(&block) = reached.get(position) else { break };
            let entered =
                shape.innermost(block).filter(|&l| l.header() == block && !shape.contains(l, from));
            if let Some(entered) = entered {
                let tests =
                    shape.latches(entered).into_iter().filter_map(|latch| e.session.id_of(*latch));
                if let Some(test) =
                    tests.into_iter().find(|&test| !e.session[test].labels.is_empty())
                {
                    e.session.grant(test, guard, Grant::Derived);
                    break;
                }
                continue;
            }
            let successors = block.successors();
            if successors.len() == 1
                || block.terminator().is_some_and(|end| e.new_id(*end).is_some())
            {
                for next in successors {
                    if !reached.contains(&next) {
                        reached.push(next);
                    }
                }
            }
        }
    }
}

/// A remainder loop's tests compare with the count that was computed for the unrolled loop. Says
/// whether it found any.
pub(super) fn remainder_guard(e: &mut Evidence<'_>) -> bool {
    let mut found = false;
    for &(guard, _) in e.found.new.iter().filter(|_| e.pass.is(Habit::Unrolls)) {
        if e.may_serve(guard, Class::Branch)
            && e.session[guard].labels.is_empty()
            && let Some(test) = e.session[guard].inst().operand(0).and_then(Value::as_inst)
            && let Some(count) = test
                .operands()
                .filter_map(|operand| e.new_id(operand))
                .find(|&id| e.session[id].opcode == Opcode::And && !e.session[id].labels.is_empty())
        {
            e.session.grant(count, guard, Grant::Derived);
            found = true;
        }
    }
    found
}

/// A new computation serves the labelled instructions that use it. A new load under a load's heir
/// is what is left of that load.
pub(super) fn operand(e: &mut Evidence<'_>) {
    for succession in e.found.successions.iter().filter(|succession| !succession.behind_phi) {
        let Some(heir) =
            e.new_id(succession.heir).filter(|&heir| e.session[heir].class == Class::Pure)
        else {
            continue;
        };
        for operand in e.session[heir].inst().operands() {
            if let Some(load) = e.new_id(operand)
                && e.session[succession.old].class == Class::Load
                && e.may_serve(load, Class::Load)
                && e.session[load].labels.is_empty()
            {
                e.session.grant(succession.old, load, Grant::Direct);
            }
        }
    }
    let kinds = e.session.labels.kinds.iter().filter(|kind| kind.suits_computations).count();
    let lacks_label = |e: &Evidence<'_>, id: Id| {
        e.may_serve(id, Class::Pure) && e.session[id].labels.len() < kinds
    };
    let mut work: Vec<(Id, Id)> = Vec::new();
    for &(new, _) in e.found.new.iter().filter(|new| lacks_label(e, new.0)) {
        let users =
            e.session[new].inst().users().into_iter().filter_map(|user| e.session.id_of(user));
        work.extend(
            users.filter(|&user| !e.session[user].labels.is_empty()).map(|user| (user, new)),
        );
    }
    while let Some((user, new)) = work.pop() {
        let before = e.session[new].labels.len();
        if lacks_label(e, new) {
            e.session.grant(user, new, Grant::Derived);
        }
        if e.session[new].labels.len() > before {
            work.extend(
                e.session[new]
                    .inst()
                    .operands()
                    .filter_map(|operand| e.new_id(operand))
                    .map(|id| (new, id)),
            );
        }
    }
}
