// Analysis managers, PreservedAnalyses, and analyses written in Rust.
#include "compat.h"
#include "managers.h"
#include "llvm/Analysis/CGSCCPassManager.h"
#include "llvm/Analysis/GlobalsModRef.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Verifier.h"

using namespace llvm;
using namespace pw;

struct PwInvalidator; // an AnalysisManager's Invalidator

enum PwSet {
  PW_SET_CFG,
  PW_SET_ALL_ON_MODULE,
  PW_SET_ALL_ON_CGSCC,
  PW_SET_ALL_ON_FUNCTION,
  PW_SET_ALL_ON_LOOP
};

// These analyses of LLVM's are never fetched, but only preserved or abandoned.
enum PwKnownKey {
  PW_KEY_GLOBALS_AA,
  PW_KEY_VERIFIER,
  PW_KEY_MODULE_FUNCTION_PROXY,
  PW_KEY_CGSCC_FUNCTION_PROXY,
  PW_KEY_FUNCTION_LOOP_PROXY
};

struct PwAnalysis {
  const PwKey *key;
  PwStr name;
  void *state;
  void *(*compute)(void *state, const PwManagers *managers, void *ir);
  bool (*invalidate)(void *result, void *ir, const PwPreserved *preserved, PwInvalidator *others);
  void (*drop_result)(void *result);
  void (*drop)(void *state);
};

namespace {

AnalysisKey *key(const PwKey *Key) {
  return reinterpret_cast<AnalysisKey *>(const_cast<PwKey *>(Key));
}

// The managers take an analysis's key from a static function of its type, and read it before they
// run anything. So one type serves every Rust analysis: set `Key`, then call the manager.
template <int Slot> struct KeyHolder {
  static inline thread_local AnalysisKey *Key;
  static AnalysisKey *ID() { return Key; }
};

struct RustResult {
  std::shared_ptr<PwAnalysis> Analysis;
  std::unique_ptr<void, void (*)(void *)> State;

  template <typename Unit, typename Invalidator>
  bool invalidate(Unit &IR, const PreservedAnalyses &PA, Invalidator &Others) {
    return Analysis->invalidate(State.get(), &IR, wrapPreserved(PA),
                                reinterpret_cast<PwInvalidator *>(&Others));
  }
};

struct RustAnalysis : KeyHolder<0> {
  using Result = RustResult;
  std::shared_ptr<PwAnalysis> Analysis;
  const PwManagers *Managers;
};

void *loopResultsOf() { return nullptr; }
void *loopResultsOf(LoopStandardAnalysisResults &Results) { return &Results; }

// Calls `Visit(manager, unit, extra arguments...)` with the types that `Unit` stands for.
template <typename Visitor>
auto withManager(const PwManagers *Managers, PwUnit Unit, void *IR, Visitor Visit) {
  if (Unit == PW_UNIT_MODULE)
    return Visit(moduleManager(Managers), *static_cast<Module *>(IR));
  if (Unit == PW_UNIT_FUNCTION)
    return Visit(functionManager(Managers), *static_cast<Function *>(IR));
  return Visit(loopManager(Managers), *static_cast<Loop *>(IR));
}

AnalysisSetKey *setKey(PwSet Set) {
  switch (Set) {
  case PW_SET_ALL_ON_MODULE:
    return AllAnalysesOn<Module>::ID();
  case PW_SET_ALL_ON_CGSCC:
    return AllAnalysesOn<LazyCallGraph::SCC>::ID();
  case PW_SET_ALL_ON_FUNCTION:
    return AllAnalysesOn<Function>::ID();
  case PW_SET_ALL_ON_LOOP:
    return AllAnalysesOn<Loop>::ID();
  default:
    return CFGAnalyses::ID();
  }
}

struct SetHolder {
  static inline thread_local AnalysisSetKey *Key;
  static AnalysisSetKey *ID() { return Key; }
};

} // namespace

