//! The proofs, on small pairs of control-flow graphs.
//!
//! `h>bx` says that block `h` leads to `b` and `x`, and the first block is the entry. A letter is the
//! same block on both sides, and a capital a block with an effect. A digit is a new block.

use super::{
    nest::{Nest, NestBlock, NestLoop},
    proof::{Evidence, Origin, Traces, Witness},
};
use crate::{
    fact::LoopChange::{self, *},
    keeper::profile::*,
};

/// Blocks must be listed after their dominators.
fn nest(text: &str) -> (Nest, Vec<char>) {
    let names: Vec<char> = text.split(' ').map(|block| block.chars().next().unwrap()).collect();
    let number = |name: char| names.iter().position(|&each| each == name).unwrap() as u32;
    let block = |text: &str| NestBlock {
        successors: text.chars().skip(2).map(number).collect(),
        ..NestBlock::default()
    };
    let mut nest = Nest { blocks: text.split(' ').map(block).collect(), loops: Vec::new() };
    let all = 0..names.len() as u32;
    let reached = |nest: &Nest, from: u32, without: u32| {
        let mut found = vec![from];
        for at in 0.. {
            let Some(&block) = found.get(at) else { break };
            let next: Vec<u32> = nest
                .successors(block)
                .filter(|to| block != without && !found.contains(to))
                .collect();
            found.extend(next);
        }
        found
    };
    for header in all.clone() {
        let dominates = |nest: &Nest, a: u32, b: u32| a == b || !reached(nest, 0, a).contains(&b);
        nest.blocks[header as usize].dominator =
            (0..header).rfind(|&a| dominates(&nest, a, header));
        let is_latch = |block: u32| {
            dominates(&nest, header, block) && nest.successors(block).any(|to| to == header)
        };
        let is_inside = |&block: &u32| {
            dominates(&nest, header, block)
                && (block == header
                    || reached(&nest, block, header)
                        .into_iter()
                        .any(|to| to != header && is_latch(to)))
        };
        if all.clone().any(is_latch) {
            let (blocks, parent): (Vec<u32>, _) =
                (all.clone().filter(is_inside).collect(), nest.innermost(header));
            let (depth, of) = (nest.depth(header) + 1, nest.loops.len() as u32);
            blocks.iter().for_each(|&block| nest.blocks[block as usize].innermost = Some(of));
            nest.loops.push(NestLoop { header, parent, depth, blocks });
        }
    }
    nest.find_irreducible_blocks();
    (nest, names)
}

/// The origin of the loop at `header`. `copies` has new blocks, each with the old block that it copies.
fn origin(
    profile: Profile,
    before: &str,
    after: &str,
    copies: &[(char, char)],
    header: char,
) -> Option<Origin> {
    let ((old, old_names), (new, new_names)) = (nest(before), nest(after));
    let find = |names: &[char], name: char| {
        names.iter().position(|&each| each == name).map(|at| at as u32)
    };
    let traces = |&name: &char| {
        let copied = copies.iter().find(|copy| copy.0 == name).map_or(name, |copy| copy.1);
        let witness = |block: u32| Witness {
            nest: 0,
            block,
            inst: profile.hints(UNROLLS).then_some(block),
            is_end: true,
        };
        let witnesses = find(&old_names, copied).map(witness).into_iter().collect();
        let has_old_effect = name.is_uppercase();
        Traces { same: find(&old_names, name), witnesses, has_old_effect, ..Traces::default() }
    };
    let traces: Vec<Traces> = new_names.iter().map(traces).collect();
    let survivors: Vec<Option<u32>> =
        old_names.iter().map(|&name| find(&new_names, name)).collect();
    let evidence = Evidence {
        old: &old,
        nest: 0,
        new: &new,
        traces: &traces,
        survivors: Some(&survivors),
        counters: &Default::default(),
        profile,
        is_batch: false,
    };
    evidence.origin(new.innermost(find(&new_names, header).unwrap()).unwrap())
}

fn steps(
    profile: Profile,
    before: &str,
    after: &str,
    copies: &[(char, char)],
    header: char,
) -> Vec<LoopChange<u32>> {
    origin(profile, before, after, copies, header).unwrap().steps.unwrap()
}

#[test]
fn rotation_needs_the_only_exit() {
    assert_eq!(steps(PLAIN, "e>h h>bx b>h x", "e>bx b>h h>bx x", &[], 'b'), [Rewritten, Rotated]);
    assert_eq!(steps(PLAIN, "e>h h>bx b>hx x", "e>bx b>hx h>bx x", &[], 'b'), [Rewritten]);
}

#[test]
fn unrolling_counts_only_the_copies_that_every_cycle_passes() {
    let (profile, copies) = (PLAIN.hint(UNROLLS), [('1', 'h'), ('2', 'h')]);
    let unrolled = [Rewritten, Unrolled { factor: 3 }];
    assert_eq!(steps(profile, "e>h h>hx x", "e>h h>1x 1>2x 2>hx x", &copies, 'h'), unrolled);
    // A retry loop, split into a nest whose inner loop was unrolled in full.
    assert_eq!(
        steps(profile, "e>h h>hl l>hx x", "e>h h>1l 1>2l 2>l l>hx x", &copies, 'h'),
        [Rewritten]
    );
}

#[test]
fn a_cycle_that_may_leave_the_loop_joins_the_outer_one() {
    let (before, joined) = ("e>o o>h h>hl l>ox x", [Rewritten, Merged { outer: 0 }]);
    assert_eq!(steps(CORRECT, before, "e>h h>hl l>hx x", &[], 'h'), joined);
    assert_eq!(steps(PLAIN, before, "e>h h>hx x", &[], 'h'), joined);
    // The edge out of the inner loop may have been threaded back into it, unless an effect is in the way.
    assert_eq!(
        steps(CORRECT, "e>o o>h h>bl b>hl l>ox x", "e>o o>h h>bl b>h l>ox x", &[], 'h'),
        joined
    );
    assert_eq!(
        steps(CORRECT, "e>O O>h h>bl b>hl l>Ox x", "e>O O>h h>bl b>h l>Ox x", &[], 'h'),
        [Rewritten]
    );
}

#[test]
fn a_cycle_with_two_ways_in_was_never_bounded() {
    let before = "e>o o>ab a>b b>al l>ox x";
    assert_eq!(origin(CORRECT, before, "e>o o>a a>b b>al l>ox x", &[], 'a'), None);
    assert_eq!(steps(CORRECT, before, "e>o o>a a>b b>al l>ox x", &[], 'o'), [Rewritten]);
    assert_eq!(origin(CORRECT, "e>ah a>h h>ha", "e>h h>h", &[], 'h').and_then(|it| it.steps), None);
}

#[test]
fn a_copy_that_goes_around_the_outer_loop_is_joined_with_it() {
    let (before, cloner) = ("e>o o>h h>xb b>oc c>hx x", PLAIN.hint(COPIES_LOOPS));
    let after = |copy: &str| format!("e>o1 o>h h>xb b>oc c>hx {copy} x");
    let copies = [('1', 'h'), ('2', 'b'), ('3', 'c')];
    // The copy of `c` has been folded to an exit, and that of `o` has been merged away.
    let joined = steps(cloner, before, &after("1>x2 2>1x"), &copies, '1');
    assert_eq!(joined, [Rewritten, Merged { outer: 0 }]);
    assert_eq!(steps(cloner, before, &after("1>x2 2>x3 3>1x"), &copies, '1'), [Rewritten]);
}
