//! How many back edges each loop of the IR may take, by its claim and by its code.

use std::fmt;

use anyhow::Result;
use passwright::{Bound, InnerBound, analysis::Count, prelude::*};
use passwright_binary::map::Basis;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::rising;

/// A maximum from here on that no test spells out is taken for the range of the counter's type.
/// Unrolling and vectorizing divide that range, so it lies well below 2^31.
const TYPE_RANGE: u64 = 1 << 20;

/// The most back edges for each entry.
#[derive(Clone, Copy)]
pub(crate) struct Limit {
    pub most: u64,
    pub basis: Basis,
}

/// Why a loop has no limit.
#[derive(Clone, Copy)]
pub(crate) enum Lack {
    Nothing,
    Stale,
    TypeRange,
    Endless,
}

impl fmt::Display for Lack {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Nothing => "has no bound",
            Self::Stale => "has a stale bound",
            Self::Endless => "never ends",
            Self::TypeRange => "has no bound but the range of its counter",
        })
    }
}

pub(crate) type Limits<'ir> = FxHashMap<Loop<'ir>, Result<Limit, Lack>>;

/// The smaller of each loop's claim and what its code shows, unless the code overrules the claim.
pub(crate) fn limits<'ir>(m: &ModuleView<'ir>, function: Function<'ir>) -> Result<Limits<'ir>> {
    let (code, values) = (Code::of(m, function)?, m.get_for::<LazyValueInfo>(function)?);
    let limit = |of: Loop<'ir>| {
        let shown = code.constant(code.evolution.backedge_count(of, Count::ConstantMax));
        let shown = shown.or_else(|| rising::most_back_edges(of, code.loops, values));
        let limit = match (m.find_fact::<Bound>(of)?, shown) {
            (Some(_), _) if code.is_endless(of) => Err(Lack::Endless),
            (Some(Found::Current(Bound(most))), _)
                if shown.is_none_or(|shown| most < shown) && code.excess(of, most).is_none() =>
            {
                Ok(Limit { most, basis: Basis::Claim })
            }
            (Some(Found::Current(_)), Some(most)) => Ok(Limit { most, basis: Basis::Code }),
            (_, Some(most)) if most < TYPE_RANGE || code.spells_out(of, most) => {
                Ok(Limit { most, basis: Basis::Code })
            }
            (Some(_), _) => Err(Lack::Stale),
            (None, Some(_)) => Err(Lack::TypeRange),
            (None, None) => Err(Lack::Nothing),
        };
        Ok((of, limit))
    };
    code.loops.loops().into_iter().map(limit).collect()
}

/// The claim on an inner loop that shares its header with a loop.
pub(crate) struct InnerLimit<'ir> {
    back_edges: u64,
    blocks: FxHashSet<Block<'ir>>,
    /// Those that the rest of the loop passes on its way back to the header.
    shared: FxHashSet<Block<'ir>>,
}

impl<'ir> InnerLimit<'ir> {
    pub fn of(m: &ModuleView<'ir>, of: Loop<'ir>) -> Result<Option<Self>> {
        Ok(m.fact::<InnerBound>(of)?.map(|claim| {
            let blocks: FxHashSet<Block<'ir>> = claim.blocks(of).into_iter().collect();
            let is_entered =
                |it: &Block<'ir>| it.predecessors().iter().any(|it| !blocks.contains(it));
            let mut work: Vec<Block<'ir>> = blocks.iter().copied().filter(is_entered).collect();
            let mut shared: FxHashSet<Block<'ir>> = FxHashSet::default();
            while let Some(block) = work.pop() {
                if block != of.header() && blocks.contains(&block) && shared.insert(block) {
                    work.extend(block.successors());
                }
            }
            Self { back_edges: claim.back_edges, blocks, shared }
        }))
    }

    /// The most back edges on a path that starts in one of `starts`, and passes only `passed`.
    pub fn on_path(
        &self,
        mut starts: impl Iterator<Item = Block<'ir>>,
        passed: &FxHashSet<Block<'ir>>,
    ) -> Option<Limit> {
        // The first back edge may then end an iteration of the outer loop.
        let most =
            self.back_edges.checked_add(starts.any(|it| self.shared.contains(&it)).into())?;
        passed.is_subset(&self.blocks).then_some(Limit { most, basis: Basis::Claim })
    }
}