// LLVM's model takes the name from a static function too; this one gives each analysis its own.
template <typename Unit, typename Invalidator, typename... Extra>
struct llvm::detail::AnalysisPassModel<Unit, RustAnalysis, PW_PRESERVED_PARAMETER Invalidator,
                                       Extra...>
    : AnalysisPassConcept<Unit, PW_PRESERVED_PARAMETER Invalidator, Extra...> {
  RustAnalysis Pass;
  explicit AnalysisPassModel(RustAnalysis Pass) : Pass(std::move(Pass)) {}

  std::unique_ptr<AnalysisResultConcept<Unit, PW_PRESERVED_PARAMETER Invalidator>>
  run(Unit &IR, AnalysisManager<Unit, Extra...> &AM, Extra... Arguments) override {
    PwManagers Managers = *Pass.Managers;
    Managers.loop_results = loopResultsOf(Arguments...);
    // Without the proxy, nothing would ever invalidate the function results that it asks for.
    if constexpr (std::is_same_v<Unit, Module>)
      AM.template getResult<FunctionAnalysisManagerModuleProxy>(IR);
    (void)AM;
    PwAnalysis &Analysis = *Pass.Analysis;
    void *State = Analysis.compute(Analysis.state, &Managers, &IR);
    using Model =
        AnalysisResultModel<Unit, RustAnalysis, RustResult, PW_PRESERVED_PARAMETER Invalidator>;
    return std::make_unique<Model>(RustResult{Pass.Analysis, {State, Analysis.drop_result}});
  }

  StringRef name() const override { return str(Pass.Analysis->name); }
};

PW_API const PwKey *pw_known_key(PwKnownKey Which) {
  switch (Which) {
  case PW_KEY_GLOBALS_AA:
    return wrapKey(GlobalsAA::ID());
  case PW_KEY_VERIFIER:
    return wrapKey(VerifierAnalysis::ID());
  case PW_KEY_MODULE_FUNCTION_PROXY:
    return wrapKey(FunctionAnalysisManagerModuleProxy::ID());
  case PW_KEY_CGSCC_FUNCTION_PROXY:
    return wrapKey(FunctionAnalysisManagerCGSCCProxy::ID());
  case PW_KEY_FUNCTION_LOOP_PROXY:
    return wrapKey(LoopAnalysisManagerFunctionProxy::ID());
  }
  return nullptr;
}

PW_API PwPreserved *pw_preserved_new(bool All) {
  return wrapPreserved(
      *new PreservedAnalyses(All ? PreservedAnalyses::all() : PreservedAnalyses::none()));
}
PW_API void pw_preserved_free(PwPreserved *P) { delete &preserved(P); }
PW_API void pw_preserved_assign(PwPreserved *To, const PwPreserved *From) {
  preserved(To) = preserved(From);
}
PW_API void pw_preserved_intersect(PwPreserved *P, const PwPreserved *Other) {
  preserved(P).intersect(preserved(Other));
}
PW_API void pw_preserved_add(PwPreserved *P, const PwKey *Key) { preserved(P).preserve(key(Key)); }
PW_API void pw_preserved_add_set(PwPreserved *P, PwSet Set) {
  preserved(P).preserveSet(setKey(Set));
}
PW_API void pw_preserved_abandon(PwPreserved *P, const PwKey *Key) {
  preserved(P).abandon(key(Key));
}
PW_API bool pw_preserved_is_all(const PwPreserved *P) { return preserved(P).areAllPreserved(); }
PW_API bool pw_preserved_has(const PwPreserved *P, const PwKey *Key) {
  return preserved(P).getChecker(key(Key)).preserved();
}
PW_API bool pw_preserved_has_set(const PwPreserved *P, const PwKey *Key, PwSet Set) {
  SetHolder::Key = setKey(Set);
  return preserved(P).getChecker(key(Key)).preservedSet<SetHolder>();
}
PW_API bool pw_preserved_abandons(const PwPreserved *P, const PwKey *Key) {
  return !preserved(P).getChecker(key(Key)).preservedWhenStateless();
}

// Takes over `analysis.state`.
PW_API void pw_analysis_register(const PwManagers *Managers, PwUnit Unit, PwAnalysis Analysis) {
  std::shared_ptr<PwAnalysis> Shared(new PwAnalysis(Analysis), [](PwAnalysis *Last) {
    Last->drop(Last->state);
    delete Last;
  });
  auto Make = [&] { return RustAnalysis{{}, Shared, Managers}; };
  RustAnalysis::Key = key(Analysis.key);
  if (Unit == PW_UNIT_MODULE)
    moduleManager(Managers).registerPass(Make);
  else if (Unit == PW_UNIT_FUNCTION)
    functionManager(Managers).registerPass(Make);
  else
    loopManager(Managers).registerPass(Make);
}

