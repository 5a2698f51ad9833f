// The C++ side of each row in main.rs, and the clock that times both sides.
#include "compat.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/MemorySSA.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Passes/PassBuilder.h"
#include PW_PASS_PLUGIN_HEADER
#include <ctime>

using namespace llvm;

namespace {

uint64_t Checksum = 0;

uint64_t weigh(const MemorySSA &SSA, const MemoryAccess *Clobber) {
  return SSA.isLiveOnEntryDef(Clobber) ? 1 : isa<MemoryDef>(Clobber) ? 1 << 20 : 1ULL << 40;
}

void operands(Function &F, FunctionAnalysisManager &) {
  uint64_t Sum = 0;
  for (Instruction &I : instructions(F)) {
    Sum += isa<LoadInst>(I);
    for (Value *Operand : I.operands())
      Sum += isa<Instruction>(Operand) ? 1 << 20 : 0;
  }
  Checksum += Sum;
}

void dominators(Function &F, FunctionAnalysisManager &AM) {
  DominatorTree &Tree = AM.getResult<DominatorTreeAnalysis>(F);
  Instruction *Previous = &F.front().front();
  for (Instruction &I : instructions(F))
    Checksum += Tree.dominates(std::exchange(Previous, &I), &I);
}

void scev(Function &F, FunctionAnalysisManager &AM) {
  ScalarEvolution &Evolution = AM.getResult<ScalarEvolutionAnalysis>(F);
  for (Instruction &I : instructions(F))
    if (Evolution.isSCEVable(I.getType()))
      Checksum += Evolution.getTypeSizeInBits(Evolution.getSCEV(&I)->getType());
}

// Only values that leave their block get a bit, each block is summed up once, and a block is
// visited again only when a successor has changed.
void liveness(Function &F, FunctionAnalysisManager &) {
  DenseMap<const Value *, unsigned> Bits;
  for (Argument &Arg : F.args())
    Bits.try_emplace(&Arg, Bits.size());
  for (Instruction &I : instructions(F))
    if (I.isUsedOutsideOfBlock(I.getParent()) ||
        any_of(I.users(), [](User *Each) { return isa<PHINode>(Each); }))
      Bits.try_emplace(&I, Bits.size());

  struct Sets {
    BitVector Defined, In, Out;
    bool IsDue = true;
  };
  SmallVector<BasicBlock *, 32> Order(post_order(&F));
  std::vector<Sets> All(Order.size());
  DenseMap<const BasicBlock *, Sets *> Of(Order.size());
  for (auto [Block, Own] : zip(Order, All)) {
    Own.Defined = Own.In = Own.Out = BitVector(Bits.size());
    Of[Block] = &Own;
  }
  for (auto [Block, Own] : zip(Order, All))
    for (Instruction &I : *Block) {
      if (auto Bit = Bits.find(&I); Bit != Bits.end())
        Own.Defined.set(Bit->second);
      auto *Phi = dyn_cast<PHINode>(&I);
      for (Use &Operand : I.operands()) {
        auto *Source = dyn_cast<Instruction>(Operand);
        if (!Source && !isa<Argument>(Operand))
          continue;
        if (Phi) {
          if (Sets *From = Of.lookup(Phi->getIncomingBlock(Operand)))
            From->Out.set(Bits.lookup(Operand));
        } else if (!Source || Source->getParent() != Block)
          Own.In.set(Bits.lookup(Operand));
      }
    }

  BitVector Through;
  for (bool Again = true; std::exchange(Again, false);)
    for (auto [Block, Own] : zip(Order, All)) {
      if (!std::exchange(Own.IsDue, false))
        continue;
      Through = Own.Out;
      Through.reset(Own.Defined);
      Own.In |= Through;
      for (BasicBlock *Before : predecessors(Block))
        if (Sets *From = Of.lookup(Before); From && Own.In.test(From->Out)) {
          From->Out |= Own.In;
          From->IsDue = true;
          Again |= From <= &Own;
        }
    }
  for (Sets &Own : All)
    Checksum += Own.Out.count();
}

void print(Function &F, FunctionAnalysisManager &) {
  std::string Text;
  raw_string_ostream OS(Text);
  F.print(OS);
  for (BasicBlock &Block : F)
    Checksum += Block.size();
}

template <bool Asks> void instrument(Function &F, FunctionAnalysisManager &AM) {
  IRBuilder<> Builder(F.getContext());
  FunctionCallee Hook =
      F.getParent()->getOrInsertFunction("on_access", Builder.getVoidTy(), Builder.getPtrTy());
  for (Instruction &I : instructions(F))
    if (Value *Address = getLoadStorePointerOperand(&I)) {
      Builder.SetInsertPoint(&I);
      Builder.CreateCall(Hook, Address);
      Checksum += !Asks || isModSet(AM.getResult<AAManager>(F).getModRefInfo(&I, std::nullopt));
    }
  if (verifyFunction(F))
    report_fatal_error("the function is broken");
}

void setFact(Function &F, FunctionAnalysisManager &) {
  LLVMContext &C = F.getContext();
  unsigned Kind = C.getMDKindID("weight"), Next = 0;
  for (Instruction &I : instructions(F)) {
    Constant *Weight = ConstantInt::get(Type::getInt32Ty(C), Next++ % 64);
    I.setMetadata(Kind, MDNode::get(C, ConstantAsMetadata::get(Weight)));
  }
}

struct Cost {
  uint32_t Cycles = 0, Bytes = 0, Visits = 0;
};

Cost getCost(const Instruction &I, unsigned Kind) {
  MDNode *Node = I.getMetadata(Kind);
  auto Field = [&](unsigned Index) -> uint32_t {
    return mdconst::extract<ConstantInt>(Node->getOperand(Index))->getZExtValue();
  };
  return Node ? Cost{Field(0), Field(1), Field(2)} : Cost{};
}

void setCost(Instruction &I, unsigned Kind, IntegerType *Int, Cost New) {
  auto Field = [&](uint32_t N) { return ConstantAsMetadata::get(ConstantInt::get(Int, N)); };
  Metadata *Fields[] = {Field(New.Cycles), Field(New.Bytes), Field(New.Visits)};
  I.setMetadata(Kind, MDNode::get(Int->getContext(), Fields));
}

void prepareFacts(Function &F, FunctionAnalysisManager &) {
  unsigned Kind = F.getContext().getMDKindID("cost"), Next = 0;
  for (Instruction &I : instructions(F)) {
    setCost(I, Kind, Type::getInt32Ty(F.getContext()), {Next % 64, Next % 4, 0});
    ++Next;
  }
}

template <bool Updates> void visitFacts(Function &F, FunctionAnalysisManager &) {
  unsigned Kind = F.getContext().getMDKindID("cost");
  IntegerType *Int = Type::getInt32Ty(F.getContext());
  uint64_t Sum = 0;
  for (int Repeat = 0; Repeat < 8; ++Repeat)
    for (Instruction &I : instructions(F)) {
      auto [Cycles, Bytes, Visits] = getCost(I, Kind);
      Sum += Cycles + Bytes + Visits;
      if (Updates)
        setCost(I, Kind, Int, {Cycles + Bytes, Bytes, Visits + 1});
    }
  Checksum += Sum;
}

void dropFacts(Function &F, FunctionAnalysisManager &) {
  for (StringRef Name : {"weight", "cost"}) {
    unsigned Kind = F.getContext().getMDKindID(Name);
    for (Instruction &I : instructions(F))
      I.setMetadata(Kind, nullptr);
  }
}

void dropCalls(Function &F, FunctionAnalysisManager &) {
  Function *Hook = F.getParent()->getFunction("on_access");
  for (Instruction &I : make_early_inc_range(instructions(F)))
    if (Hook && isa<CallInst>(I) && cast<CallInst>(I).getCalledFunction() == Hook)
      I.eraseFromParent();
}

void empty(Function &, FunctionAnalysisManager &) {}

void walker(Function &F, FunctionAnalysisManager &AM) {
  MemorySSA &SSA = AM.getResult<MemorySSAAnalysis>(F).getMSSA();
  MemorySSAWalker &Walker = *SSA.getWalker();
  for (Instruction &I : instructions(F))
    if (MemoryAccess *Access = SSA.getMemoryAccess(&I))
      Checksum += weigh(SSA, Walker.getClobberingMemoryAccess(Access));
}

void batchWalker(Function &F, FunctionAnalysisManager &AM) {
  MemorySSA &SSA = AM.getResult<MemorySSAAnalysis>(F).getMSSA();
  MemorySSAWalker &Walker = *SSA.getWalker();
  BatchAAResults Batch(AM.getResult<AAManager>(F));
  for (Instruction &I : instructions(F))
    if (MemoryAccess *Access = SSA.getMemoryAccess(&I))
      Checksum += weigh(SSA, Walker.getClobberingMemoryAccess(Access, Batch));
}

void printClock() {
  timespec Now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &Now);
  errs() << "clock " << Now.tv_sec * 1'000'000'000 + Now.tv_nsec << "\n";
}

