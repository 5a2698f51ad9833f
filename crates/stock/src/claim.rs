//! Keeps the modules of one command from overwriting each other's report.

use std::{
    collections::BTreeMap,
    fs,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    io::ErrorKind,
    os::unix::{fs::symlink, process::parent_id},
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
};

use anyhow::{Context, Result, ensure};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

const MODULE: &str = "{module}";

/// The path that `pattern` gives a module. It is an error if another module of this command has it.
pub(super) fn path_for(pattern: &str, module: &str) -> Result<String> {
    const ESCAPED: &AsciiSet = &CONTROLS.add(b'/').add(b'%');
    let path = pattern.replace(MODULE, &utf8_percent_encode(module, ESCAPED).to_string());
    // A stream or a device takes one report after the other.
    if path != "-" && fs::metadata(&path).ok().is_none_or(|existing| existing.is_file()) {
        let owner = first_to_claim(&std::path::absolute(&path)?, module)?;
        ensure!(
            owner == module,
            "`{owner}` and `{module}` would both write `{path}`. Put `{MODULE}` in the path for a file each, \
             or build with `passwright-cc` and use `passwright report`"
        );
    }
    Ok(path)
}

fn first_to_claim(path: &Path, module: &str) -> Result<String> {
    if std::env::args_os().nth(1).is_none_or(|first| first != "-cc1") {
        static CLAIMS: Mutex<BTreeMap<PathBuf, String>> = Mutex::new(BTreeMap::new());
        let mut claims = CLAIMS.lock().unwrap_or_else(PoisonError::into_inner);
        return Ok(claims.entry(path.into()).or_insert_with(|| module.into()).clone());
    }
    // clang has started a process for each file. They know each other by their parent, whose start
    // time tells it from an earlier process with its number. A shell that runs `clang -cc1` is no such parent.
    let parent = PathBuf::from(format!("/proc/{}", parent_id()));
    if fs::read_link(parent.join("exe")).ok() != std::env::current_exe().ok() {
        return Ok(module.into());
    }
    let status = fs::read_to_string(parent.join("stat"))?;
    let started = status.rsplit_once(')').and_then(|(_, fields)| fields.split_whitespace().nth(19));
    let key = BuildHasherDefault::<DefaultHasher>::default().hash_one((&parent, started, path));
    let marker = std::env::temp_dir().join(format!("passwright-report-{key:016x}"));
    let claimed = match symlink(format!(":{module}"), &marker) {
        Err(why) if why.kind() != ErrorKind::AlreadyExists => Err(why),
        _ => fs::read_link(&marker),
    };
    let owner = claimed.with_context(|| format!("cannot write `{}`", marker.display()))?;
    Ok(owner.to_string_lossy().trim_start_matches(':').into())
}
