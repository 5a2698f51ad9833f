// What the keeper needs to watch LLVM's passes at work: api/keeper.h.
#include "compat.h"
#include "support.h"
#include "llvm/Analysis/LoopInfo.h"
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

bool isOfInterest(Instruction &I, Value *Anchor, PwInterest Interest) {
  if (Interest == PW_INTEREST_ACCESSES && (Anchor || I.hasMetadataOtherThanDebugLoc()))
    return true;
  if (auto *At = cast_or_null<DILocation>(I.getDebugLoc().getAsMDNode());
      At && (At->isDistinct() || !At->getFile()))
    return true;
  if (Interest == PW_INTEREST_COMPUTATIONS)
    return !Anchor && I.hasMetadataOtherThanDebugLoc();
  if (Interest == PW_INTEREST_ACCESSES)
    return false;
  auto *Symbol = Anchor ? dyn_cast<GlobalValue>(Anchor->stripInBoundsOffsets()) : nullptr;
  return Symbol && Symbol->hasLocalLinkage();
}

} // namespace

struct PwWatch {
  // Handles must not move. Most functions fit the first slab, which is kept.
  BumpPtrAllocatorImpl<MallocAllocator, 1 << 18> Slabs;
  std::vector<Handle *> Handles;
  std::vector<PwEvent> Log, Delivered;
  // Each with the position of its event.
  std::deque<std::pair<size_t, WeakTrackingVH>> Heirs;
  std::vector<PwSeen> Seen;

  void log(PwHappening Happening, uint32_t Number, Value *V, Value *Heir) {
    if (isa_and_nonnull<Instruction, Argument>(Heir))
      Heirs.emplace_back(Log.size(), Heir);
    Log.push_back({Happening, Number, wrap(V), nullptr});
  }
};

// This runs inside the value's destructor, so it may only take the address.
void Handle::deleted() {
  Watch->log(PW_DELETED, Number, getValPtr(), nullptr);
  setValPtr(nullptr);
}

void Handle::allUsesReplacedWith(Value *New) {
  Watch->log(PW_REPLACED, Number, getValPtr(), New);
  if (auto *Phi = dyn_cast<PHINode>(getValPtr());
      Phi && isa<Instruction>(New) && !isa<PHINode>(New))
    for (Value *Incoming : Phi->incoming_values())
      Watch->log(PW_REPLACED_BEHIND_PHI, Number, Incoming, New);
}

PwWatch *pw_watch_new(void) { return new PwWatch; }

void pw_watch_free(PwWatch *Watch) {
  pw_watch_clear(Watch);
  delete Watch;
}

void pw_watch_add(PwWatch *Watch, LLVMValueRef V) {
  Watch->Handles.push_back(new (Watch->Slabs) Handle(unwrap(V), Watch, Watch->Handles.size()));
}

void pw_watch_clear(PwWatch *Watch) {
  for (Handle *Each : Watch->Handles)
    Each->~Handle();
  Watch->Handles.clear();
  Watch->Slabs.Reset();
  Watch->Heirs.clear();
  Watch->Log.clear();
}

const PwEvent *pw_watch_events(PwWatch *Watch, size_t *Count) {
  for (auto &[Position, Heir] : Watch->Heirs) {
    auto *I = dyn_cast_or_null<Instruction>(static_cast<Value *>(Heir));
    if (I ? I->getParent() && I->getFunction()
          : isa_and_nonnull<Argument>(static_cast<Value *>(Heir)))
      Watch->Log[Position].heir = wrap(static_cast<Value *>(Heir));
  }
  Watch->Heirs.clear();
  Watch->Delivered.clear();
  std::swap(Watch->Log, Watch->Delivered);
  *Count = Watch->Delivered.size();
  return Watch->Delivered.data();
}

const PwSeen *pw_watch_scan(PwWatch *Watch, PwUnit Unit, void *IR, PwInterest Interest,
                            size_t *Count) {
  Watch->Seen.clear();
  auto Scan = [&](BasicBlock &Block) {
    for (Instruction &I : Block) {
      // The walk waits on memory, and the instructions ahead are mostly at the addresses ahead.
      for (uintptr_t Ahead : {512, 576, 640})
        __builtin_prefetch(reinterpret_cast<void *>(reinterpret_cast<uintptr_t>(&I) + Ahead));
      Value *Anchor = getLoadStorePointerOperand(&I);
      if (auto *Call = dyn_cast<CallBase>(&I)) {
        if (isa<DbgInfoIntrinsic>(Call))
          continue;
        Anchor = Call->getCalledOperand();
      }
      if (Interest == PW_INTEREST_ALL || isOfInterest(I, Anchor, Interest))
        Watch->Seen.push_back({wrap(&I), wrap(&Block), wrap(I.getDebugLoc().getAsMDNode()),
                               wrap(Anchor), I.hasMetadataOtherThanDebugLoc()});
    }
  };
  if (Unit == PW_UNIT_FUNCTION) {
    for_each(*static_cast<Function *>(IR), Scan);
  } else {
    auto *L = static_cast<Loop *>(IR);
    SmallVector<BasicBlock *, 16> Blocks(L->blocks());
    L->getUniqueExitBlocks(Blocks);
    // Rotation puts the old header's code in the block before the new preheader.
    if (BasicBlock *Preheader = L->getLoopPreheader()) {
      Blocks.push_back(Preheader);
      if (BasicBlock *Guard = Preheader->getSinglePredecessor())
        Blocks.push_back(Guard);
    }
    for (BasicBlock *Block : Blocks)
      Scan(*Block);
  }
  *Count = Watch->Seen.size();
  return Watch->Seen.data();
}

LLVMMetadataRef pw_location_carrier(LLVMMetadataRef Location, LLVMMetadataRef Scope) {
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
