// Reading the IR, where LLVM's C API falls short or differs between versions.

typedef enum PwValueKind {
  PW_VALUE_INST,
  PW_VALUE_ARGUMENT,
  PW_VALUE_BLOCK,
  PW_VALUE_FUNCTION,
  PW_VALUE_GLOBAL,
  PW_VALUE_ALIAS,
  PW_VALUE_IFUNC,
  PW_VALUE_CONSTANT,
  PW_VALUE_INLINE_ASM,
  PW_VALUE_METADATA,
  PW_VALUE_OTHER
} PwValueKind;

typedef enum PwProperty {
  PW_READS_MEMORY,
  PW_WRITES_MEMORY,
  PW_HAS_SIDE_EFFECTS,
  PW_IS_TERMINATOR,
  PW_IS_VOLATILE,
  PW_IS_ATOMIC,
  PW_IS_EH_PAD,
  PW_IS_DEBUG_INTRINSIC,
  PW_IS_MEMORY_INTRINSIC,
  PW_IS_MUST_TAIL,
  PW_IS_COMMUTATIVE,
  PW_IS_SPECULATABLE,
  PW_IS_TRIVIALLY_DEAD,
  PW_IS_DUPLICABLE,
  PW_ALWAYS_CONTINUES
} PwProperty;

// The flags of an instruction, as bits.
typedef enum PwFlag {
  PW_FLAG_NSW = 1,
  PW_FLAG_NUW = 2,
  PW_FLAG_EXACT = 4,
  PW_FLAG_INBOUNDS = 8,
  PW_FLAG_FAST = 16,
  PW_FLAG_VOLATILE = 32,
  PW_FLAG_TAIL = 64
} PwFlag;

// An integer constant, sign-extended to three words.
typedef struct PwInt {
  uint64_t words[3];
  uint32_t bits;
} PwInt;

typedef struct PwLocation {
  PwStr file, directory;
  uint32_t line, column;
} PwLocation;

// How to read `Value::getValueID` in place, which walks do too often to afford a call.
typedef struct PwValueIds {
  // This is the offset of the byte that holds the ID.
  size_t offset;
  // An instruction's ID is this plus its opcode.
  uint8_t first_inst;
  // The PwValueKind of each ID.
  uint8_t kinds[256];
} PwValueIds;

extern const PwValueIds pw_value_ids;

void pw_value_print(LLVMValueRef value, bool as_operand, PwTextSink out);
// Pushes the offsets in the text at which each instruction starts and ends, and each block ends.
void pw_function_print(LLVMValueRef function, PwTextSink text, PwListSink offsets);
// Verifies one function, or the whole module if `function` is null. Returns true if it is valid.
bool pw_verify(LLVMModuleRef module, LLVMValueRef function, PwTextSink problems);
// Pushes each use's user, then its operand number.
void pw_value_uses(LLVMValueRef value, PwListSink out);
// Whether an instruction or block was unlinked from its function.
bool pw_value_is_erased(LLVMValueRef value);
// The function of an instruction, block or argument, else null.
LLVMValueRef pw_value_function(LLVMValueRef value);
// Returns null past the last operand.
LLVMValueRef pw_operand(LLVMValueRef user, uint32_t index);
LLVMValueRef pw_strip_to_object(LLVMValueRef pointer);

uint32_t pw_opcode(LLVMValueRef inst);
PwStr pw_opcode_name(uint32_t opcode);
bool pw_inst_is(LLVMValueRef inst, PwProperty property);
uint32_t pw_inst_flags(LLVMValueRef inst);
// A comparison's predicate or an atomicrmw's operation, as the IR spells it; else empty.
PwStr pw_inst_operation(LLVMValueRef inst);
// A shuffle's mask or the indices of extractvalue and insertvalue, pushed as integers.
void pw_inst_indices(LLVMValueRef inst, PwListSink out);
bool pw_inst_comes_before(LLVMValueRef inst, LLVMValueRef other);
bool pw_inst_is_identical(LLVMValueRef inst, LLVMValueRef other);
// Pushes each case's value, then its block.
void pw_switch_cases(LLVMValueRef inst, PwListSink out);
PwStr pw_intrinsic_name(LLVMValueRef function);
// The value must be an instruction, function or global.
bool pw_location(LLVMValueRef value, PwLocation *out);
// The value must be a function or call. `index` is as in LLVM's AttributeList.
bool pw_attribute(LLVMValueRef value, uint32_t index, PwStr name, PwTextSink text);

