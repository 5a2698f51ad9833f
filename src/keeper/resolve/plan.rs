//! Decides, from a diff and the proposals for it, where each label goes and what became of each
//! deleted instruction. It changes nothing.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::bypass::bypassed;
use crate::{
    ir::Opcode,
    keeper::{
        diff::{Class, Diff, Id, UNKNOWN},
        labels::Grant,
        profile::*,
        rules::{
            Proposal, Proposals, Rank, Tie,
            endings::{self, Ending, NewWork},
        },
    },
};

#[derive(Default)]
pub(in crate::keeper) struct Plan {
    /// Labelled sources with the live values that take their labels, the best evidence first.
    pub grants: Vec<(Id, Id, Grant)>,
    /// The new instructions that get derived labels where they have none, the best evidence first.
    pub services: Vec<Proposal>,
    /// Each deleted instruction with facts, and why those may end that no grant passes on.
    pub endings: Vec<(Id, Option<Ending>)>,
    /// Labelled instructions whose work, or a part of it, other code now does without their labels.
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
    is_expanded: bool,
    ending: Option<Ending>,
}

type Standings = FxHashMap<Id, Standing>;

/// Where a deleted value's work ends up: in live values, in unknown code, or nowhere.
type Destinations = FxHashMap<Id, SmallVec<[(Id, Tie); 2]>>;

pub(in crate::keeper) fn plan(diff: &Diff, Proposals(mut proposals): Proposals) -> Plan {
    let mut standings = rank(diff, &proposals);
    proposals.retain(|proposal| is_accepted(diff, proposal, &standings));
    // The order of the rules must not matter.
    proposals.sort_unstable_by_key(|it| (std::cmp::Reverse(it.rank), it.to, it.from, it.tie));
    proposals.dedup();
    let services =
        proposals.extract_if(.., |it| matches!(it.tie, Tie::Serves | Tie::Expands)).collect();
    let mut plan = Plan { services, ..Plan::default() };
    for proposal in proposals.iter().chain(plan.services.iter().filter(|it| it.tie == Tie::Expands))
    {
        let standing = standings.entry(proposal.from).or_default();
        match proposal.tie {
            Tie::Ends(ending) => standing.ending = standing.ending.max(Some(ending)),
            Tie::Folds => {}
            tie => (standing.has_successor, standing.is_expanded) = (true, tie == Tie::Expands),
        }
    }
    proposals.retain(|proposal| !matches!(proposal.tie, Tie::Ends(_)));

    let standing = |id: Id| standings.get(&id).copied().unwrap_or_default();
    let is_altered = |id: &Id| diff[*id].class.is_work() && !standing(*id).is_plain_copy;
    let altered: Vec<Id> = diff.created().filter(is_altered).collect();
    let unexplained: Vec<Id> =
        altered.iter().copied().filter(|&id| standing(id).as_target == Rank::None).collect();
    let new_work = NewWork::new(diff, &altered, &unexplained);
    // Each deleted instruction gets a place where its work ends, if only an unknown one.
    let end = |id: Id| match standing(id) {
        Standing { is_expanded: true, .. } => Some(Tie::Ends(Ending::Absorbed)),
        Standing { ending: Some(ending), .. } => Some(Tie::Ends(ending)),
        Standing { has_successor: true, .. } => None,
        _ => Some(new_work.ending(id).map_or(Tie::Does, Tie::Ends)),
    };
    let destinations = destinations(diff, &proposals, end);
    plan.grants = grants(diff, &proposals, &destinations);
    let is_counted = |id: &Id| diff[*id].facts != 0 && !diff[*id].is_derived;
    for id in diff.deleted().filter(is_counted) {
        if standing(id).has_successor && new_work.may_hold_piece_of(id) {
            plan.bypassed.push(id);
        } else {
            let places = destinations.get(&id).map_or(&[][..], |places| places);
            plan.endings.push((id, ending(diff, id, places, &new_work)));
        }
    }
    let with_function =
        |&id: &Id| (id, endings::symbol(diff.profile, diff.layout_at(id).was_inlined));
    plan.endings.extend(diff.changes.dropped.iter().filter(|id| is_counted(id)).map(with_function));
    if !diff.profile.promises(KEEPS_EFFECTS) || diff.profile.hints(VECTORIZES.and(FINDS_IDIOMS)) {
        let is_left_out = |&id: &Id| {
            diff[id].facts != 0 && diff[id].class.is_work() && !standing(id).has_successor
        };
        plan.bypassed.extend(bypassed(diff, &unexplained).into_iter().filter(is_left_out));
    }
    let untraced = proposals.iter().filter(|it| it.to == UNKNOWN && it.tie == Tie::Does);
    plan.bypassed.extend(untraced.map(|it| it.from).filter(|&id| diff[id].is_alive));
    plan.bypassed.sort_unstable();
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
        Tie::Holds | Tie::Ends(_) | Tie::Expands => true,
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
        && (diff.profile.hints(COPIES_LOOPS)
            || !diff.operands(from).iter().zip(diff.operands(to)).all(is_joined))
}

