//! Rules that find the instruction which does what a labelled one did.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::Evidence;
use crate::{
    fact::holder::LOOP_ID,
    ffi::*,
    ir::*,
    keeper::{
        class::Class,
        labels::Grant,
        passes::Habit,
        session::{Anchor, Id, Session},
    },
};

/// What takes over all uses of an instruction takes its label.
pub(super) fn replacement(e: &mut Evidence<'_>) {
    for succession in &e.found.successions {
        let (old, s) = (succession.old, &mut *e.session);
        let Some(heir) = s.id_of(succession.heir) else {
            // It is an argument.
            s.labels.grant_untracked(succession.heir, &s[old].labels, Grant::Forwarded);
            s[old].merged = true;
            continue;
        };
        if succession.behind_phi {
            // phi(op a, op b) became op phi(a, b).
            if s[heir].is_new && s[old].opcode == s[heir].opcode {
                s.grant(old, heir, Grant::Direct);
            }
            continue;
        }
        s[old].heir = Some(heir);
        if !s[heir].is_new && !s[heir].labels.is_empty() && s[heir].opcode == s[old].opcode {
            s.restore(heir);
        }
        if s[old].labels.is_empty() {
            // Casts, selects and phis often only serve others, and so may what replaces them.
            let only_serves =
                s[old].opcode.is_cast() || matches!(s[old].opcode, Opcode::Select | Opcode::Phi);
            s[heir].is_exempt |= !only_serves;
        } else if s[old].class.can_become(s[heir].class) {
            s.grant(old, heir, Grant::Direct);
        } else if s[heir].is_new && s[heir].class == Class::Pure && !e.pass.is(Habit::Inlines) {
            // A phi that joins a variable's values is no part of the load that read the variable.
            let joins_variable =
                s[heir].opcode == Opcode::Phi && e.pass.is(Habit::PromotesVariables);
            s.grant(old, heir, if joins_variable { Grant::Forwarded } else { Grant::Direct });
            s[old].merged = true;
        } else {
            s.grant(old, heir, Grant::Forwarded);
            s[old].merged = true;
        }
    }
}

/// A load that moves out to the callers keeps its label, not the call's whose location it gets.
pub(super) fn promoted_argument(e: &mut Evidence<'_>, spans: &[Span]) {
    if !e.pass.is(Habit::PromotesArguments) {
        return;
    }
    let bases: FxHashMap<Id, Anchor> = spans.iter().map(|span| (span.id, span.base)).collect();
    for succession in &e.found.successions {
        let Some(argument) = succession.heir.as_argument() else { continue };
        let calls = argument.function().uses().into_iter().filter_map(|slot| slot.inst.as_call());
        for actual in calls.filter_map(|call| call.operand(argument.index())) {
            // A loaded pointer may have been promoted in turn, which moves a whole chain of loads.
            let mut pair = e.new_id(actual).map(|new| (succession.old, new));
            while let Some((old, new)) = pair
                && [old, new].iter().all(|&id| e.session[id].class == Class::Load)
            {
                e.session.grant(old, new, Grant::Direct);
                pair = match (bases.get(&old), Span::of(e.session, new).map(|span| span.base)) {
                    (Some(&Anchor::Tracked(old)), Some(Anchor::Tracked(new)))
                        if !e.session[old].alive && e.session[new].is_new =>
                    {
                        Some((old, new))
                    }
                    _ => None,
                };
            }
        }
    }
}

fn is_vector_form(new: Inst<'static>, old: Inst<'static>) -> bool {
    let is_vector = |inst: Inst<'_>| matches!(inst.ty().kind(), TypeKind::Vector { .. });
    let closes_loop = Metadata::attached(*new, LOOP_ID).is_some();
    closes_loop || (is_vector(new) && !is_vector(old))
}

/// A new instruction with another's location stands for it, if it is of a fitting kind and the
/// other is gone or is being vectorized.
pub(super) fn location(e: &mut Evidence<'_>) {
    for &(new, source) in &e.found.new {
        let s = &mut *e.session;
        let Some(source) = source else { continue };
        let is_alike = s[source].opcode == s[new].opcode && s[source].class == s[new].class;
        let fits = s[source].class.can_become(s[new].class) && s[new].class != Class::Other;
        let stands_for = if e.pass.is(Habit::PromotesArguments) {
            is_alike
        } else {
            is_alike || (fits && (s[source].is_obsolete || s[new].class == Class::Block))
        };
        if s[source].labels.is_empty() {
            s[new].is_exempt |= is_alike;
        } else if stands_for && !matches!(s[new].class, Class::Pure | Class::Branch) {
            s.grant(source, new, Grant::Direct);
        } else if stands_for && !s[new].is_exempt {
            // Beside an instruction that is still there, only its vector form does the same work.
            let is_guard = s[new].class == Class::Branch && e.pass.is(Habit::Unrolls);
            let is_step = !is_alike && s[source].heir.is_some_and(|heir| heir != new);
            let is_same = (s[source].is_obsolete && !is_guard && !is_step)
                || (s[source].alive && is_vector_form(s[new].inst(), s[source].inst()));
            s.grant(source, new, if is_same { Grant::Direct } else { Grant::Derived });
        }
    }
}

/// The bytes that an access touches, from a base address.
pub(crate) struct Span {
    id: Id,
    base: Anchor,
    bytes: std::ops::Range<i64>,
}

