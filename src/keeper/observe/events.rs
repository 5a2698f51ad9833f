//! Gathers a diff from the value handles' events and from scans.

use super::{Locations, Observer, Sighting};
use crate::{
    ffi::*,
    ir::*,
    keeper::{
        diff::{CONSTANT, Changes, Class, Id, Node, UNKNOWN},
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
        self.sightings.push(Sighting::default());
        self.locations.push(Locations::NONE);
        self.diff.nodes.len() as Id - 1
    }

    /// Whether a block ends in the test that it had at the last scan.
    pub fn branches_as_before(&self, block: Id) -> bool {
        let operands_of = |inst: Inst<'static>| {
            let before = self.diff.operands(self.id_of(*inst)?).iter();
            Some(before.map(|&operand| self.values.raw[operand as usize]))
        };
        let test = || {
            let end = self.diff[block]
                .is_alive
                .then(|| self.values.get(block))?
                .as_block()?
                .terminator()?;
            end.operand(0)
                .filter(|now| operands_of(end).and_then(|mut all| all.next()) == Some(now.raw()))
        };
        test().is_some_and(|test| {
            let is_same = |inst: Inst<'static>| {
                operands_of(inst).is_some_and(|all| all.eq(inst.operands().map(Value::raw)))
            };
            test.as_inst().is_none_or(is_same)
        })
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

    /// Starts to watch a function that the running pass has made.
    pub fn enter_new(&mut self, function: Function<'static>) -> u32 {
        self.add_body(function, PW_FOCUS_ALL)
    }

    /// Completes the diff, with these functions and all in which a handle has seen something.
    pub fn observe(&mut self, mut bodies: Vec<u32>, habits: Habits, labels: &mut Labels) {
        let changes = &self.diff.changes;
        if bodies.len() < self.bodies.len() {
            let disturbed = changes.deleted.iter().chain(&changes.replaced);
            let placed = disturbed.filter(|&&id| self.diff[id].parent != UNKNOWN);
            bodies.extend(placed.map(|&id| self.body_of(id)));
            bodies.sort_unstable();
            bodies.dedup();
        }
        let count = bodies.len();
        bodies.retain(|&body| {
            let Some(function) = self.function(body) else { return false };
            self.scan(body, function, true, labels);
            self.bodies[body as usize].may_lack_labels = true;
            true
        });
        if bodies.len() < count {
            // The facts of a function that is deleted whole are counted apart.
            let mut deleted = std::mem::take(&mut self.diff.changes.deleted);
            deleted.retain(|&id| bodies.binary_search(&self.body_of(id)).is_ok());
            self.diff.changes.deleted = deleted;
        }
        self.notice_reused_addresses();
        if !habits.has(FAITHFUL) {
            bodies.iter().for_each(|&body| self.adopt_labels(body, labels));
        }
        (self.diff.habits, self.diff.changes.functions) = (habits, bodies);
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
            let body = &mut self.bodies[number as usize];
            match (body.is_traced && body.focus == PW_FOCUS_ALL, body.is_bare) {
                (true, is_bare) => self.put_tracer(id, is_bare),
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
            &mut self.replaced,
            &mut self.copied,
            &mut self.hoisted,
        ]
        .into_iter()
        .for_each(Vec::clear);
        [&mut self.moved, &mut self.located].into_iter().for_each(Vec::clear);
        self.rewired.clear();
        (self.has_new_cfg, self.functions, self.positions, self.arguments) = Default::default();
    }
}
