//! The numbers by which reports name instructions and blocks.

use rustc_hash::FxHashMap;

use passwright::prelude::*;

/// Each instruction's and block's number within its function, from 0, in the order of printing.
pub(super) struct Positions<'ir>(FxHashMap<Value<'ir>, u32>);

impl<'ir> Positions<'ir> {
    pub fn of(function: Function<'ir>) -> Self {
        let blocks = function.blocks().into_iter().map(Value::from).zip(0..);
        Self(function.insts().map(Value::from).zip(0..).chain(blocks).collect())
    }

    pub fn get<V: Into<Value<'ir>>>(&self, part: V) -> u32 {
        self.0[&part.into()]
    }
}
