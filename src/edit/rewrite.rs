//! Applies a rule to instructions until it applies to none.

use std::{collections::VecDeque, iter::successors, panic::Location};

use rustc_hash::FxHashSet;

use super::FunctionCx;
use crate::{Error, Result, ir::*, keeper::Event};

/// Rules that need more rewrites than this for each instruction are taken to undo each other.
const REWRITES_PER_INST: usize = 64;

#[derive(Default)]
struct Worklist<'ir> {
    queue: VecDeque<Inst<'ir>>,
    queued: FxHashSet<Inst<'ir>>,
}

impl<'ir> Worklist<'ir> {
    fn add(&mut self, insts: impl IntoIterator<Item = Inst<'ir>>) {
        self.queue.extend(insts.into_iter().filter(|&inst| self.queued.insert(inst)));
    }

    fn take(&mut self) -> Option<Inst<'ir>> {
        self.queue.pop_front().inspect(|inst| _ = self.queued.remove(inst))
    }
}

impl<'ir> FunctionCx<'ir> {
    /// Offers each instruction that can run to `rule`, which may build before it and return a value
    /// to [`replace`](Self::replace) it with. Returns the number of replacements.
    ///
    /// After a replacement, the operands that have become dead are erased, and the new value gets
    /// their labels as derived ones. The new instructions, the users and the remaining operands are
    /// offered again. A rule that changes an instruction in place returns that instruction. Rules
    /// that never come to rest give an error.
    #[track_caller]
    pub fn rewrite(
        &mut self,
        mut rule: impl FnMut(&mut Self, Inst<'ir>) -> anyhow::Result<Option<Value<'ir>>>,
    ) -> anyhow::Result<usize> {
        let (order, mut work) = (self.function().reverse_post_order(), Worklist::default());
        // Code that cannot run may use its own result, which no rule expects.
        let mut unreachable: FxHashSet<Block<'ir>> = self.blocks().into_iter().collect();
        for block in order {
            unreachable.remove(&block);
            work.add(block.insts());
        }
        let (limit, mut count) = (work.queue.len() * REWRITES_PER_INST, 0);
        while let Some(inst) = work.take() {
            if inst.is_erased() || unreachable.contains(&inst.block()) {
                continue;
            }
            let previous = inst.previous();
            let Some(new) = rule(self, inst)? else { continue };
            self.check(inst)?;
            count += 1;
            if count > limit {
                let why = format!("the rule still rewrites `{}`", inst.to_string().trim());
                return Err(Error::Edit { why, caller: Location::caller() }.into());
            }
            let earlier = successors(inst.previous(), |each| each.previous());
            let built: Vec<Inst<'ir>> =
                earlier.take_while(|&each| Some(each) != previous).collect();
            work.add(built.into_iter().rev().chain(new.as_inst()));
            // A pattern may look through a user from the instruction that uses that one.
            let users: Vec<Inst<'ir>> = inst.each_user().filter_map(Value::as_inst).collect();
            work.add(users.iter().copied());
            work.add(users.iter().flat_map(|user| user.each_user()).filter_map(Value::as_inst));
            if new != *inst {
                let operands = inst.operands().filter_map(Value::as_inst).collect();
                self.replace(inst, new)?;
                self.erase_folded(operands, new, &mut work)?;
            }
        }
        Ok(count)
    }

    /// Erases those of `operands` that are dead now that `heir` does their work, and theirs in turn.
    #[track_caller]
    fn erase_folded(
        &mut self,
        mut operands: Vec<Inst<'ir>>,
        heir: Value<'ir>,
        work: &mut Worklist<'ir>,
    ) -> Result<()> {
        while let Some(operand) = operands.pop() {
            if operand.is_erased() {
                continue;
            }
            if *operand != heir && operand.is_trivially_dead() {
                operands.extend(operand.operands().filter_map(Value::as_inst));
                self.scope.facts().flush()?;
                self.erase_with(&[operand], vec![Event::Folded(*operand, heir)])?;
            } else {
                // A pattern that asks for one use may match at the user that is left.
                let users: Vec<Value<'ir>> = operand.each_user().take(2).collect();
                work.add([operand].into_iter().chain(
                    users.first().filter(|_| users.len() == 1).and_then(|user| user.as_inst()),
                ));
            }
        }
        Ok(())
    }
}
