// The whole state of instructions and constants.
#include "support.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Function.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;
using namespace pw;

// What an instruction or constant expression holds besides its operands and metadata.
struct PwOperation {
  PwStr opcode;
  // What an alloca allocates, a getelementptr steps over or a call takes its callee for.
  LLVMTypeRef type;
  // A call's attributes: calls with equal ones have the same pointer.
  const void *attributes;
  uint32_t calling_convention;
  // LLVM's `SubclassOptionalData`: the flags such as nsw, and the fast-math flags.
  uint32_t flags;
  // The bits of LLVM's `SubclassData` that the shim has no name for.
  uint32_t unknown_bits;
};

struct PwAttribute {
  // As in LLVM's AttributeList.
  uint32_t index;
  bool is_string;
  PwStr name, text;
  uint64_t number;
  LLVMTypeRef type;
};

namespace {

// A derived class may name the protected accessor, and so take its address.
struct RawValue : Value {
  static unsigned bitsOf(const Value &V) { return (V.*&RawValue::getSubclassDataFromValue)(); }
};

// Words are part of stored fingerprints, so none may ever change.
class Describer {
  Instruction &I;
  SinkStream Words;

  void word(bool IsSet, StringRef Word) {
    if (IsSet)
      Words << Word << ' ';
  }

  void atomic(AtomicOrdering Ordering, SyncScope::ID Scope) {
    word(Ordering != AtomicOrdering::NotAtomic, toIRString(Ordering));
    if (Scope == SyncScope::System)
      return;
    SmallVector<StringRef, 8> Names;
    I.getContext().getSyncScopeNames(Names);
    Words << "syncscope " << Names[Scope] << ' ';
  }

  template <typename Access> void access() {
    word(cast<Access>(I).isVolatile(), "volatile");
    atomic(cast<Access>(I).getOrdering(), cast<Access>(I).getSyncScopeID());
  }

  template <typename Number> void numbers(ArrayRef<Number> All) {
    for (Number Each : All)
      Words << Each << ' ';
  }

public:
  Describer(Instruction &I, PwTextSink Sink) : I(I), Words(Sink) {}

  // Returns how many of the low bits of SubclassData this has accounted for.
  unsigned describe(PwOperation &Out) {
    switch (I.getOpcode()) {
    case Instruction::Alloca:
      Out.type = wrap(cast<AllocaInst>(I).getAllocatedType());
      word(cast<AllocaInst>(I).isUsedWithInAlloca(), "inalloca");
      word(cast<AllocaInst>(I).isSwiftError(), "swifterror");
      return 8;
    case Instruction::GetElementPtr:
      Out.type = wrap(cast<GetElementPtrInst>(I).getSourceElementType());
      return 0;
    case Instruction::Load:
      access<LoadInst>();
      return 10;
    case Instruction::Store:
      access<StoreInst>();
      return 10;
    case Instruction::AtomicRMW:
      access<AtomicRMWInst>();
      word(true, AtomicRMWInst::getOperationName(cast<AtomicRMWInst>(I).getOperation()));
      return 15;
    case Instruction::AtomicCmpXchg: {
      auto &Exchange = cast<AtomicCmpXchgInst>(I);
      word(Exchange.isVolatile(), "volatile");
      word(Exchange.isWeak(), "weak");
      atomic(Exchange.getSuccessOrdering(), Exchange.getSyncScopeID());
      word(true, toIRString(Exchange.getFailureOrdering()));
      return 14;
    }
    case Instruction::Fence:
      atomic(cast<FenceInst>(I).getOrdering(), cast<FenceInst>(I).getSyncScopeID());
      return 3;
    case Instruction::ICmp:
    case Instruction::FCmp:
      word(true, CmpInst::getPredicateName(cast<CmpInst>(I).getPredicate()));
      return 6;
    case Instruction::ShuffleVector:
      numbers(cast<ShuffleVectorInst>(I).getShuffleMask());
      return 0;
    case Instruction::ExtractValue:
      numbers(cast<ExtractValueInst>(I).getIndices());
      return 0;
    case Instruction::InsertValue:
      numbers(cast<InsertValueInst>(I).getIndices());
      return 0;
    case Instruction::LandingPad:
      word(cast<LandingPadInst>(I).isCleanup(), "cleanup");
      return 1;
    case Instruction::Call:
    case Instruction::Invoke:
    case Instruction::CallBr: {
      auto &Call = cast<CallBase>(I);
      Out.type = wrap(Call.getFunctionType());
      Out.attributes = Call.getAttributes().getRawPointer();
      Out.calling_convention = Call.getCallingConv();
      word(Call.isMustTailCall(), "musttail");
      for (const CallBase::BundleOpInfo &Bundle : Call.bundle_op_infos())
        Words << Bundle.Tag->getKey() << ' ' << Bundle.End - Bundle.Begin << ' ';
      return 12;
    }
    default:
      return 0;
    }
  }
};

} // namespace

