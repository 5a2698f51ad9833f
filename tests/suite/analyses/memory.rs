use std::cell::Cell;

use passwright_stock::ScevWalker;

use super::*;

#[test]
fn memory_ssa_matches_the_printer() {
    let name = |state: Clobber<'_, '_>| match state {
        Clobber::Entry => "liveOnEntry".to_owned(),
        Clobber::Def(def) => def.id().to_string(),
        Clobber::Phi(phi) => phi.id().to_string(),
    };
    let ours = our_lines(|m, f, out| {
        let memory = m.get_for::<MemorySsa>(f)?;
        memory.optimize_uses();
        for access in f.blocks().into_iter().flat_map(|block| memory.accesses(block)) {
            out.push(match access {
                Access::Use(node) => format!("MemoryUse({})", name(node.defining())),
                Access::Def(node) => {
                    format!("{} = MemoryDef({})", node.id(), name(node.defining()))
                }
                Access::Phi(phi) => {
                    let incoming = phi.incoming().into_iter();
                    let edges = incoming
                        .map(|(state, from)| format!("{{{},{}}}", from.name(), name(state)));
                    format!("{} = MemoryPhi({})", phi.id(), edges.collect::<Vec<_>>().join(","))
                }
            });
            if let Some(inst) = access.inst() {
                assert!(memory.users(access.defining()).contains(&access));
                assert!(memory.dominates(access.defining(), access));
                assert!(
                    !matches!(access, Access::Def(def) if def.defining() != memory.state_before(inst))
                );
            }
        }
        Ok(())
    });
    let pick = |line: &str| {
        let access = line.strip_prefix("; ").filter(|line| line.contains("Memory"))?;
        Some(access.split("->").next()?.to_owned())
    };
    assert_eq!(ours, llvm_lines("print<memoryssa>", pick));
}

#[test]
fn the_walker_matches_the_printer() {
    let ours = our_lines(|m, f, out| {
        let (walker, batch) =
            (m.get_for::<MemorySsa>(f)?.walker(), m.get_for::<AliasAnalysis>(f)?.batch());
        out.extend(
            f.insts().filter_map(|inst| Some(walker.batch_clobber(inst, &batch)?.to_string())),
        );
        Ok(())
    });
    let pick = |line: &str| Some(line.split_once(" - clobbered by ")?.1.to_owned());
    assert_eq!(ours, llvm_lines("print<memoryssa-walker>", pick));
}

#[test]
fn alias_analysis_matches_the_evaluator() {
    let ir = "define void @f(ptr %a, ptr %b, ptr noalias %c) {
        %a2 = getelementptr i8, ptr %a, i64 2
        %a4 = getelementptr i8, ptr %a, i64 4
        %a0 = getelementptr i8, ptr %a4, i64 -4
        %1 = load i32, ptr %a  %2 = load i32, ptr %b  %3 = load i32, ptr %c
        %4 = load i32, ptr %a2  %5 = load i32, ptr %a4  %6 = load i32, ptr %a0
        call void @peek(ptr %b)  call void @poke(ptr %c)  fence seq_cst
        ret void }
      declare void @peek(ptr) memory(argmem: read)
      declare void @poke(ptr) memory(argmem: readwrite)";
    let printed = printed(ir, &["-passes=aa-eval", "-print-all-alias-modref-info"]);
    let llvms = |a: &str, b: &str| {
        let line = printed.lines().find(|line| {
            let words: Vec<&str> = line.split([' ', ',', '\t', '(']).collect();
            words.contains(&a) && words.contains(&b)
        });
        line.unwrap().trim().split([':', '(']).next().unwrap().trim().to_owned()
    };
    read_f(ir, |m, f| {
        let alias = m.get_for::<AliasAnalysis>(f)?;
        let (batch, locations) =
            (alias.batch(), f.insts().filter_map(MemoryLocation::of).collect::<Vec<_>>());
        for (at, &a) in locations.iter().enumerate() {
            let name = format!("{:?}", a.pointer());
            for &b in &locations[..at] {
                assert_eq!(
                    format!("{:?}Alias", alias.alias(a, b)),
                    llvms(&name, &format!("{:?}", b.pointer()))
                );
                assert_eq!(alias.alias(a, b), batch.alias(a, b));
            }
            for call in f.insts().filter_map(Inst::as_call) {
                let ours = match batch.mod_ref(call, a) {
                    ModRef { reads: false, writes: false } => "NoModRef",
                    ModRef { reads: true, writes: false } => "Just Ref",
                    ModRef { reads: false, writes: true } => "Just Mod",
                    ModRef { reads: true, writes: true } => "Both ModRef",
                };
                assert_eq!(ours, llvms(&name, &format!("{:?}", call.callee())));
            }
        }
        // Pairs that LLVM leaves to its caller to avoid.
        let call = f.insts().find_map(Inst::as_call).unwrap();
        let writers = f.insts().filter(|&inst| alias.mod_ref_call(inst, call).writes);
        assert!(writers.map(Inst::opcode).any(|opcode| opcode == Opcode::Fence));
        assert!(!alias.mod_ref_call(inst(f, "a2"), call).reads);
        assert_eq!(MemoryLocation::new(m.types().int(8).zero(), LocationSize::Precise(1)), None);
        Ok(())
    });
}

