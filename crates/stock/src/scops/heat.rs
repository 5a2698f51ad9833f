//! Heat maps of an array's reads and writes, as inline SVG.

use std::fmt::Write;

use anyhow::{Context, Result};

use passwright_polyhedral::{Array, BigInt, Count, Map};

const MAX_CELLS_PER_SIDE: i128 = 48;
const MAX_CELLS_IN_STRIP: i128 = 128;

/// The indices along one side of the picture.
#[derive(Clone, Copy)]
struct Axis {
    first: i128,
    last: i128,
    /// How many indices a cell holds.
    step: i128,
}

impl Axis {
    fn new(array: &Array, dim: usize, most_cells: i128) -> Result<Self> {
        let (least, most) = array.touched.bounds(dim)?.context("the array has no bounds")?;
        let last = array.shape[dim].map_or(most, |extent| most.max(i128::from(extent) - 1));
        let first = least.min(0);
        Ok(Self { first, last, step: (last - first) / most_cells + 1 })
    }

    fn cells(self) -> i128 {
        (self.last - self.first) / self.step + 1
    }

    fn cell_of(self, index: &str) -> String {
        format!("floor(({index} - ({}))/{})", self.first, self.step)
    }

    fn label(self, cell: i128) -> String {
        let from = self.first + cell * self.step;
        let to = self.last.min(from + self.step - 1);
        if from == to { format!("[{from}]") } else { format!("[{from}…{to}]") }
    }
}

/// Shows the last two dimensions, summed over the others.
pub struct Grid {
    rows: Option<Axis>,
    columns: Axis,
    leading: usize,
    cell_of: Map,
}

impl Grid {
    pub fn new(array: &Array) -> Result<Self> {
        let dims = array.shape.len();
        let rows =
            dims.checked_sub(2).map(|dim| Axis::new(array, dim, MAX_CELLS_PER_SIDE)).transpose()?;
        let most = if rows.is_some() { MAX_CELLS_PER_SIDE } else { MAX_CELLS_IN_STRIP };
        let columns = Axis::new(array, dims - 1, most)?;
        let indices = Vec::from_iter((0..dims).map(|dim| format!("i{dim}")));
        let row = rows.map_or("0".into(), |rows| rows.cell_of(&indices[dims - 2]));
        let column = columns.cell_of(&indices[dims - 1]);
        let cell_of = format!("{{ [{}] -> [{row}, {column}] }}", indices.join(", ")).parse()?;
        Ok(Self { rows, columns, leading: dims.saturating_sub(2), cell_of })
    }

    /// Says what a cell stands for, unless it is one element.
    pub fn note(&self) -> String {
        let steps =
            Vec::from_iter(self.rows.iter().chain([&self.columns]).map(|it| it.step.to_string()));
        let over = if self.leading > 0 { ", over all leading indices" } else { "" };
        match steps.iter().all(|step| step == "1") && self.leading == 0 {
            true => String::new(),
            false => format!("A cell sums {} elements{over}.", steps.join(" × ")),
        }
    }

    /// A figure whose colour comes from the style of the class `title`.
    pub fn figure(&self, title: &str, per_element: &Count) -> Result<String> {
        let per_cell = per_element.through(&self.cell_of)?;
        let (height, width) = (self.rows.map_or(1, Axis::cells), self.columns.cells());
        let mut cells = Vec::new();
        for (row, column) in (0..height).flat_map(|row| (0..width).map(move |column| (row, column)))
        {
            let count = per_cell.at(&[row, column])?;
            cells.extend((count != BigInt::ZERO).then_some((row, column, count)));
        }
        let most = cells.iter().map(|cell| cell.2.clone()).max().unwrap_or_default();
        let pixels = if self.rows.is_some() { (200 * height / width).clamp(28, 200) } else { 28 };
        let mut out = format!(
            "<figure class={title}><svg viewBox='0 0 {width} {height}' height={pixels} \
             preserveAspectRatio=none role=img aria-label='{title} of each element'>"
        );
        for (row, column, count) in cells {
            let percent: BigInt = &count * 85 / &most + 15;
            let element = "[*]".repeat(self.leading)
                + &self.rows.map_or(String::new(), |rows| rows.label(row))
                + &self.columns.label(column);
            write!(
                out,
                "<rect x={column} y={row} width=1 height=1 opacity={percent}%>\
                 <title>{element}: {count}</title></rect>"
            )?;
        }
        write!(out, "</svg><figcaption>{title}: 0 <i></i> {most}</figcaption></figure>")?;
        Ok(out)
    }
}
