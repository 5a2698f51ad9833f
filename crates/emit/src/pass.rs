//! `pw-emit`: writes a record of the module, and leaves its hash in the object.

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
};

use anyhow::{Result, ensure};
use passwright::{LLVM_MAJOR, prelude::*};
use passwright_binary::{Loss, Record, RecordId, Store, Tally};
use serde::Deserialize;

use crate::{codegen::Machine, false_claims, map, provenance};

/// Its strings reach the `.comment` section, which no program loads and every linker joins.
const COMMENTS: &str = "llvm.ident";

/// The facts of the report on secrets, which tells instructions apart by their locations.
const SECRECY: [&str; 3] = ["secret", "secret_bytes", "declassified"];

#[derive(Default, Deserialize)]
#[serde(default)]
struct Options {
    source: bool,
    addresses: bool,
    /// The module has locations only because the wrapper has asked clang for them.
    located: bool,
    /// It does nothing, except to change the pipeline's text, by which a cache goes.
    #[allow(dead_code)]
    key: String,
}

/// What the records of this compilation already hold of the keeper's running totals.
#[derive(Default)]
struct Recorded {
    tallies: BTreeMap<String, passwright::Tally>,
    losses: BTreeSet<passwright::Loss>,
    /// The places of the false claims that the user has been told of.
    false_claims: BTreeSet<String>,
}

/// Registers `pw-emit`.
pub fn register(r: &mut Registry) {
    let recorded: Rc<RefCell<Recorded>> = Rc::default();
    r.module_pass_with("pw-emit", move |options: Options| {
        ensure!(
            !(options.source && options.addresses),
            "`source` and `addresses` exclude each other"
        );
        let recorded = recorded.clone();
        Ok(move |m: &mut ModuleCx<'_>| emit(m, &options, &mut recorded.borrow_mut()))
    })
    .repeated();
}

fn record_named_by(comment: Metadata<'_>) -> Option<RecordId> {
    RecordId::from_comment(comment.operands().next()??.as_bytes()?)
}

/// The records that `pw-emit` has written of this module, or of those that were linked into it.
pub fn records_named_by(module: Module<'_>) -> Vec<RecordId> {
    let comments = module.named_metadata(COMMENTS).into_iter();
    Vec::from_iter(comments.filter_map(record_named_by).collect::<BTreeSet<RecordId>>())
}

fn emit(m: &mut ModuleCx<'_>, options: &Options, recorded: &mut Recorded) -> Result<()> {
    let store = Store::from_environment()?;
    let mut record = Record { llvm: LLVM_MAJOR, is_source: options.source, ..Record::default() };
    (record.file, record.earlier) =
        m.read(|m| Ok((m.module().source_file(), records_named_by(m.module()))))?;
    [record.locals, record.weak] = m.read(|m| {
        let functions = m.module().definitions();
        let named = |linkage: Linkage| {
            functions.iter().filter(|it| it.linkage() == linkage).map(|it| it.name()).collect()
        };
        Ok([Linkage::Internal, Linkage::Weak].map(named))
    })?;
    if !options.source {
        false_claims::correct(m, &mut recorded.false_claims)?;
    }
    record.bitcode = m.bitcode()?;
    if !options.source {
        recorded.add_news(m, &mut record);
        record.has_facts = !record.losses.is_empty() || m.read(|m| Ok(m.has_facts()?))?;
        let machine = Machine::of_host(m);
        record.target = machine.as_ref().map(|machine| machine.settings.clone());
        if let Some(machine) = machine.filter(|_| options.addresses && record.has_facts) {
            let map = m.read(|m| map::make(m, &record.bitcode, &machine))?;
            record.set_detailed_map(&map);
        }
    }
    let id = store.put(&record)?;
    // Without them the code is exactly clang's, and is made sooner.
    if options.located
        && !m.read(|m| Ok(m.all_facts()?.iter().any(|it| SECRECY.contains(&&*it.name))))?
    {
        m.strip_locations()?;
    }
    m.edit(|m| {
        if !options.source && !options.addresses {
            provenance::tag_for_linker(m)?;
        }
        let (types, mut comments) = (m.types(), m.module().named_metadata(COMMENTS));
        // The new record names the earlier ones.
        comments.retain(|&comment| record_named_by(comment).is_none());
        comments.push(types.metadata_tuple(&[Some(types.metadata_string(id.to_comment()))]));
        Ok(m.set_named_metadata(COMMENTS, &comments)?)
    })
}

impl Recorded {
    fn add_news(&mut self, m: &ModuleCx<'_>, record: &mut Record) {
        for (fact, now) in m.tallies() {
            let before = self.tallies.insert(fact.clone(), now).unwrap_or_default();
            record.tallies.push(Tally {
                fact,
                merged: now.merged.saturating_sub(before.merged),
                gone: now.gone.saturating_sub(before.gone),
                lost: now.lost.saturating_sub(before.lost),
            });
        }
        for loss in m.losses().into_iter().filter(|loss| self.losses.insert(loss.clone())) {
            record.losses.push(Loss { fact: loss.fact, place: loss.place, message: loss.message });
        }
    }
}
