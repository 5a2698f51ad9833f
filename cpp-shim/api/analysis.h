// LLVM's own analyses.

typedef enum PwLlvmAnalysis {
  PW_ANALYSIS_DOMINATOR_TREE,
  PW_ANALYSIS_LOOP_INFO,
  PW_ANALYSIS_MEMORY_SSA,
  PW_ANALYSIS_ALIAS,
  PW_ANALYSIS_SCALAR_EVOLUTION
} PwLlvmAnalysis;

const PwKey *pw_llvm_analysis_key(PwLlvmAnalysis which);
// The analysis's Result for a function or module, computed if need be.
void *pw_llvm_analysis(const PwManagers *managers, PwLlvmAnalysis which, void *ir);

bool pw_first_dominates(void *tree, LLVMBasicBlockRef a, LLVMBasicBlockRef b);
PwLoop *pw_first_loop_for(void *info, LLVMBasicBlockRef block);
void pw_first_loops(void *info, PwListSink out);
void pw_first_loop_blocks(PwLoop *loop, PwListSink out);
LLVMBasicBlockRef pw_first_loop_preheader(PwLoop *loop);
void *pw_first_access(void *result, LLVMValueRef inst);
// Null for the entry; else an instruction, or the block of a phi.
LLVMValueRef pw_first_clobber(void *result, void *access);
