#include "compat.h"
#include "support.h"

#if __has_include("polly/ScopInfo.h")

#include "polly/ScopDetection.h"
#include "polly/ScopInfo.h"
#include "polly/Support/SCEVValidator.h"
#include "polly_weak.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/Analysis/RegionInfo.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"
#include <mutex>

using namespace llvm;

namespace {

struct Managers {
  LoopAnalysisManager Loops;
  FunctionAnalysisManager Functions;
  CGSCCAnalysisManager Sccs;
  ModuleAnalysisManager Modules;
  PassBuilder Builder;

  Managers() {
    Builder.registerModuleAnalyses(Modules);
    Builder.registerFunctionAnalyses(Functions);
    Builder.registerLoopAnalyses(Loops);
    Builder.crossRegisterProxies(Loops, Functions, Sccs, Modules);
  }
};

// Polly's options belong to the process. This sets one until it goes out of scope.
template <bool ExternalStorage> class Setting {
  cl::opt<bool, ExternalStorage> *Option;
  bool Before = false;

public:
  Setting(StringRef Name, bool Value)
      : Option(static_cast<decltype(Option)>(cl::getRegisteredOptions().lookup(Name))) {
    if (Option) {
      Before = Option->getValue();
      Option->setValue(Value);
    }
  }
  Setting(const Setting &) = delete;
  ~Setting() {
    if (Option)
      Option->setValue(Before);
  }
};

std::mutex SettingsMutex;

struct Settings {
  PwPollyOptions Chosen;
  std::lock_guard<std::mutex> Lock{SettingsMutex};
  Setting<true> Unprofitable{"polly-process-unprofitable", true};
  Setting<true> Names{"polly-use-llvm-names", Chosen.llvm_names};
  Setting<true> Hoisting{"polly-invariant-load-hoisting", Chosen.hoist_invariant_loads};
  Setting<true> AliasChecks{"polly-use-runtime-alias-checks", false};
  Setting<true> FullFunctions{"polly-detect-full-functions", false};
  Setting<false> Aliasing{"polly-ignore-aliasing", true};
  Setting<false> Wrapping{"polly-ignore-integer-wrapping", false};
  Setting<false> ErrorBlocks{"polly-allow-error-blocks", false};
  Setting<false> Accesses{"polly-allow-nonaffine", true};
  Setting<false> Loops{"polly-allow-nonaffine-loops", Chosen.non_affine_loops};
  Setting<false> Abort{"polly-on-isl-error-abort", false};

  explicit Settings(PwPollyOptions Chosen) : Chosen(Chosen) {}
};

polly::Scop &unwrap(PwPollyScop *S) { return *reinterpret_cast<polly::Scop *>(S); }
polly::ScopStmt &unwrap(PwPollyStatement *S) { return *reinterpret_cast<polly::ScopStmt *>(S); }
const SCEV *unwrap(PwPollyExpr *E) { return reinterpret_cast<const SCEV *>(E); }

// Takes over a string from one of isl's printers.
void emit(PwTextSink Sink, char *Text) {
  if (Text)
    pw::SinkStream(Sink) << Text;
  free(Text);
}

unsigned kindOf(const SCEV *E) {
  switch (E->getSCEVType()) {
  case scConstant:
  case scUnknown:
    return PW_POLLY_EXPR_VALUE;
  case scAddExpr:
    return PW_POLLY_EXPR_ADD;
  case scMulExpr:
    return PW_POLLY_EXPR_MUL;
  case scSMaxExpr:
    return PW_POLLY_EXPR_SMAX;
  case scSMinExpr:
    return PW_POLLY_EXPR_SMIN;
  case scUMaxExpr:
    return PW_POLLY_EXPR_UMAX;
  case scUMinExpr:
    return PW_POLLY_EXPR_UMIN;
  case scUDivExpr:
    return PW_POLLY_EXPR_UDIV;
  case scSignExtend:
    return PW_POLLY_EXPR_SEXT;
  case scZeroExtend:
    return PW_POLLY_EXPR_ZEXT;
  case scTruncate:
    return PW_POLLY_EXPR_TRUNC;
  default:
    return PW_POLLY_EXPR_OTHER;
  }
}

} // namespace

