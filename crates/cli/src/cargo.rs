//! `passwright cargo`.

use std::{
    ffi::OsString,
    process::{Command, ExitCode},
};

use anyhow::{Context, Result, ensure};
use cargo_config2::Config;

use crate::{
    Installation,
    plugins::Plugins,
    process::{become_, run_tool},
};

/// Fails with what is needed, unless this rustc can load the installation's plugins.
pub(crate) fn check_rustc(mut rustc: Command, installation: &Installation) -> Result<()> {
    let about = String::from_utf8_lossy(&run_tool(rustc.arg("-vV"))?).into_owned();
    let field = |name: &str| about.lines().find_map(|line| line.strip_prefix(name));
    let major = field("LLVM version: ")
        .and_then(|it| it.split('.').next())
        .context("rustc names no LLVM version")?;
    ensure!(
        major == installation.major.to_string(),
        "rustc has LLVM {major}, and this passwright is for LLVM {}. Install it with `LLVM={major} ./x install`, \
         or choose another toolchain",
        installation.major
    );
    let is_unstable =
        field("release: ").is_some_and(|it| it.ends_with("-nightly") || it.ends_with("-dev"));
    ensure!(
        is_unstable || std::env::var_os("RUSTC_BOOTSTRAP").is_some_and(|it| it == "1"),
        "only a nightly rustc loads plugins. Choose one with `+nightly`, or set RUSTC_BOOTSTRAP=1"
    );
    Ok(())
}

pub(crate) fn run(mut arguments: Vec<OsString>, installation: &Installation) -> Result<ExitCode> {
    let plugins = Plugins::take(&mut arguments, installation)?;
    let toolchain = arguments.first().and_then(|first| first.to_str()?.strip_prefix('+'));
    let config = Config::load().context("cannot read cargo's configuration")?;
    let mut rustc = Command::new(config.build.rustc.as_deref().unwrap_or("rustc".as_ref()));
    rustc.envs(toolchain.map(|name| ("RUSTUP_TOOLCHAIN", name)));
    check_rustc(rustc, installation)?;

    let mut words = arguments.iter().map_while(|word| word.to_str().filter(|word| *word != "--"));
    let mut named: Option<&str> = None;
    while let Some(word) = words.next() {
        named = if word == "--target" {
            words.next()
        } else {
            word.strip_prefix("--target=").or(named)
        };
    }
    let targets = config.build_target_for_config(named)?;
    let mut flags =
        config.rustflags(targets.first().context("cargo has no target")?)?.unwrap_or_default();
    let paths = plugins
        .files
        .iter()
        .map(|file| file.to_str().filter(|path| !path.contains(char::is_whitespace)));
    let paths: Vec<&str> = paths
        .collect::<Option<_>>()
        .context("rustc cannot load a plugin whose path has a space")?;
    flags.push(format!("-Zllvm-plugins={}", paths.join(" ")));
    // cargo builds anew when a flag changes.
    flags.push(format!("--cfg=passwright_key=\"{}\"", &plugins.key()?.finalize().to_hex()[..32]));
    let mut cargo = Command::new("cargo");
    // rustc spreads the points over several pipelines. Its LLVM is its own, so maps cannot wait.
    cargo.env(
        "PW_RUN",
        plugins.recorded_requests(|point| !point.starts_with("lto-"), "pw-emit<addresses>"),
    );
    Err(become_(cargo.env("CARGO_ENCODED_RUSTFLAGS", flags.encode()?).args(&arguments)))
}
