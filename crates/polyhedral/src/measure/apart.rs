//! Matches the arrays of files that count apart with those of the module that links the files.

use std::collections::{BTreeMap, BTreeSet};

use passwright::{anyhow::Result, prelude::*};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    catalog::{Catalog, FileOf, Object, Part, Storage},
    copy::Origins,
};

/// An array as a program writes it whose files were [instrumented](crate::instrument) apart.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Written {
    /// The source file that its name starts with, unless the files share it.
    pub file: Option<String>,
    /// The array of the linked module that is the same memory, if exactly one is.
    pub array: Option<String>,
}

impl Written {
    /// Each such array by its name. `file_of` gives the source file of a symbol of the `linked` module.
    pub fn all(
        linked: Module<'_>,
        file_of: &dyn Fn(Symbol<'_>) -> String,
    ) -> Result<BTreeMap<String, Self>> {
        let (whole, apart) = (catalog(linked, None)?, catalog(linked, Some(file_of))?);
        let (partners, contested) = (partners(&whole, &apart), contested(&apart));
        let mut all: BTreeMap<String, Self> = BTreeMap::new();
        for (label, object) in apart.objects.iter().enumerate() {
            if !object.sources.is_empty() && object.sources.iter().all(|it| it.is_dead) {
                continue;
            }
            let members =
                |it: &Object| Vec::from_iter(it.parts.iter().map(|part| part.member.clone()));
            let partner = partners.get(&label).map(|&it| &whole.objects[it]);
            let partner = partner.filter(|it| members(it) == members(object));
            for (at, part) in object.parts.iter().enumerate() {
                let name = name(&object.file, object, part);
                let partner = partner.filter(|_| !contested.contains(stem(&name)));
                let array = partner.map(|it| it.parts[at].name.clone());
                let file = object.shared.is_none().then(|| object.file.clone());
                all.insert(name, Self { file, array });
            }
        }
        Ok(all)
    }
}

/// What an array of the module from `file` is called in a program that has other modules too.
pub fn name(file: &str, object: &Object, part: &Part) -> String {
    if object.shared.is_some() { part.name.clone() } else { format!("{file}:{}", part.name) }
}

fn stem(name: &str) -> &str {
    name.trim_end_matches('\'')
}

fn catalog(linked: Module<'_>, file_of: Option<FileOf<'_>>) -> Result<Catalog> {
    linked.with_copy(|m| {
        m.edit(|m| {
            Origins::tag_all(linked, m)?;
            match file_of {
                Some(file_of) => Catalog::apart(m, file_of),
                None => Catalog::new(m, None),
            }
        })
    })
}

/// The names that several symbols claim. Their order tells them apart, and linking may change it.
fn contested(apart: &Catalog) -> FxHashSet<String> {
    let mut owners: FxHashMap<String, FxHashSet<&str>> = FxHashMap::default();
    for object in &apart.objects {
        for part in &object.parts {
            let name = name(&object.file, object, part);
            owners.entry(stem(&name).into()).or_default().insert(&object.owner);
        }
    }
    owners.into_iter().filter(|it| it.1.len() > 1).map(|it| it.0).collect()
}

/// For each object of `apart`, the object of `whole` with which alone it has memory in common.
fn partners(whole: &Catalog, apart: &Catalog) -> FxHashMap<usize, usize> {
    // Both list the globals first, in the order of the module.
    let globals = apart.objects.iter().take_while(|it| it.storage == Storage::Global).count();
    let mut pairs = BTreeSet::from_iter((0..globals).map(|label| (label, label)));
    pairs.extend(overlaps(apart, whole));
    pairs.extend(overlaps(whole, apart).into_iter().map(|(ours, theirs)| (theirs, ours)));
    let (mut left, mut right) = (vec![0; apart.objects.len()], vec![0; whole.objects.len()]);
    for &(a, b) in &pairs {
        left[a] += 1;
        right[b] += 1;
    }
    pairs.into_iter().filter(|&(a, b)| left[a] == 1 && right[b] == 1).collect()
}

/// Pairs each of our objects with those of theirs that get its memory. An allocation belongs to
/// the source that has the most of its path, and a dead source gets none.
fn overlaps(ours: &Catalog, theirs: &Catalog) -> Vec<(usize, usize)> {
    let mut by_path: FxHashMap<&[Option<usize>], Vec<usize>> = FxHashMap::default();
    for (label, object) in theirs.objects.iter().enumerate() {
        for source in &object.sources {
            by_path.entry(&source.path).or_default().extend((!source.is_dead).then_some(label));
        }
    }
    let mut pairs: Vec<(usize, usize)> = Vec::new();
    for (label, object) in ours.objects.iter().enumerate() {
        for path in object.sources.iter().filter(|it| !it.is_dead).map(|it| &it.path) {
            let found = (1..=path.len()).rev().find_map(|length| by_path.get(&path[..length]));
            pairs.extend(found.into_iter().flatten().map(|&other| (label, other)));
        }
    }
    pairs
}
