//! Rebuilding SSA form for a value that has several definitions.

use rustc_hash::FxHashSet;

use super::{FunctionCx, utility::block_of_use};
use crate::{Error, Result, error::require, ffi::*, ir::*};

impl<'ir> FunctionCx<'ir> {
    /// Makes each of `uses` read the definition that reaches it, as LLVM's `SSAUpdater` does, and
    /// returns the phis that this needed. Each definition is the value at the end of its block.
    /// On a path with no definition, the value is undefined.
    ///
    /// The blocks between the definitions and the uses must have their terminators and complete phis.
    #[track_caller]
    pub fn rewrite_uses(
        &mut self,
        uses: &[Operand<'ir>],
        definitions: &[(Value<'ir>, Block<'ir>)],
    ) -> Result<Vec<Phi<'ir>>> {
        let Some(&(first, _)) = definitions.first() else {
            return Err(Error::edit("this needs at least one definition"));
        };
        for &(value, block) in definitions {
            self.check_replacement(first, value)?;
            self.check(block)?;
        }
        require!(first.ty().is_data(), "there can be no phi of {}", first.ty());
        for &slot in uses {
            self.check(slot.inst)?;
            let Some(old) = slot.value().filter(|old| old.parent_function().is_some()) else {
                let Operand { inst, index } = slot;
                return Err(Error::edit(format!(
                    "operand {index} of this `{}` is no instruction or argument",
                    inst.opcode()
                )));
            };
            self.check_replacement(old, first)?;
        }
        self.check_paths(uses, definitions)?;
        self.note_local_meaning();
        let phis = self.update_ssa(uses, definitions, None);
        self.recheck(|| uses.iter().map(|slot| slot.inst).chain(phis.iter().map(|&phi| *phi)));
        for slot in uses.iter().filter(|s| s.inst.reads_memory() || s.inst.writes_memory()) {
            self.changed(slot.inst);
            self.scope.note_new_accesses(self.function());
        }
        Ok(phis)
    }

    /// Walks back from the uses as LLVM will, which takes a block's phis to list its predecessors.
    #[track_caller]
    fn check_paths(
        &self,
        uses: &[Operand<'ir>],
        definitions: &[(Value<'ir>, Block<'ir>)],
    ) -> Result<()> {
        let mut work: Vec<Block<'ir>> = uses.iter().map(|&slot| block_of_use(slot)).collect();
        let mut seen: FxHashSet<Block<'ir>> = definitions.iter().map(|each| each.1).collect();
        seen.extend(&work);
        work.sort_unstable_by_key(|block| block.raw());
        work.dedup();
        while let Some(block) = work.pop() {
            self.check(block)?;
            require!(block.is_finished(), "{block:?} is unfinished");
            work.extend(block.predecessors().into_iter().filter(|&from| seen.insert(from)));
        }
        Ok(())
    }

    /// The caller must have checked what `rewrite_uses` checks, and logged the change.
    pub(super) fn update_ssa(
        &self,
        uses: &[Operand<'ir>],
        definitions: &[(Value<'ir>, Block<'ir>)],
        described: Option<Inst<'ir>>,
    ) -> Vec<Phi<'ir>> {
        let (values, blocks): (Vec<Value<'ir>>, Vec<Block<'ir>>) =
            definitions.iter().copied().unzip();
        let uses: Vec<PwSsaUse> =
            uses.iter().map(|slot| PwSsaUse { inst: slot.inst.raw(), index: slot.index }).collect();
        let described = described.map_or(std::ptr::null_mut(), |inst| inst.raw());
        let (blocks, values) = (PwValues::of(&blocks), PwValues::of(&values));
        // SAFETY: the types agree and the paths are finished. LLVM frees only phis that it has made.
        unsafe {
            Phi::collect(|out| {
                pw_ssa_rewrite(blocks, values, uses.as_ptr(), uses.len(), described, out)
            })
        }
    }
}
