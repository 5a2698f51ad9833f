// How an edit updates debug info, and the analyses that its pass keeps.
#ifndef PASSWRIGHT_UPDATERS_H
#define PASSWRIGHT_UPDATERS_H

#include "compat.h"
#include "managers.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/MemorySSA.h"
#include "llvm/Analysis/MemorySSAUpdater.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/IntrinsicInst.h"

namespace pw {

using namespace llvm;

// replaceAllUsesWith may free the metadata operands of debug intrinsics, which Rust may hold.
inline void replaceUses(Value *Old, Value *New) {
  auto Redirect = [&](auto *Debug) { Debug->replaceVariableLocationOp(Old, New); };
  PW_FOR_EACH_DEBUG_USER(Old, Redirect);
  Old->replaceNonMetadataUsesWith(New);
}

inline bool isLlvmKind(unsigned Kind) {
#define LLVM_FIXED_MD_KIND(Enumerator, Name, Number) Kind == Number ||
  return
#include "llvm/IR/FixedMetadataKinds.def"
      false;
#undef LLVM_FIXED_MD_KIND
}

// The analyses that an edit of one function keeps up to date.
struct Updaters {
  FunctionAnalysisManager &AM;
  Function &F;
  DominatorTree *Dominators = nullptr;
  LoopInfo *Loops = nullptr;
  std::optional<MemorySSAUpdater> Memory;

  Updaters(const PwKept *Kept, Function &F) : AM(functionManager(Kept->managers)), F(F) {
    if (Kept->dominators)
      Dominators = AM.getCachedResult<DominatorTreeAnalysis>(F);
    if (Kept->loops)
      Loops = AM.getCachedResult<LoopAnalysis>(F);
    if (Kept->memory_ssa)
      if (auto *Result = AM.getCachedResult<MemorySSAAnalysis>(F))
        Memory.emplace(&Result->getMSSA());
    // LLVM needs the dominator tree to update LoopInfo, and the pass may have abandoned only the
    // tree.
    if (Loops && !Dominators)
      Dominators = &AM.getResult<DominatorTreeAnalysis>(F);
  }

  MemorySSAUpdater *memory() { return Memory ? &*Memory : nullptr; }

  // The updater crashes on an instruction that gets no access, and cannot be asked beforehand.
  bool getsAccess(Instruction *I) {
    if (!I->mayReadOrWriteMemory())
      return false;
    if (auto *Call = dyn_cast<IntrinsicInst>(I))
      for (Intrinsic::ID Exempt : {PW_INTRINSICS_WITHOUT_ACCESS})
        if (Call->getIntrinsicID() == Exempt)
          return false;
    return isModOrRefSet(AM.getResult<AAManager>(F).getModRefInfo(I, std::nullopt));
  }

  void added(Instruction *I) {
    if (auto *Assume = dyn_cast<AssumeInst>(I))
      if (auto *Cache = AM.getCachedResult<AssumptionAnalysis>(F))
        Cache->registerAssumption(Assume);
    if (!Memory || !getsAccess(I))
      return;
    MemorySSA &SSA = *Memory->getMemorySSA();
    MemoryUseOrDef *Previous = nullptr;
    for (Instruction *At = I->getPrevNode(); At && !Previous; At = At->getPrevNode())
      Previous = SSA.getMemoryAccess(At);
    MemoryAccess *Entry = SSA.getLiveOnEntryDef();
    MemoryAccess *Access =
        Previous ? Memory->createMemoryAccessAfter(I, Entry, Previous)
                 : Memory->createMemoryAccessInBB(I, Entry, I->getParent(), MemorySSA::Beginning);
    if (!Dominators->isReachableFromEntry(I->getParent()))
      return;
    if (auto *Def = dyn_cast<MemoryDef>(Access))
      Memory->insertDef(Def, /*RenameUses=*/true);
    else
      Memory->insertUse(cast<MemoryUse>(Access), /*RenameUses=*/true);
  }

  void removing(Instruction *I) {
    // The cache is never invalidated, and would go on reading the unlinked call.
    if (isa<AssumeInst>(I))
      if (auto *Cache = AM.getCachedResult<AssumptionAnalysis>(F))
        Cache->clear();
    if (Memory)
      Memory->removeMemoryAccess(I);
  }
};

} // namespace pw

#endif
