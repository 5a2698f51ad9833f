//! Finds an installed LLVM of exactly the requested major version.
//!
//! llvm-sys cannot do this for us: it accepts any newer major, and tells its dependents nothing
//! when it does not link.

use std::{env, ffi::OsStr, path::PathBuf, process::Command};

use crate::Result;

/// Each supported major, with the number in the name of its `LLVM_SYS_<N>_PREFIX`.
const VERSIONS: [(u32, u32); 6] =
    [(17, 170), (18, 181), (19, 191), (20, 201), (21, 211), (22, 221)];

pub fn requested_major() -> Result<u32> {
    let chosen: Vec<u32> = VERSIONS
        .iter()
        .map(|&(major, _)| major)
        .filter(|major| env::var_os(format!("CARGO_FEATURE_LLVM{major}")).is_some())
        .collect();
    match chosen[..] {
        [major] => Ok(major),
        _ => Err(format!(
            "passwright needs exactly one of the features llvm17 to llvm22, but got {chosen:?}. \
             For LLVM 19, build with `--no-default-features --features llvm19`."
        )
        .into()),
    }
}

pub struct Llvm {
    config: PathBuf,
}

fn prefix_variable(major: u32) -> String {
    let number = VERSIONS.iter().find(|version| version.0 == major).map_or(0, |v| v.1);
    format!("LLVM_SYS_{number}_PREFIX")
}

/// How to get an LLVM.
pub fn advice(major: u32) -> String {
    format!(
        "Run `LLVM={major} ./x llvm` in a passwright checkout, or install the package \
         llvm-{major}-dev, or set {} to the prefix of an LLVM {major}.",
        prefix_variable(major)
    )
}

impl Llvm {
    pub fn find(major: u32) -> Result<Option<Self>> {
        let (variable, advice) = (prefix_variable(major), advice(major));
        println!("cargo::rerun-if-env-changed={variable}");
        if let Some(prefix) = env::var_os(&variable) {
            let llvm = Self { config: PathBuf::from(prefix).join("bin/llvm-config") };
            return match llvm.check(major) {
                Ok(()) => Ok(Some(llvm)),
                Err(why) => Err(format!("{variable} is set, but {why}. {advice}").into()),
            };
        }
        let mut configs: Vec<PathBuf> = vec![
            format!("/usr/lib/llvm-{major}/bin/llvm-config").into(),
            format!("llvm-config-{major}").into(),
            "llvm-config".into(),
        ];
        configs.extend(cache().map(|cache| cache.join(format!("llvm-{major}/bin/llvm-config"))));
        Ok(configs.into_iter().map(|config| Self { config }).find(|llvm| llvm.check(major).is_ok()))
    }

    fn check(&self, major: u32) -> Result<()> {
        let version = self.ask("--version")?;
        if !version.starts_with(&format!("{major}.")) {
            return Err(format!("it has LLVM {version}, not {major}").into());
        }
        if !PathBuf::from(self.ask("--includedir")?).join("llvm/IR/PassManager.h").exists() {
            return Err("it has no LLVM headers".into());
        }
        Ok(())
    }

    pub fn ask(&self, option: &str) -> Result<String> {
        let failed = || format!("`{} {option}` does not run", self.config.display());
        let output = Command::new(&self.config).arg(option).output().map_err(|_| failed())?;
        if !output.status.success() {
            return Err(failed().into());
        }
        Ok(String::from_utf8(output.stdout)?.trim().to_owned())
    }
}

/// Where `./x llvm` puts what it downloads.
fn cache() -> Option<PathBuf> {
    let set = |name: &str| env::var_os(name).filter(|value| value != OsStr::new(""));
    let base = set("XDG_CACHE_HOME")
        .map(PathBuf::from)
        .or_else(|| set("HOME").map(|home| PathBuf::from(home).join(".cache")));
    base.map(|base| base.join("passwright"))
}
