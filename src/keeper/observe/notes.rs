//! The parts of a diff that only some passes need, and that cost too much to take for all.

use std::{hash::BuildHasher, ptr::null_mut};

use inkwell::llvm_sys::debuginfo::*;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{
    Observer,
    symbols::{Change, OldSymbol},
};
use crate::{
    fact::record::Place,
    ffi::*,
    ir::*,
    keeper::{
        diff::{Class, Extent, Focus, Id, Node},
        labels::Labels,
        profile::*,
    },
};

impl Observer {
    /// Notes what the pass may take away.
    pub(super) fn take_notes(&mut self, body: u32, profile: Profile, labels: &Labels) {
        self.each_inst(body, |this, id| {
            let node = &this.diff[id];
            if profile.hints(RESIZES_ACCESSES) && node.facts != 0 {
                this.note_extent(id);
            } else if profile.hints(INLINES)
                && let Some(callee) = this.diff.callee(id)
            {
                this.note_callee(callee, labels);
            }
        });
    }

    fn note_extent(&mut self, id: Id) {
        let class = self.diff[id].class;
        if !matches!(class, Class::Load | Class::Store | Class::Bulk)
            || self.diff.extents.contains_key(&id)
        {
            return;
        }
        let (inst, module) = (self.values.get(id).as_inst().expect("it is an access"), self.module);
        let extent = || {
            let (pointer, size): (Value<'static>, u128) = match class {
                Class::Load => (inst.operand(0)?, module.size_of(inst.ty())?.into()),
                Class::Store => (inst.operand(1)?, module.size_of(inst.operand(0)?.ty())?.into()),
                _ if inst.is_memory_intrinsic() => (inst.operand(0)?, inst.operand(2)?.as_uint()?),
                _ => return None,
            };
            let (base, start) = pointer.base_and_offset(module);
            Some((base, start..start.checked_add(size.try_into().ok()?)?))
        };
        if let Some((base, bytes)) = extent() {
            let base = self.number(base.raw());
            self.diff.extents.insert(id, Extent { base, bytes });
        }
    }

    /// Gives the callee, and a node for each of its labelled arguments, their facts as their own.
    fn note_callee(&mut self, callee: Id, labels: &Labels) {
        if self.diff.parameters.contains_key(&callee) {
            return;
        }
        let Some(function) = self.values.get(callee).as_function() else { return };
        let (own, mut parameters) = (labels.at(function, Place::Whole), Vec::<(u32, Id)>::new());
        let has_parts = labels.on(function.into()).iter().any(|it| labels.has_parts(it.0, it.1));
        for index in 0..if has_parts { function.arguments().len() as u32 } else { 0 } {
            let id = self.push(Node::new(Opcode::Other, Class::Argument), null_mut());
            *self.values.facts_mut(id) = labels.at(function, Place::Argument(index));
            self.summarize(id, labels);
            parameters.push((index, id));
        }
        *self.values.facts_mut(callee) = own;
        self.summarize(callee, labels);
        self.diff.parameters.insert(callee, parameters);
    }

    /// Puts an instruction between each two adjacent calls that may be inlined and differ in their
    /// facts, so that the diff shows where one body ends and the next starts.
    pub fn separate_calls(&mut self, body: u32, labels: &mut Labels) {
        if self.focus(body) != Focus::All {
            return;
        }
        let (diff, count) = (&self.diff, self.separators.len());
        let facts_of = |call: Id| {
            let callee = diff.callee(call)?;
            let has_body = self.values.get(callee).as_function()?.entry().is_some();
            has_body.then_some((diff[call].facts, diff[callee].facts))
        };
        let code = diff.layouts[body as usize].after.iter().copied();
        let mut last: Option<(u32, u32)> = None;
        for id in code.filter(|&id| {
            diff[id].is_alive && !matches!(diff[id].class, Class::Block | Class::Variable)
        }) {
            let facts = facts_of(id);
            if std::mem::replace(&mut last, facts).zip(facts).is_some_and(|(last, own)| last != own)
            {
                // SAFETY: the call is alive, and anything may stand before a call.
                self.separators.push(WeakValue::fixed(unsafe {
                    Value::from_raw(pw_insert_separator(self.values.get(id).raw()))
                }));
            }
        }
        if let Some(function) = self.function(body).filter(|_| self.separators.len() > count) {
            self.scan(body, function, false, labels);
        }
    }

