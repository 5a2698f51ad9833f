//! A function's instructions, numbered as the shim numbers them.

use passwright::prelude::*;
use rustc_hash::FxHashMap;

#[derive(Default)]
pub(super) struct Numbering<'ir> {
    pub insts: Vec<Inst<'ir>>,
    /// The number of each in the reports, which count debug intrinsics too.
    pub positions: Vec<u32>,
    numbers: FxHashMap<Inst<'ir>, usize>,
}

impl<'ir> Numbering<'ir> {
    pub fn of(function: Function<'ir>) -> Self {
        let (insts, positions): (Vec<Inst<'ir>>, Vec<u32>) =
            function.insts().zip(0..).filter(|(inst, _)| !inst.is_debug_intrinsic()).unzip();
        let numbers = insts.iter().copied().zip(0..).collect();
        Self { insts, positions, numbers }
    }

    pub fn number(&self, inst: Inst<'ir>) -> Option<usize> {
        self.numbers.get(&inst).copied()
    }
}
