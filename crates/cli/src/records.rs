//! `passwright clean` and `passwright copy`.

use std::{collections::BTreeSet, path::Path};

use anyhow::{Result, ensure};
use indicatif::{HumanBytes, ProgressBar};
use passwright_binary::{Entry, Input, Leftover, RecordId, Store};

use crate::{arguments::Clean, process::say};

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
    let leftovers = store.leftovers()?;
    if !options.dry_run {
        chosen.iter().try_for_each(|entry| store.remove(entry.id))?;
        leftovers.iter().try_for_each(Leftover::remove)?;
    }
    let verb = if options.dry_run { "Would remove" } else { "Removed" };
    let (amount, folder) = (amount(chosen.iter().copied(), &leftovers), store.folder().display());
    say(format_args!("{verb} {} of {} records{amount}, from {folder}", chosen.len(), entries.len()))
}

/// What follows a count of records: that of the leftovers, and the size of both.
pub(crate) fn amount<'a>(
    entries: impl IntoIterator<Item = &'a Entry>,
    leftovers: &[Leftover],
) -> String {
    let sizes = entries.into_iter().map(|it| it.bytes).chain(leftovers.iter().map(|it| it.bytes));
    let size = HumanBytes(sizes.sum());
    match leftovers.len() {
        0 => format!(", {size}"),
        1 => format!(" and 1 leftover file, {size}"),
        count => format!(" and {count} leftover files, {size}"),
    }
}

pub(crate) fn copy(file: &Path, folder: &Path) -> Result<()> {
    let (from, to, progress) =
        (Store::from_environment()?, Store::at(folder), ProgressBar::new_spinner());
    from.visit(records_of(file)?, |id, record| {
        progress.set_message(record.file.clone());
        progress.inc(1);
        to.put(&record)?;
        let made = if record.map.is_empty() { from.map(id, &record)? } else { None };
        made.map_or(Ok(()), |map| to.put_map(id, &map))
    })?;
    progress.finish_and_clear();
    say(format_args!("Copied {} records to {}", progress.position(), folder.display()))
}
