//! Replacing a block's terminator by another.

use rustc_hash::FxHashMap;

use super::{Builder, Place};
use crate::{
    Error, FunctionCx, Result, error::require, fact::holder::move_loop_attachments, ffi::*, ir::*,
    keeper::Event,
};

impl<'ir> FunctionCx<'ir> {
    /// Builds before a terminator, until a new terminator takes its place:
    /// `f.replace_terminator(branch).jump(target)`.
    ///
    /// The new one gets the old one's labels and loop properties, and the uses of an `invoke` if it is
    /// one of the same type. The phis of the old successors get as many values from this block as there
    /// are edges now. The pass must complete those of a new successor.
    #[track_caller]
    pub fn replace_terminator(&mut self, old: impl Into<Inst<'ir>>) -> Builder<'_, 'ir> {
        let old = old.into();
        let mut builder = self.before(old);
        builder.place = match builder.place {
            Ok(_) if old.block().terminator() != Some(old) => {
                Err(Error::edit(format!("{old:?} is no terminator")))
            }
            place => place.map(|place| Place { replaces_next: true, ..place }),
        };
        builder
    }
}

impl<'ir> Builder<'_, 'ir> {
    /// Puts an unlinked terminator in place of a live one.
    #[track_caller]
    pub(super) fn supersede(
        &mut self,
        old: Inst<'ir>,
        new: Inst<'ir>,
        place: Place<'ir>,
    ) -> Result<Inst<'ir>> {
        let successors = old.successors();
        let mut edges: FxHashMap<Block<'ir>, usize> =
            successors.iter().map(|&it| (it, 0)).collect();
        self.link(new, place);
        new.successors()
            .iter()
            .for_each(|to| edges.get_mut(to).into_iter().for_each(|count| *count += 1));
        move_loop_attachments(old, new);
        let name = old.name_bytes();
        if old.ty() == new.ty() {
            // SAFETY: both are live, differ, and have one type.
            unsafe { pw_replace_uses(old.raw(), new.raw()) };
        }
        self.cx.unlink_all(&[old], vec![Event::Became(*old, *new)]);
        for to in successors {
            edges
                .remove(&to)
                .map_or(Ok(()), |count| self.cx.resize_phis(to, place.block, count))?;
        }
        self.place = Ok(Place { next: None, replaces_next: false, ..place });
        if !new.ty().is_void() {
            self.cx.set_name(new, name)?;
        }
        Ok(new)
    }

    /// Checks and logs that a terminator with this result and these operands comes. The keeper may read
    /// the CFG here, which it could not while an unlinked terminator uses blocks.
    #[track_caller]
    pub(super) fn prepare_end(
        &mut self,
        place: Place<'ir>,
        result: Option<Type<'ir>>,
        operands: &[Value<'ir>],
    ) -> Result<()> {
        if let Some(old) = place.next {
            require!(!old.is_eh_pad(), "a `catchswitch` cannot be replaced");
            require!(
                !operands.contains(&old),
                "the new terminator uses {old:?}, so cannot replace it"
            );
            if result != Some(old.ty()) || !old.ty().is_data() {
                self.cx.check_erasable(&[old])?;
            }
            self.cx.scope.facts().flush()?;
            self.cx.scope.facts().lift_block_facts(old)?;
        }
        self.cx.change_cfg_freely()
    }
}
