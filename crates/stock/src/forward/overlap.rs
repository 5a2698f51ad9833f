//! Proves that one write never touches a location.

use super::{
    analyses::Analyses,
    linear::Linear,
    model::{Model, Moment, Sign},
};
use passwright::{
    analysis::MemoryLocation,
    ir::{Block, Inst, Value},
};

/// The memory that a query is about.
#[derive(Clone, Copy)]
pub struct Read<'ir> {
    pub location: MemoryLocation<'ir>,
    /// Where it is read, if an instruction asks.
    pub block: Option<Block<'ir>>,
}

/// A plain store or memory intrinsic with the same base pointer as a [`Read`].
pub struct Write<'ir> {
    inst: Inst<'ir>,
    pointer: Value<'ir>,
    length: Length<'ir>,
    /// Dominates the write and the read, and does not start again between them.
    anchor: Block<'ir>,
}

enum Length<'ir> {
    Fixed(u64),
    Variable(Value<'ir>),
}

impl<'ir> Write<'ir> {
    /// `None` if no proof is worth trying.
    pub fn new(
        analyses: Analyses<'_, 'ir>,
        inst: Inst<'ir>,
        read: Read<'ir>,
        anchor: Block<'ir>,
    ) -> Option<Self> {
        if inst.is_volatile() || inst.is_atomic() {
            return None;
        }
        let (pointer, length) = if let Some(store) = inst.as_store() {
            (store.pointer(), Length::Fixed(MemoryLocation::of(store)?.size().max_bytes()?))
        } else {
            let name = inst.as_call()?.intrinsic()?;
            let counts_bytes = ["llvm.memset", "llvm.memcpy", "llvm.memmove"]
                .contains(&name.trim_end_matches(".inline"));
            counts_bytes.then_some((inst.operand(0)?, Length::Variable(inst.operand(2)?)))?
        };
        let evolution = analyses.evolution;
        let (written, wanted) = (evolution.of(pointer)?, evolution.of(read.location.pointer())?);
        let related =
            written != wanted && evolution.pointer_base(written) == evolution.pointer_base(wanted);
        (related && analyses.is_plain(pointer.ty())).then_some(Self {
            inst,
            pointer,
            length,
            anchor,
        })
    }

    /// Whether it misses the location every time that it runs after its anchor.
    pub fn misses(&self, analyses: Analyses<'_, 'ir>, read: Read<'ir>, fuel: &mut usize) -> bool {
        let mut model = Model::new(analyses, self.anchor);
        let Some(wrapping) = self.assume_overlap(&mut model, read) else { return false };
        model.assume_not_poison(self.pointer, Moment::Write, 0);
        model.assume_not_poison(read.location.pointer(), Moment::Read, 0);
        if let Some(store) = self.inst.as_store() {
            model.assume_one_object(store);
        }
        model.assume_reached(self.inst.block(), Moment::Write);
        if let Some(block) = read.block {
            model.assume_reached(block, Moment::Read);
        }
        model.system.is_impossible(&wrapping, fuel)
    }

    /// Supposes that the write starts less than its length before the location, or inside it.
    /// Returns what wrapping around the address space adds to the distance between the two.
    fn assume_overlap(&self, model: &mut Model<'_, 'ir>, read: Read<'ir>) -> Option<Linear> {
        let evolution = model.analyses.evolution;
        let (written, wanted) =
            (evolution.of(self.pointer)?, evolution.of(read.location.pointer())?);
        let bits = model.bits(written)?;
        let size = read.location.size().max_bytes()?;
        let length = match self.length {
            Length::Fixed(bytes) => Linear::constant(bytes.into()),
            Length::Variable(length) => {
                model.assume_not_poison(length, Moment::Write, 0);
                let length = model.value(length, Sign::Unsigned, Moment::Write)?;
                // On a 64-bit target, no object fills half of the address space.
                let most = if bits == 64 { i64::MAX.into() } else { u64::MAX.into() };
                model.require_within(&length, (1, most))?;
                // No write runs past the end of the address space.
                let end =
                    model.value(self.pointer, Sign::Unsigned, Moment::Write)?.plus(&length)?;
                model.require_within(&end, (0, 1 << bits))?;
                length
            }
        };
        // This is the distance from the write's start to the location's last byte, with wrapping.
        let last = model.congruent(wanted, Moment::Read)?.offset(i128::from(size) - 1)?;
        let gap = last.minus(&model.congruent(written, Moment::Write)?)?;
        let wrapped = model.wrapped(gap.clone(), bits, Sign::Unsigned)?;
        model.require_ordered(&wrapped, &length.offset(i128::from(size) - 2)?)?;
        wrapped.minus(&gap)
    }
}
