//! Decides, from a diff and the proposals for it, where each label goes and what became of each
//! deleted instruction. It changes nothing.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::bypassed;
use crate::{
    ir::Opcode,
    keeper::{
        diff::{Class, Diff, Id, UNKNOWN},
        fate::Fate,
        labels::Grant,
        profile::*,
        rules::{Proposal, Proposals, Rank, Tie},
    },
};

#[derive(Default)]
pub(in crate::keeper) struct Plan {
    /// Labelled sources with the live values that take their labels, the best evidence first.
    pub grants: Vec<(Id, Id, Grant)>,
    /// The new instructions that get derived labels where they have none, the best evidence first.
    pub services: Vec<Proposal>,
    /// Each deleted instruction with facts, and the fate of those that no grant passes on.
    pub fates: Vec<(Id, Fate)>,
    /// Labelled instructions that are still there, but whose work other code now does without their labels.
    pub bypassed: Vec<Id>,
}

/// What the proposals say of one value.
#[derive(Clone, Copy, Default)]
struct Standing {
    /// The best evidence for where its work went, and for whose work it does.
    as_source: Rank,
    as_target: Rank,
    /// It is known to stand for an instruction, and so serves no other.
    is_explained: bool,
    /// It does what an instruction of its very shape did, and so nothing besides.
    is_plain_copy: bool,
    has_successor: bool,
    has_ended: bool,
}

type Standings = FxHashMap<Id, Standing>;

/// The live values that a deleted one's work ends up in.
type Landings = FxHashMap<Id, SmallVec<[(Id, Tie); 2]>>;

pub(in crate::keeper) fn plan(diff: &Diff, Proposals(mut proposals): Proposals) -> Plan {
    let mut standings = rank(diff, &proposals);
    proposals.retain(|proposal| is_accepted(diff, proposal, &standings));
    // The order of the rules must not matter.
    proposals.sort_unstable_by_key(|it| (std::cmp::Reverse(it.rank), it.to, it.from, it.tie as u8));
    proposals.dedup();
    let services =
        proposals.extract_if(.., |it| matches!(it.tie, Tie::Serves | Tie::Expands)).collect();
    let mut plan = Plan { services, ..Plan::default() };
    for proposal in proposals.iter().chain(plan.services.iter().filter(|it| it.tie == Tie::Expands))
    {
        let standing = standings.entry(proposal.from).or_default();
        standing.has_ended |= proposal.tie == Tie::Ends;
        standing.has_successor |= !matches!(proposal.tie, Tie::Ends | Tie::Folds);
    }
    proposals.retain(|proposal| proposal.tie != Tie::Ends);

    let standing = |id: Id| standings.get(&id).copied().unwrap_or_default();
    let unexplained = |id: &Id| diff[*id].class.is_work() && !standing(*id).is_plain_copy;
    let suspects: Vec<Id> = diff.created().filter(unexplained).collect();
    let strangers: Vec<Id> =
        suspects.iter().copied().filter(|&id| standing(id).as_target == Rank::None).collect();
    let doubt = Doubt::new(diff, &suspects, &strangers);
    for id in diff.deleted().filter(|&id| doubt.covers(id)) {
        if !standing(id).has_ended && !standing(id).has_successor {
            proposals.push(Proposal { from: id, to: UNKNOWN, tie: Tie::Does, rank: Rank::None });
        }
    }

    let landings = landings(diff, &proposals);
    plan.grants = grants(diff, &proposals, &landings);
    for id in diff.deleted().filter(|&id| diff[id].facts != 0 && !diff[id].is_derived) {
        let landings = landings.get(&id).map_or(&[][..], |landings| landings);
        plan.fates.push((id, fate(diff, id, standing(id), landings, &doubt)));
    }
    if !diff.habits.has(FAITHFUL) || diff.habits.has(VECTORIZES.and(FINDS_IDIOMS)) {
        let is_left_out = |&id: &Id| {
            diff[id].facts != 0 && diff[id].class.is_work() && !standing(id).has_successor
        };
        plan.bypassed = bypassed(diff, &strangers).into_iter().filter(is_left_out).collect();
    }
    let untraced = proposals.iter().filter(|it| it.to == UNKNOWN && it.tie == Tie::Does);
    plan.bypassed.extend(untraced.map(|it| it.from).filter(|&id| diff[id].is_alive));
    plan.bypassed.dedup();
    plan
}

