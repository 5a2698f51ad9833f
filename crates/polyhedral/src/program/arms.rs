//! Finds the accesses that happen whichever way a branch goes.

use passwright::{FunctionView, anyhow::Result, prelude::*};
use rustc_hash::FxHashMap;

use super::events::{Action, Scanned};

/// Where each arm of a branch makes the same access, lets the block of the branch make it instead.
pub fn merge<'ir>(f: &FunctionView<'ir>, events: &mut Vec<Scanned<'ir>>) -> Result<()> {
    let (loops, evolution) = (f.get::<LoopInfo>()?, f.get::<ScalarEvolution>()?);
    let mut by_block: FxHashMap<Block<'ir>, Vec<Scanned<'ir>>> = FxHashMap::default();
    events.drain(..).for_each(|it| by_block.entry(it.block).or_default().push(it));
    let key = |it: &Scanned<'ir>| match &it.event.action {
        Action::Access(access) => {
            Some((access.kind, access.width?, access.bytes.clone(), evolution.of(it.values[0])?))
        }
        _ => None,
    };
    // What follows a call may not happen.
    let leading = |events: &[Scanned<'ir>]| {
        let goes_on = |it: &&Scanned<'ir>| {
            matches!(it.event.action, Action::Access(_) | Action::Escape(_) | Action::Stray)
        };
        Vec::from_iter(events.iter().take_while(goes_on).map(key))
    };
    for block in f.function().reverse_post_order().into_iter().rev() {
        let arms = block.successors();
        let is_own = |arm: &Block<'ir>| {
            arm.predecessors() == [block] && loops.loop_for(*arm) == loops.loop_for(block)
        };
        if arms.len() < 2 || !arms.iter().all(is_own) {
            continue;
        }
        let mut keys =
            Vec::from_iter(arms.iter().map(|arm| leading(by_block.entry(*arm).or_default())));
        for wanted in keys[0].clone().into_iter().flatten() {
            let places =
                keys.iter().map(|keys| keys.iter().position(|it| it.as_ref() == Some(&wanted)));
            let places: Option<Vec<usize>> = places.collect();
            let Some(places) = places.filter(|_| evolution.dominates(wanted.3, block)) else {
                continue;
            };
            let mut same: Option<Scanned<'ir>> = None;
            for ((arm, keys), at) in arms.iter().zip(&mut keys).zip(places) {
                keys.remove(at);
                same = Some(by_block.entry(*arm).or_default().remove(at));
            }
            if let Some(mut same) = same {
                (same.block, same.event.block) = (block, block.into());
                by_block.entry(block).or_default().push(same);
            }
        }
    }
    events.extend(f.blocks().iter().filter_map(|block| by_block.remove(block)).flatten());
    Ok(())
}
