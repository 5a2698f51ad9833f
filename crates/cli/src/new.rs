//! `passwright new`.

use std::{fs, path::Path};

use anyhow::{Context, Result, ensure};

use crate::{Installation, process::say};

const SOURCE: &str = include_str!("../../../template/src/lib.rs");

/// The versions that passwright was tested with. cargo drops those that the new crate does not need.
const LOCK: &str = include_str!("../../../Cargo.lock");

pub(crate) fn create(folder: &Path, installation: &Installation) -> Result<()> {
    let name = folder.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    ensure!(
        name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
            && name != "passwright",
        "`{name}` cannot be the crate's name, which begins with a letter and has only letters, digits, `-` and `_`"
    );
    ensure!(!folder.exists(), "`{}` exists already", folder.display());
    let quoted = |path: &Path| Some(toml::Value::from(path.to_str()?).to_string());
    let paths = quoted(&installation.sources()).zip(quoted(&installation.llvm));
    let (sources, llvm) = paths.context("cargo needs the paths of passwright and LLVM in UTF-8")?;
    let (major, library) = (installation.major, format!("lib{}.so", name.replace('-', "_")));
    let manifest = format!(
        r#"[package]
name = "{name}"
version = "0.1.0"
edition = "2024"
publish = false

[lib]
crate-type = ["cdylib"]

[dependencies]
passwright = {{ path = {sources}, default-features = false, features = ["llvm{major}"] }}
serde = {{ version = "1", features = ["derive"] }}

# This shortens the first build. Remove `debug` to step through passwright or another dependency.
[profile.dev.package."*"]
debug = false
incremental = false

[workspace]
"#
    );
    let minor = u32::from(major != 17);
    let files = [
        ("Cargo.toml", manifest),
        ("Cargo.lock", LOCK.into()),
        (".cargo/config.toml", format!("[env]\nLLVM_SYS_{major}{minor}_PREFIX = {llvm}\n")),
        (".gitignore", "/target\n".into()),
        ("src/lib.rs", SOURCE.replace("libmy_plugin.so", &library).replace("my-plugin", name)),
    ];
    let write = |(file, text): &(&str, String)| {
        let path = folder.join(file);
        fs::create_dir_all(path.parent().expect("it is in the folder"))
            .and_then(|()| fs::write(&path, text))
    };
    let written = files.iter().try_for_each(write).inspect_err(|_| _ = fs::remove_dir_all(folder));
    written.with_context(|| format!("cannot write `{}`", folder.display()))?;
    say(format_args!(
        "Made `{}`. In it, run `cargo build`, and then\n  passwright-cc --pw-plugin=target/debug/{library} -c input.c",
        folder.display()
    ))
}
