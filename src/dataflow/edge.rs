//! Edges, and what is known of a path that takes one.

use crate::ir::*;

/// One way from a block to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Edge<'ir> {
    /// The block that control leaves.
    pub from: Block<'ir>,
    /// The block that control enters.
    pub to: Block<'ir>,
    /// Its position among the [successors](Block::successors) of `from`.
    pub index: u32,
}

/// What holds whenever control takes an edge.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Condition<'ir> {
    /// A branch's condition is true, or is false.
    Is(Value<'ir>, bool),
    /// A switch's value equals one case.
    Equals(Value<'ir>, Constant<'ir>),
    /// A switch's value equals none of its cases.
    NoneOf(Value<'ir>, Vec<Constant<'ir>>),
}

impl<'ir> Edge<'ir> {
    /// The value on which a branch or switch decides whether to take it.
    pub fn decider(self) -> Option<Value<'ir>> {
        let end = self.from.terminator()?;
        end.as_branch().and_then(Branch::condition).or(end.as_switch().map(Switch::condition))
    }

    /// What holds when it is taken, if a branch or switch decides that.
    pub fn condition(self) -> Option<Condition<'ir>> {
        let value = self.decider()?;
        let Some(switch) = self.from.terminator()?.as_switch() else {
            return Some(Condition::Is(value, self.index == 0));
        };
        let mut cases = switch.cases().into_iter().map(|case| case.0);
        Some(match self.index.checked_sub(1) {
            Some(case) => Condition::Equals(value, cases.nth(case as usize)?),
            None => Condition::NoneOf(value, cases.collect()),
        })
    }

    /// If a branch on an `icmp` decides, the comparison that holds when the edge is taken, written
    /// with `value` on its left: the predicate and the right side.
    pub fn comparison(self, value: Value<'ir>) -> Option<(IntPredicate, Value<'ir>)> {
        use IntPredicate::*;
        let (test, holds) = match self.condition()? {
            Condition::Is(test, holds) => (test.as_inst()?.as_compare()?, holds),
            Condition::Equals(own, case) => return (own == value).then_some((Eq, case.into())),
            Condition::NoneOf(..) => return None,
        };
        // Each row has a predicate, its negation, and both of them with their sides swapped.
        let forms = match test.int_predicate()? {
            Eq => [Eq, Ne, Eq, Ne],
            Ne => [Ne, Eq, Ne, Eq],
            Ult => [Ult, Uge, Ugt, Ule],
            Ule => [Ule, Ugt, Uge, Ult],
            Ugt => [Ugt, Ule, Ult, Uge],
            Uge => [Uge, Ult, Ule, Ugt],
            Slt => [Slt, Sge, Sgt, Sle],
            Sle => [Sle, Sgt, Sge, Slt],
            Sgt => [Sgt, Sle, Slt, Sge],
            Sge => [Sge, Slt, Sle, Sgt],
        };
        let sides = [test.left(), test.right()];
        let side = sides.iter().position(|&each| each == value)?;
        Some((forms[2 * side + usize::from(!holds)], sides[1 - side]))
    }
}
