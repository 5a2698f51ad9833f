//! Makes printing all parts of a function take as long as printing the function once.
//!
//! To print one instruction, LLVM numbers every value of its function. So the numbers and the text
//! of a function are cached from the moment that they are needed until the next change to the IR.

use std::{
    cell::{Cell, RefCell},
    ops::Range,
    ptr::null_mut,
};

use rustc_hash::FxHashMap;

use super::{Function, Module, Value};
use crate::ffi::{self, *};

/// A pass that prints only this many parts between two edits does not pay for the whole text, unless
/// it has printed more of the last function.
const DIRECT_PRINTS: u32 = 2;

/// What is cached of one function.
#[derive(Default)]
struct Listing {
    /// The number of each argument, block and instruction that has no name.
    numbers: Option<FxHashMap<LLVMValueRef, usize>>,
    prints: u32,
    text: Vec<u8>,
    spans: FxHashMap<LLVMValueRef, Range<usize>>,
}

thread_local! {
    /// The module whose changes are all reported to `forget`, or null.
    static WATCHED: Cell<LLVMModuleRef> = const { Cell::new(null_mut()) };
    static IS_FILLED: Cell<bool> = const { Cell::new(false) };
    static PRINTS_MANY: Cell<bool> = const { Cell::new(false) };
    static LISTINGS: RefCell<FxHashMap<LLVMValueRef, Listing>> = RefCell::default();
}

/// Allows caching for as long as it exists. Each change to the module must then call [`forget`].
pub(crate) struct Caching(LLVMModuleRef);

impl Caching {
    #[inline]
    pub fn start(module: Module<'_>) -> Self {
        forget();
        Self(WATCHED.replace(module.raw()))
    }

    /// Ends the current caching early, since changes are about to go unreported.
    pub fn stop() {
        WATCHED.set(null_mut());
    }
}

impl Drop for Caching {
    fn drop(&mut self) {
        forget();
        WATCHED.set(self.0);
    }
}

/// Empties the cache.
#[inline]
pub(crate) fn forget() {
    if IS_FILLED.replace(false) {
        LISTINGS.take();
    }
}

fn with_listing<'ir>(
    value: Value<'ir>,
    look_up: impl FnOnce(Function<'ir>, &mut Listing) -> Option<String>,
) -> Option<String> {
    let function = value.parent_function().filter(|each| each.module().raw() == WATCHED.get())?;
    IS_FILLED.set(true);
    LISTINGS.with_borrow_mut(|all| look_up(function, all.entry(function.raw()).or_default()))
}

/// The operand form of a value without a name, such as `%5`. On `None`, LLVM must print it.
pub(super) fn operand(value: Value<'_>) -> Option<String> {
    with_listing(Some(value).filter(|value| !value.has_name())?, |function, listing| {
        let numbers = listing.numbers.get_or_insert_with(|| {
            let body = function
                .blocks()
                .into_iter()
                .flat_map(|block| std::iter::once(*block).chain(block.insts().map(Value::from)));
            let all = function.arguments().into_iter().map(Value::from).chain(body);
            all.filter(|each| !each.has_name() && !each.ty().is_void())
                .map(Value::raw)
                .zip(0..)
                .collect()
        });
        numbers.get(&value.raw()).map(|number| format!("%{number}"))
    })
}

/// The text of an instruction or block. On `None`, LLVM must print it.
pub(super) fn text(value: Value<'_>) -> Option<String> {
    with_listing(value, |function, listing| {
        listing.prints = listing.prints.saturating_add(1);
        let is_many = listing.prints > DIRECT_PRINTS;
        if (PRINTS_MANY.replace(is_many) || is_many) && listing.text.is_empty() {
            listing.print(function);
        }
        let span = listing.spans.get(&value.raw())?.clone();
        Some(String::from_utf8_lossy(&listing.text[span]).into_owned())
    })
}

impl Listing {
    fn print(&mut self, function: Function<'_>) {
        let offsets: Vec<*mut u8> = ffi::list(|offsets| {
            // SAFETY: LLVM prints any function that the edits can make.
            self.text =
                ffi::bytes(|text| unsafe { pw_function_print(function.raw(), text, offsets) });
        });
        let mut offsets = offsets.into_iter().map(<*mut u8>::addr);
        let mut next = || offsets.next().expect("the shim reports each instruction and block");
        // A block starts where the one before it ends, so the entry block gets no span.
        let mut block_start: Option<usize> = None;
        for block in function.blocks() {
            self.spans.extend(block.insts().map(|inst| (inst.raw(), next()..next())));
            let end = next();
            self.spans.extend(block_start.replace(end).map(|start| (block.raw(), start..end)));
        }
    }
}
