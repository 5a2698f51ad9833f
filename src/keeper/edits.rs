//! Follows the edits of a Rust pass. Each says what it did, which becomes a diff and is resolved like
//! any other. Loops are observed and proved as after one of LLVM's passes.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::{
    diff::{CONSTANT, Focus, UNKNOWN},
    inventory::closes_loop_with_facts,
    labels::Labels,
    loops::{Copied, Loops, Marking, RestingLoops},
    observe::{Observer, symbols::Symbols},
    profile::*,
    resolve::{self, Books},
    rules::{
        self, Proposal, Rank, Tie,
        endings::{self, Ending},
    },
    session::{Session, books},
};
use crate::ir::*;

/// What an edit did to a value. Part of the table that plugins share.
#[derive(Clone, Copy)]
#[repr(C, u8)]
pub(crate) enum Event<'ir> {
    /// An instruction or argument goes. It may have been unlinked already.
    Erased(Value<'ir>),
    /// The second takes over all uses of the first.
    Replaced(Value<'ir>, Value<'ir>),
    /// The second does the work of the first.
    Became(Value<'ir>, Value<'ir>),
    /// The second has the value of the first.
    Forwarded(Value<'ir>, Value<'ir>),
    /// The second is a value that the variable or argument held.
    Held(Value<'ir>, Value<'ir>),
    /// The second is a part of the body that has taken the place of a call or of its callee.
    Inlined(Value<'ir>, Value<'ir>),
    /// The second does the work of the first along with its own.
    Folded(Value<'ir>, Value<'ir>),
}

