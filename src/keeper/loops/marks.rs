//! Marks: metadata that says which old block an instruction is a copy of. They are on a function only
//! around the passes that copy loops.

use std::{iter::successors, rc::Rc};

use rustc_hash::FxHashMap;

use super::table::Table;
use crate::{fact::holder::attach, ir::*, keeper::labels::Node};

const KIND: &str = "passwright.copy";

/// The marks on one function.
pub(in crate::keeper) struct Marking(Vec<u32>);

/// A table, and one of its blocks.
type Marked = (Rc<Table>, u32);

/// LLVM never frees a node, so marks are used again.
#[derive(Default)]
pub(in crate::keeper) struct Marks {
    /// Each node, and while it is in use what it stands for.
    all: Vec<(Node, Option<Marked>)>,
    numbers: FxHashMap<Node, u32>,
    free: Vec<u32>,
    /// Known from the first use on, since asking for it adds it to the bitcode.
    kind: Option<u32>,
}

impl Marks {
    pub fn are_in_use(&self) -> bool {
        self.free.len() < self.all.len()
    }

    /// Marks all terminators, and all the code of loops that have facts. With `each_apart`, each of
    /// those instructions gets a mark of its own.
    pub(super) fn put(
        &mut self,
        table: &Rc<Table>,
        blocks: impl Iterator<Item = (u32, Block<'static>)>,
        each_apart: bool,
    ) -> Marking {
        let mut taken: Vec<u32> = Vec::new();
        for (number, block) in blocks {
            let types = block.ty().types();
            let kind = *self.kind.get_or_insert_with(|| types.metadata_kind(KIND));
            let has_facts =
                table.nest.innermost(number).is_some_and(|of| !table.facts[of as usize].is_empty());
            let first = if has_facts { block.first() } else { block.terminator() };
            let insts = successors(first, |inst| inst.next());
            for (inst, index) in
                insts.filter(|inst| inst.as_phi().is_none() && !inst.is_debug_intrinsic()).zip(0..)
            {
                if index == 0 || each_apart {
                    taken.push(self.take(types, (table.clone(), number)));
                }
                attach(*inst, kind, taken.last().map(|&mark| self.all[mark as usize].0));
            }
        }
        Marking(taken)
    }

    fn take(&mut self, types: Types<'static>, meaning: (Rc<Table>, u32)) -> u32 {
        let mark = self.free.pop().unwrap_or_else(|| {
            let mark = self.all.len() as u32;
            let node =
                types.global_tuple(&[Some(types.metadata_constant(types.i32().const_int(mark)))]);
            self.all.push((node, None));
            self.numbers.insert(node, mark);
            mark
        });
        self.all[mark as usize].1 = Some(meaning);
        mark
    }

    /// An instruction's mark, with the table and block that it stands for.
    pub(super) fn read(&self, inst: Value<'static>) -> Option<(u32, &Rc<Table>, u32)> {
        let mark = *self.numbers.get(&Metadata::attached(inst, self.kind?)?)?;
        let meaning = self.all[mark as usize].1.as_ref();
        debug_assert!(meaning.is_some(), "a mark was released while a copy had it");
        meaning.map(|(table, block)| (mark, table, *block))
    }

    pub fn is_on(&self, inst: Inst<'static>) -> bool {
        self.read(*inst).is_some()
    }

    /// Takes all marks off a function, those that were copied into it too.
    pub fn remove(&self, function: Function<'static>) {
        if let Some(kind) = self.kind {
            let insts = |block: Block<'static>| successors(block.first(), |inst| inst.next());
            function
                .blocks()
                .into_iter()
                .flat_map(insts)
                .for_each(|inst| attach(*inst, kind, None));
        }
    }

    /// Call once no instruction has one of these marks.
    pub fn release(&mut self, Marking(marks): Marking) {
        marks.iter().for_each(|&mark| self.all[mark as usize].1 = None);
        self.free.extend(marks);
    }
}
