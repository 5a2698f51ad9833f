// The orderings and scopes of atomic instructions.
#include "support.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;
using namespace pw;

// The orderings are numbered as in llvm::AtomicOrdering. Only a cmpxchg has the second.
struct PwAtomicity {
  uint32_t ordering, failure_ordering;
  PwStr scope;
};

// These classes have the same accessors, but no base class in common.
template <typename Visitor> static bool visitOrdered(Value *V, Visitor Visit) {
  auto Try = [&](auto *I) { return I && (Visit(*I), true); };
  return Try(dyn_cast<LoadInst>(V)) || Try(dyn_cast<StoreInst>(V)) || Try(dyn_cast<FenceInst>(V)) ||
         Try(dyn_cast<AtomicRMWInst>(V));
}

// Returns false if the instruction can never be atomic.
PW_API bool pw_inst_atomicity(LLVMValueRef Ref, PwAtomicity *Out) {
  SmallVector<StringRef, 8> Scopes;
  unwrap(Ref)->getContext().getSyncScopeNames(Scopes);
  if (auto *I = dyn_cast<AtomicCmpXchgInst>(unwrap(Ref))) {
    *Out = {uint32_t(I->getSuccessOrdering()), uint32_t(I->getFailureOrdering()),
            str(Scopes[I->getSyncScopeID()])};
    return true;
  }
  return visitOrdered(unwrap(Ref), [&](auto &I) {
    *Out = {uint32_t(I.getOrdering()), 0, str(Scopes[I.getSyncScopeID()])};
  });
}

// Returns false if the context has no room for another scope.
PW_API bool pw_inst_set_atomicity(LLVMValueRef Ref, PwAtomicity New) {
  LLVMContext &C = unwrap(Ref)->getContext();
  SmallVector<StringRef, 8> Scopes;
  C.getSyncScopeNames(Scopes);
  if (Scopes.size() >= std::numeric_limits<SyncScope::ID>::max() &&
      !is_contained(Scopes, str(New.scope)))
    return false;
  SyncScope::ID Scope = C.getOrInsertSyncScopeID(str(New.scope));
  if (auto *I = dyn_cast<AtomicCmpXchgInst>(unwrap(Ref))) {
    I->setSuccessOrdering(AtomicOrdering(New.ordering));
    I->setFailureOrdering(AtomicOrdering(New.failure_ordering));
    I->setSyncScopeID(Scope);
    return true;
  }
  return visitOrdered(unwrap(Ref), [&](auto &I) {
    I.setOrdering(AtomicOrdering(New.ordering));
    I.setSyncScopeID(Scope);
  });
}
