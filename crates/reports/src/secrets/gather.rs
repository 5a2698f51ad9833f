//! Gives the checker a program's modules and machine code.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    path::Path,
};

use anyhow::{Context, Result};
use passwright::prelude::*;
use passwright_binary::{Loss, PlacedFunction, RecordId};
use passwright_secrets::{Code, FACTS, Finding, Introducer, MachineInst, Source, name_passes};

use crate::{
    linking::{Stage, link},
    placing::place,
    program::{Part, Program},
};

/// On each function, its record and its symbol, which linking the modules may change.
const TAG: &str = "passwright.symbol";

/// With more functions than this to explain, optimizing again takes long and tells little.
const MOST_BLAMED: usize = 100;

pub struct Checked {
    pub findings: Vec<Finding>,
    /// How many functions work on a secret.
    pub functions: usize,
    pub notes: Vec<String>,
}

/// What is needed of one record besides its module.
struct Outline {
    /// Whether the module was made from no other, and was not recorded before optimization.
    lacks_source: bool,
    has_facts: bool,
    losses: Vec<Loss>,
}

fn tagged(part: &Part) -> Result<Vec<u8>> {
    let Some(id) = part.id else { return Ok(part.record.bitcode.clone()) };
    part.open(|m| {
        m.edit(|m| {
            for function in m.module().definitions() {
                let words = [id.to_string().into_bytes(), function.name_bytes()];
                let tag = m
                    .types()
                    .metadata_tuple(&words.map(|word| Some(m.types().metadata_string(word))));
                m.set_metadata(function, TAG, Some(tag))?;
            }
            Ok(())
        })?;
        Ok(m.bitcode()?)
    })
}

fn tag_of(function: Function<'_>) -> Option<(RecordId, String)> {
    let mut words = function.metadata(TAG)?.operands().flatten().filter_map(Metadata::as_bytes);
    let (record, name) = (RecordId::parse(words.next()?)?, String::from_utf8_lossy(words.next()?));
    // This byte tells the code generator to take the rest as it is.
    Some((record, name.trim_start_matches('\u{1}').to_owned()))
}

fn instructions(function: &PlacedFunction) -> Vec<MachineInst> {
    let placed = function
        .map()
        .pieces
        .iter()
        .zip(0..)
        .map(|(piece, index)| (piece, function.range(index..index + 1)));
    let kept = placed.filter(|(_, range)| !range.is_empty());
    kept.map(|(piece, range)| MachineInst { address: range.start, piece: piece.clone() }).collect()
}