const STORES: &str = "
define i32 @f(ptr noalias %a, ptr noalias %b, i1 %c) {
entry:
  store i32 1, ptr %a
  store i32 2, ptr %b
  %x = load i32, ptr %a
  %sum = add i32 %x, 1
  br label %loop
loop:
  store i32 %sum, ptr %b
  br i1 %c, label %loop, label %exit
exit:
  ret i32 %sum
}
define void @g(ptr %p) { store i32 0, ptr %p  ret void }";

fn defs<'a, 'ir>(memory: MemorySsa<'a, 'ir>, f: Function<'ir>) -> Vec<MemoryDef<'a, 'ir>> {
    let def = |inst| if let Access::Def(def) = memory.access(inst)? { Some(def) } else { None };
    f.insts().filter_map(def).collect()
}

/// Counts what it is asked, and passes it on.
struct Counting<W>(W, Cell<u32>);

impl<'a, 'ir, W: Walker<'a, 'ir>> Walker<'a, 'ir> for Counting<W> {
    fn memory(&self) -> MemorySsa<'a, 'ir> {
        self.0.memory()
    }

    fn walk(
        &self,
        query: ClobberQuery<'a, 'ir>,
        batch: Option<&AliasBatch<'a, 'ir>>,
    ) -> Clobber<'a, 'ir> {
        self.1.set(self.1.get() + 1);
        self.0.walk(query, batch)
    }
}

#[test]
fn one_method_gives_all_six_forms() {
    read_f(STORES, |m, f| {
        let (memory, batch) = (m.get_for::<MemorySsa>(f)?, m.get_for::<AliasAnalysis>(f)?.batch());
        let (load, defs) = (inst(f, "x"), defs(memory, f));
        let (access, to_a, to_b) =
            (memory.access(load).unwrap(), Clobber::Def(defs[0]), Clobber::Def(defs[1]));
        let (a, b) =
            (MemoryLocation::of(load).unwrap(), MemoryLocation::of(defs[1].inst()).unwrap());
        assert_eq!(memory.do_nothing_walker().clobber(load), Some(to_b));

        let walker = Counting(memory.walker(), Cell::new(0));
        let answers = [
            walker.clobber(load).unwrap(),
            walker.batch_clobber(load, &batch).unwrap(),
            walker.clobber_of(access),
            walker.batch_clobber_of(access, &batch),
            walker.clobber_at(to_b, a),
            walker.batch_clobber_at(to_b, a, &batch),
        ];
        assert_eq!((answers, walker.1.get()), ([to_a; 6], 6));
        // The load's own defining state has moved past the store to %b.
        assert_eq!(access.defining(), to_a);
        assert_eq!(walker.clobber_at(memory.state_before(load), b), to_b);
        assert_eq!(walker.clobber_at(Clobber::Entry, a), Clobber::Entry);
        assert_eq!(walker.clobber(inst(f, "sum")), None);

        let phi = memory.phi(block(f, "loop")).unwrap();
        assert_eq!(walker.clobber_of(phi.into()), phi.into());
        assert_eq!(walker.clobber_of(defs[2].into()), phi.into());
        assert_eq!(memory.skip_self_walker().clobber_of(defs[2].into()), to_b);
        Ok(())
    });
}