struct PwPolly {
  Settings Options;
  Managers Analyses;
  Function &F;
  template <typename A> typename A::Result &get() { return Analyses.Functions.getResult<A>(F); }
  ScalarEvolution &SE = get<ScalarEvolutionAnalysis>();
  LoopInfo &LI = get<LoopAnalysis>();
  DominatorTree &DT = get<DominatorTreeAnalysis>();
  AAResults &AA = get<AAManager>();
  OptimizationRemarkEmitter ORE{&F, nullptr};
  polly::ScopDetection Detection{DT, SE, LI, get<RegionInfoAnalysis>(), AA, ORE};
  std::optional<polly::ScopInfo> Info;

  PwPolly(Function &F, PwPollyOptions Chosen) : Options(Chosen), F(F) {
    Detection.detect(F);
    if (Chosen.non_affine_loops)
      Detection.ValidRegions.remove_if([&](const Region *R) { return !isSafeToBuild(*R); });
    Info.emplace(F.getParent()->getDataLayout(), Detection, SE, LI, AA, DT,
                 get<AssumptionAnalysis>(), ORE);
  }

  // With non-affine loops, Polly accepts some regions whose domains it then builds with the wrong
  // dimensions, and crashes.
  bool isSafeToBuild(const Region &R) {
    // Verifying replaces the context by the one that building will use.
    if (!Detection.isMaxRegionInScop(R))
      return false;
    auto &Context = *Detection.getDetectionContext(&R);
    if (Context.NonAffineSubRegionSet.count(&R))
      return true;
    auto IsInside = [&](const Region *Part) {
      while (Part && Part != &R)
        Part = Part->getParent();
      return Part;
    };
    return all_of(Context.NonAffineSubRegionSet, IsInside) &&
           !Context.BoxedLoopsSet.count(LI.getLoopFor(R.getEntry()));
  }
};

bool pw_polly_compiled() { return true; }

bool pw_polly_available() { return cl::getRegisteredOptions().count("polly-process-unprofitable"); }

bool pw_polly_run_passes(LLVMValueRef F, PwStr Pipeline) {
  Managers Analyses;
  FunctionPassManager Passes;
  if (errorToBool(Analyses.Builder.parsePassPipeline(Passes, pw::str(Pipeline))))
    return false;
  Passes.run(*unwrap<Function>(F), Analyses.Functions);
  return true;
}

LLVMValueRef pw_polly_clone_function(LLVMValueRef F) {
  ValueToValueMapTy Map;
  return wrap(CloneFunction(unwrap<Function>(F), Map));
}

bool pw_polly_inline(LLVMValueRef Call) {
  auto &Site = *unwrap<CallBase>(Call);
  InlineFunctionInfo Info;
  return isInlineViable(*Site.getCalledFunction()).isSuccess() &&
         InlineFunction(Site, Info).isSuccess();
}

void pw_polly_drop_unwinding(LLVMValueRef F) {
  for (BasicBlock &Block : *unwrap<Function>(F))
    if (auto *Invoke = dyn_cast<InvokeInst>(Block.getTerminator()))
      changeToCall(Invoke);
  removeUnreachableBlocks(*unwrap<Function>(F));
}

void pw_polly_split_before(LLVMValueRef Inst) {
  auto *I = unwrap<Instruction>(Inst);
  I->getParent()->splitBasicBlock(I);
}

bool pw_polly_has_effects(LLVMValueRef Inst) {
  auto *I = unwrap<Instruction>(Inst);
  return I->mayReadOrWriteMemory() || I->mayHaveSideEffects();
}

void pw_polly_name_values(LLVMValueRef F) {
  SmallPtrSet<Value *, 16> Named;
  auto Name = [&](auto &Use) {
    if (Use.getDebugLoc().getInlinedAt() || Use.getNumVariableLocationOps() != 1 ||
        Use.getExpression()->getNumElements())
      return;
    Value *V = Use.getVariableLocationOp(0);
    if (V && isa<Argument, Instruction>(V) && Named.insert(V).second)
      V->setName(Use.getVariable()->getName());
  };
  for (BasicBlock &Block : *unwrap<Function>(F))
    for (Instruction &I : Block) {
      PW_FOR_EACH_VARIABLE_RECORD(I, Name);
      if (auto *Intrinsic = dyn_cast<DbgVariableIntrinsic>(&I))
        Name(*Intrinsic);
    }
}