/// The tie from a value to a destination of the deleted value that it is tied to.
fn chain(first: Tie, rest: Tie) -> Tie {
    match (first, rest) {
        (Tie::Does, rest) | (_, rest @ Tie::Ends(_)) => rest,
        (first, _) => first,
    }
}

fn destinations(
    diff: &Diff,
    proposals: &[Proposal],
    end: impl Fn(Id) -> Option<Tie>,
) -> Destinations {
    let mut into_deleted: FxHashMap<Id, SmallVec<[(Id, Tie); 2]>> = FxHashMap::default();
    let mut work: Vec<(Id, Id, Tie)> = Vec::new();
    for &Proposal { from, to, tie, .. } in proposals.iter().rev() {
        match diff[to].is_alive {
            true => work.push((from, to, tie)),
            false => into_deleted.entry(to).or_default().push((from, tie)),
        }
    }
    let matters = |id: &Id| diff[*id].facts != 0 || into_deleted.contains_key(id);
    let ends = diff.deleted().filter(matters).filter_map(|id| Some((id, UNKNOWN, end(id)?)));
    work.splice(..0, ends);
    let (mut destinations, mut seen) =
        (Destinations::default(), FxHashSet::<(Id, Id, Tie)>::default());
    while let Some(found @ (from, to, tie)) = work.pop() {
        let earlier = into_deleted.get(&from);
        if earlier.is_some() && !seen.insert(found) {
            continue;
        }
        if diff[from].facts != 0 {
            destinations.entry(from).or_default().push((to, tie));
        }
        work.extend(
            earlier.into_iter().flatten().map(|&(source, first)| (source, to, chain(first, tie))),
        );
    }
    destinations
}

fn grants(
    diff: &Diff,
    proposals: &[Proposal],
    destinations: &Destinations,
) -> Vec<(Id, Id, Grant)> {
    let direct = proposals.iter().filter(|it| diff[it.from].facts != 0 && diff[it.to].is_alive);
    let mut indirect: Vec<Id> = proposals
        .iter()
        .filter(|it| diff[it.from].facts != 0 && !diff[it.to].is_alive)
        .map(|it| it.from)
        .collect();
    indirect.sort_unstable();
    indirect.dedup();
    let indirect = indirect.into_iter().flat_map(|from| {
        destinations.get(&from).into_iter().flatten().map(move |&(to, tie)| (from, to, tie))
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

/// Why the facts of a deleted instruction may end, given all the places where its work does.
fn ending(diff: &Diff, id: Id, places: &[(Id, Tie)], new_work: &NewWork<'_>) -> Option<Ending> {
    let reason = |&(to, tie): &(Id, Tie)| match tie {
        Tie::Ends(ending) => Some(ending),
        _ => (to != UNKNOWN).then_some(Ending::Absorbed),
    };
    let mut live = places.iter().filter(|place| place.0 != UNKNOWN).peekable();
    let is_only_folded = live.peek().is_some()
        && live.all(|&(to, tie)| tie == Tie::Folds && !diff[to].class.is_work());
    let reasons: Option<SmallVec<[Ending; 4]>> = places.iter().map(reason).collect();
    reasons?.into_iter().max().filter(|_| !(is_only_folded && new_work.may_reread(id)))
}
