//! Rules for facts on operands, blocks, arguments and globals. Each is pinned to its carrier before
//! a pass, and put back where that carrier is afterwards.

use super::{
    labels::{Attachments, Grant, Labels},
    passes::{Habit, Pass},
    session::{Id, Session},
    tally::{Fate, Ledger},
};
use crate::{
    fact::{
        holder::attach,
        record::{self, Entry, Place, Status},
    },
    ir::*,
};

struct Pin {
    kind: u32,
    entry: Entry<'static>,
    /// The instruction that holds the entry, and whatever replaces it.
    holder: Id,
    heir: WeakValue,
    /// The block, or all operands.
    parts: Vec<WeakValue>,
}

/// The instruction and place where a pinned entry now belongs, or why it has none.
type Destination = Result<(Id, Place), Fate>;

#[derive(Default)]
pub(super) struct Pins {
    on_insts: Vec<Pin>,
    arguments: Vec<(WeakValue, u32, Entry<'static>)>,
    /// Those that have facts on arguments.
    functions: Vec<FunctionId>,
    globals: Vec<(GlobalId, String, Attachments)>,
}

impl Pins {
    pub fn pin_insts(&mut self, session: &Session, members: &[Id]) {
        if !session.has_parts {
            return;
        }
        for &holder in members.iter().filter(|&&id| session[id].alive) {
            for &(kind, node) in &session[holder].labels {
                let inst = session[holder].inst();
                for entry in session.labels.entries(kind, node) {
                    let parts = match entry.place {
                        Place::Block => vec![WeakValue::fixed(*inst.block())],
                        Place::Operand(_) => inst.operands().map(WeakValue::new).collect(),
                        _ => continue,
                    };
                    self.on_insts.push(Pin {
                        kind,
                        entry,
                        holder,
                        heir: WeakValue::new(inst),
                        parts,
                    });
                }
            }
        }
    }

