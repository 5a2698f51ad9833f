//! Finds the old code that new code goes around. A pass such as Polly writes a region anew, and leaves
//! the old one behind a branch that it may never take.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::keeper::diff::{Class, Diff, Id};

/// The old blocks and instructions between a new branch that can lead to one of `unexplained` and the
/// place where that way comes back to old code.
pub(in crate::keeper) fn bypassed(diff: &Diff, unexplained: &[Id]) -> Vec<Id> {
    if unexplained.is_empty() {
        return Vec::new();
    }
    let blocks = diff.blocks();
    let insts = |block: Id| blocks.get(&block).copied().unwrap_or_default();
    let successors =
        |block: Id| insts(block).last().into_iter().flat_map(|&end| diff.successors(end));
    let is_new = |block: Id| insts(block).iter().all(|&id| diff[id].is_new);
    let new: FxHashSet<Id> = blocks.keys().copied().filter(|&block| is_new(block)).collect();
    let mut predecessors: FxHashMap<Id, Vec<Id>> = FxHashMap::default();
    for &block in blocks.keys() {
        successors(block).for_each(|to| predecessors.entry(to).or_default().push(block));
    }
    let starts =
        || unexplained.iter().map(|&id| diff[id].parent).filter(|block| new.contains(block));
    let after =
        closure(starts(), |block| successors(block).filter(|_| new.contains(&block)).collect());
    let before = closure(starts(), |block| {
        predecessors.get(&block).filter(|_| new.contains(&block)).cloned().unwrap_or_default()
    });
    let rejoins = |block: &Id| after.contains(block) && !new.contains(block);
    if !after.iter().any(rejoins) {
        return Vec::new();
    }
    let is_fork =
        |block: &Id| insts(*block).last().is_some_and(|&end| diff.is_new(end, Class::Branch));
    let forks = before.iter().copied().filter(is_fork);
    let around = closure(forks.flat_map(successors), |block| {
        successors(block).filter(|_| !rejoins(&block)).collect()
    });
    let mut found: Vec<Id> = around.into_iter().filter(|block| !rejoins(block)).collect();
    found.sort_unstable();
    let whole =
        found.into_iter().flat_map(|block| [block].into_iter().chain(insts(block).iter().copied()));
    whole.filter(|&id| !diff[id].is_new).collect()
}

fn closure(starts: impl Iterator<Item = Id>, next: impl Fn(Id) -> Vec<Id>) -> FxHashSet<Id> {
    let (mut work, mut found): (Vec<Id>, FxHashSet<Id>) = (starts.collect(), FxHashSet::default());
    while let Some(block) = work.pop() {
        if found.insert(block) {
            work.extend(next(block));
        }
    }
    found
}
