// LLVM's passes over machine blocks build each branch anew, often without its location, and drop
// the locations of the instructions that they merge. Looking before and after such a pass gives an
// instruction its origin back, or else a list that holds all origins that it may have.
#ifndef PASSWRIGHT_ORIGINS_H
#define PASSWRIGHT_ORIGINS_H

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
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

// Each kind of pass may move, merge and delete instructions.
enum class PassKind {
  Folds,
  Copies,
  // It copies too, and makes one branch of two that follow each other.
  Predicates,
};

class Origins {
  // A line from here on is the number of a list.
  static constexpr uint32_t FirstList = 1 << 30;
  // A longer list would make the proof slow, and hardly help it.
  static constexpr size_t LongestList = 48;
  std::vector<std::vector<uint32_t>> Lists;

  // A conditional branch, or a call, store or volatile load.
  struct Seen {
    MachineInstr *Inst;
    uint32_t Line;
    // Equal for all that LLVM may merge. It is 0 for a branch whose condition is not known.
    size_t Shape;
  };
  struct SeenBlock {
    SmallVector<const MachineBasicBlock *, 2> Successors;
    SmallVector<Seen, 1> Branches;
    // Those of its instructions before the terminators, where they have one.
    std::vector<uint32_t> Lines;
  };
  struct Listing {
    MapVector<const MachineBasicBlock *, SeenBlock> Blocks;
    std::vector<Seen> Effects;
  } Before;
  using Counts = std::unordered_map<uint32_t, int>;

  static uint32_t lineOf(const DebugLoc &At) {
    return At && At.getCol() == Column ? At.getLine() : 0;
  }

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
      SeenBlock &Own = All.Blocks[&Block];
      Own.Successors.assign(Block.succ_begin(), Block.succ_end());
      for (MachineInstr &MI : Block) {
        uint32_t Line = lineOf(MI.getDebugLoc());
        if (MI.isConditionalBranch())
          Own.Branches.push_back({&MI, Line, Own.Branches.empty() ? conditionOf(Block) : 0});
        else if (MI.isCall() || MI.mayStore() || (MI.mayLoad() && MI.hasOrderedMemoryRef()))
          All.Effects.push_back({&MI, Line, MachineInstrExpressionTrait::getHashValue(&MI)});
        if (Line && !MI.isTerminator() && !MI.isMetaInstruction())
          Own.Lines.push_back(Line);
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
    if (All.size() == 1)
      return *All.begin();
    Lists.emplace_back(All.begin(), All.end());
    return FirstList + Lists.size() - 1;
  }

  static void setLine(MachineInstr &MI, uint32_t Line) {
    if (DISubprogram *Scope = MI.getMF()->getFunction().getSubprogram(); Scope && Line)
      MI.setDebugLoc(DILocation::get(Scope->getContext(), Line, Column, Scope));
  }