fn rank(diff: &Diff, proposals: &[Proposal]) -> Standings {
    let mut standings = Standings::with_capacity_and_hasher(proposals.len(), Default::default());
    for &id in &diff.changes.copied {
        standings.insert(
            id,
            Standing { as_target: Rank::Location, is_plain_copy: true, ..Standing::default() },
        );
    }
    for &Proposal { from, to, tie, rank } in proposals.iter().filter(|it| it.rank > Rank::Use) {
        let (source, target) = (&diff[from], &diff[to]);
        if tie != Tie::Serves {
            let standing = standings.entry(from).or_default();
            standing.as_source = standing.as_source.max(rank);
        }
        if tie != Tie::Forwards && target.is_new {
            // Casts, selects and phis often only serve others, and so may what replaces them.
            let only_serves =
                source.opcode.is_cast() || matches!(source.opcode, Opcode::Select | Opcode::Phi);
            let standing = standings.entry(to).or_default();
            standing.as_target = standing.as_target.max(rank);
            standing.is_explained |= rank >= Rank::Location && !only_serves && source.facts == 0;
            standing.is_plain_copy |= (source.opcode, source.class, source.is_vector)
                == (target.opcode, target.class, target.is_vector)
                && diff.callee(from).map(|id| diff.current(id)) == diff.callee(to);
        }
    }
    standings
}

/// A proposal gives way only if there is a better one for its source and a better one for its target.
fn is_accepted(diff: &Diff, proposal: &Proposal, standings: &Standings) -> bool {
    let of = |id: Id| standings.get(&id).copied().unwrap_or_default();
    match proposal.tie {
        Tie::Holds | Tie::Ends | Tie::Expands => true,
        Tie::Serves => !of(proposal.to).is_explained,
        _ if proposal.rank == Rank::Certain || diff[proposal.from].is_alive => true,
        Tie::Does if proposal.rank < of(proposal.to).as_target && is_mere_twin(diff, proposal) => {
            false
        }
        // One access often does the work of several.
        _ if proposal.rank == Rank::Location && diff[proposal.to].class.is_work() => true,
        _ if proposal.rank >= of(proposal.from).as_source => true,
        Tie::Folds | Tie::Forwards => false,
        Tie::Does => proposal.rank >= of(proposal.to).as_target,
    }
}

/// Whether the source only has its address or callee in common with a target that stands for another
/// instruction. Where two become one, each operand is equal or joined, and no pass that copies does that.
fn is_mere_twin(diff: &Diff, &Proposal { from, to, rank, .. }: &Proposal) -> bool {
    let is_joined = |(&old, &new): (&Id, &Id)| {
        diff.current(old) == new || matches!(diff[new].opcode, Opcode::Phi | Opcode::Select)
    };
    rank == Rank::Place
        && diff[from].class == diff[to].class
        && diff[to].class.is_work()
        && (diff.habits.has(COPIES_LOOPS)
            || !diff.operands(from).iter().zip(diff.operands(to)).all(is_joined))
}

/// Which deleted instructions may live on in code that no proposal accounts for.
///
/// A faithful pass keeps every effect. If it has made nothing that could have the effect of a deleted
/// instruction, then that had none, or never ran.
struct Doubt<'a> {
    diff: &'a Diff,
    has_reader: bool,
    /// One that no rule says anything of.
    has_unknown_reader: bool,
    has_writer: bool,
}

impl<'a> Doubt<'a> {
    fn new(diff: &'a Diff, suspects: &[Id], strangers: &[Id]) -> Self {
        // What the inliner makes is a copy of a callee. A sparse scan cannot see all that is new.
        let (suspects, strangers) =
            if diff.habits.has(INLINES) { (&[][..], &[][..]) } else { (suspects, strangers) };
        let is_blind =
            !diff.habits.has(FAITHFUL) || (diff.habits.has(SPARSE) && !diff.habits.has(TIDIES));
        let has_reader = is_blind || suspects.iter().any(|&id| diff[id].class != Class::Store);
        let has_writer = is_blind || suspects.iter().any(|&id| diff[id].has_effect);
        let has_unknown_reader = strangers.iter().any(|&id| diff[id].class != Class::Store);
        Self { diff, has_reader, has_unknown_reader, has_writer }
    }

