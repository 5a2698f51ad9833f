// What the keeper needs to watch LLVM's passes at work: api/keeper.h.
#include "compat.h"
#include "support.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/DIBuilder.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PrintPasses.h"
#include "llvm/IR/ValueHandle.h"
#include <deque>

using namespace llvm;
using namespace pw;

namespace {

struct Handle final : CallbackVH {
  PwWatch *Watch;
  uint32_t Number;

  Handle(Value *V, PwWatch *Watch, uint32_t Number) : CallbackVH(V), Watch(Watch), Number(Number) {}
  void deleted() override;
  void allUsesReplacedWith(Value *New) override;
};

bool mayHaveOurLocation(Instruction &I) {
  auto *At = cast_or_null<DILocation>(I.getDebugLoc().getAsMDNode());
  return At && (At->isDistinct() || !At->getFile());
}

bool usesLocalSymbol(Instruction &I) {
  auto *Call = dyn_cast<CallBase>(&I);
  Value *Target = Call ? Call->getCalledOperand() : getLoadStorePointerOperand(&I);
  auto *Symbol = Target ? dyn_cast<GlobalValue>(Target->stripInBoundsOffsets()) : nullptr;
  return Symbol && Symbol->hasLocalLinkage();
}

template <typename Range> uint64_t hashOf(Range Values) {
  uint64_t Hash = 0;
  for (Value *Each : Values)
    Hash = ((Hash >> 29 | Hash << 35) ^ uintptr_t(Each)) * 0x9E3779B97F4A7C15;
  return Hash << 3;
}

uint32_t traitsOf(Instruction &I) {
  Type *Made = isa<StoreInst>(I) ? I.getOperand(0)->getType() : I.getType();
  uint32_t Traits = Made->isVectorTy() ? PW_TRAIT_VECTOR : 0;
  Traits |= I.mayHaveSideEffects() ? PW_TRAIT_SIDE_EFFECTS : 0;
  if (auto *Intrinsic = dyn_cast<IntrinsicInst>(&I))
    Traits |= PW_TRAIT_INTRINSIC | (I.mayReadOrWriteMemory() ? PW_TRAIT_TOUCHES_MEMORY : 0) |
              (Intrinsic->isAssumeLikeIntrinsic() ? PW_TRAIT_MARKER : 0);
  return Traits;
}

} // namespace

struct PwWatch {
  // Handles must not move. Most functions fit the first slab, which is kept.
  BumpPtrAllocatorImpl<MallocAllocator, 1 << 18> Slabs;
  std::vector<Handle *> Handles;
  std::vector<PwEvent> Log, Delivered;
  // Each with the position of its event.
  std::deque<std::pair<size_t, WeakTrackingVH>> Replacements;
  SmallVector<PwSeen, 0> Seen;
  SmallVector<std::pair<Value *, uint32_t>, 0> Waiting;
};

// This runs inside the value's destructor, so it must not look at the value.
void Handle::deleted() {
  Watch->Log.push_back({PW_DELETED, Number, nullptr, nullptr});
  setValPtr(nullptr);
}

void Handle::allUsesReplacedWith(Value *New) {
  if (isa<Constant>(New))
    return Watch->Log.push_back({PW_REPLACED_BY_CONSTANT, Number, nullptr, nullptr});
  Watch->Replacements.emplace_back(Watch->Log.size(), New);
  Watch->Log.push_back({PW_REPLACED, Number, wrap(New), nullptr});
}

PwWatch *pw_watch_new(void) { return new PwWatch; }

void pw_watch_free(PwWatch *Watch) {
  pw_watch_clear(Watch);
  delete Watch;
}

uint32_t pw_watch_add(PwWatch *Watch, LLVMValueRef Ref, uint32_t Number) {
  Value *V = unwrap(Ref);
  if (!isa<ConstantData>(V))
    Watch->Waiting.push_back({V, Number});
  return isa<Instruction>(V) ? traitsOf(*cast<Instruction>(V)) : 0;
}

// Each handle waits on memory, and the processor overlaps them only in a loop of their own.
void pw_watch_start(PwWatch *Watch) {
  for (auto [V, Number] : Watch->Waiting)
    Watch->Handles.push_back(new (Watch->Slabs) Handle(V, Watch, Number));
  Watch->Waiting.clear();
}

void pw_watch_clear(PwWatch *Watch) {
  Watch->Waiting.clear();
  for (Handle *Each : Watch->Handles)
    Each->~Handle();
  Watch->Handles.clear();
  Watch->Slabs.Reset();
  Watch->Replacements.clear();
  Watch->Log.clear();
}

