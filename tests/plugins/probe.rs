//! Passes that exercise the library inside real hosts.

use anyhow::Result;
use passwright::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
struct Compiled {
    file: String,
}

impl Fact for Compiled {
    const NAME: &str = "compiled";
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

passwright::plugin!("probe", |r| {
    r.function_pass_with("greet", |greet: Greet| Ok(greet));
    r.function_pass("doubling", || Doubling);
    r.function_pass("fails", || |_: &mut FunctionCx<'_>| anyhow::bail!("no luck"));
    r.function_pass("panics", || |_: &mut FunctionCx<'_>| panic!("out of ideas"));
    r.function_pass("breaks", || drop_terminator);
    r.function_pass("mark-calls", || mark_calls);
    r.function_pass("show-marks", || show_marks);
    r.function_pass("call-hook", || call_hook);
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
});
