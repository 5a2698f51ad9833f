// Generated from cpp-shim/shim.h by `./x bindings`. Do not edit.
use inkwell::llvm_sys::prelude::*;

#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct PwStr {
    pub data: *const ::core::ffi::c_char,
    pub size: usize,
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct PwTextSink {
    pub state: *mut ::core::ffi::c_void,
    pub write:
        ::core::option::Option<unsafe extern "C" fn(state: *mut ::core::ffi::c_void, piece: PwStr)>,
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct PwListSink {
    pub state: *mut ::core::ffi::c_void,
    pub push: ::core::option::Option<
        unsafe extern "C" fn(state: *mut ::core::ffi::c_void, item: *mut ::core::ffi::c_void),
    >,
}
pub const PW_VALUE_INST: PwValueKind = 0;
pub const PW_VALUE_ARGUMENT: PwValueKind = 1;
pub const PW_VALUE_BLOCK: PwValueKind = 2;
pub const PW_VALUE_FUNCTION: PwValueKind = 3;
pub const PW_VALUE_GLOBAL: PwValueKind = 4;
pub const PW_VALUE_ALIAS: PwValueKind = 5;
pub const PW_VALUE_IFUNC: PwValueKind = 6;
pub const PW_VALUE_CONSTANT: PwValueKind = 7;
pub const PW_VALUE_INLINE_ASM: PwValueKind = 8;
pub const PW_VALUE_METADATA: PwValueKind = 9;
pub const PW_VALUE_OTHER: PwValueKind = 10;
pub type PwValueKind = ::core::ffi::c_uint;
pub const PW_READS_MEMORY: PwProperty = 0;
pub const PW_WRITES_MEMORY: PwProperty = 1;
pub const PW_HAS_SIDE_EFFECTS: PwProperty = 2;
pub const PW_IS_TERMINATOR: PwProperty = 3;
pub const PW_IS_VOLATILE: PwProperty = 4;
pub const PW_IS_ATOMIC: PwProperty = 5;
pub const PW_IS_EH_PAD: PwProperty = 6;
pub const PW_IS_DEBUG_INTRINSIC: PwProperty = 7;
pub const PW_IS_MEMORY_INTRINSIC: PwProperty = 8;
pub const PW_IS_MUST_TAIL: PwProperty = 9;
pub const PW_IS_COMMUTATIVE: PwProperty = 10;
pub const PW_IS_SPECULATABLE: PwProperty = 11;
pub const PW_IS_TRIVIALLY_DEAD: PwProperty = 12;
pub const PW_IS_DUPLICABLE: PwProperty = 13;
pub const PW_ALWAYS_CONTINUES: PwProperty = 14;
pub type PwProperty = ::core::ffi::c_uint;
pub const PW_FLAG_NSW: PwFlag = 1;
pub const PW_FLAG_NUW: PwFlag = 2;
pub const PW_FLAG_EXACT: PwFlag = 4;
pub const PW_FLAG_INBOUNDS: PwFlag = 8;
pub const PW_FLAG_FAST: PwFlag = 16;
pub const PW_FLAG_VOLATILE: PwFlag = 32;
pub const PW_FLAG_TAIL: PwFlag = 64;
pub type PwFlag = ::core::ffi::c_uint;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct PwInt {
    pub words: [u64; 3usize],
    pub bits: u32,
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct PwLocation {
    pub file: PwStr,
    pub directory: PwStr,
    pub line: u32,
    pub column: u32,
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct PwValueIds {
    pub offset: usize,
    pub first_inst: u8,
    pub kinds: [u8; 256usize],
}
pub const PW_IN_ARRAY: PwContainer = 0;
pub const PW_IN_VECTOR: PwContainer = 1;
pub const PW_IN_STRUCT: PwContainer = 2;
pub type PwContainer = ::core::ffi::c_uint;
pub const PW_METADATA_STRING: PwMetadataKind = 0;
pub const PW_METADATA_CONSTANT: PwMetadataKind = 1;
pub const PW_METADATA_TUPLE: PwMetadataKind = 2;
pub const PW_METADATA_NODE: PwMetadataKind = 3;
pub const PW_METADATA_LOCAL: PwMetadataKind = 4;
pub type PwMetadataKind = ::core::ffi::c_uint;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct PwWeak {
    _unused: [u8; 0],
}
#[repr(C)]
pub struct PwOperation {
    pub opcode: PwStr,
    pub type_: LLVMTypeRef,
    pub attributes: *const ::core::ffi::c_void,
    pub calling_convention: u32,
    pub flags: u32,
    pub unknown_bits: u32,
}
#[repr(C)]
pub struct PwAttribute {
    pub index: u32,
    pub is_string: bool,
    pub name: PwStr,
    pub text: PwStr,
    pub number: u64,
    pub type_: LLVMTypeRef,
}
pub const PW_UNIT_MODULE: PwUnit = 0;
pub const PW_UNIT_CGSCC: PwUnit = 1;
pub const PW_UNIT_FUNCTION: PwUnit = 2;
pub const PW_UNIT_LOOP: PwUnit = 3;
pub type PwUnit = ::core::ffi::c_uint;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct PwLoop {
    _unused: [u8; 0],
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct PwPreserved {
    _unused: [u8; 0],
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct PwInvalidator {
    _unused: [u8; 0],
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct PwKey {
    _unused: [u8; 0],
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct PwManagers {
    pub module: *mut ::core::ffi::c_void,
    pub function: *mut ::core::ffi::c_void,
    pub loop_: *mut ::core::ffi::c_void,
    pub loop_results: *mut ::core::ffi::c_void,
}
pub const PW_SET_CFG: PwSet = 0;
pub const PW_SET_ALL_ON_MODULE: PwSet = 1;
pub const PW_SET_ALL_ON_CGSCC: PwSet = 2;
pub const PW_SET_ALL_ON_FUNCTION: PwSet = 3;
pub const PW_SET_ALL_ON_LOOP: PwSet = 4;
pub type PwSet = ::core::ffi::c_uint;
pub const PW_KEY_GLOBALS_AA: PwKnownKey = 0;
pub const PW_KEY_VERIFIER: PwKnownKey = 1;
pub const PW_KEY_MODULE_FUNCTION_PROXY: PwKnownKey = 2;
pub const PW_KEY_CGSCC_FUNCTION_PROXY: PwKnownKey = 3;
pub const PW_KEY_FUNCTION_LOOP_PROXY: PwKnownKey = 4;
pub type PwKnownKey = ::core::ffi::c_uint;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct PwAnalysis {
    pub key: *const PwKey,
    pub name: PwStr,
    pub state: *mut ::core::ffi::c_void,
    pub compute: ::core::option::Option<
        unsafe extern "C" fn(
            state: *mut ::core::ffi::c_void,
            managers: *const PwManagers,
            ir: *mut ::core::ffi::c_void,
        ) -> *mut ::core::ffi::c_void,
    >,
    pub invalidate: ::core::option::Option<
        unsafe extern "C" fn(
            result: *mut ::core::ffi::c_void,
            ir: *mut ::core::ffi::c_void,
            preserved: *const PwPreserved,
            others: *mut PwInvalidator,
        ) -> bool,
    >,
    pub drop_result: ::core::option::Option<unsafe extern "C" fn(result: *mut ::core::ffi::c_void)>,
    pub drop: ::core::option::Option<unsafe extern "C" fn(state: *mut ::core::ffi::c_void)>,
}
pub const PW_ANALYSIS_DOMINATOR_TREE: PwLlvmAnalysis = 0;
pub const PW_ANALYSIS_LOOP_INFO: PwLlvmAnalysis = 1;
pub const PW_ANALYSIS_MEMORY_SSA: PwLlvmAnalysis = 2;
pub const PW_ANALYSIS_ALIAS: PwLlvmAnalysis = 3;
pub const PW_ANALYSIS_SCALAR_EVOLUTION: PwLlvmAnalysis = 4;
pub const PW_ANALYSIS_POST_DOMINATOR_TREE: PwLlvmAnalysis = 5;
pub const PW_ANALYSIS_REGION_INFO: PwLlvmAnalysis = 6;
pub const PW_ANALYSIS_DEPENDENCE: PwLlvmAnalysis = 7;
pub const PW_ANALYSIS_BLOCK_FREQUENCY: PwLlvmAnalysis = 8;
pub const PW_ANALYSIS_BRANCH_PROBABILITY: PwLlvmAnalysis = 9;
pub const PW_ANALYSIS_LAZY_VALUE: PwLlvmAnalysis = 10;
pub const PW_ANALYSIS_ASSUMPTIONS: PwLlvmAnalysis = 11;
pub const PW_ANALYSIS_TARGET_LIBRARY: PwLlvmAnalysis = 12;
pub const PW_ANALYSIS_TARGET_TRANSFORM: PwLlvmAnalysis = 13;
pub const PW_ANALYSIS_CALL_GRAPH: PwLlvmAnalysis = 14;
pub type PwLlvmAnalysis = ::core::ffi::c_uint;
pub const PW_ANSWER_NO: PwAnswer = 0;
pub const PW_ANSWER_YES: PwAnswer = 1;
pub const PW_ANSWER_UNKNOWN: PwAnswer = 2;
pub type PwAnswer = ::core::ffi::c_uint;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct PwBits {
    pub low: u64,
    pub high: u64,
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct PwRange {
    pub lower: PwBits,
    pub upper: PwBits,
    pub bits: u32,
}
pub const PW_LOOP_BLOCKS: PwLoopBlocks = 0;
pub const PW_LOOP_LATCHES: PwLoopBlocks = 1;
pub const PW_LOOP_EXITING: PwLoopBlocks = 2;
pub const PW_LOOP_EXITS: PwLoopBlocks = 3;
pub type PwLoopBlocks = ::core::ffi::c_uint;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct PwRegion {
    _unused: [u8; 0],
}
#[repr(C)]
pub struct PwRegionNode {
    pub entry: LLVMBasicBlockRef,
    pub exit: LLVMBasicBlockRef,
    pub parent: *mut PwRegion,
}
#[repr(C)]
pub struct PwDebugNode {
    pub tag: u32,
    pub line: u32,
    pub argument: u32,
    pub name: PwStr,
    pub linkage_name: PwStr,
    pub file: PwStr,
    pub directory: PwStr,
    pub scope: LLVMMetadataRef,
    pub type_: LLVMMetadataRef,
    pub elements: LLVMMetadataRef,
    pub size_bits: u64,
    pub offset_bits: u64,
    pub count: i64,
    pub is_bit_field: bool,
    pub is_static: bool,
    pub is_virtual: bool,
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct PwKept {
    pub managers: *const PwManagers,
    pub dominators: bool,
    pub loops: bool,
    pub memory_ssa: bool,
}
#[repr(C)]
pub struct PwRecipe {
    pub opcode: u32,
    pub type_: LLVMTypeRef,
    pub operands: *const LLVMValueRef,
    pub operand_count: usize,
    pub indices: *const i32,
    pub index_count: usize,
    pub operation: PwStr,
    pub ordering: u32,
    pub alignment: u64,
}
pub const PW_ATTRIBUTE_ADD: PwAttributeAction = 0;
pub const PW_ATTRIBUTE_ADD_INT: PwAttributeAction = 1;
pub const PW_ATTRIBUTE_ADD_STRING: PwAttributeAction = 2;
pub const PW_ATTRIBUTE_REMOVE: PwAttributeAction = 3;
pub type PwAttributeAction = ::core::ffi::c_uint;
pub const PW_LIST_CTORS: PwSymbolList = 0;
pub const PW_LIST_DTORS: PwSymbolList = 1;
pub const PW_LIST_USED: PwSymbolList = 2;
pub type PwSymbolList = ::core::ffi::c_uint;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct PwPassBuilder {
    _unused: [u8; 0],
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct PwHost {
    _unused: [u8; 0],
}
pub const PW_POINT_START: PwPoint = 0;
pub const PW_POINT_EARLY_SIMPLIFICATION: PwPoint = 1;
pub const PW_POINT_PEEPHOLE: PwPoint = 2;
pub const PW_POINT_LATE_LOOP: PwPoint = 3;
pub const PW_POINT_LOOP_END: PwPoint = 4;
pub const PW_POINT_SCALAR_LATE: PwPoint = 5;
pub const PW_POINT_CGSCC_LATE: PwPoint = 6;
pub const PW_POINT_OPTIMIZER_EARLY: PwPoint = 7;
pub const PW_POINT_VECTORIZER_START: PwPoint = 8;
pub const PW_POINT_OPTIMIZER_LAST: PwPoint = 9;
pub const PW_POINT_LTO_EARLY: PwPoint = 10;
pub const PW_POINT_LTO_LAST: PwPoint = 11;
pub const PW_POINT_END: PwPoint = 12;
pub type PwPoint = ::core::ffi::c_uint;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct PwPassManager {
    pub unit: PwUnit,
    pub manager: *mut ::core::ffi::c_void,
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct PwPassEvent {
    pub pass: PwStr,
    pub unit: PwUnit,
    pub ir: *mut ::core::ffi::c_void,
    pub changed: bool,
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct PwHostCallbacks {
    pub state: *mut ::core::ffi::c_void,
    pub parse: ::core::option::Option<
        unsafe extern "C" fn(
            state: *mut ::core::ffi::c_void,
            element: PwStr,
            into: PwPassManager,
        ) -> bool,
    >,
    pub extend: ::core::option::Option<
        unsafe extern "C" fn(state: *mut ::core::ffi::c_void, point: PwPoint, into: PwPassManager),
    >,
    pub register_analyses:
        ::core::option::Option<unsafe extern "C" fn(state: *mut ::core::ffi::c_void, unit: PwUnit)>,
    pub before_pass: ::core::option::Option<
        unsafe extern "C" fn(state: *mut ::core::ffi::c_void, event: *const PwPassEvent),
    >,
    pub after_pass: ::core::option::Option<
        unsafe extern "C" fn(state: *mut ::core::ffi::c_void, event: *const PwPassEvent),
    >,
    pub drop: ::core::option::Option<unsafe extern "C" fn(state: *mut ::core::ffi::c_void)>,
}
#[repr(C)]
pub struct PwPassRun {
    pub managers: PwManagers,
    pub module: LLVMModuleRef,
    pub ir: *mut ::core::ffi::c_void,
    pub updater: *mut ::core::ffi::c_void,
    pub preserved: *mut PwPreserved,
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct PwPass {
    pub unit: PwUnit,
    pub name: PwStr,
    pub pipeline_text: PwStr,
    pub required: bool,
    pub state: *mut ::core::ffi::c_void,
    pub run: ::core::option::Option<
        unsafe extern "C" fn(state: *mut ::core::ffi::c_void, run: *const PwPassRun),
    >,
    pub drop: ::core::option::Option<unsafe extern "C" fn(state: *mut ::core::ffi::c_void)>,
}
pub const PW_REMARK_PASSED: PwRemark = 0;
pub const PW_REMARK_MISSED: PwRemark = 1;
pub const PW_REMARK_ANALYSIS: PwRemark = 2;
pub const PW_REMARK_WARNING: PwRemark = 3;
pub type PwRemark = ::core::ffi::c_uint;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct PwSession {
    _unused: [u8; 0],
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct PwWatch {
    _unused: [u8; 0],
}
pub const PW_DELETED: PwHappening = 0;
pub const PW_REPLACED: PwHappening = 1;
pub const PW_REPLACED_BY_CONSTANT: PwHappening = 2;
pub type PwHappening = ::core::ffi::c_uint;
#[repr(C)]
pub struct PwEvent {
    pub happening: PwHappening,
    pub number: u32,
    pub replacement: LLVMValueRef,
    pub replacement_now: LLVMValueRef,
}
pub const PW_TRAIT_VECTOR: PwTrait = 1;
pub const PW_TRAIT_SIDE_EFFECTS: PwTrait = 2;
pub const PW_TRAIT_TOUCHES_MEMORY: PwTrait = 4;
pub const PW_TRAIT_INTRINSIC: PwTrait = 8;
pub const PW_TRAIT_MARKER: PwTrait = 16;
pub type PwTrait = ::core::ffi::c_uint;
pub const PW_DIGEST_HAS_METADATA: PwDigestBit = 1;
pub const PW_DIGEST_IS_BLOCK: PwDigestBit = 2;
pub const PW_DIGEST_USES_LOCAL_SYMBOL: PwDigestBit = 4;
pub type PwDigestBit = ::core::ffi::c_uint;
#[repr(C)]
pub struct PwSeen {
    pub value: LLVMValueRef,
    pub digest: u64,
}
pub const PW_FOCUS_ALL: PwFocus = 0;
pub const PW_FOCUS_METADATA: PwFocus = 1;
pub const PW_FOCUS_CONTROL: PwFocus = 2;
pub type PwFocus = ::core::ffi::c_uint;
pub const PW_SIZE_PRECISE: PwSizeKind = 0;
pub const PW_SIZE_AT_MOST: PwSizeKind = 1;
pub const PW_SIZE_AFTER_POINTER: PwSizeKind = 2;
pub const PW_SIZE_AROUND_POINTER: PwSizeKind = 3;
pub type PwSizeKind = ::core::ffi::c_uint;
#[repr(C)]
pub struct PwMemoryLocation {
    pub pointer: LLVMValueRef,
    pub size_kind: PwSizeKind,
    pub size: u64,
    pub tbaa: LLVMMetadataRef,
    pub tbaa_struct: LLVMMetadataRef,
    pub scope: LLVMMetadataRef,
    pub noalias: LLVMMetadataRef,
}
pub const PW_ROLE_ONLY: PwLocationRole = 0;
pub const PW_ROLE_DESTINATION: PwLocationRole = 1;
pub const PW_ROLE_SOURCE: PwLocationRole = 2;
pub type PwLocationRole = ::core::ffi::c_uint;
pub const PW_ALIAS_NO: PwAlias = 0;
pub const PW_ALIAS_MAY: PwAlias = 1;
pub const PW_ALIAS_PARTIAL: PwAlias = 2;
pub const PW_ALIAS_MUST: PwAlias = 3;
pub type PwAlias = ::core::ffi::c_uint;
pub const PW_REF: PwModRef = 1;
pub const PW_MOD: PwModRef = 2;
pub type PwModRef = ::core::ffi::c_uint;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct PwBatch {
    _unused: [u8; 0],
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct PwAccess {
    _unused: [u8; 0],
}
pub const PW_ACCESS_NONE: PwAccessKind = 0;
pub const PW_ACCESS_ENTRY: PwAccessKind = 1;
pub const PW_ACCESS_USE: PwAccessKind = 2;
pub const PW_ACCESS_DEF: PwAccessKind = 3;
pub const PW_ACCESS_PHI: PwAccessKind = 4;
pub type PwAccessKind = ::core::ffi::c_uint;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct PwKnownAccess {
    pub access: *mut PwAccess,
    pub kind: PwAccessKind,
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct PwIgnoreList {
    _unused: [u8; 0],
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct PwStatistic {
    _unused: [u8; 0],
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct PwScev {
    _unused: [u8; 0],
}
pub const PW_SCEV_CONSTANT: PwScevKind = 0;
pub const PW_SCEV_VSCALE: PwScevKind = 1;
pub const PW_SCEV_TRUNCATE: PwScevKind = 2;
pub const PW_SCEV_ZERO_EXTEND: PwScevKind = 3;
pub const PW_SCEV_SIGN_EXTEND: PwScevKind = 4;
pub const PW_SCEV_PTR_TO_INT: PwScevKind = 5;
pub const PW_SCEV_ADD: PwScevKind = 6;
pub const PW_SCEV_MUL: PwScevKind = 7;
pub const PW_SCEV_UDIV: PwScevKind = 8;
pub const PW_SCEV_ADD_REC: PwScevKind = 9;
pub const PW_SCEV_UMAX: PwScevKind = 10;
pub const PW_SCEV_SMAX: PwScevKind = 11;
pub const PW_SCEV_UMIN: PwScevKind = 12;
pub const PW_SCEV_SMIN: PwScevKind = 13;
pub const PW_SCEV_SEQUENTIAL_UMIN: PwScevKind = 14;
pub const PW_SCEV_UNKNOWN: PwScevKind = 15;
pub const PW_SCEV_OTHER: PwScevKind = 16;
pub type PwScevKind = ::core::ffi::c_uint;
pub const PW_SCEV_NW: PwScevFlag = 1;
pub const PW_SCEV_NUW: PwScevFlag = 2;
pub const PW_SCEV_NSW: PwScevFlag = 4;
pub type PwScevFlag = ::core::ffi::c_uint;
pub const PW_COUNT_EXACT: PwCountKind = 0;
pub const PW_COUNT_CONSTANT_MAX: PwCountKind = 1;
pub const PW_COUNT_SYMBOLIC_MAX: PwCountKind = 2;
pub type PwCountKind = ::core::ffi::c_uint;
#[repr(C)]
pub struct PwScevNode {
    pub kind: PwScevKind,
    pub flags: u32,
    pub operand_count: usize,
    pub value: LLVMValueRef,
    pub loop_: *mut PwLoop,
}
pub const PW_DIRECTION_LESS: PwDirection = 1;
pub const PW_DIRECTION_EQUAL: PwDirection = 2;
pub const PW_DIRECTION_GREATER: PwDirection = 4;
pub type PwDirection = ::core::ffi::c_uint;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct PwDependence {
    pub exists: bool,
    pub confused: bool,
    pub consistent: bool,
    pub loop_independent: bool,
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct PwDependenceLevel {
    pub direction: u32,
    pub scalar: bool,
    pub distance: *const PwScev,
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct PwShape {
    _unused: [u8; 0],
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct PwValues {
    pub data: *const LLVMValueRef,
    pub size: usize,
}
#[repr(C)]
pub struct PwSsaUse {
    pub inst: LLVMValueRef,
    pub index: u32,
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct PwAtomicity {
    pub ordering: u32,
    pub failure_ordering: u32,
    pub scope: PwStr,
}
#[repr(C)]
pub struct PwValueQuery {
    pub assumptions: *mut ::core::ffi::c_void,
    pub dominators: *mut ::core::ffi::c_void,
    pub value: LLVMValueRef,
    pub at: LLVMValueRef,
}
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct PwKnownBits {
    pub zeros: PwBits,
    pub ones: PwBits,
    pub bits: u32,
}
pub const PW_COST_THROUGHPUT: PwCostKind = 0;
pub const PW_COST_LATENCY: PwCostKind = 1;
pub const PW_COST_SIZE: PwCostKind = 2;
pub const PW_COST_SIZE_AND_LATENCY: PwCostKind = 3;
pub type PwCostKind = ::core::ffi::c_uint;
#[repr(C)]
#[derive(Debug, Copy, Clone)]
pub struct PwTypeLayout {
    pub bits: u64,
    pub store_size: u64,
    pub alloc_size: u64,
    pub abi_align: u64,
    pub preferred_align: u64,
}
#[repr(C)]
pub struct PwGep {
    pub base: LLVMValueRef,
    pub inbounds: bool,
}
unsafe extern "C" {
    pub static pw_value_ids: PwValueIds;
    pub fn pw_value_print(value: LLVMValueRef, as_operand: bool, out: PwTextSink);
    pub fn pw_function_print(function: LLVMValueRef, text: PwTextSink, offsets: PwListSink);
    pub fn pw_verify(module: LLVMModuleRef, function: LLVMValueRef, problems: PwTextSink) -> bool;
    pub fn pw_value_uses(value: LLVMValueRef, out: PwListSink);
    pub fn pw_value_is_erased(value: LLVMValueRef) -> bool;
    pub fn pw_value_function(value: LLVMValueRef) -> LLVMValueRef;
    pub fn pw_operand(user: LLVMValueRef, index: u32) -> LLVMValueRef;
    pub fn pw_strip_to_object(pointer: LLVMValueRef) -> LLVMValueRef;
    pub fn pw_opcode(inst: LLVMValueRef) -> u32;
    pub fn pw_opcode_name(opcode: u32) -> PwStr;
    pub fn pw_inst_is(inst: LLVMValueRef, property: PwProperty) -> bool;
    pub fn pw_inst_flags(inst: LLVMValueRef) -> u32;
    pub fn pw_inst_operation(inst: LLVMValueRef) -> PwStr;
    pub fn pw_inst_indices(inst: LLVMValueRef, out: PwListSink);
    pub fn pw_inst_comes_before(inst: LLVMValueRef, other: LLVMValueRef) -> bool;
    pub fn pw_inst_is_identical(inst: LLVMValueRef, other: LLVMValueRef) -> bool;
    pub fn pw_switch_cases(inst: LLVMValueRef, out: PwListSink);
    pub fn pw_intrinsic_name(function: LLVMValueRef) -> PwStr;
    pub fn pw_location(value: LLVMValueRef, out: *mut PwLocation) -> bool;
    pub fn pw_attribute(value: LLVMValueRef, index: u32, name: PwStr, text: PwTextSink) -> bool;
    pub fn pw_first_inst(parent: LLVMValueRef) -> LLVMValueRef;
    pub fn pw_next_inst(inst: LLVMValueRef, across_blocks: bool) -> LLVMValueRef;
    pub fn pw_operand_count(inst: LLVMValueRef) -> i32;
    pub fn pw_inst_is_same_operation(inst: LLVMValueRef, other: LLVMValueRef) -> bool;
    pub fn pw_symbol(module: LLVMModuleRef, name: PwStr) -> LLVMValueRef;
    pub fn pw_type_print(type_: LLVMTypeRef, out: PwTextSink);
    pub fn pw_type_fits_in(type_: LLVMTypeRef, container: PwContainer) -> bool;
    pub fn pw_constant_int(value: LLVMValueRef, out: *mut PwInt) -> bool;
    pub fn pw_constant_float_bits(value: LLVMValueRef, out: *mut u64) -> u32;
    pub fn pw_constant_bytes(value: LLVMValueRef, out: PwTextSink) -> bool;
    pub fn pw_metadata_kind(metadata: LLVMMetadataRef) -> PwMetadataKind;
    pub fn pw_metadata_string(string: LLVMMetadataRef) -> PwStr;
    pub fn pw_metadata_constant(constant: LLVMMetadataRef) -> LLVMValueRef;
    pub fn pw_metadata_size(node: LLVMMetadataRef) -> u32;
    pub fn pw_metadata_operand(node: LLVMMetadataRef, index: u32) -> LLVMMetadataRef;
    pub fn pw_metadata_print(metadata: LLVMMetadataRef, out: PwTextSink);
    pub fn pw_metadata_kind_names(context: LLVMContextRef, out: PwTextSink);
    pub fn pw_attachment(holder: LLVMValueRef, kind: u32) -> LLVMMetadataRef;
    pub fn pw_set_attachment(holder: LLVMValueRef, kind: u32, node: LLVMMetadataRef);
    pub fn pw_attachments(holder: LLVMValueRef, out: PwListSink);
    pub fn pw_named_metadata(module: LLVMModuleRef, name: PwStr, out: PwListSink);
    pub fn pw_set_named_metadata(
        module: LLVMModuleRef,
        name: PwStr,
        nodes: *const LLVMMetadataRef,
        count: usize,
    );
    pub fn pw_weak_new(value: LLVMValueRef, follows_replacement: bool) -> *mut PwWeak;
    pub fn pw_weak_get(weak: *const PwWeak) -> LLVMValueRef;
    pub fn pw_weak_free(weak: *mut PwWeak);
    pub fn pw_operation(value: LLVMValueRef, words: PwTextSink) -> PwOperation;
    pub fn pw_attributes(value: LLVMValueRef, out: *mut PwAttribute, capacity: usize) -> usize;
    pub fn pw_constant_data(constant: LLVMValueRef, bytes: PwTextSink) -> PwStr;
    pub fn pw_addressed_block(constant: LLVMValueRef) -> LLVMValueRef;
    pub fn pw_known_key(which: PwKnownKey) -> *const PwKey;
    pub fn pw_preserved_new(all: bool) -> *mut PwPreserved;
    pub fn pw_preserved_free(preserved: *mut PwPreserved);
    pub fn pw_preserved_assign(to: *mut PwPreserved, from: *const PwPreserved);
    pub fn pw_preserved_intersect(preserved: *mut PwPreserved, other: *const PwPreserved);
    pub fn pw_preserved_add(preserved: *mut PwPreserved, key: *const PwKey);
    pub fn pw_preserved_add_set(preserved: *mut PwPreserved, set: PwSet);
    pub fn pw_preserved_abandon(preserved: *mut PwPreserved, key: *const PwKey);
    pub fn pw_preserved_is_all(preserved: *const PwPreserved) -> bool;
    pub fn pw_preserved_has(preserved: *const PwPreserved, key: *const PwKey) -> bool;
    pub fn pw_preserved_has_set(
        preserved: *const PwPreserved,
        key: *const PwKey,
        set: PwSet,
    ) -> bool;
    pub fn pw_preserved_abandons(preserved: *const PwPreserved, key: *const PwKey) -> bool;
    pub fn pw_analysis_register(managers: *const PwManagers, unit: PwUnit, analysis: PwAnalysis);
    pub fn pw_analysis_result(
        managers: *const PwManagers,
        unit: PwUnit,
        key: *const PwKey,
        ir: *mut ::core::ffi::c_void,
        compute: bool,
    ) -> *mut ::core::ffi::c_void;
    pub fn pw_analysis_is_cached(
        managers: *const PwManagers,
        unit: PwUnit,
        key: *const PwKey,
        ir: *mut ::core::ffi::c_void,
    ) -> bool;
    pub fn pw_analysis_is_invalidated(
        others: *mut PwInvalidator,
        unit: PwUnit,
        key: *const PwKey,
        ir: *mut ::core::ffi::c_void,
        preserved: *const PwPreserved,
    ) -> bool;
    pub fn pw_analysis_depend_on_module(
        managers: *const PwManagers,
        function: LLVMValueRef,
        inner: *const PwKey,
        outer: *const PwKey,
    );
    pub fn pw_invalidate(
        managers: *const PwManagers,
        unit: PwUnit,
        ir: *mut ::core::ffi::c_void,
        preserved: *const PwPreserved,
    );
    pub fn pw_invalidate_loops(managers: *const PwManagers, preserved: *const PwPreserved);
    pub fn pw_release_function(managers: *const PwManagers, function: LLVMValueRef);
    pub fn pw_loop_pass_has_memory_ssa(managers: *const PwManagers) -> bool;
    pub fn pw_loop_header(loop_: *const PwLoop) -> LLVMBasicBlockRef;
    pub fn pw_llvm_analysis_key(which: PwLlvmAnalysis) -> *const PwKey;
    pub fn pw_llvm_analysis(
        managers: *const PwManagers,
        which: PwLlvmAnalysis,
        ir: *mut ::core::ffi::c_void,
    ) -> *mut ::core::ffi::c_void;
    pub fn pw_tree_has(
        tree: *mut ::core::ffi::c_void,
        post: bool,
        block: LLVMBasicBlockRef,
    ) -> bool;
    pub fn pw_tree_dominates(
        tree: *mut ::core::ffi::c_void,
        post: bool,
        a: LLVMBasicBlockRef,
        b: LLVMBasicBlockRef,
    ) -> bool;
    pub fn pw_tree_parent(
        tree: *mut ::core::ffi::c_void,
        post: bool,
        block: LLVMBasicBlockRef,
    ) -> LLVMBasicBlockRef;
    pub fn pw_tree_children(
        tree: *mut ::core::ffi::c_void,
        post: bool,
        block: LLVMBasicBlockRef,
        out: PwListSink,
    );
    pub fn pw_tree_common(
        tree: *mut ::core::ffi::c_void,
        post: bool,
        a: LLVMBasicBlockRef,
        b: LLVMBasicBlockRef,
    ) -> LLVMBasicBlockRef;
    pub fn pw_dominates_inst(
        tree: *mut ::core::ffi::c_void,
        value: LLVMValueRef,
        inst: LLVMValueRef,
    ) -> bool;
    pub fn pw_dominates_use(
        tree: *mut ::core::ffi::c_void,
        inst: LLVMValueRef,
        operand: u32,
    ) -> bool;
    pub fn pw_post_dominates_inst(
        tree: *mut ::core::ffi::c_void,
        a: LLVMValueRef,
        b: LLVMValueRef,
    ) -> bool;
    pub fn pw_edge_dominates(
        tree: *mut ::core::ffi::c_void,
        from: LLVMBasicBlockRef,
        to: LLVMBasicBlockRef,
        block: LLVMBasicBlockRef,
    ) -> bool;
    pub fn pw_loop_for(info: *mut ::core::ffi::c_void, block: LLVMBasicBlockRef) -> *mut PwLoop;
    pub fn pw_loops(info: *mut ::core::ffi::c_void, out: PwListSink);
    pub fn pw_loop_children(loop_: *mut PwLoop, out: PwListSink);
    pub fn pw_loop_parent(loop_: *mut PwLoop) -> *mut PwLoop;
    pub fn pw_loop_blocks(loop_: *mut PwLoop, which: PwLoopBlocks, out: PwListSink);
    pub fn pw_loop_preheader(loop_: *mut PwLoop) -> LLVMBasicBlockRef;
    pub fn pw_loop_contains(loop_: *mut PwLoop, block: LLVMBasicBlockRef) -> bool;
    pub fn pw_loop_is_simplified(loop_: *mut PwLoop) -> bool;
    pub fn pw_loop_is_rotated(loop_: *mut PwLoop) -> bool;
    pub fn pw_region_for(info: *mut ::core::ffi::c_void, block: LLVMBasicBlockRef)
    -> *mut PwRegion;
    pub fn pw_region_node(region: *mut PwRegion) -> PwRegionNode;
    pub fn pw_region_children(region: *mut PwRegion, out: PwListSink);
    pub fn pw_region_blocks(region: *mut PwRegion, out: PwListSink);
    pub fn pw_region_contains(region: *mut PwRegion, block: LLVMBasicBlockRef) -> bool;
    pub fn pw_region_is_simple(region: *mut PwRegion) -> bool;
    pub fn pw_block_frequency(info: *mut ::core::ffi::c_void, block: LLVMBasicBlockRef) -> u64;
    pub fn pw_block_profile_count(
        info: *mut ::core::ffi::c_void,
        block: LLVMBasicBlockRef,
        count: *mut u64,
    ) -> bool;
    pub fn pw_edge_probability(
        info: *mut ::core::ffi::c_void,
        from: LLVMBasicBlockRef,
        to: LLVMBasicBlockRef,
    ) -> u32;
    pub fn pw_edge_is_hot(
        info: *mut ::core::ffi::c_void,
        from: LLVMBasicBlockRef,
        to: LLVMBasicBlockRef,
    ) -> bool;
    pub fn pw_call_graph_callees(
        graph: *mut ::core::ffi::c_void,
        caller: LLVMValueRef,
        out: PwListSink,
    );
    pub fn pw_call_graph_components(graph: *mut ::core::ffi::c_void, out: PwListSink);
    pub fn pw_debug_node(node: LLVMMetadataRef) -> PwDebugNode;
    pub fn pw_debug_variables(value: LLVMValueRef, out: PwListSink);
    pub fn pw_demangle(name: PwStr, out: PwTextSink);
    pub fn pw_inst_create(module: LLVMModuleRef, recipe: *const PwRecipe) -> LLVMValueRef;
    pub fn pw_inst_insert(
        kept: *const PwKept,
        inst: LLVMValueRef,
        block: LLVMBasicBlockRef,
        before: LLVMValueRef,
        location: LLVMMetadataRef,
    );
    pub fn pw_inst_move(kept: *const PwKept, inst: LLVMValueRef, before: LLVMValueRef);
    pub fn pw_unlink(kept: *const PwKept, value: LLVMValueRef);
    pub fn pw_free_unlinked(value: LLVMValueRef);
    pub fn pw_inst_changed(kept: *const PwKept, inst: LLVMValueRef);
    pub fn pw_inst_hoisted(inst: LLVMValueRef);
    pub fn pw_inst_combine(inst: LLVMValueRef, twin: LLVMValueRef);
    pub fn pw_inst_set_flag(inst: LLVMValueRef, flag: PwFlag, on: bool) -> bool;
    pub fn pw_compare_set_predicate(compare: LLVMValueRef, name: PwStr);
    pub fn pw_replace_uses(old: LLVMValueRef, with: LLVMValueRef);
    pub fn pw_phi_remove_incoming(phi: LLVMValueRef, index: u32);
    pub fn pw_phi_set_incoming_block(phi: LLVMValueRef, index: u32, block: LLVMBasicBlockRef);
    pub fn pw_metadata_kind_is_llvms(kind: u32) -> bool;
    pub fn pw_split_block(kept: *const PwKept, before: LLVMValueRef) -> LLVMBasicBlockRef;
    pub fn pw_split_edge(
        kept: *const PwKept,
        from: LLVMBasicBlockRef,
        to: LLVMBasicBlockRef,
    ) -> LLVMBasicBlockRef;
    pub fn pw_block_append(into: LLVMBasicBlockRef, block: LLVMBasicBlockRef);
    pub fn pw_split_if(
        kept: *const PwKept,
        condition: LLVMValueRef,
        before: LLVMValueRef,
        then: *mut LLVMValueRef,
        otherwise: *mut LLVMValueRef,
    );
    pub fn pw_intrinsic_declare(
        module: LLVMModuleRef,
        name: PwStr,
        type_: LLVMTypeRef,
    ) -> LLVMValueRef;
    pub fn pw_attribute_edit(
        value: LLVMValueRef,
        index: u32,
        action: PwAttributeAction,
        name: PwStr,
        number: u64,
        text: PwStr,
    ) -> bool;
    pub fn pw_function_clone(function: LLVMValueRef) -> LLVMValueRef;
    pub fn pw_symbol_list_add(symbol: LLVMValueRef, list: PwSymbolList, priority: u16);
    pub fn pw_symbol_erase(symbol: LLVMValueRef) -> bool;
    pub fn pw_symbol_list_filter(list: LLVMValueRef, kept: *const bool);
    pub fn pw_symbol_is_unused(symbol: LLVMValueRef) -> bool;
    pub fn pw_symbol_clear_dso_local(symbol: LLVMValueRef);
    pub fn pw_plugin_api_version() -> u32;
    pub fn pw_host_attach(builder: *mut PwPassBuilder, callbacks: PwHostCallbacks) -> *mut PwHost;
    pub fn pw_host_managers(host: *mut PwHost) -> *const PwManagers;
    pub fn pw_host_target_machine(host: *mut PwHost) -> *mut ::core::ffi::c_void;
    pub fn pw_host_elect_owner(
        host: *mut PwHost,
        table: *const ::core::ffi::c_void,
    ) -> *const ::core::ffi::c_void;
    pub fn pw_host_name_pass(host: *mut PwHost, name: PwStr);
    pub fn pw_add_pass(host: *mut PwHost, into: PwPassManager, pass: PwPass);
    pub fn pw_add_pipeline(
        host: *mut PwHost,
        into: PwPassManager,
        text: PwStr,
        error: PwTextSink,
    ) -> bool;
    pub fn pw_pipeline_new(unit: PwUnit) -> PwPassManager;
    pub fn pw_pipeline_free(pipeline: PwPassManager);
    pub fn pw_pipeline_run(
        pipeline: PwPassManager,
        managers: *const PwManagers,
        ir: *mut ::core::ffi::c_void,
        preserved: *mut PwPreserved,
    ) -> bool;
    pub fn pw_scc_functions(scc: *const ::core::ffi::c_void, out: PwListSink);
    pub fn pw_scc_illegal_reference(
        managers: *const PwManagers,
        function: LLVMValueRef,
    ) -> LLVMValueRef;
    pub fn pw_scc_update(run: *const PwPassRun, function: LLVMValueRef);
    pub fn pw_loop_delete(run: *const PwPassRun);
    pub fn pw_loop_revisit(run: *const PwPassRun);
    pub fn pw_loop_pass_forget_scev(managers: *const PwManagers);
    pub fn pw_loop_pass_restore_lcssa(managers: *const PwManagers);
    pub fn pw_remarks_enabled(context: LLVMContextRef, pass: PwStr) -> bool;
    pub fn pw_remark(
        kind: PwRemark,
        pass: PwStr,
        name: PwStr,
        function: LLVMValueRef,
        location: LLVMMetadataRef,
        text: PwStr,
    );
    pub fn pw_error(context: LLVMContextRef, text: PwStr);
    pub fn pw_fatal(text: PwStr);
    pub fn pw_option_register();
    pub fn pw_option_value(out: PwTextSink) -> bool;
    pub fn pw_initialize_native_target();
    pub fn pw_session_new(
        ir_or_bitcode: PwStr,
        like_a_tool: bool,
        error: PwTextSink,
    ) -> *mut PwSession;
    pub fn pw_session_borrow(
        module: LLVMModuleRef,
        target: *mut ::core::ffi::c_void,
    ) -> *mut PwSession;
    pub fn pw_session_free(session: *mut PwSession);
    pub fn pw_session_module(session: *mut PwSession) -> LLVMModuleRef;
    pub fn pw_session_builder(session: *mut PwSession) -> *mut PwPassBuilder;
    pub fn pw_session_register_analyses(session: *mut PwSession);
    pub fn pw_session_take_diagnostics(session: *mut PwSession, errors: bool, out: PwTextSink);
    pub fn pw_discard(managers: *const PwManagers, unit: PwUnit, ir: *mut ::core::ffi::c_void);
    pub fn pw_watch_new() -> *mut PwWatch;
    pub fn pw_watch_free(watch: *mut PwWatch);
    pub fn pw_watch_add(watch: *mut PwWatch, value: LLVMValueRef, number: u32) -> u32;
    pub fn pw_watch_start(watch: *mut PwWatch);
    pub fn pw_watch_clear(watch: *mut PwWatch);
    pub fn pw_watch_events(watch: *mut PwWatch, count: *mut usize) -> *const PwEvent;
    pub fn pw_watch_scan(
        watch: *mut PwWatch,
        function: LLVMValueRef,
        focus: PwFocus,
        count: *mut usize,
    ) -> *const PwSeen;
    pub fn pw_insert_separator(before: LLVMValueRef) -> LLVMValueRef;
    pub fn pw_location_copy(location: LLVMMetadataRef, scope: LLVMMetadataRef) -> LLVMMetadataRef;
    pub fn pw_location_blank_scope(context: LLVMContextRef) -> LLVMMetadataRef;
    pub fn pw_metadata_kind_exists(context: LLVMContextRef, name: PwStr) -> bool;
    pub fn pw_host_prints_ir() -> bool;
    pub fn pw_pointer_base(
        module: LLVMModuleRef,
        pointer: LLVMValueRef,
        offset: *mut i64,
    ) -> LLVMValueRef;
    pub fn pw_memory_location(inst: LLVMValueRef, role: PwLocationRole) -> PwMemoryLocation;
    pub fn pw_batch_new(aa: *mut ::core::ffi::c_void) -> *mut PwBatch;
    pub fn pw_batch_free(batch: *mut PwBatch);
    pub fn pw_alias(
        aa: *mut ::core::ffi::c_void,
        batch: *mut PwBatch,
        a: *const PwMemoryLocation,
        b: *const PwMemoryLocation,
    ) -> PwAlias;
    pub fn pw_mod_ref(
        aa: *mut ::core::ffi::c_void,
        batch: *mut PwBatch,
        inst: LLVMValueRef,
        location: *const PwMemoryLocation,
    ) -> u32;
    pub fn pw_mod_ref_call(
        aa: *mut ::core::ffi::c_void,
        batch: *mut PwBatch,
        inst: LLVMValueRef,
        call: LLVMValueRef,
    ) -> u32;
    pub fn pw_is_constant_memory(
        aa: *mut ::core::ffi::c_void,
        location: *const PwMemoryLocation,
    ) -> bool;
    pub fn pw_access_entry(result: *mut ::core::ffi::c_void) -> PwKnownAccess;
    pub fn pw_access_of(result: *mut ::core::ffi::c_void, value: LLVMValueRef) -> PwKnownAccess;
    pub fn pw_access_before(result: *mut ::core::ffi::c_void, inst: LLVMValueRef) -> PwKnownAccess;
    pub fn pw_access_know(access: *mut PwAccess) -> PwKnownAccess;
    pub fn pw_accesses_in(
        result: *mut ::core::ffi::c_void,
        block: LLVMBasicBlockRef,
        out: PwListSink,
    );
    pub fn pw_access_dominates(
        result: *mut ::core::ffi::c_void,
        a: *mut PwAccess,
        b: *mut PwAccess,
    ) -> bool;
    pub fn pw_access_optimize_uses(result: *mut ::core::ffi::c_void);
    pub fn pw_access_inst(access: *mut PwAccess) -> LLVMValueRef;
    pub fn pw_access_block(access: *mut PwAccess) -> LLVMBasicBlockRef;
    pub fn pw_access_defining(access: *mut PwAccess) -> PwKnownAccess;
    pub fn pw_access_is_optimized(access: *mut PwAccess) -> bool;
    pub fn pw_access_id(access: *mut PwAccess) -> u32;
    pub fn pw_access_incoming(phi: *mut PwAccess, out: PwListSink);
    pub fn pw_access_users(access: *mut PwAccess, out: PwListSink);
    pub fn pw_access_print(access: *mut PwAccess, out: PwTextSink);
    pub fn pw_walk(
        result: *mut ::core::ffi::c_void,
        skip_self: bool,
        access: *mut PwAccess,
        location: *const PwMemoryLocation,
        batch: *mut PwBatch,
    ) -> PwKnownAccess;
    pub fn pw_walker_invalidate(
        result: *mut ::core::ffi::c_void,
        skip_self: bool,
        access: *mut PwAccess,
    );
    pub fn pw_access_reset(
        result: *mut ::core::ffi::c_void,
        access: *mut PwAccess,
        defining: *mut PwAccess,
    );
    pub fn pw_memory_ssa_rebuild(
        result: *mut ::core::ffi::c_void,
        function: LLVMValueRef,
        aa: *mut ::core::ffi::c_void,
    );
    pub fn pw_symbol_is_dso_local(symbol: LLVMValueRef) -> bool;
    pub fn pw_symbol_set_dso_local(symbol: LLVMValueRef, on: bool);
    pub fn pw_symbol_copy_thread_local(from: LLVMValueRef, to: LLVMValueRef);
    pub fn pw_comdat_name(comdat: LLVMComdatRef) -> PwStr;
    pub fn pw_constant_cast(
        opcode: u32,
        constant: LLVMValueRef,
        type_: LLVMTypeRef,
    ) -> LLVMValueRef;
    pub fn pw_constant_splat(vector: LLVMValueRef) -> LLVMValueRef;
    pub fn pw_module_parse(
        context: LLVMContextRef,
        input: PwStr,
        problem: PwTextSink,
    ) -> LLVMModuleRef;
    pub fn pw_module_write_exactly(module: LLVMModuleRef, out: PwTextSink);
    pub fn pw_module_strip_locations(module: LLVMModuleRef) -> bool;
    pub fn pw_module_link(
        module: LLVMModuleRef,
        source: LLVMModuleRef,
        only_needed: bool,
        internalize: bool,
        problem: PwTextSink,
    ) -> bool;
    pub fn pw_ignore_list_new(text: PwStr, problem: PwTextSink) -> *mut PwIgnoreList;
    pub fn pw_ignore_list_free(list: *mut PwIgnoreList);
    pub fn pw_ignore_list_has(
        list: *const PwIgnoreList,
        section: PwStr,
        prefix: PwStr,
        query: PwStr,
        category: PwStr,
    ) -> bool;
    pub fn pw_statistic_new(group: PwStr, name: PwStr, description: PwStr) -> *mut PwStatistic;
    pub fn pw_statistic_add(statistic: *mut PwStatistic, amount: u64) -> u64;
    pub fn pw_scev_node(scev: *const PwScev) -> PwScevNode;
    pub fn pw_scev_operand(scev: *const PwScev, index: usize) -> *const PwScev;
    pub fn pw_scev_type(scev: *const PwScev) -> LLVMTypeRef;
    pub fn pw_scev_print(scev: *const PwScev, out: PwTextSink);
    pub fn pw_scev_of(se: *mut ::core::ffi::c_void, value: LLVMValueRef) -> *const PwScev;
    pub fn pw_scev_bits(se: *mut ::core::ffi::c_void, type_: LLVMTypeRef) -> u64;
    pub fn pw_scev_cast(
        se: *mut ::core::ffi::c_void,
        kind: PwScevKind,
        scev: *const PwScev,
        type_: LLVMTypeRef,
    ) -> *const PwScev;
    pub fn pw_scev_binary(
        se: *mut ::core::ffi::c_void,
        kind: PwScevKind,
        left: *const PwScev,
        right: *const PwScev,
    ) -> *const PwScev;
    pub fn pw_scev_minus(
        se: *mut ::core::ffi::c_void,
        left: *const PwScev,
        right: *const PwScev,
    ) -> *const PwScev;
    pub fn pw_scev_add_rec(
        se: *mut ::core::ffi::c_void,
        start: *const PwScev,
        step: *const PwScev,
        loop_: *mut PwLoop,
    ) -> *const PwScev;
    pub fn pw_scev_at_scope(
        se: *mut ::core::ffi::c_void,
        scev: *const PwScev,
        loop_: *mut PwLoop,
    ) -> *const PwScev;
    pub fn pw_scev_at_iteration(
        se: *mut ::core::ffi::c_void,
        recurrence: *const PwScev,
        iteration: *const PwScev,
    ) -> *const PwScev;
    pub fn pw_scev_with_guards(
        se: *mut ::core::ffi::c_void,
        scev: *const PwScev,
        loop_: *mut PwLoop,
    ) -> *const PwScev;
    pub fn pw_scev_pointer_base(se: *mut ::core::ffi::c_void, scev: *const PwScev)
    -> *const PwScev;
    pub fn pw_scev_count(
        se: *mut ::core::ffi::c_void,
        loop_: *mut PwLoop,
        exiting: LLVMBasicBlockRef,
        kind: PwCountKind,
    ) -> *const PwScev;
    pub fn pw_scev_trip_count(se: *mut ::core::ffi::c_void, loop_: *mut PwLoop) -> u32;
    pub fn pw_scev_max_trip_count(se: *mut ::core::ffi::c_void, loop_: *mut PwLoop) -> u32;
    pub fn pw_scev_trip_multiple(se: *mut ::core::ffi::c_void, loop_: *mut PwLoop) -> u32;
    pub fn pw_scev_range(
        se: *mut ::core::ffi::c_void,
        scev: *const PwScev,
        is_signed: bool,
    ) -> PwRange;
    pub fn pw_scev_compare(
        se: *mut ::core::ffi::c_void,
        predicate: u32,
        left: *const PwScev,
        right: *const PwScev,
        at: LLVMValueRef,
    ) -> PwAnswer;
    pub fn pw_scev_is_invariant(
        se: *mut ::core::ffi::c_void,
        scev: *const PwScev,
        loop_: *mut PwLoop,
    ) -> bool;
    pub fn pw_scev_dominates(
        se: *mut ::core::ffi::c_void,
        scev: *const PwScev,
        block: LLVMBasicBlockRef,
        properly: bool,
    ) -> bool;
    pub fn pw_scev_can_expand(se: *mut ::core::ffi::c_void, scev: *const PwScev) -> bool;
    pub fn pw_scev_expand(
        se: *mut ::core::ffi::c_void,
        scevs: *const *const PwScev,
        befores: *const LLVMValueRef,
        count: usize,
        values: PwListSink,
    );
    pub fn pw_dependence(
        se: *mut ::core::ffi::c_void,
        aa: *mut ::core::ffi::c_void,
        loops: *mut ::core::ffi::c_void,
        source: LLVMValueRef,
        destination: LLVMValueRef,
        levels: *mut PwDependenceLevel,
        count: *mut usize,
    ) -> PwDependence;
    pub fn pw_shape_new(function: LLVMValueRef) -> *mut PwShape;
    pub fn pw_shape_free(shape: *mut PwShape);
    pub fn pw_shape_dominators(shape: *const PwShape, out: PwListSink);
    pub fn pw_shape_edge_dominates(
        shape: *const PwShape,
        from: LLVMBasicBlockRef,
        to: LLVMBasicBlockRef,
    ) -> bool;
    pub fn pw_shape_loops(shape: *const PwShape, out: PwListSink);
    pub fn pw_shape_loop_of(shape: *const PwShape, block: LLVMBasicBlockRef) -> LLVMBasicBlockRef;
    pub fn pw_shape_loop_parent(
        shape: *const PwShape,
        header: LLVMBasicBlockRef,
    ) -> LLVMBasicBlockRef;
    pub fn pw_shape_loop_contains(
        shape: *const PwShape,
        header: LLVMBasicBlockRef,
        block: LLVMBasicBlockRef,
    ) -> bool;
    pub fn pw_shape_loop_blocks(shape: *const PwShape, header: LLVMBasicBlockRef, out: PwListSink);
    pub fn pw_loop_id(
        context: LLVMContextRef,
        properties: *const LLVMMetadataRef,
        count: usize,
    ) -> LLVMMetadataRef;
    pub fn pw_shape_most_back_edges(shape: *mut PwShape, header: LLVMBasicBlockRef) -> u64;
    pub fn pw_demote_value(inst: LLVMValueRef) -> LLVMValueRef;
    pub fn pw_demote_phi(
        kept: *const PwKept,
        phi: LLVMValueRef,
        unlinked: PwListSink,
    ) -> LLVMValueRef;
    pub fn pw_alloca_is_promotable(alloca: LLVMValueRef) -> bool;
    pub fn pw_promote(
        kept: *const PwKept,
        allocas: PwValues,
        watched: PwValues,
        heirs: PwListSink,
        unlinked: PwListSink,
    );
    pub fn pw_ssa_rewrite(
        blocks: PwValues,
        values: PwValues,
        uses: *const PwSsaUse,
        use_count: usize,
        described: LLVMValueRef,
        phis: PwListSink,
    );
    pub fn pw_blocks_clone(blocks: PwValues, copies: PwListSink);
    pub fn pw_split_predecessors(
        block: LLVMBasicBlockRef,
        predecessors: PwValues,
    ) -> LLVMBasicBlockRef;
    pub fn pw_blocks_are_extractable(blocks: PwValues) -> bool;
    pub fn pw_blocks_extract(
        kept: *const PwKept,
        blocks: PwValues,
        unlinked: PwListSink,
    ) -> LLVMValueRef;
    pub fn pw_call_inline_obstacle(kept: *const PwKept, call: LLVMValueRef) -> PwStr;
    pub fn pw_call_inline(
        kept: *const PwKept,
        call: LLVMValueRef,
        result: *mut LLVMValueRef,
        body: PwListSink,
        unlinked: PwListSink,
    ) -> PwStr;
    pub fn pw_function_retype(
        function: LLVMValueRef,
        type_: LLVMTypeRef,
        origins: *const i32,
    ) -> LLVMValueRef;
    pub fn pw_call_with_callee(
        call: LLVMValueRef,
        callee: LLVMValueRef,
        arguments: PwValues,
        origins: *const i32,
    ) -> LLVMValueRef;
    pub fn pw_call_with_bundle(
        call: LLVMValueRef,
        tag: PwStr,
        inputs: *const PwValues,
    ) -> LLVMValueRef;
    pub fn pw_call_bundle(
        call: LLVMValueRef,
        index: u32,
        tag: *mut PwStr,
        inputs: PwListSink,
    ) -> bool;
    pub fn pw_inst_atomicity(inst: LLVMValueRef, out: *mut PwAtomicity) -> bool;
    pub fn pw_inst_set_atomicity(inst: LLVMValueRef, atomicity: PwAtomicity) -> bool;
    pub fn pw_inline_asm_verify(type_: LLVMTypeRef, constraints: PwStr, problem: PwTextSink);
    pub fn pw_inline_asm_type(assembly: LLVMValueRef) -> LLVMTypeRef;
    pub fn pw_attribute_name(attribute: LLVMAttributeRef) -> PwStr;
    pub fn pw_attribute_print(attribute: LLVMAttributeRef, text: PwTextSink);
    pub fn pw_attribute_is_int(attribute: LLVMAttributeRef) -> bool;
    pub fn pw_attribute_kind_takes_type(kind: u32) -> bool;
    pub fn pw_attribute_fits(attribute: LLVMAttributeRef, index: u32, type_: LLVMTypeRef) -> bool;
    pub fn pw_lazy_range(
        info: *mut ::core::ffi::c_void,
        value: LLVMValueRef,
        at: LLVMValueRef,
        from: LLVMBasicBlockRef,
        to: LLVMBasicBlockRef,
    ) -> PwRange;
    pub fn pw_lazy_constant(
        info: *mut ::core::ffi::c_void,
        value: LLVMValueRef,
        at: LLVMValueRef,
        from: LLVMBasicBlockRef,
        to: LLVMBasicBlockRef,
    ) -> LLVMValueRef;
    pub fn pw_lazy_compare(
        info: *mut ::core::ffi::c_void,
        predicate: u32,
        left: LLVMValueRef,
        right: LLVMValueRef,
        at: LLVMValueRef,
    ) -> PwAnswer;
    pub fn pw_known_bits(query: PwValueQuery) -> PwKnownBits;
    pub fn pw_sign_bits(query: PwValueQuery) -> u32;
    pub fn pw_is_non_zero(query: PwValueQuery) -> bool;
    pub fn pw_is_well_defined(query: PwValueQuery) -> bool;
    pub fn pw_library_has(info: *mut ::core::ffi::c_void, name: PwStr) -> bool;
    pub fn pw_library_function(info: *mut ::core::ffi::c_void, value: LLVMValueRef) -> PwStr;
    pub fn pw_library_allocates(info: *mut ::core::ffi::c_void, call: LLVMValueRef) -> bool;
    pub fn pw_library_freed(info: *mut ::core::ffi::c_void, call: LLVMValueRef) -> LLVMValueRef;
    pub fn pw_target_cost(
        info: *mut ::core::ffi::c_void,
        inst: LLVMValueRef,
        kind: PwCostKind,
        cost: *mut i64,
    ) -> bool;
    pub fn pw_target_register_bits(info: *mut ::core::ffi::c_void, vector: bool) -> u64;
    pub fn pw_target_register_count(info: *mut ::core::ffi::c_void, vector: bool) -> u32;
    pub fn pw_target_cache_line(info: *mut ::core::ffi::c_void) -> u32;
    pub fn pw_target_type_is_legal(info: *mut ::core::ffi::c_void, type_: LLVMTypeRef) -> bool;
    pub fn pw_layout_of(module: LLVMModuleRef, type_: LLVMTypeRef, out: *mut PwTypeLayout) -> bool;
    pub fn pw_layout_pointer_bits(module: LLVMModuleRef, address_space: u32, index: bool) -> u32;
    pub fn pw_layout_is_legal_int(module: LLVMModuleRef, bits: u32) -> bool;
    pub fn pw_layout_gep(module: LLVMModuleRef, value: LLVMValueRef, out: PwListSink) -> PwGep;
}
