//! Gathers a diff from the value handles' events and from scans.

use rustc_hash::FxHashSet;

use super::{LastSeen, Locations, Observer};
use crate::{
    ffi::*,
    ir::*,
    keeper::{
        diff::{CONSTANT, Changes, Class, Focus, Id, Node, UNKNOWN},
        labels::Labels,
        profile::*,
    },
};

/// What a pass has deleted or replaced.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::keeper) enum Heard {
    Nothing,
    OfOtherCode,
    OfFacts,
}

impl Observer {
    /// Takes in what the value handles have seen. Nothing may follow a value between a pass and this.
    pub fn listen(&mut self, labels: &Labels) -> Heard {
        // SAFETY: the events are used only here.
        let events: &[PwEvent] = unsafe { self.watch.events() };
        let mut heard = Heard::Nothing;
        let mut unnumbered: Vec<(Id, LLVMValueRef)> = Vec::new();
        for event in events {
            let (id, node) = (event.number, &self.diff.nodes[event.number as usize]);
            if !node.is_alive {
                continue;
            }
            heard = heard.max(if node.facts != 0 && !node.is_derived {
                Heard::OfFacts
            } else {
                Heard::OfOtherCode
            });
            match event.happening {
                PW_DELETED => {
                    let changes = &mut self.diff.changes;
                    changes.has_new_cfg |=
                        node.class == Class::Block || node.opcode.is_terminator();
                    changes.deleted.extend(node.class.is_inst().then_some(id));
                    let address = self.forget(id);
                    self.freed.extend(address);
                }
                _ if node.class == Class::Constant => {}
                PW_REPLACED_BY_CONSTANT => self.replace(id, CONSTANT),
                // Events come in order, so the address had this number then.
                _ => match self.ids.get(&event.replacement) {
                    Some(&new) if self.diff[new].class != Class::Constant => self.replace(id, new),
                    _ if event.replacement_now.is_null() => {}
                    _ => unnumbered.push((id, event.replacement_now)),
                },
            }
        }
        for (old, raw) in unnumbered {
            // SAFETY: the shim reports only replacements that are alive.
            let value: Value<'static> = unsafe { Value::from_raw(raw) };
            let new = if value.as_constant().is_some() { CONSTANT } else { self.number(raw) };
            self.replace(old, new);
        }
        while let Some(id) = self.hidden.pop() {
            if self.diff[id].is_alive {
                self.restore(id, labels);
            }
        }
        heard
    }

    fn replace(&mut self, old: Id, new: Id) {
        let node = &mut self.diff[old];
        if node.replacement.replace(new).is_none() && node.class.is_inst() {
            self.diff.changes.replaced.push(old);
        }
    }

    /// The number of a live value.
    #[inline]
    pub(super) fn number(&mut self, raw: LLVMValueRef) -> Id {
        self.ids.get(&raw).copied().unwrap_or_else(|| self.add(raw))
    }

    pub(super) fn add(&mut self, raw: LLVMValueRef) -> Id {
        let id = self.diff.nodes.len() as Id;
        // SAFETY: callers pass only live values.
        let node = self.watch.add(unsafe { Value::from_raw(raw) }, id);
        self.ids.insert(raw, id);
        self.push(node, raw)
    }

    pub(super) fn push(&mut self, node: Node, raw: LLVMValueRef) -> Id {
        self.diff.nodes.push(node);
        self.values.push(raw);
        self.last_seen.push(LastSeen::default());
        self.locations.push(Locations::NONE);
        self.diff.nodes.len() as Id - 1
    }

    /// Follows each body that a pass has moved into a new function.
    pub fn follow_bodies(&mut self) {
        for body in 0..self.bodies.len() as u32 {
            let mut order = self.diff.layouts[body as usize].after.iter();
            if self.function(body).is_none()
                && let Some(&part) = order.find(|&&id| self.diff[id].is_alive)
                && let Some(function) = self.values.get(part).parent_function()
                && self.number_of(function).is_none()
            {
                self.numbers.insert(function, body);
                self.bodies[body as usize].function = function.id();
            }
        }
    }

    /// Starts to watch a function, all of whose code the running pass has made.
    pub fn enter_new(&mut self, function: Function<'static>, focus: Focus) -> u32 {
        self.add_body(function, focus)
    }