    pub fn pin_symbols(
        &mut self,
        pass: &Pass,
        labels: &Labels,
        functions: &[Function<'static>],
        module: Module<'static>,
    ) {
        let rebuilds = pass.is(Habit::DropsArguments) || pass.is(Habit::PromotesArguments);
        for &function in functions.iter().filter(|_| rebuilds) {
            for (kind, node) in labels.on(function.into()) {
                for entry in labels.entries(kind, node) {
                    if let Place::Argument(index) = entry.place
                        && let Some(&argument) = function.arguments().get(index as usize)
                    {
                        self.arguments.push((WeakValue::new(argument), kind, entry));
                        self.functions.push(function.id());
                    }
                }
            }
        }
        if pass.is(Habit::SplitsGlobals) {
            let all = module.globals().into_iter().map(|global| (global, labels.on(global.into())));
            self.globals.extend(
                all.filter(|each| !each.1.is_empty()).map(|(g, own)| (g.id(), g.name(), own)),
            );
        }
    }

    /// `functions` are those that the pass has left.
    pub fn settle(
        self,
        session: &mut Session,
        ledger: &mut Ledger,
        pass: &Pass,
        functions: &[Function<'static>],
        module: Module<'static>,
    ) {
        for pin in
            self.on_insts.iter().filter(|pin| session[pin.holder].alive).collect::<Vec<&Pin>>()
        {
            session.restore(pin.holder);
        }
        let moves: Vec<(&Pin, Destination)> = (self.on_insts.iter())
            .map(|pin| {
                (
                    pin,
                    if pin.entry.place == Place::Block {
                        block(pin, session, module)
                    } else {
                        operand(pin, session, module)
                    },
                )
            })
            .filter(|(pin, new)| *new != Ok((pin.holder, pin.entry.place)))
            .collect();
        // All leave before any arrives, since two may trade places. A copy of the metadata may
        // have brought the entry to the heir, in its old place.
        for (pin, _) in &moves {
            let heir = pin
                .heir
                .get(module)
                .and_then(|heir| session.id_of(heir))
                .filter(|&id| session[id].is_new);
            for id in [pin.holder]
                .into_iter()
                .filter(|&id| session[id].alive)
                .chain(heir)
                .collect::<Vec<Id>>()
            {
                let own = session.attachment(id, pin.kind);
                let mut entries =
                    own.map(|node| session.labels.entries(pin.kind, node)).unwrap_or_default();
                entries.retain(|entry| *entry != pin.entry);
                session.set_attachment(id, pin.kind, session.labels.writer.node(&entries));
            }
        }
        for (pin, new) in moves {
            match new {
                Ok((id, place)) => {
                    let own = session.attachment(id, pin.kind);
                    if let Some(node) = session.labels.with_entry(pin.kind, own, place, pin.entry) {
                        session.set_attachment(id, pin.kind, Some(node));
                    }
                }
                Err(fate) => {
                    let at = (functions.first().copied(), session[pin.holder].base);
                    ledger.note(
                        session.labels.kind(pin.kind),
                        fate,
                        &pass.name,
                        at,
                        "an operand or block",
                    );
                }
            }
        }
        self.rebuilt_arguments(&session.labels, ledger, pass, functions, module);
        self.split_globals(&session.labels, ledger, pass, module);
    }

    /// Rule `argument`: a rebuilt function has its old metadata, but other arguments.
    fn rebuilt_arguments(
        &self,
        labels: &Labels,
        ledger: &mut Ledger,
        pass: &Pass,
        functions: &[Function<'static>],
        module: Module<'static>,
    ) {
        if self.functions.iter().all(|id| id.get(module).is_some()) {
            return;
        }
        for &function in functions {
            for (kind, node) in labels.on(function.into()) {
                let mut entries = labels.entries(kind, node);
                if entries.iter().any(|entry| entry.place != Place::Whole) {
                    entries.retain(|entry| entry.place == Place::Whole);
                    attach(function.into(), kind, labels.writer.node(&entries));
                }
            }
        }
        for (argument, kind, entry) in &self.arguments {
            let Some(argument) = argument.get(module).and_then(Value::as_argument) else {
                ledger.note(
                    labels.kind(*kind),
                    Fate::Gone,
                    &pass.name,
                    (None, std::ptr::null_mut()),
                    "an argument",
                );
                continue;
            };
            let holder = argument.function().into();
            let own = Metadata::attached(holder, *kind);
            let mut entries = own.map(|node| labels.entries(*kind, node)).unwrap_or_default();
            record::replace(&mut entries, Place::Argument(argument.index()), Some(*entry));
            attach(holder, *kind, labels.writer.node(&entries));
        }
    }

    /// Rule `split global`: the pieces of a global have its name, with a number.
    fn split_globals(
        &self,
        labels: &Labels,
        ledger: &mut Ledger,
        pass: &Pass,
        module: Module<'static>,
    ) {
        let mut deleted: rustc_hash::FxHashMap<&str, (&Attachments, bool)> = (self.globals.iter())
            .filter(|(id, name, _)| id.get(module).is_none() && !name.is_empty())
            .map(|(_, name, own)| (name.as_str(), (own, false)))
            .collect();
        if deleted.is_empty() {
            return;
        }
        for global in module.globals().into_iter().filter(|global| global.linkage().is_local()) {
            let name = global.name();
            let stem = name
                .rsplit_once('.')
                .filter(|parts| parts.1.parse::<u32>().is_ok())
                .map(|parts| parts.0);
            let key = [name.as_str()].into_iter().chain(stem).find(|key| deleted.contains_key(key));
            if let Some((own, has_heir)) = key.and_then(|key| deleted.get_mut(key)) {
                labels.grant_untracked(global.into(), own, Grant::Direct);
                *has_heir = true;
            }
        }
        for (own, has_heir) in deleted.into_values() {
            for &(kind, node) in own {
                let is_claim = matches!(labels.status(kind, node), Some(Status::Claim { .. }));
                if is_claim || !has_heir {
                    let fate = if has_heir { Fate::Lost } else { Fate::Gone };
                    ledger.note(
                        labels.kind(kind),
                        fate,
                        &pass.name,
                        (module.definitions().pop(), std::ptr::null_mut()),
                        "a global",
                    );
                }
            }
        }
    }
}

/// Rule `block`: the fact stays with its block, or goes where the block's code went.
fn block(pin: &Pin, session: &Session, module: Module<'static>) -> Destination {
    match pin.parts[0].get(module).and_then(Value::as_block) {
        Some(block) => block.terminator().and_then(|end| session.id_of(*end)).ok_or(Fate::Lost),
        None if session[pin.holder].alive => Ok(pin.holder),
        None => Err(Fate::Gone),
    }
    .map(|id| (id, Place::Block))
}

/// Rule `operand`: the fact follows its value among the instruction's operands.
fn operand(pin: &Pin, session: &Session, module: Module<'static>) -> Destination {
    let Place::Operand(index) = pin.entry.place else { return Err(Fate::Lost) };
    let is_same = session[pin.holder].alive;
    let heir = || pin.heir.get(module).and_then(|heir| session.id_of(heir));
    let id = if is_same { pin.holder } else { heir().ok_or(Fate::Gone)? };
    let old: Vec<Option<Value<'static>>> = pin.parts.iter().map(|part| part.get(module)).collect();
    let new: Vec<Option<Value<'static>>> = session[id].inst().operands().map(Some).collect();
    let (value, in_place) = (*old.get(index as usize).ok_or(Fate::Lost)?, new.get(index as usize));
    let position = match new.iter().position(|operand| *operand == value) {
        _ if in_place == Some(&value) => index,
        Some(position) => position as u32,
        // The slot has a new value, and no other operand has moved into it.
        None if is_same && in_place.is_some_and(|operand| !old.contains(operand)) => index,
        None => return Err(Fate::Lost),
    };
    Ok((id, Place::Operand(position)))
}
