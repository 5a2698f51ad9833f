//! Clones of a function, and private copies of a module.

use passwright::prelude::*;
use serde::{Deserialize, Serialize};

use crate::harness::*;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Mark(u32);

impl Fact for Mark {
    const NAME: &str = "mark";
}

const SUM: &str = "int printf(const char *, ...);
int sum(int n) { int total = 0; for (int i = 0; i < n; i++) total += i; return total; }
int main(void) { printf(\"%d %d\", sum(4), sum(5)); }";

#[test]
fn a_clone_can_be_specialized_and_has_the_facts_of_its_original() {
    let module = on_module(compile(SUM, &["-g"]), |m| {
        m.edit(|m| {
            let [sum, main] = ["sum", "main"].map(|name| m.module().function(name).unwrap());
            let load = sum.insts().find_map(Inst::as_load).unwrap();
            let of = m.get_for::<LoopInfo>(sum)?.loops()[0];
            m.set_fact(load, Mark(1))?;
            m.set_fact(sum.arguments()[0], Mark(2))?;
            m.set_fact(of, passwright::Bound(10))?;

            let clone = m.clone_function(sum, "sum.ten", Linkage::Internal)?;
            let copy = clone.function();
            let argument = clone.copy_of(sum.arguments()[0]).unwrap().as_argument().unwrap();
            assert_eq!(m.fact(clone.copy_of(load).unwrap().as_inst().unwrap())?, Some(Mark(1)));
            assert_eq!(m.fact(argument)?, Some(Mark(2)));
            let copied_loop = m.get_for::<LoopInfo>(copy)?.loops()[0];
            assert_eq!(clone.copy_of(of.header()), Some(copied_loop.header().into()));
            assert_eq!(m.fact(copied_loop)?, Some(passwright::Bound(10)));
            assert_eq!(clone.copy_of(main), None);

            m.function(copy, |f| Ok(f.replace_uses(argument, argument.ty().const_int(10))?))?;
            let call = sum.uses()[0];
            m.function(main, |f| Ok(f.set_operand(call, copy)?))
        })?;
        assert!(!m.preserved().is_preserved::<CallGraph>());
        Ok(())
    });
    let printed = execute(&module.unwrap());
    assert!(["45 10", "6 45"].contains(&&*printed), "{printed}");
}

#[test]
fn what_cannot_be_cloned_is_refused() {
    let ir = "declare void @declared()
        define void @jumps(ptr %to) { indirectbr ptr %to, [label %end]  end: ret void }
        define void @unfinished() { ret void }";
    let clone = |name: &'static str| {
        on_module(ir, move |m| {
            m.edit(|m| {
                let function = m.module().function(name).unwrap();
                if name == "unfinished" {
                    m.function(function, |f| Ok(f.add_block("empty")?))?;
                }
                Ok(m.clone_function(function, "copy", Linkage::Internal).map(drop)?)
            })
        })
    };
    assert_fails(clone("declared"), "has no body");
    assert_fails(clone("jumps"), "`indirectbr` to a computed address");
    assert_fails(clone("unfinished"), "invalid IR in function `unfinished`");
}

#[test]
fn a_copy_of_the_module_is_optimized_and_the_module_is_not() {
    let bitcode = compile(SUM, &[]);
    let module = on_module(&bitcode, |m| {
        m.read(|m| {
            let allocas = m.module().with_copy(|copy| {
                let (sum, mut passes) = (copy.find_function("sum").unwrap(), copy.pipeline());
                assert!(copy.run(passes.add("sroa")?, &sum)?);
                copy.function(&sum, |f| Ok(f.insts().filter_map(Inst::as_alloca).count()))
            })?;
            assert_eq!(allocas, 0);
            let broken = m.module().with_copy(|copy| {
                let sum = copy.find_function("sum").unwrap();
                copy.function(&sum, |f| Ok(f.add_block("empty").map(drop)?))
            });
            assert_fails(broken, "invalid IR in function `sum`");
            Ok(())
        })
    });
    assert_eq!(module.unwrap().bitcode().unwrap(), load(&bitcode, |_| {}).bitcode().unwrap());
}
