//! The isl inside libLLVM. Functions are found at run time, since one unresolved symbol would keep
//! a plugin from loading where LLVM has no Polly.

use std::{
    ffi::{CStr, c_char, c_int, c_uint, c_ulong, c_void},
    ptr::NonNull,
    sync::OnceLock,
};

use crate::scop::{Error, Result};

/// Any isl object.
pub(super) type Raw = *mut c_void;
/// An `isl_dim_type`.
pub(super) type DimType = c_uint;

pub(super) const CONSTANT: DimType = 0;
pub(super) const PARAM: DimType = 1;
pub(super) const IN: DimType = 2;
pub(super) const OUT: DimType = 3;
pub(super) const DIV: DimType = 4;

const ON_ERROR_CONTINUE: c_int = 1;
/// Bounds the work of one operation, to about a second.
const MAX_OPERATIONS: c_ulong = 1_000_000;

macro_rules! functions {
    ($($($name:ident)+ : $arguments:tt -> $result:ty;)+) => {
        pub(super) struct Isl { $($(pub $name: functions!(@type $arguments $result),)+)+ }

        fn load() -> Option<Isl> {
            Some(Isl { $($($name: {
                let name = concat!("isl_", stringify!($name), "\0");
                // SAFETY: the name ends in a NUL.
                let address = unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr().cast()) };
                let address = NonNull::new(address)?;
                // SAFETY: the table gives each function the type that isl's headers give it.
                unsafe { std::mem::transmute::<NonNull<c_void>, functions!(@type $arguments $result)>(address) }
            },)+)+ })
        }
    };
    (@type ($($argument:ty),*) $result:ty) => { unsafe extern "C" fn($($argument),*) -> $result };
}

functions! {
    ctx_alloc: () -> Raw;
    options_set_on_error: (Raw, c_int) -> c_int;
    ctx_set_max_operations: (Raw, c_ulong) -> ();
    ctx_reset_operations ctx_reset_error: (Raw) -> ();
    ctx_last_error_msg: (Raw) -> *const c_char;
    set_read_from_str map_read_from_str val_read_from_str pw_aff_read_from_str
        pw_qpolynomial_read_from_str: (Raw, *const c_char) -> Raw;
    set_to_str map_to_str val_to_str pw_qpolynomial_to_str: (Raw) -> *mut c_char;
    set_copy set_free set_coalesce set_lexmin set_lexmax set_params set_complement set_identity
        set_compute_divs set_make_disjoint set_detect_equalities set_flatten set_reset_tuple_id
        set_get_basic_set_list set_get_space set_from_params set_drop_unused_params
        map_copy map_free map_coalesce map_lexmin map_lexmax map_domain map_range map_reverse
        map_wrap map_deltas map_from_pw_aff map_from_domain
        basic_set_free basic_set_list_free basic_set_detect_equalities
        basic_set_remove_redundancies mat_free point_free val_free aff_free aff_copy aff_get_denominator_val
        aff_get_constant_val pw_qpolynomial_free : (Raw) -> Raw;
    set_union set_intersect set_subtract set_gist set_apply set_intersect_params set_align_params
        map_union map_intersect map_subtract map_gist map_apply_range map_apply_domain map_sum
        map_intersect_domain map_intersect_range map_flat_range_product map_align_params
        aff_scale_val pw_qpolynomial_add: (Raw, Raw) -> Raw;
    set_n_basic_set set_is_bounded set_is_params set_is_empty map_is_empty map_is_single_valued map_is_injective basic_set_is_empty
        basic_set_list_size mat_rows mat_cols: (Raw) -> c_int;
    set_is_equal set_is_subset map_is_equal map_is_subset: (Raw, Raw) -> c_int;
    set_dim map_dim basic_set_dim: (Raw, DimType) -> c_int;
    set_get_dim_name: (Raw, DimType, c_uint) -> *const c_char;
    set_involves_dims map_involves_dims: (Raw, DimType, c_uint, c_uint) -> c_int;
    set_project_out: (Raw, DimType, c_uint, c_uint) -> Raw;
    set_add_dims: (Raw, DimType, c_uint) -> Raw;
    set_foreach_point: (Raw, unsafe extern "C" fn(Raw, Raw) -> c_int, Raw) -> c_int;
    map_reset_tuple_id: (Raw, DimType) -> Raw;
    set_move_dims map_move_dims: (Raw, DimType, c_uint, DimType, c_uint, c_uint) -> Raw;
    set_dim_min_val set_dim_max_val basic_set_list_get_at basic_set_get_div: (Raw, c_int) -> Raw;
    aff_get_coefficient_val point_get_coordinate_val: (Raw, DimType, c_int) -> Raw;
    space_set_alloc mat_alloc: (Raw, c_uint, c_uint) -> Raw;
    mat_get_element_val: (Raw, c_int, c_int) -> Raw;
    mat_set_element_si: (Raw, c_int, c_int, c_int) -> Raw;
    mat_set_element_val: (Raw, c_int, c_int, Raw) -> Raw;
    basic_set_equalities_matrix basic_set_inequalities_matrix:
        (Raw, DimType, DimType, DimType, DimType) -> Raw;
    basic_set_from_constraint_matrices: (Raw, Raw, Raw, DimType, DimType, DimType, DimType) -> Raw;
}

