// A function's dominators and loops, computed apart from the analysis managers: what a manager has
// cached changes how LLVM optimizes, and facts must not.

typedef struct PwShape PwShape;

// Null for a declaration, or if a block has no terminator.
PwShape *pw_shape_new(LLVMValueRef function);
void pw_shape_free(PwShape *shape);
// Pushes each reachable block, then its immediate dominator or null; dominators come first.
void pw_shape_dominators(const PwShape *shape, PwListSink out);
bool pw_shape_edge_dominates(const PwShape *shape, LLVMBasicBlockRef from, LLVMBasicBlockRef to);
// The headers, outer loops first.
void pw_shape_loops(const PwShape *shape, PwListSink out);
// The header of the innermost loop around the block, or null.
LLVMBasicBlockRef pw_shape_loop_of(const PwShape *shape, LLVMBasicBlockRef block);
LLVMBasicBlockRef pw_shape_loop_parent(const PwShape *shape, LLVMBasicBlockRef header);
bool pw_shape_loop_contains(const PwShape *shape, LLVMBasicBlockRef header,
                            LLVMBasicBlockRef block);
void pw_shape_loop_blocks(const PwShape *shape, LLVMBasicBlockRef header, PwListSink out);

// A distinct node of itself and `properties`.
LLVMMetadataRef pw_loop_id(LLVMContextRef context, const LLVMMetadataRef *properties, size_t count);

// What ScalarEvolution can prove of the back edges that the loop takes; UINT64_MAX if nothing.
uint64_t pw_shape_most_back_edges(PwShape *shape, LLVMBasicBlockRef header);
