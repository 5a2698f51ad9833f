//! Facts on functions, arguments and globals, across a pass that may rebuild or delete those.

use rustc_hash::FxHashMap;

use crate::{
    fact::{
        fingerprint::holds_on_global,
        holder::attach,
        record::{self, Entries, Entry, Place, Status},
    },
    ir::*,
    keeper::{
        claims::is_sealed,
        fate::Fate,
        labels::{Attachments, Grant, Labels},
        ledger::{Ledger, Site},
        profile::*,
    },
};

struct OldFunction {
    id: FunctionId,
    entry: WeakValue,
    facts: Attachments,
    /// Each follows its replacement, and says whether it was used.
    arguments: Vec<(WeakValue, bool)>,
}

struct OldGlobal {
    id: GlobalId,
    name: String,
    facts: Attachments,
    current_claims: Vec<(u32, Entry<'static>)>,
}

#[derive(Default)]
pub(in crate::keeper) struct Symbols {
    functions: Vec<OldFunction>,
    globals: Vec<OldGlobal>,
}

impl Symbols {
    pub fn note_functions(&mut self, functions: &[Function<'static>], labels: &Labels) {
        for &function in functions {
            let facts = labels.on(function.into());
            if let Some(entry) = function.entry().filter(|_| !facts.is_empty()) {
                let follow = |argument: Argument<'static>| {
                    (WeakValue::new(argument), !argument.users().is_empty())
                };
                let arguments = function.arguments().into_iter().map(follow).collect();
                self.functions.push(OldFunction {
                    id: function.id(),
                    entry: WeakValue::new(entry),
                    facts,
                    arguments,
                });
            }
        }
    }

    pub fn note_globals(&mut self, module: Module<'static>, labels: &Labels) {
        for global in module.globals() {
            let facts = labels.on(global.into());
            if !facts.is_empty() {
                let entries = facts
                    .iter()
                    .filter_map(|&(kind, node)| Some((kind, labels.whole(kind, node)?)));
                let is_current =
                    |status: Status| is_sealed(status) && holds_on_global(global, status);
                let current_claims = entries.filter(|claim| is_current(claim.1.status)).collect();
                self.globals.push(OldGlobal {
                    id: global.id(),
                    name: global.name(),
                    facts,
                    current_claims,
                });
            }
        }
    }

    pub fn settle(
        self,
        module: Module<'static>,
        pass: &Pass,
        labels: &Labels,
        ledger: &mut Ledger,
    ) {
        for old in &self.functions {
            if let Some(new) = old.entry.get(module).and_then(Value::parent_function)
                && old.id.get(module) != Some(new)
            {
                old.move_to(new, pass, labels, ledger);
            }
        }
        let mut deleted: Vec<&OldGlobal> = Vec::new();
        for old in &self.globals {
            let Some(global) = old.id.get(module) else {
                deleted.push(old);
                continue;
            };
            for &(kind, claim) in
                old.current_claims.iter().filter(|it| !holds_on_global(global, it.1.status))
            {
                ledger.note_stale(labels.kind(kind), &pass.name, old.site(claim));
            }
        }
        if !deleted.is_empty() {
            split_globals(&deleted, module, pass, labels, ledger);
        }
    }
}

impl OldFunction {
    /// Rule `argument`: a rebuilt function has the old body, but other arguments.
    fn move_to(&self, new: Function<'static>, pass: &Pass, labels: &Labels, ledger: &mut Ledger) {
        for &(kind, node) in self.facts.iter().filter(|fact| !labels.kind(fact.0).is_foreign) {
            let mut kept = Entries::new();
            for entry in labels.entries(kind, node) {
                let Place::Argument(index) = entry.place else {
                    record::replace(&mut kept, entry.place, Some(entry));
                    continue;
                };
                let Some((argument, was_used)) = self.arguments.get(index as usize) else {
                    continue;
                };
                match argument
                    .get(new.module())
                    .and_then(Value::as_argument)
                    .filter(|it| it.function() == new)
                {
                    Some(argument) => {
                        record::replace(&mut kept, Place::Argument(argument.index()), Some(entry))
                    }
                    None => {
                        let fate =
                            if !was_used || pass.has(TIDIES) { Fate::Gone } else { Fate::Lost };
                        ledger.note(labels.kind(kind), fate, &pass.name, || {
                            Site::new("an argument", Some(new), entry.source)
                        });
                    }
                }
            }
            attach(
                new.into(),
                kind,
                labels.writer.node(&kept).or(labels.entries(kind, node).is_empty().then_some(node)),
            );
        }
    }
}

impl OldGlobal {
    fn site(&self, entry: Entry<'static>) -> Site {
        Site::new(&format!("global `{}`", self.name), None, entry.source)
    }
}

/// Rule `split global`: what takes the place of a global has its name, and each piece a number too.
fn split_globals(
    deleted: &[&OldGlobal],
    module: Module<'static>,
    pass: &Pass,
    labels: &Labels,
    ledger: &mut Ledger,
) {
    let by_name: FxHashMap<&str, usize> =
        deleted.iter().map(|old| old.name.as_str()).zip(0..).collect();
    let mut has_pieces: Vec<bool> = vec![false; deleted.len()];
    for global in module.globals().into_iter().filter(|_| pass.role == Role::Transform) {
        let name = global.name();
        let numbered = name.rsplit_once('.').filter(|parts| parts.1.parse::<u32>().is_ok());
        let mut stems = [name.as_str()].into_iter().chain(numbered.map(|parts| parts.0));
        if let Some(&index) = stems.find_map(|stem| by_name.get(stem)).filter(|_| !name.is_empty())
        {
            labels.grant_unwatched(global.into(), &deleted[index].facts, Grant::Direct);
            has_pieces[index] = true;
        }
    }
    let was_dead = pass.role == Role::Idle || pass.has(TIDIES);
    for (old, has_pieces) in deleted.iter().zip(has_pieces) {
        for (kind, entry) in
            old.facts.iter().filter_map(|&(kind, node)| Some((kind, labels.whole(kind, node)?)))
        {
            let fate = match entry.status {
                Status::Claim { .. } if has_pieces => Fate::Lost,
                _ if has_pieces => continue,
                _ if was_dead => Fate::Gone,
                _ => Fate::Lost,
            };
            ledger.note(labels.kind(kind), fate, &pass.name, || old.site(entry));
        }
    }
}
