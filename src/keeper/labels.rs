//! The kinds of metadata that are kept, and what it means to give one instruction another's label.

use std::cell::{Cell, RefCell};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::diff::Class;
use crate::{
    Bound, InnerBound,
    fact::{
        Fact, PREFIX, TRANSIENT,
        encode::Stored,
        erased::{FactType, Failure},
        holder::{FactKind, attach, may_have_loop_facts},
        record::{self, Entry, Place, Status, Writer},
    },
    ir::*,
};

pub(super) type Node = Metadata<'static>;

/// An instruction's attachments, by the number of their kind.
pub(super) type Attachments = SmallVec<[(u32, Node); 1]>;

/// Why an instruction gets a label.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Grant {
    /// It does what the labelled one did.
    Direct,
    /// It was added to serve the labelled one.
    Derived,
    /// It computes the value that the labelled one loaded. Only labels that describe values pass.
    Forwarded,
    /// It is a value that the labelled variable or argument held.
    Held,
}

impl Grant {
    /// What a fact is on the value that gets it. Claims never pass.
    fn status_for(self, status: Status) -> Option<Status> {
        Some(match (status, self) {
            (Status::Claim { .. }, _) | (Status::Label | Status::Derived, Self::Forwarded) => {
                return None;
            }
            (Status::Derived, _) | (_, Self::Derived) => Status::Derived,
            (_, Self::Held) => Status::Value,
            (status, _) => status,
        })
    }
}

/// What has become of a label that was given to a value. The best comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Granted {
    Taken,
    /// The value had a label of this kind, or got this one only as derived.
    Merged,
    Refused,
}

/// What the keeper asks most often of an attachment.
#[derive(Clone, Copy)]
struct Summary {
    /// That of the entry about the holder as a whole.
    status: Option<Status>,
    has_parts: bool,
    has_claims: bool,
}

/// What the plugins have told the keeper.
#[derive(Default)]
pub(super) struct Knowledge {
    pub types: Vec<FactType>,
    pub foreign_kinds: Vec<String>,
}

pub(super) struct Kind {
    pub kind: FactKind,
    /// The fact's name, or the foreign kind's with its `!`.
    pub title: String,
    /// The number of the kind that it is counted as.
    pub account: u32,
    /// Its nodes mean nothing to us.
    pub is_foreign: bool,
    /// Whether it may go on arithmetic and branches. A foreign kind cannot be marked as derived, so
    /// it goes there only if its owner has put it there.
    pub suits_computations: bool,
    pub ty: Option<FactType>,
}

impl Kind {
    pub fn is_transient(&self) -> bool {
        self.kind.name.starts_with(TRANSIENT)
    }

    /// Any file may hold a claim whose type no plugin knows.
    pub fn may_be_claim(&self) -> bool {
        self.ty.map_or_else(
            || !self.is_foreign && !self.is_transient(),
            |ty| ty.kind() == crate::fact::Kind::Claim,
        )
    }
}

pub(super) fn may_be_access(opcode: Opcode) -> bool {
    matches!(opcode, Opcode::Load | Opcode::Store | Opcode::Call | Opcode::Invoke)
}

fn is_on_computation(module: Module<'static>, kind: u32) -> bool {
    let mut insts = module.definitions().into_iter().flat_map(Function::insts);
    insts.any(|inst| !may_be_access(inst.opcode()) && Metadata::attached(*inst, kind).is_some())
}

pub(super) struct Labels {
    pub writer: Writer<'static>,
    pub kinds: Vec<Kind>,
    pub numbers: Vec<u32>,
    /// The format and word that a lone label of each status starts with.
    plain_starts: [(Status, [Option<Option<Node>>; 2]); 3],
    /// Of the other nodes.
    summaries: RefCell<FxHashMap<Node, Summary>>,
    /// What each value of a loop's claim has become by the step that follows nearly every pass.
    pub rewritten: RefCell<FxHashMap<(u32, Stored<'static>), Stored<'static>>>,
    /// False only if no loop of the module has a fact.
    pub has_loop_facts: bool,
    /// Whether any attachment that was [noticed](Self::notice) has a claim, and a fact on an operand or block.
    pub has_seen_claims: Cell<bool>,
    pub has_seen_parts: Cell<bool>,
    pub problem: RefCell<Option<String>>,
}

impl Labels {
    pub fn new(types: Types<'static>) -> Self {
        let (
            writer,
            (kinds, numbers, summaries, rewritten, has_seen_claims, has_seen_parts, problem),
        ) = (Writer::new(types), Default::default());
        let plain_starts = [Status::Label, Status::Value, Status::Derived].map(|status| {
            let mut operands =
                writer.node(&[Entry::new(status, None)]).into_iter().flat_map(Metadata::operands);
            (status, [operands.next(), operands.next()])
        });
        Self {
            writer,
            kinds,
            numbers,
            plain_starts,
            summaries,
            rewritten,
            has_loop_facts: false,
            has_seen_claims,
            has_seen_parts,
            problem,
        }
    }

