//! The dataflow solver, against searches of random graphs and on small known cases.

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    fmt::Write,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

use anyhow::Result;
use passwright::{dataflow::*, prelude::*};

use crate::{harness::*, support::seeds};

/// A function whose edges are random, so it has irreducible, endless and unreachable cycles.
fn random_function(seed: u64) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    let count = random.u32(2..14);
    let mut text = "define void @f(i32 %x) {\n %a = alloca i32\n %b = alloca i32\n".to_owned();
    text += " br label %b0\n";
    for block in 0..count {
        let [from, to] = [(); 2].map(|()| random.choice(["a", "b"]).unwrap());
        let [one, two, three] = [(); 3].map(|()| random.u32(..count));
        _ = writeln!(text, "b{block}:\n %v{block} = load i32, ptr %{from}");
        _ = writeln!(text, " %w{block} = add i32 %v{block}, %x\n store i32 %w{block}, ptr %{to}");
        _ = match random.u32(..8) {
            0 => writeln!(text, " ret void"),
            1 | 2 => writeln!(text, " br label %b{one}"),
            _ => writeln!(
                text,
                " switch i32 %v{block}, label %b{one} [i32 1, label %b{two} i32 2, label %b{three}]"
            ),
        };
    }
    text + "}"
}

struct Live;

impl<'ir> SetProblem<'ir> for Live {
    const DIRECTION: Direction = Direction::Backward;

    fn transfer(&self, inst: Inst<'ir>, live: &mut Changes<'ir>) {
        live.remove(inst);
        let incoming = inst.as_phi().map(Phi::incoming).unwrap_or_default();
        inst.operands().skip(incoming.len()).for_each(|operand| live.insert(operand));
        incoming.into_iter().for_each(|(value, from)| live.insert_towards(from, value));
    }
}

/// Whether a path from just after `inst` uses the value before it defines it again.
fn is_used_after<'ir>(inst: Inst<'ir>, value: Value<'ir>) -> bool {
    let (mut seen, mut work) = (HashSet::new(), vec![inst]);
    while let Some(at) = work.pop() {
        let edges = at.successors();
        for next in at.next().into_iter().chain(edges.iter().filter_map(|next| next.first())) {
            let arrives = |phi: &Phi<'ir>| phi.value_from(at.block()) == Some(value);
            if at.is_terminator() && next.block().phis().iter().any(arrives)
                || next.as_phi().is_none() && next.operands().any(|operand| operand == value)
            {
                return true;
            }
            work.extend((*next != value && seen.insert(next)).then_some(next));
        }
    }
    false
}

#[test]
fn liveness_is_what_a_search_of_paths_finds() {
    for seed in seeds().take(60) {
        let mut module = load(random_function(seed), |_| ());
        module.run("mem2reg").unwrap();
        let checked = module.read(|m| {
            let f = m.module().definitions()[0];
            let live = Sets::solve(Live, f)?;
            for inst in f.reverse_post_order().into_iter().flat_map(Block::insts) {
                for value in f.insts().map(Value::from).chain([*f.arguments()[0]]) {
                    let expected = is_used_after(inst, value);
                    assert_eq!(live.has_after(inst, value), expected, "{value:?} at {inst}\n{f}");
                }
            }
            Ok(())
        });
        checked.unwrap();
    }
}

/// The stores that each variable may hold, by the names of their blocks.
type Stores = BTreeMap<String, BTreeSet<String>>;

#[derive(Default)]
struct Reaching;

impl<'ir> DenseProblem<'ir> for Reaching {
    type State = Stores;
    const DIRECTION: Direction = Direction::Forward;

    fn transfer(&self, inst: Inst<'ir>, stores: &mut Stores) {
        if let Some(store) = inst.as_store() {
            stores.insert(store.pointer().name(), [inst.block().name()].into());
        }
    }
}

impl<'ir> SparseProblem<'ir> for Reaching {
    type State = BTreeSet<String>;
    type Memory = Stores;

    fn initial(&self, _: Value<'ir>) -> Self::State {
        BTreeSet::new()
    }

    fn transfer(&self, inst: Inst<'ir>, inputs: &Inputs<'_, 'ir, Self>) -> Self::State {
        let read = inst.address().and_then(|at| inputs.memory().get(&at.name()).cloned());
        read.unwrap_or_default()
    }

    fn transfer_memory(&self, inst: Inst<'ir>, _: &Inputs<'_, 'ir, Self>, stores: &mut Stores) {
        DenseProblem::transfer(self, inst, stores);
    }
}

/// The blocks whose store to the load's variable is the last one on some path to it.
fn last_stores<'ir>(load: Load<'ir>, reachable: &[Block<'ir>]) -> BTreeSet<String> {
    let (mut seen, mut work) = (HashSet::new(), load.block().predecessors());
    let mut found = BTreeSet::new();
    while let Some(block) = work.pop() {
        if !reachable.contains(&block) || !seen.insert(block) {
            continue;
        }
        match block.insts().filter_map(Inst::as_store).any(|s| s.pointer() == load.pointer()) {
            true => _ = found.insert(block.name()),
            false => work.extend(block.predecessors()),
        }
    }
    found
}