    /// Completes the diff, with these functions and all in which a handle has seen something.
    pub fn observe(&mut self, mut bodies: Vec<u32>, profile: Profile, labels: &mut Labels) {
        let changes = &self.diff.changes;
        if bodies.len() < self.bodies.len() {
            let disturbed = changes.deleted.iter().chain(&changes.replaced);
            let placed = disturbed.filter(|&&id| self.diff[id].parent != UNKNOWN);
            bodies.extend(placed.map(|&id| self.body_of(id)));
            bodies.sort_unstable();
            bodies.dedup();
        }
        let gone: Vec<u32> =
            bodies.extract_if(.., |&mut body| self.function(body).is_none()).collect();
        for &body in &bodies {
            self.scan(body, self.function(body).expect("it has a body"), true, labels);
            self.bodies[body as usize].may_lack_labels = self.focus(body) != Focus::Control;
        }
        if !gone.is_empty() {
            // No rule may take the code of a deleted function for that of another.
            let mut deleted = std::mem::take(&mut self.diff.changes.deleted);
            let mut dropped: FxHashSet<u32> = gone.iter().copied().collect();
            self.diff.changes.merged_functions.iter().for_each(|pair| _ = dropped.remove(&pair.0));
            let is_dropped = |id: &mut Id| dropped.contains(&self.body_of(*id));
            self.diff.changes.dropped = deleted.extract_if(.., is_dropped).collect();
            (self.diff.changes.deleted, self.diff.changes.deleted_functions) = (deleted, gone);
        }
        self.notice_reused_addresses();
        if !profile.promises(KEEPS_EFFECTS) {
            for &body in
                bodies.iter().filter(|&&it| self.focus(it) == Focus::All).collect::<Vec<&u32>>()
            {
                self.notice_unlinked(body);
                self.adopt_labels(body, labels);
            }
        }
        (self.diff.profile, self.diff.changes.functions) = (profile, bodies);
        self.complete_notes();
    }

    /// A digest misses an operand that was freed, if a new value at the same address has taken its place.
    fn notice_reused_addresses(&mut self) {
        while let Some(address) = self.freed.pop() {
            let Some(&id) =
                self.ids.get(&address).filter(|&&id| self.diff[id].class != Class::Constant)
            else {
                continue;
            };
            for user in self.values.get(id).users() {
                let is_outdated =
                    |&user: &Id| !self.diff[user].is_new && !self.diff.operands(user).is_empty();
                if let Some(user) = self.id_of(user).filter(is_outdated) {
                    self.read_operands(user, true);
                }
            }
        }
    }

    /// A pass that is not LLVM's may take an instruction out of its block, and never free it.
    fn notice_unlinked(&mut self, body: u32) {
        for id in self.diff.layouts[body as usize].before.clone() {
            if self.diff[id].is_alive && self.values.get(id).is_erased() {
                self.diff.changes.deleted.extend(self.diff[id].class.is_inst().then_some(id));
                self.forget(id);
            }
        }
    }

    /// A pass that is not LLVM's may set labels too.
    fn adopt_labels(&mut self, body: u32, labels: &Labels) {
        self.each_inst(body, |this, id| {
            let mut facts = labels.on(this.values.get(id));
            let dropped =
                this.values.facts(id).iter().filter(|old| facts.iter().all(|new| new.0 != old.0));
            facts.extend(dropped.copied().collect::<Vec<_>>());
            *this.values.facts_mut(id) = facts;
            this.summarize(id, labels);
        });
    }

    /// Makes the state after this pass the state before the next.
    pub fn finish(&mut self) {
        let changes = std::mem::take(&mut self.diff.changes);
        for &id in changes.created.iter().chain(&std::mem::take(&mut self.relocated)) {
            let number = self.body_of(id);
            let body = &self.bodies[number as usize];
            match self.focus(number) {
                Focus::Control => {}
                Focus::All if body.is_traced => self.put_tracer(id, body.is_bare),
                _ => self.set_location(id, self.real_location(id)),
            }
            self.diff[id].is_new = false;
        }
        for &id in &changes.replaced {
            // The pass left it in place, and may give it new uses.
            let node = &mut self.diff[id];
            node.replacement = node.replacement.filter(|_| !node.is_alive);
        }
        self.diff.changes = changes;
        self.diff.changes.clear();
    }
}

impl Changes {
    /// Keeps the memory of each list.
    fn clear(&mut self) {
        [
            &mut self.created,
            &mut self.deleted,
            &mut self.dropped,
            &mut self.deleted_functions,
            &mut self.possible_survivors,
            &mut self.replaced,
            &mut self.copied,
            &mut self.hoisted,
        ]
        .into_iter()
        .for_each(Vec::clear);
        [&mut self.moved, &mut self.located].into_iter().for_each(Vec::clear);
        self.rewired.clear();
        self.merged_functions.clear();
        (self.has_new_cfg, self.functions, self.positions, self.arguments) = Default::default();
    }
}