PwPolly *pw_polly_create(LLVMValueRef F, PwPollyOptions Options) {
  return new PwPolly(*unwrap<Function>(F), Options);
}

void pw_polly_dispose(PwPolly *P) { delete P; }

void pw_polly_scops(PwPolly *P, PwListSink Scops) {
  // Building a SCoP may verify its region again, which edits the list.
  SmallVector<const Region *> Regions(P->Detection.begin(), P->Detection.end());
  for (const Region *R : Regions)
    if (polly::Scop *S = P->Info->getScop(const_cast<Region *>(R)))
      pw::push(Scops, S);
}

PwPollyExpr *pw_polly_expr(PwPolly *P, LLVMValueRef V, LLVMBasicBlockRef Block,
                           LLVMValueRef *Base) {
  *Base = nullptr;
  if (!P->SE.isSCEVable(unwrap(V)->getType()))
    return nullptr;
  const SCEV *E = P->SE.getSCEVAtScope(unwrap(V), P->LI.getLoopFor(unwrap(Block)));
  if (E->getType()->isPointerTy()) {
    auto *Start = dyn_cast<SCEVUnknown>(P->SE.getPointerBase(E));
    if (!Start)
      return nullptr;
    *Base = wrap(Start->getValue());
    E = P->SE.removePointerBase(E);
  }
  return reinterpret_cast<PwPollyExpr *>(const_cast<SCEV *>(E));
}

PwPollyExprInfo pw_polly_expr_info(PwPolly *P, PwPollyExpr *Expr, PwListSink Operands) {
  const SCEV *E = unwrap(Expr);
  PwPollyExprInfo Info{kindOf(E), unsigned(P->SE.getTypeSizeInBits(E->getType())),
                       E->getType()->isPointerTy(), false, nullptr};
  if (auto *Constant = dyn_cast<SCEVConstant>(E))
    Info.value = wrap(Constant->getValue());
  if (auto *Unknown = dyn_cast<SCEVUnknown>(E))
    Info.value = wrap(Unknown->getValue());
  if (auto *Operation = dyn_cast<SCEVNAryExpr>(E))
    Info.no_signed_wrap = Operation->hasNoSignedWrap();
  for (const SCEV *Operand : E->operands())
    pw::push(Operands, Operand);
  return Info;
}

PwPollyScopInfo pw_polly_scop_info(PwPollyScop *Scop, PwListSink Statements, PwListSink Hoisted,
                                   PwListSink Parameters) {
  polly::Scop &S = unwrap(Scop);
  for (polly::ScopStmt &Statement : S)
    pw::push(Statements, &Statement);
  for (polly::InvariantEquivClassTy &Class : S.getInvariantAccesses())
    for (polly::MemoryAccess *Access : Class.InvariantAccesses)
      pw::push(Hoisted, Access);
  for (const SCEV *Parameter : S.parameters())
    pw::push(Parameters, Parameter);
  return {wrap(S.getEntry()), wrap(S.getExit())};
}

void pw_polly_scop_contexts(PwPollyScop *Scop, PwTextSink Known, PwTextSink Assumed,
                            PwTextSink Invalid) {
  polly::Scop &S = unwrap(Scop);
  emit(Known, isl_set_to_str(S.getContext().get()));
  emit(Assumed, isl_set_to_str(S.getAssumedContext().get()));
  emit(Invalid, isl_set_to_str(S.getInvalidContext().get()));
}

bool pw_polly_scop_affine(PwPollyScop *Scop, PwPollyExpr *Expr, LLVMBasicBlockRef Block,
                          PwTextSink Function, PwTextSink Invalid) {
  polly::Scop &S = unwrap(Scop);
  Loop *Scope = S.getLI()->getLoopFor(unwrap(Block));
  if (!polly::isAffineExpr(&S.getRegion(), Scope, unwrap(Expr), *S.getSE()))
    return false;
  polly::PWACtx Result = S.getPwAff(unwrap(Expr), unwrap(Block));
  emit(Function, isl_pw_aff_to_str(Result.first.get()));
  emit(Invalid, isl_set_to_str(Result.second.get()));
  return true;
}

