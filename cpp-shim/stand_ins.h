// Lets a utility that frees instructions run while Rust holds handles to them. What the
// utility deletes is only unlinked, and pushed to `Unlinked`.
#ifndef PASSWRIGHT_STAND_INS_H
#define PASSWRIGHT_STAND_INS_H

#include "updaters.h"

namespace pw {

template <typename T = Value> ArrayRef<T *> values(PwValues List) {
  return {reinterpret_cast<T *const *>(List.data), List.size};
}

// The utility works on a copy of each instruction that it may free. Afterwards, the original takes
// the place of a copy that has survived, and the other originals stay unlinked.
class StandIns {
  const PwKept *Kept;
  Function &F;
  PwListSink Unlinked;
  SmallVector<std::pair<Instruction *, WeakVH>, 8> Pairs;
  // For each original, and for each copy itself.
  DenseMap<Instruction *, Instruction *> CopyOf;

  static void exchange(Instruction *Old, Instruction *New) {
    New->insertInto(Old->getParent(), Old->getIterator());
    New->takeName(Old);
    replaceUses(Old, New);
    Old->setMetadata(LLVMContext::MD_DIAssignID, nullptr);
    Old->removeFromParent();
    if (auto *Phi = dyn_cast<PHINode>(Old))
      while (unsigned Count = Phi->getNumIncomingValues())
        Phi->removeIncomingValue(Count - 1, /*DeletePHIIfEmpty=*/false);
    Old->dropAllReferences();
  }

  static void restore(Instruction *Original, Instruction *Copy) {
    auto *Phi = dyn_cast<PHINode>(Original);
    for (Use &Operand : Copy->operands())
      if (Phi)
        Phi->addIncoming(Operand, cast<PHINode>(Copy)->getIncomingBlock(Operand));
      else
        Original->setOperand(Operand.getOperandNo(), Operand);
    Original->copyMetadata(*Copy);
    Original->setDebugLoc(Copy->getDebugLoc());
    exchange(Copy, Original);
    Copy->deleteValue();
  }

public:
  StandIns(const PwKept *Kept, Function &F, PwListSink Unlinked)
      : Kept(Kept), F(F), Unlinked(Unlinked) {}

  template <typename T> T *of(T *Original) {
    if (Instruction *Known = CopyOf.lookup(Original))
      return cast<T>(Known);
    Instruction *Copy = Original->clone();
    CopyOf.insert({Original, Copy});
    CopyOf.insert({Copy, Copy});
    exchange(Original, Copy);
    Pairs.emplace_back(Original, Copy);
    return cast<T>(Copy);
  }

  template <typename... Classes> void ofEach() {
    for (BasicBlock &Block : F)
      for (Instruction &I : make_early_inc_range(Block))
        if (isa<Classes...>(I))
          of(&I);
  }

  ~StandIns() {
    for (auto &[Original, Copy] : Pairs)
      if (Copy)
        restore(Original, cast<Instruction>(Copy));
      else
        push(Unlinked, Original);
    // The cache is never invalidated, and the utility may have added or removed assumptions.
    if (auto *Cache = functionManager(Kept->managers).getCachedResult<AssumptionAnalysis>(F))
      Cache->clear();
  }
};

} // namespace pw

#endif