    pub fn learn(&mut self, knowledge: &Knowledge, module: Module<'static>) {
        let types = self.writer.types;
        let mut all = FactKind::all(types);
        // The keeper may make an inner bound of any bound.
        if all.iter().any(|kind| kind.fact() == Bound::NAME) {
            all.retain(|kind| kind.fact() != InnerBound::NAME);
            all.push(FactKind::new(types, InnerBound::NAME));
        }
        let facts = all.into_iter().map(|kind| {
            let is_inner = kind.fact() == InnerBound::NAME;
            let account = if is_inner { FactKind::new(types, Bound::NAME) } else { kind.clone() };
            let ty = knowledge.types.iter().find(|ty| ty.name() == kind.fact().as_bytes()).copied();
            Kind {
                title: account.fact().to_owned(),
                account: account.number,
                kind,
                is_foreign: false,
                suits_computations: true,
                ty,
            }
        });
        let foreign =
            knowledge.foreign_kinds.iter().filter(|name| !name.starts_with(PREFIX)).map(|name| {
                let kind = FactKind { name: name.clone(), number: types.metadata_kind(name) };
                let known = self.kinds.iter().find(|known| known.kind.number == kind.number);
                let suits_computations = known.map_or_else(
                    || is_on_computation(module, kind.number),
                    |known| known.suits_computations,
                );
                Kind {
                    account: kind.number,
                    kind,
                    title: format!("!{name}"),
                    is_foreign: true,
                    suits_computations,
                    ty: None,
                }
            });
        self.kinds = facts.chain(foreign).collect();
        self.rewritten.take();
        self.notice_loop_facts();
        self.numbers = self.kinds.iter().map(|kind| kind.kind.number).collect();
    }

    #[inline]
    pub fn kind(&self, number: u32) -> &Kind {
        self.kinds
            .iter()
            .find(|kind| kind.kind.number == number)
            .expect("kinds are never forgotten")
    }

    pub fn may_have_claims(&self) -> bool {
        self.kinds.iter().any(Kind::may_be_claim)
    }

    /// Call after a pass that may have put the first fact on a loop.
    pub fn notice_loop_facts(&mut self) {
        self.has_loop_facts = self.has_loop_facts || may_have_loop_facts(self.writer.types);
    }

    /// The number of the fact with this prefixed name.
    pub fn number_of(&self, name: &str) -> Option<u32> {
        self.kinds.iter().find(|kind| kind.kind.name == name).map(|kind| kind.kind.number)
    }

    /// Of an instruction, function or global.
    pub fn on(&self, holder: Value<'static>) -> Attachments {
        let mut facts = Attachments::new();
        self.read(holder, &mut facts);
        facts
    }

    #[inline]
    pub fn read(&self, holder: Value<'static>, facts: &mut Attachments) {
        for &kind in &self.numbers {
            if let Some(node) = Metadata::attached(holder, kind) {
                facts.push((kind, node));
            }
        }
    }

    /// Whether a label of this kind may go on an instruction of this class.
    pub fn suits(&self, kind: u32, class: Class) -> bool {
        !class.is_computation() || self.kind(kind).suits_computations
    }

    /// Call with the facts of an instruction that is no access or call.
    pub fn allow_on_computations(&mut self, facts: &Attachments) {
        for kind in self.kinds.iter_mut().filter(|kind| !kind.suits_computations) {
            kind.suits_computations = facts.iter().any(|fact| fact.0 == kind.kind.number);
        }
    }

    /// Fails the compilation, once the keeper hands control back to LLVM.
    pub fn fail(&self, kind: u32, why: impl std::fmt::Display) {
        let mut problem = self.problem.borrow_mut();
        problem.get_or_insert_with(|| format!("fact `{}`: {why}", self.kind(kind).title));
    }