#[test]
fn stored_answers_can_be_dropped() {
    read_f(STORES, |m, f| {
        let memory = m.get_for::<MemorySsa>(f)?;
        let (def, counting) = (defs(memory, f)[1], Counting(memory.walker(), Cell::new(0)));
        let cached: Box<dyn Walker<'_, '_>> = Box::new(CachedWalker::new(&counting));
        assert_eq!(
            [cached.clobber_of(def.into()), cached.clobber_of(def.into())],
            [Clobber::Entry; 2]
        );
        assert_eq!(counting.1.get(), 1);
        cached.invalidate(def.into());
        assert_eq!((cached.clobber(def.inst()), counting.1.get()), (Some(Clobber::Entry), 2));

        assert!(def.is_optimized());
        memory.walker().invalidate(def.into());
        assert!(!def.is_optimized());
        Ok(())
    });
}

#[test]
fn results_of_two_functions_do_not_mix() {
    read_f(STORES, |m, f| {
        let g = m.module().function("g").unwrap();
        let (walker, load) = (m.get_for::<MemorySsa>(f)?.walker(), inst(f, "x"));
        let (foreign, batch) =
            (defs(m.get_for::<MemorySsa>(g)?, g)[0], m.get_for::<AliasAnalysis>(g)?.batch());
        let location = MemoryLocation::of(foreign.inst()).unwrap();
        assert!(refusal(|| walker.clobber(foreign.inst())).contains("of @g"));
        assert!(refusal(|| walker.clobber_of(foreign.into())).contains("another function"));
        assert!(refusal(|| walker.batch_clobber(load, &batch)).contains("another function"));
        assert!(
            refusal(|| walker.clobber_at(walker.memory().state_before(load), location))
                .contains("of @g")
        );
        Ok(())
    });
}

/// Expects the walker's clobber of `%r` to be the first store exactly if the function is `@near`.
fn check_reach(f: &mut FunctionCx<'_>) -> Result<()> {
    let first = f.insts().find(|inst| inst.as_store().is_some());
    let clobber = ScevWalker::new(f)?.clobber(inst(f.function(), "r")).unwrap();
    assert_eq!(clobber.inst() == first, f.name() == "near", "{clobber}");
    Ok(())
}

#[test]
fn the_scev_walker_gives_up_after_its_budget() {
    let function = |name: &str, stores: usize| {
        let store = |n| {
            format!(
                "%p{n} = getelementptr inbounds i32, ptr %a, i64 %i{n}  store i32 0, ptr %p{n}\n"
            )
        };
        let index = |n| format!("%i{n} = add nsw i64 %i, {n}\n");
        let body: String = (0..stores).map(|n| index(n) + &store(n)).collect();
        format!(
            "define i32 @{name}(ptr %a, i64 %i) {{
               store i32 1, ptr %a  %ok = icmp sgt i64 %i, 0  br i1 %ok, label %body, label %exit
             body: {body} br label %exit
             exit: %r = load i32, ptr %a  ret i32 %r }}"
        )
    };
    let plugin = passwright::Plugin::new("reach", |r| {
        r.function_pass("reach", || check_reach);
    });
    TestModule::parse(plugin, function("near", 20) + &function("far", 2000))
        .unwrap()
        .run("reach")
        .unwrap();
}
