//! Sets as rows of coefficients, which is how the counter reads them and has them simplified.

use super::{
    objects::{Set, c_text},
    sys::{self, CONSTANT, DIV, IN, Isl, OUT, Owned, PARAM},
};
use crate::{
    error::{Error, Result},
    ffi::isl::{isl_basic_set, isl_ctx, isl_mat, isl_val},
};

/// A constant, then one coefficient for each parameter, dimension and quotient.
pub type Row = Vec<i128>;

/// A convex piece of a set.
#[derive(Default)]
pub struct Polyhedron {
    /// Rows that are zero.
    pub equalities: Vec<Row>,
    /// Rows that are not negative.
    pub inequalities: Vec<Row>,
    /// Extra variables: each is a row divided by a number, rounded down.
    pub quotients: Vec<(Row, i128)>,
}

impl Set {
    /// Splits the set into pieces that share no point.
    pub(crate) fn disjoint_pieces(&self) -> Result<Vec<Polyhedron>> {
        let (isl, _) = sys::start()?;
        // SAFETY: each step consumes the one before and passes a failure on; the list is only
        // borrowed, and indexed in range.
        unsafe {
            let set = (isl.isl_set_detect_equalities)((isl.isl_set_flatten)(self.give(isl)));
            let set = (isl.isl_set_make_disjoint)((isl.isl_set_compute_divs)(set));
            let set = Owned::new(isl, set, isl.isl_set_free)?;
            let list = (isl.isl_set_get_basic_set_list)(set.raw());
            let list = Owned::new(isl, list, isl.isl_basic_set_list_free)?;
            let piece = |at| {
                let piece = (isl.isl_basic_set_list_get_at)(list.raw(), at as i32);
                Polyhedron::read(isl, &Owned::new(isl, piece, isl.isl_basic_set_free)?)
            };
            (0..sys::size(isl, (isl.isl_basic_set_list_size)(list.raw()))?).map(piece).collect()
        }
    }
}

impl Polyhedron {
    /// The same integer points of `dims` dimensions, with every implied equality stated and no
    /// redundant row, or `None` if there are none. Quotients are ignored.
    pub fn simplify(&self, dims: usize) -> Result<Option<Self>> {
        let (isl, context) = sys::start()?;
        // SAFETY: each step consumes the one before and passes a failure on; isl checks the
        // matrices against the space.
        unsafe {
            let set = (isl.isl_basic_set_from_constraint_matrices)(
                (isl.isl_space_set_alloc)(context, 0, dims as u32),
                write_matrix(isl, context, &self.equalities, dims + 1),
                write_matrix(isl, context, &self.inequalities, dims + 1),
                CONSTANT,
                PARAM,
                OUT,
                DIV,
            );
            let set =
                (isl.isl_basic_set_remove_redundancies)((isl.isl_basic_set_detect_equalities)(set));
            let set = Owned::new(isl, set, isl.isl_basic_set_free)?;
            if sys::size(isl, (isl.isl_basic_set_is_empty)(set.raw()))? != 0 {
                return Ok(None);
            }
            Self::read(isl, &set).map(Some)
        }
    }

