//! Carries out a plan: writes the labels, and enters each fact that was not kept in the ledger.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{books::Books, ledger::Site, plan::Plan};
use crate::{
    fact::record::{Entry, Place, Source, Status},
    keeper::{
        diff::{Class, Id},
        labels::{Attachments, Grant, Granted, Labels, Node},
        observe::Observer,
        rules::{Proposal, Tie, endings::Ending, parts},
    },
};

struct Writer<'a, 'b> {
    observer: &'a mut Observer,
    labels: &'b Labels,
    books: &'a mut Books<'b>,
    /// The best that has become of each label that was passed on.
    outcomes: FxHashMap<(Id, u32), Granted>,
}

/// A fact on an operand or block that must move, or end.
struct Move {
    from: Id,
    kind: u32,
    entry: Entry<'static>,
    to: Result<(Id, Place), Option<Ending>>,
}

pub(in crate::keeper) fn apply(plan: &Plan, observer: &mut Observer, books: &mut Books<'_>) {
    let mut writer =
        Writer { observer, labels: books.labels, books, outcomes: FxHashMap::default() };
    let moves = writer.moves(plan);
    // Each grant passes on what its source had before the pass, whatever other grants give it.
    let facts: Vec<Attachments> = plan
        .grants
        .iter()
        .map(|it| Attachments::from_slice(writer.observer.values.facts(it.0)))
        .collect();
    for (&(from, to, grant), facts) in plan.grants.iter().zip(&facts) {
        writer.grant(from, facts, to, grant);
    }
    writer.serve(&plan.services);
    writer.carry_out(plan, &moves);
    plan.endings.iter().for_each(|&(id, ending)| writer.account(id, ending));
    writer.outcomes.clear();
    plan.bypassed.iter().for_each(|&id| writer.account(id, None));
}

impl Writer<'_, '_> {
    fn note(&mut self, from: Id, kind: u32, outcome: Granted) {
        let best = self.outcomes.entry((from, kind)).or_insert(outcome);
        *best = outcome.min(*best);
    }

    fn write(&mut self, id: Id, kind: u32, node: Option<Node>) {
        self.observer.write(id, kind, node, self.labels);
    }

    fn grant(&mut self, from: Id, facts: &Attachments, to: Id, grant: Grant) {
        let target = self.observer.diff[to].clone();
        let mut is_checked = target.is_new;
        for &(kind, node) in facts {
            if !self.labels.passes(kind, node, grant) || !self.labels.suits(kind, target.class) {
                continue;
            }
            if target.class == Class::Argument {
                let argument = self.observer.values.get(to);
                if self.labels.grant_unwatched(argument, kind, node, grant) == Granted::Refused {
                    self.note(from, kind, Granted::Refused);
                }
                continue;
            }
            if !std::mem::replace(&mut is_checked, true) {
                // Merging two instructions drops the survivor's metadata.
                self.observer.restore(to, self.labels);
            }
            let own = self.observer.values.fact(to, kind);
            let Some(new) = self.labels.granted(kind, own, node, grant) else {
                self.note(from, kind, Granted::Refused);
                continue;
            };
            if own != Some(new) {
                self.write(to, kind, Some(new));
            }
            if own.is_none() || (own == Some(node) && target.is_new) {
                self.note(from, kind, Granted::Taken);
            }
        }
    }

    /// Gives out derived labels, and passes each on to what serves the instruction that got it.
    fn serve(&mut self, services: &[Proposal]) {
        let mut by_source: Vec<&Proposal> = services.iter().collect();
        by_source.sort_by_key(|service| service.from);
        let mut work: Vec<&Proposal> = Vec::new();
        for first in services {
            work.push(first);
            while let Some(service) = work.pop() {
                if self.observer.diff[service.from].facts != 0 && self.derive(service) {
                    let rest =
                        &by_source[by_source.partition_point(|next| next.from < service.to)..];
                    work.extend(rest.iter().take_while(|next| next.from == service.to));
                }
            }
        }
    }

    fn derive(&mut self, &Proposal { from, to, tie, .. }: &Proposal) -> bool {
        let (class, mut has_gained) = (self.observer.diff[to].class, false);
        for (kind, node) in Attachments::from_slice(self.observer.values.facts(from)) {
            if self.observer.values.fact(to, kind).is_some() || !self.labels.suits(kind, class) {
                continue;
            }
            // A label of a call's value has gone to the result. Neither transient state nor other
            // metadata can say that it is not an access's own.
            let about = self.labels.kind(kind);
            let is_unfit = tie == Tie::Expands
                && (about.is_transient()
                    || (about.is_foreign && class.is_work())
                    || self.labels.status(kind, node) == Some(Status::Value));
            if !is_unfit
                && self.labels.passes(kind, node, Grant::Derived)
                && let Some(new) = self.labels.granted(kind, None, node, Grant::Derived)
            {
                self.write(to, kind, Some(new));
                self.outcomes.entry((from, kind)).or_insert(Granted::Merged);
                has_gained = true;
            }
        }
        has_gained
    }

