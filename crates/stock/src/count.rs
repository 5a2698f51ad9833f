//! `pw-count`: makes the program count its accesses to each array element.

use anyhow::{Result, ensure};
use passwright::prelude::*;
use passwright_polyhedral::AccessCounts;
use serde::Deserialize;

use crate::{output::Writer, scops::run_to_count};

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Options {
    inexact: bool,
    param: Vec<String>,
}

pub(super) fn pass(options: Options) -> Result<Writer> {
    ensure!(options.inexact || options.param.is_empty(), "`param=` is for `pw-count<inexact>`");
    let run = run_to_count(None, &options.param)?;
    Ok(Box::new(move |m: &mut ModuleCx<'_>| {
        let known = match options.inexact {
            true => m.read(|m| Ok(AccessCounts::of(m.module(), &run)?))?,
            false => AccessCounts::default(),
        };
        passwright_polyhedral::instrument(m, &known)
    }))
}
