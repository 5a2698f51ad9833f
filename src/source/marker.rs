//! Finds the marker of a `PW_STMT` or `PW_LOOP` in the IR, and folds it away.
//!
//! For `if (marker && 0) {} else statement`, clang emits these blocks, in this order:
//!
//! ```text
//! head:   …the marker…  br %marker, test, first
//! test:   br false, empty, first
//! empty:  br after
//! first:  …the statement, in any number of blocks…
//! after:
//! ```
//!
//! Instrumentation adds code to any of them and blocks on any edge, and MC/DC joins both tests in a
//! phi. So this follows values and edges, and expects no block to hold anything in particular. It
//! folds only branches that cannot go the other way. Counters that would run stay, and so the
//! counts that coverage derives from them are right.

use anyhow::Result;

use super::{extent::Positions, stated::Stated};
use crate::{FunctionCx, ir::*};

/// The text of the call that a marker's condition tests.
const TEXT: &str = "pw.marker";
/// The same, from a compilation in which no directive can make clang rebuild a loop.
const PLAIN_TEXT: &str = "pw.marker.plain";

pub(super) struct Marker<'a, 'ir> {
    pub stated: &'a Stated<'ir>,
    /// Whether all loops are sure to be as the source has them.
    pub is_plain: bool,
    pub head: Block<'ir>,
    pub first: Block<'ir>,
    pub after: Block<'ir>,
    /// The blocks that run between `head` and `first`.
    pub passed: Vec<Block<'ir>>,
    /// The conditions that decide on the way. Each is false.
    conditions: Vec<Inst<'ir>>,
    /// The marker's own instructions, each before its users.
    code: Vec<Inst<'ir>>,
}

/// The text of `call`, if it is the one that a marker's condition tests.
pub(super) fn text_of(call: Call<'_>) -> Option<String> {
    call.intrinsic().filter(|&name| name == "llvm.annotation")?;
    let text = call.operand(1)?.as_constant()?.pointed_string()?;
    [TEXT, PLAIN_TEXT].contains(&&*text).then_some(text)
}

/// The globals that hold an annotation's text, file and arguments.
pub(super) fn strings(call: Call<'_>) -> impl Iterator<Item = Global<'_>> {
    call.operands().skip(1).filter_map(|operand| operand.underlying_object().as_global())
}

fn condition(block: Block<'_>) -> Option<Value<'_>> {
    block.terminator()?.as_branch()?.condition()
}

/// `from`, and the later blocks that are sure to run next.
pub(super) fn straight_on<'ir>(
    from: Block<'ir>,
    positions: &Positions<'ir>,
) -> impl Iterator<Item = Block<'ir>> {
    std::iter::successors(Some(from), |&block| {
        let branch = block.terminator()?.as_branch()?;
        let holds = branch.condition().map_or(Some(1), Value::as_uint)?;
        let next = branch.successors()[usize::from(holds == 0)];
        (positions[&next] > positions[&block]).then_some(next)
    })
}

/// A local variable, and all that uses its address.
fn with_dependents(variable: Value<'_>) -> Option<Vec<Inst<'_>>> {
    let mut found: Vec<Inst<'_>> = vec![*variable.underlying_object().as_inst()?.as_alloca()?];
    let mut next: usize = 0;
    while let Some(&inst) = found.get(next) {
        next += 1;
        if !inst.ty().is_void() {
            found.extend(inst.uses().into_iter().map(|slot| slot.inst));
        }
        if inst.is_terminator() || inst.as_phi().is_some() {
            return None;
        }
    }
    Some(found)
}

impl<'a, 'ir> Marker<'a, 'ir> {
    /// `None` if other passes have taken it apart.
    pub fn read(stated: &'a Stated<'ir>, positions: &Positions<'ir>) -> Option<Self> {
        let start: Inst<'ir> = *stated.annotation.call?;
        let onward = |from: Option<Inst<'ir>>| std::iter::successors(from, |inst| inst.next());
        let later = straight_on(start.block(), positions).skip(1).map(Block::first);
        let mut calls = [Some(start)].into_iter().chain(later).flat_map(onward);
        let (call, text) = calls.find_map(|inst| Some((inst, text_of(inst.as_call()?)?)))?;

        // The call gives zero, which is compared with zero.
        let [Operand { inst: test, .. }] = call.uses()[..] else { return None };
        let is_zero = |value: Option<Value<'ir>>| value.and_then(Value::as_uint) == Some(0);
        let is_false = is_zero(call.operand(0))
            && test.as_compare()?.int_predicate() == Some(IntPredicate::Ne)
            && is_zero(test.operand(1));
        let head = test.block();
        condition(head).filter(|&condition| is_false && condition == *test)?;

        let mut passed: Vec<Block<'ir>> = Vec::new();
        let mut path = straight_on(head.successors()[1], positions);
        let mut first = loop {
            match path.next()? {
                join if join.predecessors().len() > 1 => break join,
                edge => passed.push(edge),
            }
        };
        let mut conditions: Vec<Inst<'ir>> = vec![test];
        if let Some(&phi) = first.phis().first() {
            let is_false = phi.incoming().into_iter().all(|edge| is_zero(Some(edge.0)));
            condition(first).filter(|&condition| is_false && condition == phi.into())?;
            conditions.push(*phi);
            passed.push(first);
            first = first.successors()[1];
        }

        // The way on which every test holds leads around the statement.
        let mut around = std::iter::successors(Some(head), |&block| {
            let next = *block.successors().first()?;
            (positions[&next] > positions[&block]).then_some(next)
        });
        let after = around.find(|block| positions[block] >= positions[&first])?;
        let mut code = with_dependents(stated.annotation.target)?;
        code.push(call);
        code.extend(&conditions);
        let is_plain = text == PLAIN_TEXT;
        (after != first).then_some(Self {
            stated,
            is_plain,
            head,
            first,
            after,
            passed,
            conditions,
            code,
        })
    }

    /// The globals that its instructions name.
    pub fn storage(&self) -> impl Iterator<Item = Global<'ir>> {
        self.code.iter().filter_map(|inst| inst.as_call()).flat_map(strings)
    }

    /// Erases its instructions, and jumps where its tests would have gone.
    pub fn fold(&self, f: &mut FunctionCx<'ir>) -> Result<()> {
        for &condition in &self.conditions {
            let block = condition.block();
            let (Some(branch), &[never, always]) = (block.terminator(), &block.successors()[..])
            else {
                continue;
            };
            f.redirect_phis(never, block, None)?;
            f.erase(branch)?;
            f.at_end(block).jump(always)?;
            f.replace_uses(condition, condition.ty().zero())?;
        }
        Ok(f.erase_all(&self.code)?)
    }
}
