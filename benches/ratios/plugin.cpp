// The C++ side of each row in main.rs, and the clock that times both sides.
#include "../../cpp-shim/compat.h"
#include "llvm/Analysis/MemorySSA.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Passes/PassBuilder.h"
#include PW_PASS_PLUGIN_HEADER
#include <ctime>

using namespace llvm;

namespace {

uint64_t Checksum = 0;

uint64_t weigh(const MemorySSA &SSA, const MemoryAccess *Clobber) {
  return SSA.isLiveOnEntryDef(Clobber) ? 1 : isa<MemoryDef>(Clobber) ? 1 << 20 : 1ULL << 40;
}

// `f.insts()` lists the instructions first, so that a pass may edit as it goes. Doing the same here
// leaves only the queries to differ.
void queries(Function &F, FunctionAnalysisManager &AM) {
  MemorySSA &SSA = AM.getResult<MemorySSAAnalysis>(F).getMSSA();
  MemorySSAWalker &Walker = *SSA.getWalker();
  std::vector<Instruction *> Listed;
  for (Instruction &I : instructions(F))
    Listed.push_back(&I);
  for (Instruction *I : Listed)
    if (MemoryAccess *Access = SSA.getMemoryAccess(I))
      Checksum += weigh(SSA, Walker.getClobberingMemoryAccess(Access));
}

void walk(Function &F, FunctionAnalysisManager &AM) {
  MemorySSA &SSA = AM.getResult<MemorySSAAnalysis>(F).getMSSA();
  MemorySSAWalker &Walker = *SSA.getWalker();
  for (Instruction &I : instructions(F))
    if (MemoryAccess *Access = SSA.getMemoryAccess(&I))
      Checksum += weigh(SSA, Walker.getClobberingMemoryAccess(Access));
}

void batchWalk(Function &F, FunctionAnalysisManager &AM) {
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
            add<FunctionPassManager, Reader<queries>>(Builder, "cpp-queries");
            add<FunctionPassManager, Reader<walk>>(Builder, "cpp-walk");
            add<FunctionPassManager, Reader<batchWalk>>(Builder, "cpp-batch-walk");
          }};
}
