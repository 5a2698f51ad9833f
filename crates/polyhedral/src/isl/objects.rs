//! isl's sets and maps.

use std::{
    ffi::{CString, c_void},
    fmt,
    rc::Rc,
    str::FromStr,
};

use super::sys::{self, IN, Isl, OUT, Owned, PARAM};
use crate::{
    error::{Error, Result},
    ffi::isl::{isl_ctx, isl_map, isl_point, isl_set},
};

/// How deeply brackets may nest in text, since isl's parser recurses.
const MAX_NESTING: usize = 200;

pub(super) fn c_text(text: &str) -> Result<CString> {
    let mut depth = 0usize;
    for byte in text.bytes() {
        match byte {
            b'(' | b'[' => depth += 1,
            b')' | b']' => depth = depth.saturating_sub(1),
            _ => {}
        }
        if depth > MAX_NESTING {
            return Err(Error::Isl(format!("brackets nest more than {MAX_NESTING} deep")));
        }
    }
    CString::new(text).map_err(|_| Error::Isl("the text contains a NUL".into()))
}

fn index(position: usize) -> Result<u32> {
    i32::try_from(position).map(|p| p as u32).map_err(|_| Error::Isl("index out of bounds".into()))
}

macro_rules! object {
    ($(#[$doc:meta])* $type:ident($raw:ident): $read:ident $print:ident $copy:ident $free:ident) => {
        $(#[$doc])*
        #[derive(Clone)]
        pub struct $type(Rc<Owned<$raw>>);

        impl $type {
            /// # Safety
            /// `make` returns null, or a new reference to an object of this type.
            unsafe fn make(make: impl FnOnce(&'static Isl, *mut isl_ctx) -> *mut $raw) -> Result<Self> {
                let (isl, context) = sys::start()?;
                // SAFETY: the caller promises the type.
                unsafe { Owned::new(isl, make(isl, context), isl.$free) }.map(|o| Self(Rc::new(o)))
            }

            /// A new reference, for a function that consumes its argument.
            pub(super) fn give(&self, isl: &Isl) -> *mut $raw {
                // SAFETY: the object is alive.
                unsafe { (isl.$copy)(self.0.raw()) }
            }
        }

        impl $type {
            /// The same points in as few pieces as isl can find.
            pub fn coalesce(&self) -> Result<Self> {
                // isl turns `{ [i] : 0 <= i <= 1 or (0 <= i <= 6 and i mod 2 = 0) }` into `0 <= i <= 7`.
                let fewer = self.coalesce_unchecked()?;
                Ok(if fewer.is_equal(self)? { fewer } else { self.clone() })
            }
        }

        impl FromStr for $type {
            type Err = Error;

            fn from_str(text: &str) -> Result<Self> {
                let bytes = c_text(text)?;
                // SAFETY: the parser borrows the text and returns a new object.
                let parsed = unsafe { Self::make(|isl, context| (isl.$read)(context, bytes.as_ptr())) };
                parsed.map_err(|error| match error {
                    Error::Isl(why) => Error::Isl(format!("{why} in `{text:.200}`")),
                    other => other,
                })
            }
        }

        impl fmt::Display for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let (isl, _) = sys::start().map_err(|_| fmt::Error)?;
                // SAFETY: printing borrows the object and returns a new string.
                let text = unsafe { sys::take_text(isl, (isl.$print)(self.0.raw())) };
                f.pad(&text.map_err(|_| fmt::Error)?)
            }
        }

        impl fmt::Debug for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(self, f)
            }
        }

        impl serde::Serialize for $type {
            fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
                to.collect_str(self)
            }
        }
    };
}

object! {
    /// A set of integer tuples, parsed from and printed as isl text: `[n] -> { [i] : 0 <= i < n }`.
    ///
    /// An operation fails if the spaces of its operands differ, or if it takes too much work.
    Set(isl_set): isl_set_read_from_str isl_set_to_str isl_set_copy isl_set_free
}

object! {
    /// A relation between integer tuples, parsed from and printed as isl text: `{ S[i] -> A[2i] }`.
    ///
    /// An operation fails if the spaces of its operands differ, or if it takes too much work.
    Map(isl_map): isl_map_read_from_str isl_map_to_str isl_map_copy isl_map_free
}

