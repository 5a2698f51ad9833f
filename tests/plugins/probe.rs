//! Passes that exercise the library inside real hosts.

use anyhow::Result;
use passwright::{fact::Carrier, prelude::*};
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
struct Compiled {
    file: String,
}

impl Fact for Compiled {
    const NAME: &str = "compiled";
}

#[derive(Clone, Serialize, Deserialize)]
struct Visits(u32);

impl Fact for Visits {
    const NAME: &str = "visits";

    fn merge(self, other: Self) -> Option<Self> {
        Some(Self(self.0.saturating_add(other.0)))
    }
}

/// Puts a label, a claim and transient state on all that can hold one.
fn mark_all(m: &mut ModuleCx<'_>) -> Result<()> {
    m.edit(|m| {
        let mut all: Vec<Carrier<'_>> = vec![m.module().into()];
        all.extend(m.module().globals().into_iter().map(Carrier::from));
        for f in m.module().definitions() {
            all.push(f.into());
            all.extend(f.arguments().into_iter().map(Carrier::from));
            all.extend(f.blocks().into_iter().map(Carrier::from));
            all.extend(m.get_for::<LoopInfo>(f)?.loops().into_iter().map(Carrier::from));
            for inst in f.insts().filter(|inst| !inst.is_debug_intrinsic()) {
                all.push(inst.into());
                all.extend(inst.operand(0).map(|_| Carrier::from(inst.slot(0))));
            }
        }
        for carrier in all {
            m.set_fact(carrier, Visits(1))?;
            m.set_fact(carrier, passwright::Bound(u32::MAX.into()))?;
            m.set_transient(carrier, ())?;
        }
        Ok(())
    })
}