    /// Of a fact. One that is malformed has none, and is left for a reader to refuse. One in a later
    /// format is refused here, since nothing could keep it true.
    pub fn entries(&self, kind: u32, node: Node) -> record::Entries<'static> {
        if self.kind(kind).is_foreign {
            return Default::default();
        }
        record::parse(node).unwrap_or_else(|_| {
            if let Err(why) = record::refuse_later_format(node) {
                self.fail(kind, why);
            }
            Default::default()
        })
    }

    /// The same, with one label for another frontend's node.
    pub fn entries_of_any(&self, kind: u32, node: Node) -> record::Entries<'static> {
        match self.plain_status(kind, node) {
            Some(status) => smallvec::smallvec![Entry::new(status, None)],
            None => self.entries(kind, node),
        }
    }

    /// A node that has one of those entries, as a fact about its holder as a whole.
    pub fn alone(&self, kind: u32, node: Node, entry: Entry<'static>) -> Node {
        match self.plain_status(kind, node) {
            Some(_) => node,
            None => self
                .writer
                .node(&[Entry { place: Place::Whole, ..entry }])
                .expect("it has an entry"),
        }
    }

    /// The facts of one place of a function, each in a node of its own.
    pub fn at(&self, function: Function<'static>, place: Place) -> Attachments {
        let alone = |(kind, node): (u32, Node)| {
            let entry = self.entries_of_any(kind, node).into_iter().find(|it| it.place == place)?;
            Some((kind, self.alone(kind, node, entry)))
        };
        self.on(function.into()).into_iter().filter_map(alone).collect()
    }

    /// The entry that is about the holder as a whole.
    pub fn whole(&self, kind: u32, node: Node) -> Option<Entry<'static>> {
        self.entries(kind, node).into_iter().find(|entry| entry.place == Place::Whole)
    }

    /// The status of a node that has one label and nothing else, as nearly all have.
    #[inline]
    fn plain_status(&self, kind: u32, node: Node) -> Option<Status> {
        if self.kind(kind).is_foreign {
            return Some(Status::Label);
        }
        let mut operands = node.operands();
        let start = (operands.len() == 3).then(|| [operands.next(), operands.next()])?;
        self.plain_starts.iter().find(|plain| plain.1 == start).map(|plain| plain.0)
    }

    #[inline]
    fn summary(&self, kind: u32, node: Node) -> Summary {
        if let status @ Some(_) = self.plain_status(kind, node) {
            return Summary { status, has_parts: false, has_claims: false };
        }
        *self.summaries.borrow_mut().entry(node).or_insert_with(|| {
            let entries = self.entries(kind, node);
            Summary {
                status: entries.iter().find(|it| it.place == Place::Whole).map(|it| it.status),
                has_parts: entries.iter().any(|it| it.place != Place::Whole),
                has_claims: entries.iter().any(|it| matches!(it.status, Status::Claim { .. })),
            }
        })
    }

    /// Call with each attachment that the keeper may not have met before.
    pub fn notice(&self, holder: Value<'static>, kind: u32, node: Node) {
        let Summary { has_parts, has_claims, .. } = self.summary(kind, node);
        self.has_seen_claims.update(|so_far| so_far || has_claims);
        self.has_seen_parts.update(|so_far| so_far || (has_parts && holder.as_inst().is_some()));
    }

    pub fn status(&self, kind: u32, node: Node) -> Option<Status> {
        self.summary(kind, node).status
    }

    pub fn has_parts(&self, kind: u32, node: Node) -> bool {
        self.summary(kind, node).has_parts
    }

    pub fn has_claims(&self, kind: u32, node: Node) -> bool {
        self.kind(kind).may_be_claim() && self.summary(kind, node).has_claims
    }

    /// Whether there are facts, and all of them are derived labels.
    pub fn are_derived(&self, facts: &[(u32, Node)]) -> bool {
        let is_derived = |it: Summary| it.status == Some(Status::Derived) && !it.has_parts;
        !facts.is_empty() && facts.iter().all(|fact| is_derived(self.summary(fact.0, fact.1)))
    }

    /// Whether the ledger accounts for these facts. A derived label on a computation is only a hint.
    pub fn are_counted(&self, inst: Inst<'static>, facts: &[(u32, Node)]) -> bool {
        !facts.is_empty() && (may_be_access(inst.opcode()) || !self.are_derived(facts))
    }

    /// Whether the grant passes on the label in `node`.
    pub fn passes(&self, kind: u32, node: Node, grant: Grant) -> bool {
        self.status(kind, node).and_then(|status| grant.status_for(status)).is_some()
    }

    /// What `own` becomes when its `place` is given `entry`, unless it cannot take that.
    pub fn with_entry(
        &self,
        kind: u32,
        own: Option<Node>,
        place: Place,
        entry: Entry<'static>,
    ) -> Option<Node> {
        let mut entries = own.map(|own| self.entries(kind, own)).unwrap_or_default();
        if own.is_some() && entries.is_empty() {
            return None;
        }
        let new = match entries.iter().find(|old| old.place == place) {
            None => entry,
            Some(&old) => self.merged(kind, old, entry)?,
        };
        record::replace(&mut entries, place, Some(new));
        self.writer.node(&entries)
    }

    /// The one label of two. The survivor's is `old`, unless that is only derived.
    pub fn merged(
        &self,
        kind: u32,
        old: Entry<'static>,
        new: Entry<'static>,
    ) -> Option<Entry<'static>> {
        let survivor = match (old.status, new.status) {
            (Status::Claim { .. }, _) | (_, Status::Claim { .. }) => return None,
            (Status::Label | Status::Value, Status::Derived) => return Some(old),
            (Status::Derived, Status::Label | Status::Value) => new,
            _ => old,
        };
        let Some(ty) = self.kind(kind).ty.filter(|_| old.value != new.value) else {
            return Some(survivor);
        };
        let merged = ty.merge(self.writer.types, old.value, new.value);
        let merged = merged.map_err(|failure| self.refuse(kind, "merge", failure)).ok()?;
        Some(Entry { value: merged.unwrap_or(survivor.value), ..survivor })
    }

    /// A stored value that does not fit its type is left for a reader to refuse.
    pub fn refuse(&self, kind: u32, method: &str, failure: Failure) {
        if let Failure::InRule(why) = failure {
            self.fail(kind, format_args!("its `{method}` failed: {why}"));
        }
    }

    /// What the attachment `own` becomes when it is granted the label in `node`, which must
    /// [pass](Self::passes).
    pub fn granted(&self, kind: u32, own: Option<Node>, node: Node, grant: Grant) -> Option<Node> {
        let is_unchanged = |it: Summary| {
            !it.has_parts
                && it.status.is_some_and(|status| grant.status_for(status) == Some(status))
        };
        if self.kind(kind).is_foreign
            || (own.is_none_or(|own| own == node) && is_unchanged(self.summary(kind, node)))
        {
            return Some(own.unwrap_or(node));
        }
        self.with_entry(kind, own, Place::Whole, self.passed(kind, node, grant)?)
    }

    fn passed(&self, kind: u32, node: Node, grant: Grant) -> Option<Entry<'static>> {
        let entry = self.whole(kind, node)?;
        Some(Entry { status: grant.status_for(entry.status)?, ..entry })
    }

    /// Grants a label to an argument, function or global.
    pub fn grant_unwatched(
        &self,
        to: Value<'static>,
        kind: u32,
        node: Node,
        grant: Grant,
    ) -> Granted {
        let (holder, place) = match to.as_argument() {
            Some(argument) => (argument.function().into(), Place::Argument(argument.index())),
            None => (to, Place::Whole),
        };
        let own = Metadata::attached(holder, kind);
        let new = match place {
            _ if !self.passes(kind, node, grant) => None,
            Place::Whole => self.granted(kind, own, node, grant),
            // Another frontend's node has no room for arguments.
            _ if self.kind(kind).is_foreign => return Granted::Merged,
            _ => {
                self.passed(kind, node, grant).and_then(|it| self.with_entry(kind, own, place, it))
            }
        };
        let Some(new) = new else { return Granted::Refused };
        attach(holder, kind, Some(new));
        let had_own = |own: Node| self.entries_of_any(kind, own).iter().any(|it| it.place == place);
        if own.is_some_and(|own| own != node && had_own(own)) {
            Granted::Merged
        } else {
            Granted::Taken
        }
    }
}
