//! Links a program's modules into one, and `passwright extract`.

use std::{fs, path::PathBuf, process::Command, sync::Mutex};

use anyhow::{Context, Result, ensure};
use passwright::prelude::*;
use passwright_cli::{Installation, arguments::Extract, run_tool};

use crate::{
    output,
    program::{Part, Program},
};

/// Which of each module's records to take.
#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    Unoptimized,
    Optimized,
}

/// The bitcode of the whole program. `prepare` gives that of each module.
///
/// llvm-link renames local symbols whose names clash.
pub fn link(
    program: &Program,
    stage: Stage,
    prepare: impl Fn(&Part) -> Result<Vec<u8>> + Sync,
) -> Result<Vec<u8>> {
    let overridden: Mutex<Vec<String>> = Mutex::default();
    let linked = link_records(program, stage, |part| {
        let weak = part.record.weak.iter().filter(|name| program.defines_strongly(name)).cloned();
        overridden.lock().expect("no thread panics with the lock").extend(weak);
        prepare(part)
    })?;
    let overridden = overridden.into_inner()?;
    if overridden.is_empty() {
        return Ok(linked);
    }
    passwright_stock::PLUGIN.open(linked, |m| {
        overridden.iter().try_for_each(|name| forget_weak_body(m, name))?;
        Ok(m.bitcode()?)
    })
}

/// A function that is still weak was replaced by one without a record, so its body is not the program's.
fn forget_weak_body(m: &mut ModuleCx<'_>, name: &str) -> Result<()> {
    let both = m.edit(|m| {
        let Some(old) = m.module().function(name).filter(|it| it.linkage() == Linkage::Weak) else {
            return Ok(None);
        };
        m.rename(old, "")?;
        Ok(Some((old.id(), m.declare_function(name, old.value_type())?.id())))
    })?;
    let Some((old, new)) = both else { return Ok(()) };
    m.replace_function(&old, &new)?;
    Ok(m.erase_function(&old)?)
}

fn link_records(
    program: &Program,
    stage: Stage,
    prepare: impl Fn(&Part) -> Result<Vec<u8>> + Sync,
) -> Result<Vec<u8>> {
    let scratch = tempfile::tempdir()?;
    let save = |part: Part| -> Result<Option<(String, _, PathBuf)>> {
        let path = tempfile::NamedTempFile::new_in(&scratch)?.keep()?.1;
        fs::write(&path, prepare(&part)?)?;
        Ok(Some((part.record.file, part.id, path)))
    };
    let saved = match stage {
        Stage::Optimized => program.each_module(save)?,
        Stage::Unoptimized => program.each_record(|part, _| {
            if !part.record.earlier.is_empty() {
                return Ok(None);
            }
            ensure!(
                part.record.is_source || part.id.is_none(),
                "`{}` was not recorded before optimization. Build it with `passwright-cc`, or with `start=pw-emit<source>`",
                part.record.file
            );
            save(part)
        })?,
    };
    let mut saved = Vec::from_iter(saved.into_iter().flatten());
    saved.sort_by(|a, b| (&a.0, a.1).cmp(&(&b.0, b.1)));
    if let [(.., only)] = &saved[..] {
        return Ok(fs::read(only)?);
    }
    let names =
        saved.iter().filter_map(|(.., path)| Some(path.file_name()?.to_str()?.to_owned() + "\n"));
    fs::write(scratch.path().join("list"), String::from_iter(names))?;
    let mut linker = Command::new(Installation::find()?.tool("llvm-link")?);
    run_tool(linker.current_dir(&scratch).args(["@list", "-o", "-"]))
        .context("the modules cannot be linked into one")
}

/// A module whose functions name its source file.
pub fn with_source_files(part: &Part) -> Result<Vec<u8>> {
    part.open(|m| {
        m.edit(passwright_emit::tag_source_files)?;
        Ok(m.bitcode()?)
    })
}

pub fn extract(options: &Extract) -> Result<()> {
    let stage = if options.unoptimized { Stage::Unoptimized } else { Stage::Optimized };
    let mut module = link(&Program::open(&options.file)?, stage, with_source_files)?;
    if options.output.extension().is_some_and(|it| it == "ll") {
        module = passwright_stock::PLUGIN
            .open(&module, |m| m.read(|m| Ok(m.module().to_string().into())))?;
    }
    output::write(&options.output, |out| Ok(out.write_all(&module)?))
}
