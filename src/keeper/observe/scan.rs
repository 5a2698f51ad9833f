//! Compares a watched function with what it was.

use std::ptr::null_mut;

use super::{
    Observer, RawLocation,
    digest::{self, HAS_METADATA, IS_BLOCK, Seen, USES_LOCAL_SYMBOL},
};
use crate::{
    ir::*,
    keeper::{
        diff::{Class, Focus, Id, UNKNOWN},
        labels::{Labels, may_be_access},
    },
};

impl Observer {
    pub(super) fn scan(
        &mut self,
        body: u32,
        function: Function<'static>,
        is_after: bool,
        labels: &mut Labels,
    ) {
        let focus = self.focus(body);
        let is_sparse = focus == Focus::Carriers;
        let mut all = std::mem::take(&mut self.seen);
        digest::scan(function, focus, &mut all);
        let layout = &mut self.diff.layouts[body as usize];
        let mut order = std::mem::replace(&mut layout.before, std::mem::take(&mut layout.after));
        order.clear();
        order.extend(layout.before.iter().filter(|_| is_sparse));
        order.reserve(all.len());
        self.ids.reserve(if is_after { 0 } else { all.len() });
        let (mut changed, mut unread) = std::mem::take(&mut self.scratch);
        let (mut previous, mut block) = (UNKNOWN, UNKNOWN);
        for seen in &all {
            let mut id = self.last_seen[previous as usize].next;
            if self.values.raw[id as usize] != seen.value.raw() {
                let Some(found) = self.look_up(seen, is_sparse, is_after, labels) else { continue };
                (id, self.last_seen[previous as usize].next) = (found, found);
            }
            previous = id;
            let (last, is_block) = (&mut self.last_seen[id as usize], seen.is(IS_BLOCK));
            if !is_sparse || last.block == UNKNOWN {
                order.push(id);
            }
            if is_block {
                (block, last.block, self.diff[id].parent) = (id, id, body);
            } else if (last.digest, last.block) != (seen.digest, block) {
                let digest = std::mem::replace(&mut last.digest, seen.digest);
                if std::mem::replace(&mut last.block, block) == UNKNOWN {
                    self.see_first(id, seen, block, is_after);
                    unread.extend(seen.is(HAS_METADATA).then_some(id));
                } else if focus == Focus::Control {
                    self.revise_control(id, block);
                } else {
                    self.revise(id, block, (digest ^ seen.digest) & HAS_METADATA != 0, labels);
                }
                changed.push(id);
            }
        }
        self.diff.layouts[body as usize].after = order;
        self.read_facts(&unread, labels);
        // Operands wait for the end, when each instruction has its number.
        changed
            .drain(..)
            .filter(|_| focus == Focus::All)
            .for_each(|id| self.read_operands(id, is_after));
        unread.clear();
        (self.scratch, self.seen) = ((changed, unread), all);
    }

    fn look_up(
        &mut self,
        seen: &Seen,
        is_sparse: bool,
        is_after: bool,
        labels: &Labels,
    ) -> Option<Id> {
        match self.ids.get(&seen.value.raw()) {
            // Plain data has no handle to report that its address is free.
            Some(&id) if self.diff[id].class != Class::Constant => return Some(id),
            _ => {}
        }
        if !is_sparse || seen.is(IS_BLOCK) {
            return Some(self.add(seen.value.raw()));
        }
        let inst = seen.value.as_inst()?;
        let facts = labels.on(*inst);
        let has_tracer =
            || is_after && self.tracers.read(location_of(seen.value)).0 != location_of(seen.value);
        (labels.are_counted(inst, &facts) || has_tracer()).then(|| {
            let id = self.add(seen.value.raw());
            *self.values.facts_mut(id) = facts;
            id
        })
    }

