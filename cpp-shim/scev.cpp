// ScalarEvolution, its expander, and DependenceAnalysis. A null PwScev means "could not compute".
#include "analysis_support.h"
#include "llvm/Analysis/DependenceAnalysis.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Transforms/Utils/ScalarEvolutionExpander.h"

using namespace llvm;
using namespace pw;

struct PwScev;

enum PwScevKind {
  PW_SCEV_CONSTANT,
  PW_SCEV_VSCALE,
  PW_SCEV_TRUNCATE,
  PW_SCEV_ZERO_EXTEND,
  PW_SCEV_SIGN_EXTEND,
  PW_SCEV_PTR_TO_INT,
  PW_SCEV_ADD,
  PW_SCEV_MUL,
  PW_SCEV_UDIV,
  PW_SCEV_ADD_REC,
  PW_SCEV_UMAX,
  PW_SCEV_SMAX,
  PW_SCEV_UMIN,
  PW_SCEV_SMIN,
  PW_SCEV_SEQUENTIAL_UMIN,
  PW_SCEV_UNKNOWN,
  PW_SCEV_OTHER,
};

enum PwScevFlag { PW_SCEV_NW = 1, PW_SCEV_NUW = 2, PW_SCEV_NSW = 4 };

enum PwCountKind { PW_COUNT_EXACT, PW_COUNT_CONSTANT_MAX, PW_COUNT_SYMBOLIC_MAX };

struct PwScevNode {
  PwScevKind kind;
  uint32_t flags;
  size_t operand_count;
  LLVMValueRef value; // of a constant or an unknown
  PwLoop *loop;       // of a recurrence
};

enum PwDirection { PW_DIRECTION_LESS = 1, PW_DIRECTION_EQUAL = 2, PW_DIRECTION_GREATER = 4 };

struct PwDependence {
  bool exists;
  bool confused;
  bool consistent;
  bool loop_independent;
};

struct PwDependenceLevel {
  uint32_t direction;
  bool scalar;
  const PwScev *distance;
};

namespace {

ScalarEvolution &se(void *Result) { return *static_cast<ScalarEvolution *>(Result); }
const SCEV *scev(const PwScev *S) { return reinterpret_cast<const SCEV *>(S); }
const PwScev *scev(const SCEV *S) {
  return S && !isa<SCEVCouldNotCompute>(S) ? reinterpret_cast<const PwScev *>(S) : nullptr;
}
Loop *asLoop(PwLoop *L) { return reinterpret_cast<Loop *>(L); }

// These are in the order of PwScevKind.
constexpr SCEVTypes Kinds[] = {
    scConstant, scVScale,   scTruncate,           scZeroExtend, scSignExtend, scPtrToInt,
    scAddExpr,  scMulExpr,  scUDivExpr,           scAddRecExpr, scUMaxExpr,   scSMaxExpr,
    scUMinExpr, scSMinExpr, scSequentialUMinExpr, scUnknown};
static_assert(std::size(Kinds) == PW_SCEV_OTHER);

SCEVExpander expander(ScalarEvolution &SE) {
  return SCEVExpander(SE, PW_EXPANDER_LAYOUT(SE) "scev");
}

} // namespace

PW_API PwScevNode pw_scev_node(const PwScev *Scev) {
  const SCEV *S = scev(Scev);
  PwScevNode Node{};
  Node.kind = PwScevKind(find(Kinds, S->getSCEVType()) - Kinds);
  Node.operand_count = S->operands().size();
  if (auto *N = dyn_cast<SCEVNAryExpr>(S))
    Node.flags = (N->hasNoSelfWrap() ? PW_SCEV_NW : 0) |
                 (N->hasNoUnsignedWrap() ? PW_SCEV_NUW : 0) |
                 (N->hasNoSignedWrap() ? PW_SCEV_NSW : 0);
  if (auto *C = dyn_cast<SCEVConstant>(S))
    Node.value = wrap(C->getValue());
  if (auto *U = dyn_cast<SCEVUnknown>(S))
    Node.value = wrap(U->getValue());
  if (auto *R = dyn_cast<SCEVAddRecExpr>(S))
    Node.loop = reinterpret_cast<PwLoop *>(const_cast<Loop *>(R->getLoop()));
  return Node;
}

