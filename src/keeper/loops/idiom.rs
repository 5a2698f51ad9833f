//! Tells whether idiom recognition has moved work out of a loop. The pass also reports a change when
//! it has only thought of one.

use crate::ir::*;

/// The blocks that lead to a loop's header, and their calls that touch memory. It is only for comparing.
#[derive(PartialEq)]
pub(in crate::keeper) struct Entrances(Vec<Value<'static>>);

impl Entrances {
    pub fn of(header: Block<'static>) -> Self {
        let is_work = |inst: &Inst<'static>| {
            inst.as_call().is_some() && inst.reads_memory() | inst.writes_memory()
        };
        let with_calls = |block: Block<'static>| {
            block.insts().filter(is_work).map(Value::from).chain([block.into()])
        };
        Self(header.predecessors().into_iter().flat_map(with_calls).collect())
    }
}