/// What a Rust pass asks of the keeper. Part of the table that plugins share.
///
/// An edit is *harmless* if the program does what it did, and each loop goes round as it did.
#[derive(Clone, Copy)]
#[repr(C, u8)]
pub(crate) enum Request<'ir> {
    /// Code is about to act as a module pass that LLVM's manager does not know of.
    Begin,
    /// It has done so.
    End {
        changed: bool,
    },
    /// An edit has been made.
    Report {
        function: Function<'ir>,
        first: *const Event<'ir>,
        count: usize,
        is_harmless: bool,
    },
    HasLoopFacts(Function<'ir>),
    /// Edits are about to change the function. With `source`, they copy code of that function.
    /// The answer says whether there are loop facts to follow.
    WatchLoops {
        function: Function<'ir>,
        source: Option<Function<'ir>>,
    },
    /// Writes those facts on the loops that there are now, and on those of a function that the edits
    /// have made. The answer is false if the function is unfinished, and so still watched.
    SettleLoops {
        function: Function<'ir>,
        made: Option<Function<'ir>>,
        is_harmless: bool,
    },
    /// Code that reports nothing is about to change or delete this function or global.
    Record(Value<'ir>),
    /// Accounts for the facts of all that was recorded.
    Verify {
        is_harmless: bool,
    },
}

/// The loops of a function since its first edit.
struct Edited {
    observer: Observer,
    loops: Loops,
    /// The marks on another function, from which the edit copies.
    source: Option<(Function<'static>, Marking)>,
    copies: bool,
}

pub(super) struct Editing {
    module: Module<'static>,
    /// It only holds the diff of one edit.
    reports: Observer,
    edited: FxHashMap<Function<'static>, Edited>,
    symbols: Symbols,
    /// Each with its entry block at that time.
    recorded: Vec<(FunctionId, Block<'static>)>,
}

fn profile(is_harmless: bool) -> Profile {
    if is_harmless { UNTRACED.promise(DELETES_ONLY_DEAD_CODE) } else { UNKNOWN_PASS }
}

fn has_loop_facts(function: Function<'static>, labels: &Labels) -> bool {
    let mut ends = labels
        .has_loop_facts
        .then(|| function.blocks())
        .into_iter()
        .flatten()
        .filter_map(Block::terminator);
    ends.any(|end| closes_loop_with_facts(end, labels))
}

impl Editing {
    pub fn new(module: Module<'static>) -> Self {
        let (edited, symbols, recorded) = Default::default();
        Self { module, reports: Observer::new(module), edited, symbols, recorded }
    }

    /// Forgets what a pass has left unsettled, which it does only if it fails.
    pub fn abandon(&mut self) {
        (self.edited, self.symbols, self.recorded) = Default::default();
    }

    pub fn serve(&mut self, pass: &str, request: Request<'static>, session: &mut Session) -> bool {
        match request {
            Request::Report { function, first, count, is_harmless } => {
                // SAFETY: the edit lends its list for this call.
                let events = unsafe { std::slice::from_raw_parts(first, count) };
                report(
                    function,
                    events,
                    profile(is_harmless),
                    &mut self.reports,
                    books!(session, pass),
                );
            }
            Request::HasLoopFacts(function) => {
                session.labels.notice_loop_facts();
                return has_loop_facts(function, &session.labels);
            }
            Request::WatchLoops { function, source } => {
                return self.watch_loops(function, source, pass, session);
            }
            Request::SettleLoops { function, made, is_harmless } => {
                if function.blocks().iter().any(|block| block.terminator().is_none()) {
                    return false;
                }
                if let Some(edited) = self.edited.remove(&function) {
                    edited.settle(function, made, profile(is_harmless), &pass.into(), session);
                }
            }
            Request::Record(symbol) => match symbol.as_function().filter(|it| it.entry().is_some())
            {
                Some(function) => {
                    let books = books!(session, pass);
                    books.is_editing = true;
                    let mut record = session.inventory.survey(function, books);
                    // Those are followed apart.
                    record.loops.take_if(|_| self.edited.contains_key(&function));
                    session.inventory.put(function, record);
                    self.recorded.extend(function.entry().map(|entry| (function.id(), entry)));
                }
                None => self.symbols.note([symbol], &session.labels),
            },
            Request::Verify { is_harmless } => self.verify(profile(is_harmless), pass, session),
            Request::Begin | Request::End { .. } => {}
        }
        true
    }

    fn verify(&mut self, profile: Profile, pass: &str, session: &mut Session) {
        let books = books!(session, pass);
        books.is_editing = true;
        let changes = std::mem::take(&mut self.symbols).changes(self.module, false);
        resolve::follow_symbols(&changes, profile, |_| false, books);
        session.inventory.close_deleted(self.module, profile, books);
        for recorded in
            self.recorded.drain(..).filter_map(|it| Some((it.0.get(self.module)?, it.1)))
        {
            session.inventory.verify_edited(recorded, endings::symbol(profile, false), books);
        }
    }

    fn watch_loops(
        &mut self,
        function: Function<'static>,
        source: Option<Function<'static>>,
        pass: &str,
        session: &mut Session,
    ) -> bool {
        session.labels.notice_loop_facts();
        let books = books!(session, pass);
        books.is_editing = true;
        let mut read = |function: Function<'static>| {
            has_loop_facts(function, books.labels)
                .then(|| RestingLoops::read(function, books))
                .flatten()
        };
        let other =
            source.filter(|&source| source != function).and_then(|it| Some((it, read(it)?)));
        let own = read(function);
        if own.is_none() && other.is_none() {
            return false;
        }
        let mut observer = Observer::new(self.module);
        observer.enter(function, Focus::Control, &mut session.labels);
        observer.hand_back();
        let mut loops = own.map(|own| Loops::resume(own, &observer)).unwrap_or_default();
        if source == Some(function) {
            loops.mark(&observer, &mut session.marks, false);
        }
        let copies = source.is_some();
        let source = other.map(|(other, loops)| (other, loops.mark(&mut session.marks)));
        self.edited.insert(function, Edited { observer, loops, source, copies });
        true
    }
}

impl Edited {
    fn settle(
        mut self,
        function: Function<'static>,
        made: Option<Function<'static>>,
        mut profile: Profile,
        pass: &Rc<str>,
        session: &mut Session,
    ) {
        if self.copies {
            profile = profile.hint(COPIES_LOOPS);
        }
        if self.source.is_some() {
            profile = profile.hint(INLINES);
        }
        let mut copied = Copied::default();
        let mut follow =
            |function: Function<'static>, observer: &mut Observer, loops: &mut Loops| {
                observer.listen(&session.labels);
                observer.observe(vec![0], profile, &mut session.labels);
                let books = books!(session, pass);
                books.is_editing = true;
                loops.follow(function, pass, observer, &session.marks, &mut copied, books);
                if self.copies {
                    session.marks.remove(function);
                }
                loops.write(function, books);
            };
        if let Some(made) = made {
            let mut observer = Observer::new(made.module());
            observer.enter_new(made, Focus::Control);
            follow(made, &mut observer, &mut Loops::default());
        }
        follow(function, &mut self.observer, &mut self.loops);
        self.loops.unmark(function, &mut session.marks);
        if let Some((source, marking)) = self.source {
            session.marks.remove(source);
            session.marks.release(marking);
        }
    }
}

/// `observer` must watch nothing.
fn report(
    function: Function<'static>,
    events: &[Event<'static>],
    profile: Profile,
    observer: &mut Observer,
    books: &mut Books<'_>,
) {
    let block = observer.begin_report(function, profile);
    let mut stated: Vec<Proposal> = Vec::new();
    for &event in events {
        let mut id = |value: Value<'static>| observer.describe(value, block, books.labels);
        let (from, tie, to) = match event {
            Event::Erased(value) => {
                let value = id(value);
                observer.diff.changes.deleted.push(value);
                continue;
            }
            Event::Replaced(old, new) => {
                let (old, new) =
                    (id(old), if new.as_constant().is_some() { CONSTANT } else { id(new) });
                observer.diff[old].replacement = Some(new);
                observer.diff.changes.replaced.push(old);
                continue;
            }
            Event::Became(from, to) => (id(from), Tie::Does, id(to)),
            Event::Forwarded(from, to) => (id(from), Tie::Forwards, id(to)),
            Event::Held(from, to) => (id(from), Tie::Holds, id(to)),
            Event::Inlined(from, to) => (id(from), Tie::Expands, id(to)),
            Event::Folded(from, to) => (id(from), Tie::Serves, id(to)),
        };
        if tie != Tie::Serves || observer.diff[to].class.is_inst() {
            stated.push(Proposal { from, to, tie, rank: Rank::Certain });
        }
        if tie == Tie::Serves {
            let tie = Tie::Ends(Ending::Absorbed);
            stated.push(Proposal { from, to: UNKNOWN, tie, rank: Rank::Certain });
        }
    }
    let diff = &mut observer.diff;
    diff.changes.deleted.iter().for_each(|&id| diff.nodes[id as usize].is_alive = false);
    let mut proposals = rules::propose(diff);
    proposals.0.extend(stated);
    let plan = resolve::plan(diff, proposals);
    resolve::apply(&plan, observer, books);
    observer.clear();
}
