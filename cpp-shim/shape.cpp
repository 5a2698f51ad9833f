// A function's dominators and loops, computed apart from the analysis managers: what a manager has
// cached changes how LLVM optimizes, and facts must not.
#include "support.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Module.h"
#include "llvm/TargetParser/Triple.h"

using namespace llvm;
using namespace pw;

struct PwShape;

namespace {

struct Evolution {
  TargetLibraryInfoImpl Target;
  TargetLibraryInfo Library;
  AssumptionCache Assumptions;
  ScalarEvolution Analysis;

  Evolution(Function &F, DominatorTree &Dominators, LoopInfo &Loops)
      : Target(Triple(F.getParent()->getTargetTriple())), Library(Target), Assumptions(F),
        Analysis(F, Library, Assumptions, Dominators, Loops) {}
};

} // namespace

struct PwShape {
  DominatorTree Dominators;
  LoopInfo Loops;
  std::unique_ptr<Evolution> Scalars;

  explicit PwShape(Function &F) : Dominators(F), Loops(Dominators) {}

  Loop *headedBy(LLVMBasicBlockRef Header) const {
    Loop *L = Loops.getLoopFor(unwrap(Header));
    return L && L->getHeader() == unwrap(Header) ? L : nullptr;
  }
};

// Null for a declaration, or if a block has no terminator.
PW_API PwShape *pw_shape_new(LLVMValueRef Ref) {
  Function &F = *unwrap<Function>(Ref);
  auto IsFinished = [](BasicBlock &Block) { return !Block.empty() && Block.back().isTerminator(); };
  return !F.empty() && all_of(F, IsFinished) ? new PwShape(F) : nullptr;
}

PW_API void pw_shape_free(PwShape *Shape) { delete Shape; }

// Pushes each reachable block, then its immediate dominator or null; dominators come first.
PW_API void pw_shape_dominators(const PwShape *Shape, PwListSink Out) {
  for (const DomTreeNode *Node : depth_first(Shape->Dominators.getRootNode())) {
    push(Out, Node->getBlock());
    push(Out, Node->getIDom() ? Node->getIDom()->getBlock() : nullptr);
  }
}

PW_API bool pw_shape_edge_dominates(const PwShape *Shape, LLVMBasicBlockRef From,
                                    LLVMBasicBlockRef To) {
  return Shape->Dominators.dominates(BasicBlockEdge(unwrap(From), unwrap(To)), unwrap(To));
}

// The headers, outer loops first.
PW_API void pw_shape_loops(const PwShape *Shape, PwListSink Out) {
  for (Loop *L : Shape->Loops.getLoopsInPreorder())
    push(Out, L->getHeader());
}

// The header of the innermost loop around the block, or null.
PW_API LLVMBasicBlockRef pw_shape_loop_of(const PwShape *Shape, LLVMBasicBlockRef Block) {
  Loop *L = Shape->Loops.getLoopFor(unwrap(Block));
  return L ? wrap(L->getHeader()) : nullptr;
}

PW_API LLVMBasicBlockRef pw_shape_loop_parent(const PwShape *Shape, LLVMBasicBlockRef Header) {
  Loop *L = Shape->headedBy(Header);
  return L && L->getParentLoop() ? wrap(L->getParentLoop()->getHeader()) : nullptr;
}

PW_API bool pw_shape_loop_contains(const PwShape *Shape, LLVMBasicBlockRef Header,
                                   LLVMBasicBlockRef Block) {
  Loop *L = Shape->headedBy(Header);
  return L && L->contains(unwrap(Block));
}

PW_API void pw_shape_loop_blocks(const PwShape *Shape, LLVMBasicBlockRef Header, PwListSink Out) {
  if (Loop *L = Shape->headedBy(Header))
    for (BasicBlock *Block : L->blocks())
      push(Out, Block);
}

// A distinct node of itself and `Properties`.
PW_API LLVMMetadataRef pw_loop_id(LLVMContextRef C, const LLVMMetadataRef *Properties,
                                  size_t Count) {
  SmallVector<Metadata *, 8> Operands{nullptr};
  for (LLVMMetadataRef Property : ArrayRef(Properties, Count))
    Operands.push_back(unwrap(Property));
  MDNode *ID = MDNode::getDistinct(*unwrap(C), Operands);
  ID->replaceOperandWith(0, ID);
  return wrap(ID);
}

// What ScalarEvolution can prove of the back edges that the loop takes; UINT64_MAX if nothing.
PW_API uint64_t pw_shape_most_back_edges(PwShape *Shape, LLVMBasicBlockRef Header) {
  Loop *L = Shape->headedBy(Header);
  if (!L)
    return UINT64_MAX;
  if (!Shape->Scalars)
    Shape->Scalars =
        std::make_unique<Evolution>(*L->getHeader()->getParent(), Shape->Dominators, Shape->Loops);
  auto *Most = dyn_cast<SCEVConstant>(Shape->Scalars->Analysis.getConstantMaxBackedgeTakenCount(L));
  return Most ? Most->getAPInt().getLimitedValue() : UINT64_MAX;
}
