// LLVM's utilities for transforming functions. None frees a value that existed before the call:
// what a utility deletes is only unlinked, and pushed to `unlinked`.

typedef struct PwValues {
  const LLVMValueRef *data;
  size_t size;
} PwValues;

// Both return the new alloca. The value must have a use.
LLVMValueRef pw_demote_value(LLVMValueRef inst);
LLVMValueRef pw_demote_phi(const PwKept *kept, LLVMValueRef phi, PwListSink unlinked);
bool pw_alloca_is_promotable(LLVMValueRef alloca);
// Pushes each of `watched` to `heirs` as what has replaced it, or null.
void pw_promote(const PwKept *kept, PwValues allocas, PwValues watched, PwListSink heirs,
                PwListSink unlinked);

typedef struct PwSsaUse {
  LLVMValueRef inst;
  uint32_t index;
} PwSsaUse;
// Each block ends with the value at the same position. `described` is null, or an instruction
// whose debug users are rewritten too.
void pw_ssa_rewrite(PwValues blocks, PwValues values, const PwSsaUse *uses, size_t use_count,
                    LLVMValueRef described, PwListSink phis);

void pw_blocks_clone(PwValues blocks, PwListSink copies);
LLVMBasicBlockRef pw_split_predecessors(LLVMBasicBlockRef block, PwValues predecessors);
bool pw_blocks_are_extractable(PwValues blocks);
LLVMValueRef pw_blocks_extract(const PwKept *kept, PwValues blocks, PwListSink unlinked);

// Returns why the direct call cannot be inlined, or an empty string.
PwStr pw_call_inline_obstacle(const PwKept *kept, LLVMValueRef call);
// Returns the same. `result` is set to the value that has replaced the call, if any.
PwStr pw_call_inline(const PwKept *kept, LLVMValueRef call, LLVMValueRef *result, PwListSink body,
                     PwListSink unlinked);

// For each parameter or argument of the result, `origins` has the number of the old one whose
// attributes it takes, or -1.
//
// Moves the body, attributes and metadata to a new function, and leaves a declaration.
LLVMValueRef pw_function_retype(LLVMValueRef function, LLVMTypeRef type, const int32_t *origins);
// Both return an unlinked copy of the call. Null `inputs` remove the bundle.
LLVMValueRef pw_call_with_callee(LLVMValueRef call, LLVMValueRef callee, PwValues arguments,
                                 const int32_t *origins);
LLVMValueRef pw_call_with_bundle(LLVMValueRef call, PwStr tag, const PwValues *inputs);
// Returns false if there is no bundle with this number.
bool pw_call_bundle(LLVMValueRef call, uint32_t index, PwStr *tag, PwListSink inputs);

// The orderings are numbered as in llvm::AtomicOrdering. Only a cmpxchg has the second.
typedef struct PwAtomicity {
  uint32_t ordering, failure_ordering;
  PwStr scope;
} PwAtomicity;
// Returns false if the instruction can never be atomic.
bool pw_inst_atomicity(LLVMValueRef inst, PwAtomicity *out);
// Returns false if the context has no room for another scope.
bool pw_inst_set_atomicity(LLVMValueRef inst, PwAtomicity atomicity);
// Writes what is wrong with the constraints, if anything.
void pw_inline_asm_verify(LLVMTypeRef type, PwStr constraints, PwTextSink problem);
LLVMTypeRef pw_inline_asm_type(LLVMValueRef assembly);

PwStr pw_attribute_name(LLVMAttributeRef attribute);
void pw_attribute_print(LLVMAttributeRef attribute, PwTextSink text);
bool pw_attribute_is_int(LLVMAttributeRef attribute);
bool pw_attribute_kind_takes_type(uint32_t kind);
// Whether it can stand at this index of an attribute list, on a value of this type.
bool pw_attribute_fits(LLVMAttributeRef attribute, uint32_t index, LLVMTypeRef type);
