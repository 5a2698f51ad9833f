//! Checks that linked code is the code of a map, and finds each piece in it.

use object::{Architecture, FileFlags, Object, elf::EF_ARM_BE8};

use crate::{
    map::{Function, PieceKind},
    symbols::Symbol,
};

/// The offset of each piece in the symbol's code, and then its size. It is `None` if the code differs by
/// more than a linker's patches.
pub(crate) fn offsets(
    function: &Function,
    symbol: &Symbol<'_>,
    program: &object::File<'_>,
) -> Option<Vec<u32>> {
    let (linked, of) = (symbol.code?, program.architecture());
    let may_shrink = matches!(of, Architecture::Riscv32 | Architecture::Riscv64);
    // For big-endian Arm, the linker turns each instruction round, but no data.
    let is_turned = of == Architecture::Arm
        && matches!(program.flags(), FileFlags::Elf { e_flags, .. } if e_flags & EF_ARM_BE8 != 0);
    let (mut offsets, mut own, mut rest) = (vec![0], &function.code[..], linked);
    for piece in &function.pieces {
        let expected = own.split_off(..piece.size as usize)?;
        let size = match piece.kind {
            kind if may_shrink && kind.contains(PieceKind::PADDING) => {
                padding(rest, expected.len())
            }
            kind if may_shrink && kind.contains(PieceKind::RELAXABLE) => relaxed(expected, rest)?,
            _ => expected.len(),
        };
        let found = rest.split_off(..size)?;
        let turned_by =
            |unit: usize| found.chunks(unit).flat_map(|it| it.iter().rev()).eq(expected);
        let is_same = found == expected || (is_turned && (turned_by(2) || turned_by(4)));
        if !is_same && !piece.kind.intersects(PieceKind::PATCHED | PieceKind::PADDING) {
            return None;
        }
        offsets.push((linked.len() - rest.len()) as u32);
    }
    // mold leaves a symbol the size that it had before its code shrank.
    (rest.is_empty() || symbol.size == function.code.len() as u64).then_some(offsets)
}

/// The size of the RISC-V `nop`s at the start of `code`.
fn padding(code: &[u8], most: usize) -> usize {
    let mut size = 0;
    while let Some(nop) = [&[0x13, 0, 0, 0][..], &[0x01, 0]]
        .into_iter()
        .find(|nop| code[size..].starts_with(nop) && size + nop.len() <= most)
    {
        size += nop.len();
    }
    size
}

/// The size of what a RISC-V linker has left of `expected`, at the start of `linked`.
fn relaxed(expected: &[u8], linked: &[u8]) -> Option<usize> {
    const LUI: u8 = 0x37;
    const AUIPC: u8 = 0x17;
    const ADD: u8 = 0x33;
    let size_at = |code: &[u8]| Some(if code.first()? & 3 == 3 { 4 } else { 2 });
    let half = |code: &[u8]| code.first_chunk().copied().map(u16::from_le_bytes);
    let opcode = expected.first()? & 0x7f;
    // The low twelve bits hold the opcode and the register that is written.
    let is_kept = half(linked)
        .is_some_and(|found| Some(found & 0xfff) == half(expected).map(|it| it & 0xfff));
    let is_short_lui = |found: u16| {
        found & 0xe003 == 0x6001 && Some(found & 0xf80) == half(expected).map(|it| it & 0xf80)
    };
    match (opcode, expected.len()) {
        _ if is_kept => Some(expected.len()),
        // A call becomes one jump.
        (AUIPC, 8) => size_at(linked),
        (LUI, 4) if half(linked).is_some_and(is_short_lui) => Some(2),
        // The upper half of an address is dropped where another register is near enough.
        (LUI | AUIPC | ADD, 4) => Some(0),
        _ => Some(expected.len()),
    }
}