fn machine_code(file: &Path, functions: &[Function<'_>]) -> Result<Vec<Code>> {
    let tags: Option<Vec<(RecordId, String)>> =
        functions.iter().map(|&each| tag_of(each)).collect();
    let tags = tags.context("a function belongs to no record")?;
    let wanted: HashSet<RecordId> = tags.iter().map(|tag| tag.0).collect();
    let addresses = place(file, |id, _| wanted.contains(&id))?.addresses;
    let placed: HashMap<(RecordId, &str), &PlacedFunction> =
        addresses.functions.iter().map(|each| ((each.record, &*each.map().name), each)).collect();
    let unplaced = addresses.unplaced.iter().filter(|each| each.is_whole_function);
    let unplaced: HashMap<(RecordId, &str), &str> =
        unplaced.map(|each| ((each.record, &*each.symbol), &*each.reason)).collect();
    let by_name: HashMap<&str, &PlacedFunction> =
        placed.iter().map(|(key, &each)| (key.1, each)).collect();
    let code = |(record, name): (RecordId, String)| {
        // Of the equal copies of a header's function, only one is listed.
        let own = placed
            .get(&(record, &*name))
            .or_else(|| by_name.get(&*name).filter(|other| !other.map().is_local));
        match (own, unplaced.get(&(record, &*name))) {
            (Some(own), None) => Code::Mapped(name.clone(), instructions(own)),
            (_, Some(&why)) => Code::Unmapped(name.clone(), why.to_owned()),
            (None, None) => Code::Absent,
        }
    };
    Ok(tags.into_iter().map(code).collect())
}

/// The pipeline that clang most likely ran on an unoptimized module, given its code generator's level.
fn pipeline(m: &ModuleView<'_>, level: u32) -> String {
    let has =
        |name: &str| m.module().definitions().into_iter().any(|each| each.has_attribute(name));
    let all_have = |name: &str| {
        has(name) && m.module().definitions().into_iter().all(|each| each.has_attribute(name))
    };
    let level = match (all_have("minsize"), all_have("optsize")) {
        (true, _) => "z".to_owned(),
        (_, true) => "s".to_owned(),
        _ => level.to_string(),
    };
    format!("pw-strip,default<O{level}>")
}

/// Optimizes again the source files that have a leak which the optimizer made.
fn blame(program: &Program, findings: &mut [Finding]) -> Result<()> {
    let open = findings.iter().filter(|each| each.introduced_by == Introducer::Optimization);
    let functions: HashSet<String> = open.map(|each| each.function.clone()).collect();
    if functions.is_empty() || functions.len() > MOST_BLAMED {
        return Ok(());
    }
    passwright::initialize_targets();
    let levels = program.each_record(|part, _| {
        let level = part.record.target.and_then(|target| target.options.first().copied());
        Ok(Vec::from_iter(part.record.earlier.into_iter().zip(level.into_iter().cycle())))
    })?;
    let levels: HashMap<RecordId, u32> = levels.into_iter().flatten().collect();
    let replays = program.each_record(|part, _| {
        let Some(&level) = part.id.filter(|_| part.record.is_source).and_then(|id| levels.get(&id))
        else {
            return Ok(None);
        };
        let defines = |m: &ModuleView<'_>| {
            m.module().definitions().into_iter().any(|each| functions.contains(&each.name()))
        };
        let pipeline = part.open(|m| m.read(|m| Ok(defines(m).then(|| pipeline(m, level)))))?;
        Ok(pipeline.map(|pipeline| (part.record.bitcode, pipeline)))
    })?;
    let replay = |(bitcode, pipeline): (Vec<u8>, String)| {
        name_passes(findings, passwright_stock::PLUGIN, &bitcode, &pipeline)
    };
    replays.into_iter().flatten().try_for_each(replay)
}

pub fn check(file: &Path) -> Result<Checked> {
    let program = Program::open(file)?;
    let outlines = program.each_record(|Part { record, .. }, _| {
        Ok(Outline {
            lacks_source: record.earlier.is_empty() && !record.is_source,
            has_facts: record.has_facts,
            losses: record.losses,
        })
    })?;
    let has_source = !outlines.iter().any(|each| each.lacks_source);
    let study = || {
        let module = link(&program, Stage::Unoptimized, |part| Ok(part.record.bitcode.clone()))?;
        passwright_stock::PLUGIN.open(module, Source::study)
    };
    let source = has_source.then(study).transpose()?;
    let mut report = match &source {
        Some(source) if !source.has_secrets() && !outlines.iter().any(|each| each.has_facts) => {
            Default::default()
        }
        _ => passwright_stock::PLUGIN.open(link(&program, Stage::Optimized, tagged)?, |m| {
            passwright_secrets::check(m, source.as_ref(), |functions| match program.holds_ir() {
                true => Ok(vec![Code::NotGenerated; functions.len()]),
                false => machine_code(file, functions),
            })
        })?,
    };
    blame(&program, &mut report.findings)?;

    let losses = outlines
        .into_iter()
        .flat_map(|each| each.losses)
        .filter(|loss| FACTS[..2].contains(&&*loss.fact));
    let losses: BTreeSet<Loss> = losses.collect();
    report.findings.extend(losses.iter().map(Finding::of_loss));
    let doubts = [
        (!report.has_secrets, "the program declares no secret, so nothing was checked"),
        (
            program.holds_ir(),
            "the file holds IR, so what code generation adds or removes was not checked",
        ),
        (
            !has_source && report.has_secrets,
            "the unoptimized program was not recorded, so a secret that only it shows is missed",
        ),
        (
            report.lacks_positions,
            "a secret reaches a file without source positions, where less is known of lines and objects; build with `-g`",
        ),
        (
            report.is_coarse,
            "the program is too large to keep all of its calls and objects apart, so some findings may be false",
        ),
    ];
    let notes =
        doubts.into_iter().filter(|doubt| doubt.0).map(|doubt| doubt.1.to_owned()).collect();
    Ok(Checked { findings: report.findings, functions: report.functions, notes })
}
