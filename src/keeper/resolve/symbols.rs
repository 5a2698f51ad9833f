//! Moves the facts of functions, arguments and globals to their successors, and enters the others.

use super::{books::Books, ledger::Site};
use crate::{
    fact::{
        holder::attach,
        record::{self, Entries, Place},
    },
    ir::*,
    keeper::{
        labels::{Attachments, Grant, Granted},
        observe::symbols::{Change, OldArgument, OldSymbol},
        profile::Profile,
        rules::endings::{self, Ending},
    },
};

/// `was_inlined` tells that of a deleted function, by its old entry block.
pub(in crate::keeper) fn follow_symbols(
    changes: &[(OldSymbol, Change)],
    profile: Profile,
    was_inlined: impl Fn(Block<'static>) -> bool,
    books: &mut Books<'_>,
) {
    // Each survivor needs its own facts back before it takes those of others.
    for (old, change) in changes {
        match change {
            Change::Kept(symbol) | Change::Bypassed(symbol, _) => restore(&old.facts, *symbol),
            Change::Rebuilt(new, arguments) => rebuild(old, *new, arguments, profile, books),
            Change::Deleted(_) => {}
        }
    }
    for (old, change) in changes {
        let Change::Deleted(heirs) = change else { continue };
        let ending = match old.entry {
            _ if !heirs.is_empty() => Some(Ending::Absorbed),
            Some(entry) => endings::function(profile, was_inlined(entry)),
            None => endings::storage(profile, old.was_used),
        };
        bequeath(old, heirs, ending, books);
    }
}

/// Rule `stay`.
fn restore(facts: &Attachments, symbol: Value<'static>) {
    for &(kind, node) in facts.iter().filter(|fact| Metadata::attached(symbol, fact.0).is_none()) {
        attach(symbol, kind, Some(node));
    }
}

/// Rule `argument`: a rebuilt function has the old body, but other arguments.
fn rebuild(
    old: &OldSymbol,
    new: Function<'static>,
    arguments: &[OldArgument],
    profile: Profile,
    books: &mut Books<'_>,
) {
    let labels = books.labels;
    for &(kind, node) in &old.facts {
        let (entries, mut kept) = (labels.entries(kind, node), Entries::new());
        for &entry in &entries {
            let Place::Argument(index) = entry.place else {
                record::replace(&mut kept, entry.place, Some(entry));
                continue;
            };
            match arguments.get(index as usize) {
                Some(&OldArgument { now: Some(now), .. }) => {
                    record::replace(&mut kept, Place::Argument(now), Some(entry))
                }
                argument => {
                    let ending = argument.and_then(|it| endings::storage(profile, it.was_used));
                    let site = || Site::new("an argument", Some(new), entry.source);
                    books.close(kind, entry.status, ending, site);
                }
            }
        }
        attach(
            new.into(),
            kind,
            if entries.is_empty() { Some(node) } else { labels.writer.node(&kept) },
        );
    }
}

/// Rules `split global` and `merged symbols`.
fn bequeath(
    old: &OldSymbol,
    heirs: &[Value<'static>],
    ending: Option<Ending>,
    books: &mut Books<'_>,
) {
    let labels = books.labels;
    for &(kind, node) in &old.facts {
        for entry in labels.entries_of_any(kind, node) {
            let holder = |&heir: &Value<'static>| match entry.place {
                Place::Argument(index) => {
                    Some((*heir.as_function()?.arguments().get(index as usize)?).into())
                }
                _ => Some(heir),
            };
            let alone = labels.alone(kind, node, entry);
            let grant = |to: Value<'static>| labels.grant_unwatched(to, kind, alone, Grant::Direct);
            let outcomes = heirs.iter().map(|heir| holder(heir).map_or(Granted::Refused, grant));
            let ending = match outcomes.max() {
                Some(Granted::Taken) => continue,
                Some(Granted::Refused) => None,
                _ => ending,
            };
            books.close(kind, entry.status, ending, || Site::new(&old.title(), None, entry.source));
        }
    }
}
