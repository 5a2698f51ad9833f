// Generated from crates/polyhedral/cpp-shim/isl.h by `./x bindings`. Do not edit.

pub const ISL_ON_ERROR_CONTINUE: u32 = 1;
pub const isl_stat_error: isl_stat = -1;
pub const isl_stat_ok: isl_stat = 0;
pub type isl_stat = ::core::ffi::c_int;
pub const isl_bool_error: isl_bool = -1;
pub const isl_bool_false: isl_bool = 0;
pub const isl_bool_true: isl_bool = 1;
pub type isl_bool = ::core::ffi::c_int;
pub type isl_size = ::core::ffi::c_int;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct isl_ctx {
    _unused: [u8; 0],
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct isl_aff {
    _unused: [u8; 0],
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct isl_pw_aff {
    _unused: [u8; 0],
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct isl_space {
    _unused: [u8; 0],
}
pub const isl_dim_cst: isl_dim_type = 0;
pub const isl_dim_param: isl_dim_type = 1;
pub const isl_dim_in: isl_dim_type = 2;
pub const isl_dim_out: isl_dim_type = 3;
pub const isl_dim_set: isl_dim_type = 3;
pub const isl_dim_div: isl_dim_type = 4;
pub const isl_dim_all: isl_dim_type = 5;
pub type isl_dim_type = ::core::ffi::c_uint;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct isl_map {
    _unused: [u8; 0],
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct isl_basic_set {
    _unused: [u8; 0],
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct isl_basic_set_list {
    _unused: [u8; 0],
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct isl_set {
    _unused: [u8; 0],
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct isl_val {
    _unused: [u8; 0],
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct isl_point {
    _unused: [u8; 0],
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct isl_mat {
    _unused: [u8; 0],
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct isl_pw_qpolynomial {
    _unused: [u8; 0],
}
pub struct Isl {
    __library: ::libloading::Library,
    pub isl_ctx_alloc: unsafe extern "C" fn() -> *mut isl_ctx,
    pub isl_ctx_set_max_operations:
        unsafe extern "C" fn(ctx: *mut isl_ctx, max_operations: ::core::ffi::c_ulong),
    pub isl_ctx_reset_operations: unsafe extern "C" fn(ctx: *mut isl_ctx),
    pub isl_ctx_last_error_msg:
        unsafe extern "C" fn(ctx: *mut isl_ctx) -> *const ::core::ffi::c_char,
    pub isl_ctx_reset_error: unsafe extern "C" fn(ctx: *mut isl_ctx),
    pub isl_basic_set_list_free:
        unsafe extern "C" fn(list: *mut isl_basic_set_list) -> *mut isl_basic_set_list,
    pub isl_basic_set_list_size: unsafe extern "C" fn(list: *mut isl_basic_set_list) -> isl_size,
    pub isl_basic_set_list_get_at: unsafe extern "C" fn(
        list: *mut isl_basic_set_list,
        index: ::core::ffi::c_int,
    ) -> *mut isl_basic_set,
    pub isl_point_free: unsafe extern "C" fn(pnt: *mut isl_point) -> *mut isl_point,
    pub isl_point_get_coordinate_val: unsafe extern "C" fn(
        pnt: *mut isl_point,
        type_: isl_dim_type,
        pos: ::core::ffi::c_int,
    ) -> *mut isl_val,
    pub isl_aff_copy: unsafe extern "C" fn(aff: *mut isl_aff) -> *mut isl_aff,
    pub isl_aff_free: unsafe extern "C" fn(aff: *mut isl_aff) -> *mut isl_aff,
    pub isl_aff_get_constant_val: unsafe extern "C" fn(aff: *mut isl_aff) -> *mut isl_val,
    pub isl_aff_get_coefficient_val: unsafe extern "C" fn(
        aff: *mut isl_aff,
        type_: isl_dim_type,
        pos: ::core::ffi::c_int,
    ) -> *mut isl_val,
    pub isl_aff_get_denominator_val: unsafe extern "C" fn(aff: *mut isl_aff) -> *mut isl_val,
    pub isl_aff_scale_val: unsafe extern "C" fn(aff: *mut isl_aff, v: *mut isl_val) -> *mut isl_aff,
    pub isl_map_from_pw_aff: unsafe extern "C" fn(pwaff: *mut isl_pw_aff) -> *mut isl_map,
    pub isl_pw_aff_read_from_str: unsafe extern "C" fn(
        ctx: *mut isl_ctx,
        str_: *const ::core::ffi::c_char,
    ) -> *mut isl_pw_aff,
    pub isl_set_dim_min_val:
        unsafe extern "C" fn(set: *mut isl_set, pos: ::core::ffi::c_int) -> *mut isl_val,
    pub isl_set_dim_max_val:
        unsafe extern "C" fn(set: *mut isl_set, pos: ::core::ffi::c_int) -> *mut isl_val,
    pub isl_mat_alloc: unsafe extern "C" fn(
        ctx: *mut isl_ctx,
        n_row: ::core::ffi::c_uint,
        n_col: ::core::ffi::c_uint,
    ) -> *mut isl_mat,
    pub isl_mat_free: unsafe extern "C" fn(mat: *mut isl_mat) -> *mut isl_mat,
    pub isl_mat_rows: unsafe extern "C" fn(mat: *mut isl_mat) -> isl_size,
    pub isl_mat_cols: unsafe extern "C" fn(mat: *mut isl_mat) -> isl_size,
    pub isl_mat_get_element_val: unsafe extern "C" fn(
        mat: *mut isl_mat,
        row: ::core::ffi::c_int,
        col: ::core::ffi::c_int,
    ) -> *mut isl_val,
    pub isl_mat_set_element_si: unsafe extern "C" fn(
        mat: *mut isl_mat,
        row: ::core::ffi::c_int,
        col: ::core::ffi::c_int,
        v: ::core::ffi::c_int,
    ) -> *mut isl_mat,
    pub isl_mat_set_element_val: unsafe extern "C" fn(
        mat: *mut isl_mat,
        row: ::core::ffi::c_int,
        col: ::core::ffi::c_int,
        v: *mut isl_val,
    ) -> *mut isl_mat,
    pub isl_map_dim: unsafe extern "C" fn(map: *mut isl_map, type_: isl_dim_type) -> isl_size,
    pub isl_map_reset_tuple_id:
        unsafe extern "C" fn(map: *mut isl_map, type_: isl_dim_type) -> *mut isl_map,
    pub isl_map_read_from_str:
        unsafe extern "C" fn(ctx: *mut isl_ctx, str_: *const ::core::ffi::c_char) -> *mut isl_map,
    pub isl_map_to_str: unsafe extern "C" fn(map: *mut isl_map) -> *mut ::core::ffi::c_char,
    pub isl_map_sum: unsafe extern "C" fn(map1: *mut isl_map, map2: *mut isl_map) -> *mut isl_map,
    pub isl_map_lexmin: unsafe extern "C" fn(map: *mut isl_map) -> *mut isl_map,
    pub isl_map_lexmax: unsafe extern "C" fn(map: *mut isl_map) -> *mut isl_map,
    pub isl_map_free: unsafe extern "C" fn(map: *mut isl_map) -> *mut isl_map,
    pub isl_map_copy: unsafe extern "C" fn(map: *mut isl_map) -> *mut isl_map,
    pub isl_map_reverse: unsafe extern "C" fn(map: *mut isl_map) -> *mut isl_map,
    pub isl_map_union: unsafe extern "C" fn(map1: *mut isl_map, map2: *mut isl_map) -> *mut isl_map,
    pub isl_map_intersect_domain:
        unsafe extern "C" fn(map: *mut isl_map, set: *mut isl_set) -> *mut isl_map,
    pub isl_map_intersect_range:
        unsafe extern "C" fn(map: *mut isl_map, set: *mut isl_set) -> *mut isl_map,
    pub isl_map_apply_domain:
        unsafe extern "C" fn(map1: *mut isl_map, map2: *mut isl_map) -> *mut isl_map,
    pub isl_map_apply_range:
        unsafe extern "C" fn(map1: *mut isl_map, map2: *mut isl_map) -> *mut isl_map,
    pub isl_map_flat_range_product:
        unsafe extern "C" fn(map1: *mut isl_map, map2: *mut isl_map) -> *mut isl_map,
    pub isl_map_intersect:
        unsafe extern "C" fn(map1: *mut isl_map, map2: *mut isl_map) -> *mut isl_map,
    pub isl_map_subtract:
        unsafe extern "C" fn(map1: *mut isl_map, map2: *mut isl_map) -> *mut isl_map,
    pub isl_map_deltas: unsafe extern "C" fn(map: *mut isl_map) -> *mut isl_set,
    pub isl_map_move_dims: unsafe extern "C" fn(
        map: *mut isl_map,
        dst_type: isl_dim_type,
        dst_pos: ::core::ffi::c_uint,
        src_type: isl_dim_type,
        src_pos: ::core::ffi::c_uint,
        n: ::core::ffi::c_uint,
    ) -> *mut isl_map,
    pub isl_set_identity: unsafe extern "C" fn(set: *mut isl_set) -> *mut isl_map,
    pub isl_map_wrap: unsafe extern "C" fn(map: *mut isl_map) -> *mut isl_set,
    pub isl_set_flatten: unsafe extern "C" fn(set: *mut isl_set) -> *mut isl_set,
    pub isl_map_domain: unsafe extern "C" fn(bmap: *mut isl_map) -> *mut isl_set,
    pub isl_map_range: unsafe extern "C" fn(map: *mut isl_map) -> *mut isl_set,
    pub isl_map_from_domain: unsafe extern "C" fn(set: *mut isl_set) -> *mut isl_map,
    pub isl_map_is_empty: unsafe extern "C" fn(map: *mut isl_map) -> isl_bool,
    pub isl_map_is_subset: unsafe extern "C" fn(map1: *mut isl_map, map2: *mut isl_map) -> isl_bool,
    pub isl_map_is_equal: unsafe extern "C" fn(map1: *mut isl_map, map2: *mut isl_map) -> isl_bool,
    pub isl_map_is_single_valued: unsafe extern "C" fn(map: *mut isl_map) -> isl_bool,
    pub isl_map_is_injective: unsafe extern "C" fn(map: *mut isl_map) -> isl_bool,
    pub isl_map_involves_dims: unsafe extern "C" fn(
        map: *mut isl_map,
        type_: isl_dim_type,
        first: ::core::ffi::c_uint,
        n: ::core::ffi::c_uint,
    ) -> isl_bool,
    pub isl_map_gist:
        unsafe extern "C" fn(map: *mut isl_map, context: *mut isl_map) -> *mut isl_map,
    pub isl_map_coalesce: unsafe extern "C" fn(map: *mut isl_map) -> *mut isl_map,
    pub isl_map_align_params:
        unsafe extern "C" fn(map: *mut isl_map, model: *mut isl_space) -> *mut isl_map,
    pub isl_options_set_on_error:
        unsafe extern "C" fn(ctx: *mut isl_ctx, val: ::core::ffi::c_int) -> isl_stat,
    pub isl_pw_qpolynomial_free:
        unsafe extern "C" fn(pwqp: *mut isl_pw_qpolynomial) -> *mut isl_pw_qpolynomial,
    pub isl_pw_qpolynomial_add: unsafe extern "C" fn(
        pwqp1: *mut isl_pw_qpolynomial,
        pwqp2: *mut isl_pw_qpolynomial,
    ) -> *mut isl_pw_qpolynomial,
    pub isl_pw_qpolynomial_read_from_str: unsafe extern "C" fn(
        ctx: *mut isl_ctx,
        str_: *const ::core::ffi::c_char,
    ) -> *mut isl_pw_qpolynomial,
    pub isl_pw_qpolynomial_to_str:
        unsafe extern "C" fn(pwqp: *mut isl_pw_qpolynomial) -> *mut ::core::ffi::c_char,
    pub isl_basic_set_dim:
        unsafe extern "C" fn(bset: *mut isl_basic_set, type_: isl_dim_type) -> isl_size,
    pub isl_set_dim: unsafe extern "C" fn(set: *mut isl_set, type_: isl_dim_type) -> isl_size,
    pub isl_set_get_space: unsafe extern "C" fn(set: *mut isl_set) -> *mut isl_space,
    pub isl_basic_set_get_div:
        unsafe extern "C" fn(bset: *mut isl_basic_set, pos: ::core::ffi::c_int) -> *mut isl_aff,
    pub isl_set_get_dim_name: unsafe extern "C" fn(
        set: *mut isl_set,
        type_: isl_dim_type,
        pos: ::core::ffi::c_uint,
    ) -> *const ::core::ffi::c_char,
    pub isl_set_reset_tuple_id: unsafe extern "C" fn(set: *mut isl_set) -> *mut isl_set,
    pub isl_basic_set_free: unsafe extern "C" fn(bset: *mut isl_basic_set) -> *mut isl_basic_set,
    pub isl_basic_set_detect_equalities:
        unsafe extern "C" fn(bset: *mut isl_basic_set) -> *mut isl_basic_set,
    pub isl_basic_set_remove_redundancies:
        unsafe extern "C" fn(bset: *mut isl_basic_set) -> *mut isl_basic_set,
    pub isl_set_read_from_str:
        unsafe extern "C" fn(ctx: *mut isl_ctx, str_: *const ::core::ffi::c_char) -> *mut isl_set,
    pub isl_set_lexmin: unsafe extern "C" fn(set: *mut isl_set) -> *mut isl_set,
    pub isl_set_lexmax: unsafe extern "C" fn(set: *mut isl_set) -> *mut isl_set,
    pub isl_set_params: unsafe extern "C" fn(set: *mut isl_set) -> *mut isl_set,
    pub isl_set_from_params: unsafe extern "C" fn(set: *mut isl_set) -> *mut isl_set,
    pub isl_basic_set_is_empty: unsafe extern "C" fn(bset: *mut isl_basic_set) -> isl_bool,
    pub isl_set_copy: unsafe extern "C" fn(set: *mut isl_set) -> *mut isl_set,
    pub isl_set_free: unsafe extern "C" fn(set: *mut isl_set) -> *mut isl_set,
    pub isl_set_detect_equalities: unsafe extern "C" fn(set: *mut isl_set) -> *mut isl_set,
    pub isl_set_union: unsafe extern "C" fn(set1: *mut isl_set, set2: *mut isl_set) -> *mut isl_set,
    pub isl_set_intersect:
        unsafe extern "C" fn(set1: *mut isl_set, set2: *mut isl_set) -> *mut isl_set,
    pub isl_set_intersect_params:
        unsafe extern "C" fn(set: *mut isl_set, params: *mut isl_set) -> *mut isl_set,
    pub isl_set_subtract:
        unsafe extern "C" fn(set1: *mut isl_set, set2: *mut isl_set) -> *mut isl_set,
    pub isl_set_complement: unsafe extern "C" fn(set: *mut isl_set) -> *mut isl_set,
    pub isl_set_apply: unsafe extern "C" fn(set: *mut isl_set, map: *mut isl_map) -> *mut isl_set,
    pub isl_set_add_dims: unsafe extern "C" fn(
        set: *mut isl_set,
        type_: isl_dim_type,
        n: ::core::ffi::c_uint,
    ) -> *mut isl_set,
    pub isl_set_move_dims: unsafe extern "C" fn(
        set: *mut isl_set,
        dst_type: isl_dim_type,
        dst_pos: ::core::ffi::c_uint,
        src_type: isl_dim_type,
        src_pos: ::core::ffi::c_uint,
        n: ::core::ffi::c_uint,
    ) -> *mut isl_set,
    pub isl_set_project_out: unsafe extern "C" fn(
        set: *mut isl_set,
        type_: isl_dim_type,
        first: ::core::ffi::c_uint,
        n: ::core::ffi::c_uint,
    ) -> *mut isl_set,
    pub isl_set_involves_dims: unsafe extern "C" fn(
        set: *mut isl_set,
        type_: isl_dim_type,
        first: ::core::ffi::c_uint,
        n: ::core::ffi::c_uint,
    ) -> isl_bool,
    pub isl_set_is_params: unsafe extern "C" fn(set: *mut isl_set) -> isl_bool,
    pub isl_set_is_empty: unsafe extern "C" fn(set: *mut isl_set) -> isl_bool,
    pub isl_set_is_bounded: unsafe extern "C" fn(set: *mut isl_set) -> isl_bool,
    pub isl_set_is_subset: unsafe extern "C" fn(set1: *mut isl_set, set2: *mut isl_set) -> isl_bool,
    pub isl_set_is_equal: unsafe extern "C" fn(set1: *mut isl_set, set2: *mut isl_set) -> isl_bool,
    pub isl_set_make_disjoint: unsafe extern "C" fn(set: *mut isl_set) -> *mut isl_set,
    pub isl_set_compute_divs: unsafe extern "C" fn(set: *mut isl_set) -> *mut isl_set,
    pub isl_set_gist:
        unsafe extern "C" fn(set: *mut isl_set, context: *mut isl_set) -> *mut isl_set,
    pub isl_set_coalesce: unsafe extern "C" fn(set: *mut isl_set) -> *mut isl_set,
    pub isl_set_n_basic_set: unsafe extern "C" fn(set: *mut isl_set) -> isl_size,
    pub isl_set_get_basic_set_list:
        unsafe extern "C" fn(set: *mut isl_set) -> *mut isl_basic_set_list,
    pub isl_set_foreach_point: unsafe extern "C" fn(
        set: *mut isl_set,
        fn_: ::core::option::Option<
            unsafe extern "C" fn(pnt: *mut isl_point, user: *mut ::core::ffi::c_void) -> isl_stat,
        >,
        user: *mut ::core::ffi::c_void,
    ) -> isl_stat,
    pub isl_set_align_params:
        unsafe extern "C" fn(set: *mut isl_set, model: *mut isl_space) -> *mut isl_set,
    pub isl_set_drop_unused_params: unsafe extern "C" fn(set: *mut isl_set) -> *mut isl_set,
    pub isl_basic_set_equalities_matrix: unsafe extern "C" fn(
        bset: *mut isl_basic_set,
        c1: isl_dim_type,
        c2: isl_dim_type,
        c3: isl_dim_type,
        c4: isl_dim_type,
    ) -> *mut isl_mat,
    pub isl_basic_set_inequalities_matrix: unsafe extern "C" fn(
        bset: *mut isl_basic_set,
        c1: isl_dim_type,
        c2: isl_dim_type,
        c3: isl_dim_type,
        c4: isl_dim_type,
    ) -> *mut isl_mat,
    pub isl_basic_set_from_constraint_matrices: unsafe extern "C" fn(
        space: *mut isl_space,
        eq: *mut isl_mat,
        ineq: *mut isl_mat,
        c1: isl_dim_type,
        c2: isl_dim_type,
        c3: isl_dim_type,
        c4: isl_dim_type,
    ) -> *mut isl_basic_set,
    pub isl_set_to_str: unsafe extern "C" fn(set: *mut isl_set) -> *mut ::core::ffi::c_char,
    pub isl_space_set_alloc: unsafe extern "C" fn(
        ctx: *mut isl_ctx,
        nparam: ::core::ffi::c_uint,
        dim: ::core::ffi::c_uint,
    ) -> *mut isl_space,
    pub isl_val_free: unsafe extern "C" fn(v: *mut isl_val) -> *mut isl_val,
    pub isl_val_read_from_str:
        unsafe extern "C" fn(ctx: *mut isl_ctx, str_: *const ::core::ffi::c_char) -> *mut isl_val,
    pub isl_val_to_str: unsafe extern "C" fn(v: *mut isl_val) -> *mut ::core::ffi::c_char,
}
impl Isl {
    pub unsafe fn new<P>(path: P) -> Result<Self, ::libloading::Error>
    where
        P: AsRef<::std::ffi::OsStr>,
    {
        let library = ::libloading::Library::new(path)?;
        Self::from_library(library)
    }
    pub unsafe fn from_library<L>(library: L) -> Result<Self, ::libloading::Error>
    where
        L: Into<::libloading::Library>,
    {
        let __library = library.into();
        let isl_ctx_alloc = __library.get(b"isl_ctx_alloc\0").map(|sym| *sym)?;
        let isl_ctx_set_max_operations =
            __library.get(b"isl_ctx_set_max_operations\0").map(|sym| *sym)?;
        let isl_ctx_reset_operations =
            __library.get(b"isl_ctx_reset_operations\0").map(|sym| *sym)?;
        let isl_ctx_last_error_msg = __library.get(b"isl_ctx_last_error_msg\0").map(|sym| *sym)?;
        let isl_ctx_reset_error = __library.get(b"isl_ctx_reset_error\0").map(|sym| *sym)?;
        let isl_basic_set_list_free =
            __library.get(b"isl_basic_set_list_free\0").map(|sym| *sym)?;
        let isl_basic_set_list_size =
            __library.get(b"isl_basic_set_list_size\0").map(|sym| *sym)?;
        let isl_basic_set_list_get_at =
            __library.get(b"isl_basic_set_list_get_at\0").map(|sym| *sym)?;
        let isl_point_free = __library.get(b"isl_point_free\0").map(|sym| *sym)?;
        let isl_point_get_coordinate_val =
            __library.get(b"isl_point_get_coordinate_val\0").map(|sym| *sym)?;
        let isl_aff_copy = __library.get(b"isl_aff_copy\0").map(|sym| *sym)?;
        let isl_aff_free = __library.get(b"isl_aff_free\0").map(|sym| *sym)?;
        let isl_aff_get_constant_val =
            __library.get(b"isl_aff_get_constant_val\0").map(|sym| *sym)?;
        let isl_aff_get_coefficient_val =
            __library.get(b"isl_aff_get_coefficient_val\0").map(|sym| *sym)?;
        let isl_aff_get_denominator_val =
            __library.get(b"isl_aff_get_denominator_val\0").map(|sym| *sym)?;
        let isl_aff_scale_val = __library.get(b"isl_aff_scale_val\0").map(|sym| *sym)?;
        let isl_map_from_pw_aff = __library.get(b"isl_map_from_pw_aff\0").map(|sym| *sym)?;
        let isl_pw_aff_read_from_str =
            __library.get(b"isl_pw_aff_read_from_str\0").map(|sym| *sym)?;
        let isl_set_dim_min_val = __library.get(b"isl_set_dim_min_val\0").map(|sym| *sym)?;
        let isl_set_dim_max_val = __library.get(b"isl_set_dim_max_val\0").map(|sym| *sym)?;
        let isl_mat_alloc = __library.get(b"isl_mat_alloc\0").map(|sym| *sym)?;
        let isl_mat_free = __library.get(b"isl_mat_free\0").map(|sym| *sym)?;
        let isl_mat_rows = __library.get(b"isl_mat_rows\0").map(|sym| *sym)?;
        let isl_mat_cols = __library.get(b"isl_mat_cols\0").map(|sym| *sym)?;
        let isl_mat_get_element_val =
            __library.get(b"isl_mat_get_element_val\0").map(|sym| *sym)?;
        let isl_mat_set_element_si = __library.get(b"isl_mat_set_element_si\0").map(|sym| *sym)?;
        let isl_mat_set_element_val =
            __library.get(b"isl_mat_set_element_val\0").map(|sym| *sym)?;
        let isl_map_dim = __library.get(b"isl_map_dim\0").map(|sym| *sym)?;
        let isl_map_reset_tuple_id = __library.get(b"isl_map_reset_tuple_id\0").map(|sym| *sym)?;
        let isl_map_read_from_str = __library.get(b"isl_map_read_from_str\0").map(|sym| *sym)?;
        let isl_map_to_str = __library.get(b"isl_map_to_str\0").map(|sym| *sym)?;
        let isl_map_sum = __library.get(b"isl_map_sum\0").map(|sym| *sym)?;
        let isl_map_lexmin = __library.get(b"isl_map_lexmin\0").map(|sym| *sym)?;
        let isl_map_lexmax = __library.get(b"isl_map_lexmax\0").map(|sym| *sym)?;
        let isl_map_free = __library.get(b"isl_map_free\0").map(|sym| *sym)?;
        let isl_map_copy = __library.get(b"isl_map_copy\0").map(|sym| *sym)?;
        let isl_map_reverse = __library.get(b"isl_map_reverse\0").map(|sym| *sym)?;
        let isl_map_union = __library.get(b"isl_map_union\0").map(|sym| *sym)?;
        let isl_map_intersect_domain =
            __library.get(b"isl_map_intersect_domain\0").map(|sym| *sym)?;
        let isl_map_intersect_range =
            __library.get(b"isl_map_intersect_range\0").map(|sym| *sym)?;
        let isl_map_apply_domain = __library.get(b"isl_map_apply_domain\0").map(|sym| *sym)?;
        let isl_map_apply_range = __library.get(b"isl_map_apply_range\0").map(|sym| *sym)?;
        let isl_map_flat_range_product =
            __library.get(b"isl_map_flat_range_product\0").map(|sym| *sym)?;
        let isl_map_intersect = __library.get(b"isl_map_intersect\0").map(|sym| *sym)?;
        let isl_map_subtract = __library.get(b"isl_map_subtract\0").map(|sym| *sym)?;
        let isl_map_deltas = __library.get(b"isl_map_deltas\0").map(|sym| *sym)?;
        let isl_map_move_dims = __library.get(b"isl_map_move_dims\0").map(|sym| *sym)?;
        let isl_set_identity = __library.get(b"isl_set_identity\0").map(|sym| *sym)?;
        let isl_map_wrap = __library.get(b"isl_map_wrap\0").map(|sym| *sym)?;
        let isl_set_flatten = __library.get(b"isl_set_flatten\0").map(|sym| *sym)?;
        let isl_map_domain = __library.get(b"isl_map_domain\0").map(|sym| *sym)?;
        let isl_map_range = __library.get(b"isl_map_range\0").map(|sym| *sym)?;
        let isl_map_from_domain = __library.get(b"isl_map_from_domain\0").map(|sym| *sym)?;
        let isl_map_is_empty = __library.get(b"isl_map_is_empty\0").map(|sym| *sym)?;
        let isl_map_is_subset = __library.get(b"isl_map_is_subset\0").map(|sym| *sym)?;
        let isl_map_is_equal = __library.get(b"isl_map_is_equal\0").map(|sym| *sym)?;
        let isl_map_is_single_valued =
            __library.get(b"isl_map_is_single_valued\0").map(|sym| *sym)?;
        let isl_map_is_injective = __library.get(b"isl_map_is_injective\0").map(|sym| *sym)?;
        let isl_map_involves_dims = __library.get(b"isl_map_involves_dims\0").map(|sym| *sym)?;
        let isl_map_gist = __library.get(b"isl_map_gist\0").map(|sym| *sym)?;
        let isl_map_coalesce = __library.get(b"isl_map_coalesce\0").map(|sym| *sym)?;
        let isl_map_align_params = __library.get(b"isl_map_align_params\0").map(|sym| *sym)?;
        let isl_options_set_on_error =
            __library.get(b"isl_options_set_on_error\0").map(|sym| *sym)?;
        let isl_pw_qpolynomial_free =
            __library.get(b"isl_pw_qpolynomial_free\0").map(|sym| *sym)?;
        let isl_pw_qpolynomial_add = __library.get(b"isl_pw_qpolynomial_add\0").map(|sym| *sym)?;
        let isl_pw_qpolynomial_read_from_str =
            __library.get(b"isl_pw_qpolynomial_read_from_str\0").map(|sym| *sym)?;
        let isl_pw_qpolynomial_to_str =
            __library.get(b"isl_pw_qpolynomial_to_str\0").map(|sym| *sym)?;
        let isl_basic_set_dim = __library.get(b"isl_basic_set_dim\0").map(|sym| *sym)?;
        let isl_set_dim = __library.get(b"isl_set_dim\0").map(|sym| *sym)?;
        let isl_set_get_space = __library.get(b"isl_set_get_space\0").map(|sym| *sym)?;
        let isl_basic_set_get_div = __library.get(b"isl_basic_set_get_div\0").map(|sym| *sym)?;
        let isl_set_get_dim_name = __library.get(b"isl_set_get_dim_name\0").map(|sym| *sym)?;
        let isl_set_reset_tuple_id = __library.get(b"isl_set_reset_tuple_id\0").map(|sym| *sym)?;
        let isl_basic_set_free = __library.get(b"isl_basic_set_free\0").map(|sym| *sym)?;
        let isl_basic_set_detect_equalities =
            __library.get(b"isl_basic_set_detect_equalities\0").map(|sym| *sym)?;
        let isl_basic_set_remove_redundancies =
            __library.get(b"isl_basic_set_remove_redundancies\0").map(|sym| *sym)?;
        let isl_set_read_from_str = __library.get(b"isl_set_read_from_str\0").map(|sym| *sym)?;
        let isl_set_lexmin = __library.get(b"isl_set_lexmin\0").map(|sym| *sym)?;
        let isl_set_lexmax = __library.get(b"isl_set_lexmax\0").map(|sym| *sym)?;
        let isl_set_params = __library.get(b"isl_set_params\0").map(|sym| *sym)?;
        let isl_set_from_params = __library.get(b"isl_set_from_params\0").map(|sym| *sym)?;
        let isl_basic_set_is_empty = __library.get(b"isl_basic_set_is_empty\0").map(|sym| *sym)?;
        let isl_set_copy = __library.get(b"isl_set_copy\0").map(|sym| *sym)?;
        let isl_set_free = __library.get(b"isl_set_free\0").map(|sym| *sym)?;
        let isl_set_detect_equalities =
            __library.get(b"isl_set_detect_equalities\0").map(|sym| *sym)?;
        let isl_set_union = __library.get(b"isl_set_union\0").map(|sym| *sym)?;
        let isl_set_intersect = __library.get(b"isl_set_intersect\0").map(|sym| *sym)?;
        let isl_set_intersect_params =
            __library.get(b"isl_set_intersect_params\0").map(|sym| *sym)?;
        let isl_set_subtract = __library.get(b"isl_set_subtract\0").map(|sym| *sym)?;
        let isl_set_complement = __library.get(b"isl_set_complement\0").map(|sym| *sym)?;
        let isl_set_apply = __library.get(b"isl_set_apply\0").map(|sym| *sym)?;
        let isl_set_add_dims = __library.get(b"isl_set_add_dims\0").map(|sym| *sym)?;
        let isl_set_move_dims = __library.get(b"isl_set_move_dims\0").map(|sym| *sym)?;
        let isl_set_project_out = __library.get(b"isl_set_project_out\0").map(|sym| *sym)?;
        let isl_set_involves_dims = __library.get(b"isl_set_involves_dims\0").map(|sym| *sym)?;
        let isl_set_is_params = __library.get(b"isl_set_is_params\0").map(|sym| *sym)?;
        let isl_set_is_empty = __library.get(b"isl_set_is_empty\0").map(|sym| *sym)?;
        let isl_set_is_bounded = __library.get(b"isl_set_is_bounded\0").map(|sym| *sym)?;
        let isl_set_is_subset = __library.get(b"isl_set_is_subset\0").map(|sym| *sym)?;
        let isl_set_is_equal = __library.get(b"isl_set_is_equal\0").map(|sym| *sym)?;
        let isl_set_make_disjoint = __library.get(b"isl_set_make_disjoint\0").map(|sym| *sym)?;
        let isl_set_compute_divs = __library.get(b"isl_set_compute_divs\0").map(|sym| *sym)?;
        let isl_set_gist = __library.get(b"isl_set_gist\0").map(|sym| *sym)?;
        let isl_set_coalesce = __library.get(b"isl_set_coalesce\0").map(|sym| *sym)?;
        let isl_set_n_basic_set = __library.get(b"isl_set_n_basic_set\0").map(|sym| *sym)?;
        let isl_set_get_basic_set_list =
            __library.get(b"isl_set_get_basic_set_list\0").map(|sym| *sym)?;
        let isl_set_foreach_point = __library.get(b"isl_set_foreach_point\0").map(|sym| *sym)?;
        let isl_set_align_params = __library.get(b"isl_set_align_params\0").map(|sym| *sym)?;
        let isl_set_drop_unused_params =
            __library.get(b"isl_set_drop_unused_params\0").map(|sym| *sym)?;
        let isl_basic_set_equalities_matrix =
            __library.get(b"isl_basic_set_equalities_matrix\0").map(|sym| *sym)?;
        let isl_basic_set_inequalities_matrix =
            __library.get(b"isl_basic_set_inequalities_matrix\0").map(|sym| *sym)?;
        let isl_basic_set_from_constraint_matrices =
            __library.get(b"isl_basic_set_from_constraint_matrices\0").map(|sym| *sym)?;
        let isl_set_to_str = __library.get(b"isl_set_to_str\0").map(|sym| *sym)?;
        let isl_space_set_alloc = __library.get(b"isl_space_set_alloc\0").map(|sym| *sym)?;
        let isl_val_free = __library.get(b"isl_val_free\0").map(|sym| *sym)?;
        let isl_val_read_from_str = __library.get(b"isl_val_read_from_str\0").map(|sym| *sym)?;
        let isl_val_to_str = __library.get(b"isl_val_to_str\0").map(|sym| *sym)?;
        Ok(Isl {
            __library,
            isl_ctx_alloc,
            isl_ctx_set_max_operations,
            isl_ctx_reset_operations,
            isl_ctx_last_error_msg,
            isl_ctx_reset_error,
            isl_basic_set_list_free,
            isl_basic_set_list_size,
            isl_basic_set_list_get_at,
            isl_point_free,
            isl_point_get_coordinate_val,
            isl_aff_copy,
            isl_aff_free,
            isl_aff_get_constant_val,
            isl_aff_get_coefficient_val,
            isl_aff_get_denominator_val,
            isl_aff_scale_val,
            isl_map_from_pw_aff,
            isl_pw_aff_read_from_str,
            isl_set_dim_min_val,
            isl_set_dim_max_val,
            isl_mat_alloc,
            isl_mat_free,
            isl_mat_rows,
            isl_mat_cols,
            isl_mat_get_element_val,
            isl_mat_set_element_si,
            isl_mat_set_element_val,
            isl_map_dim,
            isl_map_reset_tuple_id,
            isl_map_read_from_str,
            isl_map_to_str,
            isl_map_sum,
            isl_map_lexmin,
            isl_map_lexmax,
            isl_map_free,
            isl_map_copy,
            isl_map_reverse,
            isl_map_union,
            isl_map_intersect_domain,
            isl_map_intersect_range,
            isl_map_apply_domain,
            isl_map_apply_range,
            isl_map_flat_range_product,
            isl_map_intersect,
            isl_map_subtract,
            isl_map_deltas,
            isl_map_move_dims,
            isl_set_identity,
            isl_map_wrap,
            isl_set_flatten,
            isl_map_domain,
            isl_map_range,
            isl_map_from_domain,
            isl_map_is_empty,
            isl_map_is_subset,
            isl_map_is_equal,
            isl_map_is_single_valued,
            isl_map_is_injective,
            isl_map_involves_dims,
            isl_map_gist,
            isl_map_coalesce,
            isl_map_align_params,
            isl_options_set_on_error,
            isl_pw_qpolynomial_free,
            isl_pw_qpolynomial_add,
            isl_pw_qpolynomial_read_from_str,
            isl_pw_qpolynomial_to_str,
            isl_basic_set_dim,
            isl_set_dim,
            isl_set_get_space,
            isl_basic_set_get_div,
            isl_set_get_dim_name,
            isl_set_reset_tuple_id,
            isl_basic_set_free,
            isl_basic_set_detect_equalities,
            isl_basic_set_remove_redundancies,
            isl_set_read_from_str,
            isl_set_lexmin,
            isl_set_lexmax,
            isl_set_params,
            isl_set_from_params,
            isl_basic_set_is_empty,
            isl_set_copy,
            isl_set_free,
            isl_set_detect_equalities,
            isl_set_union,
            isl_set_intersect,
            isl_set_intersect_params,
            isl_set_subtract,
            isl_set_complement,
            isl_set_apply,
            isl_set_add_dims,
            isl_set_move_dims,
            isl_set_project_out,
            isl_set_involves_dims,
            isl_set_is_params,
            isl_set_is_empty,
            isl_set_is_bounded,
            isl_set_is_subset,
            isl_set_is_equal,
            isl_set_make_disjoint,
            isl_set_compute_divs,
            isl_set_gist,
            isl_set_coalesce,
            isl_set_n_basic_set,
            isl_set_get_basic_set_list,
            isl_set_foreach_point,
            isl_set_align_params,
            isl_set_drop_unused_params,
            isl_basic_set_equalities_matrix,
            isl_basic_set_inequalities_matrix,
            isl_basic_set_from_constraint_matrices,
            isl_set_to_str,
            isl_space_set_alloc,
            isl_val_free,
            isl_val_read_from_str,
            isl_val_to_str,
        })
    }
    pub unsafe fn isl_ctx_alloc(&self) -> *mut isl_ctx {
        (self.isl_ctx_alloc)()
    }
    pub unsafe fn isl_ctx_set_max_operations(
        &self,
        ctx: *mut isl_ctx,
        max_operations: ::core::ffi::c_ulong,
    ) {
        (self.isl_ctx_set_max_operations)(ctx, max_operations)
    }
    pub unsafe fn isl_ctx_reset_operations(&self, ctx: *mut isl_ctx) {
        (self.isl_ctx_reset_operations)(ctx)
    }
    pub unsafe fn isl_ctx_last_error_msg(&self, ctx: *mut isl_ctx) -> *const ::core::ffi::c_char {
        (self.isl_ctx_last_error_msg)(ctx)
    }
    pub unsafe fn isl_ctx_reset_error(&self, ctx: *mut isl_ctx) {
        (self.isl_ctx_reset_error)(ctx)
    }
    pub unsafe fn isl_basic_set_list_free(
        &self,
        list: *mut isl_basic_set_list,
    ) -> *mut isl_basic_set_list {
        (self.isl_basic_set_list_free)(list)
    }
    pub unsafe fn isl_basic_set_list_size(&self, list: *mut isl_basic_set_list) -> isl_size {
        (self.isl_basic_set_list_size)(list)
    }
    pub unsafe fn isl_basic_set_list_get_at(
        &self,
        list: *mut isl_basic_set_list,
        index: ::core::ffi::c_int,
    ) -> *mut isl_basic_set {
        (self.isl_basic_set_list_get_at)(list, index)
    }
    pub unsafe fn isl_point_free(&self, pnt: *mut isl_point) -> *mut isl_point {
        (self.isl_point_free)(pnt)
    }
    pub unsafe fn isl_point_get_coordinate_val(
        &self,
        pnt: *mut isl_point,
        type_: isl_dim_type,
        pos: ::core::ffi::c_int,
    ) -> *mut isl_val {
        (self.isl_point_get_coordinate_val)(pnt, type_, pos)
    }
    pub unsafe fn isl_aff_copy(&self, aff: *mut isl_aff) -> *mut isl_aff {
        (self.isl_aff_copy)(aff)
    }
    pub unsafe fn isl_aff_free(&self, aff: *mut isl_aff) -> *mut isl_aff {
        (self.isl_aff_free)(aff)
    }
    pub unsafe fn isl_aff_get_constant_val(&self, aff: *mut isl_aff) -> *mut isl_val {
        (self.isl_aff_get_constant_val)(aff)
    }
    pub unsafe fn isl_aff_get_coefficient_val(
        &self,
        aff: *mut isl_aff,
        type_: isl_dim_type,
        pos: ::core::ffi::c_int,
    ) -> *mut isl_val {
        (self.isl_aff_get_coefficient_val)(aff, type_, pos)
    }
    pub unsafe fn isl_aff_get_denominator_val(&self, aff: *mut isl_aff) -> *mut isl_val {
        (self.isl_aff_get_denominator_val)(aff)
    }
    pub unsafe fn isl_aff_scale_val(&self, aff: *mut isl_aff, v: *mut isl_val) -> *mut isl_aff {
        (self.isl_aff_scale_val)(aff, v)
    }
    pub unsafe fn isl_map_from_pw_aff(&self, pwaff: *mut isl_pw_aff) -> *mut isl_map {
        (self.isl_map_from_pw_aff)(pwaff)
    }
    pub unsafe fn isl_pw_aff_read_from_str(
        &self,
        ctx: *mut isl_ctx,
        str_: *const ::core::ffi::c_char,
    ) -> *mut isl_pw_aff {
        (self.isl_pw_aff_read_from_str)(ctx, str_)
    }
    pub unsafe fn isl_set_dim_min_val(
        &self,
        set: *mut isl_set,
        pos: ::core::ffi::c_int,
    ) -> *mut isl_val {
        (self.isl_set_dim_min_val)(set, pos)
    }
    pub unsafe fn isl_set_dim_max_val(
        &self,
        set: *mut isl_set,
        pos: ::core::ffi::c_int,
    ) -> *mut isl_val {
        (self.isl_set_dim_max_val)(set, pos)
    }
    pub unsafe fn isl_mat_alloc(
        &self,
        ctx: *mut isl_ctx,
        n_row: ::core::ffi::c_uint,
        n_col: ::core::ffi::c_uint,
    ) -> *mut isl_mat {
        (self.isl_mat_alloc)(ctx, n_row, n_col)
    }
    pub unsafe fn isl_mat_free(&self, mat: *mut isl_mat) -> *mut isl_mat {
        (self.isl_mat_free)(mat)
    }
    pub unsafe fn isl_mat_rows(&self, mat: *mut isl_mat) -> isl_size {
        (self.isl_mat_rows)(mat)
    }
    pub unsafe fn isl_mat_cols(&self, mat: *mut isl_mat) -> isl_size {
        (self.isl_mat_cols)(mat)
    }
    pub unsafe fn isl_mat_get_element_val(
        &self,
        mat: *mut isl_mat,
        row: ::core::ffi::c_int,
        col: ::core::ffi::c_int,
    ) -> *mut isl_val {
        (self.isl_mat_get_element_val)(mat, row, col)
    }
    pub unsafe fn isl_mat_set_element_si(
        &self,
        mat: *mut isl_mat,
        row: ::core::ffi::c_int,
        col: ::core::ffi::c_int,
        v: ::core::ffi::c_int,
    ) -> *mut isl_mat {
        (self.isl_mat_set_element_si)(mat, row, col, v)
    }
    pub unsafe fn isl_mat_set_element_val(
        &self,
        mat: *mut isl_mat,
        row: ::core::ffi::c_int,
        col: ::core::ffi::c_int,
        v: *mut isl_val,
    ) -> *mut isl_mat {
        (self.isl_mat_set_element_val)(mat, row, col, v)
    }
    pub unsafe fn isl_map_dim(&self, map: *mut isl_map, type_: isl_dim_type) -> isl_size {
        (self.isl_map_dim)(map, type_)
    }
    pub unsafe fn isl_map_reset_tuple_id(
        &self,
        map: *mut isl_map,
        type_: isl_dim_type,
    ) -> *mut isl_map {
        (self.isl_map_reset_tuple_id)(map, type_)
    }
    pub unsafe fn isl_map_read_from_str(
        &self,
        ctx: *mut isl_ctx,
        str_: *const ::core::ffi::c_char,
    ) -> *mut isl_map {
        (self.isl_map_read_from_str)(ctx, str_)
    }
    pub unsafe fn isl_map_to_str(&self, map: *mut isl_map) -> *mut ::core::ffi::c_char {
        (self.isl_map_to_str)(map)
    }
    pub unsafe fn isl_map_sum(&self, map1: *mut isl_map, map2: *mut isl_map) -> *mut isl_map {
        (self.isl_map_sum)(map1, map2)
    }
    pub unsafe fn isl_map_lexmin(&self, map: *mut isl_map) -> *mut isl_map {
        (self.isl_map_lexmin)(map)
    }
    pub unsafe fn isl_map_lexmax(&self, map: *mut isl_map) -> *mut isl_map {
        (self.isl_map_lexmax)(map)
    }
    pub unsafe fn isl_map_free(&self, map: *mut isl_map) -> *mut isl_map {
        (self.isl_map_free)(map)
    }
    pub unsafe fn isl_map_copy(&self, map: *mut isl_map) -> *mut isl_map {
        (self.isl_map_copy)(map)
    }
    pub unsafe fn isl_map_reverse(&self, map: *mut isl_map) -> *mut isl_map {
        (self.isl_map_reverse)(map)
    }
    pub unsafe fn isl_map_union(&self, map1: *mut isl_map, map2: *mut isl_map) -> *mut isl_map {
        (self.isl_map_union)(map1, map2)
    }
    pub unsafe fn isl_map_intersect_domain(
        &self,
        map: *mut isl_map,
        set: *mut isl_set,
    ) -> *mut isl_map {
        (self.isl_map_intersect_domain)(map, set)
    }
    pub unsafe fn isl_map_intersect_range(
        &self,
        map: *mut isl_map,
        set: *mut isl_set,
    ) -> *mut isl_map {
        (self.isl_map_intersect_range)(map, set)
    }
    pub unsafe fn isl_map_apply_domain(
        &self,
        map1: *mut isl_map,
        map2: *mut isl_map,
    ) -> *mut isl_map {
        (self.isl_map_apply_domain)(map1, map2)
    }
    pub unsafe fn isl_map_apply_range(
        &self,
        map1: *mut isl_map,
        map2: *mut isl_map,
    ) -> *mut isl_map {
        (self.isl_map_apply_range)(map1, map2)
    }
    pub unsafe fn isl_map_flat_range_product(
        &self,
        map1: *mut isl_map,
        map2: *mut isl_map,
    ) -> *mut isl_map {
        (self.isl_map_flat_range_product)(map1, map2)
    }
    pub unsafe fn isl_map_intersect(&self, map1: *mut isl_map, map2: *mut isl_map) -> *mut isl_map {
        (self.isl_map_intersect)(map1, map2)
    }
    pub unsafe fn isl_map_subtract(&self, map1: *mut isl_map, map2: *mut isl_map) -> *mut isl_map {
        (self.isl_map_subtract)(map1, map2)
    }
    pub unsafe fn isl_map_deltas(&self, map: *mut isl_map) -> *mut isl_set {
        (self.isl_map_deltas)(map)
    }
    pub unsafe fn isl_map_move_dims(
        &self,
        map: *mut isl_map,
        dst_type: isl_dim_type,
        dst_pos: ::core::ffi::c_uint,
        src_type: isl_dim_type,
        src_pos: ::core::ffi::c_uint,
        n: ::core::ffi::c_uint,
    ) -> *mut isl_map {
        (self.isl_map_move_dims)(map, dst_type, dst_pos, src_type, src_pos, n)
    }
    pub unsafe fn isl_set_identity(&self, set: *mut isl_set) -> *mut isl_map {
        (self.isl_set_identity)(set)
    }
    pub unsafe fn isl_map_wrap(&self, map: *mut isl_map) -> *mut isl_set {
        (self.isl_map_wrap)(map)
    }
    pub unsafe fn isl_set_flatten(&self, set: *mut isl_set) -> *mut isl_set {
        (self.isl_set_flatten)(set)
    }
    pub unsafe fn isl_map_domain(&self, bmap: *mut isl_map) -> *mut isl_set {
        (self.isl_map_domain)(bmap)
    }
    pub unsafe fn isl_map_range(&self, map: *mut isl_map) -> *mut isl_set {
        (self.isl_map_range)(map)
    }
    pub unsafe fn isl_map_from_domain(&self, set: *mut isl_set) -> *mut isl_map {
        (self.isl_map_from_domain)(set)
    }
    pub unsafe fn isl_map_is_empty(&self, map: *mut isl_map) -> isl_bool {
        (self.isl_map_is_empty)(map)
    }
    pub unsafe fn isl_map_is_subset(&self, map1: *mut isl_map, map2: *mut isl_map) -> isl_bool {
        (self.isl_map_is_subset)(map1, map2)
    }
    pub unsafe fn isl_map_is_equal(&self, map1: *mut isl_map, map2: *mut isl_map) -> isl_bool {
        (self.isl_map_is_equal)(map1, map2)
    }
    pub unsafe fn isl_map_is_single_valued(&self, map: *mut isl_map) -> isl_bool {
        (self.isl_map_is_single_valued)(map)
    }
    pub unsafe fn isl_map_is_injective(&self, map: *mut isl_map) -> isl_bool {
        (self.isl_map_is_injective)(map)
    }
    pub unsafe fn isl_map_involves_dims(
        &self,
        map: *mut isl_map,
        type_: isl_dim_type,
        first: ::core::ffi::c_uint,
        n: ::core::ffi::c_uint,
    ) -> isl_bool {
        (self.isl_map_involves_dims)(map, type_, first, n)
    }
    pub unsafe fn isl_map_gist(&self, map: *mut isl_map, context: *mut isl_map) -> *mut isl_map {
        (self.isl_map_gist)(map, context)
    }
    pub unsafe fn isl_map_coalesce(&self, map: *mut isl_map) -> *mut isl_map {
        (self.isl_map_coalesce)(map)
    }
    pub unsafe fn isl_map_align_params(
        &self,
        map: *mut isl_map,
        model: *mut isl_space,
    ) -> *mut isl_map {
        (self.isl_map_align_params)(map, model)
    }
    pub unsafe fn isl_options_set_on_error(
        &self,
        ctx: *mut isl_ctx,
        val: ::core::ffi::c_int,
    ) -> isl_stat {
        (self.isl_options_set_on_error)(ctx, val)
    }
    pub unsafe fn isl_pw_qpolynomial_free(
        &self,
        pwqp: *mut isl_pw_qpolynomial,
    ) -> *mut isl_pw_qpolynomial {
        (self.isl_pw_qpolynomial_free)(pwqp)
    }
    pub unsafe fn isl_pw_qpolynomial_add(
        &self,
        pwqp1: *mut isl_pw_qpolynomial,
        pwqp2: *mut isl_pw_qpolynomial,
    ) -> *mut isl_pw_qpolynomial {
        (self.isl_pw_qpolynomial_add)(pwqp1, pwqp2)
    }
    pub unsafe fn isl_pw_qpolynomial_read_from_str(
        &self,
        ctx: *mut isl_ctx,
        str_: *const ::core::ffi::c_char,
    ) -> *mut isl_pw_qpolynomial {
        (self.isl_pw_qpolynomial_read_from_str)(ctx, str_)
    }
    pub unsafe fn isl_pw_qpolynomial_to_str(
        &self,
        pwqp: *mut isl_pw_qpolynomial,
    ) -> *mut ::core::ffi::c_char {
        (self.isl_pw_qpolynomial_to_str)(pwqp)
    }
    pub unsafe fn isl_basic_set_dim(
        &self,
        bset: *mut isl_basic_set,
        type_: isl_dim_type,
    ) -> isl_size {
        (self.isl_basic_set_dim)(bset, type_)
    }
    pub unsafe fn isl_set_dim(&self, set: *mut isl_set, type_: isl_dim_type) -> isl_size {
        (self.isl_set_dim)(set, type_)
    }
    pub unsafe fn isl_set_get_space(&self, set: *mut isl_set) -> *mut isl_space {
        (self.isl_set_get_space)(set)
    }
    pub unsafe fn isl_basic_set_get_div(
        &self,
        bset: *mut isl_basic_set,
        pos: ::core::ffi::c_int,
    ) -> *mut isl_aff {
        (self.isl_basic_set_get_div)(bset, pos)
    }
    pub unsafe fn isl_set_get_dim_name(
        &self,
        set: *mut isl_set,
        type_: isl_dim_type,
        pos: ::core::ffi::c_uint,
    ) -> *const ::core::ffi::c_char {
        (self.isl_set_get_dim_name)(set, type_, pos)
    }
    pub unsafe fn isl_set_reset_tuple_id(&self, set: *mut isl_set) -> *mut isl_set {
        (self.isl_set_reset_tuple_id)(set)
    }
    pub unsafe fn isl_basic_set_free(&self, bset: *mut isl_basic_set) -> *mut isl_basic_set {
        (self.isl_basic_set_free)(bset)
    }
    pub unsafe fn isl_basic_set_detect_equalities(
        &self,
        bset: *mut isl_basic_set,
    ) -> *mut isl_basic_set {
        (self.isl_basic_set_detect_equalities)(bset)
    }
    pub unsafe fn isl_basic_set_remove_redundancies(
        &self,
        bset: *mut isl_basic_set,
    ) -> *mut isl_basic_set {
        (self.isl_basic_set_remove_redundancies)(bset)
    }
    pub unsafe fn isl_set_read_from_str(
        &self,
        ctx: *mut isl_ctx,
        str_: *const ::core::ffi::c_char,
    ) -> *mut isl_set {
        (self.isl_set_read_from_str)(ctx, str_)
    }
    pub unsafe fn isl_set_lexmin(&self, set: *mut isl_set) -> *mut isl_set {
        (self.isl_set_lexmin)(set)
    }
    pub unsafe fn isl_set_lexmax(&self, set: *mut isl_set) -> *mut isl_set {
        (self.isl_set_lexmax)(set)
    }
    pub unsafe fn isl_set_params(&self, set: *mut isl_set) -> *mut isl_set {
        (self.isl_set_params)(set)
    }
    pub unsafe fn isl_set_from_params(&self, set: *mut isl_set) -> *mut isl_set {
        (self.isl_set_from_params)(set)
    }
    pub unsafe fn isl_basic_set_is_empty(&self, bset: *mut isl_basic_set) -> isl_bool {
        (self.isl_basic_set_is_empty)(bset)
    }
    pub unsafe fn isl_set_copy(&self, set: *mut isl_set) -> *mut isl_set {
        (self.isl_set_copy)(set)
    }
    pub unsafe fn isl_set_free(&self, set: *mut isl_set) -> *mut isl_set {
        (self.isl_set_free)(set)
    }
    pub unsafe fn isl_set_detect_equalities(&self, set: *mut isl_set) -> *mut isl_set {
        (self.isl_set_detect_equalities)(set)
    }
    pub unsafe fn isl_set_union(&self, set1: *mut isl_set, set2: *mut isl_set) -> *mut isl_set {
        (self.isl_set_union)(set1, set2)
    }
    pub unsafe fn isl_set_intersect(&self, set1: *mut isl_set, set2: *mut isl_set) -> *mut isl_set {
        (self.isl_set_intersect)(set1, set2)
    }
    pub unsafe fn isl_set_intersect_params(
        &self,
        set: *mut isl_set,
        params: *mut isl_set,
    ) -> *mut isl_set {
        (self.isl_set_intersect_params)(set, params)
    }
    pub unsafe fn isl_set_subtract(&self, set1: *mut isl_set, set2: *mut isl_set) -> *mut isl_set {
        (self.isl_set_subtract)(set1, set2)
    }
    pub unsafe fn isl_set_complement(&self, set: *mut isl_set) -> *mut isl_set {
        (self.isl_set_complement)(set)
    }
    pub unsafe fn isl_set_apply(&self, set: *mut isl_set, map: *mut isl_map) -> *mut isl_set {
        (self.isl_set_apply)(set, map)
    }
    pub unsafe fn isl_set_add_dims(
        &self,
        set: *mut isl_set,
        type_: isl_dim_type,
        n: ::core::ffi::c_uint,
    ) -> *mut isl_set {
        (self.isl_set_add_dims)(set, type_, n)
    }
    pub unsafe fn isl_set_move_dims(
        &self,
        set: *mut isl_set,
        dst_type: isl_dim_type,
        dst_pos: ::core::ffi::c_uint,
        src_type: isl_dim_type,
        src_pos: ::core::ffi::c_uint,
        n: ::core::ffi::c_uint,
    ) -> *mut isl_set {
        (self.isl_set_move_dims)(set, dst_type, dst_pos, src_type, src_pos, n)
    }
    pub unsafe fn isl_set_project_out(
        &self,
        set: *mut isl_set,
        type_: isl_dim_type,
        first: ::core::ffi::c_uint,
        n: ::core::ffi::c_uint,
    ) -> *mut isl_set {
        (self.isl_set_project_out)(set, type_, first, n)
    }
    pub unsafe fn isl_set_involves_dims(
        &self,
        set: *mut isl_set,
        type_: isl_dim_type,
        first: ::core::ffi::c_uint,
        n: ::core::ffi::c_uint,
    ) -> isl_bool {
        (self.isl_set_involves_dims)(set, type_, first, n)
    }
    pub unsafe fn isl_set_is_params(&self, set: *mut isl_set) -> isl_bool {
        (self.isl_set_is_params)(set)
    }
    pub unsafe fn isl_set_is_empty(&self, set: *mut isl_set) -> isl_bool {
        (self.isl_set_is_empty)(set)
    }
    pub unsafe fn isl_set_is_bounded(&self, set: *mut isl_set) -> isl_bool {
        (self.isl_set_is_bounded)(set)
    }
    pub unsafe fn isl_set_is_subset(&self, set1: *mut isl_set, set2: *mut isl_set) -> isl_bool {
        (self.isl_set_is_subset)(set1, set2)
    }
    pub unsafe fn isl_set_is_equal(&self, set1: *mut isl_set, set2: *mut isl_set) -> isl_bool {
        (self.isl_set_is_equal)(set1, set2)
    }
    pub unsafe fn isl_set_make_disjoint(&self, set: *mut isl_set) -> *mut isl_set {
        (self.isl_set_make_disjoint)(set)
    }
    pub unsafe fn isl_set_compute_divs(&self, set: *mut isl_set) -> *mut isl_set {
        (self.isl_set_compute_divs)(set)
    }
    pub unsafe fn isl_set_gist(&self, set: *mut isl_set, context: *mut isl_set) -> *mut isl_set {
        (self.isl_set_gist)(set, context)
    }
    pub unsafe fn isl_set_coalesce(&self, set: *mut isl_set) -> *mut isl_set {
        (self.isl_set_coalesce)(set)
    }
    pub unsafe fn isl_set_n_basic_set(&self, set: *mut isl_set) -> isl_size {
        (self.isl_set_n_basic_set)(set)
    }
    pub unsafe fn isl_set_get_basic_set_list(&self, set: *mut isl_set) -> *mut isl_basic_set_list {
        (self.isl_set_get_basic_set_list)(set)
    }
    pub unsafe fn isl_set_foreach_point(
        &self,
        set: *mut isl_set,
        fn_: ::core::option::Option<
            unsafe extern "C" fn(pnt: *mut isl_point, user: *mut ::core::ffi::c_void) -> isl_stat,
        >,
        user: *mut ::core::ffi::c_void,
    ) -> isl_stat {
        (self.isl_set_foreach_point)(set, fn_, user)
    }
    pub unsafe fn isl_set_align_params(
        &self,
        set: *mut isl_set,
        model: *mut isl_space,
    ) -> *mut isl_set {
        (self.isl_set_align_params)(set, model)
    }
    pub unsafe fn isl_set_drop_unused_params(&self, set: *mut isl_set) -> *mut isl_set {
        (self.isl_set_drop_unused_params)(set)
    }
    pub unsafe fn isl_basic_set_equalities_matrix(
        &self,
        bset: *mut isl_basic_set,
        c1: isl_dim_type,
        c2: isl_dim_type,
        c3: isl_dim_type,
        c4: isl_dim_type,
    ) -> *mut isl_mat {
        (self.isl_basic_set_equalities_matrix)(bset, c1, c2, c3, c4)
    }
    pub unsafe fn isl_basic_set_inequalities_matrix(
        &self,
        bset: *mut isl_basic_set,
        c1: isl_dim_type,
        c2: isl_dim_type,
        c3: isl_dim_type,
        c4: isl_dim_type,
    ) -> *mut isl_mat {
        (self.isl_basic_set_inequalities_matrix)(bset, c1, c2, c3, c4)
    }
    pub unsafe fn isl_basic_set_from_constraint_matrices(
        &self,
        space: *mut isl_space,
        eq: *mut isl_mat,
        ineq: *mut isl_mat,
        c1: isl_dim_type,
        c2: isl_dim_type,
        c3: isl_dim_type,
        c4: isl_dim_type,
    ) -> *mut isl_basic_set {
        (self.isl_basic_set_from_constraint_matrices)(space, eq, ineq, c1, c2, c3, c4)
    }
    pub unsafe fn isl_set_to_str(&self, set: *mut isl_set) -> *mut ::core::ffi::c_char {
        (self.isl_set_to_str)(set)
    }
    pub unsafe fn isl_space_set_alloc(
        &self,
        ctx: *mut isl_ctx,
        nparam: ::core::ffi::c_uint,
        dim: ::core::ffi::c_uint,
    ) -> *mut isl_space {
        (self.isl_space_set_alloc)(ctx, nparam, dim)
    }
    pub unsafe fn isl_val_free(&self, v: *mut isl_val) -> *mut isl_val {
        (self.isl_val_free)(v)
    }
    pub unsafe fn isl_val_read_from_str(
        &self,
        ctx: *mut isl_ctx,
        str_: *const ::core::ffi::c_char,
    ) -> *mut isl_val {
        (self.isl_val_read_from_str)(ctx, str_)
    }
    pub unsafe fn isl_val_to_str(&self, v: *mut isl_val) -> *mut ::core::ffi::c_char {
        (self.isl_val_to_str)(v)
    }
}
