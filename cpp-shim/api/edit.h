// Changing the IR.

// The cached analyses that an edit updates in place.
typedef struct PwKept {
  const PwManagers *managers;
  bool dominators, loops, memory_ssa;
} PwKept;

typedef struct PwRecipe {
  uint32_t opcode;
  // The result of a load, cast, phi or va_arg; what an alloca holds or a GEP indexes; a callee's.
  LLVMTypeRef type;
  const LLVMValueRef *operands;
  size_t operand_count;
  const int32_t *indices;
  size_t index_count;
  // A predicate or an atomicrmw operation, as the IR spells it.
  PwStr operation;
  // As llvm::AtomicOrdering numbers them.
  uint32_t ordering;
  uint64_t alignment;
} PwRecipe;

// Creates an unlinked instruction from operands whose types the caller has checked. Returns null
// if LLVM has no such cast or operation. A switch gets no cases, and a landingpad no clauses.
LLVMValueRef pw_inst_create(LLVMModuleRef module, const PwRecipe *recipe);
// Links the instruction before `before`, or at the end of `block`, with the source location
// `location`.
void pw_inst_insert(const PwKept *kept, LLVMValueRef inst, LLVMBasicBlockRef block,
                    LLVMValueRef before, LLVMMetadataRef location);
void pw_inst_move(const PwKept *kept, LLVMValueRef inst, LLVMValueRef before);
// Takes an instruction or an empty block out of its function, without freeing it.
void pw_unlink(const PwKept *kept, LLVMValueRef value);
void pw_free_unlinked(LLVMValueRef value);
// Tells the kept analyses that the instruction may now touch other memory.
void pw_inst_changed(const PwKept *kept, LLVMValueRef inst);
// Drops what held only at the place that the instruction has left.
void pw_inst_hoisted(LLVMValueRef inst);
// Leaves `inst` the flags, metadata and location that hold for `twin` too.
void pw_inst_combine(LLVMValueRef inst, LLVMValueRef twin);
// Returns false if the instruction has no such flag, or is a musttail or notail call.
bool pw_inst_set_flag(LLVMValueRef inst, PwFlag flag, bool on);
// The name is as the IR spells it, and suits the kind of comparison.
void pw_compare_set_predicate(LLVMValueRef compare, PwStr name);
void pw_replace_uses(LLVMValueRef old, LLVMValueRef with);
void pw_phi_remove_incoming(LLVMValueRef phi, uint32_t index);
void pw_phi_set_incoming_block(LLVMValueRef phi, uint32_t index, LLVMBasicBlockRef block);
bool pw_metadata_kind_is_llvms(uint32_t kind);

LLVMBasicBlockRef pw_split_block(const PwKept *kept, LLVMValueRef before);
LLVMBasicBlockRef pw_split_edge(const PwKept *kept, LLVMBasicBlockRef from, LLVMBasicBlockRef to);
// Moves all of `block` to the end of `into`, which has no terminator.
void pw_block_append(LLVMBasicBlockRef into, LLVMBasicBlockRef block);
// `otherwise` may be null.
void pw_split_if(const PwKept *kept, LLVMValueRef condition, LLVMValueRef before,
                 LLVMValueRef *then, LLVMValueRef *otherwise);

// Returns null if no intrinsic has this name and type.
LLVMValueRef pw_intrinsic_declare(LLVMModuleRef module, PwStr name, LLVMTypeRef type);
typedef enum PwAttributeAction {
  PW_ATTRIBUTE_ADD,
  PW_ATTRIBUTE_ADD_INT,
  PW_ATTRIBUTE_ADD_STRING,
  PW_ATTRIBUTE_REMOVE
} PwAttributeAction;
// Returns false if LLVM has no attribute of this name and form.
bool pw_attribute_edit(LLVMValueRef value, uint32_t index, PwAttributeAction action, PwStr name,
                       uint64_t number, PwStr text);
// Adds the clone to the same module.
LLVMValueRef pw_function_clone(LLVMValueRef function);
typedef enum PwSymbolList { PW_LIST_CTORS, PW_LIST_DTORS, PW_LIST_USED } PwSymbolList;
void pw_symbol_list_add(LLVMValueRef symbol, PwSymbolList list, uint16_t priority);
// Returns false and does nothing if something other than its own body still uses the symbol.
bool pw_symbol_erase(LLVMValueRef symbol);
// Keeps only the elements of an appending array, such as llvm.global.annotations, that are flagged.
void pw_symbol_list_filter(LLVMValueRef list, const bool *kept);
bool pw_symbol_is_unused(LLVMValueRef symbol);
// Leaves `dso_local` only if the symbol's linkage or visibility implies it.
void pw_symbol_clear_dso_local(LLVMValueRef symbol);
