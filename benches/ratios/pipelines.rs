//! The rows that compare a whole `opt` run of the ready-made plugin with stock `default<O2>`.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::Result;

use crate::setup::*;

type Measure = fn(&Plugins) -> Result<()>;

pub const ROWS: [(&str, Measure); 4] = [
    ("keeper", keeper),
    ("one-bound", one_bound),
    ("big-function", big_function),
    ("release", release),
];

const O2: &str = "default<O2>";

pub struct Plugins {
    ready_made: PathBuf,
    probe: PathBuf,
}

impl Plugins {
    pub fn new() -> Result<Self> {
        output(cargo_build().args(["--package", "passwright-plugin"]))?;
        output(cargo_build().args(["--example", "probe"]))?;
        let built = Path::new(SCRATCH).join("../release");
        Ok(Self {
            ready_made: built.join("libpasswright_plugin.so"),
            probe: built.join("examples/libprobe.so"),
        })
    }
}

fn opt(plugin: Option<&Path>, passes: &str, input: &Path, out: &Path) -> Command {
    let mut opt = on_one_core(tool("opt").get_program());
    opt.args(plugin.iter().flat_map(|plugin| ["-load-pass-plugin".as_ref(), *plugin]));
    opt.arg(format!("-passes={passes}")).arg(input).arg("-o").arg(out);
    opt
}

/// Prints what the stock passes and the keeper cost on a module, and how many labels survive.
fn compare(plugins: &Plugins, name: &str, module: &Path) -> Result<()> {
    let work = tempfile::tempdir_in(SCRATCH)?;
    let [labelled, plain, kept] = ["labelled", "plain", "kept"].map(|file| work.path().join(file));
    let (ours, nowhere) = (Some(&*plugins.ready_made), Path::new("/dev/null"));
    let report = format!("pw-report<clobbers;json={}>", work.path().join("report").display());
    let [load, origin, clobbers] = race([
        opt(None, "no-op-module", module, nowhere),
        opt(ours, "pw-origin", module, &labelled),
        opt(ours, &report, module, nowhere),
    ])?;
    let [stock, idle, unkept, keeping] = race([
        opt(None, O2, module, nowhere),
        opt(ours, O2, module, nowhere),
        opt(None, O2, &labelled, &plain),
        opt(ours, O2, &labelled, &kept),
    ])?;
    let share = |cost: Cost| (cost.seconds - load.seconds) / (stock.seconds - load.seconds);
    println!("{name}: stock {O2} takes {:.2} s", stock.seconds);
    println!("  pw-origin adds {:.3} of that, and clobbers {:.3}", share(origin), share(clobbers));
    println!("  idle: {:.3} times the time", idle.seconds / stock.seconds);
    println!(
        "  keeping: {:.3} times the time and {:.3} times the memory",
        keeping.seconds / unkept.seconds,
        keeping.megabytes / unkept.megabytes
    );
    for (side, result) in [("plain", plain), ("kept", kept)] {
        let summary = output(&mut opt(ours, "print<pw-origins>", &result, nowhere))?.1;
        println!("  {side}: {}", summary.lines().next().unwrap_or_default());
    }
    Ok(())
}

fn keeper(plugins: &Plugins) -> Result<()> {
    crate::PROGRAMS.iter().try_for_each(|name| compare(plugins, name, &program(name, UNOPTIMIZED)?))
}

/// Each function with a loop has one bound. The stock side has the same metadata, and ignores it.
fn one_bound(plugins: &Plugins) -> Result<()> {
    let work = tempfile::tempdir_in(SCRATCH)?;
    let (bounded, nowhere) = (work.path().join("bounded"), Path::new("/dev/null"));
    for name in crate::PROGRAMS {
        let module = program(name, UNOPTIMIZED)?;
        output(&mut opt(Some(&plugins.probe), "bound-one-loop", &module, &bounded))?;
        let [stock, keeping] = race([
            opt(None, O2, &bounded, nowhere),
            opt(Some(&plugins.ready_made), O2, &bounded, nowhere),
        ])?;
        println!("{name}: keeping takes {:.3} times the time", keeping.seconds / stock.seconds);
    }
    Ok(())
}

fn big_function(plugins: &Plugins) -> Result<()> {
    let work = tempfile::tempdir_in(SCRATCH)?;
    let (source, module) = (work.path().join("big.c"), work.path().join("big.bc"));
    let part = |k: u32| {
        format!(
            "if (a[{k}] > sum) sum += step(a + {k}); else b[{k}] = sum;
             for (int i = 0; i < n; i++) b[i] += a[i + {k}];\n"
        )
    };
    for parts in [50, 500] {
        let body: String = (0..parts).map(part).collect();
        let head = "int step(int *); int big(int *a, int *b, int n) { int sum = 0;";
        fs::write(&source, format!("{head}\n{body} return sum; }}"))?;
        let mut clang = tool("clang");
        output(
            clang.args(UNOPTIMIZED).args(["-c", "-emit-llvm"]).arg(&source).arg("-o").arg(&module),
        )?;
        compare(plugins, &format!("a function of {parts} loops"), &module)?;
    }
    Ok(())
}

fn release(plugins: &Plugins) -> Result<()> {
    let (module, nowhere) = (program("sqlite", UNOPTIMIZED)?, Path::new("/dev/null"));
    let pipelines = ["no-op-module", "each-function<release>", "each-function"];
    let costs = race(pipelines.map(|passes| opt(Some(&plugins.probe), passes, &module, nowhere)))?;
    for (passes, cost) in pipelines.iter().zip(costs) {
        println!("sqlite: {passes} peaks at {:.0} MB", cost.megabytes);
    }
    Ok(())
}
