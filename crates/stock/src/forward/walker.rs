//! A MemorySSA walker that asks ScalarEvolution where LLVM's walker stops.

use rustc_hash::FxHashSet;

use super::{
    analyses::Analyses,
    iterations::{is_fixed, sound_clobber},
    overlap::{Read, Write},
};
use passwright::{
    Result,
    analysis::*,
    ir::{Block, Inst},
};

/// The most accesses that one query visits.
const MAX_ACCESSES: usize = 128;
/// The most writes that one query tries to prove harmless.
const MAX_PROOFS: usize = 32;
/// The most inequalities that one query derives.
const MAX_FUEL: usize = 60_000;

/// Steps over stores, memory intrinsics and whole loops whose addresses cannot overlap the location.
///
/// It starts from the answer of LLVM's walker, unless that may hold for one iteration only. Its
/// answer dominates the query, and its work for one query is bounded.
pub struct ScevWalker<'a, 'ir> {
    memory: MemorySsa<'a, 'ir>,
    entry: Block<'ir>,
    analyses: Analyses<'a, 'ir>,
}

impl<'a, 'ir> ScevWalker<'a, 'ir> {
    /// A walker for the function of a pass or an analysis.
    pub fn new(f: &'a FunctionView<'ir>) -> Result<Self> {
        let analyses = Analyses {
            alias: f.get::<AliasAnalysis>()?,
            dominators: f.get::<DominatorTree>()?,
            evolution: f.get::<ScalarEvolution>()?,
            layout: DataLayout::of(f.module()),
            loops: f.get::<LoopInfo>()?,
        };
        let entry = f.function().entry().expect("a function with analyses has a body");
        Ok(Self { memory: f.get::<MemorySsa>()?, entry, analyses })
    }
}

impl<'a, 'ir> Walker<'a, 'ir> for ScevWalker<'a, 'ir> {
    fn memory(&self) -> MemorySsa<'a, 'ir> {
        self.memory
    }

    fn walk(
        &self,
        query: ClobberQuery<'a, 'ir>,
        batch: Option<&AliasBatch<'a, 'ir>>,
    ) -> Clobber<'a, 'ir> {
        let mut clobber =
            sound_clobber(self.memory, self.analyses.dominators, self.entry, query, batch);
        let is_ordered = query.inst().is_some_and(|inst| inst.is_volatile() || inst.is_atomic());
        let Some(location) = query.location().filter(|_| !is_ordered) else { return clobber };
        let read = Read { location, block: query.inst().map(Inst::block) };
        let (accesses, proofs, fuel) = (MAX_ACCESSES, MAX_PROOFS, MAX_FUEL);
        let mut search = Search { analyses: self.analyses, batch, read, accesses, proofs, fuel };
        while let Some(earlier) = search.step_over(clobber) {
            clobber = earlier;
        }
        clobber
    }

    fn invalidate(&self, access: Access<'a, 'ir>) {
        self.memory.walker().invalidate(access);
    }
}

/// One query, and what is left of its budget.
struct Search<'s, 'a, 'ir> {
    analyses: Analyses<'a, 'ir>,
    batch: Option<&'s AliasBatch<'a, 'ir>>,
    read: Read<'ir>,
    accesses: usize,
    proofs: usize,
    fuel: usize,
}

impl<'a, 'ir> Search<'_, 'a, 'ir> {
    /// The nearest state that dominates `state`, if the location is the same in both.
    fn step_over(&mut self, state: Clobber<'a, 'ir>) -> Option<Clobber<'a, 'ir>> {
        self.accesses = self.accesses.checked_sub(1)?;
        let (earlier, writes) = match state {
            Clobber::Entry => return None,
            // Only its last run matters here. If it is in a loop, a phi above it covers the others.
            Clobber::Def(def) if self.may_write(def, self.read.location) => (
                def.defining(),
                vec![Write::new(self.analyses, def.inst(), self.read, def.block())?],
            ),
            Clobber::Def(def) => return Some(def.defining()),
            Clobber::Phi(phi) => self.writes_above(phi)?,
        };
        self.proofs = self.proofs.checked_sub(writes.len())?;
        let all_miss =
            writes.iter().all(|write| write.misses(self.analyses, self.read, &mut self.fuel));
        all_miss.then_some(earlier)
    }

    /// The state at the end of the phi's immediate dominator, and the writes that may follow it.
    fn writes_above(
        &mut self,
        phi: MemoryPhi<'a, 'ir>,
    ) -> Option<(Clobber<'a, 'ir>, Vec<Write<'ir>>)> {
        let dominators = self.analyses.dominators;
        let anchor = dominators.parent(phi.block())?;
        let location = self.location_since(anchor)?;
        let (mut top, mut writes) = (None, Vec::new());
        let (mut pending, mut seen) = (vec![Clobber::Phi(phi)], FxHashSet::default());
        while let Some(state) = pending.pop() {
            self.accesses = self.accesses.checked_sub(1)?;
            if !seen.insert(state) {
                continue;
            }
            match state {
                Clobber::Phi(phi) if !dominators.dominates(phi.block(), anchor) => {
                    let live =
                        phi.incoming().into_iter().filter(|edge| dominators.is_reachable(edge.1));
                    pending.extend(live.map(|edge| edge.0));
                }
                Clobber::Def(def) if !dominators.dominates(def.block(), anchor) => {
                    if self.may_write(def, location) {
                        writes.push(Write::new(self.analyses, def.inst(), self.read, anchor)?);
                    }
                    pending.push(def.defining());
                }
                _ if top.is_some() => return None,
                _ => top = Some(state),
            }
        }
        Some((top?, writes))
    }

    /// Alias analysis takes a value to be the same in both of its locations. That is false for one
    /// that is computed again after `anchor`, so this widens the location until it names none.
    fn location_since(&self, anchor: Block<'ir>) -> Option<MemoryLocation<'ir>> {
        let location = self.read.location.without_scopes();
        let is_fixed = |location: &MemoryLocation<'ir>| {
            is_fixed(self.analyses.dominators, location.pointer(), anchor)
        };
        if is_fixed(&location) {
            return Some(location);
        }
        let evolution = self.analyses.evolution;
        let ScevKind::Unknown(base) =
            evolution.pointer_base(evolution.of(location.pointer())?).kind()
        else {
            return None;
        };
        location.with_size(LocationSize::AroundPointer).with_pointer(base).filter(is_fixed)
    }

    fn may_write(&self, def: MemoryDef<'a, 'ir>, location: MemoryLocation<'ir>) -> bool {
        match self.batch {
            Some(batch) => batch.mod_ref(def.inst(), location).writes,
            None => self.analyses.alias.mod_ref(def.inst(), location).writes,
        }
    }
}
