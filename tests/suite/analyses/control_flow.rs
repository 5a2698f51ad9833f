use super::*;

/// `[depth] %block` for each node of a printed tree.
fn tree_line(line: &str) -> Option<String> {
    line.contains("] %").then(|| line.split(" {").next().unwrap().trim().to_owned())
}

fn describe_tree<'ir>(
    node: Block<'ir>,
    depth: u32,
    children: &dyn Fn(Block<'ir>) -> Vec<Block<'ir>>,
    out: &mut Vec<String>,
) {
    out.push(format!("[{depth}] {node:?}"));
    children(node).into_iter().for_each(|child| describe_tree(child, depth + 1, children, out));
}

#[test]
fn dominators_match_the_printer() {
    let ours = our_lines(|m, f, out| {
        let tree = m.get_for::<DominatorTree>(f)?;
        describe_tree(f.entry().unwrap(), 1, &|node| tree.children(node), out);
        for node in f.blocks().into_iter().skip(1) {
            let parent = tree.parent(node).unwrap();
            assert!(tree.strictly_dominates(parent, node) && !tree.dominates(node, parent));
            assert_eq!(tree.nearest_common(node, parent), Some(parent));
        }
        Ok(())
    });
    assert_eq!(ours, llvm_lines("print<domtree>", tree_line));
}

#[test]
fn post_dominators_match_the_printer() {
    let ours = our_lines(|m, f, out| {
        let tree = m.get_for::<PostDominatorTree>(f)?;
        for root in tree.roots() {
            assert_eq!(tree.parent(root), None);
            describe_tree(root, 2, &|node| tree.children(node), out);
        }
        Ok(())
    });
    assert_eq!(ours, llvm_lines("print<postdomtree>", tree_line));
}

#[test]
fn loops_match_the_printer() {
    let mut ours = our_lines(|m, f, out| {
        let loops = m.get_for::<LoopInfo>(f)?;
        for of in loops.loops() {
            let mark = |yes: bool, text: &'static str| if yes { text } else { "" };
            let describe = |block: Block<'_>| {
                let name = block.name();
                let is_among =
                    |blocks: Vec<Block<'_>>| blocks.iter().any(|other| other.name() == name);
                let header = mark(is_among(vec![of.header()]), "<header>");
                let latch = mark(is_among(loops.latches(of)), "<latch>");
                format!(
                    "%{name}{header}{latch}{}",
                    mark(is_among(loops.exiting_blocks(of)), "<exiting>")
                )
            };
            let blocks: Vec<String> = loops.blocks(of).into_iter().map(describe).collect();
            out.push(format!("at depth {} containing: {}", loops.depth(of), blocks.join(",")));
            assert!(loops.children(of).into_iter().all(|child| loops.parent(child) == Some(of)));
            assert!(loops.exit_blocks(of).into_iter().all(|exit| !loops.contains(of, exit)));
        }
        Ok(())
    });
    let mut llvms =
        llvm_lines("print<loops>", |line| Some(line[line.find("at depth")?..].to_owned()));
    ours.sort();
    llvms.sort();
    assert_eq!(ours, llvms);
}

#[test]
fn regions_match_the_printer() {
    fn describe(region: Region<'_, '_>, depth: u32, out: &mut Vec<String>) {
        let exit = region.exit().map_or("<Function Return>".to_owned(), |exit| exit.name());
        out.push(format!("[{depth}] {} => {exit}", region.entry().name()));
        assert!(region.blocks().into_iter().all(|block| region.contains(block)));
        for child in region.children() {
            assert_eq!(child.parent(), Some(region));
            describe(child, depth + 1, out);
        }
    }
    let ours = our_lines(|m, f, out| {
        describe(m.get_for::<RegionInfo>(f)?.top_level(), 0, out);
        Ok(())
    });
    assert_eq!(
        ours,
        llvm_lines("print<regions>", |line| line.contains(" => ").then(|| line.trim().to_owned()))
    );
}

