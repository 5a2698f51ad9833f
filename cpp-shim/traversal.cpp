// Keeping LLVM's traversals of the call graph and of loops up to date.
#include "host.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;
using namespace pw;

PW_API void pw_scc_functions(const void *C, PwListSink Out) {
  for (LazyCallGraph::Node &Node : *static_cast<const LazyCallGraph::SCC *>(C))
    push(Out, &Node.getFunction());
}

// Returns a function to which the given one has a reference that LazyCallGraph cannot add, or null.
PW_API LLVMValueRef pw_scc_illegal_reference(const PwManagers *Managers, LLVMValueRef Ref) {
  Function &F = *unwrap<Function>(Ref);
  auto *Graph = moduleManager(Managers).getCachedResult<LazyCallGraphAnalysis>(*F.getParent());
  LazyCallGraph::Node *From = Graph ? Graph->lookup(F) : nullptr;
  if (!From || !Graph->lookupRefSCC(*From))
    return nullptr;
  SmallVector<Constant *, 16> Work;
  SmallPtrSet<Constant *, 16> Seen;
  for (BasicBlock &Block : F)
    for (Instruction &I : Block)
      for (Value *Operand : I.operands())
        if (auto *C = dyn_cast<Constant>(Operand); C && Seen.insert(C).second)
          Work.push_back(C);
  Function *Illegal = nullptr;
  LazyCallGraph::visitReferences(Work, Seen, [&](Function &Target) {
    LazyCallGraph::Node *To = Graph->lookup(Target);
    if (To && (*From)->lookup(*To))
      return;
    auto *Own = Graph->lookupRefSCC(*From), *Other = To ? Graph->lookupRefSCC(*To) : nullptr;
    if (!Other || (Other != Own && !Own->isAncestorOf(*Other)))
      Illegal = &Target;
  });
  return wrap(Illegal);
}

PW_API void pw_scc_update(const PwPassRun *Run, LLVMValueRef F) {
  auto &[AM, Graph, Result] = *static_cast<SccUpdater *>(Run->updater);
  LazyCallGraph::Node &Node = Graph.get(*unwrap<Function>(F));
  updateCGAndAnalysisManagerForCGSCCPass(Graph, *Graph.lookupSCC(Node), Node, AM, Result,
                                         functionManager(&Run->managers));
}

PW_API void pw_loop_delete(const PwPassRun *Run) {
  Loop &L = *static_cast<Loop *>(Run->ir);
  LoopStandardAnalysisResults &Results = loopResults(&Run->managers);
  for (Loop *Each : L.getLoopsInPreorder())
    static_cast<LPMUpdater *>(Run->updater)->markLoopAsDeleted(*Each, Each->getName());
  deleteDeadLoop(&L, &Results.DT, &Results.SE, &Results.LI, Results.MSSA);
}

PW_API void pw_loop_revisit(const PwPassRun *Run) {
  static_cast<LPMUpdater *>(Run->updater)->revisitCurrentLoop();
}

PW_API void pw_loop_pass_forget_scev(const PwManagers *Managers) {
  loopResults(Managers).SE.forgetAllLoops();
}

PW_API void pw_loop_pass_restore_lcssa(const PwManagers *Managers) {
  LoopStandardAnalysisResults &Results = loopResults(Managers);
  for (Loop *L : Results.LI)
    formLCSSARecursively(*L, Results.DT, &Results.LI, &Results.SE);
}