    fn see_first(&mut self, id: Id, seen: &Seen, block: Id, is_new: bool) {
        let now = location_of(seen.value);
        let (real, source) = self.tracers.read(now);
        let node = &mut self.diff.nodes[id as usize];
        (node.parent, node.is_new) = (block, is_new);
        (self.locations[id as usize].real, self.locations[id as usize].now) = (real, now);
        let changes = &mut self.diff.changes;
        if is_new {
            changes.created.push(id);
            changes
                .located
                .extend(source.filter(|&source| source != UNKNOWN).map(|source| (id, source)));
            changes.has_new_cfg |= node.opcode.is_terminator();
        }
        let is_rebuildable = seen.is(USES_LOCAL_SYMBOL) && !is_new;
        if !real.is_null() || is_rebuildable {
            let body = &mut self.bodies[self.diff[block].parent as usize];
            body.is_bare &= real.is_null();
            body.rebuildable.extend(is_rebuildable.then_some(id));
        }
    }

    /// Each look at metadata waits on memory, and the processor overlaps them only in a loop of their own.
    fn read_facts(&mut self, insts: &[Id], labels: &mut Labels) {
        for &id in insts {
            let inst = self.values.get(id);
            let facts = self.values.facts_mut(id);
            if facts.is_empty() {
                labels.read(inst, facts);
            }
        }
        for &id in insts {
            self.summarize(id, labels);
            let node = &self.diff.nodes[id as usize];
            self.diff.changes.copied.extend((node.is_new && node.facts != 0).then_some(id));
            if !may_be_access(node.opcode) {
                labels.allow_on_computations(self.values.facts(id));
            }
        }
    }

    /// Only a terminator's successors are in its digest.
    fn revise_control(&mut self, id: Id, block: Id) {
        let old_block = std::mem::replace(&mut self.diff[id].parent, block);
        self.diff.changes.has_new_cfg |= self.diff[id].opcode.is_terminator();
        self.diff.changes.moved.extend((old_block != block).then_some((id, old_block)));
    }

    fn revise(&mut self, id: Id, block: Id, has_other_metadata: bool, labels: &Labels) {
        let old_block = std::mem::replace(&mut self.diff[id].parent, block);
        let now = location_of(self.values.get(id));
        let locations = &mut self.locations[id as usize];
        let is_relocated = std::mem::replace(&mut locations.now, now) != now;
        if is_relocated {
            let real = self.tracers.read(now).0;
            if std::mem::replace(&mut locations.real, real) != real {
                locations.tracer = null_mut();
            }
            self.relocated.push(id);
        }
        if old_block != block {
            let is_terminator = self.diff[id].opcode.is_terminator();
            let changes = &mut self.diff.changes;
            changes.moved.push((id, old_block));
            changes.hoisted.extend(is_relocated.then_some(id));
            changes.has_new_cfg |= is_terminator;
        }
        if is_relocated || has_other_metadata {
            self.restore(id, labels);
        }
    }

    pub(super) fn read_operands(&mut self, id: Id, is_after: bool) {
        let (old, start) = (self.diff[id].operands.clone(), self.diff.operands.len() as u32);
        let inst = self.values.get(id).as_inst().expect("only instructions have operands here");
        let mut has_other = false;
        for (index, value) in (old.start..).zip(inst.operands()) {
            let before = self.diff.operands.get(index as usize).filter(|_| index < old.end);
            let same = before.copied().filter(|&id| self.values.raw[id as usize] == value.raw());
            has_other |= same.is_none();
            let operand = same.unwrap_or_else(|| self.number(value.raw()));
            self.diff.operands.push(operand);
        }
        let (new, diff) = (start..self.diff.operands.len() as u32, &mut self.diff);
        if !has_other && new.len() == old.len() {
            return diff.operands.truncate(start as usize);
        }
        diff[id].operands = new;
        if is_after && !diff[id].is_new {
            if diff[id].opcode.is_terminator() {
                let before =
                    diff.slice(&old).iter().copied().filter(|&id| diff[id].class == Class::Block);
                diff.changes.has_new_cfg |= !before.eq(diff.successors(id));
            }
            if !diff.extents.is_empty() {
                diff.extents.remove(&id);
            }
            diff.changes.rewired.push((id, old));
        }
    }
}

fn location_of(value: Value<'_>) -> RawLocation {
    value.as_inst().map_or(null_mut(), Inst::raw_location)
}