    pub fn remove_separators(&mut self, labels: &Labels) {
        self.hand_back();
        for separator in std::mem::take(&mut self.separators) {
            if let Some(separator) = separator.get(self.module) {
                self.id_of(separator).into_iter().for_each(|id| _ = self.forget(id));
                // SAFETY: it is alive, and has no users.
                unsafe { LLVMInstructionEraseFromParent(separator.raw()) };
            }
        }
        self.listen(labels);
    }

    /// Notes which function does the work of each one that was merged. Where nothing shows that, it may be
    /// any with the same instructions. All must be watched, and `entries` has their numbers.
    pub fn note_merged(
        &mut self,
        changes: &[(OldSymbol, Change)],
        entries: &FxHashMap<Block<'static>, u32>,
    ) {
        let outline = |body: u32| {
            let code = self.diff.layouts[body as usize].after.iter();
            code.fold(0, |sum: u64, &id| {
                sum.wrapping_add(FxBuildHasher.hash_one(self.diff[id].opcode))
            })
        };
        let (mut merged, mut untraced) =
            (Vec::<(u32, u32)>::new(), FxHashMap::<u64, Vec<u32>>::default());
        for (old, change) in changes {
            let heirs = match change {
                Change::Deleted(heirs) => &heirs[..],
                Change::Bypassed(_, heir) => heir.as_slice(),
                Change::Kept(_) | Change::Rebuilt(..) => continue,
            };
            let Some(&gone) = old.entry.and_then(|entry| entries.get(&entry)) else { continue };
            match heirs.iter().find_map(|heir| self.number_of(heir.as_function()?)) {
                Some(survivor) => merged.push((gone, survivor)),
                None => untraced.entry(outline(gone)).or_default().push(gone),
            }
        }
        let may_survive = |&body: &u32| {
            !untraced.is_empty() && untraced.get(&outline(body)).is_some_and(|all| *all != [body])
        };
        let mut possible: Vec<u32> = entries.values().copied().filter(may_survive).collect();
        possible.sort_unstable();
        (self.diff.changes.merged_functions, self.diff.changes.possible_survivors) =
            (merged, possible);
    }

    /// Notes the same of what the pass has made.
    pub(super) fn complete_notes(&mut self) {
        let profile = self.diff.profile;
        if profile.hints(RESIZES_ACCESSES) && !self.diff.changes.deleted.is_empty() {
            let changed: Vec<Id> = self.diff.created_or_rewired().collect();
            changed.into_iter().for_each(|id| self.note_extent(id));
        }
        if profile.hints(PROMOTES_ARGUMENTS) {
            for old in self.diff.changes.replaced.clone() {
                let new = self.diff.current(old);
                if self.diff[new].is_alive
                    && self.diff[new].class == Class::Argument
                    && let Some(argument) = self.values.get(new).as_argument()
                {
                    let function = self.number(argument.function().raw());
                    self.diff.changes.arguments.insert(new, (function, argument.index()));
                }
            }
        }
        let changes = &self.diff.changes;
        if profile.hints(VECTORIZES) && changes.located.len() < changes.created.len() {
            let deleted = changes.deleted.iter().copied();
            let all = self.diff.layouts().flat_map(|layout| &layout.after).copied().chain(deleted);
            self.diff.changes.positions =
                all.filter_map(|id| Some((id, self.position(id)?))).collect();
        }
    }

    /// Stands for the line, column and inlined call, which are all that a copy's location keeps.
    fn position(&self, id: Id) -> Option<u64> {
        let at = Some(self.real_location(id)).filter(|at| !at.is_null())?;
        // SAFETY: it is a location, and LLVM frees none.
        let (line, column, call) = unsafe {
            (LLVMDILocationGetLine(at), LLVMDILocationGetColumn(at), LLVMDILocationGetInlinedAt(at))
        };
        (line != 0).then(|| FxBuildHasher.hash_one((line, column, call)))
    }
}