void printChecksum() { errs() << "checksum " << std::exchange(Checksum, 0) << "\n"; }

template <void Run(Function &, FunctionAnalysisManager &)>
struct Reader : PassInfoMixin<Reader<Run>> {
  PreservedAnalyses run(Function &F, FunctionAnalysisManager &AM) {
    Run(F, AM);
    return PreservedAnalyses::all();
  }
};

template <void Run(Function &, FunctionAnalysisManager &)>
struct Editor : PassInfoMixin<Editor<Run>> {
  PreservedAnalyses run(Function &F, FunctionAnalysisManager &AM) {
    Run(F, AM);
    return PreservedAnalyses::allInSet<CFGAnalyses>();
  }
};

template <void Run(Function &, FunctionAnalysisManager &)>
struct Timed : PassInfoMixin<Timed<Run>> {
  PreservedAnalyses run(Module &M, ModuleAnalysisManager &AM) {
    auto &Inner = AM.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager();
    printClock();
    for (Function &F : M)
      Run(F, Inner);
    printClock();
    return PreservedAnalyses::all();
  }
};

template <void Run()> struct Printer : PassInfoMixin<Printer<Run>> {
  PreservedAnalyses run(Module &, ModuleAnalysisManager &) {
    Run();
    return PreservedAnalyses::all();
  }
};

