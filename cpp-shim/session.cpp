// A module with a context and analysis managers of its own.
#include "diverted.h"
#include "host.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Passes/StandardInstrumentations.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include <mutex>

using namespace llvm;
using namespace pw;

// A context, a module and analysis managers of our own.
struct PwSession;

// The members are ordered so that each is destroyed before what it refers to.
struct PwSession {
  std::string Errors, Others;
  std::optional<LLVMContext> OwnContext;
  std::unique_ptr<Module> OwnModule;
  Module *IR = nullptr;
  std::optional<DivertedDiagnostics> Diverted;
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

void addBuilder(PwSession &Session, TargetMachine *Target, bool IsInstrumented) {
  Session.SkipOptNone.registerCallbacks(Session.Callbacks);
  Session.Callbacks.registerShouldRunOptionalPassCallback(
      [&Errors = Session.Errors](StringRef, Any) { return Errors.empty(); });
  Session.Builder.emplace(Target, PipelineTuningOptions(), std::nullopt,
                          IsInstrumented ? &Session.Callbacks : nullptr);
}

} // namespace

PW_API void pw_initialize_native_target(void) {
  static std::once_flag Initialized;
  std::call_once(Initialized, InitializeNativeTarget);
}

// Only a session that is `LikeATool` has a target machine, remarks and pass instrumentation.
PW_API PwSession *pw_session_new(PwStr Input, bool LikeATool, PwTextSink Problem) {
  auto Session = std::make_unique<PwSession>();
  LLVMContext &Context = Session->OwnContext.emplace();
  Context.setDiagnosticHandler(std::make_unique<SessionDiagnostics>(*Session, LikeATool));
  Session->IR = unwrap(pw_module_parse(wrap(&Context), Input, Problem));
  Session->OwnModule.reset(Session->IR);
  if (!Session->IR)
    return nullptr;
  std::string Unknown;
  auto Triple = Session->IR->getTargetTriple();
  if (const Target *Found = LikeATool ? TargetRegistry::lookupTarget(Triple, Unknown) : nullptr)
    Session->Target.reset(Found->createTargetMachine(Triple, "", "", {}, std::nullopt));
  addBuilder(*Session, Session->Target.get(), LikeATool);
  return Session.release();
}

// A session on a valid module that stays the caller's. `Target` is a TargetMachine, or null.
PW_API PwSession *pw_session_borrow(LLVMModuleRef M, void *Target) {
  auto *Session = new PwSession;
  Session->IR = unwrap(M);
  Session->Diverted.emplace(Session->IR->getContext(),
                            std::make_unique<SessionDiagnostics>(*Session, /*Remarks=*/false));
  addBuilder(*Session, static_cast<TargetMachine *>(Target), /*IsInstrumented=*/true);
  return Session;
}

PW_API void pw_session_free(PwSession *Session) { delete Session; }

PW_API LLVMModuleRef pw_session_module(PwSession *Session) { return wrap(Session->IR); }

PW_API PwPassBuilder *pw_session_builder(PwSession *Session) {
  return reinterpret_cast<PwPassBuilder *>(&*Session->Builder);
}

// Call this once, after attaching the plugins.
PW_API void pw_session_register_analyses(PwSession *S) {
  S->Builder->registerModuleAnalyses(S->Modules);
  S->Builder->registerCGSCCAnalyses(S->Sccs);
  S->Builder->registerFunctionAnalyses(S->Functions);
  S->Builder->registerLoopAnalyses(S->Loops);
  S->Builder->crossRegisterProxies(S->Loops, S->Functions, S->Sccs, S->Modules);
}

// Writes and forgets the errors so far, or else all other diagnostics.
PW_API void pw_session_take_diagnostics(PwSession *Session, bool Errors, PwTextSink Out) {
  SinkStream(Out) << std::exchange(Errors ? Session->Errors : Session->Others, "");
}

// Throws away the code of a unit that may be invalid, and leaves only what the pass managers that
// are running on it need in order to finish.
PW_API void pw_discard(const PwManagers *Managers, PwUnit Unit, void *IR) {
  if (Unit == PW_UNIT_MODULE) {
    Module &M = *static_cast<Module *>(IR);
    functionManager(Managers).clear();
    moduleManager(Managers).invalidate(M, PreservedAnalyses::none());
    M.dropAllReferences();
    while (!M.global_values().empty())
      M.global_values().begin()->eraseFromParent();
  } else if (Unit == PW_UNIT_CGSCC) {
    for (LazyCallGraph::Node &Node : *static_cast<LazyCallGraph::SCC *>(IR))
      pw_discard(Managers, PW_UNIT_FUNCTION, &Node.getFunction());
  } else if (Unit == PW_UNIT_FUNCTION) {
    Function &F = *static_cast<Function *>(IR);
    functionManager(Managers).clear(F, F.getName());
    F.dropAllReferences();
    F.setAttributes({});
    new UnreachableInst(F.getContext(), BasicBlock::Create(F.getContext(), "", &F));
  } else {
    // The loop pass manager holds on to the blocks, and may still ask ScalarEvolution about them.
    for (BasicBlock &Block : *static_cast<Loop *>(IR)->getHeader()->getParent())
      for (Instruction &I : Block)
        if (I.getType()->isSized())
          I.replaceAllUsesWith(PoisonValue::get(I.getType()));
  }
}

static void moveContents(Module &From, Module &To) {
  To.getFunctionList().splice(To.end(), From.getFunctionList());
  for (GlobalVariable &Each : make_early_inc_range(From.globals()))
    From.removeGlobalVariable(&Each), To.insertGlobalVariable(&Each);
  for (GlobalAlias &Each : make_early_inc_range(From.aliases()))
    From.removeAlias(&Each), To.insertAlias(&Each);
  for (GlobalIFunc &Each : make_early_inc_range(From.ifuncs()))
    From.removeIFunc(&Each), To.insertIFunc(&Each);
  std::swap(From.getComdatSymbolTable(), To.getComdatSymbolTable());
  for (NamedMDNode &Named : make_early_inc_range(From.named_metadata())) {
    NamedMDNode *Moved = To.getOrInsertNamedMetadata(Named.getName());
    for (MDNode *Node : Named.operands())
      Moved->addOperand(Node);
    From.eraseNamedMetadata(&Named);
  }
  To.setModuleInlineAsm(From.getModuleInlineAsm());
  To.setDataLayout(From.getDataLayout());
}

// Gives a module the contents of its successor. The old ones go to a module that the context owns.
PW_API void pw_module_supersede(LLVMModuleRef Ref, LLVMModuleRef Successor) {
  moveContents(*unwrap(Ref), *new Module("superseded", unwrap(Ref)->getContext()));
  moveContents(*unwrap(Successor), *unwrap(Ref));
}
