//! Tracers: debug locations that say which instruction they were copied from.
//!
//! A pass that drops metadata still gives a new instruction the location of the one that it stands
//! for. So each watched instruction gets a location of its own: a distinct copy of its real one, or
//! in a function without any, a line 0 in a scope that nothing else uses. LLVM never frees such
//! nodes, so they are used again.

use std::ptr::null_mut;

use inkwell::llvm_sys::debuginfo::LLVMDILocationGetScope;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::{ffi::*, ir::Types, keeper::diff::Id};

pub(in crate::keeper) type RawLocation = LLVMMetadataRef;

struct Tracer {
    node: RawLocation,
    /// The real location, or null.
    real: RawLocation,
    owner: Id,
}

pub(super) struct Tracers {
    types: Types<'static>,
    blank_scope: LLVMMetadataRef,
    all: Vec<Tracer>,
    numbers: FxHashMap<RawLocation, u32>,
    /// The free ones in the blank scope, and those of each real location.
    free_blanks: Vec<u32>,
    free: FxHashMap<RawLocation, SmallVec<[u32; 4]>>,
    taken: Vec<u32>,
}

impl Tracers {
    pub fn new(types: Types<'static>) -> Self {
        let (all, numbers, free_blanks, free, taken) = Default::default();
        Self { types, blank_scope: null_mut(), all, numbers, free_blanks, free, taken }
    }

    /// The location that LLVM would have here without the keeper, and whose tracer this is.
    #[inline]
    pub fn read(&self, location: RawLocation) -> (RawLocation, Option<Id>) {
        if location.is_null() {
            return (location, None);
        }
        if let Some(&number) = self.numbers.get(&location) {
            let tracer = &self.all[number as usize];
            return (tracer.real, Some(tracer.owner));
        }
        // Merging two tracers makes a plain location in their scope.
        // SAFETY: it is the location of a live instruction.
        let is_blank = unsafe { LLVMDILocationGetScope(location) } == self.blank_scope;
        (if is_blank { null_mut() } else { location }, None)
    }

    /// A tracer that stays `owner`'s until all are released.
    #[inline]
    pub fn take(&mut self, real: RawLocation, owner: Id) -> RawLocation {
        let free = if real.is_null() {
            self.free_blanks.pop()
        } else {
            self.free.get_mut(&real).and_then(SmallVec::pop)
        };
        let number = free.unwrap_or_else(|| self.make(real));
        self.taken.push(number);
        let tracer = &mut self.all[number as usize];
        tracer.owner = owner;
        tracer.node
    }

    #[cold]
    fn make(&mut self, real: RawLocation) -> u32 {
        // SAFETY: the context is alive, and `real` is a location of it or null.
        let node = unsafe {
            if real.is_null() && self.blank_scope.is_null() {
                self.blank_scope = pw_location_blank_scope(self.types.raw());
            }
            pw_location_copy(real, self.blank_scope)
        };
        let number = self.all.len() as u32;
        self.all.push(Tracer { node, real, owner: 0 });
        self.numbers.insert(node, number);
        number
    }

    /// Call once no instruction has a tracer.
    pub fn release_all(&mut self) {
        for number in self.taken.drain(..).rev() {
            let tracer = &mut self.all[number as usize];
            tracer.owner = 0;
            match tracer.real {
                real if real.is_null() => self.free_blanks.push(number),
                real => self.free.entry(real).or_default().push(number),
            }
        }
    }
}
