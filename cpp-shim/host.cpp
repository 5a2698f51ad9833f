// The tool that loaded the plugin: api/host.h. All that needs PassBuilder.h is here, since that
// header is slow to compile.
#include "compat.h"
#include "managers.h"
#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/Verifier.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Passes/StandardInstrumentations.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/DynamicLibrary.h"
#include "llvm/Support/PrettyStackTrace.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include PW_PASS_PLUGIN_HEADER
#include <csetjmp>
#include <mutex>
#include <unistd.h>

using namespace llvm;
using namespace pw;

// Instrumentation tells units apart by the addresses of these. A copy of our own would match none.
extern template struct llvm::Any::TypeId<const Module *>;
extern template struct llvm::Any::TypeId<const Function *>;
extern template struct llvm::Any::TypeId<const Loop *>;
extern template struct llvm::Any::TypeId<const LazyCallGraph::SCC *>;

struct PwHost : std::enable_shared_from_this<PwHost> {
  PassBuilder *Builder;
  PwHostCallbacks Rust;
  PwManagers Managers{};
  ~PwHost() { Rust.drop(Rust.state); }
};

namespace {

// Where a pass that leaves broken IR jumps to.
thread_local std::jmp_buf *Escape = nullptr;

struct SccUpdater {
  CGSCCAnalysisManager &AM;
  LazyCallGraph &Graph;
  CGSCCUpdateResult &Result;
};

struct RustPass {
  std::shared_ptr<PwHost> Host;
  std::shared_ptr<PwPass> Pass;

