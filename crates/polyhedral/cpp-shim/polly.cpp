#include "shim.h"
#include <cstdlib>

#if __has_include("polly/ScopInfo.h")

#include "polly/ScopDetection.h"
#include "polly/ScopInfo.h"
#include "polly/Support/SCEVValidator.h"
#include "weak.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/Analysis/RegionInfo.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Passes/PassBuilder.h"
#include <deque>
#include <mutex>
#include <utility>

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
  polly::Scop *Scheduled = nullptr;
  isl::union_map Schedule;
  std::deque<std::vector<const void *>> Lists;
  std::deque<std::string> Texts;

  template <typename Range> PwPollyList list(Range &&Items) {
    auto &List = Lists.emplace_back(Items.begin(), Items.end());
    return {List.data(), List.size()};
  }

  const char *text(std::string Text) { return Texts.emplace_back(std::move(Text)).c_str(); }

  // Takes over a string from one of isl's printers, which is null after a failure.
  const char *printed(char *Text) {
    const char *Kept = text(Text ? Text : "");
    free(Text);
    return Kept;
  }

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
#if LLVM_VERSION_MAJOR >= 19
      for (DbgVariableRecord &Record : filterDbgVars(I.getDbgRecordRange()))
        Name(Record);
#endif
      if (auto *Intrinsic = dyn_cast<DbgVariableIntrinsic>(&I))
        Name(*Intrinsic);
    }
}

PwPolly *pw_polly_create(LLVMValueRef F, PwPollyOptions Options) {
  return new PwPolly(*unwrap<Function>(F), Options);
}

void pw_polly_dispose(PwPolly *P) { delete P; }

PwPollyList pw_polly_scops(PwPolly *P) {
  // Building a SCoP may verify its region again, which edits the list.
  SmallVector<const Region *> Regions(P->Detection.begin(), P->Detection.end());
  SmallVector<polly::Scop *> Scops;
  for (const Region *R : Regions)
    if (polly::Scop *S = P->Info->getScop(const_cast<Region *>(R)))
      Scops.push_back(S);
  return P->list(Scops);
}

PwPollyExpr *pw_polly_expr(PwPolly *P, LLVMValueRef V, LLVMValueRef Block, LLVMValueRef *Base) {
  *Base = nullptr;
  if (!P->SE.isSCEVable(unwrap(V)->getType()))
    return nullptr;
  const SCEV *E = P->SE.getSCEVAtScope(unwrap(V), P->LI.getLoopFor(unwrap<BasicBlock>(Block)));
  if (E->getType()->isPointerTy()) {
    auto *Start = dyn_cast<SCEVUnknown>(P->SE.getPointerBase(E));
    if (!Start)
      return nullptr;
    *Base = wrap(Start->getValue());
    E = P->SE.removePointerBase(E);
  }
  return reinterpret_cast<PwPollyExpr *>(const_cast<SCEV *>(E));
}

PwPollyExprInfo pw_polly_expr_info(PwPolly *P, PwPollyExpr *Expr) {
  const SCEV *E = unwrap(Expr);
  PwPollyExprInfo Info{kindOf(E),
                       unsigned(P->SE.getTypeSizeInBits(E->getType())),
                       E->getType()->isPointerTy(),
                       false,
                       nullptr,
                       P->list(E->operands())};
  if (auto *Constant = dyn_cast<SCEVConstant>(E))
    Info.value = wrap(Constant->getValue());
  if (auto *Unknown = dyn_cast<SCEVUnknown>(E))
    Info.value = wrap(Unknown->getValue());
  if (auto *Operation = dyn_cast<SCEVNAryExpr>(E))
    Info.no_signed_wrap = Operation->hasNoSignedWrap();
  return Info;
}

PwPollyScopInfo pw_polly_scop_info(PwPolly *P, PwPollyScop *Scop) {
  polly::Scop &S = unwrap(Scop);
  SmallVector<polly::MemoryAccess *> Hoisted;
  for (polly::InvariantEquivClassTy &Class : S.getInvariantAccesses())
    append_range(Hoisted, Class.InvariantAccesses);
  Value *Entry = S.getEntry(), *Exit = S.getExit();
  return {wrap(Entry), wrap(Exit), P->list(make_pointer_range(S)), P->list(Hoisted),
          P->list(S.parameters())};
}

PwPollyContexts pw_polly_scop_contexts(PwPolly *P, PwPollyScop *Scop) {
  polly::Scop &S = unwrap(Scop);
  return {P->printed(isl_set_to_str(S.getContext().get())),
          P->printed(isl_set_to_str(S.getAssumedContext().get())),
          P->printed(isl_set_to_str(S.getInvalidContext().get()))};
}

