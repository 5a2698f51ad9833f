// Reading the IR.
#include "compat.h"
#include "support.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Operator.h"
#include "llvm/IR/ValueHandle.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;
using namespace pw;

enum PwProperty {
  PW_READS_MEMORY,
  PW_WRITES_MEMORY,
  PW_HAS_SIDE_EFFECTS,
  PW_MAY_THROW,
  PW_IS_VOLATILE,
  PW_IS_ATOMIC,
  PW_IS_ASSUME_LIKE,
  PW_IS_SWIFT_ERROR,
  PW_IS_DEBUG_INTRINSIC,
  PW_IS_MEMORY_INTRINSIC,
  PW_IS_MUST_TAIL,
  PW_IS_COMMUTATIVE,
  PW_IS_SPECULATABLE,
  PW_IS_TRIVIALLY_DEAD,
  PW_IS_DUPLICABLE,
  PW_ALWAYS_CONTINUES
};

// An integer constant, sign-extended to three words.
struct PwInt {
  uint64_t words[3];
  uint32_t bits;
};

struct PwLocation {
  PwStr file, directory;
  uint32_t line, column;
};

enum PwContainer { PW_IN_ARRAY, PW_IN_VECTOR, PW_IN_STRUCT };

struct PwWeak;

PW_API LLVMValueRef pw_strip_to_object(LLVMValueRef V) {
  return wrap(getUnderlyingObject(unwrap(V), 64));
}

PW_API void pw_underlying_objects(LLVMValueRef V, PwListSink Out) {
  SmallVector<const Value *, 4> Objects;
  getUnderlyingObjects(unwrap(V), Objects, nullptr, 64);
  for (const Value *Each : Objects)
    push(Out, Each);
}

PW_API LLVMValueRef pw_strip_inbounds_offsets(LLVMValueRef V) {
  return wrap(unwrap(V)->stripInBoundsOffsets());
}

PW_API LLVMValueRef pw_argument_function(LLVMValueRef A) {
  return wrap(unwrap<Argument>(A)->getParent());
}

PW_API uint32_t pw_argument_index(LLVMValueRef A) { return unwrap<Argument>(A)->getArgNo(); }

PW_API uint32_t pw_opcode(LLVMValueRef I) { return Operator::getOpcode(unwrap(I)); }

PW_API PwStr pw_opcode_name(uint32_t Opcode) {
  return str(StringRef(Instruction::getOpcodeName(Opcode)));
}

// mayThrow looks at the pad of an invoke, and crashes if the pass has yet to build it.
static bool lacksPad(Instruction *I) {
  auto *Invoke = dyn_cast<InvokeInst>(I);
  return Invoke &&
         none_of(*Invoke->getUnwindDest(), [](Instruction &Each) { return Each.isEHPad(); });
}

PW_API bool pw_inst_is(LLVMValueRef Ref, PwProperty Property) {
  auto *I = unwrap<Instruction>(Ref);
  switch (Property) {
  case PW_READS_MEMORY:
    return I->mayReadFromMemory();
  case PW_WRITES_MEMORY:
    return I->mayWriteToMemory();
  case PW_HAS_SIDE_EFFECTS:
    return lacksPad(I) || I->mayHaveSideEffects();
  case PW_MAY_THROW:
    return lacksPad(I) || I->mayThrow();
  case PW_IS_VOLATILE:
    return I->isVolatile();
  case PW_IS_ATOMIC:
    return I->isAtomic();
  case PW_IS_ASSUME_LIKE:
    return isa<IntrinsicInst>(I) && cast<IntrinsicInst>(I)->isAssumeLikeIntrinsic();
  case PW_IS_SWIFT_ERROR:
    return I->isSwiftError();
  case PW_IS_DEBUG_INTRINSIC:
    return isa<DbgInfoIntrinsic>(I);
  case PW_IS_MEMORY_INTRINSIC:
    return isa<MemIntrinsic>(I);
  case PW_IS_MUST_TAIL:
    return isa<CallBase>(I) && cast<CallBase>(I)->isMustTailCall();
  case PW_IS_COMMUTATIVE:
    return I->isCommutative();
  case PW_IS_SPECULATABLE:
    return isSafeToSpeculativelyExecute(I);
  case PW_IS_TRIVIALLY_DEAD:
    return isInstructionTriviallyDead(I);
  case PW_IS_DUPLICABLE:
    if (auto *Call = dyn_cast<CallBase>(I))
      if (Call->cannotDuplicate() || Call->isConvergent() || Call->isMustTailCall())
        return false;
    return !I->getType()->isTokenTy();
  case PW_ALWAYS_CONTINUES:
    return !lacksPad(I) && isGuaranteedToTransferExecutionToSuccessor(I);
  }
  return false;
}

