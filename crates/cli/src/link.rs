//! Gets the plugins into a link that may do LTO.

use std::{
    ffi::OsString,
    fs,
    io::{self, Write},
    path::Path,
    process::Command,
};

use anyhow::{Result, bail};

use crate::{
    Installation, caches,
    jobs::{self, Job},
    link_inputs,
    plugins::{Plugins, is_for_lto, joined},
    process::output_of,
};

/// The options to put before the `arguments`, of which clang makes these `jobs`.
pub(crate) fn options(
    clang: &Path,
    arguments: &[OsString],
    jobs: &[Job],
    plugins: &Plugins,
    installation: &Installation,
) -> Result<Vec<OsString>> {
    let Some(link) = jobs.iter().find(|job| job.is_link()) else { return Ok(Vec::new()) };
    let has_lto = jobs.iter().any(|job| job.has("-cc1") && job.suffixes("-flto=").count() > 0)
        || link.values("-plugin").any(|file| Path::new(file).ends_with("LLVMgold.so"))
        || link_inputs::have_bitcode(link)?;
    if !has_lto {
        for (point, pipeline) in plugins.requests_for_lto() {
            let warning = format!("this link has no point `{point}`, so `{pipeline}` does not run");
            _ = writeln!(io::stderr(), "passwright: warning: {warning}; it needs `-flto`");
        }
    }
    // lld may yet find bitcode, as through a linker script, and without any it ignores the options.
    if is_own_lld(link, installation) || (has_lto && loads_plugins(link, installation)) {
        return lld_options(plugins);
    } else if !has_lto {
        return Ok(Vec::new());
    }
    let config = joined("--config=", installation.lld_config());
    let jobs = jobs::of(clang, &[std::slice::from_ref(&config), arguments].concat())?;
    let link = jobs.iter().find(|job| job.is_link()).unwrap_or(link);
    if is_own_lld(link, installation) || loads_plugins(link, installation) {
        return Ok([vec![config], lld_options(plugins)?].concat());
    }
    bail!(
        "LTO needs lld {} for ELF, since `{}` would not load the plugins; pass `-fuse-ld=lld`, and no other linker",
        installation.major,
        link.program.display()
    )
}

/// Saves asking the usual linker. The same file links other formats under other names and emulations.
fn is_own_lld(link: &Job, installation: &Installation) -> bool {
    let own = fs::canonicalize(installation.llvm.join("bin/ld.lld"));
    link.program.ends_with("ld.lld")
        && link.values("-m").all(|it| !it.to_string_lossy().contains("pe"))
        && own.is_ok_and(|own| fs::canonicalize(&link.program).is_ok_and(|it| it == own))
}

/// Asks the linker what it is, since a script or a link can have any name.
fn loads_plugins(link: &Job, installation: &Installation) -> bool {
    let mut question = Command::new(&link.program);
    // For some targets the job is gcc's driver, which passes the question on.
    match link.suffixes("-fuse-ld=").last() {
        Some(linker) => question.arg(joined("-fuse-ld=", linker)).arg("-Wl,--version"),
        None => question.arg("--version"),
    };
    output_of(&mut question).is_ok_and(|answer| {
        let answer = String::from_utf8_lossy(&answer.stdout);
        answer.contains(&format!("LLD {}.", installation.major)) && answer.contains("GNU linkers")
    })
}

/// lld's ThinLTO cache goes by its `-mllvm` options, so they get a key of all that it cannot see.
fn lld_options(plugins: &Plugins) -> Result<Vec<OsString>> {
    let emit = format!("pw-emit<key={}>", caches::key(plugins)?);
    let requests = plugins.recorded_requests(|point| !is_for_lto(point), &emit);
    let loads = |option: &'static str| plugins.files.iter().map(move |file| joined(option, file));
    let options = loads("--mllvm=-load=")
        .chain([joined("--mllvm=-pw-run=", requests)])
        .chain(loads("--load-pass-plugin="));
    Ok(options.flat_map(|option| ["-Xlinker".into(), option]).collect())
}
