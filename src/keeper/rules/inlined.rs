//! Rule `inlined body`: the code that takes a call's place serves that call.
//!
//! The inliner sees no carriers. But it lays a body out exactly where the call was, so the body is
//! what is new between the call's old neighbours.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Evidence;
use crate::{
    fact::record::Status,
    ir::*,
    keeper::{
        class::Class,
        labels::{Attachments, Grant},
        session::{Anchor, Id, Session},
    },
};

#[derive(Default)]
pub(super) struct Gaps {
    /// The instructions of each function that has a labelled call, in their order before the pass.
    orders: Vec<(FunctionId, Vec<Id>)>,
    /// What those calls pass `byval`. Copying it is the call's own work.
    copied: FxHashSet<Anchor>,
}

impl Gaps {
    pub fn note(&mut self, session: &Session, members: impl Iterator<Item = Id> + Clone) {
        let is_labelled_call = |&id: &Id| {
            let mut kinds = session[id].labels.iter().map(|label| session.labels.kind(label.0));
            session[id].class == Class::Call && kinds.any(|kind| kind.suits_computations)
        };
        if let Some(call) = members.clone().find(is_labelled_call) {
            self.orders.push((session[call].inst().function().id(), members.clone().collect()));
        }
        for call in members.filter(is_labelled_call).filter_map(|id| session[id].inst().as_call()) {
            for (argument, index) in call.arguments().into_iter().zip(0..) {
                if argument.ty().is_pointer()
                    && call.attribute(AttributePlace::Parameter(index), "byval").is_some()
                {
                    self.copied.insert(session.anchor(argument));
                }
            }
        }
    }
}

/// The labels that all of these deleted instructions' calls have.
fn shared_labels(session: &Session, deleted: &[Id]) -> Attachments {
    let mut calls = deleted.iter().map(|&id| &session[id]).filter(|old| old.class == Class::Call);
    let mut labels = calls.next().map(|first| first.labels.clone()).unwrap_or_default();
    // A label of the call's value has gone to the result. Transient state cannot say "derived".
    labels.retain(|&mut (kind, node)| {
        calls.clone().all(|call| call.labels.contains(&(kind, node)))
            && session.labels.status(kind, node) != Some(Status::Value)
            && !session.labels.kind(kind).is_transient()
    });
    labels
}

pub(super) fn body(e: &mut Evidence<'_>, gaps: &Gaps, module: Module<'static>) {
    let s = &mut *e.session;
    for (function, order) in &gaps.orders {
        // By the old instruction after the gap.
        let mut labels: FxHashMap<Option<Id>, Attachments> = FxHashMap::default();
        for run in order.split_inclusive(|&id| s[id].alive) {
            let next = run.last().copied().filter(|&id| s[id].alive);
            let shared = shared_labels(s, &run[..run.len() - usize::from(next.is_some())]);
            labels.extend((!shared.is_empty()).then_some((next, shared)));
        }
        let Some(function) = function.get(module).filter(|_| !labels.is_empty()) else { continue };
        let mut current = labels.get(&None);
        for inst in function.insts().rev() {
            let Some(id) = s.id_of(*inst) else { continue };
            if !s[id].is_new {
                current = labels.get(&Some(id));
                continue;
            }
            let is_copy = s[id].class == Class::Block
                && inst.operand(1).is_some_and(|source| gaps.copied.contains(&s.anchor(source)));
            for &(kind, node) in current.into_iter().flatten() {
                // Nothing would tell a foreign label on an access from the access's own.
                let suits = match s[id].class {
                    Class::Other => false,
                    Class::Pure | Class::Branch => s[id].opcode != Opcode::Phi,
                    Class::Block if is_copy => true,
                    _ => !s.labels.kind(kind).is_foreign,
                };
                if suits && s.attachment(id, kind).is_none() {
                    s.grant_all(id, &[(kind, node)], Grant::Derived);
                }
            }
        }
    }
}