    fn covers(&self, id: Id) -> bool {
        let (node, habits) = (&self.diff[id], self.diff.habits);
        match node.class {
            _ if habits.has(SPARSE) && !habits.has(TIDIES) => true,
            Class::Branch => !habits.has(FAITHFUL),
            _ if node.has_effect => self.has_writer,
            class => class.is_work() && self.has_unknown_reader,
        }
    }
}

/// The tie from a value to a landing of the deleted value that it is tied to.
fn chain(first: Tie, rest: Tie) -> Tie {
    match (first, rest) {
        (Tie::Does, rest) => rest,
        (first, _) => first,
    }
}

fn landings(diff: &Diff, proposals: &[Proposal]) -> Landings {
    let mut into_deleted: FxHashMap<Id, SmallVec<[(Id, Tie); 2]>> = FxHashMap::default();
    let mut work: Vec<(Id, Id, Tie)> = Vec::new();
    for &Proposal { from, to, tie, .. } in proposals.iter().rev() {
        match diff[to].is_alive {
            true => work.push((from, to, tie)),
            false => into_deleted.entry(to).or_default().push((from, tie)),
        }
    }
    let (mut landings, mut seen) = (Landings::default(), FxHashSet::<(Id, Id, Tie)>::default());
    while let Some(found @ (from, to, tie)) = work.pop() {
        let earlier = into_deleted.get(&from);
        if earlier.is_some() && !seen.insert(found) {
            continue;
        }
        if diff[from].facts != 0 {
            landings.entry(from).or_default().push((to, tie));
        }
        work.extend(
            earlier.into_iter().flatten().map(|&(source, first)| (source, to, chain(first, tie))),
        );
    }
    landings
}

fn grants(diff: &Diff, proposals: &[Proposal], landings: &Landings) -> Vec<(Id, Id, Grant)> {
    let direct = proposals.iter().filter(|it| diff[it.from].facts != 0 && diff[it.to].is_alive);
    let mut indirect: Vec<Id> = proposals
        .iter()
        .filter(|it| diff[it.from].facts != 0 && !diff[it.to].is_alive)
        .map(|it| it.from)
        .collect();
    indirect.sort_unstable();
    indirect.dedup();
    let indirect = indirect.into_iter().flat_map(|from| {
        landings.get(&from).into_iter().flatten().map(move |&(to, tie)| (from, to, tie))
    });
    // A merge need not be idempotent, so no label reaches a value twice.
    let mut seen: FxHashSet<(Id, Id, Grant)> = FxHashSet::default();
    let all = direct.map(|it| (it.from, it.to, it.tie)).chain(indirect);
    all.filter(|&(from, to, _)| to != UNKNOWN && to != from && diff[to].class != Class::Constant)
        .filter_map(|(from, to, tie)| Some((from, to, grant(diff, from, to, tie)?)))
        .filter(|&grant| seen.insert(grant))
        .collect()
}

fn grant(diff: &Diff, from: Id, to: Id, tie: Tie) -> Option<Grant> {
    let (source, target) = (&diff[from], &diff[to]);
    Some(match tie {
        Tie::Does => Grant::Direct,
        Tie::Holds => Grant::Held,
        Tie::Folds if source.is_alive && diff.uses(to, from, |node| node.is_new) => return None,
        Tie::Folds if source.is_alive => Grant::Forwarded,
        Tie::Folds if source.class.is_computation() && target.class.is_computation() => {
            Grant::Direct
        }
        Tie::Folds if target.is_new && source.class.can_become(target.class) => Grant::Direct,
        _ => Grant::Forwarded,
    })
}

fn fate(
    diff: &Diff,
    id: Id,
    standing: Standing,
    landings: &[(Id, Tie)],
    doubt: &Doubt<'_>,
) -> Fate {
    let is_only_folded = |&(to, tie): &(Id, Tie)| tie == Tie::Folds && !diff[to].class.is_work();
    if landings.iter().any(|landing| landing.0 == UNKNOWN) {
        Fate::Lost
    } else if landings.is_empty() {
        let is_expanded = standing.has_successor && diff.habits.has(INLINES);
        if is_expanded { Fate::Merged } else { Fate::Gone }
    } else if diff[id].class.is_work() && doubt.has_reader && landings.iter().all(is_only_folded) {
        Fate::Lost
    } else {
        Fate::Merged
    }
}
