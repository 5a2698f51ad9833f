//! Alias analysis.

use std::ptr::{NonNull, null, null_mut};

use super::{MemoryLocation, handle::Handle};
use crate::{
    ffi::*,
    ir::{Call, Inst},
};

/// The pipeline's alias analyses, combined: LLVM's `AAResults`.
///
/// An answer holds within one iteration of any loop: `a[i]` and `a[i + 1]` do not alias.
#[derive(Clone, Copy)]
pub struct AliasAnalysis<'a, 'ir>(pub(super) Handle<'a, 'ir>);

/// Alias analysis that remembers its work between queries: LLVM's `BatchAAResults`.
///
/// It borrows the context, so it cannot outlive an edit.
pub struct AliasBatch<'a, 'ir>(Handle<'a, 'ir>, NonNull<PwBatch>);

/// How two locations overlap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AliasResult {
    /// They never overlap.
    No,
    /// Nothing is known.
    May,
    /// They always overlap, but may start at different addresses.
    Partial,
    /// They start at the same address.
    Must,
}

/// What an instruction may do to some memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ModRef {
    /// It may read it.
    pub reads: bool,
    /// It may write it.
    pub writes: bool,
}

impl ModRef {
    fn new(bits: u32) -> Self {
        Self { reads: bits & PW_REF != 0, writes: bits & PW_MOD != 0 }
    }
}

macro_rules! queries {
    () => {
        /// How the two locations overlap.
        #[track_caller]
        pub fn alias(&self, a: MemoryLocation<'ir>, b: MemoryLocation<'ir>) -> AliasResult {
            let (a, b) = (a.to_raw(self.0), b.to_raw(self.0));
            // SAFETY: the result is current, and both pointers are usable in its function.
            match unsafe { pw_alias(self.0.raw, self.raw_batch(), &a, &b) } {
                PW_ALIAS_NO => AliasResult::No,
                PW_ALIAS_PARTIAL => AliasResult::Partial,
                PW_ALIAS_MUST => AliasResult::Must,
                _ => AliasResult::May,
            }
        }

        /// What the instruction may do to the location.
        #[track_caller]
        pub fn mod_ref(&self, inst: impl Into<Inst<'ir>>, location: MemoryLocation<'ir>) -> ModRef {
            let (inst, location) = (self.0.value(inst.into()), location.to_raw(self.0));
            // SAFETY: the result is current, and both are of its function.
            ModRef::new(unsafe { pw_mod_ref(self.0.raw, self.raw_batch(), inst, &location) })
        }

        /// What the instruction may do to any memory.
        #[track_caller]
        pub fn effects(&self, inst: impl Into<Inst<'ir>>) -> ModRef {
            let inst = self.0.value(inst.into());
            // SAFETY: the result is current, and the instruction is its function's.
            ModRef::new(unsafe { pw_mod_ref(self.0.raw, self.raw_batch(), inst, null()) })
        }

        /// What the instruction may do to the memory that `call` touches.
        #[track_caller]
        pub fn mod_ref_call(&self, inst: impl Into<Inst<'ir>>, call: Call<'ir>) -> ModRef {
            let inst = inst.into();
            let (raw, call) = (self.0.value(inst), self.0.value(call));
            // LLVM takes it for granted that anything but a call has a location.
            if inst.as_call().is_none() && MemoryLocation::of(inst).is_none() {
                return self.effects(inst);
            }
            // SAFETY: the result is current, and both instructions are its function's.
            ModRef::new(unsafe { pw_mod_ref_call(self.0.raw, self.raw_batch(), raw, call) })
        }
    };
}

impl<'a, 'ir> AliasAnalysis<'a, 'ir> {
    queries!();

    fn raw_batch(&self) -> *mut PwBatch {
        null_mut()
    }

    /// Whether nothing can ever change the location.
    #[track_caller]
    pub fn is_constant(&self, location: MemoryLocation<'ir>) -> bool {
        // SAFETY: the result is current, and the pointer is usable in its function.
        unsafe { pw_is_constant_memory(self.0.raw, &location.to_raw(self.0)) }
    }

    /// Starts a batch, which is faster for many queries.
    pub fn batch(&self) -> AliasBatch<'a, 'ir> {
        // SAFETY: the result outlives the batch, since both borrow the context.
        AliasBatch(self.0, NonNull::new(unsafe { pw_batch_new(self.0.raw) }).expect("it allocates"))
    }
}

impl<'ir> AliasBatch<'_, 'ir> {
    queries!();

    fn raw_batch(&self) -> *mut PwBatch {
        self.1.as_ptr()
    }

    #[inline]
    #[track_caller]
    pub(super) fn raw_for(&self, user: Handle<'_, 'ir>) -> *mut PwBatch {
        assert!(self.0.function == user.function, "the batch is for another function");
        self.raw_batch()
    }
}

impl Drop for AliasBatch<'_, '_> {
    fn drop(&mut self) {
        // SAFETY: this is the only owner.
        unsafe { pw_batch_free(self.raw_batch()) }
    }
}
