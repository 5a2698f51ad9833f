// Inserting, moving, changing and unlinking instructions: api/edit.h.
#include "updaters.h"
#include "llvm-c/Core.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/Operator.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace pw;

void pw_inst_insert(const PwKept *Kept, LLVMValueRef Ref, LLVMBasicBlockRef Into,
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

void pw_inst_move(const PwKept *Kept, LLVMValueRef Ref, LLVMValueRef Before) {
  auto *I = unwrap<Instruction>(Ref), *Next = unwrap<Instruction>(Before);
  Updaters Update(Kept, *I->getFunction());
  Update.removing(I);
  I->moveBefore(*Next->getParent(), Next->getIterator());
  Update.added(I);
}

void pw_unlink(const PwKept *Kept, LLVMValueRef Ref) {
  if (auto *Block = dyn_cast<BasicBlock>(unwrap(Ref))) {
    PW_DROP_TRAILING_RECORDS(Block)
    return Block->removeFromParent();
  }
  auto *I = unwrap<Instruction>(Ref);
  Updaters(Kept, *I->getFunction()).removing(I);
  if (I->isUsedByMetadata()) {
    // When several instructions are erased together, an operand may have been unlinked first.
    if (none_of(I->operands(), [](Value *Operand) { return pw_value_is_erased(wrap(Operand)); }))
      salvageDebugInfo(*I);
    pw_replace_uses(Ref, wrap(PoisonValue::get(I->getType())));
  }
  // The verifier would find the unlinked instruction through its assignment ID.
  I->setMetadata(LLVMContext::MD_DIAssignID, nullptr);
  I->removeFromParent();
  I->dropAllReferences();
}

void pw_free_unlinked(LLVMValueRef V) {
  if (auto *Block = dyn_cast<BasicBlock>(unwrap(V)))
    delete Block;
  else
    unwrap(V)->deleteValue();
}

void pw_inst_changed(const PwKept *Kept, LLVMValueRef Ref) {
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
    if (!pw_metadata_kind_is_llvms(Kind))
      I->setMetadata(Kind, Node);
}

void pw_inst_hoisted(LLVMValueRef Ref) {
  auto *I = unwrap<Instruction>(Ref);
  sparingForeignMetadata(I, [&] { I->dropUBImplyingAttrsAndMetadata(); });
  I->updateLocationAfterHoist();
}

void pw_inst_combine(LLVMValueRef Ref, LLVMValueRef TwinRef) {
  auto *I = unwrap<Instruction>(Ref), *Twin = unwrap<Instruction>(TwinRef);
  sparingForeignMetadata(I, [&] { combineMetadataForCSE(I, Twin, /*DoesKMove=*/true); });
  I->andIRFlags(Twin);
  if (!isa<DbgInfoIntrinsic>(I))
    I->applyMergedLocation(I->getDebugLoc(), Twin->getDebugLoc());
}

bool pw_inst_set_flag(LLVMValueRef Ref, PwFlag Flag, bool On) {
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
  else if (Flag == PW_FLAG_TAIL && Call && !Call->isMustTailCall() && !Call->isNoTailCall())
    Call->setTailCall(On);
  else
    return Flag == PW_FLAG_TAIL && Call && Call->isTailCall() == On;
  return true;
}

void pw_replace_uses(LLVMValueRef OldRef, LLVMValueRef NewRef) {
  Value *Old = unwrap(OldRef), *New = unwrap(NewRef);
  // replaceAllUsesWith may free the metadata operands of debug intrinsics, which Rust may hold.
  auto Redirect = [&](auto *Debug) { Debug->replaceVariableLocationOp(Old, New); };
  PW_FOR_EACH_DEBUG_USER(Old, Redirect);
  Old->replaceNonMetadataUsesWith(New);
}

bool pw_metadata_kind_is_llvms(uint32_t Kind) {
#define LLVM_FIXED_MD_KIND(Enumerator, Name, Number) Kind == Number ||
  return
#include "llvm/IR/FixedMetadataKinds.def"
      false;
#undef LLVM_FIXED_MD_KIND
}
