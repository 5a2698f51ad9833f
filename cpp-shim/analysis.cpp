// LLVM's own analyses: api/analysis.h.
#include "managers.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/MemorySSA.h"
#include "llvm/Analysis/ScalarEvolution.h"

using namespace llvm;
using namespace pw;

namespace {

struct Known {
  AnalysisKey *Key;
  void *(*Fetch)(const PwManagers *, void *IR);
};

template <typename Analysis> Known onFunction() {
  return {Analysis::ID(), [](const PwManagers *Managers, void *IR) -> void * {
            return &functionManager(Managers).getResult<Analysis>(*static_cast<Function *>(IR));
          }};
}

Known known(PwLlvmAnalysis Which) {
  switch (Which) {
  case PW_ANALYSIS_DOMINATOR_TREE:
    return onFunction<DominatorTreeAnalysis>();
  case PW_ANALYSIS_LOOP_INFO:
    return onFunction<LoopAnalysis>();
  case PW_ANALYSIS_MEMORY_SSA:
    return onFunction<MemorySSAAnalysis>();
  case PW_ANALYSIS_ALIAS:
    return onFunction<AAManager>();
  case PW_ANALYSIS_SCALAR_EVOLUTION:
    return onFunction<ScalarEvolutionAnalysis>();
  }
  return {};
}

MemorySSA &ssa(void *Result) { return static_cast<MemorySSAAnalysis::Result *>(Result)->getMSSA(); }

} // namespace

const PwKey *pw_llvm_analysis_key(PwLlvmAnalysis Which) { return wrapKey(known(Which).Key); }

void *pw_llvm_analysis(const PwManagers *Managers, PwLlvmAnalysis Which, void *IR) {
  return known(Which).Fetch(Managers, IR);
}

bool pw_first_dominates(void *Tree, LLVMBasicBlockRef A, LLVMBasicBlockRef B) {
  return static_cast<DominatorTree *>(Tree)->dominates(unwrap(A), unwrap(B));
}

PwLoop *pw_first_loop_for(void *Info, LLVMBasicBlockRef Block) {
  return reinterpret_cast<PwLoop *>(static_cast<LoopInfo *>(Info)->getLoopFor(unwrap(Block)));
}

void pw_first_loops(void *Info, PwListSink Out) {
  for (Loop *L : static_cast<LoopInfo *>(Info)->getLoopsInPreorder())
    push(Out, L->getHeader());
}

void pw_first_loop_blocks(PwLoop *L, PwListSink Out) {
  for (BasicBlock *Block : reinterpret_cast<Loop *>(L)->blocks())
    push(Out, Block);
}

LLVMBasicBlockRef pw_first_loop_preheader(PwLoop *L) {
  return wrap(reinterpret_cast<Loop *>(L)->getLoopPreheader());
}

void *pw_first_access(void *Result, LLVMValueRef I) {
  return ssa(Result).getMemoryAccess(unwrap<Instruction>(I));
}

LLVMValueRef pw_first_clobber(void *Result, void *Access) {
  MemorySSA &SSA = ssa(Result);
  auto *Clobber = SSA.getWalker()->getClobberingMemoryAccess(static_cast<MemoryUseOrDef *>(Access));
  if (auto *Def = dyn_cast<MemoryDef>(Clobber))
    return wrap(Def->getMemoryInst());
  return wrap(static_cast<Value *>(Clobber->getBlock()));
}
