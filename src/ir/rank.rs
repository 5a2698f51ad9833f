//! The order of handles, which depends on no address and does not change while `'ir` lasts.
//!
//! A symbol's rank comes from its place in the module, and that of an argument, block or instruction
//! from its place in its function, when the first of them is compared. All else comes after those,
//! and is ranked when it is first compared. A function pass has a scope for each function, so the
//! module's symbols are ranked only when a comparison needs the order of two.

use std::{cell::RefCell, cmp::Ordering, ptr::null_mut};

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Module, Symbol, Type, Value};
use crate::ffi::{LLVMContextRef, LLVMModuleRef, LLVMValueRef};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Class {
    /// A symbol that is no function.
    Data,
    /// A function, or a part of one.
    Code,
    Other,
}

#[derive(Clone, Copy)]
struct Rank {
    class: Class,
    /// The symbol that it is or belongs to, and that symbol's module. Both are null for `Other`.
    symbol: LLVMValueRef,
    module: LLVMModuleRef,
    /// Its place among those with the same symbol.
    number: u32,
}

#[derive(Default)]
struct Ranks {
    /// The keys are addresses.
    known: FxHashMap<usize, Rank>,
    /// The functions whose parts have been ranked.
    bodies: FxHashSet<LLVMValueRef>,
    /// The place of each symbol of the modules in `modules`.
    places: FxHashMap<LLVMValueRef, usize>,
    modules: Vec<LLVMModuleRef>,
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
    /// `symbol` is the one that the value at this address is or belongs to.
    fn enter(&mut self, address: usize, symbol: Option<Symbol<'_>>) -> Rank {
        *self.known.entry(address).or_insert_with(|| {
            self.count += 1;
            let (class, symbol, module) = match symbol {
                Some(it) if it.as_function().is_some() => {
                    (Class::Code, it.raw(), it.module().raw())
                }
                Some(it) => (Class::Data, it.raw(), it.module().raw()),
                None => (Class::Other, null_mut(), null_mut()),
            };
            let number = if symbol.addr() == address { 0 } else { self.count };
            Rank { class, symbol, module, number }
        })
    }

    #[inline]
    fn of(&mut self, value: Value<'_>) -> Rank {
        self.known.get(&value.raw().addr()).copied().unwrap_or_else(|| self.add(value))
    }

    fn add(&mut self, value: Value<'_>) -> Rank {
        let function = value.parent_function();
        if let Some(function) = function.filter(|it| self.bodies.insert(it.raw())) {
            let code = function.each_block().flat_map(|block| {
                std::iter::once(*block).chain(block.each_inst().map(Value::from))
            });
            for part in function.arguments().into_iter().map(Value::from).chain(code) {
                self.enter(part.raw().addr(), Some(*function));
            }
        }
        self.enter(value.raw().addr(), function.map(Symbol::from).or(value.as_symbol()))
    }

    fn place(&mut self, rank: Rank) -> usize {
        let mut enter = |symbol: LLVMValueRef| {
            let next = self.places.len();
            *self.places.entry(symbol).or_insert(next)
        };
        if !self.modules.contains(&rank.module) {
            self.modules.push(rank.module);
            // SAFETY: the rank is that of a handle, which its module outlives.
            let symbols = unsafe { Module::from_raw(rank.module) }.symbols();
            symbols.into_iter().for_each(|symbol| _ = enter(symbol.raw()));
        }
        enter(rank.symbol)
    }

    #[inline]
    fn order(&mut self, a: Rank, b: Rank) -> Ordering {
        a.class.cmp(&b.class).then_with(|| match a.symbol == b.symbol {
            true => a.number.cmp(&b.number),
            false => self.place(a).cmp(&self.place(b)),
        })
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
        let (a, b) = (rank(ranks, a), rank(ranks, b));
        ranks.order(a, b)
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