template <typename Manager, typename Pass> void add(PassBuilder &Builder, StringRef Name) {
  Builder.registerPipelineParsingCallback(
      [Name](StringRef Asked, Manager &Passes, ArrayRef<PassBuilder::PipelineElement>) {
        if (Asked == Name)
          Passes.addPass(Pass());
        return Asked == Name;
      });
}

} // namespace

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "cpp", "1", [](PassBuilder &Builder) {
            add<ModulePassManager, Printer<printClock>>(Builder, "clock");
            add<ModulePassManager, Printer<printChecksum>>(Builder, "cpp-checksum");
            add<FunctionPassManager, Editor<dropCalls>>(Builder, "drop-calls");
            add<FunctionPassManager, Reader<dropFacts>>(Builder, "drop-facts");
            add<FunctionPassManager, Reader<prepareFacts>>(Builder, "cpp-prepare-facts");
            add<FunctionPassManager, Reader<operands>>(Builder, "cpp-operands");
            add<FunctionPassManager, Reader<walker>>(Builder, "cpp-walker");
            add<FunctionPassManager, Reader<batchWalker>>(Builder, "cpp-batch-walker");
            add<FunctionPassManager, Reader<dominators>>(Builder, "cpp-dominators");
            add<FunctionPassManager, Reader<liveness>>(Builder, "cpp-liveness");
            add<FunctionPassManager, Reader<scev>>(Builder, "cpp-scev");
            add<FunctionPassManager, Editor<instrument<false>>>(Builder, "cpp-instrument");
            add<FunctionPassManager, Editor<instrument<true>>>(Builder, "cpp-edit-and-ask");
            add<FunctionPassManager, Reader<print>>(Builder, "cpp-print");
            add<ModulePassManager, Timed<setFact>>(Builder, "cpp-set-fact");
            add<ModulePassManager, Timed<visitFacts<false>>>(Builder, "cpp-read-fact");
            add<ModulePassManager, Timed<visitFacts<true>>>(Builder, "cpp-update-fact");
            add<FunctionPassManager, Reader<empty>>(Builder, "cpp-empty");
          }};
}
