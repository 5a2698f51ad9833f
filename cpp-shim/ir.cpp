// Reading the IR: api/ir.h.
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

static constexpr PwValueKind kindOf(unsigned ID) {
  if (ID >= Value::InstructionVal)
    return PW_VALUE_INST;
  switch (ID) {
  case Value::ArgumentVal:
    return PW_VALUE_ARGUMENT;
  case Value::BasicBlockVal:
    return PW_VALUE_BLOCK;
  case Value::FunctionVal:
    return PW_VALUE_FUNCTION;
  case Value::GlobalVariableVal:
    return PW_VALUE_GLOBAL;
  case Value::GlobalAliasVal:
    return PW_VALUE_ALIAS;
  case Value::GlobalIFuncVal:
    return PW_VALUE_IFUNC;
  case Value::InlineAsmVal:
    return PW_VALUE_INLINE_ASM;
  case Value::MetadataAsValueVal:
    return PW_VALUE_METADATA;
  default:
    return ID <= Value::ConstantLastVal ? PW_VALUE_CONSTANT : PW_VALUE_OTHER;
  }
}

PW_EXPOSE_FIELD(idField, const unsigned char Value::*, &Value::SubclassID)

const PwValueIds pw_value_ids = [] {
  static_assert(Value::ConstantFirstVal == 0);
  // In the Itanium ABI, a pointer to a field is its offset.
  PwValueIds Ids{llvm::bit_cast<size_t>(idField()), Value::InstructionVal, {}};
  for (unsigned ID = 0; ID < std::size(Ids.kinds); ++ID)
    Ids.kinds[ID] = kindOf(ID);
  return Ids;
}();

void pw_value_uses(LLVMValueRef V, PwListSink Out) {
  // Plain data is shared by every module of the context, and newer LLVMs do not list its uses.
  if (isa<ConstantData>(unwrap(V)))
    return;
  for (Use &U : unwrap(V)->uses()) {
    // MemorySSA's nodes are users too, but no part of the IR.
    if (!isa<Instruction, Constant>(U.getUser()))
      continue;
    push(Out, U.getUser());
    pushNumber(Out, U.getOperandNo());
  }
}

bool pw_value_is_erased(LLVMValueRef V) {
  if (auto *I = dyn_cast<Instruction>(unwrap(V)))
    return !I->getParent();
  auto *Block = dyn_cast<BasicBlock>(unwrap(V));
  return Block && !Block->getParent();
}

LLVMValueRef pw_value_function(LLVMValueRef V) {
  if (auto *I = dyn_cast<Instruction>(unwrap(V)))
    return I->getParent() ? wrap(I->getParent()->getParent()) : nullptr; // getFunction is a call.
  if (auto *Block = dyn_cast<BasicBlock>(unwrap(V)))
    return wrap(Block->getParent());
  auto *Arg = dyn_cast<Argument>(unwrap(V));
  return Arg ? wrap(Arg->getParent()) : nullptr;
}

LLVMValueRef pw_operand(LLVMValueRef Ref, uint32_t Index) {
  auto *U = unwrap<User>(Ref);
  return Index < U->getNumOperands() ? wrap(U->getOperand(Index)) : nullptr;
}

LLVMValueRef pw_strip_to_object(LLVMValueRef V) { return wrap(getUnderlyingObject(unwrap(V), 64)); }

uint32_t pw_opcode(LLVMValueRef I) { return Operator::getOpcode(unwrap(I)); }

PwStr pw_opcode_name(uint32_t Opcode) { return str(StringRef(Instruction::getOpcodeName(Opcode))); }

// mayThrow looks at the pad of an invoke, and crashes if the pass has yet to build it.
static bool lacksPad(Instruction *I) {
  auto *Invoke = dyn_cast<InvokeInst>(I);
  return Invoke &&
         none_of(*Invoke->getUnwindDest(), [](Instruction &Each) { return Each.isEHPad(); });
}