#[test]
fn dense_and_sparse_find_the_stores_that_reach_each_load() {
    for seed in seeds().take(100) {
        let checked = load(random_function(seed), |_| ()).read(|m| {
            let f = m.module().definitions()[0];
            if seed % 2 == 0 {
                m.get_for::<MemorySsa>(f)?.optimize_uses();
            }
            let (dense, sparse) = (Dense::solve(Reaching, f)?, Sparse::solve_for(Reaching, m, f)?);
            let reachable = f.reverse_post_order();
            for load in f.insts().filter_map(Inst::as_load) {
                let before = dense.before(*load);
                assert_eq!(before.is_some(), reachable.contains(&load.block()));
                assert_eq!(before.is_some(), sparse.can_run(load.block()));
                let Some(mut stores) = before else { continue };
                let expected = last_stores(load, &reachable);
                assert_eq!(stores.remove(&load.pointer().name()).unwrap_or_default(), expected);
                assert_eq!(sparse.of(load), expected, "{load}\n{f}");
            }
            Ok(())
        });
        checked.unwrap();
    }
}

/// The greatest count, which without widening grows for as long as a cycle is followed.
#[derive(Clone, Debug, Default, PartialEq)]
struct Most<const WIDENS: bool>(u32);

impl<const WIDENS: bool> Lattice for Most<WIDENS> {
    fn join(&mut self, other: &Self) -> bool {
        let before = self.0;
        self.0 = before.max(other.0);
        self.0 != before
    }

    fn widen(&mut self, other: &Self) -> bool {
        self.join(&Self(if WIDENS && other.0 > self.0 { u32::MAX } else { other.0 }))
    }
}

#[derive(Default)]
struct Steps<const WIDENS: bool>;

impl<'ir, const WIDENS: bool> DenseProblem<'ir> for Steps<WIDENS> {
    type State = Most<WIDENS>;
    const DIRECTION: Direction = Direction::Backward;

    fn transfer(&self, _: Inst<'ir>, steps: &mut Self::State) {
        steps.0 = steps.0.saturating_add(1);
    }
}

impl<'ir, const WIDENS: bool> SparseProblem<'ir> for Steps<WIDENS> {
    type State = Most<WIDENS>;
    type Memory = ();

    fn initial(&self, _: Value<'ir>) -> Self::State {
        Most(0)
    }

    fn transfer(&self, inst: Inst<'ir>, inputs: &Inputs<'_, 'ir, Self>) -> Self::State {
        Most(inst.operands().map(|each| inputs.of(each).0).max().unwrap_or(0).saturating_add(1))
    }
}

impl<'ir, const WIDENS: bool> SummaryProblem<'ir> for Steps<WIDENS> {
    type Summary = Most<WIDENS>;

    fn summarize(
        &self,
        _: &ModuleView<'ir>,
        f: Function<'ir>,
        callees: &Callees<Self::Summary>,
    ) -> Result<Self::Summary> {
        let depths = f.insts().filter_map(|inst| Some(callees.of(inst.as_call()?)?.0));
        Ok(Most(depths.max().unwrap_or(0).saturating_add(1)))
    }
}

const CYCLES: &str = "
    define void @spin() {
    entry:
      br label %loop
    loop:
      %i = phi i32 [0, %entry], [%next, %loop]
      %next = add i32 %i, 1
      br label %loop
    }
    define internal void @even() { call void @odd()  ret void }
    define internal void @odd() { call void @even()  call void @spin()  ret void }
    define weak void @weak() { call void @spin()  ret void }
    define void @top() { call void @weak()  ret void }";

#[test]
fn widening_ends_what_otherwise_is_an_error() {
    let checked = load(CYCLES, |_| ()).read(|m| {
        let function = |name: &str| m.module().function(name).unwrap();
        let (spin, place) = (function("spin"), "block %loop in function `spin` still changes");
        assert_fails(Dense::solve(Steps::<false>, spin), place);
        assert_fails(Sparse::solve_for(Steps::<false>, m, spin), place);
        assert_fails(Summaries::solve(Steps::<false>, m), "Steps<false>`: it does not converge");

        let first = spin.insts().next().unwrap();
        assert_eq!(Dense::solve(Steps::<true>, spin)?.before(first), Some(Most(u32::MAX)));
        let phi = spin.insts().nth(1).unwrap();
        assert_eq!(Sparse::solve_for(Steps::<true>, m, spin)?.of(phi), Most(u32::MAX));
        let depths = Summaries::solve(Steps::<true>, m)?;
        let depth = |name: &str| depths.of(function(name)).unwrap().0;
        assert_eq!(["spin", "weak", "top", "even"].map(depth), [1, 2, 1, u32::MAX]);
        Ok(())
    });
    checked.unwrap();
}

#[test]
fn a_solution_is_cached_until_its_function_changes() {
    static PREPARED: AtomicUsize = AtomicUsize::new(0);
    struct Counted;
    impl Prepare for Counted {
        fn prepare(_: &FunctionView<'_>) -> Result<Self> {
            PREPARED.fetch_add(1, Relaxed);
            Ok(Self)
        }
    }
    impl<'ir> SetProblem<'ir> for Counted {
        const DIRECTION: Direction = Direction::Forward;
        fn transfer(&self, inst: Inst<'ir>, seen: &mut Changes<'ir>) {
            seen.insert(inst);
        }
    }
    let ir = "define void @f(i8 %x) { %dead = add i8 %x, 1  ret void }";
    let mut module = load(ir, |r| r.analysis::<Sets<Counted>>("seen"));
    module.run("function(require<seen>,require<seen>)").unwrap();
    assert_eq!(PREPARED.load(Relaxed), 1);
    module.run("function(dce,require<seen>)").unwrap();
    assert_eq!(PREPARED.load(Relaxed), 2);
}
