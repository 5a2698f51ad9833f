// LLVM's own analyses: how to fetch each, and those of control flow. A `void *` is the Result.

typedef enum PwLlvmAnalysis {
  PW_ANALYSIS_DOMINATOR_TREE,
  PW_ANALYSIS_LOOP_INFO,
  PW_ANALYSIS_MEMORY_SSA,
  PW_ANALYSIS_ALIAS,
  PW_ANALYSIS_SCALAR_EVOLUTION,
  PW_ANALYSIS_POST_DOMINATOR_TREE,
  PW_ANALYSIS_REGION_INFO,
  PW_ANALYSIS_DEPENDENCE,
  PW_ANALYSIS_BLOCK_FREQUENCY,
  PW_ANALYSIS_BRANCH_PROBABILITY,
  PW_ANALYSIS_LAZY_VALUE,
  PW_ANALYSIS_ASSUMPTIONS,
  PW_ANALYSIS_TARGET_LIBRARY,
  PW_ANALYSIS_TARGET_TRANSFORM,
  PW_ANALYSIS_CALL_GRAPH
} PwLlvmAnalysis;

const PwKey *pw_llvm_analysis_key(PwLlvmAnalysis which);
// The analysis's Result for a function or module, computed if need be.
void *pw_llvm_analysis(const PwManagers *managers, PwLlvmAnalysis which, void *ir);

typedef enum PwAnswer { PW_ANSWER_NO, PW_ANSWER_YES, PW_ANSWER_UNKNOWN } PwAnswer;

typedef struct PwBits {
  uint64_t low, high;
} PwBits;

// An llvm::ConstantRange. `bits` is 0 if it is wider than PwBits.
typedef struct PwRange {
  PwBits lower, upper;
  uint32_t bits;
} PwRange;

// `post` says which of the two trees it is. The virtual root of a post-dominator tree is null.
bool pw_tree_has(void *tree, bool post, LLVMBasicBlockRef block);
bool pw_tree_dominates(void *tree, bool post, LLVMBasicBlockRef a, LLVMBasicBlockRef b);
LLVMBasicBlockRef pw_tree_parent(void *tree, bool post, LLVMBasicBlockRef block);
void pw_tree_children(void *tree, bool post, LLVMBasicBlockRef block, PwListSink out);
LLVMBasicBlockRef pw_tree_common(void *tree, bool post, LLVMBasicBlockRef a, LLVMBasicBlockRef b);
bool pw_dominates_inst(void *tree, LLVMValueRef value, LLVMValueRef inst);
bool pw_dominates_use(void *tree, LLVMValueRef inst, uint32_t operand);
bool pw_post_dominates_inst(void *tree, LLVMValueRef a, LLVMValueRef b);
bool pw_edge_dominates(void *tree, LLVMBasicBlockRef from, LLVMBasicBlockRef to,
                       LLVMBasicBlockRef block);

typedef enum PwLoopBlocks {
  PW_LOOP_BLOCKS,
  PW_LOOP_LATCHES,
  PW_LOOP_EXITING,
  PW_LOOP_EXITS
} PwLoopBlocks;

PwLoop *pw_loop_for(void *info, LLVMBasicBlockRef block);
// Pushes the loops in preorder.
void pw_loops(void *info, PwListSink out);
void pw_loop_children(PwLoop *loop, PwListSink out);
PwLoop *pw_loop_parent(PwLoop *loop);
void pw_loop_blocks(PwLoop *loop, PwLoopBlocks which, PwListSink out);
LLVMBasicBlockRef pw_loop_preheader(PwLoop *loop);
bool pw_loop_contains(PwLoop *loop, LLVMBasicBlockRef block);
bool pw_loop_is_simplified(PwLoop *loop);
bool pw_loop_is_rotated(PwLoop *loop);

typedef struct PwRegion PwRegion;
typedef struct PwRegionNode {
  LLVMBasicBlockRef entry, exit;
  PwRegion *parent;
} PwRegionNode;

// Returns the top-level region if `block` is null.
PwRegion *pw_region_for(void *info, LLVMBasicBlockRef block);
PwRegionNode pw_region_node(PwRegion *region);
void pw_region_children(PwRegion *region, PwListSink out);
void pw_region_blocks(PwRegion *region, PwListSink out);
bool pw_region_contains(PwRegion *region, LLVMBasicBlockRef block);
bool pw_region_is_simple(PwRegion *region);

uint64_t pw_block_frequency(void *info, LLVMBasicBlockRef block);
bool pw_block_profile_count(void *info, LLVMBasicBlockRef block, uint64_t *count);
// The result is a fraction of 2^31.
uint32_t pw_edge_probability(void *info, LLVMBasicBlockRef from, LLVMBasicBlockRef to);
bool pw_edge_is_hot(void *info, LLVMBasicBlockRef from, LLVMBasicBlockRef to);

// Null stands for code outside the module, both as `caller` and in the list.
void pw_call_graph_callees(void *graph, LLVMValueRef caller, PwListSink out);
// In post order, pushes each SCC's functions, then null, then whether it has a cycle.
void pw_call_graph_components(void *graph, PwListSink out);
