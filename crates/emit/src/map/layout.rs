//! Reads the object of the second run: where each instruction is, and what a linker may patch.

use std::ops::Range;

use anyhow::{Context, Result, ensure};
use object::{
    Architecture, Object, ObjectSection, ObjectSymbol, RelocationFlags, SectionIndex, SymbolKind,
    elf::{R_RISCV_ALIGN, R_RISCV_RELAX},
};
use passwright_binary::map::PieceKind;
use rustc_hash::FxHashMap;

use crate::codegen::{MachineFunction, MachineInst};

type Place = (SectionIndex, u64);

pub(super) struct ObjectFile<'a> {
    file: object::File<'a>,
    pub file_symbol: String,
    labels: FxHashMap<usize, Place>,
    functions: FxHashMap<&'a [u8], (Place, u64)>,
    names: FxHashMap<Place, Vec<&'a [u8]>>,
    /// For each section, in the order of their offsets.
    patches: FxHashMap<SectionIndex, Vec<(u64, PieceKind)>>,
}

/// A function's instructions and padding, and its blocks as the processor sees them.
pub(super) struct Layout {
    pub code: Vec<u8>,
    pub aliases: Vec<String>,
    pub insts: Vec<MachineInst>,
    pub sizes: Vec<u32>,
    /// The first is the entry. No block is empty.
    pub blocks: Vec<Block>,
}

pub(super) struct Block {
    pub insts: Range<usize>,
    pub successors: Vec<usize>,
}

impl<'a> ObjectFile<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        let file = object::File::parse(bytes)?;
        let (file_symbol, labels, functions, names, patches) = Default::default();
        let mut object = Self { file, file_symbol, labels, functions, names, patches };
        let architecture = object.file.architecture();
        for symbol in object.file.symbols() {
            let name = symbol.name_bytes()?;
            match (symbol.kind(), symbol.section_index()) {
                (SymbolKind::File, _) => object.file_symbol = String::from_utf8_lossy(name).into(),
                (SymbolKind::Text, Some(section)) => {
                    let place =
                        (section, symbol.address() & !u64::from(architecture == Architecture::Arm));
                    object.functions.insert(name, (place, symbol.size()));
                    object.names.entry(place).or_default().push(name);
                }
                (_, Some(section)) => {
                    let number = name
                        .strip_prefix(b"pw label ")
                        .and_then(|it| str::from_utf8(it).ok()?.parse().ok());
                    object
                        .labels
                        .extend(number.map(|number: usize| (number, (section, symbol.address()))));
                }
                _ => {}
            }
        }
        let is_riscv = matches!(architecture, Architecture::Riscv32 | Architecture::Riscv64);
        for section in object.file.sections() {
            let kind = |flags: RelocationFlags| match flags {
                RelocationFlags::Elf { r_type: R_RISCV_RELAX } if is_riscv => PieceKind::RELAXABLE,
                RelocationFlags::Elf { r_type: R_RISCV_ALIGN } if is_riscv => PieceKind::empty(),
                _ => PieceKind::PATCHED,
            };
            let mut patches =
                Vec::from_iter(section.relocations().map(|(at, it)| (at, kind(it.flags()))));
            patches.sort_by_key(|patch| patch.0);
            object.patches.insert(section.index(), patches);
        }
        Ok(object)
    }

    /// An error says why the function has no map.
    pub fn layout(&self, function: &MachineFunction, symbol: &[u8]) -> Result<Layout> {
        let &((section, start), size) = self.functions.get(symbol).context("it has no symbol")?;
        let code = self.file.section_by_index(section)?.data_range(start, size)?;
        let others = self.names[&(section, start)].iter().filter(|name| **name != symbol);
        let mut layout = Layout {
            code: code.context("its symbol is not at its code; targets with function descriptors are not supported")?.to_vec(),
            aliases: others.map(|name| String::from_utf8_lossy(name).into()).collect(),
            insts: Vec::new(),
            sizes: Vec::new(),
            blocks: Vec::new(),
        };
        let mut labels = (function.first_label..).map(|number| {
            let found = self.labels.get(&number).filter(|place| place.0 == section);
            found
                .map(|place| place.1)
                .context("its code is split, or has labels of another feature")
        });
        let (patches, mut at) = (&self.patches[&section], start);
        let mut push = |layout: &mut Layout, mut inst: MachineInst, end: u64| -> Result<()> {
            ensure!((at..=start + size).contains(&end), "its code is out of order");
            let own = &patches[patches.partition_point(|patch| patch.0 < at)..];
            inst.kind.extend(own.iter().take_while(|patch| patch.0 < end).map(|patch| patch.1));
            if end > at {
                layout.insts.push(inst);
                layout.sizes.push((end - at) as u32);
            }
            at = end;
            Ok(())
        };
        let padding = || MachineInst { kind: PieceKind::PADDING, ..MachineInst::default() };
        let mut starts: Vec<usize> = Vec::new();
        for block in &function.blocks {
            push(&mut layout, padding(), labels.next().expect("they never end")?)?;
            starts.push(layout.insts.len());
            for (inst, end) in block.insts.iter().zip(&mut labels) {
                push(&mut layout, inst.clone(), end?)?;
            }
        }
        push(&mut layout, padding(), start + size)?;
        layout.blocks = blocks(function, &starts, layout.insts.len());
        Ok(layout)
    }
}

/// Padding belongs to the block that falls into it. A block without even that is one with the next,
/// since they have one address.
fn blocks(function: &MachineFunction, starts: &[usize], count: usize) -> Vec<Block> {
    let ends = starts.iter().skip(1).copied().chain([count]);
    let (mut blocks, mut numbers): (Vec<Block>, Vec<usize>) = Default::default();
    for ((block, &start), end) in function.blocks.iter().zip(starts).zip(ends) {
        numbers.push(blocks.len());
        if start < end {
            let successors = block.successors.iter().map(|&next| next as usize).collect();
            blocks.push(Block { insts: start..end, successors });
        }
    }
    // An empty block that leads nowhere stands for `unreachable`, so an edge to it is never taken.
    let is_dead_end = |old: usize| {
        let end = starts.get(old + 1).copied().unwrap_or(count);
        starts[old] == end && function.blocks[old].successors.is_empty()
    };
    let total = blocks.len();
    for block in &mut blocks {
        block.successors.retain(|&old| !is_dead_end(old) && numbers[old] < total);
        block.successors.iter_mut().for_each(|next| *next = numbers[*next]);
    }
    blocks
}
