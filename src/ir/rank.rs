//! The order of handles, which depends on no address and does not change while `'ir` lasts.
//!
//! A symbol's rank comes from its place in the module, and that of an argument, block or instruction
//! from its place in its function, when the first of them is compared. All else is ranked when it is
//! first compared, after what has been ranked before.

use std::{cell::RefCell, cmp::Ordering};

use rustc_hash::FxHashMap;

use super::{Function, Module, Type, Value};
use crate::ffi::LLVMContextRef;

/// The rank of a symbol or of another value outside any function, and then the rank inside a function.
type Rank = (u32, u32);

#[derive(Default)]
struct Ranks {
    /// The keys are addresses.
    known: FxHashMap<usize, Rank>,
    count: u32,
}

#[derive(Default)]
struct State {
    /// The context of each open scope.
    open: Vec<LLVMContextRef>,
    ranks: FxHashMap<LLVMContextRef, Ranks>,
}

thread_local!(static STATE: RefCell<State> = RefCell::default());

/// Each scope has one. The ranks last as long as any of their context does, since nothing is freed meanwhile.
pub(crate) struct Ranking(());

impl Ranking {
    #[inline]
    pub fn start(module: Module<'_>) -> Self {
        STATE.with_borrow_mut(|state| state.open.push(module.types().raw()));
        Self(())
    }
}

impl Drop for Ranking {
    #[inline]
    fn drop(&mut self) {
        STATE.with_borrow_mut(|State { open, ranks }| {
            open.pop();
            if !ranks.is_empty() {
                ranks.retain(|context, _| open.contains(context));
            }
        });
    }
}

impl Ranks {
    fn enter(&mut self, address: usize, function: Option<Rank>) -> Rank {
        *self.known.entry(address).or_insert_with(|| {
            self.count += 1;
            function.map_or((self.count, 0), |function| (function.0, self.count))
        })
    }

    #[inline]
    fn of(&mut self, value: Value<'_>) -> Rank {
        self.known.get(&value.raw().addr()).copied().unwrap_or_else(|| self.add(value))
    }

    fn add(&mut self, value: Value<'_>) -> Rank {
        let function = value.parent_function().map(|function| self.add_body(function));
        if let Some(module) = value.as_symbol().map(|symbol| symbol.module())
            && !self.known.contains_key(&module.raw().addr())
        {
            self.enter(module.raw().addr(), None);
            module.symbols().into_iter().for_each(|each| _ = self.enter(each.raw().addr(), None));
        }
        self.enter(value.raw().addr(), function)
    }

    /// Returns the function's own rank.
    fn add_body(&mut self, function: Function<'_>) -> Rank {
        // No value has an odd address, so this one can say that the body has been ranked.
        let (rank, body) = (self.of(function.into()), function.raw().addr() + 1);
        if self.known.insert(body, rank).is_none() {
            let code = function.each_block().flat_map(|block| {
                std::iter::once(*block).chain(block.each_inst().map(Value::from))
            });
            for value in function.arguments().into_iter().map(Value::from).chain(code) {
                self.enter(value.raw().addr(), Some(rank));
            }
        }
        rank
    }
}

fn compare<T: Copy + Eq>(
    a: T,
    b: T,
    of: Type<'_>,
    rank: impl Fn(&mut Ranks, T) -> Rank,
) -> Ordering {
    if a == b {
        return Ordering::Equal;
    }
    STATE.with_borrow_mut(|state| {
        let ranks = state.ranks.entry(of.types().raw()).or_default();
        rank(ranks, a).cmp(&rank(ranks, b))
    })
}

/// The order is the same in every run of the compiler, and no edit changes it, so handles can be the
/// keys of a `BTreeMap`. It is the order in which the module printed when its parts were first compared.
/// Constants, and values that were made since, are ordered by when they were first compared.
impl Ord for Value<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        compare(*self, *other, self.ty(), Ranks::of)
    }
}

impl PartialOrd for Value<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// Types are ordered by when they were first compared.
impl Ord for Type<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        compare(*self, *other, *self, |ranks, ty| ranks.enter(ty.raw().addr(), None))
    }
}

impl PartialOrd for Type<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}