pub(super) fn isl() -> Result<&'static Isl> {
    static ISL: OnceLock<Option<Isl>> = OnceLock::new();
    ISL.get_or_init(load).as_ref().ok_or(Error::NoPolly)
}

/// This thread's context, with a fresh allowance of work. It is never freed, so no object can
/// outlive it.
pub(super) fn start() -> Result<(&'static Isl, Raw)> {
    let isl = isl()?;
    let context = context(isl);
    // SAFETY: the context is valid and belongs to this thread.
    unsafe {
        (isl.ctx_reset_operations)(context);
        (isl.ctx_reset_error)(context);
    }
    Ok((isl, context))
}

fn context(isl: &Isl) -> Raw {
    thread_local!(static CONTEXT: std::cell::OnceCell<Raw> = const { std::cell::OnceCell::new() });
    CONTEXT.with(|cell| {
        // SAFETY: the options are set on the context just made.
        *cell.get_or_init(|| unsafe {
            let context = (isl.ctx_alloc)();
            assert!(!context.is_null(), "out of memory");
            (isl.options_set_on_error)(context, ON_ERROR_CONTINUE);
            (isl.ctx_set_max_operations)(context, MAX_OPERATIONS);
            context
        })
    })
}

/// Why the operation since [`start`] failed.
pub(super) fn failure(isl: &Isl) -> Error {
    // SAFETY: the message is null or a static string.
    let message =
        unsafe { (isl.ctx_last_error_msg)(context(isl)).as_ref().map(|m| CStr::from_ptr(m)) };
    Error::Isl(message.map_or("invalid input".into(), |m| m.to_string_lossy().into_owned()))
}

/// Checks an `isl_size` or `isl_bool`.
pub(super) fn size(isl: &Isl, answer: c_int) -> Result<usize> {
    usize::try_from(answer).map_err(|_| failure(isl))
}

/// # Safety
/// `text` is null or a string that isl allocated for the caller.
pub(super) unsafe fn take_text(isl: &Isl, text: *mut c_char) -> Result<String> {
    if text.is_null() {
        return Err(failure(isl));
    }
    // SAFETY: the caller hands over the string.
    unsafe {
        let copy = CStr::from_ptr(text).to_string_lossy().into_owned();
        libc::free(text.cast());
        Ok(copy)
    }
}

/// One reference to an isl object, and the function that releases it.
pub(super) struct Owned {
    raw: NonNull<c_void>,
    free: unsafe extern "C" fn(Raw) -> Raw,
}

impl Owned {
    /// # Safety
    /// `raw` is null, or a reference that the caller owns and that `free` releases.
    pub unsafe fn new(isl: &Isl, raw: Raw, free: unsafe extern "C" fn(Raw) -> Raw) -> Result<Self> {
        NonNull::new(raw).map(|raw| Self { raw, free }).ok_or_else(|| failure(isl))
    }

    pub fn raw(&self) -> Raw {
        self.raw.as_ptr()
    }
}

impl Drop for Owned {
    fn drop(&mut self) {
        // SAFETY: `new` was promised that this releases our reference.
        unsafe { (self.free)(self.raw()) };
    }
}

/// Reads an `isl_val`, which is `None` unless it is an integer that fits.
///
/// # Safety
/// `value` is null or a value that the caller owns.
pub(super) unsafe fn take_integer(isl: &Isl, value: Raw) -> Result<Option<i128>> {
    // SAFETY: the caller hands over the value, and printing only borrows it.
    unsafe {
        let value = Owned::new(isl, value, isl.val_free)?;
        Ok(take_text(isl, (isl.val_to_str)(value.raw()))?.parse().ok())
    }
}
