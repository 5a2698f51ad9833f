// The template's pass, in C++.
#include "compat.h"
#include "llvm/Passes/PassBuilder.h"
#include PW_PASS_PLUGIN_HEADER

using namespace llvm;

struct Hello : PassInfoMixin<Hello> {
  PreservedAnalyses run(Function &F, FunctionAnalysisManager &) {
    errs() << F.getName() << "\n";
    return PreservedAnalyses::all();
  }
};

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "my-plugin", "1", [](PassBuilder &Builder) {
            Builder.registerPipelineParsingCallback([](StringRef Name, FunctionPassManager &Passes,
                                                       ArrayRef<PassBuilder::PipelineElement>) {
              if (Name == "hello")
                Passes.addPass(Hello());
              return Name == "hello";
            });
          }};
}
