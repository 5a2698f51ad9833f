// Inserting, moving, changing and unlinking instructions.
#include "updaters.h"
#include "llvm-c/Core.h"
#include "llvm/IR/Operator.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace pw;

// Links the instruction before `Before`, or at the end of `Into`, with the source location
// `Location`.
PW_API void pw_inst_insert(const PwKept *Kept, LLVMValueRef Ref, LLVMBasicBlockRef Into,
                           LLVMValueRef Before, LLVMMetadataRef Location) {
  auto *I = unwrap<Instruction>(Ref);
  BasicBlock *Block = unwrap(Into);
  auto Place = Before ? unwrap<Instruction>(Before)->getIterator() : Block->end();
  // Only these iterators say that the place is ahead of the debug records, where a phi must be.
  if (isa<PHINode>(I) || I->isEHPad()) {
    if (Place == Block->begin())
      Place = Block->begin();
    else if (Place == Block->getFirstInsertionPt())
      Place = Block->getFirstInsertionPt();
  }
  I->insertInto(Block, Place);
  I->setDebugLoc(cast_or_null<DILocation>(unwrap(Location)));
  Updaters(Kept, *Block->getParent()).added(I);
}

PW_API void pw_inst_move(const PwKept *Kept, LLVMValueRef Ref, LLVMValueRef Before) {
  auto *I = unwrap<Instruction>(Ref), *Next = unwrap<Instruction>(Before);
  Updaters Update(Kept, *I->getFunction());
  Update.removing(I);
  I->moveBefore(*Next->getParent(), Next->getIterator());
  Update.added(I);
}

// Takes an instruction or an empty block out of its function, without freeing it.
PW_API void pw_unlink(const PwKept *Kept, LLVMValueRef Ref) {
  if (auto *Block = dyn_cast<BasicBlock>(unwrap(Ref))) {
    PW_DROP_TRAILING_RECORDS(Block)
    return Block->removeFromParent();
  }
  auto *I = unwrap<Instruction>(Ref);
  Updaters(Kept, *I->getFunction()).removing(I);
  if (I->isUsedByMetadata()) {
    // When several instructions are erased together, an operand may have been unlinked first.
    if (none_of(I->operands(),
                [](Value *V) { return isa<Instruction, BasicBlock>(V) && !functionOf(V); }))
      salvageDebugInfo(*I);
    replaceUses(I, PoisonValue::get(I->getType()));
  }
  // The verifier would find the unlinked instruction through its assignment ID.
  I->setMetadata(LLVMContext::MD_DIAssignID, nullptr);
  I->removeFromParent();
  I->dropAllReferences();
}

PW_API void pw_free_unlinked(LLVMValueRef V) {
  if (auto *Block = dyn_cast<BasicBlock>(unwrap(V)))
    delete Block;
  else
    unwrap(V)->deleteValue();
}

// Tells the kept analyses that the instruction may now touch other memory.
PW_API void pw_inst_changed(const PwKept *Kept, LLVMValueRef Ref) {
  auto *I = unwrap<Instruction>(Ref);
  Updaters Update(Kept, *I->getFunction());
  Update.removing(I);
  Update.added(I);
}

// LLVM's helpers drop the kinds that they do not know, and facts are among those.
static void sparingForeignMetadata(Instruction *I, function_ref<void()> Change) {
  SmallVector<std::pair<unsigned, MDNode *>, 4> Before;
  I->getAllMetadataOtherThanDebugLoc(Before);
  Change();
  for (auto [Kind, Node] : Before)
    if (!isLlvmKind(Kind))
      I->setMetadata(Kind, Node);
}

// Drops what held only at the place that the instruction has left.
PW_API void pw_inst_hoisted(LLVMValueRef Ref) {
  auto *I = unwrap<Instruction>(Ref);
  sparingForeignMetadata(I, [&] { I->dropUBImplyingAttrsAndMetadata(); });
  I->updateLocationAfterHoist();
}

// Leaves the first the flags, metadata and location that hold for its twin too.
PW_API void pw_inst_combine(LLVMValueRef Ref, LLVMValueRef TwinRef) {
  auto *I = unwrap<Instruction>(Ref), *Twin = unwrap<Instruction>(TwinRef);
  sparingForeignMetadata(I, [&] { combineMetadataForCSE(I, Twin, /*DoesKMove=*/true); });
  I->andIRFlags(Twin);
  if (!isa<DbgInfoIntrinsic>(I))
    I->applyMergedLocation(I->getDebugLoc(), Twin->getDebugLoc());
}

// Returns false if the instruction has no such flag, or is a musttail or notail call.
PW_API bool pw_inst_set_flag(LLVMValueRef Ref, PwFlag Flag, bool On) {
  auto *I = unwrap<Instruction>(Ref);
  if (auto *Gep = dyn_cast<GetElementPtrInst>(I))
    return setGepFlag(*Gep, Flag, On);
  auto *Call = dyn_cast<CallInst>(I);
  if (Flag == PW_FLAG_NSW && isa<PW_WRAPPING_INSTRUCTIONS>(I))
    I->setHasNoSignedWrap(On);
  else if (Flag == PW_FLAG_NUW && isa<PW_WRAPPING_INSTRUCTIONS>(I))
    I->setHasNoUnsignedWrap(On);
  else if (Flag == PW_FLAG_EXACT && isa<PossiblyExactOperator>(I))
    I->setIsExact(On);
  else if (Flag == PW_FLAG_FAST && isa<FPMathOperator>(I))
    I->setFast(On);
  else if (Flag == PW_FLAG_VOLATILE &&
           isa<LoadInst, StoreInst, AtomicRMWInst, AtomicCmpXchgInst>(I))
    LLVMSetVolatile(Ref, On);
  else if (Flag == PW_FLAG_WEAK && isa<AtomicCmpXchgInst>(I))
    LLVMSetWeak(Ref, On);
  else if (Flag == PW_FLAG_TAIL && Call && !Call->isMustTailCall() && !Call->isNoTailCall())
    Call->setTailCall(On);
  else
    return Flag == PW_FLAG_TAIL && Call && Call->isTailCall() == On;
  return true;
}

PW_API void pw_replace_uses(LLVMValueRef Old, LLVMValueRef New) {
  replaceUses(unwrap(Old), unwrap(New));
}

PW_API bool pw_metadata_kind_is_llvms(uint32_t Kind) { return isLlvmKind(Kind); }
