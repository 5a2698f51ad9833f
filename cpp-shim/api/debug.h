// Reading debug info.

// What a DINode says. A field that its kind lacks is zero.
typedef struct PwDebugNode {
  uint32_t tag, line, argument;
  PwStr name, linkage_name, file, directory;
  // `type` is a variable's or function's type, or the base type of a type.
  LLVMMetadataRef scope, type, elements;
  uint64_t size_bits, offset_bits;
  // The length of a subrange, which is negative unless it is a known constant.
  int64_t count;
  bool is_bit_field, is_static, is_virtual;
} PwDebugNode;

PwDebugNode pw_debug_node(LLVMMetadataRef node);
// Pushes each variable that `value` describes as a whole, and then whether it is its address.
void pw_debug_variables(LLVMValueRef value, PwListSink out);
void pw_demangle(PwStr name, PwTextSink out);
