//! What a run remembers of its dealings with the keeper.

use std::cell::{Cell, RefCell};

use rustc_hash::FxHashMap;

use crate::ffi::LLVMValueRef;

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Loops {
    /// The IR has their facts.
    #[default]
    Settled,
    WithoutFacts,
    /// The keeper has their facts, until they are settled.
    Watched {
        is_harmless: bool,
    },
}

#[derive(Default)]
pub(super) struct Keeping {
    /// Whether the edit at hand is harmless.
    pub is_harmless: Cell<bool>,
    /// The pass has promised that all of its edits are.
    pub only_instruments: Cell<bool>,
    /// False only if an edit that keeps the CFG concerns nobody.
    pub is_alert: Cell<bool>,
    /// The keeper waits to verify what unsafe code has done.
    pub has_records: Cell<bool>,
    /// The state of each edited function, and how often it has changed.
    pub loops: RefCell<FxHashMap<LLVMValueRef, (Loops, u32)>>,
}