/// Updates one fact, and prints the peak memory so far.
fn update_often(f: &mut FunctionCx<'_>, times: u32) -> Result<()> {
    let first = f.insts().next().unwrap();
    for _ in 0..times {
        f.update_fact(first, |old: Option<Visits>| Visits(old.map_or(1, |old| old.0 + 1)))?;
    }
    let status = std::fs::read_to_string("/proc/self/status")?;
    eprintln!("{}", status.lines().find(|line| line.starts_with("VmHWM")).unwrap());
    Ok(())
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Greet {
    word: String,
    times: u32,
    loud: bool,
}

impl FunctionPass for Greet {
    fn run(&mut self, f: &mut FunctionCx<'_>) -> Result<()> {
        let mark = if self.loud { "!" } else { "" };
        // One write, so that the lines of a threaded link do not mix.
        let line = format!("{} {}{mark}\n", self.word, f.name());
        eprint!("{}", line.repeat(self.times.max(1) as usize));
        Ok(())
    }
}

/// Turns each `x * 2` into `x << 1`.
struct Doubling;

impl FunctionPass for Doubling {
    fn run(&mut self, f: &mut FunctionCx<'_>) -> Result<()> {
        for inst in f.insts().filter(|inst| inst.opcode() == Opcode::Mul) {
            if let [x, two] = inst.operands().collect::<Vec<_>>()[..]
                && two.as_int() == Some(2)
            {
                f.remark(Remark::Passed, inst, "Shifted", "made a shift of a product");
                let shift = f.before(inst).shl(x, x.ty().const_int(1))?;
                f.replace(inst, shift)?;
            }
        }
        Ok(())
    }

    fn is_optional(&self) -> bool {
        true
    }
}

#[derive(Debug)]
struct Size(#[allow(dead_code)] usize);

impl Analysis for Size {
    type Unit = OnFunction;

    fn compute(f: &FunctionView<'_>) -> Result<Self> {
        Ok(Self(f.insts().count()))
    }
}

#[derive(Debug)]
struct Depth(#[allow(dead_code)] u32);

impl Analysis for Depth {
    type Unit = OnLoop;

    fn compute(l: &LoopView<'_>) -> Result<Self> {
        Ok(Self(l.get::<LoopInfo>()?.depth(l.current())))
    }
}

#[derive(Debug)]
struct Names(Vec<FunctionId>);

impl Analysis for Names {
    type Unit = OnModule;

    fn compute(m: &ModuleView<'_>) -> Result<Self> {
        Ok(Self(m.module().definitions().into_iter().map(Function::id).collect()))
    }

    fn describe(&self, _: Module<'_>) -> String {
        self.0.iter().map(FunctionId::name).collect::<Vec<String>>().join(" and ")
    }
}

struct Hooks;

impl FunctionPass for Hooks {
    fn initialize(&mut self, _: &mut Setup<'_>) -> Result<()> {
        eprintln!("initialize");
        Ok(())
    }

    fn run(&mut self, _: &mut FunctionCx<'_>) -> Result<()> {
        eprintln!("run");
        Ok(())
    }

    fn finalize(&mut self, _: &mut ModuleCx<'_>) -> Result<()> {
        eprintln!("finalize");
        Ok(())
    }
}

fn nag(f: &mut FunctionCx<'_>) -> Result<()> {
    let last = f.insts().next_back().unwrap();
    f.remark(Remark::Missed, last, "Missed", "missed");
    f.remark(Remark::Analysis, last, "Found", "found");
    f.warn(last, "beware");
    Ok(())
}

fn drop_terminator(f: &mut FunctionCx<'_>) -> Result<()> {
    Ok(f.erase(f.blocks()[0].terminator().unwrap())?)
}

fn mark_calls(f: &mut FunctionCx<'_>) -> Result<()> {
    let file = f.module().source_file();
    for call in f.insts().filter_map(Inst::as_call) {
        f.set_fact(call, Compiled { file: file.clone() })?;
    }
    Ok(())
}

fn show_marks(f: &mut FunctionCx<'_>) -> Result<()> {
    for call in f.insts().filter_map(Inst::as_call) {
        if let Some(Compiled { file }) = f.fact(call)? {
            let line = format!("call of {} from {file}\n", call.callee().name());
            eprint!("{line}");
        }
    }
    Ok(())
}

fn call_hook(f: &mut FunctionCx<'_>) -> Result<()> {
    let hook = f.module().function("hook").unwrap();
    if f.function() != hook {
        f.at_entry().call(hook, &[])?;
    }
    Ok(())
}

/// Runs a pipeline and MemorySSA on each function, and releases the results if asked to.
fn each_function(m: &mut ModuleCx<'_>, words: &[String]) -> Result<()> {
    let mut pipeline = m.pipeline();
    pipeline.add("require<memoryssa>,require<scalar-evolution>,require<postdomtree>")?;
    pipeline.print_ir_between_passes(words.iter().any(|word| word == "print"));
    for id in m.functions() {
        m.run(&mut pipeline, &id)?;
        if words.iter().any(|word| word == "release") {
            m.release(&id);
        }
    }
    Ok(())
}

struct Bomb;

impl Drop for Bomb {
    fn drop(&mut self) {
        panic!("dropped a bomb");
    }
}

fn erase_used_instruction(f: &mut FunctionCx<'_>) -> Result<()> {
    Ok(f.erase_all(&Vec::from_iter(f.insts().take(1)))?)
}

passwright::plugin!("probe", |r| {
    r.function_pass_with("greet", |greet: Greet| Ok(greet));
    r.function_pass("doubling", || Doubling);
    r.function_pass("hooks", || Hooks);
    r.function_pass("nag", || nag);
    r.analysis::<Depth>("depth");
    r.analysis::<Names>("names");
    r.function_pass("fails", || |_: &mut FunctionCx<'_>| anyhow::bail!("no luck"));
    r.function_pass("panics", || |_: &mut FunctionCx<'_>| panic!("out of ideas"));
    r.function_pass("refused", || erase_used_instruction);
    r.function_pass("bad-drop", || {
        |f: &mut FunctionCx<'_>| Ok(f.set_transient(f.function(), Bomb)?)
    });
    r.function_pass("double-panic", || {
        |_: &mut FunctionCx<'_>| {
            let _bomb = Bomb;
            panic!("out of ideas")
        }
    });
    r.function_pass("breaks", || drop_terminator);
    r.function_pass("mark-calls", || mark_calls);
    r.function_pass("show-marks", || show_marks);
    r.function_pass("call-hook", || call_hook);
    r.fact::<Visits>();
    r.module_pass("mark-all", || mark_all);
    r.function_pass_with("update-often", |times: Vec<u32>| {
        Ok(move |f: &mut FunctionCx<'_>| update_often(f, times[0]))
    });
    r.function_pass("bound-one-loop", || {
        |f: &mut FunctionCx<'_>| match f.get::<LoopInfo>()?.loops().first() {
            Some(&first) => Ok(f.set_fact(first, passwright::Bound(1_000_000))?),
            None => Ok(()),
        }
    });
    r.loop_pass("each-loop", || {
        |l: &mut LoopCx<'_>| {
            eprintln!("loop in {}", l.name());
            Ok(())
        }
    });
    r.scc_pass("each-scc", || {
        |scc: &mut SccCx<'_>| {
            eprintln!("scc of {}", scc.functions().len());
            Ok(())
        }
    });
    r.module_pass_with("each-function", |words: Vec<String>| {
        Ok(move |m: &mut ModuleCx<'_>| each_function(m, &words))
    });
    r.analysis::<Size>("size");
    r.function_pass("show-stage", || {
        |f: &mut FunctionCx<'_>| {
            eprintln!("{:?} {:?} {:?}", f.opt_level(), f.lto_phase(), DEPTH.all::<u8>()?);
            Ok(())
        }
    });
});

passwright::option!(DEPTH, "probe-depth", "A number that `show-stage` prints");
