//! Heat maps of an array's reads and writes, as inline SVG.

use std::{collections::BTreeMap, fmt::Write};

use anyhow::{Context, Result};
use passwright_polyhedral::{Array, BigInt, Map};
use thousands::Separable;

use super::findings::{Shown, listed, tallies};

const MAX_CELLS_PER_SIDE: i128 = 48;
const MAX_CELLS_IN_STRIP: i128 = 128;
/// Up to this many elements, adding them up is quicker than summing their formulas.
const MAX_ENUMERATED: u32 = 50_000;
/// A picture without labels has this many shades.
const SHADES: u32 = 12;

/// The indices along one side of the picture.
#[derive(Clone, Copy)]
struct Axis {
    first: i128,
    last: i128,
    /// How many indices a cell holds.
    step: i128,
}

impl Axis {
    fn new((least, most): (i128, i128), extent: Option<u64>, most_cells: i128) -> Self {
        let last = extent.map_or(most, |extent| most.max(i128::from(extent) - 1));
        let first = least.min(0);
        Self { first, last, step: (last - first) / most_cells + 1 }
    }

    fn cells(self) -> i128 {
        (self.last - self.first) / self.step + 1
    }

    fn cell_of(self, index: i128) -> i128 {
        (index - self.first) / self.step
    }

    fn formula(self, dim: usize) -> String {
        format!("floor((i{dim} - ({}))/{})", self.first, self.step)
    }

    fn label(self, cell: i128) -> String {
        let from = self.first + cell * self.step;
        let to = self.last.min(from + self.step - 1);
        if from == to { format!("[{from}]") } else { format!("[{from}…{to}]") }
    }
}

/// The counts that are not zero, by row and column.
type Cells = BTreeMap<(i128, i128), BigInt>;

/// Shows the last two dimensions, summed over the others.
pub struct Grid {
    rows: Option<Axis>,
    columns: Axis,
    leading: usize,
    /// The reads and the writes.
    cells: [Cells; 2],
}

impl Grid {
    pub fn new(array: &Shown<'_>) -> Result<Self> {
        let is_large = |it: &&Array| {
            listed(it).is_none()
                && !array.element_count().is_ok_and(|count| count <= MAX_ENUMERATED.into())
        };
        let large = array.counted.filter(|_| array.measured.is_none()).filter(is_large);
        let elements = if large.is_some() { Vec::new() } else { array.elements()? };
        let axis = |dim: usize, most_cells: i128| -> Result<Axis> {
            let indices = || elements.iter().map(|(point, _)| point[dim]);
            let bounds = match large {
                Some(array) => array.touched.bounds(dim)?,
                None => indices().min().zip(indices().max()),
            };
            Ok(Axis::new(bounds.context("the array has no bounds")?, array.shape[dim], most_cells))
        };
        let dims = array.shape.len();
        let rows = dims.checked_sub(2).map(|dim| axis(dim, MAX_CELLS_PER_SIDE)).transpose()?;
        let columns =
            axis(dims - 1, if rows.is_some() { MAX_CELLS_PER_SIDE } else { MAX_CELLS_IN_STRIP })?;
        let mut grid =
            Self { rows, columns, leading: dims.saturating_sub(2), cells: Default::default() };
        for (point, counts) in elements {
            let cell = (
                rows.map_or(0, |rows| rows.cell_of(point[dims - 2])),
                columns.cell_of(point[dims - 1]),
            );
            for (cells, count) in grid.cells.iter_mut().zip(counts) {
                *cells.entry(cell).or_default() += count;
            }
        }
        large.map(|array| grid.sum_formulas(array)).transpose()?;
        grid.cells.iter_mut().for_each(|cells| cells.retain(|_, count| *count != BigInt::ZERO));
        Ok(grid)
    }

    fn sum_formulas(&mut self, array: &Array) -> Result<()> {
        let dims = array.shape.len();
        let indices = Vec::from_iter((0..dims).map(|dim| format!("i{dim}"))).join(", ");
        let row = self.rows.map_or("0".into(), |rows| rows.formula(dims - 2));
        let cell_of: Map =
            format!("{{ [{indices}] -> [{row}, {}] }}", self.columns.formula(dims - 1)).parse()?;
        for (cells, tally) in self.cells.iter_mut().zip(tallies(array)) {
            let per_cell = tally.per_element.through(&cell_of)?;
            for row in 0..self.rows.map_or(1, Axis::cells) {
                for column in 0..self.columns.cells() {
                    cells.insert((row, column), per_cell.at(&[row, column])?);
                }
            }
        }
        Ok(())
    }

    /// The number of cells that have a colour.
    pub fn size(&self) -> usize {
        self.cells.iter().map(Cells::len).sum()
    }

    /// Says what a cell stands for, unless it is one element.
    pub fn note(&self) -> String {
        let steps =
            self.rows.iter().chain([&self.columns]).map(|it| it.step.separate_with_commas());
        let steps = Vec::from_iter(steps);
        let over = if self.leading > 0 { ", over all leading indices" } else { "" };
        match steps.iter().all(|step| step == "1") && self.leading == 0 {
            true => String::new(),
            false => format!("A cell sums {} elements{over}.", steps.join(" × ")),
        }
    }

    /// The figures of the reads and the writes. With labels, each cell shows its count when the
    /// pointer rests on it, which costs the browser two nodes.
    pub fn figures(&self, has_labels: bool) -> Result<String> {
        let (height, width) = (self.rows.map_or(1, Axis::cells), self.columns.cells());
        let pixels = if self.rows.is_some() { (200 * height / width).clamp(28, 200) } else { 28 };
        let mut out = String::new();
        for (title, cells) in ["reads", "writes"].into_iter().zip(&self.cells) {
            write!(
                out,
                "<figure class={title}><svg viewBox='0 0 {width} {height}' height={pixels} \
                 preserveAspectRatio=none role=img aria-label='{title} of each element'>"
            )?;
            let most = cells.values().max().cloned().unwrap_or_default();
            out += &if has_labels { self.labelled(cells, &most) } else { shaded(cells, &most) };
            write!(
                out,
                "</svg><figcaption>{title}: 0 <i></i> {}</figcaption></figure>",
                most.separate_with_commas()
            )?;
        }
        Ok(out)
    }

    fn labelled(&self, cells: &Cells, most: &BigInt) -> String {
        let cell = |(&(row, column), count): (&(i128, i128), &BigInt)| {
            let percent: BigInt = count * 85 / most + 15;
            let element = "[*]".repeat(self.leading)
                + &self.rows.map_or(String::new(), |rows| rows.label(row))
                + &self.columns.label(column);
            format!(
                "<rect x={column} y={row} width=1 height=1 opacity={percent}%>\
                 <title>{element}: {}</title></rect>",
                count.separate_with_commas()
            )
        };
        cells.iter().map(cell).collect()
    }
}

/// One path for each shade.
fn shaded(cells: &Cells, most: &BigInt) -> String {
    let shades = Vec::from_iter(cells.iter().map(|(&cell, count)| (cell, count * SHADES / most)));
    let mut paths: BTreeMap<&BigInt, String> = BTreeMap::new();
    for run in shades.chunk_by(|a, b| a.1 == b.1 && (a.0.0, a.0.1 + 1) == b.0) {
        let (((row, column), shade), length) = (&run[0], run.len());
        *paths.entry(shade).or_default() += &format!("M{column} {row}h{length}v1H{column}");
    }
    let path = |(shade, steps): (&BigInt, String)| {
        format!("<path opacity={}% d='{steps}'/>", shade * 85 / SHADES + 15)
    };
    paths.into_iter().map(path).collect()
}