  // Where the pass makes copies, one that is still there may have been merged all the same.
  void restoreEffects(ArrayRef<Seen> Now, PassKind Pass) {
    std::unordered_map<size_t, Counts> Missing;
    for (const Seen &Old : Before.Effects)
      ++Missing[Old.Shape][Old.Line];
    for (const Seen &New : Now)
      if (New.Line && Pass == PassKind::Folds)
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

  // The branch that a block had, if it tested the same as the one that it has now.
  const Seen *former(const MachineBasicBlock *Block, const Seen &New) const {
    auto Old = Before.Blocks.find(Block);
    if (Old == Before.Blocks.end() || Old->second.Branches.empty() || !New.Shape)
      return nullptr;
    return Old->second.Branches[0].Shape == New.Shape ? &Old->second.Branches[0] : nullptr;
  }

  // The branches that came first after the block's instructions, wherever those were. The search
  // goes on past a branch that is missing, since the pass may have deleted it.
  SmallVector<const Seen *> following(const MachineBasicBlock *Block, const SeenBlock &Now,
                                      Counts &Missing) const {
    SmallSetVector<const MachineBasicBlock *, 8> Reached;
    SmallDenseSet<uint32_t, 16> Lines(Now.Lines.begin(), Now.Lines.end());
    for (const auto &[Address, Old] : Before.Blocks)
      if (Address == Block || any_of(Old.Lines, [&](uint32_t Line) { return Lines.count(Line); }))
        Reached.insert(Address);
    SmallVector<const Seen *> Found;
    for (size_t Next = 0; Next < Reached.size(); ++Next) {
      const SeenBlock &Old = Before.Blocks.find(Reached[Next])->second;
      append_range(Found, make_pointer_range(Old.Branches));
      if (Old.Branches.empty() || Missing[Old.Branches[0].Line] > 0)
        Reached.insert(Old.Successors.begin(), Old.Successors.end());
    }
    return Found;
  }

  // A branch is the one that its block had, if it tests the same and no such branch has vanished.
  // One that has vanished may have been merged into it.
  void restoreBranches(const Listing &Now, PassKind Pass) {
    SmallVector<const Seen *> All;
    Counts Missing, InPlace;
    for (const auto &Old : Before.Blocks)
      append_range(All, make_pointer_range(Old.second.Branches));
    for (const Seen *Old : All)
      ++Missing[Old->Line];
    for (const auto &[Block, Own] : Now.Blocks) {
      for (const Seen &New : Own.Branches) {
        const Seen *Former = New.Line ? nullptr : former(Block, New);
        if (New.Line)
          --Missing[New.Line];
        else if (Former && !Own.Lines.empty() && Own.Lines == Before.Blocks[Block].Lines)
          --Missing[Former->Line];
        else if (Former)
          ++InPlace[Former->Line];
      }
    }
    for (const auto &[Block, Own] : Now.Blocks) {
      if (Own.Branches.empty() || Own.Branches[0].Line || !Own.Branches[0].Shape)
        continue;
      const Seen &New = Own.Branches[0], *Former = former(Block, New);
      auto MayBeIt = [&](const Seen *Old) {
        bool IsMissing = Missing[Old->Line] > 0;
        if (Old->Shape != New.Shape)
          return IsMissing && (!Old->Shape || Pass == PassKind::Predicates);
        return IsMissing || Old == Former || Pass != PassKind::Folds || !Own.Lines.empty();
      };
      auto IsRival = [&](const Seen *Old) {
        return MayBeIt(Old) && Missing[Old->Line] > InPlace[Old->Line];
      };
      SmallVector<uint32_t> Lines;
      if (Former && Pass != PassKind::Predicates && none_of(All, IsRival))
        Lines.push_back(Former->Line);
      else
        for (const Seen *Old : Own.Lines.empty() ? All : following(Block, Own, Missing))
          if (MayBeIt(Old))
            Lines.push_back(Old->Line);
      uint32_t Line = join(Lines);
      for (MachineInstr &End : New.Inst->getParent()->terminators())
        if (&End == New.Inst || End.isUnconditionalBranch())
          setLine(End, Line);
    }
  }

public:
  // It tells our lines from those of the source, which merging two locations can bring back.
  static constexpr unsigned Column = 0xffff;

  // The one IR instruction that the location stands for, or 0.
  static uint32_t single(const DebugLoc &At) { return lineOf(At) < FirstList ? lineOf(At) : 0; }

  // The IR instructions that it may stand for, if it has a list of them.
  ArrayRef<uint32_t> several(const DebugLoc &At) const {
    if (lineOf(At) < FirstList)
      return {};
    return Lists[lineOf(At) - FirstList];
  }

  void remember(MachineFunction &MF) { Before = list(MF); }

  void restore(MachineFunction &MF, PassKind Pass) {
    Listing Now = list(MF);
    restoreEffects(Now.Effects, Pass);
    restoreBranches(Now, Pass);
    Before = {};
  }
};

} // namespace pw

#endif
