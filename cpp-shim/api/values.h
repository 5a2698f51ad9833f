// What is known about values, and about the target.

// These answer at the instruction `at`, or on the edge from `from` to `to` if `at` is null.
PwRange pw_lazy_range(void *info, LLVMValueRef value, LLVMValueRef at, LLVMBasicBlockRef from,
                      LLVMBasicBlockRef to);
LLVMValueRef pw_lazy_constant(void *info, LLVMValueRef value, LLVMValueRef at,
                              LLVMBasicBlockRef from, LLVMBasicBlockRef to);
// `predicate` is an LLVMIntPredicate.
PwAnswer pw_lazy_compare(void *info, uint32_t predicate, LLVMValueRef left, LLVMValueRef right,
                         LLVMValueRef at);

typedef struct PwValueQuery {
  void *assumptions, *dominators;
  LLVMValueRef value, at;
} PwValueQuery;

// `bits` is 0 if the value is wider than PwBits.
typedef struct PwKnownBits {
  PwBits zeros, ones;
  uint32_t bits;
} PwKnownBits;

PwKnownBits pw_known_bits(PwValueQuery query);
uint32_t pw_sign_bits(PwValueQuery query);
bool pw_is_non_zero(PwValueQuery query);
bool pw_is_well_defined(PwValueQuery query);

bool pw_library_has(void *info, PwStr name);
// Returns the name of the available library function that a function is or a call calls, if any.
PwStr pw_library_function(void *info, LLVMValueRef value);
bool pw_library_allocates(void *info, LLVMValueRef call);
LLVMValueRef pw_library_freed(void *info, LLVMValueRef call);

typedef enum PwCostKind {
  PW_COST_THROUGHPUT,
  PW_COST_LATENCY,
  PW_COST_SIZE,
  PW_COST_SIZE_AND_LATENCY
} PwCostKind;

bool pw_target_cost(void *info, LLVMValueRef inst, PwCostKind kind, int64_t *cost);
uint64_t pw_target_register_bits(void *info, bool vector);
uint32_t pw_target_register_count(void *info, bool vector);
uint32_t pw_target_cache_line(void *info);
bool pw_target_type_is_legal(void *info, LLVMTypeRef type);

typedef struct PwTypeLayout {
  uint64_t bits, store_size, alloc_size, abi_align, preferred_align;
} PwTypeLayout;

// Returns false unless the type has a fixed size.
bool pw_layout_of(LLVMModuleRef module, LLVMTypeRef type, PwTypeLayout *out);
uint32_t pw_layout_pointer_bits(LLVMModuleRef module, uint32_t address_space, bool index);
bool pw_layout_is_legal_int(LLVMModuleRef module, uint32_t bits);

typedef struct PwGep {
  LLVMValueRef base; // null unless it is a scalar GEP over types of fixed size
  bool inbounds;
} PwGep;

// Pushes each index and its stride, or null and a field's offset.
PwGep pw_layout_gep(LLVMModuleRef module, LLVMValueRef value, PwListSink out);
