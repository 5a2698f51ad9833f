//! Shows caches the inputs that they cannot see: the plugins, and which records the store still has.

use std::{
    ffi::OsStr,
    fs::{self, OpenOptions},
    io::{self, Write},
    os::unix::{ffi::OsStrExt, process::parent_id},
};

use anyhow::{Context, Result};
use passwright_binary::Store;

use crate::plugins::Plugins;

/// A hash of the plugins, of what they are to run, and of the store's generation.
pub(crate) fn key(plugins: &Plugins) -> Result<String> {
    let (mut key, generation) = (plugins.key()?, Store::from_environment()?.generation()?);
    let read = fs::read(&generation);
    key.update(&read.with_context(|| format!("cannot read `{}`", generation.display()))?);
    Ok(key.finalize().to_hex()[..32].into())
}

/// Whether ccache or sccache has started this process to preprocess a file that it was asked to compile.
///
/// Only they may get more than clang's output. Their command lines look like a user's, so it goes by the ancestors.
pub(crate) fn is_asking() -> bool {
    let parent = |process: &u32| {
        let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
        status.lines().find_map(|line| line.strip_prefix("PPid:"))?.trim().parse().ok()
    };
    let is_cache = |process: &u32| {
        let program = fs::read_link(format!("/proc/{process}/exe")).unwrap_or_default();
        program.file_name().is_some_and(|name| name.to_string_lossy().contains("ccache"))
    };
    std::iter::successors(Some(parent_id()), parent).filter(is_cache).any(|cache| {
        let line = fs::read(format!("/proc/{cache}/cmdline")).unwrap_or_default();
        // A cache only passes on a user's own `-E`.
        line.split(|&byte| byte == 0).all(|word| word != b"-E")
    })
}

/// Ends preprocessed source with line markers. A cache takes their files for inputs, or hashes their text.
pub(crate) fn name_inputs(plugins: &Plugins, output: &OsStr) -> Result<()> {
    let generation = std::path::absolute(Store::from_environment()?.generation()?)?;
    let mut markers: Vec<u8> = Vec::new();
    for file in plugins.all_files().chain([&generation]) {
        markers.extend(b"# 1 \"");
        for &byte in file.as_os_str().as_bytes() {
            markers.extend(matches!(byte, b'"' | b'\\').then_some(b'\\'));
            markers.push(byte);
        }
        markers.extend(b"\"\n");
    }
    writeln!(markers, "# 1 \"<passwright {}>\"", key(plugins)?)?;
    if output == "-" {
        return Ok(io::stdout().write_all(&markers)?);
    }
    let file = OpenOptions::new().append(true).open(output);
    file.and_then(|mut it| it.write_all(&markers))
        .with_context(|| format!("cannot write `{}`", output.display()))
}
