//! The carriers of `PW_STMT` and `PW_LOOP`.

use std::cell::LazyCell;

use anyhow::{Context, Result};
use rustc_hash::FxHashMap;

use super::{
    extent::{self, Positions, is_code},
    layout,
    marker::{Marker, straight_on},
    marks::Handlers,
    meant::{Flow, SEVERAL, Statement},
    openmp,
    stated::{Form, Placement, Stated},
    text::Subject,
};
use crate::{FunctionCx, fact::shape::Shape, ir::*};

const CHANGED: &str = "other passes have changed this statement before `pw-source` saw it";
const EMPTY: &str = "`PW_STMT` stands before a statement that has no instructions";
const REBUILT: &str = "an OpenMP directive may have rebuilt this loop";
const OUTLINED: &str =
    "OpenMP has moved code of this statement to another function, which lacks it";

pub(super) fn lower<'a, 'ir>(
    f: &mut FunctionCx<'ir>,
    stated: &[&'a Stated<'ir>],
    handlers: &Handlers<'ir>,
    placements: &mut Vec<Placement<'a, 'ir>>,
    storage: &mut Vec<Global<'ir>>,
) -> Result<()> {
    let positions: Positions<'ir> = f.blocks().into_iter().zip(0..).collect();
    let mut markers: Vec<Marker<'a, 'ir>> = Vec::with_capacity(stated.len());
    for each in stated {
        match Marker::read(each, &positions) {
            Some(marker) => markers.push(marker),
            None => each.note_unplaced(f, CHANGED),
        }
    }
    // Inner statements first, since theirs is the fact that stays.
    markers.sort_by_cached_key(|marker| std::cmp::Reverse(positions[&marker.head]));
    storage.extend(markers.iter().flat_map(Marker::storage));

    // Most statements need no loops.
    let function = f.function();
    let shape = LazyCell::new(|| Shape::of(function));
    let loop_around = |block: Block<'ir>| shape.as_ref()?.innermost(block);
    let blocks_of = |marker: &Marker<'a, 'ir>| {
        let own = marker.stated.number.and_then(|number| handlers.get(&(number, function)));
        extent::blocks(
            marker.first,
            marker.after,
            own.map_or(&[], Vec::as_slice),
            loop_around,
            &positions,
        )
    };
    let ending_at: FxHashMap<Block<'ir>, &Marker<'a, 'ir>> = (markers.iter())
        .filter_map(|marker| Some((*marker.after.successors().first()?, marker)))
        .collect();
    let mut statements: Vec<(&'a Stated<'ir>, Vec<Inst<'ir>>)> = Vec::new();
    let mut loops: Vec<(&'a Stated<'ir>, &Marker<'a, 'ir>, Vec<Block<'ir>>)> = Vec::new();
    for marker in &markers {
        let stated = marker.stated;
        if stated.subject == Subject::Statement {
            let insts: Vec<Inst<'ir>> =
                blocks_of(marker).into_iter().flat_map(Block::insts).filter(is_code).collect();
            if !marker.is_plain && insts.iter().any(|&inst| openmp::runs_outlined_code(inst)) {
                stated.note_unplaced(f, OUTLINED);
            }
            statements.push((stated, insts));
            continue;
        }
        // Several macros may stand before one loop.
        let stacked = std::iter::successors(Some(marker), |outer| {
            let inner = *ending_at.get(&outer.after)?;
            straight_on(outer.first, &positions).any(|block| block == inner.head).then_some(inner)
        });
        let innermost = stacked.last().unwrap_or(marker);
        loops.push((stated, innermost, blocks_of(innermost)));
    }
    drop(shape);

    // A marker's way around its statement makes cycles that the source lacks, so it goes first.
    let live = layout::fold_markers(f, &markers)?;
    if !loops.is_empty() {
        let flow =
            Flow::new(function, &markers, &positions).context("the function is unfinished")?;
        for (stated, marker, blocks) in loops {
            let statement = Statement::new(&flow, marker, blocks);
            match statement.find_loop() {
                _ if stated.is_ambiguous => stated.note_unplaced(f, SEVERAL),
                _ if !marker.is_plain
                    && openmp::may_be_rebuilt(
                        &statement.blocks,
                        statement.candidate(),
                        &flow.shape,
                    ) =>
                {
                    stated.note_unplaced(f, REBUILT)
                }
                Ok(of) => {
                    placements.push(Placement {
                        form: Form::of(of, &statement),
                        ..Placement::new(stated, of.into())
                    });
                }
                Err(why) => stated.note_unplaced(f, why),
            }
        }
    }
    layout::close_seams(f, &markers, &live, &positions)?;
    for (stated, mut insts) in statements {
        insts.retain(|inst| !inst.is_erased());
        if insts.is_empty() {
            stated.note_unplaced(f, EMPTY);
        }
        placements.extend(insts.into_iter().map(|inst| Placement::new(stated, inst.into())));
    }
    Ok(())
}
