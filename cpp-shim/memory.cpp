// Alias analysis and MemorySSA.
#include "analysis_support.h"
#include "llvm/Analysis/MemorySSA.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;
using namespace pw;

enum PwSizeKind { PW_SIZE_PRECISE, PW_SIZE_AT_MOST, PW_SIZE_AFTER_POINTER, PW_SIZE_AROUND_POINTER };

// An llvm::MemoryLocation. The pointer is null for none.
struct PwMemoryLocation {
  LLVMValueRef pointer;
  PwSizeKind size_kind;
  uint64_t size;
  LLVMMetadataRef tbaa, tbaa_struct, scope, noalias;
};

enum PwLocationRole { PW_ROLE_ONLY, PW_ROLE_DESTINATION, PW_ROLE_SOURCE };

enum PwAlias { PW_ALIAS_NO, PW_ALIAS_MAY, PW_ALIAS_PARTIAL, PW_ALIAS_MUST };

enum PwModRef { PW_REF = 1, PW_MOD = 2 };

struct PwBatch; // llvm::BatchAAResults

struct PwAccess; // llvm::MemoryAccess

enum PwAccessKind { PW_ACCESS_NONE, PW_ACCESS_ENTRY, PW_ACCESS_USE, PW_ACCESS_DEF, PW_ACCESS_PHI };

// An access with its kind, which saves a call.
struct PwKnownAccess {
  PwAccess *access;
  PwAccessKind kind;
};

namespace {

AAResults &aa(void *Result) { return *static_cast<AAResults *>(Result); }
MemorySSA &ssa(void *Result) { return static_cast<MemorySSAAnalysis::Result *>(Result)->getMSSA(); }
MemoryAccess *access(PwAccess *A) { return reinterpret_cast<MemoryAccess *>(A); }
BatchAAResults &batch(PwBatch *B) { return *reinterpret_cast<BatchAAResults *>(B); }
MDNode *node(LLVMMetadataRef M) { return cast_or_null<MDNode>(unwrap(M)); }

MemoryLocation location(const PwMemoryLocation *L) {
  LocationSize Size = L->size_kind == PW_SIZE_PRECISE   ? LocationSize::precise(L->size)
                      : L->size_kind == PW_SIZE_AT_MOST ? LocationSize::upperBound(L->size)
                      : L->size_kind == PW_SIZE_AFTER_POINTER
                          ? LocationSize::afterPointer()
                          : LocationSize::beforeOrAfterPointer();
  AAMDNodes Tags;
  Tags.TBAA = node(L->tbaa);
  Tags.TBAAStruct = node(L->tbaa_struct);
  Tags.Scope = node(L->scope);
  Tags.NoAlias = node(L->noalias);
  return MemoryLocation(unwrap(L->pointer), Size, Tags);
}

PwMemoryLocation location(const MemoryLocation &L) {
  bool Fixed = L.Size.hasValue() && !PW_IS_SCALABLE(L.Size);
  PwSizeKind Kind = Fixed ? (L.Size.isPrecise() ? PW_SIZE_PRECISE : PW_SIZE_AT_MOST)
                    : L.Size.mayBeBeforePointer() ? PW_SIZE_AROUND_POINTER
                                                  : PW_SIZE_AFTER_POINTER;
  const AAMDNodes &Tags = L.AATags;
  return {wrap(L.Ptr),
          Kind,
          Fixed ? uint64_t(L.Size.getValue()) : 0,
          wrap(Tags.TBAA),
          wrap(Tags.TBAAStruct),
          wrap(Tags.Scope),
          wrap(Tags.NoAlias)};
}

uint32_t modRef(ModRefInfo Info) {
  return (isRefSet(Info) ? PW_REF : 0) | (isModSet(Info) ? PW_MOD : 0);
}

PwKnownAccess know(MemoryAccess *A) {
  PwAccessKind Kind = !A                                    ? PW_ACCESS_NONE
                      : isa<MemoryPhi>(A)                   ? PW_ACCESS_PHI
                      : isa<MemoryUse>(A)                   ? PW_ACCESS_USE
                      : cast<MemoryDef>(A)->getMemoryInst() ? PW_ACCESS_DEF
                                                            : PW_ACCESS_ENTRY;
  return {reinterpret_cast<PwAccess *>(A), Kind};
}

MemorySSAWalker &walker(void *Result, bool SkipSelf) {
  return SkipSelf ? *ssa(Result).getSkipSelfWalker() : *ssa(Result).getWalker();
}

template <typename... Arguments>
PwKnownAccess walk(MemorySSAWalker &Walker, PwBatch *Batch, const Arguments &...Query) {
  return know(Batch ? Walker.getClobberingMemoryAccess(Query..., batch(Batch))
                    : Walker.getClobberingMemoryAccess(Query...));
}

} // namespace

