//! Times the same work in a C++ plugin and in a passwright plugin, taking turns in one `opt`.
//!
//! To add a row, list it in [`ROWS`], and register `cpp-NAME` in `plugin.cpp` and `rust-NAME` in
//! `plugin.rs`. Both add to a checksum, which shows that they did the same work. Arguments choose
//! rows by part of their name.

mod setup;

use anyhow::{Context, Result, ensure};
use setup::{Setup, output};

struct Row {
    name: &'static str,
    /// What `{}` stands for in this pipeline is timed.
    timed: &'static str,
    /// Runs before each turn, untimed.
    prepare: &'static str,
}

const FRESH_MEMORY_SSA: &str = "function(invalidate<all>,require<memoryssa>)";

const ROWS: &[Row] = &[
    Row { name: "queries", timed: "function({})", prepare: FRESH_MEMORY_SSA },
    Row { name: "walk", timed: "function({})", prepare: FRESH_MEMORY_SSA },
    Row { name: "batch-walk", timed: "function({})", prepare: FRESH_MEMORY_SSA },
];

const PROGRAMS: [&str; 2] = ["lua", "sqlite"];
const ROUNDS: usize = 21;

/// The CPU time of each side in one round, in nanoseconds.
struct Round {
    cpp: f64,
    rust: f64,
}

fn main() -> Result<()> {
    let filters: Vec<String> =
        std::env::args().skip(1).filter(|arg| !arg.starts_with('-')).collect();
    let chosen =
        |row: &&Row| filters.is_empty() || filters.iter().any(|part| row.name.contains(part));
    ensure!(ROWS.iter().any(|row| chosen(&row)), "no row's name contains any of {filters:?}");
    let setup = Setup::new()?;
    println!("LLVM {}, CPU time, medians of {ROUNDS} rounds", setup::LLVM);
    println!(
        "{:<16}{:<10}{:>10}{:>10}{:>10}  quartiles",
        "row", "program", "C++ ms", "Rust ms", "ratio"
    );
    for program in PROGRAMS {
        let module = setup.module(program)?;
        for row in ROWS.iter().filter(chosen) {
            let log = output(setup.opt().arg(&module).arg(format!("-passes={}", pipeline(row))))?.1;
            let rounds = parse(&log).with_context(|| format!("row `{}` on {program}", row.name))?;
            let [_, cpp, _] = quartiles(rounds.iter().map(|round| round.cpp / 1e6));
            let [_, rust, _] = quartiles(rounds.iter().map(|round| round.rust / 1e6));
            let [low, ratio, high] = quartiles(rounds.iter().map(|round| round.rust / round.cpp));
            println!(
                "{:<16}{program:<10}{cpp:>10.2}{rust:>10.2}{ratio:>10.3}  {low:.3} to {high:.3}",
                row.name
            );
        }
    }
    Ok(())
}

/// The side that goes first alternates, so that neither always finds the caches warm.
fn pipeline(row: &Row) -> String {
    let turn = |side: &str| {
        let timed = row.timed.replace("{}", &format!("{side}-{}", row.name));
        format!("{},clock,{timed},clock,{side}-checksum", row.prepare)
    };
    let sides = ["cpp", "rust", "rust", "cpp"].into_iter().cycle().take(2 * ROUNDS);
    sides.map(turn).collect::<Vec<String>>().join(",")
}

fn parse(log: &str) -> Result<Vec<Round>> {
    let number = |line: &str| line.split_once(' ')?.1.parse::<u64>().ok();
    let numbers: Vec<u64> =
        log.lines().map(number).collect::<Option<_>>().context(log.to_owned())?;
    ensure!(numbers.len() == 6 * ROUNDS, "opt printed too little:\n{log}");
    let rounds = numbers.chunks(6).enumerate().map(|(index, round)| {
        let (first, second) = round.split_at(3);
        let (cpp, rust) = if index % 2 == 0 { (first, second) } else { (second, first) };
        ensure!(cpp[2] == rust[2], "the checksums differ: C++ has {}, Rust {}", cpp[2], rust[2]);
        Ok(Round { cpp: (cpp[1] - cpp[0]) as f64, rust: (rust[1] - rust[0]) as f64 })
    });
    rounds.collect()
}

fn quartiles(samples: impl Iterator<Item = f64>) -> [f64; 3] {
    let mut sorted: Vec<f64> = samples.collect();
    sorted.sort_by(f64::total_cmp);
    [1, 2, 3].map(|quarter| sorted[(sorted.len() - 1) * quarter / 4])
}
