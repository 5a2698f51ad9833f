//! The carriers of `PW_STMT` and `PW_LOOP`, and the removal of their markers.
//!
//! For `if (marker && 0) {} else statement`, clang emits these blocks, in this order:
//!
//! ```text
//! head:   …the marker…  br %marker, test, first
//! test:   br false, empty, first
//! empty:  br after
//! first:  …the statement, in any number of blocks…
//! after:
//! ```

use anyhow::{Context, Result};
use rustc_hash::FxHashMap;

use super::{
    extent, form,
    stated::{Placement, Stated, Subject},
};
use crate::{FunctionCx, fact::shape::Shape, ir::*};

struct Marker<'a, 'ir> {
    stated: &'a Stated<'ir>,
    /// From the marker's first instruction to the end of `head`.
    code: Vec<Inst<'ir>>,
    head: Block<'ir>,
    test: Block<'ir>,
    empty: Block<'ir>,
    first: Block<'ir>,
    after: Block<'ir>,
}

impl<'a, 'ir> Marker<'a, 'ir> {
    fn read(stated: &'a Stated<'ir>) -> Option<Self> {
        let head = stated.annotation.call?.block();
        let variable = stated.annotation.target.underlying_object().as_inst()?;
        let mentions = |inst: &Inst<'ir>| {
            inst.operands().any(|operand| operand.underlying_object() == *variable)
        };
        let start = head.insts().filter(|inst| !inst.opcode().is_cast()).find(mentions)?;
        let [test, first] = head.successors()[..] else { return None };
        let [empty, also_first] = test.successors()[..] else { return None };
        let [after] = empty.successors()[..] else { return None };
        let code = std::iter::successors(Some(start), |inst| inst.next()).collect();
        (first == also_first).then_some(Self { stated, code, head, test, empty, first, after })
    }

    /// Removes the marker, and leaves the blocks as clang would have made them without it. Says
    /// whether the code after the statement can no longer be reached.
    fn fold(&self, f: &mut FunctionCx<'ir>, storage: &mut Vec<Global<'ir>>) -> Result<bool> {
        let objects: Vec<Value<'ir>> = self
            .code
            .iter()
            .flat_map(|inst| inst.operands())
            .map(Value::underlying_object)
            .collect();
        storage.extend(objects.iter().filter_map(|object| object.as_global()));
        // An earlier marker may have moved this one's code to another block.
        let head = self.code[0].block();
        f.erase_all(&self.code)?;
        f.at_end(head).jump(self.first)?;
        f.erase_blocks(&[self.test, self.empty])?;
        for variable in objects.into_iter().filter_map(Value::as_inst) {
            let is_unused = |inst: Inst<'ir>| !inst.is_erased() && inst.users().is_empty();
            let casts: Vec<Inst<'ir>> = variable
                .users()
                .into_iter()
                .filter_map(Value::as_inst)
                .filter(|&i| i.opcode().is_cast() && is_unused(i))
                .collect();
            casts.into_iter().try_for_each(|cast| f.erase(cast))?;
            if is_unused(variable) {
                f.erase(variable)?;
            }
        }
        f.merge_into_predecessor(self.first)?;
        Ok(!f.merge_into_predecessor(self.after)? && self.after.predecessors().is_empty())
    }
}

/// The loop that a statement is. Its header is the first block that the code before simply jumps
/// to; if that block heads no loop, the statement never repeats, and a later loop is an inner one.
/// The loops that clang makes for arrays of objects are told by their phis.
fn loop_of<'ir>(
    blocks: &[Block<'ir>],
    shape: &Shape<'ir>,
    positions: &FxHashMap<Block<'ir>, usize>,
) -> Option<Loop<'ir>> {
    let is_jumped_to = |block: Block<'ir>| {
        let mut earlier = block.predecessors();
        earlier.retain(|from| positions[from] < positions[&block]);
        matches!(earlier[..], [from] if from.successors().len() == 1)
    };
    let headed = |block: Block<'ir>| shape.innermost(block).filter(|found| found.header() == block);
    let mut written = blocks.iter().skip(1).copied().filter(|block| block.phis().is_empty());
    let found = headed(written.find(|&block| is_jumped_to(block))?)?;
    // With two, as after a loop in a statement expression, there is no telling which was meant.
    written.all(|block| headed(block).is_none() || shape.contains(found, block)).then_some(found)
}

pub(super) fn lower<'a, 'ir>(
    f: &mut FunctionCx<'ir>,
    stated: &[&'a Stated<'ir>],
    placements: &mut Vec<Placement<'a, 'ir>>,
    storage: &mut Vec<Global<'ir>>,
) -> Result<()> {
    let positions: FxHashMap<Block<'ir>, usize> = f.blocks().into_iter().zip(0..).collect();
    let read = |stated: &&'a Stated<'ir>| {
        let Annotation { file, line, .. } = &stated.annotation;
        Marker::read(stated).with_context(|| {
            format!(
                "{file}:{line}: other passes have changed this statement before `pw-source` saw it"
            )
        })
    };
    let mut markers: Vec<Marker<'a, 'ir>> = stated.iter().map(read).collect::<Result<_>>()?;
    // Inner statements first, since theirs is the fact that stays.
    markers.sort_by_key(|marker| std::cmp::Reverse(positions[&marker.head]));
    let leading: FxHashMap<Inst<'ir>, &Marker<'a, 'ir>> =
        markers.iter().map(|marker| (marker.code[0], marker)).collect();
    let shape = Shape::of(f.function()).context("the function is unfinished")?;
    let blocks_of =
        |marker: &Marker<'a, 'ir>| extent::blocks(marker.first, marker.after, &shape, &positions);
    for marker in &markers {
        let stated = marker.stated;
        if stated.subject == Subject::Statement {
            let insts = blocks_of(marker)
                .into_iter()
                .flat_map(Block::insts)
                .filter(|inst| !inst.is_debug_intrinsic());
            placements.extend(insts.map(|inst| Placement::new(stated, inst.into())));
            continue;
        }
        // Several macros may stand before one loop.
        let stacked = std::iter::successors(Some(marker), |outer| {
            leading.get(&outer.first.first()?).copied()
        });
        let blocks = blocks_of(stacked.last().unwrap_or(marker));
        match loop_of(&blocks, &shape, &positions) {
            Some(found) => {
                let counts_body = form::counts_body(found, &shape, &positions);
                placements.push(Placement { stated, carrier: found.into(), counts_body });
            }
            None => {
                let Annotation { file, line, .. } = &stated.annotation;
                let why = "`PW_LOOP` stands before no loop that can repeat, or before several";
                let keeper = &f.scope.run.shared.keeper;
                keeper.note_unplaced(f.module(), stated.kind.fact(), file, *line, why);
            }
        }
    }
    drop(shape);
    let mut has_dead_code = false;
    for marker in &markers {
        has_dead_code |= marker.fold(f, storage)?;
    }
    // Clang emits no code after a `return` or `break`. It stays if the program takes its address.
    if has_dead_code {
        f.erase_unreachable_blocks().ok();
    }
    Ok(())
}