PwPollyAffine pw_polly_scop_affine(PwPolly *P, PwPollyScop *Scop, PwPollyExpr *Expr,
                                   LLVMValueRef BlockRef) {
  polly::Scop &S = unwrap(Scop);
  auto *Block = unwrap<BasicBlock>(BlockRef);
  if (!polly::isAffineExpr(&S.getRegion(), P->LI.getLoopFor(Block), unwrap(Expr), P->SE))
    return {};
  polly::PWACtx Result = S.getPwAff(unwrap(Expr), Block);
  return {P->printed(isl_pw_aff_to_str(Result.first.get())),
          P->printed(isl_set_to_str(Result.second.get()))};
}

PwPollyStatementInfo pw_polly_statement_info(PwPolly *P, PwPollyStatement *Statement) {
  polly::ScopStmt &S = unwrap(Statement);
  SmallVector<Value *> Blocks{S.getEntryBlock()}, Insts;
  append_range(Insts, S.getInstructions());
  if (S.isRegionStmt())
    for (BasicBlock *Block : S.getRegion()->blocks())
      if (Block != Blocks.front()) {
        Blocks.push_back(Block);
        append_range(Insts, make_pointer_range(*Block));
      }
  return {P->list(Blocks),
          P->list(Insts),
          P->list(S),
          P->text(S.getBaseName()),
          P->printed(isl_set_to_str(S.getDomain().get())),
          S.isRegionStmt()};
}

const char *pw_polly_statement_schedule(PwPolly *P, PwPollyStatement *Statement) {
  // ScopStmt::getSchedule flattens the whole SCoP's schedule at each call, which takes quadratic
  // time.
  polly::ScopStmt &S = unwrap(Statement);
  if (std::exchange(P->Scheduled, S.getParent()) != S.getParent())
    P->Schedule = S.getParent()->getSchedule();
  isl_set *Domain = S.getDomain().release();
  isl_union_map *Own = isl_union_map_intersect_domain(isl_union_map_copy(P->Schedule.get()),
                                                      isl_union_set_from_set(isl_set_copy(Domain)));
  if (isl_union_map_n_map(Own) != 1) {
    isl_union_map_free(Own);
    isl_set_free(Domain);
    return P->printed(isl_map_to_str(S.getSchedule().get()));
  }
  isl_map *Map = isl_map_gist_domain(isl_map_coalesce(isl_map_from_union_map(Own)), Domain);
  return P->printed(isl_map_to_str(isl::manage(isl_map_coalesce(Map)).get()));
}

PwPollyAccessInfo pw_polly_access_info(PwPolly *P, PwPollyAccess *Access) {
  auto &A = *reinterpret_cast<polly::MemoryAccess *>(Access);
  return {wrap(A.getAccessInstruction()),
          wrap(A.getOriginalBaseAddr()),
          P->text(A.getOriginalAccessRelationStr()),
          A.isOriginalArrayKind(),
          A.isWrite(),
          A.isAffine()};
}

#else

bool pw_polly_compiled() { return false; }
bool pw_polly_available() { return false; }

// The rest must link, but is never called.
void pw_polly_name_values(LLVMValueRef) { abort(); }
PwPolly *pw_polly_create(LLVMValueRef, PwPollyOptions) { abort(); }
void pw_polly_dispose(PwPolly *) { abort(); }
PwPollyList pw_polly_scops(PwPolly *) { abort(); }
PwPollyExpr *pw_polly_expr(PwPolly *, LLVMValueRef, LLVMValueRef, LLVMValueRef *) { abort(); }
PwPollyExprInfo pw_polly_expr_info(PwPolly *, PwPollyExpr *) { abort(); }
PwPollyScopInfo pw_polly_scop_info(PwPolly *, PwPollyScop *) { abort(); }
PwPollyContexts pw_polly_scop_contexts(PwPolly *, PwPollyScop *) { abort(); }
PwPollyAffine pw_polly_scop_affine(PwPolly *, PwPollyScop *, PwPollyExpr *, LLVMValueRef) {
  abort();
}
PwPollyStatementInfo pw_polly_statement_info(PwPolly *, PwPollyStatement *) { abort(); }
const char *pw_polly_statement_schedule(PwPolly *, PwPollyStatement *) { abort(); }
PwPollyAccessInfo pw_polly_access_info(PwPolly *, PwPollyAccess *) { abort(); }

#endif
