//! `passwright-cc` and `passwright-c++`: clang, with the plugins and `pw-emit`.

use std::{
    ffi::OsString,
    fs::OpenOptions,
    io::{self, Write},
    os::unix::ffi::OsStrExt,
    path::Path,
    process::{Command, ExitCode},
};

use anyhow::{Context, Result, ensure};
use passwright_binary::Store;

use crate::{
    Installation,
    clang_line::{ClangLine, with_our_options},
    distributed,
    plugins::{Plugins, joined},
    process::{become_, failure_of, say},
    records::generation,
};

const HELP: &str = "\
This is clang with passwright's plugin. It records each module for `passwright report`.

  --pw-plugin=FILE          Also load this plugin, when compiling and in an LTO link
  --pw-run=POINT=PIPELINE   Run these passes at that point

Each may repeat. All other options are clang's:
";

/// Runs clang, or clang++ if this program's name ends in `++`.
pub fn compile() -> Result<ExitCode> {
    let (installation, mut given) = (Installation::find()?, std::env::args_os());
    let is_cxx = given.next().is_some_and(|name| name.as_bytes().ends_with(b"++"));
    let mut clang = Command::new(installation.tool(if is_cxx { "clang++" } else { "clang" })?);
    let mut arguments = with_our_options(given);
    let plugins = Plugins::take(&mut arguments, &installation)?;
    let line = ClangLine::read(&arguments);
    match arguments.first().and_then(|first| first.to_str()) {
        // These must come first, and run a part of clang without its driver.
        Some(first) if first.starts_with("-cc1") => return Err(become_(clang.args(&arguments))),
        Some("--help" | "-help") => say(HELP)?,
        _ if line.is_thin_back_end => return distributed::compile(&line, &plugins, &installation),
        _ => {}
    }

    let emit = "";
    let locates = false;
    let is_for_linker = |point: &str| line.has_lto && point.starts_with("lto-");
    clang.env(
        "PW_RUN",
        plugins.recorded_requests(is_for_linker, [if locates { "located" } else { "" }, emit]),
    );
    clang.env("CPATH", installation.include_path()?).arg("--start-no-unused-arguments");
    clang.arg(joined("-fplugin=", &plugins.front_end));
    clang.args(plugins.files.iter().map(|file| joined("-fpass-plugin=", file)));
    // Only a library that is loaded in this way can add options.
    clang.args(plugins.files[1..].iter().map(|file| joined("-fplugin=", file)));
    for file in plugins.all_files() {
        clang.arg("-Xclang").arg(joined("-fdepfile-entry=", file));
    }
    clang.args(["-Xclang", "-plugin-arg-passwright", "-Xclang", "positions"]);
    if locates {
        // A format for remarks makes clang keep source positions without debug info, and asks for no remark.
        clang.args(["-Xclang", "-opt-record-format", "-Xclang", "yaml"]);
    }
    if line.links && (line.has_lto || line.links_with_lld()) {
        clang.args(linker_options(&line, &plugins)?);
    }
    clang.arg("--end-no-unused-arguments").args(&arguments);
    if !line.preprocesses && arguments != ["--version"] {
        return Err(become_(&mut clang));
    }
    if let Some(status) = failure_of(&mut clang)? {
        return Ok(status);
    }
    if line.preprocesses {
        name_plugins(&plugins, line.output.as_deref())?;
    } else {
        // Build systems know the compiler by the lines before this one.
        say(concat!("passwright ", env!("CARGO_PKG_VERSION")))?;
    }
    Ok(ExitCode::SUCCESS)
}

/// lld's ThinLTO cache goes by its `-mllvm` options, so they get a key of all that it cannot see.
fn linker_options(line: &ClangLine, plugins: &Plugins) -> Result<Vec<OsString>> {
    if let Some(other) = line.linker.as_ref().filter(|_| !line.links_with_lld()) {
        ensure!(
            !line.has_lto,
            "LTO needs lld, since `{}` loads no plugin; pass `-fuse-ld=lld`",
            other.display()
        );
    }
    let mut key = plugins.key()?;
    // A cached object names its records, which may since have been removed.
    key.update(&generation(&Store::from_environment()?)?);
    let emit = format!("key={}", &key.finalize().to_hex()[..32]);
    let requests = plugins.recorded_requests(|point| !point.starts_with("lto-"), ["", &emit]);
    let mut options =
        Vec::from_iter(plugins.files.iter().map(|file| joined("--mllvm=-load=", file)));
    options.push(joined("--mllvm=-pw-run=", requests));
    options.extend(plugins.files.iter().map(|file| joined("--load-pass-plugin=", file)));
    let passed = options.into_iter().flat_map(|option| ["-Xlinker".into(), option]);
    Ok(line.linker.is_none().then(|| "-fuse-ld=lld".into()).into_iter().chain(passed).collect())
}

/// Ends preprocessed source with line markers for the plugins. ccache takes those for inputs, and
/// its other mode hashes this text.
fn name_plugins(plugins: &Plugins, output: Option<&Path>) -> Result<()> {
    let mut markers: Vec<u8> = Vec::new();
    for file in plugins.all_files() {
        let escaped =
            |&byte: &u8| matches!(byte, b'"' | b'\\').then_some(b'\\').into_iter().chain([byte]);
        markers.extend(
            b"# 1 \""
                .iter()
                .copied()
                .chain(file.as_os_str().as_bytes().iter().flat_map(escaped))
                .chain(*b"\"\n"),
        );
    }
    writeln!(markers, "# 1 \"<passwright {}>\"", plugins.key()?.finalize().to_hex())?;
    match output.filter(|path| *path != Path::new("-")) {
        Some(path) => {
            let appended = OpenOptions::new()
                .append(true)
                .open(path)
                .and_then(|mut it| it.write_all(&markers));
            appended.with_context(|| format!("cannot write `{}`", path.display()))
        }
        None => Ok(io::stdout().write_all(&markers)?),
    }
}
