// The type behind api/shape.h.
#ifndef PASSWRIGHT_SHAPE_H
#define PASSWRIGHT_SHAPE_H

#include "support.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"

struct PwShape {
  llvm::DominatorTree Dominators;
  llvm::LoopInfo Loops;

  explicit PwShape(llvm::Function &F) : Dominators(F), Loops(Dominators) {}

  llvm::Loop *headedBy(LLVMBasicBlockRef Header) const {
    llvm::Loop *L = Loops.getLoopFor(llvm::unwrap(Header));
    return L && L->getHeader() == llvm::unwrap(Header) ? L : nullptr;
  }
};

#endif