bool pw_inst_is(LLVMValueRef Ref, PwProperty Property) {
  auto *I = unwrap<Instruction>(Ref);
  switch (Property) {
  case PW_READS_MEMORY:
    return I->mayReadFromMemory();
  case PW_WRITES_MEMORY:
    return I->mayWriteToMemory();
  case PW_HAS_SIDE_EFFECTS:
    return lacksPad(I) || I->mayHaveSideEffects();
  case PW_IS_TERMINATOR:
    return I->isTerminator();
  case PW_IS_VOLATILE:
    return I->isVolatile();
  case PW_IS_ATOMIC:
    return I->isAtomic();
  case PW_IS_EH_PAD:
    return I->isEHPad();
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

uint32_t pw_inst_flags(LLVMValueRef Ref) {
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
  return Flags;
}

PwStr pw_inst_operation(LLVMValueRef I) {
  if (auto *Compare = dyn_cast<CmpInst>(unwrap(I)))
    return str(CmpInst::getPredicateName(Compare->getPredicate()));
  if (auto *Update = dyn_cast<AtomicRMWInst>(unwrap(I)))
    return str(AtomicRMWInst::getOperationName(Update->getOperation()));
  return {};
}

void pw_inst_indices(LLVMValueRef I, PwListSink Out) {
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

bool pw_inst_comes_before(LLVMValueRef I, LLVMValueRef Other) {
  return unwrap<Instruction>(I)->comesBefore(unwrap<Instruction>(Other));
}

bool pw_inst_is_identical(LLVMValueRef I, LLVMValueRef Other) {
  return unwrap<Instruction>(I)->isIdenticalTo(unwrap<Instruction>(Other));
}

void pw_switch_cases(LLVMValueRef I, PwListSink Out) {
  for (auto &Case : unwrap<SwitchInst>(I)->cases()) {
    push(Out, Case.getCaseValue());
    push(Out, Case.getCaseSuccessor());
  }
}

PwStr pw_intrinsic_name(LLVMValueRef F) {
  Intrinsic::ID ID = unwrap<Function>(F)->getIntrinsicID();
  return ID ? str(Intrinsic::getBaseName(ID)) : PwStr{};
}

bool pw_location(LLVMValueRef Ref, PwLocation *Out) {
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

bool pw_attribute(LLVMValueRef V, uint32_t Index, PwStr Name, PwTextSink Text) {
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

static LLVMValueRef firstFrom(Function::iterator Block, Function::iterator End) {
  for (; Block != End; ++Block)
    if (!Block->empty())
      return wrap(&Block->front());
  return nullptr;
}

LLVMValueRef pw_first_inst(LLVMValueRef Parent) {
  if (auto *F = dyn_cast<Function>(unwrap(Parent)))
    return firstFrom(F->begin(), F->end());
  auto *Block = unwrap<BasicBlock>(Parent);
  return Block->empty() ? nullptr : wrap(&Block->front());
}

LLVMValueRef pw_next_inst(LLVMValueRef Ref, bool AcrossBlocks) {
  auto *I = unwrap<Instruction>(Ref);
  BasicBlock *Block = I->getParent();
  if (auto Next = std::next(I->getIterator()); Next != Block->end())
    return wrap(&*Next);
  return AcrossBlocks ? firstFrom(std::next(Block->getIterator()), Block->getParent()->end())
                      : nullptr;
}

int32_t pw_operand_count(LLVMValueRef Ref) {
  auto *I = unwrap<Instruction>(Ref);
  return I->getParent() ? int32_t(I->getNumOperands()) : -1;
}

bool pw_inst_is_same_operation(LLVMValueRef I, LLVMValueRef Other) {
  return unwrap<Instruction>(I)->isSameOperationAs(unwrap<Instruction>(Other));
}

LLVMValueRef pw_symbol(LLVMModuleRef M, PwStr Name) {
  return wrap(unwrap(M)->getNamedValue(str(Name)));
}

bool pw_type_fits_in(LLVMTypeRef Ref, PwContainer Container) {
  Type *T = unwrap(Ref);
  return Container == PW_IN_ARRAY    ? ArrayType::isValidElementType(T)
         : Container == PW_IN_VECTOR ? VectorType::isValidElementType(T)
                                     : StructType::isValidElementType(T);
}

bool pw_constant_int(LLVMValueRef V, PwInt *Out) {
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

uint32_t pw_constant_float_bits(LLVMValueRef V, uint64_t *Out) {
  auto *Float = dyn_cast<ConstantFP>(unwrap(V));
  if (!Float || !(Float->getType()->isFloatTy() || Float->getType()->isDoubleTy()))
    return 0;
  APInt Bits = Float->getValueAPF().bitcastToAPInt();
  *Out = Bits.getZExtValue();
  return Bits.getBitWidth();
}

bool pw_constant_bytes(LLVMValueRef V, PwTextSink Out) {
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

PwWeak *pw_weak_new(LLVMValueRef V, bool Follows) {
  return Follows ? new PwWeak{nullptr, unwrap(V)} : new PwWeak{unwrap(V), nullptr};
}

LLVMValueRef pw_weak_get(const PwWeak *Weak) {
  Value *Fixed = Weak->Fixed;
  return wrap(Fixed ? Fixed : static_cast<Value *>(Weak->Following));
}

void pw_weak_free(PwWeak *Weak) { delete Weak; }
