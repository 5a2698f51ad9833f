//! Decides which array of the module each array of a measured run is.

use std::collections::{BTreeMap, HashSet};

use anyhow::Result;
use passwright::prelude::*;
use passwright_emit::source_file;
use passwright_polyhedral::{Declared, Written};

use super::measured::Measured;

/// The counts of a run, under the module's names.
#[derive(Default)]
pub struct Matched {
    pub declared: Vec<Declared>,
    pub touched: BTreeMap<String, Measured>,
    /// The run's names for what the module lacks.
    pub strays: Vec<String>,
    /// The arrays that would have rows if the run had touched them.
    watched: HashSet<String>,
    untouched: Measured,
}

impl Matched {
    pub fn new(module: Module<'_>, run: BTreeMap<String, Measured>) -> Result<Self> {
        let declared = Declared::all(module)?;
        let own: HashSet<&str> = declared.iter().map(|it| &*it.name).collect();
        // For each name that the run may have: the array, and whether its file is known to count.
        let mut names: BTreeMap<String, (Option<String>, bool)> = BTreeMap::new();
        if run.keys().any(|name| name.contains(':') && !own.contains(&**name)) {
            let written = Written::all(module, &|symbol| source_file(symbol))?;
            let files: HashSet<Option<String>> = run
                .keys()
                .filter_map(|name| Some(written.get(name)?.file.clone()))
                .chain([None])
                .collect();
            names.extend(
                written.into_iter().map(|(name, it)| (name, (it.array, files.contains(&it.file)))),
            );
        } else {
            names.extend(own.iter().map(|&name| (name.into(), (Some(name.into()), true))));
        }
        // A stray shows that the run named its arrays otherwise, which may also have moved a `'`.
        if run.keys().any(|name| !names.contains_key(name)) {
            let stem = |name: &str| name.trim_end_matches('\'').to_owned();
            let primed = names.keys().chain(run.keys()).filter(|name| name.ends_with('\''));
            let stems: HashSet<String> = primed.map(|name| stem(name)).collect();
            names.iter_mut().filter(|it| stems.contains(&stem(it.0))).for_each(|it| it.1.0 = None);
        }
        let mut matched = Self { declared, ..Self::default() };
        for (name, measured) in run {
            match names.remove(&name) {
                Some((array, _)) => matched.touched.extend(array.map(|it| (it, measured))),
                None => matched.strays.push(name),
            }
        }
        // A stray may be any array that has no rows.
        if matched.strays.is_empty() {
            matched.watched.extend(names.into_values().filter(|it| it.1).filter_map(|it| it.0));
        }
        Ok(matched)
    }

    /// The run's counts of an array, if they are known.
    pub fn get(&self, array: &str) -> Option<&Measured> {
        self.touched.get(array).or_else(|| self.watched.contains(array).then_some(&self.untouched))
    }
}