PW_API uint32_t pw_inst_flags(LLVMValueRef Ref) {
  auto *I = unwrap<Instruction>(Ref);
  uint32_t Flags = I->isVolatile() ? PW_FLAG_VOLATILE : 0;
  if (isa<PW_WRAPPING_INSTRUCTIONS>(I))
    Flags |= (I->hasNoSignedWrap() ? PW_FLAG_NSW : 0) | (I->hasNoUnsignedWrap() ? PW_FLAG_NUW : 0);
  if (isa<PossiblyExactOperator>(I) && I->isExact())
    Flags |= PW_FLAG_EXACT;
  if (auto *Gep = dyn_cast<GetElementPtrInst>(I))
    Flags |= (Gep->isInBounds() ? PW_FLAG_INBOUNDS : 0) | (PW_GEP_HAS_NUW(Gep) ? PW_FLAG_NUW : 0);
  if (isa<FPMathOperator>(I) && I->isFast())
    Flags |= PW_FLAG_FAST;
  if (isa<CallInst>(I) && cast<CallInst>(I)->isTailCall())
    Flags |= PW_FLAG_TAIL;
  if (isa<AtomicCmpXchgInst>(I) && cast<AtomicCmpXchgInst>(I)->isWeak())
    Flags |= PW_FLAG_WEAK;
  return Flags;
}

// A comparison's predicate or an atomicrmw's operation, as the IR spells it; else empty.
PW_API PwStr pw_inst_operation(LLVMValueRef I) {
  if (auto *Compare = dyn_cast<CmpInst>(unwrap(I)))
    return str(CmpInst::getPredicateName(Compare->getPredicate()));
  if (auto *Update = dyn_cast<AtomicRMWInst>(unwrap(I)))
    return str(AtomicRMWInst::getOperationName(Update->getOperation()));
  return {};
}

// A shuffle's mask or the indices of extractvalue and insertvalue, pushed as integers.
PW_API void pw_inst_indices(LLVMValueRef I, PwListSink Out) {
  auto PushAll = [&](auto Indices) {
    for (auto Index : Indices)
      pushNumber(Out, Index);
  };
  if (auto *Shuffle = dyn_cast<ShuffleVectorInst>(unwrap(I)))
    PushAll(Shuffle->getShuffleMask());
  else if (auto *Extract = dyn_cast<ExtractValueInst>(unwrap(I)))
    PushAll(Extract->getIndices());
  else if (auto *Insert = dyn_cast<InsertValueInst>(unwrap(I)))
    PushAll(Insert->getIndices());
}

PW_API bool pw_inst_comes_before(LLVMValueRef I, LLVMValueRef Other) {
  return unwrap<Instruction>(I)->comesBefore(unwrap<Instruction>(Other));
}

PW_API bool pw_inst_is_identical(LLVMValueRef I, LLVMValueRef Other) {
  return unwrap<Instruction>(I)->isIdenticalTo(unwrap<Instruction>(Other));
}

// Pushes each case's value, then its block.
PW_API void pw_switch_cases(LLVMValueRef I, PwListSink Out) {
  for (auto &Case : unwrap<SwitchInst>(I)->cases()) {
    push(Out, Case.getCaseValue());
    push(Out, Case.getCaseSuccessor());
  }
}

PW_API PwStr pw_intrinsic_name(LLVMValueRef F) {
  return str(Intrinsic::getBaseName(unwrap<Function>(F)->getIntrinsicID()));
}

// The value must be an instruction, function or global.
PW_API bool pw_location(LLVMValueRef Ref, PwLocation *Out) {
  auto Fill = [&](const auto *Node, unsigned Column) {
    *Out = {str(Node->getFilename()), str(Node->getDirectory()), Node->getLine(), Column};
    return Out->line != 0;
  };
  if (auto *I = dyn_cast<Instruction>(unwrap(Ref)))
    return I->getDebugLoc() && Fill(I->getDebugLoc().get(), I->getDebugLoc().getCol());
  if (auto *F = dyn_cast<Function>(unwrap(Ref)))
    return F->getSubprogram() && Fill(F->getSubprogram(), 0);
  SmallVector<DIGlobalVariableExpression *, 1> Described;
  if (auto *Global = dyn_cast<GlobalVariable>(unwrap(Ref)))
    Global->getDebugInfo(Described);
  return !Described.empty() && Fill(Described[0]->getVariable(), 0);
}