    fn moves(&self, plan: &Plan) -> Vec<Move> {
        let (diff, values) = (&self.observer.diff, &self.observer.values);
        let successors = std::cell::LazyCell::new(|| {
            let direct = plan.grants.iter().rev().filter(|it| it.2 == Grant::Direct);
            direct.map(|it| (it.0, it.1)).collect::<FxHashMap<Id, Id>>()
        });
        let split = plan.bypassed.iter().filter(|&&id| !diff[id].is_alive).map(|&id| (id, None));
        let deleted = (plan.endings.iter().copied().chain(split))
            .map(|(id, ending)| ((id, diff.operands(id), diff[id].parent), ending));
        let is_end = |id: &Id| diff[*id].opcode.is_terminator();
        let next_end =
            |from: Id| plan.grants.iter().filter(|it| it.0 == from).map(|it| it.1).find(is_end);
        let blocks = parts::Blocks::new(diff);
        let mut moves: Vec<Move> = Vec::new();
        for ((from, before, block), ending) in
            parts::disturbed(diff).into_iter().map(|it| (it, None)).chain(deleted)
        {
            for &(kind, node) in
                values.facts(from).iter().filter(|fact| self.labels.has_parts(fact.0, fact.1))
            {
                for entry in self.labels.entries(kind, node) {
                    let to = match entry.place {
                        Place::Block => match blocks.holder(block).or_else(|| next_end(from)) {
                            Some(holder) => Ok((holder, Place::Block)),
                            None => Err(ending.filter(|_| !diff[block].is_alive)),
                        },
                        Place::Operand(index) => {
                            let user = if diff[from].is_alive {
                                Some(from)
                            } else {
                                successors.get(&from).copied()
                            };
                            let place = |user: Id| {
                                Ok((user, parts::operand(diff, before, index, user).ok_or(None)?))
                            };
                            user.ok_or(ending).and_then(place)
                        }
                        _ => continue,
                    };
                    moves.extend((to != Ok((from, entry.place))).then_some(Move {
                        from,
                        kind,
                        entry,
                        to,
                    }));
                }
            }
        }
        moves
    }

    fn carry_out(&mut self, plan: &Plan, moves: &[Move]) {
        if moves.is_empty() {
            return;
        }
        // All leave before any arrives, since two may trade places. A copy of the metadata may have
        // brought an entry to a new instruction, in its old place.
        let leaving: FxHashSet<(Id, u32, Entry<'static>)> =
            moves.iter().map(|it| (it.from, it.kind, it.entry)).collect();
        let diff = &self.observer.diff;
        let copies = plan.grants.iter().filter(|it| diff[it.1].is_new).map(|it| (it.0, it.1));
        let holders: Vec<(Id, Id)> = moves
            .iter()
            .map(|it| (it.from, it.from))
            .filter(|it| diff[it.0].is_alive)
            .chain(copies)
            .collect();
        for (from, holder) in holders {
            for (kind, node) in self.observer.values.facts(holder).clone() {
                let mut entries = self.labels.entries(kind, node);
                let count = entries.len();
                entries.retain(|entry| !leaving.contains(&(from, kind, *entry)));
                if entries.len() < count {
                    self.write(holder, kind, self.labels.writer.node(&entries));
                }
            }
        }
        for &Move { from, kind, entry, to } in moves {
            let outcome = to.and_then(|(id, place)| {
                let own = self.observer.values.fact(id, kind);
                let is_taken = own.is_some_and(|own| {
                    self.labels.entries(kind, own).iter().any(|it| it.place == place)
                });
                let new = self.labels.with_entry(kind, own, place, entry).ok_or(None)?;
                self.write(id, kind, Some(new));
                if is_taken { Err(Some(Ending::Absorbed)) } else { Ok(()) }
            });
            if let Err(ending) = outcome {
                let site = || site(self.observer, from, entry.source, "an operand or block".into());
                self.books.close(kind, entry.status, ending, site);
            }
        }
    }

    /// Enters the facts of a deleted instruction.
    fn account(&mut self, id: Id, ending: Option<Ending>) {
        let (observer, labels) = (&*self.observer, self.labels);
        for &(kind, node) in observer.values.facts(id) {
            let Some(status) = labels.status(kind, node) else { continue };
            let ending = match self.outcomes.get(&(id, kind)) {
                Some(Granted::Taken) => continue,
                Some(Granted::Merged) => ending.and(Some(Ending::Absorbed)),
                Some(Granted::Refused) => None,
                None => ending,
            };
            self.books.close(kind, status, ending, || {
                let carrier = match &observer.diff[id] {
                    it if it.class == Class::Argument => "an argument".into(),
                    it => format!("a `{}`", it.opcode),
                };
                site(observer, id, labels.whole(kind, node).and_then(|it| it.source), carrier)
            });
        }
    }
}

fn site(observer: &Observer, id: Id, source: Option<Source<'static>>, carrier: String) -> Site {
    let function = observer.function(observer.body_of(id));
    Site { function, location: observer.real_location(id), source, carrier }
}
