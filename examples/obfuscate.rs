//! Hides additions and subtractions in mixed Boolean arithmetic: editing while iterating.
//!
//! ```text
//! cargo build --example obfuscate
//! PW_RUN=optimizer-last=obfuscate \
//!   clang -O2 -fpass-plugin=target/debug/examples/libobfuscate.so input.c
//! ```

use passwright::prelude::*;

/// `a + b` is `(a ^ b) + 2 * (a & b)`, and `a - b` is `(a ^ b) - 2 * (!a & b)`.
fn obfuscate(f: &mut FunctionCx<'_>) -> anyhow::Result<()> {
    for inst in f.insts() {
        let opcode @ (Opcode::Add | Opcode::Sub) = inst.opcode() else { continue };
        let operands: Vec<Value<'_>> = inst.operands().collect();
        let mut b = f.before(inst);
        // Each operand is now used twice, and an undefined one could differ between its uses.
        let (x, y) = (b.freeze(operands[0])?, b.freeze(operands[1])?);
        let differing = b.xor(x, y)?;
        let carries = b.and(if opcode == Opcode::Add { x } else { differing }, y)?;
        let doubled = b.add(carries, carries)?;
        let result = b.binary(opcode, differing, doubled)?;
        f.replace(inst, result)?;
    }
    Ok(())
}

passwright::plugin!("obfuscate", |r| {
    r.function_pass("obfuscate", || obfuscate);
});
