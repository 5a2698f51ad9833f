// Splitting and joining blocks, and editing phis.
#include "llvm/Analysis/CFG.h"
#include "updaters.h"
#include "llvm/Analysis/DomTreeUpdater.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace pw;

PW_API LLVMBasicBlockRef pw_split_block(const PwKept *Kept, LLVMValueRef Before,
                                        bool TakesRecords) {
  auto *I = unwrap<Instruction>(Before);
  Updaters Update(Kept, *I->getFunction());
  return wrap(SplitBlock(I->getParent(), PW_SPLIT_POINT(I, TakesRecords), Update.Dominators,
                         Update.Loops, Update.memory()));
}

// SplitEdge would at times split the top off `To`, and its update of MemorySSA then crashes.
PW_API LLVMBasicBlockRef pw_split_edge(const PwKept *Kept, LLVMBasicBlockRef FromRef,
                                       LLVMBasicBlockRef ToRef) {
  BasicBlock *From = unwrap(FromRef), *To = unwrap(ToRef);
  Instruction *End = From->getTerminator();
  if (isa<BranchInst>(End) && End->getNumSuccessors() == 1)
    return pw_split_block(Kept, wrap(End), false);
  Updaters Update(Kept, *From->getParent());
  MDNode *LoopID = End->getMetadata(LLVMContext::MD_loop);
  bool GoesBack = LoopID && (Update.Dominators ? Update.Dominators->dominates(To, From)
                                               : DominatorTree(Update.F).dominates(To, From));
  CriticalEdgeSplittingOptions Options(Update.Dominators, Update.Loops, Update.memory());
  BasicBlock *New =
      SplitKnownCriticalEdge(End, GetSuccessorNumber(From, To), Options.setPreserveLCSSA());
  // A loop's properties and facts are on its latches.
  if (New && LoopID) {
    New->getTerminator()->setMetadata(LLVMContext::MD_loop, GoesBack ? LoopID : nullptr);
    if (GoesBack && !is_contained(successors(From), To))
      End->setMetadata(LLVMContext::MD_loop, nullptr);
  }
  return wrap(New);
}

// Moves all of `Block` to the end of `Into`, which has no terminator.
PW_API void pw_block_append(LLVMBasicBlockRef Into, LLVMBasicBlockRef Block) {
  unwrap(Block)->replaceSuccessorsPhiUsesWith(unwrap(Into));
  unwrap(Into)->splice(unwrap(Into)->end(), unwrap(Block));
}

// `ElseEnd` may be null.
PW_API void pw_split_if(const PwKept *Kept, LLVMValueRef Condition, LLVMValueRef Before,
                        LLVMValueRef *ThenEnd, LLVMValueRef *ElseEnd) {
  auto *I = unwrap<Instruction>(Before);
  BasicBlock *Head = I->getParent(), *Then = nullptr, *Else = nullptr;
  Updaters Update(Kept, *I->getFunction());
  DomTreeUpdater Dominators(Update.Dominators, DomTreeUpdater::UpdateStrategy::Eager);
  SplitBlockAndInsertIfThenElse(unwrap(Condition), I, &Then, ElseEnd ? &Else : nullptr, false,
                                false, nullptr, &Dominators, Update.Loops);
  // The new arms touch no memory yet, so MemorySSA needs no new phi.
  if (Update.Memory)
    Update.Memory->moveAllAfterSpliceBlocks(Head, I->getParent(), I);
  *ThenEnd = wrap(Then->getTerminator());
  if (ElseEnd)
    *ElseEnd = wrap(Else->getTerminator());
}

PW_API void pw_phi_remove_incoming(LLVMValueRef Phi, uint32_t Index) {
  unwrap<PHINode>(Phi)->removeIncomingValue(Index, /*DeletePHIIfEmpty=*/false);
}

PW_API void pw_phi_set_incoming_block(LLVMValueRef Phi, uint32_t Index, LLVMBasicBlockRef Block) {
  unwrap<PHINode>(Phi)->setIncomingBlock(Index, unwrap(Block));
}