PW_API const PwScev *pw_scev_operand(const PwScev *S, size_t Index) {
  return scev(scev(S)->operands()[Index]);
}

PW_API LLVMTypeRef pw_scev_type(const PwScev *S) { return wrap(scev(S)->getType()); }

PW_API void pw_scev_print(const PwScev *S, PwTextSink Out) {
  SinkStream Stream(Out);
  scev(S)->print(Stream);
}

PW_API const PwScev *pw_scev_of(void *SE, LLVMValueRef V) {
  return se(SE).isSCEVable(unwrap(V)->getType()) ? scev(se(SE).getSCEV(unwrap(V))) : nullptr;
}

PW_API uint64_t pw_scev_bits(void *SE, LLVMTypeRef T) {
  return se(SE).getTypeSizeInBits(unwrap(T));
}

PW_API const PwScev *pw_scev_cast(void *SE, PwScevKind Kind, const PwScev *S, LLVMTypeRef T) {
  switch (Kind) {
  case PW_SCEV_TRUNCATE:
    return scev(se(SE).getTruncateOrNoop(scev(S), unwrap(T)));
  case PW_SCEV_ZERO_EXTEND:
    return scev(se(SE).getNoopOrZeroExtend(scev(S), unwrap(T)));
  case PW_SCEV_SIGN_EXTEND:
    return scev(se(SE).getNoopOrSignExtend(scev(S), unwrap(T)));
  case PW_SCEV_PTR_TO_INT:
    return scev(se(SE).getPtrToIntExpr(scev(S), unwrap(T)));
  default:
    return nullptr;
  }
}

PW_API const PwScev *pw_scev_binary(void *SE, PwScevKind Kind, const PwScev *Left,
                                    const PwScev *Right) {
  const SCEV *A = scev(Left), *B = scev(Right);
  switch (Kind) {
  case PW_SCEV_ADD:
    return scev(se(SE).getAddExpr(A, B));
  case PW_SCEV_MUL:
    return scev(se(SE).getMulExpr(A, B));
  case PW_SCEV_UDIV:
    return scev(se(SE).getUDivExpr(A, B));
  case PW_SCEV_UMAX:
    return scev(se(SE).getUMaxExpr(A, B));
  case PW_SCEV_SMAX:
    return scev(se(SE).getSMaxExpr(A, B));
  case PW_SCEV_UMIN:
    return scev(se(SE).getUMinExpr(A, B));
  case PW_SCEV_SMIN:
    return scev(se(SE).getSMinExpr(A, B));
  default:
    return nullptr;
  }
}

PW_API const PwScev *pw_scev_minus(void *SE, const PwScev *Left, const PwScev *Right) {
  return scev(se(SE).getMinusSCEV(scev(Left), scev(Right)));
}

PW_API const PwScev *pw_scev_add_rec(void *SE, const PwScev *Start, const PwScev *Step, PwLoop *L) {
  return scev(se(SE).getAddRecExpr(scev(Start), scev(Step), asLoop(L), SCEV::FlagAnyWrap));
}

PW_API const PwScev *pw_scev_at_scope(void *SE, const PwScev *S, PwLoop *L) {
  return scev(se(SE).getSCEVAtScope(scev(S), asLoop(L)));
}

PW_API const PwScev *pw_scev_at_iteration(void *SE, const PwScev *S, const PwScev *Iteration) {
  return scev(cast<SCEVAddRecExpr>(scev(S))->evaluateAtIteration(scev(Iteration), se(SE)));
}

PW_API const PwScev *pw_scev_with_guards(void *SE, const PwScev *S, PwLoop *L) {
  return scev(se(SE).applyLoopGuards(scev(S), asLoop(L)));
}

PW_API const PwScev *pw_scev_pointer_base(void *SE, const PwScev *S) {
  return scev(se(SE).getPointerBase(scev(S)));
}

