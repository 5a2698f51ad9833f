//! Carriers: debug locations that say which instruction they were copied from.
//!
//! A pass that drops metadata still gives a new instruction the location of the one that it stands
//! for. So each tracked instruction gets a location of its own: a distinct copy of its real one, or
//! in a function without any, a line 0 in a scope that nothing else uses. LLVM never frees such
//! nodes, so they are used again.

use std::ptr::null_mut;

use inkwell::llvm_sys::debuginfo::LLVMDILocationGetScope;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::session::Id;
use crate::{ffi::*, ir::Types};

pub(super) type RawLocation = LLVMMetadataRef;

struct Carrier {
    node: RawLocation,
    /// The real location, or null.
    base: RawLocation,
    owner: Id,
}

pub(super) struct Carriers {
    types: Types<'static>,
    blank_scope: LLVMMetadataRef,
    all: Vec<Carrier>,
    numbers: FxHashMap<RawLocation, u32>,
    /// The free ones in the blank scope, and those of each real location.
    free_blanks: Vec<u32>,
    free: FxHashMap<RawLocation, SmallVec<[u32; 4]>>,
    taken: Vec<u32>,
}

impl Carriers {
    pub fn new(types: Types<'static>) -> Self {
        let (all, numbers, free_blanks, free, taken) = Default::default();
        Self { types, blank_scope: null_mut(), all, numbers, free_blanks, free, taken }
    }

    /// The location that LLVM would have here without the keeper, and whose carrier this is.
    pub fn read(&self, location: RawLocation) -> (RawLocation, Option<Id>) {
        if location.is_null() {
            return (location, None);
        }
        if let Some(&number) = self.numbers.get(&location) {
            let carrier = &self.all[number as usize];
            return (carrier.base, Some(carrier.owner));
        }
        // Merging two carriers makes a plain location in their scope.
        // SAFETY: it is the location of a live instruction.
        let is_blank = unsafe { LLVMDILocationGetScope(location) } == self.blank_scope;
        (if is_blank { null_mut() } else { location }, None)
    }

    /// A carrier that stays `owner`'s until the session ends.
    pub fn take(&mut self, base: RawLocation, owner: Id) -> RawLocation {
        let free = if base.is_null() {
            self.free_blanks.pop()
        } else {
            self.free.get_mut(&base).and_then(SmallVec::pop)
        };
        let number = free.unwrap_or_else(|| self.make(base));
        self.taken.push(number);
        let carrier = &mut self.all[number as usize];
        carrier.owner = owner;
        carrier.node
    }

    fn make(&mut self, base: RawLocation) -> u32 {
        // SAFETY: the context is alive, and `base` is a location of it or null.
        let node = unsafe {
            if base.is_null() && self.blank_scope.is_null() {
                self.blank_scope = pw_location_blank_scope(self.types.raw());
            }
            pw_location_carrier(base, self.blank_scope)
        };
        let number = self.all.len() as u32;
        self.all.push(Carrier { node, base, owner: 0 });
        self.numbers.insert(node, number);
        number
    }

    /// Call once no instruction has a carrier.
    pub fn release_all(&mut self) {
        for number in self.taken.drain(..).rev() {
            match self.all[number as usize].base {
                base if base.is_null() => self.free_blanks.push(number),
                base => self.free.entry(base).or_default().push(number),
            }
        }
    }
}