  PreservedAnalyses call(PwPassRun Run) {
    PreservedAnalyses PA = PreservedAnalyses::all();
    Run.preserved = wrapPreserved(PA);
    if (Pass->run(Pass->state, &Run))
      return PA;
    std::longjmp(*Escape, 1);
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

namespace {

PwPassManager wrapManager(ModulePassManager &PM) { return {PW_UNIT_MODULE, &PM}; }
PwPassManager wrapManager(CGSCCPassManager &PM) { return {PW_UNIT_CGSCC, &PM}; }
PwPassManager wrapManager(FunctionPassManager &PM) { return {PW_UNIT_FUNCTION, &PM}; }
PwPassManager wrapManager(LoopPassManager &PM) { return {PW_UNIT_LOOP, &PM}; }

template <typename Visitor> auto withManager(PwPassManager PM, Visitor Visit) {
  switch (PM.unit) {
  case PW_UNIT_MODULE:
    return Visit(static_cast<ModulePassManager *>(PM.manager));
  case PW_UNIT_CGSCC:
    return Visit(static_cast<CGSCCPassManager *>(PM.manager));
  case PW_UNIT_FUNCTION:
    return Visit(static_cast<FunctionPassManager *>(PM.manager));
  default:
    return Visit(static_cast<LoopPassManager *>(PM.manager));
  }
}

void printElement(raw_ostream &OS, StringRef Name, ArrayRef<PassBuilder::PipelineElement> Inner) {
  OS << Name;
  for (const auto &Element : Inner)
    printElement(OS << (&Element == Inner.begin() ? '(' : ','), Element.Name,
                 Element.InnerPipeline);
  OS << (Inner.empty() ? "" : ")");
}

template <typename Manager> void registerParser(std::shared_ptr<PwHost> Host) {
  Host->Builder->registerPipelineParsingCallback(
      [Host](StringRef Name, Manager &PM, ArrayRef<PassBuilder::PipelineElement> Inner) {
        std::string Element;
        raw_string_ostream OS(Element);
        printElement(OS, Name, Inner);
        return Host->Rust.parse(Host->Rust.state, str(Element), wrapManager(PM));
      });
}

void registerPoints(std::shared_ptr<PwHost> Host) {
  auto At = [&](PwPoint Point) {
    return [Host, Point](auto &PM, auto...) {
      Host->Rust.extend(Host->Rust.state, Point, wrapManager(PM));
    };
  };
  PassBuilder &PB = *Host->Builder;
  PB.registerPipelineStartEPCallback(At(PW_POINT_START));
  PB.registerPipelineEarlySimplificationEPCallback(At(PW_POINT_EARLY_SIMPLIFICATION));
  PB.registerPeepholeEPCallback(At(PW_POINT_PEEPHOLE));
  PB.registerLateLoopOptimizationsEPCallback(At(PW_POINT_LATE_LOOP));
  PB.registerLoopOptimizerEndEPCallback(At(PW_POINT_LOOP_END));
  PB.registerScalarOptimizerLateEPCallback(At(PW_POINT_SCALAR_LATE));
  PB.registerCGSCCOptimizerLateEPCallback(At(PW_POINT_CGSCC_LATE));
  PB.registerOptimizerEarlyEPCallback(At(PW_POINT_OPTIMIZER_EARLY));
  PB.registerVectorizerStartEPCallback(At(PW_POINT_VECTORIZER_START));
  PB.registerOptimizerLastEPCallback(At(PW_POINT_OPTIMIZER_LAST));
  PB.registerFullLinkTimeOptimizationEarlyEPCallback(At(PW_POINT_LTO_EARLY));
  PB.registerFullLinkTimeOptimizationLastEPCallback(At(PW_POINT_LTO_LAST));
}

template <typename Manager>
void registerAnalyses(std::shared_ptr<PwHost> Host, PwUnit Unit, void *PwManagers::*Field) {
  Host->Builder->registerAnalysisRegistrationCallback([=](Manager &AM) {
    Host->Managers.*Field = &AM;
    Host->Rust.register_analyses(Host->Rust.state, Unit);
  });
}

PwPassEvent event(StringRef Pass, Any &IR, bool Changed) {
  auto Make = [&](PwUnit Unit, const void *Pointer) {
    return PwPassEvent{str(Pass), Unit, const_cast<void *>(Pointer), Changed};
  };
  if (auto *F = any_cast<const Function *>(&IR))
    return Make(PW_UNIT_FUNCTION, *F);
  if (auto *L = any_cast<const Loop *>(&IR))
    return Make(PW_UNIT_LOOP, *L);
  if (auto *C = any_cast<const LazyCallGraph::SCC *>(&IR))
    return Make(PW_UNIT_CGSCC, *C);
  auto *M = any_cast<const Module *>(&IR);
  return Make(PW_UNIT_MODULE, M ? *M : nullptr);
}

void registerInstrumentation(std::shared_ptr<PwHost> Host) {
  PassInstrumentationCallbacks *Callbacks = Host->Builder->getPassInstrumentationCallbacks();
  if (!Callbacks)
    return;
  auto Tell = [Host](auto Callback, PwPassEvent Event) { Callback(Host->Rust.state, &Event); };
  Callbacks->registerBeforeNonSkippedPassCallback(
      [=](StringRef Pass, Any IR) { Tell(Host->Rust.before_pass, event(Pass, IR, false)); });
  // In front, so that -print-after and -verify-each see what we do after a pass.
  Callbacks->registerAfterPassCallback(
      [=](StringRef Pass, Any IR, const PreservedAnalyses &PA) {
        Tell(Host->Rust.after_pass, event(Pass, IR, !PA.areAllPreserved()));
      },
      /*ToFront=*/true);
  Callbacks->registerAfterPassInvalidatedCallback(
      [=](StringRef Pass, const PreservedAnalyses &) {
        Tell(Host->Rust.after_pass, {str(Pass), PW_UNIT_LOOP, nullptr, true});
      },
      /*ToFront=*/true);
}

constexpr const char *OptionName = "pw-run";

} // namespace

uint32_t pw_plugin_api_version(void) { return LLVM_PLUGIN_API_VERSION; }

PwHost *pw_host_attach(PwPassBuilder *Builder, PwHostCallbacks Callbacks) {
  auto Host = std::make_shared<PwHost>();
  Host->Builder = reinterpret_cast<PassBuilder *>(Builder);
  Host->Rust = Callbacks;
  registerParser<ModulePassManager>(Host);
  registerParser<CGSCCPassManager>(Host);
  registerParser<FunctionPassManager>(Host);
  registerParser<LoopPassManager>(Host);
  registerPoints(Host);
  registerAnalyses<ModuleAnalysisManager>(Host, PW_UNIT_MODULE, &PwManagers::module);
  registerAnalyses<FunctionAnalysisManager>(Host, PW_UNIT_FUNCTION, &PwManagers::function);
  registerAnalyses<LoopAnalysisManager>(Host, PW_UNIT_LOOP, &PwManagers::loop);
  registerInstrumentation(Host);
  // Passes may outlive the builder, which destroys its callbacks as it goes.
  std::shared_ptr<void> Watch(nullptr, [Host](void *) { Host->Builder = nullptr; });
  Host->Builder->registerParseAACallback([Watch](StringRef, AAManager &) { return false; });
  return Host.get();
}

const PwManagers *pw_host_managers(PwHost *Host) { return &Host->Managers; }

const void *pw_host_elect_owner(PwHost *Host, const void *Table) {
  // Plugins share nothing but LLVM. A pipeline name tells whether this builder has an owner, and
  // LLVM's table of symbols hands over the pointer.
  std::string Symbol = "passwright.owner." + utohexstr(uintptr_t(Host->Builder));
  FunctionPassManager Unused;
  if (!errorToBool(Host->Builder->parsePassPipeline(Unused, "pw-owner")))
    return sys::DynamicLibrary::SearchForAddressOfSymbol(Symbol);
  sys::DynamicLibrary::AddSymbol(Symbol, const_cast<void *>(Table));
  Host->Builder->registerPipelineParsingCallback(
      [](StringRef Name, FunctionPassManager &, auto) { return Name == "pw-owner"; });
  return Table;
}

void pw_host_name_pass(PwHost *Host, PwStr Name) {
  if (!Host->Builder)
    return;
  if (auto *Callbacks = Host->Builder->getPassInstrumentationCallbacks())
    Callbacks->addClassToPassName(str(Name), str(Name));
}

void pw_add_pass(PwHost *Host, PwPassManager Into, PwPass Pass) {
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

bool pw_add_pipeline(PwHost *Host, PwPassManager Into, PwStr Text, PwTextSink Problem) {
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

PwPassManager pw_pipeline_new(PwUnit Unit) {
  return Unit == PW_UNIT_MODULE ? wrapManager(*new ModulePassManager)
                                : wrapManager(*new FunctionPassManager);
}

void pw_pipeline_free(PwPassManager Pipeline) {
  withManager(Pipeline, [](auto *PM) { delete PM; });
}

PwOutcome pw_pipeline_run(PwPassManager Pipeline, const PwManagers *Managers, void *IR,
                          PwPreserved *Out) {
  std::jmp_buf Here, *const Outer = Escape;
  const void *const Stack = SavePrettyStackState();
  if (setjmp(Here)) {
    Escape = Outer;
    RestorePrettyStackState(Stack);
    return PW_ABORTED;
  }
  Escape = &Here;
  if (Pipeline.unit == PW_UNIT_MODULE)
    preserved(Out) = static_cast<ModulePassManager *>(Pipeline.manager)
                         ->run(*static_cast<Module *>(IR), moduleManager(Managers));
  else
    preserved(Out) = static_cast<FunctionPassManager *>(Pipeline.manager)
                         ->run(*static_cast<Function *>(IR), functionManager(Managers));
  Escape = Outer;
  return preserved(Out).areAllPreserved() ? PW_UNCHANGED : PW_CHANGED;
}

void pw_scc_functions(const void *C, PwListSink Out) {
  for (LazyCallGraph::Node &Node : *static_cast<const LazyCallGraph::SCC *>(C))
    push(Out, &Node.getFunction());
}

LLVMValueRef pw_scc_illegal_reference(const PwManagers *Managers, LLVMValueRef Ref) {
  Function &F = *unwrap<Function>(Ref);
  auto *Graph = moduleManager(Managers).getCachedResult<LazyCallGraphAnalysis>(*F.getParent());
  LazyCallGraph::Node *From = Graph ? Graph->lookup(F) : nullptr;
  if (!From || !Graph->lookupRefSCC(*From))
    return nullptr;
  SmallVector<Constant *, 16> Work;
  SmallPtrSet<Constant *, 16> Seen;
  for (BasicBlock &Block : F)
    for (Instruction &I : Block)
      for (Value *Operand : I.operands())
        if (auto *C = dyn_cast<Constant>(Operand); C && Seen.insert(C).second)
          Work.push_back(C);
  Function *Illegal = nullptr;
  LazyCallGraph::visitReferences(Work, Seen, [&](Function &Target) {
    LazyCallGraph::Node *To = Graph->lookup(Target);
    if (To && (*From)->lookup(*To))
      return;
    auto *Own = Graph->lookupRefSCC(*From), *Other = To ? Graph->lookupRefSCC(*To) : nullptr;
    if (!Other || (Other != Own && !Own->isAncestorOf(*Other)))
      Illegal = &Target;
  });
  return wrap(Illegal);
}

void pw_scc_update(const PwPassRun *Run, LLVMValueRef F) {
  auto &[AM, Graph, Result] = *static_cast<SccUpdater *>(Run->updater);
  LazyCallGraph::Node &Node = Graph.get(*unwrap<Function>(F));
  updateCGAndAnalysisManagerForCGSCCPass(Graph, *Graph.lookupSCC(Node), Node, AM, Result,
                                         functionManager(&Run->managers));
}

bool pw_loop_can_be_deleted(const PwPassRun *Run) {
  Loop &L = *static_cast<Loop *>(Run->ir);
  BasicBlock *Exit = L.getUniqueExitBlock();
  if (!L.isLoopSimplifyForm() || !isa<BranchInst>(L.getLoopPreheader()->getTerminator()) ||
      (Exit ? Exit->isEHPad() : !L.hasNoExitBlocks()))
    return false;
  for (BasicBlock *Block : L.blocks())
    for (Instruction &I : *Block)
      for (User *U : I.users())
        if (Block->hasAddressTaken() || !L.contains(cast<Instruction>(U)))
          return false;
  return !Exit || all_of(Exit->phis(), [](PHINode &Phi) { return Phi.hasConstantValue(); });
}

void pw_loop_delete(const PwPassRun *Run) {
  Loop &L = *static_cast<Loop *>(Run->ir);
  LoopStandardAnalysisResults &Results = loopResults(&Run->managers);
  std::string Name = L.getName().str();
  auto &Updater = *static_cast<LPMUpdater *>(Run->updater);
  for (Loop *Inner : drop_begin(L.getLoopsInPreorder()))
    Updater.markLoopAsDeleted(*Inner, Inner->getName());
  Updater.markLoopAsDeleted(L, Name);
  deleteDeadLoop(&L, &Results.DT, &Results.SE, &Results.LI, Results.MSSA);
}

void pw_loop_revisit(const PwPassRun *Run) {
  static_cast<LPMUpdater *>(Run->updater)->revisitCurrentLoop();
}

bool pw_remarks_enabled(LLVMContextRef C, PwStr Pass) {
  return OptimizationRemarkEmitter::allowExtraAnalysis(*unwrap(C), str(Pass));
}

void pw_remark(PwRemark Kind, PwStr PassName, PwStr Name, LLVMValueRef FunctionRef,
               LLVMMetadataRef Location, PwStr Text) {
  Function &F = *unwrap<Function>(FunctionRef);
  std::string Pass = str(PassName).str();
  DiagnosticLocation At(DebugLoc(cast_or_null<DILocation>(unwrap(Location))));
  auto Emit = [&](auto Remark) {
    Remark << str(Text);
    OptimizationRemarkEmitter(&F, nullptr).emit(Remark);
  };
  BasicBlock *Entry = &F.getEntryBlock();
  if (Kind == PW_REMARK_PASSED)
    Emit(OptimizationRemark(Pass.c_str(), str(Name), At, Entry));
  else if (Kind == PW_REMARK_MISSED)
    Emit(OptimizationRemarkMissed(Pass.c_str(), str(Name), At, Entry));
  else if (Kind == PW_REMARK_ANALYSIS)
    Emit(OptimizationRemarkAnalysis(Pass.c_str(), str(Name), At, Entry));
  else
    Emit(DiagnosticInfoOptimizationFailure(Pass.c_str(), str(Name), At, Entry));
}

void pw_error(LLVMContextRef C, PwStr Text) {
  // opt exits inside `diagnose`, and would leave its empty output file behind.
  static std::atomic<int> Diagnosing;
  static std::once_flag Registered;
  std::call_once(Registered, [] {
    std::atexit([] {
      if (Diagnosing)
        sys::RunInterruptHandlers();
    });
  });
  ++Diagnosing;
  // The one kind of error that opt, clang, lld and rustc all print plainly and fail on.
  unwrap(C)->diagnose(DiagnosticInfoInlineAsm(/*LocCookie=*/0, str(Text)));
  --Diagnosing;
}

void pw_fatal(PwStr Text) {
  // One message, however many threads of a ThinLTO link fail.
  static std::mutex First;
  First.lock();
  fprintf(stderr, "error: %.*s\n", int(Text.size), Text.data);
  sys::RunInterruptHandlers();
  _exit(1);
}

void pw_option_register(void) {
  if (!cl::getRegisteredOptions().count(OptionName))
    new cl::opt<std::string>(StringRef(OptionName), cl::value_desc("POINT=PIPELINE ..."),
                             cl::desc("Run passes at extension points, in place of PW_RUN"));
}

bool pw_option_value(PwTextSink Out) {
  cl::Option *Option = cl::getRegisteredOptions().lookup(OptionName);
  if (!Option || !Option->getNumOccurrences())
    return false;
  SinkStream(Out) << static_cast<cl::opt<std::string> *>(Option)->getValue();
  return true;
}

// In the order that lets each member be destroyed before what it refers to.
struct PwSession {
  std::string Errors, Others;
  LLVMContext Context;
  std::unique_ptr<Module> IR;
  std::unique_ptr<TargetMachine> Target;
  PassInstrumentationCallbacks Callbacks;
  OptNoneInstrumentation SkipOptNone{/*DebugLogging=*/false};
  std::optional<PassBuilder> Builder;
  LoopAnalysisManager Loops;
  FunctionAnalysisManager Functions;
  CGSCCAnalysisManager Sccs;
  ModuleAnalysisManager Modules;
};

namespace {

struct SessionDiagnostics : DiagnosticHandler {
  PwSession &Session;
  bool Remarks;
  SessionDiagnostics(PwSession &Session, bool Remarks) : Session(Session), Remarks(Remarks) {}
  bool handleDiagnostics(const DiagnosticInfo &Info) override {
    raw_string_ostream OS(Info.getSeverity() == DS_Error ? Session.Errors : Session.Others);
    DiagnosticPrinterRawOStream Printer(OS);
    Info.print(Printer);
    OS << '\n';
    return true;
  }
  bool isAnalysisRemarkEnabled(StringRef Pass) const override {
    return Remarks && Pass != "size-info";
  }
  bool isMissedOptRemarkEnabled(StringRef) const override { return Remarks; }
  bool isPassedOptRemarkEnabled(StringRef) const override { return Remarks; }
  bool isAnyRemarkEnabled() const override { return Remarks; }
};

} // namespace

void pw_initialize_native_target(void) {
  static std::once_flag Initialized;
  std::call_once(Initialized, InitializeNativeTarget);
}

PwSession *pw_session_new(PwStr Input, bool LikeATool, PwTextSink Problem) {
  auto Session = std::make_unique<PwSession>();
  Session->Context.setDiagnosticHandler(std::make_unique<SessionDiagnostics>(*Session, LikeATool));
  SinkStream OS(Problem);
  SMDiagnostic Error;
  Session->IR =
      parseIR(*MemoryBuffer::getMemBufferCopy(str(Input), "<input>"), Error, Session->Context);
  if (!Session->IR)
    Error.print(nullptr, OS, /*ShowColors=*/false);
  if (!Session->IR || verifyModule(*Session->IR, &OS))
    return nullptr;
  std::string Unknown;
  auto Triple = Session->IR->getTargetTriple();
  if (const Target *Found = LikeATool ? TargetRegistry::lookupTarget(Triple, Unknown) : nullptr)
    Session->Target.reset(Found->createTargetMachine(Triple, "", "", {}, std::nullopt));
  Session->SkipOptNone.registerCallbacks(Session->Callbacks);
  Session->Builder.emplace(Session->Target.get(), PipelineTuningOptions(), std::nullopt,
                           LikeATool ? &Session->Callbacks : nullptr);
  return Session.release();
}

void pw_session_free(PwSession *Session) { delete Session; }

LLVMModuleRef pw_session_module(PwSession *Session) { return wrap(Session->IR.get()); }

PwPassBuilder *pw_session_builder(PwSession *Session) {
  return reinterpret_cast<PwPassBuilder *>(&*Session->Builder);
}

void pw_session_register_analyses(PwSession *S) {
  S->Builder->registerModuleAnalyses(S->Modules);
  S->Builder->registerCGSCCAnalyses(S->Sccs);
  S->Builder->registerFunctionAnalyses(S->Functions);
  S->Builder->registerLoopAnalyses(S->Loops);
  S->Builder->crossRegisterProxies(S->Loops, S->Functions, S->Sccs, S->Modules);
}

void pw_session_take_diagnostics(PwSession *Session, bool Errors, PwTextSink Out) {
  SinkStream(Out) << std::exchange(Errors ? Session->Errors : Session->Others, "");
}

void pw_module_write_bitcode(LLVMModuleRef M, PwTextSink Out) {
  SinkStream OS(Out);
  WriteBitcodeToFile(*unwrap(M), OS);
}