/// A count that lies above a loop's claim.
pub(crate) struct Excess {
    pub back_edges: u64,
    /// If not, a call that the module cannot see into might end the loop early.
    pub is_exact: bool,
}

/// What one function's code shows of its loops.
pub(crate) struct Code<'a, 'ir> {
    loops: LoopInfo<'a, 'ir>,
    evolution: ScalarEvolution<'a, 'ir>,
}

impl<'a, 'ir> Code<'a, 'ir> {
    pub fn of(m: &'a ModuleView<'ir>, function: Function<'ir>) -> Result<Self> {
        Ok(Self {
            loops: m.get_for::<LoopInfo>(function)?,
            evolution: m.get_for::<ScalarEvolution>(function)?,
        })
    }

    /// The count that overrules a claim. ScalarEvolution's is that of a run in which each call
    /// returns, so a claim stands against it if a call in the loop is seen to leave.
    pub fn excess(&self, of: Loop<'ir>, claimed: u64) -> Option<Excess> {
        let count = self.constant(self.evolution.backedge_count(of, Count::Exact));
        let back_edges = count.filter(|&count| count > claimed)?;
        let insts = self.loops.blocks(of).into_iter().flat_map(Block::insts);
        let calls: Vec<Inst<'ir>> = insts.filter(|&inst| may_not_return(inst)).collect();
        let is_exact = calls.is_empty();
        (!is_seen_to_leave(calls)).then_some(Excess { back_edges, is_exact })
    }

    /// Whether it has no exit, and no call that might end it.
    pub fn is_endless(&self, of: Loop<'ir>) -> bool {
        let mut insts = self.loops.blocks(of).into_iter().flat_map(Block::insts);
        self.loops.exit_blocks(of).is_empty() && !insts.any(may_not_return)
    }

    /// Whether the loop compares a counter with a constant that lies about `most` steps away.
    /// This proves nothing, and only tells a limit that the source states from the range of a type.
    fn spells_out(&self, of: Loop<'ir>, most: u64) -> bool {
        let steps = |test: Inst<'ir>| {
            let side = |index: u32| self.evolution.of(test.operand(index)?);
            let (a, b) = (side(0)?, side(1)?);
            [(a, b), (b, a)].into_iter().find_map(|(counter, end)| {
                let ScevKind::Affine { start, step, .. } = counter.kind() else { return None };
                let step = step.as_int()?;
                let (low, high) = if step > 0 { (start, end) } else { (end, start) };
                let distance = self.constant(self.evolution.sub(high, low).ok())?;
                u128::from(distance).checked_div(step.unsigned_abs())
            })
        };
        let insts = self.loops.blocks(of).into_iter().flat_map(Block::insts);
        let mut all = insts.filter(|inst| inst.opcode() == Opcode::ICmp).filter_map(steps);
        all.any(|steps| steps.abs_diff(most.into()) <= 1)
    }

    /// A count is unsigned, whatever its top bit.
    fn constant(&self, count: Option<Scev<'a, 'ir>>) -> Option<u64> {
        let count = count.filter(|count| matches!(count.kind(), ScevKind::Constant(_)))?;
        (*self.evolution.unsigned_range(count)?.unsigned()?.end()).try_into().ok()
    }
}

fn may_not_return(inst: Inst<'_>) -> bool {
    inst.as_call().is_some() && !inst.always_continues()
}

/// Whether these calls reach code in the module that throws, or calls what never returns.
fn is_seen_to_leave<'ir>(mut work: Vec<Inst<'ir>>) -> bool {
    let mut seen: FxHashSet<Function<'ir>> = FxHashSet::default();
    while let Some(inst) = work.pop() {
        let is_last = inst.next().is_some_and(|next| next.opcode() == Opcode::Unreachable);
        if is_last || inst.opcode() == Opcode::Resume {
            return true;
        }
        let callee = inst.as_call().and_then(|call| call.callee().as_function());
        let insts = callee.filter(|&it| seen.insert(it)).into_iter().flat_map(Function::insts);
        work.extend(insts.filter(|&it| may_not_return(it) || it.opcode() == Opcode::Resume));
    }
    false
}
