//! `passwright clean` and `passwright copy`.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
    time::SystemTime,
};

use anyhow::{Context, Result, ensure};
use indicatif::{HumanBytes, ProgressBar};
use passwright_binary::{Entry, Input, RecordId, Store};

use crate::{arguments::Clean, process::say};

fn generation_file(store: &Store) -> PathBuf {
    store.folder().join("generation")
}

/// Bytes that change whenever records may have left the store.
pub(crate) fn generation(store: &Store) -> Result<Vec<u8>> {
    let path = generation_file(store);
    let read = fs::read(&path).or_else(|_| {
        let now = format!("{:?} {}\n", SystemTime::now(), std::process::id());
        fs::create_dir_all(store.folder())
            .and_then(|()| fs::write(&path, &now))
            .map(|()| now.into())
    });
    read.with_context(|| format!("cannot write to the store `{}`", store.folder().display()))
}

fn records_of(file: &Path) -> Result<BTreeSet<RecordId>> {
    let input = Input::read(file)?;
    ensure!(
        input.ir.is_empty(),
        "`{}` is or holds IR; name the linked program instead",
        file.display()
    );
    Ok(input.records)
}

pub(crate) fn clean(options: &Clean) -> Result<()> {
    let store = Store::from_environment()?;
    let (entries, mut needed) = (store.entries()?, BTreeSet::<RecordId>::new());
    for file in &options.keep {
        store.visit(records_of(file)?, |id, _| anyhow::Ok(_ = needed.insert(id)))?;
    }
    let is_old = |entry: &&Entry| {
        options.older_than.is_none_or(|least| entry.written.elapsed().is_ok_and(|age| age >= least))
    };
    let chosen: Vec<&Entry> =
        entries.iter().filter(|entry| !needed.contains(&entry.id)).filter(is_old).collect();
    if !options.dry_run && !chosen.is_empty() {
        _ = fs::remove_file(generation_file(&store));
        chosen.iter().try_for_each(|entry| store.remove(entry.id))?;
    }
    let verb = if options.dry_run { "Would remove" } else { "Removed" };
    let size = HumanBytes(chosen.iter().map(|entry| entry.bytes).sum());
    say(format_args!(
        "{verb} {} of {} records, {size}, from {}",
        chosen.len(),
        entries.len(),
        store.folder().display()
    ))
}

pub(crate) fn copy(file: &Path, folder: &Path) -> Result<()> {
    let (from, to, progress) =
        (Store::from_environment()?, Store::at(folder), ProgressBar::new_spinner());
    from.visit(records_of(file)?, |_, record| {
        progress.set_message(record.file.clone());
        progress.inc(1);
        to.put(&record).map(drop)
    })?;
    progress.finish_and_clear();
    say(format_args!("Copied {} records to {}", progress.position(), folder.display()))
}
