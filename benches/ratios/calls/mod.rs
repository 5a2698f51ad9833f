//! Times each call of the API on a small and on a large module, beside its C++ twin if it has one.
//!
//! `table.rs` lists the calls, and `twins.cpp` the twins. `PW_CALL=TEXT` picks the lines with that text.

use std::{collections::HashMap, fs, path::Path};

use anyhow::{Context, Result};

use crate::setup::{ROOT, SCRATCH, cargo_build, cpp_build, output, tool};

pub const ROW: &str = "calls";

/// How many sites each module has.
const SIZES: [usize; 2] = [32, 1024];

/// `input.ll`, with each line that has a `#` once for each site. `#+` is the next site's number.
fn module(sites: usize) -> String {
    let expand = |line: &str| -> String {
        let copy = |site: usize| {
            line.replace("#+", &(site + 1).to_string()).replace('#', &site.to_string()) + "\n"
        };
        (0..if line.contains('#') { sites } else { 1 }).map(copy).collect()
    };
    let text = include_str!("input.ll").replace("\\\n", " ").replace("SITES", &sites.to_string());
    text.lines().map(expand).collect()
}

pub fn measure() -> Result<()> {
    eprintln!("building the two plugins");
    output(cargo_build().args(["--example", "calls_plugin"]))?;
    let (scratch, source) = (Path::new(SCRATCH), Path::new(ROOT).join("benches/ratios/calls"));
    let (cpp, rust) = ("calls-cpp.so", "../release/examples/libcalls_plugin.so");
    output(&mut cpp_build(&source.join("twins.cpp"), &scratch.join(cpp))?)?;
    let run = |plugin: &str, sites: usize| -> Result<String> {
        let input = scratch.join(format!("calls-{sites}.ll"));
        fs::write(&input, module(sites))?;
        let mut opt = tool("opt");
        opt.arg("-load-pass-plugin").arg(scratch.join(plugin)).arg(input);
        Ok(output(opt.args(["-disable-output", "-passes=calls"]))?.0)
    };
    let [small, large] = SIZES;
    let twins = run(cpp, large)?;
    let twins: HashMap<&str, &str> = twins.lines().filter_map(|it| it.split_once('\t')).collect();
    println!("ns per call with {small} and with {large} sites");
    println!("{:>10}{:>10}{:>8}{:>10}{:>8}  call", "small", "large", "growth", "C++", "ratio");
    for (small, large) in run(rust, small)?.lines().zip(run(rust, large)?.lines()) {
        let ((small, ..), (large, twin, call)) = (parse(small)?, parse(large)?);
        let beside: String = match twin {
            "" => String::new(),
            _ => {
                let cpp: f64 = twins.get(twin).context(format!("no twin `{twin}`"))?.parse()?;
                format!("{cpp:>10.0}{:>8.1}", large / cpp)
            }
        };
        println!("{small:>10.0}{large:>10.0}{:>8.1}{beside:18}  {call:.100}", large / small);
    }
    Ok(())
}

/// The time, the twin's name and the call.
fn parse(line: &str) -> Result<(f64, &str, &str)> {
    let (time, rest) = line.split_once('\t').context(line.to_owned())?;
    let (twin, call) = rest.split_once('\t').context(line.to_owned())?;
    Ok((time.parse()?, twin, call))
}
