//! The functions whose addresses reach code that cannot be seen, which may run them at any later time.

use passwright::{dataflow::BitSet, prelude::*};
use rustc_hash::FxHashSet;

use super::{
    contexts::{Action, Contexts},
    objects::{ContextId, MERGED, Objects, Origin},
};
use crate::{
    domain::{Bytes, Datum, ObjectId},
    library::{self, Known},
};

/// The calls whose callee cannot be seen and may keep what it is given.
fn keepers<'a>(contexts: &'a Contexts<'_>) -> impl Iterator<Item = &'a Action> {
    let all = contexts.all.iter().flat_map(|context| &context.actions);
    all.filter(|(inst, action)| {
        action.known == Some(Known::Unseen { writes: true })
            && !inst.as_call().is_some_and(library::calls_back_at_once)
    })
    .map(|each| &each.1)
}

fn given(action: &Action) -> impl Iterator<Item = ObjectId> {
    action.values.iter().flat_map(Datum::targets).map(|target| target.object)
}

/// The contexts of the functions that are themselves arguments of such calls.
pub fn passed<'ir>(contexts: &Contexts<'ir>, objects: &Objects<'_, 'ir>) -> Vec<ContextId> {
    let mut found: Vec<ContextId> = Vec::new();
    for action in keepers(contexts) {
        found.extend(action.callees.iter().filter(|&&callee| {
            let own = Origin::Function(contexts.get(callee).function);
            given(action).any(|object| objects.get(object).origin == own)
        }));
    }
    found
}

/// The functions in the memory that the arguments of such calls lead to, or that is not the program's own.
pub fn stored<'ir>(
    contexts: &Contexts<'ir>,
    objects: &Objects<'_, 'ir>,
) -> FxHashSet<Function<'ir>> {
    let origin = |id: ObjectId| objects.get(id).origin;
    let outside =
        (0..objects.all.len() as ObjectId).filter(|&id| matches!(origin(id), Origin::Outside(_)));
    let arguments =
        keepers(contexts).flat_map(given).filter(|&id| !matches!(origin(id), Origin::Function(_)));
    let mut work: Vec<ObjectId> = outside.chain(arguments).collect();
    let (mut seen, mut found) = (BitSet::default(), FxHashSet::default());
    while let Some(id) = work.pop() {
        if !seen.insert(id) {
            continue;
        }
        match origin(id) {
            _ if id == MERGED => found.extend(&objects.merged_functions),
            Origin::Function(function) => _ = found.insert(function),
            _ if objects.get(id).is_merged => work.push(MERGED),
            _ => work.extend(objects.pointees(id, Bytes::ALL).map(|target| target.object)),
        }
    }
    found
}