// The value must be a function or call. `Index` is as in LLVM's AttributeList.
PW_API bool pw_attribute(LLVMValueRef V, uint32_t Index, PwStr Name, PwTextSink Text) {
  auto *Call = dyn_cast<CallBase>(unwrap(V));
  AttributeList List = Call ? Call->getAttributes() : unwrap<Function>(V)->getAttributes();
  Attribute::AttrKind Kind = Attribute::getAttrKindFromName(str(Name));
  Attribute Found = Kind != Attribute::None ? List.getAttributeAtIndex(Index, Kind)
                                            : List.getAttributeAtIndex(Index, str(Name));
  if (!Found.isValid())
    return false;
  SinkStream(Text) << (Found.isStringAttribute() ? Found.getValueAsString().str()
                                                 : Found.getAsString());
  return true;
}

// Whether the two differ at most in their operands, flags and metadata.
PW_API bool pw_inst_is_same_operation(LLVMValueRef I, LLVMValueRef Other) {
  return unwrap<Instruction>(I)->isSameOperationAs(unwrap<Instruction>(Other));
}

PW_API LLVMValueRef pw_symbol(LLVMModuleRef M, PwStr Name) {
  return wrap(unwrap(M)->getNamedValue(str(Name)));
}

PW_API bool pw_type_fits_in(LLVMTypeRef Ref, PwContainer Container) {
  Type *T = unwrap(Ref);
  return Container == PW_IN_ARRAY    ? ArrayType::isValidElementType(T)
         : Container == PW_IN_VECTOR ? VectorType::isValidElementType(T)
                                     : StructType::isValidElementType(T);
}

// Returns false unless the value is a scalar integer that fits.
PW_API bool pw_constant_int(LLVMValueRef V, PwInt *Out) {
  auto *Int = dyn_cast<ConstantInt>(unwrap(V));
  if (!Int || !Int->getType()->isIntegerTy())
    return false;
  Out->bits = Int->getBitWidth();
  if (Out->bits <= 64) {
    int64_t Small = Int->getSExtValue();
    Out->words[0] = Small;
    Out->words[1] = Out->words[2] = Small >> 63;
    return true;
  }
  APInt Wide = Int->getValue().sextOrTrunc(192);
  for (unsigned Word = 0; Word < 3; ++Word)
    Out->words[Word] = Wide.extractBitsAsZExtValue(64, 64 * Word);
  return Int->getValue().isSignedIntN(192);
}

// Writes the bits of a scalar integer or floating-point number as 64-bit words, the lowest first.
PW_API void pw_constant_words(LLVMValueRef V, PwTextSink Out) {
  APInt Bits = isa<ConstantInt>(unwrap(V)) ? unwrap<ConstantInt>(V)->getValue()
                                           : unwrap<ConstantFP>(V)->getValueAPF().bitcastToAPInt();
  Out.write(Out.state, {reinterpret_cast<const char *>(Bits.getRawData()), 8 * Bits.getNumWords()});
}

// The type must be a scalar integer or floating-point type.
PW_API LLVMValueRef pw_constant_from_words(LLVMTypeRef Ref, const uint64_t *Words, size_t Count) {
  Type *T = unwrap(Ref);
  APInt Bits(T->getScalarSizeInBits(), ArrayRef(Words, Count));
  if (T->isIntegerTy())
    return wrap(ConstantInt::get(T->getContext(), Bits));
  return wrap(ConstantFP::get(T->getContext(), APFloat(T->getFltSemantics(), Bits)));
}

// Writes the bytes of an i8 array.
PW_API bool pw_constant_bytes(LLVMValueRef V, PwTextSink Out) {
  auto *Array = dyn_cast<ArrayType>(unwrap(V)->getType());
  if (!Array || !Array->getElementType()->isIntegerTy(8))
    return false;
  if (auto *Data = dyn_cast<ConstantDataArray>(unwrap(V)))
    SinkStream(Out) << Data->getAsString();
  else if (isa<ConstantAggregateZero>(unwrap(V)) && Array->getNumElements() <= UINT32_MAX)
    SinkStream(Out).write_zeros(Array->getNumElements());
  else
    return false;
  return true;
}

struct PwWeak {
  WeakVH Fixed;
  WeakTrackingVH Following;
};

PW_API PwWeak *pw_weak_new(LLVMValueRef V, bool Follows) {
  return Follows ? new PwWeak{nullptr, unwrap(V)} : new PwWeak{unwrap(V), nullptr};
}

PW_API LLVMValueRef pw_weak_get(const PwWeak *Weak) {
  Value *Fixed = Weak->Fixed;
  return wrap(Fixed ? Fixed : static_cast<Value *>(Weak->Following));
}

PW_API void pw_weak_free(PwWeak *Weak) { delete Weak; }