// Returns the analysis's result, or null if it is not cached and `Compute` is false.
PW_API void *pw_analysis_result(const PwManagers *Managers, PwUnit Unit, const PwKey *Key, void *IR,
                                bool Compute) {
  RustAnalysis::Key = key(Key);
  RustResult *Result = withManager(Managers, Unit, IR, [&](auto &AM, auto &IR) -> RustResult * {
    if (!Compute)
      return AM.template getCachedResult<RustAnalysis>(IR);
    if constexpr (std::is_same_v<decltype(IR), Loop &>)
      return &AM.template getResult<RustAnalysis>(IR, loopResults(Managers));
    else
      return &AM.template getResult<RustAnalysis>(IR);
  });
  return Result ? Result->State.get() : nullptr;
}

PW_API bool pw_analysis_is_cached(const PwManagers *Managers, PwUnit Unit, const PwKey *Key,
                                  void *IR) {
  // The result may be of any type, but only its presence is looked at.
  RustAnalysis::Key = key(Key);
  return withManager(Managers, Unit, IR, [](auto &AM, auto &IR) {
    return AM.template getCachedResult<RustAnalysis>(IR) != nullptr;
  });
}

// The result under `Key` must be cached.
PW_API bool pw_analysis_is_invalidated(PwInvalidator *Others, PwUnit Unit, const PwKey *Key,
                                       void *IR, const PwPreserved *P) {
  auto Ask = [&](auto *Invalidator, auto *IR) {
    return Invalidator->invalidate(key(Key), *IR, preserved(P));
  };
  if (Unit == PW_UNIT_MODULE)
    return Ask(reinterpret_cast<ModuleAnalysisManager::Invalidator *>(Others),
               static_cast<Module *>(IR));
  if (Unit == PW_UNIT_FUNCTION)
    return Ask(reinterpret_cast<FunctionAnalysisManager::Invalidator *>(Others),
               static_cast<Function *>(IR));
  return Ask(reinterpret_cast<LoopAnalysisManager::Invalidator *>(Others), static_cast<Loop *>(IR));
}

// Makes LLVM invalidate the function analysis `Inner` with the module analysis `Outer`.
PW_API void pw_analysis_depend_on_module(const PwManagers *Managers, LLVMValueRef F,
                                         const PwKey *Inner, const PwKey *Outer) {
  auto &Proxy =
      functionManager(Managers).getResult<ModuleAnalysisManagerFunctionProxy>(*unwrap<Function>(F));
  KeyHolder<0>::Key = key(Outer);
  KeyHolder<1>::Key = key(Inner);
  Proxy.registerOuterAnalysisInvalidation<KeyHolder<0>, KeyHolder<1>>();
}

PW_API void pw_invalidate(const PwManagers *Managers, PwUnit Unit, void *IR, const PwPreserved *P) {
  withManager(Managers, Unit, IR, [&](auto &AM, auto &IR) { AM.invalidate(IR, preserved(P)); });
  // Without the proxy, nothing would ever invalidate the function results computed from here on.
  if (Unit == PW_UNIT_MODULE)
    moduleManager(Managers).getResult<FunctionAnalysisManagerModuleProxy>(
        *static_cast<Module *>(IR));
}

PW_API void pw_invalidate_loops(const PwManagers *Managers, const PwPreserved *P) {
  for (Loop *L : loopResults(Managers).LI.getLoopsInPreorder())
    loopManager(Managers).invalidate(*L, preserved(P));
}

PW_API void pw_release_function(const PwManagers *Managers, LLVMValueRef Ref) {
  Function &F = *unwrap<Function>(Ref);
  functionManager(Managers).clear(F, F.getName());
}

PW_API bool pw_loop_pass_has_memory_ssa(const PwManagers *Managers) {
  return loopResults(Managers).MSSA != nullptr;
}

PW_API LLVMBasicBlockRef pw_loop_header(const PwLoop *L) {
  return wrap(reinterpret_cast<const Loop *>(L)->getHeader());
}
