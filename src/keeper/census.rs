//! Accounts for the facts that go while nothing watches them: those of a function that is deleted whole,
//! and those of dead code that a pass over the whole module tidies away.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{
    fate::Fate,
    labels::{Labels, Node},
    ledger::Ledger,
};
use crate::ir::*;

/// Attachments, each with its kind.
pub(super) type Facts = Vec<(u32, Node)>;

struct Record {
    /// It goes when the body goes, and stays when the body moves to another function.
    entry: WeakValue,
    facts: Facts,
    /// The kinds of the facts on its loops.
    on_loops: SmallVec<[u32; 2]>,
    was_inlined: bool,
    /// Once a pass has run on it of which only a part was watched: the facts of each kind that the
    /// watched part has gained.
    balance: Option<FxHashMap<u32, i64>>,
}

/// What each function had when the keeper last saw all of it, by its entry block.
#[derive(Default)]
pub(super) struct Census(FxHashMap<Block<'static>, Record>);

/// The counted facts of a function that is not watched.
pub(super) fn facts_of(function: Function<'static>, labels: &Labels) -> Facts {
    let on_insts = function.insts().map(|inst| (inst, labels.on(*inst)));
    let counted = on_insts.filter(|(inst, facts)| labels.are_counted(*inst, facts));
    labels.on(function.into()).into_iter().chain(counted.flat_map(|each| each.1)).collect()
}

fn add(counts: &mut FxHashMap<u32, i64>, sign: i64, facts: &Facts, labels: &Labels) {
    for run in facts.chunk_by(|a, b| a.0 == b.0) {
        let count: u64 = run.iter().map(|&(kind, node)| labels.count(kind, node)).sum();
        *counts.entry(run[0].0).or_default() += sign * count as i64;
    }
}

impl Census {
    fn get(&mut self, function: Function<'static>) -> Option<&mut Record> {
        self.0.get_mut(&function.entry()?).filter(|record| !record.entry.is_freed())
    }

    pub fn has(&mut self, function: Function<'static>) -> bool {
        self.get(function).is_some()
    }

    pub fn record(
        &mut self,
        function: Function<'static>,
        facts: Facts,
        on_loops: SmallVec<[u32; 2]>,
        labels: &Labels,
        ledger: &mut Ledger,
    ) {
        let Some(entry) = function.entry() else { return };
        let was_inlined = self.get(function).is_some_and(|record| record.was_inlined);
        let record =
            Record { entry: WeakValue::fixed(*entry), facts, on_loops, was_inlined, balance: None };
        // An earlier block at the same address has gone.
        if let Some(earlier) =
            self.0.insert(entry, record).filter(|earlier| earlier.entry.is_freed())
        {
            earlier.account_for_all(labels, ledger);
        }
    }

    /// Call with -1 and the watched facts before a pass of which only a part is watched, and with 1 after it.
    pub fn adjust(
        &mut self,
        function: Function<'static>,
        sign: i64,
        facts: &Facts,
        labels: &Labels,
    ) {
        if let Some(record) = self.get(function) {
            add(record.balance.get_or_insert_default(), sign, facts, labels);
        }
    }

    /// Enters what such passes have deleted from a function, which has the facts that `now` lists.
    pub fn reconcile(
        &mut self,
        function: Function<'static>,
        now: impl FnOnce() -> Facts,
        labels: &Labels,
        ledger: &mut Ledger,
    ) {
        let Some((mut missing, record)) =
            self.get(function).and_then(|record| Some((record.balance.take()?, record)))
        else {
            return;
        };
        add(&mut missing, 1, &std::mem::replace(&mut record.facts, now()), labels);
        add(&mut missing, -1, &record.facts, labels);
        missing
            .into_iter()
            .for_each(|(kind, count)| ledger.count(kind, Fate::Gone, count.max(0) as u64));
    }

    /// Call before a pass that may change the function's entry block, and cannot delete the function.
    pub fn forget(&mut self, function: Function<'static>) {
        if let Some(entry) = function.entry().filter(|_| self.has(function)) {
            self.0.remove(&entry);
        }
    }

    /// The block may be gone by now.
    pub fn note_inlined(&mut self, entry: Block<'static>) {
        self.0.get_mut(&entry).into_iter().for_each(|record| record.was_inlined = true);
    }

    /// Enters all that has gone so far.
    pub fn settle(&mut self, module: Module<'static>, labels: &Labels, ledger: &mut Ledger) {
        let gone = self.0.extract_if(|_, record| record.entry.is_freed());
        gone.for_each(|(_, record)| record.account_for_all(labels, ledger));
        for function in module.definitions() {
            self.reconcile(function, || facts_of(function, labels), labels, ledger);
        }
    }
}

impl Record {
    fn account_for_all(self, labels: &Labels, ledger: &mut Ledger) {
        let fate = if self.was_inlined { Fate::Merged } else { Fate::Gone };
        for (kind, node) in self.facts {
            ledger.count(kind, fate, labels.count(kind, node));
        }
        self.on_loops.into_iter().for_each(|kind| ledger.count(kind, fate, 1));
    }
}
