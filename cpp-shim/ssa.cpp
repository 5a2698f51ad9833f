// Moving values to the stack and back, and rebuilding SSA form.
#include "stand_ins.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"
#include "llvm/Transforms/Utils/SSAUpdater.h"

using namespace llvm;
using namespace pw;

struct PwSsaUse {
  LLVMValueRef inst;
  uint32_t index;
};

// This and the next return the new alloca. The value must have a use.
PW_API LLVMValueRef pw_demote_value(LLVMValueRef I) {
  return wrap(DemoteRegToStack(*unwrap<Instruction>(I)));
}

PW_API LLVMValueRef pw_demote_phi(const PwKept *Kept, LLVMValueRef Ref, PwListSink Unlinked) {
  auto *Phi = unwrap<PHINode>(Ref);
  StandIns Copies(Kept, *Phi->getFunction(), Unlinked);
  return wrap(DemotePHIToStack(Copies.of(Phi)));
}

PW_API bool pw_alloca_is_promotable(LLVMValueRef Alloca) {
  return isAllocaPromotable(unwrap<AllocaInst>(Alloca));
}

// What promotion deletes with an address: its accesses, casts and lifetime markers.
static void standInForUsers(StandIns &Copies, Instruction *Address) {
  // This also changes the tags of an assumption's bundles, which no stand-in would hand back.
  Address->dropDroppableUses();
  SmallSetVector<User *, 8> Users(Address->user_begin(), Address->user_end());
  for (User *Each : Users)
    if (Instruction *Copy = Copies.of(cast<Instruction>(Each)); !isa<LoadInst>(Copy))
      standInForUsers(Copies, Copy);
}

// Pushes each of `Watched` to `Heirs` as what has replaced it, or null.
PW_API void pw_promote(const PwKept *Kept, PwValues Allocas, PwValues Watched, PwListSink Heirs,
                       PwListSink Unlinked) {
  Function &F = *values<AllocaInst>(Allocas)[0]->getFunction();
  std::vector<WeakTrackingVH> Followed(values(Watched).begin(), values(Watched).end());
  {
    StandIns Copies(Kept, F, Unlinked);
    Copies.ofEach<DbgInfoIntrinsic>();
    SmallVector<AllocaInst *, 16> Slots;
    for (AllocaInst *Alloca : values<AllocaInst>(Allocas)) {
      Slots.push_back(Copies.of(Alloca));
      standInForUsers(Copies, Slots.back());
    }
    PromoteMemToReg(Slots, functionManager(Kept->managers).getResult<DominatorTreeAnalysis>(F));
  }
  for (Value *Heir : Followed)
    push(Heirs, Heir);
}

// Each block ends with the value at the same position. `Described` is null, or an instruction
// whose debug users are rewritten too.
PW_API void pw_ssa_rewrite(PwValues Blocks, PwValues Values, const PwSsaUse *Uses, size_t UseCount,
                           LLVMValueRef Described, PwListSink Phis) {
  SmallVector<PHINode *, 8> Inserted;
  SSAUpdater Updater(&Inserted);
  Updater.Initialize(values(Values)[0]->getType(), values(Values)[0]->getName());
  SmallDenseMap<BasicBlock *, Instruction *> Definitions;
  for (auto [Block, Definition] : zip(values<BasicBlock>(Blocks), values(Values))) {
    Updater.AddAvailableValue(Block, Definition);
    Definitions[Block] = dyn_cast<Instruction>(Definition);
  }
  for (const PwSsaUse &Each : ArrayRef(Uses, UseCount)) {
    auto *I = unwrap<Instruction>(Each.inst);
    // RewriteUse takes every use to come before its block's definition.
    Instruction *Local = Definitions.lookup(I->getParent());
    if (Local && !isa<PHINode>(I) && Local->getParent() == I->getParent() && Local->comesBefore(I))
      I->setOperand(Each.index, Local);
    else
      Updater.RewriteUse(I->getOperandUse(Each.index));
  }
  if (Described)
    Updater.UpdateDebugValues(unwrap<Instruction>(Described));
  for (PHINode *Phi : Inserted)
    push(Phis, Phi);
}
