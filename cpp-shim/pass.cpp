// Rust passes in LLVM's pass managers, and pipelines of our own.
#include "host.h"

using namespace llvm;
using namespace pw;

struct PwPass {
  PwUnit unit;
  PwStr name, pipeline_text;
  bool required;
  void *state;
  void (*run)(void *state, const PwPassRun *run);
  void (*drop)(void *state);
};

namespace {

struct RustPass {
  std::shared_ptr<PwHost> Host;
  std::shared_ptr<PwPass> Pass;

  PreservedAnalyses call(PwPassRun Run) {
    PreservedAnalyses PA = PreservedAnalyses::all();
    Run.preserved = wrapPreserved(PA);
    Pass->run(Pass->state, &Run);
    return PA;
  }
  PreservedAnalyses run(Module &M, ModuleAnalysisManager &AM) {
    auto &Functions = AM.getResult<FunctionAnalysisManagerModuleProxy>(M).getManager();
    return call({{&AM, &Functions, Host->Managers.loop, nullptr}, wrap(&M), &M, nullptr, nullptr});
  }
  PreservedAnalyses run(LazyCallGraph::SCC &C, CGSCCAnalysisManager &AM, LazyCallGraph &Graph,
                        CGSCCUpdateResult &Result) {
    PwManagers Managers = Host->Managers;
    Managers.function = &AM.getResult<FunctionAnalysisManagerCGSCCProxy>(C, Graph).getManager();
    SccUpdater Updater{AM, Graph, Result};
    return call({Managers, wrap(C.begin()->getFunction().getParent()), &C, &Updater, nullptr});
  }
  PreservedAnalyses run(Function &F, FunctionAnalysisManager &AM) {
    PwManagers Managers = Host->Managers;
    Managers.function = &AM;
    return call({Managers, wrap(F.getParent()), &F, nullptr, nullptr});
  }
  PreservedAnalyses run(Loop &L, LoopAnalysisManager &AM, LoopStandardAnalysisResults &Results,
                        LPMUpdater &Updater) {
    PwManagers Managers{Host->Managers.module, Host->Managers.function, &AM, &Results};
    return call({Managers, wrap(L.getHeader()->getModule()), &L, &Updater, nullptr});
  }
};

} // namespace

// LLVM's model takes a pass's name and isRequired from static functions, which would merge all
// Rust passes in timers, printing and bisection.
template <typename Unit, typename Manager, typename... Extra>
struct llvm::detail::PassModel<Unit, RustPass, PW_PRESERVED_PARAMETER Manager, Extra...>
    : PassConcept<Unit, Manager, Extra...> {
  RustPass Pass;
  explicit PassModel(RustPass Pass) : Pass(std::move(Pass)) {}
  PreservedAnalyses run(Unit &IR, Manager &AM, Extra... Arguments) override {
    return Pass.run(IR, AM, Arguments...);
  }
  void printPipeline(raw_ostream &OS, function_ref<StringRef(StringRef)>) override {
    OS << str(Pass.Pass->pipeline_text);
  }
  StringRef name() const override { return str(Pass.Pass->name); }
  bool isRequired() const override { return Pass.Pass->required; }
};

// Takes over `pass.state`, and adds the adaptors that the pass needs to stand in `Into`.
PW_API void pw_add_pass(PwHost *Host, PwPassManager Into, PwPass Pass) {
  RustPass Rust{Host->shared_from_this(), {new PwPass(Pass), [](PwPass *Last) {
                                             Last->drop(Last->state);
                                             delete Last;
                                           }}};
  if (Pass.unit == Into.unit)
    return withManager(Into, [&](auto *PM) { PM->addPass(std::move(Rust)); });
  auto *Modules = static_cast<ModulePassManager *>(Into.manager);
  if (Pass.unit == PW_UNIT_CGSCC)
    return Modules->addPass(createModuleToPostOrderCGSCCPassAdaptor(std::move(Rust)));
  FunctionPassManager Functions;
  if (Pass.unit == PW_UNIT_LOOP)
    Functions.addPass(createFunctionToLoopPassAdaptor(std::move(Rust)));
  else
    Functions.addPass(std::move(Rust));
  if (Into.unit == PW_UNIT_MODULE)
    Modules->addPass(createModuleToFunctionPassAdaptor(std::move(Functions)));
  else if (Into.unit == PW_UNIT_CGSCC)
    static_cast<CGSCCPassManager *>(Into.manager)
        ->addPass(createCGSCCToFunctionPassAdaptor(std::move(Functions)));
  else
    static_cast<FunctionPassManager *>(Into.manager)->addPass(std::move(Functions));
}

// If the manager is null, this only checks the text.
PW_API bool pw_add_pipeline(PwHost *Host, PwPassManager Into, PwStr Text, PwTextSink Problem) {
  if (!Host->Builder) {
    SinkStream(Problem) << "the host has already destroyed its PassBuilder";
    return false;
  }
  return withManager(Into, [&](auto *PM) {
    std::remove_pointer_t<decltype(PM)> Scratch;
    Error Failed = Host->Builder->parsePassPipeline(PM ? *PM : Scratch, str(Text));
    if (!Failed)
      return true;
    SinkStream(Problem) << toString(std::move(Failed));
    return false;
  });
}

// Creates a ModulePassManager or a FunctionPassManager.
PW_API PwPassManager pw_pipeline_new(PwUnit Unit) {
  return Unit == PW_UNIT_MODULE ? wrapManager(*new ModulePassManager)
                                : wrapManager(*new FunctionPassManager);
}

PW_API void pw_pipeline_free(PwPassManager Pipeline) {
  withManager(Pipeline, [](auto *PM) { delete PM; });
}

// Returns whether a pass reported a change.
PW_API bool pw_pipeline_run(PwPassManager Pipeline, const PwManagers *Managers, void *IR,
                            PwPreserved *Out) {
  if (Pipeline.unit == PW_UNIT_MODULE)
    preserved(Out) = static_cast<ModulePassManager *>(Pipeline.manager)
                         ->run(*static_cast<Module *>(IR), moduleManager(Managers));
  else
    preserved(Out) = static_cast<FunctionPassManager *>(Pipeline.manager)
                         ->run(*static_cast<Function *>(IR), functionManager(Managers));
  return !preserved(Out).areAllPreserved();
}
