//! Writes reports, each whole or not at all.

use std::{io::Write, path::Path};

use anyhow::Result;
use passwright_stock::Staged;
use serde::Serialize;

pub const STDOUT: &str = "-";

pub fn write(
    path: impl AsRef<Path>,
    fill: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    Staged::new(path.as_ref(), fill)?.commit()
}

pub fn json<T: Serialize>(out: &mut dyn Write, rows: impl IntoIterator<Item = T>) -> Result<()> {
    serde::Serializer::collect_seq(&mut serde_json::Serializer::new(&mut *out), rows)
        .map_err(std::io::Error::from)?;
    Ok(writeln!(out)?)
}
