//! Prepares the functions that the inliner may copy from, which are mostly not watched.

use rustc_hash::FxHashMap;

use super::{
    inventory::Inventory,
    loops::{Marking, Marks},
    observe::tags::Tags,
    resolve::Books,
};
use crate::{ffi::*, ir::*};

/// It lasts for one walk over the module.
#[derive(Default)]
pub(super) struct Callees {
    /// The functions that passes have run on since the last inliner. `None` before the first.
    touched: Option<Vec<FunctionId>>,
    /// The functions that have tags or marks. An address may outlast its function.
    prepared: FxHashMap<Function<'static>, (FunctionId, Option<Marking>)>,
    /// Only in a module with exception handlers does a call become an invoke.
    tags: Option<Tags>,
}

impl Callees {
    pub fn prepare(
        &mut self,
        module: Module<'static>,
        inventory: &mut Inventory,
        marks: &mut Marks,
        books: &mut Books<'_>,
    ) {
        let functions: Vec<Function<'static>> = match self.touched.replace(Vec::new()) {
            Some(touched) => touched.iter().filter_map(|id| id.get(module)).collect(),
            None => {
                let all = module.definitions();
                // SAFETY: it only reads a flag of each function.
                let has_handlers =
                    all.iter().any(|f| unsafe { LLVMHasPersonalityFn(f.raw()) } != 0);
                self.tags = has_handlers.then(Tags::default);
                all
            }
        };
        for function in functions.into_iter().filter(|function| function.entry().is_some()) {
            if self.prepared.get(&function).is_some_and(|known| known.0.get(module).is_some()) {
                continue;
            }
            // A watched function has no record, and has its marks already.
            let loops = inventory.get(function, books).and_then(|record| record.loops.as_ref());
            let marking =
                loops.filter(|_| function.each_user().next().is_some()).map(|it| it.mark(marks));
            self.tags.iter_mut().for_each(|tags| tags.add(function, books.labels));
            let replaced = self.prepared.insert(function, (function.id(), marking));
            replaced.and_then(|old| old.1).into_iter().for_each(|marking| marks.release(marking));
        }
    }

    /// Makes a function look as it would without the keeper, since a pass is about to see or change it.
    pub fn release(&mut self, function: Function<'static>, marks: &mut Marks) {
        let Some(touched) = &mut self.touched else { return };
        touched.push(function.id());
        self.tags.iter().for_each(|tags| tags.remove(function));
        if let Some((_, Some(marking))) = self.prepared.remove(&function) {
            marks.remove(function);
            marks.release(marking);
        }
    }

    pub fn release_all(&mut self, module: Module<'static>, marks: &mut Marks) {
        let Self { prepared, tags, .. } = std::mem::take(self);
        for (id, marking) in prepared.into_values() {
            if let Some(function) = id.get(module) {
                tags.iter().for_each(|tags| tags.remove(function));
                marking.iter().for_each(|_| marks.remove(function));
            }
            marking.into_iter().for_each(|marking| marks.release(marking));
        }
    }
}