#[test]
fn frequencies_match_the_printer() {
    let ours = our_lines(|m, f, out| {
        let frequency = m.get_for::<BlockFrequency>(f)?;
        assert_eq!(frequency.per_call(f.entry().unwrap()), 1.0);
        assert_eq!(frequency.profile_count(f.entry().unwrap()), None);
        out.extend(f.blocks().into_iter().map(|block| frequency.frequency(block).to_string()));
        Ok(())
    });
    assert_eq!(
        ours,
        llvm_lines("print<block-freq>", |line| Some(line.split_once("int = ")?.1.to_owned()))
    );
}

#[test]
fn probabilities_match_the_printer() {
    let ours = our_lines(|m, f, out| {
        let probability = m.get_for::<BranchProbability>(f)?;
        for (from, to) in
            f.blocks().into_iter().flat_map(|b| b.successors().into_iter().map(move |to| (b, to)))
        {
            let parts = (probability.probability(from, to) * f64::from(1_u32 << 31)) as u32;
            out.push(format!("{parts:#010x} {}", probability.is_hot(from, to)));
        }
        Ok(())
    });
    let pick = |line: &str| {
        Some(format!("{} {}", &line.split_once("probability is ")?.1[..10], line.contains("HOT")))
    };
    assert_eq!(ours, llvm_lines("print<branch-prob>", pick));
}

#[test]
fn the_call_graph_matches_the_printer() {
    let printed = printed(&SAMPLE, &["-passes=print-callgraph"]);
    let calls_in = |heading: &str| -> Vec<Option<String>> {
        let lines = printed
            .split_once(heading)
            .unwrap()
            .1
            .lines()
            .skip(1)
            .take_while(|line| !line.is_empty());
        lines.map(|line| line.split('\'').nth(1).map(str::to_owned)).collect()
    };
    read(&SAMPLE, |m| {
        let graph = m.get::<CallGraph>()?;
        for f in m.module().definitions() {
            let ours: Vec<_> =
                graph.callees(f).into_iter().map(|callee| Some(callee?.name())).collect();
            assert_eq!(ours, calls_in(&format!("for function: '{}'", f.name())));
        }
        let entries: Vec<_> = graph.entry_points().into_iter().map(|f| Some(f.name())).collect();
        assert_eq!(entries, calls_in("<<null function>>"));
        Ok(())
    });
}

#[test]
fn components_come_bottom_up_and_include_dead_functions() {
    let ir = "define internal void @dead() { call void @a()  ret void }
              define void @a() { call void @b()  ret void }
              define void @b() { call void @a()  call void @leaf()  ret void }
              declare void @leaf()";
    read(ir, |m| {
        let describe =
            |component: CallComponent<'_>| (component.functions.len(), component.is_recursive);
        let components = m.get::<CallGraph>()?.components();
        assert_eq!(components.last().unwrap().functions[0].name(), "dead");
        assert_eq!(
            components.into_iter().map(describe).collect::<Vec<_>>(),
            [(1, false), (2, true), (1, false)]
        );
        Ok(())
    });
}

#[test]
fn unreachable_and_foreign_blocks_crash_nothing() {
    let ir = "define void @f() { entry: ret void  dead: br label %dead }
              define void @g() { ret void }";
    read_f(ir, |m, f| {
        let (entry, dead, tree) =
            (block(f, "entry"), block(f, "dead"), m.get_for::<DominatorTree>(f)?);
        assert!(!tree.is_reachable(dead) && tree.children(dead).is_empty());
        assert_eq!((tree.parent(dead), tree.nearest_common(entry, dead)), (None, None));
        assert!(!tree.edge_dominates(entry, dead, dead));
        assert_eq!(m.get_for::<PostDominatorTree>(f)?.nearest_common(entry, dead), None);
        assert_eq!(m.get_for::<RegionInfo>(f)?.region_for(dead), None);
        assert_eq!(m.get_for::<BlockFrequency>(f)?.frequency(dead), 0);
        assert_eq!(m.get_for::<BranchProbability>(f)?.probability(entry, dead), 0.0);
        let foreign = m.module().function("g").unwrap().entry().unwrap();
        assert!(refusal(|| tree.dominates(entry, foreign)).contains("of @g"));
        Ok(())
    });
}