bool pw_polly_statement_info(PwPollyStatement *Statement, PwListSink Blocks, PwListSink Insts,
                             PwListSink Accesses) {
  polly::ScopStmt &S = unwrap(Statement);
  BasicBlock *Entry = S.getEntryBlock();
  pw::push(Blocks, Entry);
  for (Instruction *I : S.getInstructions())
    pw::push(Insts, I);
  if (S.isRegionStmt())
    for (BasicBlock *Block : S.getRegion()->blocks()) {
      if (Block == Entry)
        continue;
      pw::push(Blocks, Block);
      for (Instruction &I : *Block)
        pw::push(Insts, &I);
    }
  for (polly::MemoryAccess *Access : S)
    pw::push(Accesses, Access);
  return S.isRegionStmt();
}

void pw_polly_statement_domain(PwPollyStatement *Statement, PwTextSink Domain) {
  emit(Domain, isl_set_to_str(unwrap(Statement).getDomain().get()));
}

void pw_polly_statement_schedule(PwPollyStatement *Statement, PwTextSink Name,
                                 PwTextSink Schedule) {
  pw::SinkStream(Name) << unwrap(Statement).getBaseName();
  emit(Schedule, isl_map_to_str(unwrap(Statement).getSchedule().get()));
}

PwPollyAccessInfo pw_polly_access_info(PwPollyAccess *Access, PwTextSink Relation) {
  auto &A = *reinterpret_cast<polly::MemoryAccess *>(Access);
  pw::SinkStream(Relation) << A.getOriginalAccessRelationStr();
  return {wrap(A.getAccessInstruction()), wrap(A.getOriginalBaseAddr()), A.isOriginalArrayKind(),
          A.isWrite(), A.isAffine()};
}

#else

bool pw_polly_compiled() { return false; }
bool pw_polly_available() { return false; }

// The rest must link, but is never called.
bool pw_polly_run_passes(LLVMValueRef, PwStr) { abort(); }
LLVMValueRef pw_polly_clone_function(LLVMValueRef) { abort(); }
bool pw_polly_inline(LLVMValueRef) { abort(); }
void pw_polly_drop_unwinding(LLVMValueRef) { abort(); }
void pw_polly_split_before(LLVMValueRef) { abort(); }
bool pw_polly_has_effects(LLVMValueRef) { abort(); }
void pw_polly_name_values(LLVMValueRef) { abort(); }
PwPolly *pw_polly_create(LLVMValueRef, PwPollyOptions) { abort(); }
void pw_polly_dispose(PwPolly *) { abort(); }
void pw_polly_scops(PwPolly *, PwListSink) { abort(); }
PwPollyExpr *pw_polly_expr(PwPolly *, LLVMValueRef, LLVMBasicBlockRef, LLVMValueRef *) { abort(); }
PwPollyExprInfo pw_polly_expr_info(PwPolly *, PwPollyExpr *, PwListSink) { abort(); }
PwPollyScopInfo pw_polly_scop_info(PwPollyScop *, PwListSink, PwListSink, PwListSink) { abort(); }
void pw_polly_scop_contexts(PwPollyScop *, PwTextSink, PwTextSink, PwTextSink) { abort(); }
bool pw_polly_scop_affine(PwPollyScop *, PwPollyExpr *, LLVMBasicBlockRef, PwTextSink, PwTextSink) {
  abort();
}
bool pw_polly_statement_info(PwPollyStatement *, PwListSink, PwListSink, PwListSink) { abort(); }
void pw_polly_statement_domain(PwPollyStatement *, PwTextSink) { abort(); }
void pw_polly_statement_schedule(PwPollyStatement *, PwTextSink, PwTextSink) { abort(); }
PwPollyAccessInfo pw_polly_access_info(PwPollyAccess *, PwTextSink) { abort(); }

#endif
