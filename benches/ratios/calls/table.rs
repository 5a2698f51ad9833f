//! The calls to time. Each line is an expression, and may name its twin in `twins.cpp`.

use std::hint::black_box;

use anyhow::Result;
use passwright::{
    FlagBehavior, Linking,
    dataflow::*,
    ir::{AttributePlace::Function as Whole, Ordering::Monotonic, *},
    pattern,
    prelude::*,
};

use crate::site::{Claim, Ids, Label, Site};

#[derive(Clone, Copy)]
pub enum Body {
    Function(for<'ir> fn(&mut FunctionCx<'ir>, &Site<'ir>) -> Result<()>),
    Editor(for<'ir> fn(&mut ModuleEditor<'ir>, &Site<'ir>) -> Result<()>),
    Module(fn(&mut ModuleCx<'_>, &Ids) -> Result<()>),
}

#[derive(Clone, Copy)]
pub enum Times {
    Often,
    EachSite,
    /// The call works on all sites, and its time is divided by their number.
    Once,
}

pub struct Line {
    pub code: &'static str,
    pub twin: &'static str,
    pub body: Body,
}

pub struct Group {
    pub name: &'static str,
    pub times: Times,
    /// The pipeline that runs first.
    pub prepare: &'static str,
    pub lines: &'static [Line],
}

macro_rules! groups {
    ($($name:literal $times:ident $(($prepare:literal))? $body:ident |$cx:ident, $site:ident| {
        $($code:expr $(=> $twin:literal)?;)*
    })*) => {
        #[allow(unused_variables, clippy::unit_arg, reason = "all lines have one form")]
        pub const GROUPS: &[Group] = &[$(Group {
            name: $name,
            times: Times::$times,
            prepare: concat!("no-op-module", $(",", $prepare)?),
            lines: &[$(Line {
                code: stringify!($code),
                twin: concat!($($twin)?),
                body: Body::$body(|$cx, $site| {
                    black_box($code);
                    Ok(())
                }),
            }),*],
        }),*];
    };
}

const COLD: Attribute<'_> = Attribute::Flag("cold");
const NOUNWIND: Attribute<'_> = Attribute::Flag("nounwind");

struct Liveness;

impl<'ir> SetProblem<'ir> for Liveness {
    const DIRECTION: Direction = Direction::Backward;

    fn transfer(&self, inst: Inst<'ir>, live: &mut Changes<'ir>) {
        live.remove(inst);
        inst.operands().for_each(|operand| live.insert(operand));
    }
}

fn place(access: Inst<'_>) -> MemoryLocation<'_> {
    MemoryLocation::of(access).expect("it is an access")
}

fn switch<'ir>(s: &Site<'ir>) -> Switch<'ir> {
    s.entry.terminator().and_then(Inst::as_switch).expect("the entry ends in one")
}

fn end(block: Block<'_>) -> Inst<'_> {
    block.terminator().expect("the block is finished")
}

fn loop_of<'ir>(f: &FunctionCx<'ir>, s: &Site<'ir>) -> Result<Loop<'ir>> {
    Ok(f.get::<LoopInfo>()?.loop_for(s.head).expect("it heads a loop"))
}

groups! {
    "read" Often Function |f, s| {
        (s.load.opcode(), s.load.ty(), s.load.block(), s.load.function(), s.load.next(), s.load.previous());
        (s.load.kind(), s.load.is_erased(), s.load.as_load(), s.n.as_argument(), s.n.parent_function());
        (s.add.operand(0), s.add.operands().count(), s.load.address(), s.load.alignment());
        (s.call.reads_memory(), s.call.writes_memory(), s.call.has_side_effects(), s.call.may_throw()) => "effects";
        s.invoke.may_throw() => "may-throw";
        (s.load.is_volatile(), s.load.is_atomic(), s.add.is_commutative(), s.add.has_flag(Flag::Exact));
        (s.dead.is_speculatable(), s.dead.is_trivially_dead(), s.call.is_duplicable(), s.call.always_continues());
        (s.add.is_identical_to(s.dead), s.add.is_same_operation_as(s.dead), s.add.indices(), s.load.atomicity());
        s.many.comes_before(s.line) => "comes-before";
        s.load.name() => "name";
        (s.cmp.operation(), s.cmp.atomic_operation());
        s.cmp.as_compare().and_then(Compare::int_predicate) => "predicate";
        s.load.uses() => "users";
        s.load.users() => "users";
        s.gep.underlying_object() => "object";
        (s.gep.underlying_objects(), s.gep.gep_source_type(), s.gep.as_gep().map(Gep::subscripts));
        s.load.metadata("range") => "metadata";
        s.call.arguments() => "arguments";
        (s.call.called_function(), s.call.signature(), s.count.intrinsic(), s.call.tail_kind());
        (s.call.bundles(), s.call.inline_asm(), s.call.attributes(Whole), s.hook.attributes(Whole));
        s.call.attribute(Whole, "cold");
        s.hook.has_attribute("nounwind") => "has-attribute";
        s.head.successors() => "successors";
        s.head.predecessors() => "predecessors";
        (s.head.terminator(), s.head.first(), s.head.phis(), s.head.first_ordinary(), s.phi.incoming());
        s.head.insts().count() => "insts";
        s.long.insts().next();
        s.long.insts().next_back();
        s.long.first_ordinary() => "first-ordinary";
        s.wide.value_from(s.case) => "value-from";
        s.slot.is_promotable() => "promotable";
        (s.leaf.arguments(), s.leaf.blocks(), s.leaf.return_type(), s.leaf.personality());
        (s.leaf.linkage(), s.leaf.visibility(), s.leaf.section(), s.leaf.comdat(), s.global.initializer());
        s.leaf.demangled_name();
        f.module().function("hook") => "function";
        (f.module().triple(), f.module().flag("a"), f.module().named_metadata("a"), f.module().size_of(s.int));
        (s.leaf.id().get(f.module()), WeakValue::new(s.load).get(f.module()));
        s.load < s.dead;
        (s.int.kind(), s.int.array(4), s.int.function(&[s.int]), f.types().structure(&[s.int]));
        s.int.const_int(7) => "const-int";
        s.number.as_int() => "as-int";
        (s.int.zero(), s.int.poison(), s.int.const_array(&[s.number]), f.types().const_bytes("a"));
        (s.global.const_gep(s.int, &[s.number]), s.global.const_cast(Opcode::PtrToInt, s.int));
        f.types().metadata_tuple(&[Some(f.types().metadata_string("a"))]);
        s.add.matches(|[a]| pattern::add(a, 1));
        (s.load.to_string(), format!("{:?}", s.load));
        s.int.to_string();
        s.global.to_string() => "print-global";
        format!("{:?}", s.leaf);
        s.leaf.to_string() => "print-function";
        f.remark(Remark::Passed, s.load, "a", "b");
        (f.opt_level(), f.lto_phase(), f.preserved());
    }
    "debug" Often ("debugify") Function |f, s| {
        (s.load.location(), s.load.frames(), s.leaf.debug_scope().map(DebugScope::name));
        (s.load.variables_holding(), s.slot.variables_at(), s.load.variable_parts());
        f.set_location(s.load, 1, 1, None)?;
    }
    "debug" EachSite ("debugify") Function |f, s| {
        f.replace(s.load, s.n)?;
        f.promote_to_registers(&[s.slot])?;
    }
    "ask" Often Function |f, s| {
        f.get::<DominatorTree>()?.dominates(s.head, s.latch);
        f.get::<DominatorTree>()?.dominates_inst(s.many, s.line);
        f.get::<DominatorTree>().map(|it| (it.parent(s.then), it.children(s.head), it.nearest_common(s.then, s.latch)))?;
        f.get::<DominatorTree>()?.edge_dominates(s.entry, s.case, s.case);
        f.get::<PostDominatorTree>()?.dominates_inst(s.line, s.many);
        f.get::<LoopInfo>().map(|it| it.loop_for(s.then).map(|l| (it.depth(l), it.blocks(l), it.latch(l), it.exit_blocks(l), it.is_simplified(l))))?;
        f.get::<AliasAnalysis>()?.alias(place(s.load), place(s.store));
        f.get::<AliasAnalysis>()?.batch().mod_ref(s.call, place(s.load));
        f.get::<MemorySsa>().map(|it| (it.access(s.load), it.phi(s.head), it.accesses(s.then), it.walker().clobber(s.load)))?;
        f.get::<MemorySsa>()?.state_before(s.line);
        f.get::<MemorySsa>()?.state_before(s.many);
        f.get::<ScalarEvolution>().map(|it| it.of(s.add).map(|e| (it.signed_range(e), it.add(e, e), e.kind(), it.dominates(e, s.latch))))?;
        f.get::<ScalarEvolution>()?.trip_count(loop_of(f, s)?);
        f.get::<DependenceAnalysis>()?.depends(s.load, s.store);
        f.get::<LazyValueInfo>()?.range(s.load, s.store);
        f.get::<ValueTracking>().map(|it| (it.known_bits(s.add, s.add), it.is_non_zero(s.add, s.add)))?;
        (f.get::<BlockFrequency>()?.frequency(s.then), f.get::<BranchProbability>()?.probability(s.head, s.then));
        f.get::<BranchProbability>()?.probability(s.entry, s.case);
        f.get::<RegionInfo>()?.region_for(s.then).map(|it| it.contains(s.more));
        f.get::<TargetLibraryInfo>().map(|it| (it.has("malloc"), it.identify_call(s.call), it.allocates(s.call)))?;
        f.get::<TargetTransformInfo>()?.cost(s.add, CostKind::Latency);
        (DataLayout::of(f.module()).type_layout(s.int), DataLayout::of(f.module()).gep_offset(s.gep));
    }
    "build" EachSite Function |f, s| {
        f.before(s.dead).add(s.load, s.n)? => "add";
        f.after(s.load).icmp(IntPredicate::Sle, s.load, s.n)? => "icmp";
        f.at_start(s.head).load(s.int, s.p)? => "load";
        f.at_end(s.head).store(s.n, s.p)? => "store";
        f.before(s.dead).gep(s.int, s.p, &[s.n])? => "gep";
        f.before(s.dead).call(s.hook, &[s.n])? => "call";
        f.before(s.dead).intrinsic("llvm.ctpop", s.int, &[s.n])? => "intrinsic";
        f.before(s.dead).atomic_rmw("add", s.p, s.n, Monotonic)?;
        (f.before(s.dead).cmpxchg(s.p, s.n, s.n, Monotonic)?, f.before(s.dead).va_arg(s.p, s.int)?);
        (f.before(s.dead).insert_element(s.int.vector(2).zero(), s.n, s.n)?, f.before(s.dead).insert_value(s.int.array(2).zero(), s.n, &[0])?);
        (f.before(s.store).clones_of(&[s.gep, s.load])?, f.before(s.dead).instruction_of(s.global.const_gep(s.int, &[s.number]))?);
        f.before(s.store).select(s.cmp, s.n, s.load)?;
        f.before(s.dead).cast(Opcode::PtrToInt, s.p, s.int)?;
        f.before(s.dead).clone_of(s.load)? => "clone";
        f.before(s.dead).printf("%d", &[s.n])?;
        f.before(s.dead).inline_asm(InlineAsm { text: "nop", ..InlineAsm::default() }, s.store.ty(), &[])?;
        f.at_start(s.then).phi(s.int, &[(s.n, s.head)])? => "phi";
        f.at_start(s.long).phi(s.int, &[(s.n, s.join)])?;
        f.at_entry().alloca(s.int)? => "alloca";
        f.replace_terminator(s.branch).branch(s.cmp, s.latch, s.then)?;
        f.replace_terminator(end(s.case)).jump(s.join)?;
        f.add_block("").and_then(|new| f.at_end(new).unreachable())? => "block";
    }
    "edit" EachSite Function |f, s| {
        f.erase(s.dead)? => "erase";
        f.replace(s.load, s.n)? => "replace";
        f.replace_uses(s.load, s.n)? => "replace-uses";
        f.set_operand(s.dead.slot(0), s.n)? => "set-operand";
        f.move_before(s.dead, s.branch)? => "move";
        (f.hoist_before(s.count, s.branch)?, f.combine(s.dead, s.add)?);
        f.set_flag(s.add, Flag::NoSignedWrap, true)? => "set-flag";
        f.set_name(s.load, &s.name)? => "set-name";
        (f.set_alignment(s.load, 8)?, f.set_atomicity(s.load, Some(&Monotonic.into()))?);
        f.set_int_predicate(s.cmp.as_compare().expect("it is one"), IntPredicate::Sle)?;
        (f.set_metadata(s.load, "a", None)?, f.copy_metadata(s.load, s.line, "range")?);
        (f.set_nosanitize(s.load)?, f.set_range(s.load, 0..=9)?, f.set_branch_weights(s.branch, &[1, 2])?);
        f.add_attribute(s.call, Whole, COLD)? => "call-attribute";
        (f.copy_attributes((s.hook, Whole), (s.call, Whole))?, f.remove_attribute(s.call, Whole, "nounwind")?);
        (f.set_callee(s.call, s.leaf)?, f.set_tail_kind(s.call, TailKind::NoTail)?, f.set_call_convention(s.call, CallingConvention::C)?);
        f.replace_call(s.call, s.leaf, &[s.n])?;
        f.set_bundle(s.call, "a", Some(&[s.n]))?;
        f.erase_call(s.invoke, None)?;
        f.change_to_invoke(s.call, s.pad)?;
        f.lower_intrinsic(s.count)?;
        f.split_block(s.dead)? => "split";
        f.split_block(s.line)? => "split-long";
        f.split_edge(s.head, s.latch)? => "split-edge";
        f.split_edge(s.case, s.join)? => "split-to-join";
        f.split_edge(s.entry, s.case)? => "split-case";
        f.if_then(s.cmp, s.store)? => "if-then";
        f.if_else(s.cmp, s.store)?;
        f.merge_into_predecessor(s.more)? => "merge";
        (f.set_successor(s.branch, 0, s.latch)?, f.erase_blocks(&[s.then, s.more])?);
        f.set_successor(switch(s), 0, s.join)?;
        (f.set_incoming_block(s.phi, 0, s.before)?, f.redirect_call(s.call, s.leaf, &SignatureChange::new())?);
        (f.add_case(switch(s), s.number, s.case)?, f.block_address(s.then)?);
        (f.redirect_phis(s.head, s.before, None)?, f.add_incoming(s.phi, s.n, s.before)?);
        f.redirect_phis(s.join, s.case, Some(s.case))?;
        f.move_blocks_after(&[s.then], s.latch)?;
        f.demote_to_stack(s.load)? => "demote";
        f.demote_phi_to_stack(s.phi)?;
        f.promote_to_registers(&[s.slot])?;
        f.rewrite_uses(&[s.add.slot(0)], &[(s.n, s.head), (s.call.into(), s.then)])?;
        f.clone_blocks(&[s.then], &[s.head])?;
        f.clone_loop(loop_of(f, s)?, f.types().const_bool(true))?;
        f.expand(|f| Ok(Vec::from_iter(f.get::<ScalarEvolution>()?.of(s.add).zip(Some(s.store)))))?;
        f.declare_function(&s.name, s.hook.value_type())? => "declare";
        f.declare_function(&s.name, s.hook.value_type()).and_then(|new| f.add_attribute(new, Whole, COLD))?;
        f.add_global(&s.name, s.number)? => "add-global";
        (f.declare_global(&s.name, s.int)?, f.add_string(&s.name)?);
    }
    "no change" Often Function |f, s| {
        f.declare_function("hook", s.hook.value_type())? => "declare-again";
        f.add_attribute(s.hook, Whole, NOUNWIND)? => "attribute-again";
    }
    "edit, ask" EachSite Function |f, s| {
        (f.before(s.dead).load(s.int, s.p)?, f.get::<AliasAnalysis>()?.effects(s.load));
        (f.before(s.line).add(s.many, s.n)?, f.get::<AliasAnalysis>()?.effects(s.load));
        (f.erase(s.dead)?, f.get::<ScalarEvolution>()?.of(s.add));
        (f.add_attribute(s.call, Whole, COLD)?, f.get::<AliasAnalysis>()?.effects(s.load));
        (f.set_metadata(s.load, "a", None)?, f.get::<AliasAnalysis>()?.effects(s.load));
        (f.replace_call(s.call, s.leaf, &[s.n])?, f.get::<AliasAnalysis>()?.effects(s.load));
        (f.before(s.dead).atomic_rmw("add", s.p, s.n, Monotonic)?, f.get::<AliasAnalysis>()?.effects(s.load));
        (f.set_branch_weights(s.branch, &[1, 2])?, f.get::<LoopInfo>()?.loop_for(s.head));
        (f.set_fact(s.load, Label(1))?, f.get::<ScalarEvolution>()?.of(s.add));
        (f.keep::<LoopInfo>()?, f.split_block(s.dead)?);
        (f.keep::<LoopInfo>()?, f.if_then(s.cmp, s.store)?);
        (f.keep::<MemorySsa>()?, f.erase(s.store)?);
        (f.keep::<MemorySsa>()?, f.set_operand(s.dead.slot(0), s.n)?);
        (f.keep::<MemorySsa>()?, f.before(s.dead).store(s.n, s.p)?);
    }
    "labels" EachSite ("function(labels)") Function |f, s| {
        (f.fact::<Label>(s.load)?, f.find_fact::<Label>(s.head)?);
        (f.set_fact(s.load, Label(3))?, f.remove_fact::<Label>(s.add)?);
        (f.set_transient(s.load, 1)?, f.transient::<i32>(s.load));
        (f.set_fact(s.load, Claim(3))?, f.fact::<Claim>(s.load)?);
        (f.before(s.dead).add(s.n, s.n)?, f.set_fact(s.load, Claim(3))?);
        f.has_facts()?;
        f.erase(s.dead)?;
        f.replace(s.load, s.n)?;
        f.replace_call(s.call, s.leaf, &[s.n])?;
        f.split_block(s.dead)?;
        f.merge_into_predecessor(s.more)?;
        f.replace_terminator(s.branch).branch(s.cmp, s.latch, s.then)?;
    }
    "loop claims" EachSite ("function(loop-claims)") Function |f, s| {
        f.fact::<Claim>(loop_of(f, s)?)?;
        f.if_then(s.cmp, s.store)?;
        (f.only_instruments(), f.if_then(s.cmp, s.store).and_then(|it| f.before(it).store(s.n, s.p))?);
        f.clone_blocks(&[s.then], &[s.head])?;
    }
    "symbol" EachSite Editor |m, s| {
        m.set_linkage(s.global, Linkage::Internal) => "set-linkage";
        m.set_alignment(s.shared, 8)?;
        m.set_initializer(s.shared, s.number)?;
        m.rename(s.global, &s.name)? => "rename";
        (m.set_section(s.global, Some("a"))?, m.set_comdat(s.global, Some((&s.name, ComdatKind::Any)))?);
        (m.set_constant(s.unused, true)?, m.set_thread_local(s.unused, ThreadLocalMode::LocalExec)?);
        (m.set_visibility(s.global, Visibility::Hidden)?, m.set_dso_local(s.global, true)?, m.set_unnamed_address(s.global, UnnamedAddress::Local)?);
        (m.add_alias(&s.name, s.leaf, Linkage::Internal)?, m.set_associated(s.global, Some(*s.leaf))?);
        (m.set_prefix_data(s.leaf, Some(s.number)), m.copy_properties(s.leaf, s.spare)?, m.move_functions_to_end(&[s.leaf]));
        (m.set_metadata(s.leaf, "a", None)?, m.set_named_metadata(&s.name, &[])?, m.set_flag("a", FlagBehavior::Max, 1)?);
        m.add_attribute(s.leaf, Whole, COLD)?;
        m.add_attribute(s.hook, Whole, Attribute::Text("a", &s.name))?;
        m.set_calling_convention(s.leaf, CallingConvention::FAST)?;
        m.add_alias(&s.name, s.leaf, Linkage::Internal).and_then(|new| m.set_aliasee(new, s.spare))?;
        m.define_function(&s.name, s.spare.value_type(), Linkage::Internal).map(|new| m.function(new, |f| Ok(f.at_entry().ret_void()?)))??;
        m.clone_function(s.leaf, &s.name, Linkage::Internal)? => "clone-function";
        m.clone_with_signature(s.leaf, &s.name, Linkage::Internal, &SignatureChange::new().with(s.number))?;
        m.change_signature(s.leaf, &SignatureChange::new().with(s.number))?;
        m.inline_call(s.call)? => "inline";
        m.extract_blocks(&[s.then], &s.name)? => "extract";
        m.function(s.leaf, |f| Ok(f.at_entry().call(s.hook, &[*s.number])?))?;
        m.get_for::<DominatorTree>(s.leaf)?;
        m.get::<CallGraph>()?.callees(s.leaf);
        (m.set_linkage(s.leaf, Linkage::Private), m.get::<CallGraph>()?.callees(s.leaf));
        (m.set_linkage(s.global, Linkage::Internal), m.get_for::<AliasAnalysis>(s.f)?.effects(s.load));
        (m.add_attribute(s.leaf, Whole, COLD)?, m.get_for::<AliasAnalysis>(s.f)?.effects(s.load));
        (m.add_attribute(s.leaf, Whole, COLD)?, m.inline_call(s.call)?);
    }
    "loop claims" EachSite ("function(loop-claims)") Editor |m, s| {
        m.inline_call(s.call)?;
    }
    "module" EachSite Module |m, s| {
        m.read(|_| Ok(()))?;
        m.read(|m| Ok(s.leaf.get(m.module()) < s.spare.get(m.module())))?;
        m.function(&s.leaf, |f| Ok(f.insts().count()))?;
        m.function(&s.leaf, |f| Ok(f.insts().max().is_some()))?;
        m.function(&s.leaf, |f| Ok(_ = f.at_entry().fence(Ordering::Acquire)?))?;
        m.function(&s.leaf, |f| Ok(f.set_fact(f.function(), Label(1))?))?;
        m.edit(|m| Ok(s.leaf.get(m.module()).map(|it| m.set_linkage(it, Linkage::Private))))?;
        m.edit(|m| Ok(s.shared.get(m.module()).map(|it| m.set_constant(it, !it.is_constant()))))?;
        { let mut passes = m.pipeline(); passes.add("instsimplify")?; m.run(&mut passes, &s.leaf)? };
        { let mut passes = m.pipeline(); passes.add("instsimplify")?; m.edit(|m| Ok(s.spare.get(m.module()).map(|it| m.set_linkage(it, Linkage::Private))))?; m.run(&mut passes, &s.leaf)? };
        (m.find_function("hook"), m.release(&s.leaf), m.preserved());
        m.erase_function(&s.spare)? => "erase-function";
        m.erase_global(&s.unused)?;
        (m.mark_retained(&s.global)?, m.unmark_used(&s.global)?);
        m.delete_body(&s.leaf)?;
        m.replace_global(&s.global, &s.shared)? => "replace-global";
        m.mark_used(&s.global)? => "mark-used";
        m.add_constructor(&s.spare, 1)? => "constructor";
    }
    "per site" Once Function |f, s| {
        (f.blocks(), f.function().reverse_post_order(), switch(s).cases(), s.long.phis(), s.p.uses());
        f.function().to_string();
        (f.module().symbols(), f.module().annotations(), f.all_facts()?);
        Sets::solve(Liveness, f.function())?;
        f.rewrite(|_, inst| Ok((inst.opcode() == Opcode::Add).then_some(s.n)))?;
        f.every_exit()?;
        f.split_critical_edges()?;
        f.erase_unreachable_blocks()?;
        f.demote_all_to_stack()?;
    }
    "per site" Once ("function(labels,loop-claims)") Editor |m, s| {
        (m.all_facts()?, m.seal_claims()?, m.strip_facts(|_| true)?);
        m.function(s.f, |f| Ok(f.every_exit()?))?;
    }
    "per site" Once Module |m, s| {
        m.link("define void @linked() { ret void }", Linking::All)?;
        (m.run_on_module("no-op-module")?, m.functions(), m.tallies(), m.losses());
    }
}