PW_API PwMemoryLocation pw_memory_location(LLVMValueRef Ref, PwLocationRole Role) {
  Instruction *I = inst(Ref);
  if (auto Only = Role == PW_ROLE_ONLY ? MemoryLocation::getOrNone(I) : std::nullopt)
    return location(*Only);
  if (auto *Fill = dyn_cast<AnyMemIntrinsic>(I); Fill && Role == PW_ROLE_DESTINATION)
    return location(MemoryLocation::getForDest(Fill));
  if (auto *Copy = dyn_cast<AnyMemTransferInst>(I); Copy && Role == PW_ROLE_SOURCE)
    return location(MemoryLocation::getForSource(Copy));
  return {};
}

PW_API PwBatch *pw_batch_new(void *AA) {
  return reinterpret_cast<PwBatch *>(new BatchAAResults(aa(AA)));
}
PW_API void pw_batch_free(PwBatch *Batch) { delete &batch(Batch); }

// Here and in the next two, `Batch` may be null.
PW_API PwAlias pw_alias(void *AA, PwBatch *Batch, const PwMemoryLocation *A,
                        const PwMemoryLocation *B) {
  switch (Batch ? batch(Batch).alias(location(A), location(B))
                : aa(AA).alias(location(A), location(B))) {
  case AliasResult::NoAlias:
    return PW_ALIAS_NO;
  case AliasResult::PartialAlias:
    return PW_ALIAS_PARTIAL;
  case AliasResult::MustAlias:
    return PW_ALIAS_MUST;
  default:
    return PW_ALIAS_MAY;
  }
}

// Answers for all memory if `L` is null.
PW_API uint32_t pw_mod_ref(void *AA, PwBatch *Batch, LLVMValueRef I, const PwMemoryLocation *L) {
  auto Where = L ? std::optional(location(L)) : std::nullopt;
  return modRef(Batch ? batch(Batch).getModRefInfo(inst(I), Where)
                      : aa(AA).getModRefInfo(inst(I), Where));
}

PW_API uint32_t pw_mod_ref_call(void *AA, PwBatch *Batch, LLVMValueRef I, LLVMValueRef Other) {
  auto *Call = unwrap<CallBase>(Other);
  return modRef(Batch ? batch(Batch).getModRefInfo(inst(I), Call)
                      : aa(AA).getModRefInfo(inst(I), Call));
}

PW_API bool pw_is_constant_memory(void *AA, const PwMemoryLocation *L) {
  return aa(AA).pointsToConstantMemory(location(L));
}

PW_API PwKnownAccess pw_access_entry(void *Result) { return know(ssa(Result).getLiveOnEntryDef()); }

// Returns the access of an instruction, or the MemoryPhi of a block.
PW_API PwKnownAccess pw_access_of(void *Result, LLVMValueRef V) {
  if (auto *Block = dyn_cast<BasicBlock>(unwrap(V)))
    return know(ssa(Result).getMemoryAccess(Block));
  return know(ssa(Result).getMemoryAccess(inst(V)));
}

PW_API PwKnownAccess pw_access_before(void *Result, LLVMValueRef Ref) {
  MemorySSA &SSA = ssa(Result);
  BasicBlock *Block = inst(Ref)->getParent();
  for (Instruction *I = inst(Ref)->getPrevNode(); I; I = I->getPrevNode())
    if (auto *Def = dyn_cast_or_null<MemoryDef>(SSA.getMemoryAccess(I)))
      return know(Def);
  if (MemoryPhi *Phi = SSA.getMemoryAccess(Block))
    return know(Phi);
  for (auto *Node = SSA.getDomTree().getNode(Block); Node && (Node = Node->getIDom());)
    if (auto *Defs = SSA.getBlockDefs(Node->getBlock()))
      return know(const_cast<MemoryAccess *>(&Defs->back()));
  return know(SSA.getLiveOnEntryDef());
}

