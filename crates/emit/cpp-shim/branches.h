// LLVM's branch folding and block placement build each branch anew, and often without its location.
// The two passes here stand around one of those, and give a branch its location back.
#ifndef PASSWRIGHT_BRANCHES_H
#define PASSWRIGHT_BRANCHES_H

#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include <unordered_set>

namespace pw {

using namespace llvm;

// A pass that changes no code.
class Onlooker : public MachineFunctionPass {
  std::function<void(MachineFunction &)> Look;

public:
  static inline char ID;
  explicit Onlooker(decltype(Look) Look) : MachineFunctionPass(ID), Look(std::move(Look)) {}
  StringRef getPassName() const override { return "Trace the origins of machine instructions"; }
  void getAnalysisUsage(AnalysisUsage &Usage) const override {
    Usage.setPreservesAll();
    MachineFunctionPass::getAnalysisUsage(Usage);
  }
  bool runOnMachineFunction(MachineFunction &MF) override {
    Look(MF);
    return false;
  }
};

class Branches {
  struct Branch {
    const MachineBasicBlock *Block;
    MachineInstr *Inst;
    DebugLoc At;
    // Equal for a condition and its opposite, and 0 if the target cannot say what it is.
    size_t Condition;
  };
  std::vector<Branch> Before;

  static size_t conditionOf(MachineBasicBlock &Block) {
    const TargetInstrInfo &TII = *Block.getParent()->getSubtarget().getInstrInfo();
    MachineBasicBlock *True = nullptr, *False = nullptr;
    SmallVector<MachineOperand, 4> Operands;
    if (TII.analyzeBranch(Block, True, False, Operands) || Operands.empty())
      return 0;
    auto Hash = [&] { return size_t(hash_combine_range(Operands.begin(), Operands.end())); };
    size_t Own = Hash();
    return TII.reverseBranchCondition(Operands) ? Own : std::min(Own, Hash());
  }

  // The first conditional branch of each block.
  static std::vector<Branch> list(MachineFunction &MF) {
    std::vector<Branch> All;
    for (MachineBasicBlock &Block : MF) {
      auto Ends = Block.terminators();
      auto First = find_if(Ends, [](MachineInstr &MI) { return MI.isConditionalBranch(); });
      if (First != Ends.end())
        All.push_back({&Block, &*First, First->getDebugLoc(), conditionOf(Block)});
    }
    return All;
  }

public:
  void remember(MachineFunction &MF) { Before = list(MF); }

  // A branch is the one that its block had, if it tests the same and no such branch has vanished.
  // One that has vanished may have been merged into it.
  void restore(MachineFunction &MF) {
    DenseMap<const MachineBasicBlock *, const Branch *> ByBlock;
    DenseMap<const DILocation *, int> Missing;
    for (const Branch &Old : Before) {
      ByBlock[Old.Block] = &Old;
      ++Missing[Old.At];
    }
    std::vector<std::pair<MachineInstr *, const Branch *>> Candidates;
    for (const Branch &New : list(MF)) {
      const Branch *Old = ByBlock.lookup(New.Block);
      bool HasOrigin = New.At && New.At.getLine() && Missing.count(New.At);
      if (HasOrigin) {
        --Missing[New.At];
      } else if (Old && Old->Condition && Old->Condition == New.Condition) {
        --Missing[Old->At];
        Candidates.emplace_back(New.Inst, Old);
      }
    }
    std::unordered_set<size_t> Vanished;
    for (const Branch &Old : Before)
      if (Missing[Old.At] > 0)
        Vanished.insert(Old.Condition);
    for (auto [Inst, Old] : Candidates)
      if (!Vanished.count(Old->Condition))
        for (MachineInstr &End : Inst->getParent()->terminators())
          if (&End == Inst || End.isUnconditionalBranch())
            End.setDebugLoc(Old->At);
    Before.clear();
  }
};

} // namespace pw

#endif