macro_rules! operations {
    ($($(#[$doc:meta])* $vis:vis fn $name:ident($($other:ident: $type:ty)?) -> $result:ident = $function:ident;)+) => {$(
        $(#[$doc])*
        $vis fn $name(&self $(, $other: &$type)?) -> Result<$result> {
            // SAFETY: the function consumes the references given to it and returns a new one.
            unsafe { $result::make(|isl, _| (isl.$function)(self.give(isl) $(, $other.give(isl))?)) }
        }
    )+};
}

macro_rules! predicates {
    ($($(#[$doc:meta])* fn $name:ident($($other:ident)?) = $function:ident;)+) => {$(
        $(#[$doc])*
        pub fn $name(&self $(, $other: &Self)?) -> Result<bool> {
            let (isl, _) = sys::start()?;
            // SAFETY: the function only borrows its arguments.
            let answer = unsafe { (isl.$function)(self.0.raw() $(, $other.0.raw())?) };
            Ok(sys::size(isl, answer)? != 0)
        }
    )+};
}

impl Set {
    operations! {
        /// The points of either set.
        pub fn union(other: Set) -> Set = isl_set_union;
        /// The points of both sets.
        pub fn intersect(other: Set) -> Set = isl_set_intersect;
        /// The points that are not in `other`.
        pub fn subtract(other: Set) -> Set = isl_set_subtract;
        /// The points of the same space that are not in this set.
        pub fn complement() -> Set = isl_set_complement;
        /// Restricts the parameters to `values`, such as `[n] -> { : n = 100 }`.
        pub fn intersect_params(values: Set) -> Set = isl_set_intersect_params;
        /// The values of the parameters for which the set has points.
        pub fn params() -> Set = isl_set_params;
        /// Drops the constraints that `context` implies.
        pub fn gist(context: Set) -> Set = isl_set_gist;
        /// The image under `map`.
        pub fn apply(map: Map) -> Set = isl_set_apply;
        fn coalesce_unchecked() -> Set = isl_set_coalesce;
        /// The lexicographically first point.
        pub fn lexmin() -> Set = isl_set_lexmin;
        /// The lexicographically last point.
        pub fn lexmax() -> Set = isl_set_lexmax;
        /// The same set without the parameters that it does not constrain.
        pub fn drop_unused_params() -> Set = isl_set_drop_unused_params;
        /// The map from each point to itself.
        pub fn identity() -> Map = isl_set_identity;
        /// The map from each point to the empty tuple.
        pub fn to_unit() -> Map = isl_map_from_domain;
    }

    predicates! {
        /// Whether there are no points, whatever the parameters.
        fn is_empty() = isl_set_is_empty;
        /// Whether both sets have the same points.
        fn is_equal(other) = isl_set_is_equal;
        /// Whether every point is in `other`.
        fn is_subset(other) = isl_set_is_subset;
    }

    /// The length of the tuples.
    pub fn dims(&self) -> usize {
        // SAFETY: the set is alive, so isl is loaded and the query cannot fail.
        sys::isl().map_or(0, |isl| unsafe { (isl.isl_set_dim)(self.0.raw(), OUT) } as usize)
    }

    /// A number that only this set and its clones have, for as long as one of them lives.
    pub(crate) fn identity_number(&self) -> usize {
        Rc::as_ptr(&self.0).addr()
    }

    /// The number of convex pieces.
    pub(crate) fn pieces(&self) -> usize {
        // SAFETY: the set is alive, so isl is loaded and the query cannot fail.
        sys::isl().map_or(0, |isl| unsafe { (isl.isl_set_n_basic_set)(self.0.raw()) } as usize)
    }

    /// The names of the parameters.
    pub fn parameters(&self) -> Result<Vec<String>> {
        let (isl, _) = sys::start()?;
        // SAFETY: the set is alive and owns the names, which are copied at once.
        unsafe {
            let count = sys::size(isl, (isl.isl_set_dim)(self.0.raw(), PARAM))?;
            let name = |at| {
                let name = (isl.isl_set_get_dim_name)(self.0.raw(), PARAM, at as u32).as_ref();
                let name = name.ok_or_else(|| sys::failure(isl))?;
                Ok(std::ffi::CStr::from_ptr(name).to_string_lossy().into_owned())
            };
            (0..count).map(name).collect()
        }
    }

    /// Removes `count` dimensions from `first` on, keeping each point that some value of them gives.
    pub fn project_out(&self, first: usize, count: usize) -> Result<Set> {
        let (first, count) = (index(first)?, index(count)?);
        // SAFETY: isl checks the range, consumes the reference and returns a new one.
        unsafe { Set::make(|isl, _| (isl.isl_set_project_out)(self.give(isl), OUT, first, count)) }
    }

    /// Appends `count` unconstrained dimensions.
    pub(crate) fn add_dims(&self, count: usize) -> Result<Set> {
        let count = index(count)?;
        // SAFETY: isl consumes the reference and returns a new one.
        unsafe { Set::make(|isl, _| (isl.isl_set_add_dims)(self.give(isl), OUT, count)) }
    }

    /// The least and greatest value of a dimension, if the set has points and is bounded in it.
    pub fn bounds(&self, dim: usize) -> Result<Option<(i128, i128)>> {
        if dim >= self.dims() {
            return Err(Error::Isl("index out of bounds".into()));
        }
        let (isl, _) = sys::start()?;
        // SAFETY: the position is in range; each call consumes a reference and returns a value.
        unsafe {
            let least =
                sys::take_integer(isl, (isl.isl_set_dim_min_val)(self.give(isl), dim as i32))?;
            let most =
                sys::take_integer(isl, (isl.isl_set_dim_max_val)(self.give(isl), dim as i32))?;
            Ok(least.zip(most))
        }
    }

    /// All points in lexicographic order. The set must be bounded and have no parameters.
    ///
    /// This takes time and memory for each point: [`Set::count`] tells how many there are.
    pub fn points(&self) -> Result<Vec<Vec<i128>>> {
        struct Found(usize, Vec<Vec<i128>>);
        unsafe extern "C" fn push(point: *mut isl_point, found: *mut c_void) -> i32 {
            // SAFETY: isl hands over the point, and `found` is the value below.
            unsafe {
                let (Found(dims, points), Ok((isl, _))) = (&mut *found.cast(), sys::start()) else {
                    return -1;
                };
                let value = |at| (isl.isl_point_get_coordinate_val)(point, OUT, at as i32);
                let read = |at| sys::take_integer(isl, value(at)).ok().flatten();
                let coordinates: Option<_> = (0..*dims).map(read).collect();
                (isl.isl_point_free)(point);
                coordinates.map(|it| points.push(it)).map_or(-1, |()| 0)
            }
        }
        if let Some(name) = self.parameters()?.pop() {
            return Err(Error::Unbound(name));
        }
        let (mut found, (isl, _)) = (Found(self.dims(), Vec::new()), sys::start()?);
        // SAFETY: both functions only borrow the set, and `found` outlives the scan.
        unsafe {
            if sys::size(isl, (isl.isl_set_is_bounded)(self.0.raw()))? == 0 {
                return Err(Error::Infinite);
            }
            sys::size(
                isl,
                (isl.isl_set_foreach_point)(self.0.raw(), Some(push), (&raw mut found).cast()),
            )?;
        }
        found.1.sort_unstable();
        Ok(found.1)
    }

    pub(crate) fn involves(&self, dim: usize) -> Result<bool> {
        let (isl, _) = sys::start()?;
        // SAFETY: isl checks the range and only borrows the set.
        let answer = unsafe { (isl.isl_set_involves_dims)(self.0.raw(), OUT, index(dim)?, 1) };
        Ok(sys::size(isl, answer)? != 0)
    }

    /// Turns the parameters of `model` into the leading dimensions of an unnamed tuple.
    pub(crate) fn params_to_dims(&self, model: &Set) -> Result<Set> {
        let count = index(model.parameters()?.len())?;
        // SAFETY: each step consumes the one before, and passes a failure on.
        unsafe {
            Set::make(|isl, _| {
                let space = (isl.isl_set_get_space)(model.0.raw());
                let mut set = self.give(isl);
                if (isl.isl_set_is_params)(set) == 1 {
                    set = (isl.isl_set_from_params)(set);
                }
                let set = (isl.isl_set_align_params)(set, space);
                (isl.isl_set_reset_tuple_id)((isl.isl_set_move_dims)(set, OUT, 0, PARAM, 0, count))
            })
        }
    }
}

impl Map {
    operations! {
        /// The pairs of either map.
        pub fn union(other: Map) -> Map = isl_map_union;
        /// The pairs of both maps.
        pub fn intersect(other: Map) -> Map = isl_map_intersect;
        /// The pairs that are not in `other`.
        pub fn subtract(other: Map) -> Map = isl_map_subtract;
        /// The pairs that start in `set`.
        pub fn intersect_domain(set: Set) -> Map = isl_map_intersect_domain;
        /// The pairs that end in `set`.
        pub fn intersect_range(set: Set) -> Map = isl_map_intersect_range;
        /// Drops the constraints that `context` implies.
        pub fn gist(context: Map) -> Map = isl_map_gist;
        /// This map, followed by `next`.
        pub fn apply_range(next: Map) -> Map = isl_map_apply_range;
        /// This map, with its inputs replaced by their images under `map`.
        pub fn apply_domain(map: Map) -> Map = isl_map_apply_domain;
        /// Maps each input to the sum of its outputs under the two maps.
        pub fn sum(other: Map) -> Map = isl_map_sum;
        /// Maps each input to its outputs under the two maps, joined into one tuple.
        pub fn flat_range_product(other: Map) -> Map = isl_map_flat_range_product;
        /// Swaps inputs and outputs.
        pub fn reverse() -> Map = isl_map_reverse;
        /// The inputs.
        pub fn domain() -> Set = isl_map_domain;
        /// The outputs.
        pub fn range() -> Set = isl_map_range;
        /// The differences of each output and its input.
        pub fn deltas() -> Set = isl_map_deltas;
        /// The pairs, as a set.
        pub fn wrap() -> Set = isl_map_wrap;
        fn coalesce_unchecked() -> Map = isl_map_coalesce;
        /// The lexicographically first output of each input.
        pub fn lexmin() -> Map = isl_map_lexmin;
        /// The lexicographically last output of each input.
        pub fn lexmax() -> Map = isl_map_lexmax;
    }

    predicates! {
        /// Whether there are no pairs, whatever the parameters.
        fn is_empty() = isl_map_is_empty;
        /// Whether both maps have the same pairs.
        fn is_equal(other) = isl_map_is_equal;
        /// Whether every pair is in `other`.
        fn is_subset(other) = isl_map_is_subset;
        /// Whether no input has two outputs.
        fn is_single_valued() = isl_map_is_single_valued;
        /// Whether no output has two inputs.
        fn is_injective() = isl_map_is_injective;
    }

    /// The lengths of the input and output tuples.
    pub fn dims(&self) -> (usize, usize) {
        // SAFETY: the map is alive, so isl is loaded and the query cannot fail.
        let dim =
            |kind| sys::isl().map_or(0, |isl| unsafe { (isl.isl_map_dim)(self.0.raw(), kind) });
        (dim(IN) as usize, dim(OUT) as usize)
    }

    /// Parses a piecewise affine function, and turns the parameters of `model` into its leading
    /// inputs.
    pub(crate) fn from_function(text: &str, model: &Set) -> Result<Map> {
        let (text, count) = (c_text(text)?, index(model.parameters()?.len())?);
        // SAFETY: each step consumes the one before, and passes a failure on.
        unsafe {
            Map::make(|isl, context| {
                let map = (isl.isl_map_from_pw_aff)((isl.isl_pw_aff_read_from_str)(
                    context,
                    text.as_ptr(),
                ));
                let map = (isl.isl_map_align_params)(map, (isl.isl_set_get_space)(model.0.raw()));
                (isl.isl_map_reset_tuple_id)(
                    (isl.isl_map_move_dims)(map, IN, 0, PARAM, 0, count),
                    IN,
                )
            })
        }
    }

    pub(crate) fn involves_input(&self, dim: usize) -> Result<bool> {
        let (isl, _) = sys::start()?;
        // SAFETY: isl checks the range and only borrows the map.
        let answer = unsafe { (isl.isl_map_involves_dims)(self.0.raw(), IN, index(dim)?, 1) };
        Ok(sys::size(isl, answer)? != 0)
    }
}
