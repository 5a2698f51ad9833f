// What the keeper needs to watch LLVM's passes at work.
#include "compat.h"
#include "support.h"
#include "llvm/IR/DIBuilder.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PrintPasses.h"
#include "llvm/IR/ValueHandle.h"
#include <deque>

using namespace llvm;
using namespace pw;

// Value handles, each with a number, and a log of what happens to them.
struct PwWatch;

enum PwHappening { PW_DELETED, PW_REPLACED, PW_REPLACED_BY_CONSTANT };

struct PwEvent {
  PwHappening happening;
  uint32_t number;
  // The replacement at the time. It may have been freed since, so it is only for comparing.
  LLVMValueRef replacement;
  // What the replacement has become, if that is still part of the IR.
  LLVMValueRef replacement_now;
};

// A value, and the number by which events name it.
struct PwWatched {
  LLVMValueRef value;
  uint32_t number;
};

namespace {

struct Handle final : CallbackVH {
  PwWatch *Watch;
  uint32_t Number;

  Handle(Value *V, PwWatch *Watch, uint32_t Number) : CallbackVH(V), Watch(Watch), Number(Number) {}
  void deleted() override;
  void allUsesReplacedWith(Value *New) override;
};

} // namespace

struct PwWatch {
  // Handles must not move. Most functions fit the first slab, which is kept.
  BumpPtrAllocatorImpl<MallocAllocator, 1 << 18> Slabs;
  std::vector<Handle *> Handles;
  std::vector<PwEvent> Log, Delivered;
  // Each with the position of its event.
  std::deque<std::pair<size_t, WeakTrackingVH>> Replacements;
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

PW_API PwWatch *pw_watch_new(void) { return new PwWatch; }

// Each handle waits on memory, and the processor overlaps them only in a loop of their own.
PW_API void pw_watch_start(PwWatch *Watch, const PwWatched *Values, size_t Count) {
  for (auto [V, Number] : ArrayRef(Values, Count))
    Watch->Handles.push_back(new (Watch->Slabs) Handle(unwrap(V), Watch, Number));
}

PW_API void pw_watch_clear(PwWatch *Watch) {
  for (Handle *Each : Watch->Handles)
    Each->~Handle();
  Watch->Handles.clear();
  Watch->Slabs.Reset();
  Watch->Replacements.clear();
  Watch->Log.clear();
}

PW_API void pw_watch_free(PwWatch *Watch) {
  pw_watch_clear(Watch);
  delete Watch;
}

// Empties the log. The result lasts until the next call.
PW_API const PwEvent *pw_watch_events(PwWatch *Watch, size_t *Count) {
  for (auto &[Position, Replacement] : Watch->Replacements) {
    Value *Now = Replacement;
    if (Now && (isa<Constant>(Now) || functionOf(Now)))
      Watch->Log[Position].replacement_now = wrap(Now);
  }
  Watch->Replacements.clear();
  Watch->Delivered.clear();
  std::swap(Watch->Log, Watch->Delivered);
  *Count = Watch->Delivered.size();
  return Watch->Delivered.data();
}

// Inserts an instruction that does nothing, costs the inliner nothing, and is not copied by it.
PW_API LLVMValueRef pw_insert_separator(LLVMValueRef Before) {
  auto *Next = unwrap<Instruction>(Before);
  Constant *False = ConstantInt::getFalse(Next->getContext());
  auto *Separator = new BitCastInst(False, False->getType());
  Separator->insertInto(Next->getParent(), Next->getIterator());
  return wrap(Separator);
}

// A distinct copy of `Location`; or, if that is null, a distinct line 0 in `Scope`.
PW_API LLVMMetadataRef pw_location_copy(LLVMMetadataRef Location, LLVMMetadataRef Scope) {
  if (auto *At = cast_or_null<DILocation>(unwrap(Location)))
    return wrap(DILocation::getDistinct(At->getContext(), At->getLine(), At->getColumn(),
                                        At->getRawScope(), At->getRawInlinedAt(),
                                        PW_LOCATION_DETAILS(At)));
  return wrap(DILocation::getDistinct(unwrap<MDNode>(Scope)->getContext(), 0, 0, unwrap(Scope)));
}

// Whether a location is uniqued, and has a file.
PW_API bool pw_location_is_ordinary(LLVMMetadataRef Ref) {
  return !unwrap<DILocation>(Ref)->isDistinct() && unwrap<DILocation>(Ref)->getFile();
}

// A function's debug scope that belongs to no module. It has no file, so remarks ignore it.
PW_API LLVMMetadataRef pw_location_blank_scope(LLVMContextRef C) {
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

// Looks for a metadata kind without adding it.
PW_API bool pw_metadata_kind_exists(LLVMContextRef C, PwStr Name) {
  SmallVector<StringRef, 64> Names;
  unwrap(C)->getMDKindNames(Names);
  return is_contained(Names, str(Name));
}

// Whether options make the host print the IR between passes.
PW_API bool pw_host_prints_ir(void) {
  return shouldPrintBeforeSomePass() || shouldPrintAfterSomePass() ||
         PrintChanged != ChangePrinter::None;
}

// Strips constant offsets from `Pointer`, adding them to `Offset`.
PW_API LLVMValueRef pw_pointer_base(LLVMModuleRef M, LLVMValueRef Pointer, int64_t *Offset) {
  const DataLayout &Layout = unwrap(M)->getDataLayout();
  APInt Sum(Layout.getIndexTypeSizeInBits(unwrap(Pointer)->getType()), 0);
  Value *Base = unwrap(Pointer)->stripAndAccumulateConstantOffsets(Layout, Sum, true);
  *Offset = Sum.sextOrTrunc(64).getSExtValue();
  return wrap(Base);
}
