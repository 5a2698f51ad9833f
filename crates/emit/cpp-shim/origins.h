// LLVM's passes over machine blocks build each branch anew, often without its location, and drop
// the locations of the instructions that they merge. Looking before and after such a pass gives an
// instruction its origin back, or else a list that holds all origins that it may have.
#ifndef PASSWRIGHT_ORIGINS_H
#define PASSWRIGHT_ORIGINS_H

#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include <set>
#include <unordered_map>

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

class Origins {
  // A line from here on is the number of a list.
  static constexpr uint32_t FirstList = 1 << 30;
  // A longer list would make the proof slow, and hardly help it.
  static constexpr size_t LongestList = 48;
  std::vector<std::vector<uint32_t>> Lists;

  // A conditional branch, or a call, store or volatile load.
  struct Seen {
    const MachineBasicBlock *Block;
    MachineInstr *Inst;
    uint32_t Line;
    // Equal for all that LLVM may merge. It is 0 for a branch whose condition is not known.
    size_t Shape;
    // For a branch, the line of the last instruction before its block's terminators.
    uint32_t LineBefore;
  };
  struct Listing {
    std::vector<Seen> Branches, Effects;
  } Before;
  using Counts = std::unordered_map<uint32_t, int>;

  static uint32_t lineOf(const DebugLoc &At) { return At ? At.getLine() : 0; }

  // Equal for a condition and its opposite.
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

  static Listing list(MachineFunction &MF) {
    Listing All;
    for (MachineBasicBlock &Block : MF) {
      uint32_t LineBefore = 0;
      bool IsFirst = true;
      for (MachineInstr &MI : Block) {
        uint32_t Line = lineOf(MI.getDebugLoc());
        if (MI.isConditionalBranch())
          All.Branches.push_back({&Block, &MI, Line,
                                  std::exchange(IsFirst, false) ? conditionOf(Block) : 0,
                                  LineBefore});
        else if (MI.isCall() || MI.mayStore() || (MI.mayLoad() && MI.hasOrderedMemoryRef()))
          All.Effects.push_back(
              {&Block, &MI, Line, MachineInstrExpressionTrait::getHashValue(&MI), 0});
        if (!MI.isTerminator() && !MI.isMetaInstruction())
          LineBefore = Line;
      }
    }
    return All;
  }

  // The line that stands for all of these, or 0 if one of them is unknown.
  uint32_t join(ArrayRef<uint32_t> Lines) {
    std::set<uint32_t> All;
    for (uint32_t Line : Lines) {
      if (Line < FirstList)
        All.insert(Line);
      else
        All.insert(Lists[Line - FirstList].begin(), Lists[Line - FirstList].end());
    }
    if (All.empty() || All.count(0) || All.size() > LongestList)
      return 0;
    Lists.emplace_back(All.begin(), All.end());
    return FirstList + Lists.size() - 1;
  }

  static void setLine(MachineInstr &MI, uint32_t Line) {
    if (DISubprogram *Scope = MI.getMF()->getFunction().getSubprogram(); Scope && Line)
      MI.setDebugLoc(DILocation::get(Scope->getContext(), Line, 0, Scope));
  }

  // Where the pass makes copies, one that is still there may have been merged all the same.
  void restoreEffects(ArrayRef<Seen> Now, bool MayCopy) {
    std::unordered_map<size_t, Counts> Missing;
    for (const Seen &Old : Before.Effects)
      ++Missing[Old.Shape][Old.Line];
    for (const Seen &New : Now)
      if (New.Line && !MayCopy)
        --Missing[New.Shape][New.Line];
    for (const Seen &New : Now) {
      if (New.Line)
        continue;
      SmallVector<uint32_t> Lines;
      for (auto [Line, Count] : Missing[New.Shape])
        if (Count > 0)
          Lines.push_back(Line);
      setLine(*New.Inst, join(Lines));
    }
  }

  // A branch is the one that its block had, if it tests the same and no such branch has vanished.
  // One that has vanished may have been merged into it, unless the code before it is untouched.
  void restoreBranches(ArrayRef<Seen> Now, bool MayCopy) {
    DenseMap<const MachineBasicBlock *, const Seen *> ByBlock;
    Counts Missing, InPlace;
    for (const Seen &Old : Before.Branches) {
      ByBlock.try_emplace(Old.Block, &Old);
      ++Missing[Old.Line];
    }
    auto Former = [&](const Seen &New) {
      const Seen *Old = ByBlock.lookup(New.Block);
      return Old && Old->Shape && Old->Shape == New.Shape ? Old : nullptr;
    };
    auto IsUntouched = [&](const Seen &New) {
      return Former(New) && New.LineBefore && Former(New)->LineBefore == New.LineBefore;
    };
    for (const Seen &New : Now) {
      if (New.Line || IsUntouched(New))
        --Missing[New.Line ? New.Line : Former(New)->Line];
      else if (Former(New))
        ++InPlace[Former(New)->Line];
    }
    for (const Seen &New : Now) {
      if (New.Line || !New.Shape)
        continue;
      const Seen *Own = Former(New);
      SmallVector<uint32_t> Lines;
      bool HasRival = false;
      for (const Seen &Old : Before.Branches) {
        bool IsMissing = Missing[Old.Line] > 0;
        bool IsAlike = Old.Shape == New.Shape || (!Old.Shape && IsMissing);
        if (&Old == Own)
          Lines.push_back(Old.Line);
        if (!IsAlike || (IsUntouched(New) && Old.LineBefore))
          continue;
        HasRival |= Missing[Old.Line] > InPlace[Old.Line];
        if (IsMissing || MayCopy)
          Lines.push_back(Old.Line);
      }
      uint32_t Line = Own && !HasRival ? Own->Line : join(Lines);
      for (MachineInstr &End : New.Inst->getParent()->terminators())
        if (&End == New.Inst || End.isUnconditionalBranch())
          setLine(End, Line);
    }
  }

public:
  // The one IR instruction that the location stands for, or 0.
  static uint32_t single(const DebugLoc &At) { return lineOf(At) < FirstList ? lineOf(At) : 0; }

  // The IR instructions that it may stand for, if it has a list of them.
  ArrayRef<uint32_t> several(const DebugLoc &At) const {
    if (lineOf(At) < FirstList)
      return {};
    return Lists[lineOf(At) - FirstList];
  }

  void remember(MachineFunction &MF) { Before = list(MF); }

  void restore(MachineFunction &MF, bool MayCopy) {
    Listing Now = list(MF);
    restoreEffects(Now.Effects, MayCopy);
    restoreBranches(Now.Branches, MayCopy);
    Before = {};
  }
};

} // namespace pw

#endif
