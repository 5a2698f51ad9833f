//! What a pass over a module or an SCC did to functions, arguments and globals.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    fact::holder::attach,
    ir::*,
    keeper::labels::{Attachments, Labels},
};

/// A function or global as it was before the pass.
pub(in crate::keeper) struct OldSymbol {
    name: String,
    is_function: bool,
    pub facts: Attachments,
    /// Only for comparing, since it may have been freed.
    pub entry: Option<Block<'static>>,
    pub was_used: bool,
}

pub(in crate::keeper) struct OldArgument {
    pub was_used: bool,
    /// Its number in the rebuilt function.
    pub now: Option<u32>,
}

pub(in crate::keeper) enum Change {
    Kept(Value<'static>),
    /// It is as it was, but another function may now do its work for some callers: this one, if that is known.
    Bypassed(Value<'static>, Option<Value<'static>>),
    /// Its body has moved to this function.
    Rebuilt(Function<'static>, Vec<OldArgument>),
    /// It has gone, or lost its body. These symbols have taken its place, and the last does its work.
    Deleted(Vec<Value<'static>>),
}

struct Handles {
    own: WeakValue,
    /// These follow their replacements.
    heir: WeakValue,
    entry: Option<WeakValue>,
    arguments: Vec<(WeakValue, bool)>,
    calls: Vec<WeakValue>,
}

#[derive(Default)]
pub(in crate::keeper) struct Symbols {
    noted: Vec<(OldSymbol, Handles)>,
    /// The globals that already have the name of a piece of a noted one.
    namesakes: Vec<WeakValue>,
}

impl OldSymbol {
    pub fn title(&self) -> String {
        format!("{} `{}`", if self.is_function { "function" } else { "global" }, self.name)
    }
}

impl Symbols {
    /// Notes the symbols that have facts.
    pub fn note(&mut self, symbols: impl IntoIterator<Item = Value<'static>>, labels: &Labels) {
        for symbol in symbols {
            let facts = labels.on(symbol);
            if !facts.is_empty() {
                self.add(symbol, facts, Vec::new());
            }
        }
    }

    /// Notes symbols that the pass may merge, and takes off the facts that would make them differ.
    pub fn hide(&mut self, symbols: impl IntoIterator<Item = Value<'static>>, labels: &Labels) {
        for symbol in symbols {
            let facts = labels.on(symbol);
            facts.iter().for_each(|fact| attach(symbol, fact.0, None));
            if let Some(function) = symbol.as_function() {
                let calls = symbol.each_user().filter_map(|user| user.as_inst()?.as_call());
                let calls = calls.filter(|call| call.called_function() == Some(function));
                self.add(symbol, facts, calls.map(WeakValue::new).collect());
            } else if !facts.is_empty() {
                self.add(symbol, facts, Vec::new());
            }
        }
    }

    fn add(&mut self, symbol: Value<'static>, facts: Attachments, calls: Vec<WeakValue>) {
        let is_used = |value: Value<'static>| value.each_user().next().is_some();
        let function = symbol.as_function();
        let entry = function.and_then(Function::entry);
        let arguments =
            function.filter(|_| !facts.is_empty()).into_iter().flat_map(Function::arguments);
        let handles = Handles {
            own: WeakValue::fixed(symbol),
            heir: WeakValue::new(symbol),
            entry: entry.map(WeakValue::new),
            arguments: arguments.map(|it| (WeakValue::new(it), is_used(it.into()))).collect(),
            calls,
        };
        let is_function = function.is_some();
        let was_used = is_used(symbol) || symbol.as_symbol().is_some_and(Symbol::is_exported);
        self.noted.push((
            OldSymbol { name: symbol.name(), is_function, facts, entry, was_used },
            handles,
        ));
    }

    /// Call once the globals are noted, before a pass that may split them.
    pub fn note_namesakes(&mut self, module: Module<'static>) {
        let globals = self.noted.iter().filter(|it| !it.0.is_function);
        let names: FxHashSet<&str> = globals.map(|it| &*it.0.name).collect();
        if !names.is_empty() {
            let is_namesake =
                |it: &Global<'static>| stem(&it.name()).is_some_and(|it| names.contains(it));
            self.namesakes = module
                .globals()
                .into_iter()
                .filter(is_namesake)
                .map(|it| WeakValue::fixed(it.into()))
                .collect();
        }
    }

    /// `may_split` says whether the pass may have made new globals of old ones.
    pub fn changes(self, module: Module<'static>, may_split: bool) -> Vec<(OldSymbol, Change)> {
        let change = |(old, handles): (OldSymbol, Handles)| (old, handles.change(module));
        let mut changes: Vec<(OldSymbol, Change)> = self.noted.into_iter().map(change).collect();
        if may_split {
            find_pieces(&mut changes, &self.namesakes, module);
        }
        changes
    }
}

impl Handles {
    fn change(&self, module: Module<'static>) -> Change {
        let own = self.own.get(module);
        let body = self.entry.as_ref().and_then(|entry| entry.get(module)?.parent_function());
        if let Some(new) = body.filter(|&new| Some(new.into()) != own) {
            let argument = |(argument, was_used): &(WeakValue, bool)| {
                let now = argument.get(module).and_then(Value::as_argument);
                let now = now.filter(|it| it.function() == new).map(Argument::index);
                OldArgument { was_used: *was_used, now }
            };
            return Change::Rebuilt(new, self.arguments.iter().map(argument).collect());
        }
        let has_body = |own: &Value<'static>| own.as_function().and_then(Function::entry).is_some();
        let called = |call: &WeakValue| Some(call.get(module)?.as_inst()?.as_call()?.callee());
        let mut successors =
            std::iter::once(self.heir.get(module)).chain(self.calls.iter().map(called));
        let first = successors.clone().flatten().find(|&it| Some(it) != own).and_then(object);
        if let Some(own) = own.filter(|own| self.entry.is_none() || has_body(own)) {
            // A call that has gone may have been in a function that was merged too.
            let is_as_before = self.entry.is_none() || successors.all(|it| it == Some(own));
            return if is_as_before { Change::Kept(own) } else { Change::Bypassed(own, first) };
        }
        let mut heirs: Vec<Value<'static>> = first.into_iter().collect();
        // Merging leaves a thunk under a name that must stay.
        while let Some(next) = heirs.last().and_then(|&last| thunk_target(last))
            && !heirs.contains(&next)
        {
            heirs.push(next);
        }
        Change::Deleted(heirs)
    }
}

/// The function or variable that a symbol stands for.
fn object(symbol: Value<'static>) -> Option<Value<'static>> {
    match symbol.kind() {
        ValueKind::Alias(alias) => object(*alias.aliasee()),
        ValueKind::Function(_) | ValueKind::Global(_) => Some(symbol),
        _ => None,
    }
}

/// The function that this one only passes its arguments on to.
fn thunk_target(symbol: Value<'static>) -> Option<Value<'static>> {
    let thunk = symbol.as_function()?;
    let mut work = thunk.insts().filter(|inst| !inst.opcode().is_cast());
    let (call, end) = (work.next()?.as_call()?, work.next()?);
    let is_forwarded =
        end.opcode() == Opcode::Ret && call.arguments().len() == thunk.arguments().len();
    object(call.callee()).filter(|_| is_forwarded && call.has_flag(Flag::Tail))
}

/// The name without the number at its end.
fn stem(name: &str) -> Option<&str> {
    name.rsplit_once('.').filter(|parts| parts.1.parse::<u32>().is_ok()).map(|parts| parts.0)
}

/// What takes the place of a global is new and has its name, and each piece a number too.
fn find_pieces(
    changes: &mut [(OldSymbol, Change)],
    namesakes: &[WeakValue],
    module: Module<'static>,
) {
    let mut by_name: FxHashMap<&str, &mut Vec<Value<'static>>> = FxHashMap::default();
    for (old, change) in changes.iter_mut().filter(|it| !it.0.is_function && !it.0.name.is_empty())
    {
        if let Change::Deleted(heirs) = change {
            by_name.insert(&old.name, heirs);
        }
    }
    if by_name.is_empty() {
        return;
    }
    let old: FxHashSet<Value<'static>> = namesakes.iter().filter_map(|it| it.get(module)).collect();
    for global in module.globals().into_iter().filter(|&it| !old.contains(&it.into())) {
        let name = global.name();
        let stem = stem(&name).filter(|_| !by_name.contains_key(&*name)).unwrap_or(&name);
        if let Some(heirs) = by_name.get_mut(stem).filter(|it| !it.contains(&global.into())) {
            heirs.push(global.into());
        }
    }
}