PW_API PwKnownAccess pw_access_know(PwAccess *A) { return know(access(A)); }

PW_API void pw_accesses_in(void *Result, LLVMBasicBlockRef Block, PwListSink Out) {
  if (auto *Accesses = ssa(Result).getBlockAccesses(unwrap(Block)))
    for (const MemoryAccess &A : *Accesses)
      push(Out, &A);
}

PW_API bool pw_access_dominates(void *Result, PwAccess *A, PwAccess *B) {
  return ssa(Result).dominates(access(A), access(B));
}

PW_API void pw_access_optimize_uses(void *Result) { ssa(Result).ensureOptimizedUses(); }

PW_API LLVMValueRef pw_access_inst(PwAccess *A) {
  return wrap(cast<MemoryUseOrDef>(access(A))->getMemoryInst());
}

PW_API LLVMBasicBlockRef pw_access_block(PwAccess *A) { return wrap(access(A)->getBlock()); }

PW_API PwKnownAccess pw_access_defining(PwAccess *A) {
  return know(cast<MemoryUseOrDef>(access(A))->getDefiningAccess());
}

PW_API bool pw_access_is_optimized(PwAccess *A) {
  return cast<MemoryUseOrDef>(access(A))->isOptimized();
}

PW_API uint32_t pw_access_id(PwAccess *A) {
  auto *Phi = dyn_cast<MemoryPhi>(access(A));
  return Phi ? Phi->getID() : cast<MemoryDef>(access(A))->getID();
}

// Pushes each incoming block, then its access.
PW_API void pw_access_incoming(PwAccess *A, PwListSink Out) {
  auto *Phi = cast<MemoryPhi>(access(A));
  for (unsigned I = 0; I < Phi->getNumIncomingValues(); ++I) {
    push(Out, Phi->getIncomingBlock(I));
    push(Out, Phi->getIncomingValue(I));
  }
}

PW_API void pw_access_users(PwAccess *A, PwListSink Out) {
  // A def's second operand is only its cached clobber.
  for (const Use &U : access(A)->uses())
    if (!isa<MemoryDef>(U.getUser()) || U.getOperandNo() == 0)
      push(Out, cast<MemoryAccess>(U.getUser()));
}

PW_API void pw_access_print(PwAccess *A, PwTextSink Out) {
  SinkStream Stream(Out);
  access(A)->print(Stream);
}

// `L` and `Batch` may be null. `A` must not be the entry, nor a use with a location.
// Gives PW_ACCESS_NONE for an access of another function.
PW_API PwKnownAccess pw_walk(void *Result, bool SkipSelf, PwAccess *A, const PwMemoryLocation *L,
                             PwBatch *Batch) {
  if (access(A)->getBlock()->getParent() !=
      ssa(Result).getLiveOnEntryDef()->getBlock()->getParent())
    return know(nullptr);
  return L ? walk(walker(Result, SkipSelf), Batch, access(A), location(L))
           : walk(walker(Result, SkipSelf), Batch, access(A));
}

PW_API void pw_walker_invalidate(void *Result, bool SkipSelf, PwAccess *A) {
  walker(Result, SkipSelf).invalidateInfo(access(A));
}

// Gives a use or def another defining access, and forgets its cached clobber.
PW_API void pw_access_reset(void *Result, PwAccess *A, PwAccess *Defining) {
  ssa(Result).getWalker()->invalidateInfo(access(A));
  cast<MemoryUseOrDef>(access(A))->setOperand(0, access(Defining));
}

// Builds MemorySSA afresh at the same address, since others hold pointers to it.
PW_API void pw_memory_ssa_rebuild(void *Result, LLVMValueRef F, void *AA) {
  MemorySSA &SSA = ssa(Result);
  DominatorTree &Tree = SSA.getDomTree();
  SSA.~MemorySSA();
  new (&SSA) MemorySSA(*unwrap<Function>(F), &aa(AA), &Tree);
}