// `Words` gets all other state, such as predicates and orderings, but for alignments and `tail`.
PW_API PwOperation pw_operation(LLVMValueRef Ref, PwTextSink Words) {
  if (auto *Expression = dyn_cast<ConstantExpr>(unwrap(Ref))) {
    unique_value Copy(Expression->getAsInstruction());
    return pw_operation(wrap(Copy.get()), Words);
  }
  Instruction &I = *unwrap<Instruction>(Ref);
  PwOperation Out{};
  Out.opcode = str(StringRef(I.getOpcodeName()));
  Out.flags = I.getRawSubclassOptionalData();
  Out.unknown_bits = RawValue::bitsOf(I) >> Describer(I, Words).describe(Out);
  return Out;
}

// Lists the attributes of a function or call. Fills up to `Capacity`, and returns how many there
// are.
PW_API size_t pw_attributes(LLVMValueRef Ref, PwAttribute *Out, size_t Capacity) {
  auto *Call = dyn_cast<CallBase>(unwrap(Ref));
  AttributeList List = Call ? Call->getAttributes() : unwrap<Function>(Ref)->getAttributes();
  size_t Count = 0;
  for (unsigned Index : List.indexes())
    for (Attribute Each : List.getAttributes(Index)) {
      if (Count++ >= Capacity)
        continue;
      bool IsString = Each.isStringAttribute();
      *Out++ = {
          Index,
          IsString,
          str(IsString ? Each.getKindAsString()
                       : Attribute::getNameFromAttrKind(Each.getKindAsEnum())),
          IsString ? str(Each.getValueAsString()) : PwStr{},
          Each.isIntAttribute() ? Each.getValueAsInt() : 0,
          Each.isTypeAttribute() ? wrap(Each.getValueAsType()) : nullptr,
      };
    }
  return Count;
}

// The name of the constant's class, and the bytes of a number or of an array or vector of numbers.
PW_API PwStr pw_constant_data(LLVMValueRef Ref, PwTextSink Bytes) {
  auto Write = [&](const APInt &Bits) {
    Bytes.write(Bytes.state, {reinterpret_cast<const char *>(Bits.getRawData()),
                              Bits.getNumWords() * sizeof(uint64_t)});
  };
  if (auto *Int = dyn_cast<ConstantInt>(unwrap(Ref)))
    Write(Int->getValue());
  else if (auto *Float = dyn_cast<ConstantFP>(unwrap(Ref)))
    Write(Float->getValueAPF().bitcastToAPInt());
  else if (auto *Data = dyn_cast<ConstantDataSequential>(unwrap(Ref)))
    Bytes.write(Bytes.state, str(Data->getRawDataValues()));
  switch (unwrap(Ref)->getValueID()) {
#define HANDLE_VALUE(NAME)                                                                         \
  case Value::NAME##Val:                                                                           \
    return str(StringRef(#NAME));
#include "llvm/IR/Value.def"
  }
  return {};
}

// Returns null unless the constant is a `blockaddress`.
PW_API LLVMValueRef pw_addressed_block(LLVMValueRef Ref) {
  auto *Address = dyn_cast<BlockAddress>(unwrap(Ref));
  return Address ? wrap(static_cast<Value *>(Address->getBasicBlock())) : nullptr;
}
