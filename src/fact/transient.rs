//! Transient state: any Rust value on a part of the IR, for this process only.
//!
//! The IR holds a label with the value's number in a table of the plugin's. The keeper carries it
//! like any label, and takes it off before the IR can be written.

use std::{
    any::{Any, TypeId},
    cell::RefCell,
    rc::Rc,
};

use rustc_hash::FxHashMap;

use super::{TRANSIENT, holder::FactKind};
use crate::{ffi::drop_guarded, ir::Types};

#[derive(Default)]
pub(crate) struct Transients {
    kinds: RefCell<FxHashMap<TypeId, String>>,
    pub values: RefCell<Vec<Rc<dyn Any>>>,
}

impl Drop for Transients {
    fn drop(&mut self) {
        self.values.take().into_iter().for_each(drop_guarded);
    }
}

impl Transients {
    /// The table's address tells this plugin's kinds from another's.
    pub fn kind<T: 'static>(&self, types: Types<'_>) -> FactKind {
        let mut kinds = self.kinds.borrow_mut();
        let count = kinds.len();
        let name = kinds
            .entry(TypeId::of::<T>())
            .or_insert_with(|| format!("{TRANSIENT}{self:p}.{count}"));
        FactKind { number: types.metadata_kind(name), name: name.clone() }
    }
}