    fn read(isl: &Isl, set: &Owned<isl_basic_set>) -> Result<Self> {
        let set = set.raw();
        // SAFETY: all of these borrow the set and return new objects, and indices are in range.
        unsafe {
            let dim = |kind| sys::size(isl, (isl.isl_basic_set_dim)(set, kind));
            let mut quotients = Vec::new();
            for at in 0..dim(DIV)? {
                let ratio =
                    Owned::new(isl, (isl.isl_basic_set_get_div)(set, at as i32), isl.isl_aff_free)?;
                let divisor = || (isl.isl_aff_get_denominator_val)(ratio.raw());
                let scaled = (isl.isl_aff_scale_val)((isl.isl_aff_copy)(ratio.raw()), divisor());
                let scaled = Owned::new(isl, scaled, isl.isl_aff_free)?;
                let mut row = vec![integer(isl, (isl.isl_aff_get_constant_val)(scaled.raw()))?];
                for (kind, count) in [(PARAM, dim(PARAM)?), (IN, dim(OUT)?), (DIV, dim(DIV)?)] {
                    for at in 0..count as i32 {
                        let coefficient = (isl.isl_aff_get_coefficient_val)(scaled.raw(), kind, at);
                        row.push(integer(isl, coefficient)?);
                    }
                }
                quotients.push((row, integer(isl, divisor())?));
            }
            let rows = |matrix: unsafe extern "C" fn(
                *mut isl_basic_set,
                u32,
                u32,
                u32,
                u32,
            ) -> *mut isl_mat| {
                read_matrix(isl, matrix(set, CONSTANT, PARAM, OUT, DIV))
            };
            Ok(Self {
                equalities: rows(isl.isl_basic_set_equalities_matrix)?,
                inequalities: rows(isl.isl_basic_set_inequalities_matrix)?,
                quotients,
            })
        }
    }
}

/// # Safety
/// `value` is null or a value that the caller owns.
unsafe fn integer(isl: &Isl, value: *mut isl_val) -> Result<i128> {
    // SAFETY: passed on from the caller.
    unsafe { sys::take_integer(isl, value) }?.ok_or(Error::TooComplex)
}

/// # Safety
/// `matrix` is null or a matrix that the caller owns.
unsafe fn read_matrix(isl: &Isl, matrix: *mut isl_mat) -> Result<Vec<Row>> {
    // SAFETY: the matrix is ours, and indices are in range.
    unsafe {
        let matrix = Owned::new(isl, matrix, isl.isl_mat_free)?;
        let columns = (isl.isl_mat_cols)(matrix.raw());
        let cell =
            |row, column| integer(isl, (isl.isl_mat_get_element_val)(matrix.raw(), row, column));
        let row = |row| (0..columns).map(|column| cell(row, column)).collect();
        (0..(isl.isl_mat_rows)(matrix.raw())).map(row).collect()
    }
}

/// # Safety
/// `context` is this thread's. The caller owns the result, which is null after a failure.
unsafe fn write_matrix(
    isl: &Isl,
    context: *mut isl_ctx,
    rows: &[Row],
    columns: usize,
) -> *mut isl_mat {
    // SAFETY: each step consumes the matrix before it and passes a failure on.
    unsafe {
        let mut matrix = (isl.isl_mat_alloc)(context, rows.len() as u32, columns as u32);
        for (r, row) in (0..).zip(rows) {
            for (c, &cell) in (0..).zip(&row[..columns]) {
                matrix = match i32::try_from(cell) {
                    Ok(small) => (isl.isl_mat_set_element_si)(matrix, r, c, small),
                    Err(_) => {
                        let text = format!("{cell}\0");
                        let large = (isl.isl_val_read_from_str)(context, text.as_ptr().cast());
                        (isl.isl_mat_set_element_val)(matrix, r, c, large)
                    }
                };
            }
        }
        matrix
    }
}

/// Adds piecewise quasi-polynomials in isl's notation into one whose pieces share no point.
pub fn add_quasi_polynomials(first: &str, others: &[String]) -> Result<String> {
    let first = c_text(first)?;
    let others: Vec<_> = others.iter().map(|text| c_text(text)).collect::<Result<_>>()?;
    let (isl, context) = sys::start()?;
    // SAFETY: each step consumes the one before and passes a failure on.
    unsafe {
        let mut sum = (isl.isl_pw_qpolynomial_read_from_str)(context, first.as_ptr());
        for text in &others {
            let next = (isl.isl_pw_qpolynomial_read_from_str)(context, text.as_ptr());
            sum = (isl.isl_pw_qpolynomial_add)(sum, next);
        }
        let sum = Owned::new(isl, sum, isl.isl_pw_qpolynomial_free)?;
        sys::take_text(isl, (isl.isl_pw_qpolynomial_to_str)(sum.raw()))
    }
}
