//! The report has each instruction that Memcheck sees to depend on an undefined secret.

use std::collections::BTreeSet;

use super::{Project, generator};
use crate::support::*;

/// The address of each instruction of the program itself in Memcheck's errors.
fn seen(log: &str) -> BTreeSet<u64> {
    let lines: Vec<&str> = log.lines().collect();
    let errors = lines
        .windows(2)
        .filter(|pair| pair[0].contains("uninitialised") && !pair[1].contains("vg"));
    let address =
        |line: &str| u64::from_str_radix(line.split_once("at 0x")?.1.split(':').next()?, 16).ok();
    errors.map(|pair| address(pair[1]).unwrap()).collect()
}

/// `PW_SECRETS` sets the number of programs.
#[test]
fn nothing_is_missed_that_memcheck_sees() {
    if !cfg!(target_arch = "x86_64") || !has("valgrind") {
        return;
    }
    let (mut total, mut reported): (usize, usize) = (0, 0);
    for seed in seeds().take(number("PW_SECRETS", 3)) {
        let (project, level) =
            (Project::new(), ["-O2", "-O0", "-Os", "-O3", "-O1"][seed as usize % 5]);
        let source = generator::program(seed);
        let program = project.build(
            &[&source],
            &[level, "-no-pie", "-fno-strict-aliasing", "-idirafter", "/usr/include"],
        );
        // Otherwise it follows jumps, and may blame the instruction before a branch.
        let options = ["-q", "--error-limit=no", "--num-callers=1", "--vex-guest-chase=no"];
        let seen = seen(&tool("valgrind").args(options).arg(program).ok().stderr);
        let findings = project.findings();
        let leaks = findings.iter().filter(|row| row["kind"] != "unchecked");
        let found: BTreeSet<u64> = leaks.filter_map(|row| row["address"].as_u64()).collect();
        let missed = Vec::from_iter(seen.difference(&found));
        assert!(missed.is_empty(), "seed {seed} at {level}: missed {missed:x?}\n{source}");
        (total, reported) = (total + seen.len(), reported + found.len());
    }
    println!("Memcheck sees {total} instructions, and the report has {reported}");
    assert!(total > 0);
}
