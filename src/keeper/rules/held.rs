//! Rules that give a variable's or argument's label to the values that it held.

use super::Evidence;
use crate::{
    fact::record::{Entry, Place},
    ir::*,
    keeper::{
        class::Class,
        labels::{Attachments, Grant},
        session::{Id, Session},
    },
};

/// Labels for a value, should a pass delete the instruction `of`.
pub(crate) struct Bequest {
    of: Id,
    to: WeakValue,
    labels: Attachments,
}

/// Rule `variable`: what was stored in a variable, or stands for a load from it, once it is promoted.
pub(super) fn note_variable(session: &Session, id: Id, bequests: &mut Vec<Bequest>) {
    if session[id].opcode != Opcode::Alloca || session[id].labels.is_empty() {
        return;
    }
    let mut pointers: Vec<Inst<'static>> = vec![session[id].inst()];
    while let Some(pointer) = pointers.pop() {
        for Operand { inst, index } in pointer.uses() {
            let value = match (inst.opcode(), index) {
                (Opcode::Load, _) => Some(*inst),
                (Opcode::Store, 1) => inst.operand(0),
                (Opcode::GetElementPtr, 0) => {
                    pointers.push(inst);
                    None
                }
                _ => None,
            };
            let bequest = |value| Bequest {
                of: id,
                to: WeakValue::new(value),
                labels: session[id].labels.clone(),
            };
            bequests.extend(value.map(bequest));
        }
    }
}

/// Rule `inlined argument`: what a call passed for a labelled argument, once it is inlined.
pub(super) fn note_arguments(session: &Session, id: Id, bequests: &mut Vec<Bequest>) {
    let call = (session[id].class == Class::Call).then(|| session[id].inst().as_call()).flatten();
    let Some((call, callee)) = call.and_then(|call| Some((call, call.called_function()?))) else {
        return;
    };
    for (kind, node) in session.labels.on(callee.into()) {
        for entry in session.labels.entries(kind, node) {
            if let Place::Argument(index) = entry.place
                && let Some(&actual) = call.arguments().get(index as usize)
            {
                let node = session.labels.writer.node(&[Entry { place: Place::Whole, ..entry }]);
                let labels = node.map(|node| (kind, node)).into_iter().collect();
                bequests.push(Bequest { of: id, to: WeakValue::new(actual), labels });
            }
        }
    }
}

pub(super) fn bequeath(e: &mut Evidence<'_>, bequests: Vec<Bequest>, module: Module<'static>) {
    let s = &mut *e.session;
    for Bequest { of, to, labels } in bequests {
        let Some(value) =
            to.get(module).filter(|value| !s[of].alive && value.parent_function().is_some())
        else {
            continue;
        };
        s[of].passed_on |= s[of].opcode == Opcode::Alloca;
        match s.id_of(value) {
            Some(id) => _ = s.grant_all(id, &labels, Grant::Held),
            None => s.labels.grant_untracked(value, &labels, Grant::Held),
        }
    }
}