const PwEvent *pw_watch_events(PwWatch *Watch, size_t *Count) {
  for (auto &[Position, Replacement] : Watch->Replacements) {
    Value *Now = Replacement;
    if (Now && (isa<Constant>(Now) || pw_value_function(wrap(Now))))
      Watch->Log[Position].replacement_now = wrap(Now);
  }
  Watch->Replacements.clear();
  Watch->Delivered.clear();
  std::swap(Watch->Log, Watch->Delivered);
  *Count = Watch->Delivered.size();
  return Watch->Delivered.data();
}

const PwSeen *pw_watch_scan(PwWatch *Watch, LLVMValueRef F, PwFocus Focus, size_t *Count) {
  auto &Seen = Watch->Seen;
  Seen.clear();
  for (BasicBlock &Block : *unwrap<Function>(F)) {
    if (Focus != PW_FOCUS_METADATA || Seen.empty())
      Seen.push_back({wrap(static_cast<Value *>(&Block)), PW_DIGEST_IS_BLOCK});
    for (Instruction &I : Block) {
      // The walk waits on memory, and the instructions ahead are mostly at the addresses ahead.
      for (uintptr_t Ahead : {512, 576, 640})
        __builtin_prefetch(reinterpret_cast<void *>(reinterpret_cast<uintptr_t>(&I) + Ahead));
      if (isa<DbgInfoIntrinsic>(I))
        continue;
      if (Focus == PW_FOCUS_CONTROL) {
        if (I.isTerminator())
          Seen.push_back({wrap(&I), hashOf(successors(&I))});
        else if (isa<PHINode, CallBase>(I) || I.mayWriteToMemory())
          Seen.push_back({wrap(&I), 0});
        continue;
      }
      uint64_t Digest = I.hasMetadataOtherThanDebugLoc() ? PW_DIGEST_HAS_METADATA : 0;
      if (Focus == PW_FOCUS_ALL)
        Digest |= hashOf(I.operand_values());
      else if (Digest && usesLocalSymbol(I))
        Digest |= PW_DIGEST_USES_LOCAL_SYMBOL;
      else if (!Digest && !mayHaveOurLocation(I))
        continue;
      Seen.push_back({wrap(&I), Digest ^ uintptr_t(I.getDebugLoc().getAsMDNode())});
    }
  }
  *Count = Seen.size();
  return Seen.data();
}

LLVMValueRef pw_insert_separator(LLVMValueRef Before) {
  auto *Next = unwrap<Instruction>(Before);
  Constant *False = ConstantInt::getFalse(Next->getContext());
  auto *Separator = new BitCastInst(False, False->getType());
  Separator->insertInto(Next->getParent(), Next->getIterator());
  return wrap(Separator);
}

LLVMMetadataRef pw_location_copy(LLVMMetadataRef Location, LLVMMetadataRef Scope) {
  if (auto *At = cast_or_null<DILocation>(unwrap(Location)))
    return wrap(DILocation::getDistinct(At->getContext(), At->getLine(), At->getColumn(),
                                        At->getRawScope(), At->getRawInlinedAt(),
                                        PW_LOCATION_DETAILS(At)));
  return wrap(DILocation::getDistinct(unwrap<MDNode>(Scope)->getContext(), 0, 0, unwrap(Scope)));
}

LLVMMetadataRef pw_location_blank_scope(LLVMContextRef C) {
  // The builder lists its unit in a module, so it gets one of its own.
  Module Scratch("", *unwrap(C));
  DIBuilder Builder(Scratch);
  Builder.createCompileUnit(dwarf::DW_LANG_C, Builder.createFile("passwright", ""), "", true, "", 0,
                            "", DICompileUnit::NoDebug);
  DISubprogram *Scope = Builder.createFunction(
      nullptr, "", "", nullptr, 0, Builder.createSubroutineType(Builder.getOrCreateTypeArray({})),
      0, DINode::FlagZero, DISubprogram::SPFlagDefinition);
  Builder.finalize();
  return wrap(Scope);
}

bool pw_metadata_kind_exists(LLVMContextRef C, PwStr Name) {
  SmallVector<StringRef, 64> Names;
  unwrap(C)->getMDKindNames(Names);
  return is_contained(Names, str(Name));
}

bool pw_host_prints_ir(void) {
  return shouldPrintBeforeSomePass() || shouldPrintAfterSomePass() ||
         PrintChanged != ChangePrinter::None;
}

LLVMValueRef pw_pointer_base(LLVMModuleRef M, LLVMValueRef Pointer, int64_t *Offset) {
  const DataLayout &Layout = unwrap(M)->getDataLayout();
  APInt Sum(Layout.getIndexTypeSizeInBits(unwrap(Pointer)->getType()), 0);
  Value *Base = unwrap(Pointer)->stripAndAccumulateConstantOffsets(Layout, Sum, true);
  *Offset = Sum.sextOrTrunc(64).getSExtValue();
  return wrap(Base);
}
