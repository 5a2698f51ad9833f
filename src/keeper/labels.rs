//! The kinds of metadata that are kept, and what it means to give one instruction another's label.

use std::cell::RefCell;

use smallvec::SmallVec;

use super::{diff::Class, fate::Fate};
use crate::{
    fact::{
        PREFIX, TRANSIENT,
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

    /// Only a registered type makes a macro's fact a claim.
    pub fn is_claim(&self) -> bool {
        self.ty.is_some_and(|ty| ty.kind() == crate::fact::Kind::Claim)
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
    /// False only if no loop of the module has a fact.
    pub has_loop_facts: bool,
    pub problem: RefCell<Option<String>>,
}

impl Labels {
    pub fn new(types: Types<'static>) -> Self {
        let (writer, (kinds, numbers, problem)) = (Writer::new(types), Default::default());
        let plain_starts = [Status::Label, Status::Value, Status::Derived].map(|status| {
            let mut operands =
                writer.node(&[Entry::new(status, None)]).into_iter().flat_map(Metadata::operands);
            (status, [operands.next(), operands.next()])
        });
        Self { writer, kinds, numbers, plain_starts, has_loop_facts: false, problem }
    }

    pub fn learn(&mut self, knowledge: &Knowledge, module: Module<'static>) {
        let types = self.writer.types;
        let facts = FactKind::all(types).into_iter().map(|kind| {
            let ty = knowledge.types.iter().find(|ty| ty.name() == kind.fact().as_bytes()).copied();
            Kind {
                title: kind.fact().to_owned(),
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
                    kind,
                    title: format!("!{name}"),
                    is_foreign: true,
                    suits_computations,
                    ty: None,
                }
            });
        self.kinds = facts.chain(foreign).collect();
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

    pub fn has_claims(&self) -> bool {
        self.kinds.iter().any(Kind::is_claim)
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

    pub fn status(&self, kind: u32, node: Node) -> Option<Status> {
        self.plain_status(kind, node).or_else(|| Some(self.whole(kind, node)?.status))
    }

    /// Whether there are facts, and all of them are derived labels.
    pub fn are_derived(&self, facts: &[(u32, Node)]) -> bool {
        !facts.is_empty()
            && facts.iter().all(|fact| self.plain_status(fact.0, fact.1) == Some(Status::Derived))
    }

    /// Whether the ledger accounts for these facts. A derived label on a computation is only a hint.
    pub fn are_counted(&self, inst: Inst<'static>, facts: &[(u32, Node)]) -> bool {
        !facts.is_empty() && (may_be_access(inst.opcode()) || !self.are_derived(facts))
    }

    /// How many facts the node holds that are not derived.
    pub fn count(&self, kind: u32, node: Node) -> u64 {
        let is_own = |status: Status| u64::from(status != Status::Derived);
        let of_entries = || self.entries(kind, node).iter().map(|it| is_own(it.status)).sum();
        self.plain_status(kind, node).map_or_else(of_entries, is_own)
    }

    pub fn may_have_parts(&self, kind: u32, node: Node) -> bool {
        self.plain_status(kind, node).is_none()
    }

    /// Whether the grant passes on the label in `node`.
    pub fn passes(&self, kind: u32, node: Node, grant: Grant) -> bool {
        self.status(kind, node).and_then(|status| grant.status_for(status)).is_some()
    }

    /// What `own` becomes when its `place` is given `entry`, or else the fate of `entry`.
    pub fn with_entry(
        &self,
        kind: u32,
        own: Option<Node>,
        place: Place,
        entry: Entry<'static>,
    ) -> Result<Node, Fate> {
        let mut entries = own.map(|own| self.entries(kind, own)).unwrap_or_default();
        if own.is_some() && entries.is_empty() {
            return Err(Fate::Lost);
        }
        let new = match entries.iter().find(|old| old.place == place) {
            None => entry,
            Some(&old) => self.merged(kind, old, entry)?,
        };
        record::replace(&mut entries, place, Some(new));
        Ok(self.writer.node(&entries).expect("it has an entry"))
    }

    /// The one label of two. The survivor's is `old`, unless that is only derived.
    pub fn merged(
        &self,
        kind: u32,
        old: Entry<'static>,
        new: Entry<'static>,
    ) -> Result<Entry<'static>, Fate> {
        let survivor = match (old.status, new.status) {
            (Status::Claim { .. }, _) | (_, Status::Claim { .. }) => return Err(Fate::Lost),
            (Status::Label | Status::Value, Status::Derived) => return Ok(old),
            (Status::Derived, Status::Label | Status::Value) => new,
            _ => old,
        };
        let Some(ty) = self.kind(kind).ty.filter(|_| old.value != new.value) else {
            return Ok(survivor);
        };
        match ty.merge(self.writer.types, old.value, new.value) {
            Ok(merged) => Ok(Entry { value: merged.unwrap_or(survivor.value), ..survivor }),
            Err(failure) => Err(self.refuse(kind, "merge", failure)),
        }
    }

    /// A stored value that does not fit its type is left for a reader to refuse.
    pub fn refuse(&self, kind: u32, method: &str, failure: Failure) -> Fate {
        if let Failure::InRule(why) = failure {
            self.fail(kind, format_args!("its `{method}` failed: {why}"));
        }
        Fate::Lost
    }

    /// What the attachment `own` becomes when it is granted the label in `node`, which must
    /// [pass](Self::passes).
    pub fn granted(
        &self,
        kind: u32,
        own: Option<Node>,
        node: Node,
        grant: Grant,
    ) -> Result<Node, Fate> {
        let is_unchanged = |status: Status| grant.status_for(status) == Some(status);
        if self.kind(kind).is_foreign
            || (own.is_none_or(|own| own == node)
                && self.plain_status(kind, node).is_some_and(is_unchanged))
        {
            return Ok(own.unwrap_or(node));
        }
        self.with_entry(kind, own, Place::Whole, self.passed(kind, node, grant).ok_or(Fate::Lost)?)
    }

    fn passed(&self, kind: u32, node: Node, grant: Grant) -> Option<Entry<'static>> {
        let entry = self.whole(kind, node)?;
        Some(Entry { status: grant.status_for(entry.status)?, ..entry })
    }

    /// Grants labels to an instruction that is not watched, or to an argument, function or global.
    pub fn grant_unwatched(&self, to: Value<'static>, facts: &[(u32, Node)], grant: Grant) {
        for &(kind, node) in facts.iter().filter(|fact| self.passes(fact.0, fact.1, grant)) {
            let holder = to.as_argument().map_or(to, |argument| argument.function().into());
            let own = Metadata::attached(holder, kind);
            let new = match to.as_argument() {
                Some(argument) => {
                    (self.passed(kind, node, grant).ok_or(Fate::Lost)).and_then(|entry| {
                        self.with_entry(kind, own, Place::Argument(argument.index()), entry)
                    })
                }
                None => self.granted(kind, own, node, grant),
            };
            if let Ok(new) = new {
                attach(holder, kind, Some(new));
            }
        }
    }
}
