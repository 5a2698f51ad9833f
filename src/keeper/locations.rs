//! Carriers: debug locations that say which instruction they were copied from.
//!
//! A pass that drops metadata still gives a new instruction the location of the one that it stands
//! for. So each tracked instruction gets a location of its own: a distinct copy of its real one, or
//! in a function without any, a line 0 in a scope that nothing else uses. LLVM never frees such
//! nodes, so they are used again.

use std::ptr::null_mut;

use inkwell::llvm_sys::debuginfo::LLVMDILocationGetScope;
use rustc_hash::FxHashMap;

use super::session::Id;
use crate::{ffi::*, ir::Types};

pub(super) type RawLocation = LLVMMetadataRef;

struct Carrier {
    /// The real location, or null.
    base: RawLocation,
    owner: Id,
    /// While it is free: the next free one with this base.
    next: RawLocation,
}

pub(super) struct Carriers {
    types: Types<'static>,
    blank_scope: LLVMMetadataRef,
    all: FxHashMap<RawLocation, Carrier>,
    free: FxHashMap<RawLocation, RawLocation>,
    taken: Vec<RawLocation>,
}

impl Carriers {
    pub fn new(types: Types<'static>) -> Self {
        let (all, free, taken) = Default::default();
        Self { types, blank_scope: null_mut(), all, free, taken }
    }

    /// The location that LLVM would have here without the keeper, and whose carrier this is.
    pub fn read(&self, location: RawLocation) -> (RawLocation, Option<Id>) {
        if location.is_null() {
            return (location, None);
        }
        if let Some(carrier) = self.all.get(&location) {
            return (carrier.base, Some(carrier.owner));
        }
        // Merging two carriers makes a plain location in their scope.
        // SAFETY: it is the location of a live instruction.
        let is_blank = unsafe { LLVMDILocationGetScope(location) } == self.blank_scope;
        (if is_blank { null_mut() } else { location }, None)
    }

    /// A carrier that stays `owner`'s until the session ends.
    pub fn take(&mut self, base: RawLocation, owner: Id) -> RawLocation {
        let free = self.free.entry(base).or_insert(null_mut());
        let node = match self.all.get_mut(free) {
            Some(carrier) => {
                carrier.owner = owner;
                std::mem::replace(free, carrier.next)
            }
            // SAFETY: the context is alive, and `base` is a location of it or null.
            None => unsafe {
                if base.is_null() && self.blank_scope.is_null() {
                    self.blank_scope = pw_location_blank_scope(self.types.raw());
                }
                let node = pw_location_carrier(base, self.blank_scope);
                self.all.insert(node, Carrier { base, owner, next: null_mut() });
                node
            },
        };
        self.taken.push(node);
        node
    }

    /// Call once no instruction has a carrier.
    pub fn release_all(&mut self) {
        for node in self.taken.drain(..).rev() {
            let carrier = self.all.get_mut(&node).expect("it was taken");
            carrier.next = self.free.insert(carrier.base, node).unwrap_or(null_mut());
        }
    }
}
