//! Values that stay the same during a call, as isl text over the arguments `a0`, `a1` and so on.
//!
//! Polly leaves such values as opaque parameters. These formulas tie them to the caller.

use std::collections::BTreeMap;

use passwright::ir::{Opcode, Value};
use rustc_hash::FxHashMap;

use crate::{
    copy::{InspectType, InspectValue},
    ffi::shim::*,
    polly::{Expr, Polly},
};

/// Text repeats what an expression shares, so its size needs a bound.
const MAX_NODES: usize = 100;

/// The range of a signed integer, as a constraint on `value`.
pub fn fits(value: &str, bits: u32) -> String {
    let half = 1i128 << (bits.min(127) - 1);
    format!("{} <= {value} < {half}", -half)
}

#[derive(Clone, Default)]
pub struct Formula {
    pub text: String,
    /// Constraints under which the machine's arithmetic agrees with the text.
    pub conditions: Vec<String>,
    pub arguments: Vec<usize>,
    /// The program's unknown sizes that it uses, with their widths.
    pub sizes: BTreeMap<String, u32>,
}

pub struct Translator<'a, 'ir> {
    pub polly: &'a Polly<'a, 'ir>,
    /// The values that stand for the program's unknown sizes.
    pub sizes: &'a FxHashMap<Value<'ir>, String>,
}

impl<'a, 'ir> Translator<'a, 'ir> {
    pub fn formula(&self, expr: Expr<'a, 'ir>) -> Option<Formula> {
        let (mut formula, mut budget) = (Formula::default(), MAX_NODES);
        formula.text = self.text(expr, &mut formula, &mut budget)?;
        Some(formula)
    }

    fn text(&self, expr: Expr<'a, 'ir>, out: &mut Formula, budget: &mut usize) -> Option<String> {
        *budget = budget.checked_sub(1)?;
        let info = expr.parts();
        let operands = &info.operands;
        if info.is_pointer || info.bits > 64 {
            return None;
        }
        if let Some(value) = info.value {
            return self.value(value, out, budget);
        }
        let constant = |at: usize| operands[at].parts().value?.as_i64();
        let parts: Vec<_> =
            operands.iter().map(|&e| self.text(e, out, budget)).collect::<Option<_>>()?;
        let mut not_negative =
            || out.conditions.extend(parts.iter().map(|it| format!("{it} >= 0")));
        let (text, may_wrap) = match info.kind {
            PW_POLLY_EXPR_ADD => (parts.join(" + "), !info.no_signed_wrap),
            PW_POLLY_EXPR_MUL if parts.len() == 2 => {
                (format!("{} * {}", constant(0)?, parts[1]), !info.no_signed_wrap)
            }
            PW_POLLY_EXPR_SMAX => (format!("max({})", parts.join(", ")), false),
            PW_POLLY_EXPR_SMIN => (format!("min({})", parts.join(", ")), false),
            PW_POLLY_EXPR_UMAX | PW_POLLY_EXPR_UMIN => {
                not_negative();
                let pick = if info.kind == PW_POLLY_EXPR_UMAX { "max" } else { "min" };
                (format!("{pick}({})", parts.join(", ")), false)
            }
            PW_POLLY_EXPR_UDIV => {
                not_negative();
                (format!("floor({}/{})", parts[0], constant(1).filter(|&by| by > 0)?), false)
            }
            PW_POLLY_EXPR_SEXT => (parts[0].clone(), false),
            // Masks and remainders become a truncation to a few bits, and wrap on purpose.
            PW_POLLY_EXPR_ZEXT => match operands[0].parts().bits {
                bits @ ..=16 => (format!("{} mod {}", parts[0], 1 << bits), false),
                _ => {
                    not_negative();
                    (parts[0].clone(), false)
                }
            },
            PW_POLLY_EXPR_TRUNC if info.bits <= 16 => {
                let half = 1 << (info.bits - 1);
                (format!("(({} + {half}) mod {}) - {half}", parts[0], 2 * half), false)
            }
            PW_POLLY_EXPR_TRUNC => (parts[0].clone(), true),
            _ => return None,
        };
        out.conditions.extend(may_wrap.then(|| fits(&text, info.bits)));
        Some(format!("({text})"))
    }

    fn value(&self, value: Value<'ir>, out: &mut Formula, budget: &mut usize) -> Option<String> {
        if let Some(constant) = value.as_i64() {
            return Some(format!("({constant})"));
        }
        if let Some(name) = self.sizes.get(&value) {
            out.sizes.insert(name.clone(), value.ty().machine_bits()?);
            return Some(format!("({name})"));
        }
        if let Some(at) = value.as_argument().map(|argument| argument.index() as usize) {
            out.arguments.push(at);
            return Some(format!("(a{at})"));
        }
        // ScalarEvolution has no signed division.
        let value =
            value.as_inst().filter(|it| matches!(it.opcode(), Opcode::SDiv | Opcode::SRem))?;
        let by = value.input(1).as_i64().filter(|&by| by > 0)?;
        let dividend = self.text(self.polly.expr(value.input(0), value.block())?.0, out, budget)?;
        *budget /= 3;
        let quotient = format!("(floor(max({dividend}, 0)/{by}) + ceil(min({dividend}, 0)/{by}))");
        Some(if value.is(Opcode::SDiv) {
            quotient
        } else {
            format!("({dividend} - {by} * {quotient})")
        })
    }
}