impl Span {
    fn of(session: &Session, id: Id) -> Option<Self> {
        let inst = session[id].inst();
        let module = || inst.function().module();
        let (pointer, size) = match session[id].class {
            Class::Load => (inst.operand(0)?, module().size_of(inst.ty())?.into()),
            Class::Store => (inst.operand(1)?, module().size_of(inst.operand(0)?.ty())?.into()),
            Class::Block if inst.is_memory_intrinsic() => {
                (inst.operand(0)?, inst.operand(2)?.as_uint()?)
            }
            _ => return None,
        };
        let (base, start) = pointer.base_and_offset(module());
        Some(Self {
            id,
            base: session.anchor(base),
            bytes: start..start.checked_add(size.try_into().ok()?)?,
        })
    }

    pub(super) fn of_labelled(session: &Session, id: Id) -> Option<Self> {
        (!session[id].labels.is_empty()).then(|| Self::of(session, id))?
    }
}

/// A new access takes the labels of the deleted accesses whose bytes it covers.
pub(super) fn covering_access(e: &mut Evidence<'_>, spans: &[Span]) {
    let s = &mut *e.session;
    let mut by_place: FxHashMap<(Anchor, usize), Vec<&Span>> = FxHashMap::default();
    for span in spans.iter().filter(|span| !s[span.id].alive) {
        by_place.entry((s.current(span.base), s[span.id].block_address())).or_default().push(span);
    }
    by_place.values_mut().for_each(|spans| spans.sort_by_key(|span| span.bytes.start));
    for &(new, _) in e.found.new.iter().filter(|_| !by_place.is_empty()) {
        let Some(wide) = Span::of(s, new) else { continue };
        let Some(narrow) = by_place.get(&(wide.base, s[new].block_address())) else { continue };
        let from = narrow.partition_point(|span| span.bytes.start < wide.bytes.start);
        for span in narrow[from..].iter().take_while(|span| span.bytes.start < wide.bytes.end) {
            if (s[span.id].class == Class::Load) == (s[new].class == Class::Load)
                && span.bytes.end <= wide.bytes.end
            {
                s.grant(span.id, new, Grant::Direct);
            }
        }
    }
}

/// A new or hoisted access takes the labels of deleted ones at its address, a call those of calls
/// to its callee, and a branch that of the branch which ended its block.
pub(super) fn same_place(e: &mut Evidence<'_>) {
    let mut dead: FxHashMap<(Anchor, Class), SmallVec<[Id; 2]>> = FxHashMap::default();
    for &(id, anchor) in &e.found.deaths {
        if let Some(anchor) = anchor {
            dead.entry((e.session.current(anchor), e.session[id].class)).or_default().push(id);
        }
    }
    if dead.is_empty() || e.pass.is(Habit::Inlines) {
        return;
    }
    let hoisted = e.found.hoisted.iter().copied().filter(|_| e.pass.is(Habit::SimplifiesCfg));
    for id in e.found.new.iter().map(|new| new.0).chain(hoisted) {
        let record = &e.session[id];
        let (class, is_labelled) = (record.class, !record.labels.is_empty());
        let place = match class {
            _ if record.is_exempt => continue,
            Class::Load | Class::Store => record.inst().address(),
            Class::Call => record.inst().as_call().map(Call::callee),
            Class::Branch if record.is_new => Some(*record.inst().block()),
            _ => continue,
        };
        let Some(place) = place else { continue };
        // Accesses that were merged or speculated now reach their addresses through a phi or select.
        let joins =
            place.as_inst().filter(|inst| matches!(inst.opcode(), Opcode::Phi | Opcode::Select));
        let mut places: SmallVec<[Value<'static>; 4]> =
            joins.into_iter().flat_map(Inst::operands).collect();
        places.retain(|_| e.new_id(place).is_some() || e.session.interest != PW_INTEREST_ALL);
        places.insert(0, place);
        let s = &mut *e.session;
        for place in places {
            // Each label costs a merge, so one address with many accesses must not take them all.
            for &old in dead.get(&(s.anchor(place), class)).into_iter().flatten().take(16) {
                if !(is_labelled && (s[old].passed_on || s[old].merged)) {
                    s.grant(old, id, Grant::Direct);
                }
            }
        }
    }
}

/// The vectorizer makes one wide access of a group with interleaved addresses, and gives it the
/// location of one member only.
pub(super) fn interleaved(e: &mut Evidence<'_>) {
    if !e.pass.is(Habit::Vectorizes) {
        return;
    }
    let is_shuffle = |value: Value<'_>| {
        value.as_inst().is_some_and(|inst| inst.opcode() == Opcode::ShuffleVector)
    };
    let own: FxHashSet<Id> = e
        .found
        .new
        .iter()
        .filter_map(|new| new.1.filter(|&source| e.session[source].class == e.session[new.0].class))
        .collect();
    for &(wide, source) in &e.found.new {
        let s = &mut *e.session;
        let Some(source) =
            source.filter(|&source| s[source].alive && s[source].class == s[wide].class)
        else {
            continue;
        };
        let is_group = match s[wide].class {
            Class::Load => s[wide].inst().users().into_iter().all(is_shuffle),
            Class::Store => s[wide].inst().operand(0).is_some_and(is_shuffle),
            _ => false,
        };
        let object = |inst: Inst<'static>| inst.address().map(Value::underlying_object);
        let leader = s[source].inst();
        for member in leader.block().insts().filter(|_| is_group) {
            // A member that has no vector access of its own must be part of a group's.
            if let Some(id) = s.id_of(*member).filter(|id| !own.contains(id))
                && member.opcode() == leader.opcode()
                && object(member) == object(leader)
            {
                s.grant(id, wide, Grant::Direct);
            }
        }
    }
}