// Returns the first instruction of a function or block, or null if it has none.
LLVMValueRef pw_first_inst(LLVMValueRef parent);
// Returns null at the end of the block, or with `across_blocks` at the end of the function.
LLVMValueRef pw_next_inst(LLVMValueRef inst, bool across_blocks);
// Returns -1 if the instruction was erased.
int32_t pw_operand_count(LLVMValueRef inst);
// Whether the two differ at most in their operands, flags and metadata.
bool pw_inst_is_same_operation(LLVMValueRef inst, LLVMValueRef other);
LLVMValueRef pw_symbol(LLVMModuleRef module, PwStr name);

void pw_type_print(LLVMTypeRef type, PwTextSink out);
typedef enum PwContainer { PW_IN_ARRAY, PW_IN_VECTOR, PW_IN_STRUCT } PwContainer;
bool pw_type_fits_in(LLVMTypeRef type, PwContainer container);

// Returns false unless the value is a scalar integer that fits.
bool pw_constant_int(LLVMValueRef value, PwInt *out);
// Writes the bits of a float or double, and returns its width. Returns 0 for any other value.
uint32_t pw_constant_float_bits(LLVMValueRef value, uint64_t *out);
// Writes the bytes of an i8 array.
bool pw_constant_bytes(LLVMValueRef value, PwTextSink out);

typedef enum PwMetadataKind {
  PW_METADATA_STRING,
  PW_METADATA_CONSTANT,
  PW_METADATA_TUPLE,
  PW_METADATA_NODE,
  PW_METADATA_LOCAL
} PwMetadataKind;

PwMetadataKind pw_metadata_kind(LLVMMetadataRef metadata);
PwStr pw_metadata_string(LLVMMetadataRef string);
LLVMValueRef pw_metadata_constant(LLVMMetadataRef constant);
uint32_t pw_metadata_size(LLVMMetadataRef node);
LLVMMetadataRef pw_metadata_operand(LLVMMetadataRef node, uint32_t index);
void pw_metadata_print(LLVMMetadataRef metadata, PwTextSink out);
// The name of each metadata kind, in the order of their numbers.
void pw_metadata_kind_names(LLVMContextRef context, PwTextSink out);
// The value must be an instruction, function or global.
LLVMMetadataRef pw_attachment(LLVMValueRef holder, uint32_t kind);
void pw_set_attachment(LLVMValueRef holder, uint32_t kind, LLVMMetadataRef node);
// Pushes each attachment's kind, then its node. Leaves out the debug location.
void pw_attachments(LLVMValueRef holder, PwListSink out);
void pw_named_metadata(LLVMModuleRef module, PwStr name, PwListSink out);
// Replaces all nodes of the named metadata. An empty list removes the name.
void pw_set_named_metadata(LLVMModuleRef module, PwStr name, const LLVMMetadataRef *nodes,
                           size_t count);

typedef struct PwWeak PwWeak;
PwWeak *pw_weak_new(LLVMValueRef value, bool follows_replacement);
LLVMValueRef pw_weak_get(const PwWeak *weak);
void pw_weak_free(PwWeak *weak);

// What an instruction or constant expression holds besides its operands and metadata.
typedef struct PwOperation {
  PwStr opcode;
  // What an alloca allocates, a getelementptr steps over or a call takes its callee for.
  LLVMTypeRef type;
  // A call's attributes: calls with equal ones have the same pointer.
  const void *attributes;
  uint32_t calling_convention;
  // LLVM's `SubclassOptionalData`: the flags such as nsw, and the fast-math flags.
  uint32_t flags;
  // The bits of LLVM's `SubclassData` that the shim has no name for.
  uint32_t unknown_bits;
} PwOperation;

// `words` gets all other state, such as predicates and orderings, but for alignments and `tail`.
PwOperation pw_operation(LLVMValueRef value, PwTextSink words);

typedef struct PwAttribute {
  // As in LLVM's AttributeList.
  uint32_t index;
  bool is_string;
  PwStr name, text;
  uint64_t number;
  LLVMTypeRef type;
} PwAttribute;

// Lists the attributes of a function or call. Fills up to `capacity`, and returns how many there
// are.
size_t pw_attributes(LLVMValueRef value, PwAttribute *out, size_t capacity);
// The name of the constant's class, and the bytes of a number or of an array or vector of numbers.
PwStr pw_constant_data(LLVMValueRef constant, PwTextSink bytes);
// Returns null unless the constant is a `blockaddress`.
LLVMValueRef pw_addressed_block(LLVMValueRef constant);
