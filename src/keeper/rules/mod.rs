//! The rules that say where a label belongs after a pass. Each is a function with the name that
//! `docs/keeper.md` gives it. `stay` and `copy` need no more than the scan in `session.rs`.

mod derived;
mod direct;
mod held;
mod inlined;

pub(super) use direct::Span;
pub(super) use held::Bequest;

use super::{
    class::Class,
    passes::{Habit, Pass},
    session::{Findings, Id, Session},
};
use crate::ir::*;

/// What was noted before a pass, for rules that need more than its traces.
#[derive(Default)]
pub(super) struct Notes {
    spans: Vec<Span>,
    bequests: Vec<Bequest>,
    gaps: inlined::Gaps,
}

impl Notes {
    pub fn take(&mut self, session: &Session, pass: &Pass, members: &[Id]) {
        let alive = members.iter().copied().filter(|&id| session[id].alive);
        match pass.habit() {
            Some(Habit::CombinesAccesses) => {
                self.spans.extend(alive.filter_map(|id| Span::of_labelled(session, id)))
            }
            Some(Habit::PromotesArguments) => {
                let loads = alive.filter(|&id| session[id].class == Class::Load);
                self.spans.extend(loads.filter_map(|id| Span::of_labelled(session, id)))
            }
            Some(Habit::PromotesVariables) => {
                alive.for_each(|id| held::note_variable(session, id, &mut self.bequests))
            }
            Some(Habit::Inlines) => {
                self.gaps.note(session, alive.clone());
                alive.for_each(|id| held::note_arguments(session, id, &mut self.bequests))
            }
            _ => {}
        }
    }
}

/// What the rules work on.
struct Evidence<'a> {
    session: &'a mut Session,
    found: &'a Findings,
    pass: &'a Pass,
}

impl Evidence<'_> {
    /// The record of an instruction that the pass has made.
    fn new_id(&self, value: Value<'static>) -> Option<Id> {
        self.session.id_of(value).filter(|&id| self.session[id].is_new)
    }
}

/// Runs all rules, strongest evidence first.
pub(super) fn apply(
    session: &mut Session,
    found: &Findings,
    notes: Notes,
    pass: &Pass,
    module: Module<'static>,
) {
    let e = &mut Evidence { session, found, pass };
    direct::replacement(e);
    direct::promoted_argument(e, &notes.spans);
    direct::location(e);
    if pass.is(Habit::CombinesAccesses) {
        direct::covering_access(e, &notes.spans);
    }
    direct::same_place(e);
    direct::interleaved(e);
    held::bequeath(e, notes.bequests, module);
    inlined::body(e, &notes.gaps, module);
    // Without carriers, a copy of unlabelled code cannot be told from code that serves a label.
    if pass.habit().is_some_and(Habit::needs_carriers) {
        derived::expansion(e);
        derived::condition(e);
        derived::loop_guard(e);
        derived::operand(e);
        if derived::remainder_guard(e) {
            derived::operand(e);
        }
    }
}