// `Exiting` may be null, for the whole loop.
PW_API const PwScev *pw_scev_count(void *SE, PwLoop *L, LLVMBasicBlockRef Exiting,
                                   PwCountKind Kind) {
  auto Count = Kind == PW_COUNT_EXACT          ? ScalarEvolution::Exact
               : Kind == PW_COUNT_CONSTANT_MAX ? ScalarEvolution::ConstantMaximum
                                               : ScalarEvolution::SymbolicMaximum;
  return scev(Exiting ? se(SE).getExitCount(asLoop(L), unwrap(Exiting), Count)
                      : se(SE).getBackedgeTakenCount(asLoop(L), Count));
}

PW_API uint32_t pw_scev_trip_count(void *SE, PwLoop *L) {
  return se(SE).getSmallConstantTripCount(asLoop(L));
}

PW_API uint32_t pw_scev_max_trip_count(void *SE, PwLoop *L) {
  return se(SE).getSmallConstantMaxTripCount(asLoop(L));
}

PW_API uint32_t pw_scev_trip_multiple(void *SE, PwLoop *L) {
  return se(SE).getSmallConstantTripMultiple(asLoop(L));
}

PW_API PwRange pw_scev_range(void *SE, const PwScev *S, bool Signed) {
  return range(Signed ? se(SE).getSignedRange(scev(S)) : se(SE).getUnsignedRange(scev(S)));
}

// `Predicate` is an LLVMIntPredicate, and `At` may be null.
PW_API PwAnswer pw_scev_compare(void *SE, uint32_t Predicate, const PwScev *Left,
                                const PwScev *Right, LLVMValueRef At) {
  auto P = static_cast<CmpInst::Predicate>(Predicate);
  return answer(At ? se(SE).evaluatePredicateAt(P, scev(Left), scev(Right), inst(At))
                   : se(SE).evaluatePredicate(P, scev(Left), scev(Right)));
}

PW_API bool pw_scev_is_invariant(void *SE, const PwScev *S, PwLoop *L) {
  return se(SE).isLoopInvariant(scev(S), asLoop(L));
}

PW_API bool pw_scev_dominates(void *SE, const PwScev *S, LLVMBasicBlockRef Block, bool Properly) {
  return Properly ? se(SE).properlyDominates(scev(S), unwrap(Block))
                  : se(SE).dominates(scev(S), unwrap(Block));
}

PW_API bool pw_scev_can_expand(void *SE, const PwScev *S) {
  return expander(se(SE)).isSafeToExpand(scev(S));
}

// Pushes one value for each expression.
PW_API void pw_scev_expand(void *SE, const PwScev *const *Scevs, const LLVMValueRef *Befores,
                           size_t Count, PwListSink Values) {
  SCEVExpander Expander = expander(se(SE));
  for (size_t I = 0; I < Count; ++I) {
    const SCEV *S = scev(Scevs[I]);
    push(Values, Expander.expandCodeFor(S, S->getType(), inst(Befores[I])));
  }
}

// Fills up to `*count` levels, and sets `*count` to how many it filled.
PW_API PwDependence pw_dependence(void *SE, void *AA, void *Loops, LLVMValueRef Source,
                                  LLVMValueRef Destination, PwDependenceLevel *Levels,
                                  size_t *Count) {
  // DependenceInfo holds no state. Creating it here makes it available to loop passes too.
  DependenceInfo Info(inst(Source)->getFunction(), static_cast<AAResults *>(AA), &se(SE),
                      static_cast<LoopInfo *>(Loops));
  auto D = Info.depends(inst(Source), inst(Destination), PW_DEPENDS_MODE);
  *Count = D ? std::min<size_t>(*Count, D->getLevels()) : 0;
  if (!D)
    return {};
  using Entry = Dependence::DVEntry;
  static_assert(+Entry::LT == PW_DIRECTION_LESS && +Entry::EQ == PW_DIRECTION_EQUAL &&
                +Entry::GT == PW_DIRECTION_GREATER);
  for (unsigned I = 0; I < *Count; ++I)
    Levels[I] = {D->getDirection(I + 1), D->isScalar(I + 1), scev(D->getDistance(I + 1))};
  return {true, D->isConfused(), D->isConsistent(), D->isLoopIndependent()};
}
