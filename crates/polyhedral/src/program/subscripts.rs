//! Splits an affine offset into one subscript for each dimension, without isl.
//!
//! isl finds the same from the offset alone, but takes far longer, and kernels have thousands of
//! accesses that differ only in a constant.

use crate::{
    catalog::Layout,
    isl::{Map, variables},
};

/// The least and the greatest value of each coordinate.
pub type Sides = Vec<(i128, i128)>;

/// A constant plus a multiple of each coordinate of a point.
pub struct Affine {
    pub constant: i128,
    pub factors: Vec<i128>,
}

impl Affine {
    /// Reads a map with one output, if one such sum gives that everywhere.
    pub fn of(map: &Map) -> Option<Self> {
        let pairs = map
            .wrap()
            .ok()
            .filter(|it| it.pieces() == 1 && it.parameters().is_ok_and(|it| it.is_empty()))?;
        let [piece] = &pairs.disjoint_pieces().ok()?[..] else { return None };
        let output = pairs.dims();
        let is_small = |number: &i128| number.abs() < 1 << 48;
        let defines = |row: &&Vec<i128>| {
            row[output].abs() == 1
                && row[output + 1..].iter().all(|&it| it == 0)
                && row.iter().all(is_small)
        };
        let row = piece.equalities.iter().find(defines)?;
        let mut solved = row[..output].iter().map(|it| -it * row[output]);
        Some(Self { constant: solved.next()?, factors: solved.collect() })
    }

    /// The least and the greatest value within a box.
    pub fn range(&self, sides: &Sides) -> (i128, i128) {
        let (least, most) = range(&self.factors, sides);
        (self.constant + least, self.constant + most)
    }
}

fn range(factors: &[i128], sides: &Sides) -> (i128, i128) {
    let ends = factors.iter().zip(sides).map(|(by, (least, most))| [by * least, by * most]);
    ends.fold((0, 0), |(least, most), [a, b]| (least + a.min(b), most + a.max(b)))
}

/// The map from points to elements, if for all points within `sides` an access of `size` bytes stays
/// in one element, and no subscript leaves its row. The array starts at the offset `start`.
pub fn split(
    offset: &Affine,
    size: u64,
    sides: &Sides,
    layout: &Layout,
    start: i64,
) -> Option<Map> {
    let (each, bytes) = (i128::from(layout.element_bytes), offset.constant - i128::from(start));
    if bytes.rem_euclid(each) + i128::from(size) > each
        || offset.factors.iter().any(|it| it % each != 0)
    {
        return None;
    }
    let mut factors = vec![Vec::from_iter(offset.factors.iter().map(|it| it / each))];
    for extent in layout.inner.iter().rev().map(|&it| i128::from(it)) {
        let outer = factors[0].iter().map(|it| it / extent).collect();
        factors[0].iter_mut().for_each(|it| *it %= extent);
        factors.insert(0, outer);
    }
    let ranges = factors.iter().map(|it| range(it, sides)).collect();
    let constants = shift(&ranges, bytes.div_euclid(each), layout)?;
    let subscript = |(factors, constant): (&Vec<i128>, i128)| {
        let terms = factors.iter().zip(0..).map(|(by, at)| format!(" + ({by}) * i{at}"));
        format!("({constant}{})", String::from_iter(terms))
    };
    let subscripts = Vec::from_iter(factors.iter().zip(constants).map(subscript));
    format!("{{ [{}] -> [{}] }}", variables("i", 0..sides.len()), subscripts.join(", "))
        .parse()
        .ok()
}

/// What to add to each subscript to move a box of elements by so many places, if it then lies in its rows.
pub fn shift(sides: &Sides, mut places: i128, layout: &Layout) -> Option<Vec<i128>> {
    let mut by = vec![0; sides.len()];
    for ((by, (least, most)), &extent) in
        by[1..].iter_mut().zip(&sides[1..]).zip(&layout.inner).rev()
    {
        let extent = i128::from(extent);
        *by = Some((places + least).rem_euclid(extent) - least).filter(|by| most + by < extent)?;
        places = (places - *by) / extent;
    }
    by[0] = places;
    Some(by)
}
