// Where LLVM keeps the fields that walks read too often to afford a call.
//
// The fields are private, and some are bit-fields. So each is found by asking its inline accessor
// about storage with known contents. No code in libLLVM runs for this.
#include "support.h"

using namespace llvm;
using namespace pw;

enum PwValueKind {
  PW_VALUE_INST,
  PW_VALUE_ARGUMENT,
  PW_VALUE_BLOCK,
  PW_VALUE_FUNCTION,
  PW_VALUE_GLOBAL,
  PW_VALUE_ALIAS,
  PW_VALUE_IFUNC,
  // This is a constant without operands.
  PW_VALUE_DATA,
  PW_VALUE_CONSTANT,
  PW_VALUE_INLINE_ASM,
  PW_VALUE_METADATA,
  PW_VALUE_OTHER
};

// Some bits of the 32-bit word at an offset.
struct PwBitField {
  uint32_t offset, mask;
};

// A list is a ring of links. One is in the owner, and one is in each element.
struct PwListOffsets {
  uint32_t in_owner, in_element;
  // These are offsets in a link. The bits that alignment leaves free may hold a flag.
  uint32_t next, previous;
  // The offset in an element of the pointer to its owner.
  uint32_t owner;
};

struct PwOffsets {
  // These are in a Value.
  uint32_t class_id, type, first_use;
  PwBitField operand_count, has_hung_off_operands, has_attachments;
  // These are in a Use. A user's operands are just before it, unless a pointer to them is.
  uint32_t use_size, use_value, use_next, use_user;
  PwListOffsets insts, blocks;
  uint32_t inst_location, intrinsic_id;
  // An instruction's class ID is this plus its opcode.
  uint8_t first_inst;
  // The PwValueKind of each class ID.
  uint8_t kinds[256];
};

PW_EXPOSE_FIELD(classField, const unsigned char Value::*, &Value::SubclassID)
PW_EXPOSE_FIELD(usesField, Use *Value::*, &Value::UseList)

namespace {

constexpr PwValueKind kindOf(unsigned ID) {
  static_assert(Value::ConstantFirstVal == 0);
  if (ID >= Value::InstructionVal)
    return PW_VALUE_INST;
  if (ID >= Value::ConstantDataFirstVal && ID <= Value::ConstantDataLastVal)
    return PW_VALUE_DATA;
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

// Storage that passes for a T, and has zeros before it.
template <typename T, typename Word> struct Specimen {
  alignas(T) Word Before[alignof(T)] = {};
  alignas(T) Word Words[sizeof(T) / sizeof(Word)] = {};

  T &object() {
    // The compiler must not reason about the type of what is stored here.
    void *Address = Words;
    asm volatile("" : "+r"(Address) : : "memory");
    return *static_cast<T *>(Address);
  }
};

// The offset of the field that `Read` returns. Each word holds its own offset.
template <typename T, typename Word = uintptr_t, typename Reader> uint32_t fieldOf(Reader Read) {
  Specimen<T, Word> Echo;
  for (size_t Index = 0; Index < std::size(Echo.Words); ++Index)
    Echo.Words[Index] = Index * sizeof(Word);
  return uintptr_t(Read(Echo.object()));
}

// The offset of the part whose address `Locate` returns.
template <typename T, typename Locator> uint32_t partOf(Locator Locate) {
  Specimen<T, uintptr_t> Blank;
  return uintptr_t(Locate(Blank.object())) - uintptr_t(Blank.Words);
}

// The bits of an instruction, each of which alone makes `Holds` true.
template <typename Predicate> PwBitField bitsOf(Predicate Holds) {
  PwBitField Found{};
  Specimen<Instruction, uint32_t> Blank;
  for (uint32_t Index = 0; Index < std::size(Blank.Words); ++Index)
    for (uint32_t Bit = 1; Bit; Bit <<= 1) {
      Blank.Words[Index] = Bit;
      if (Holds(Blank.object()))
        Found = {4 * Index, Found.mask | Bit};
      asm volatile("" : : : "memory");
      Blank.Words[Index] = 0;
    }
  return Found;
}

template <typename Owner, typename Element> PwListOffsets listOf() {
  uint32_t Link = partOf<Element>([](Element &E) { return E.getIterator().getNodePtr(); });
  return {partOf<Owner>([](Owner &O) { return O.end().getNodePtr(); }), Link,
          fieldOf<Element>([](Element &E) { return (++E.getIterator()).getNodePtr(); }) - Link,
          fieldOf<Element>([](Element &E) { return (--E.getIterator()).getNodePtr(); }) - Link,
          fieldOf<Element>([](Element &E) { return E.getParent(); })};
}

PwOffsets measure() {
  PwOffsets At{};
  // In the Itanium ABI, a pointer to a field is its offset.
  At.class_id = llvm::bit_cast<size_t>(classField());
  At.first_use = llvm::bit_cast<size_t>(usesField());
  At.type = fieldOf<Instruction>([](Value &V) { return V.getType(); });
  At.operand_count = bitsOf([](Instruction &I) { return I.getNumOperands() != 0; });
  At.has_hung_off_operands = bitsOf([](Instruction &I) { return !I.getOperandList(); });
  At.has_attachments = bitsOf([](Instruction &I) { return I.hasMetadataOtherThanDebugLoc(); });
  At.use_size = sizeof(Use);
  At.use_value = fieldOf<Use>([](Use &U) { return U.get(); });
  At.use_next = fieldOf<Use>([](Use &U) { return U.getNext(); });
  At.use_user = fieldOf<Use>([](Use &U) { return U.getUser(); });
  At.insts = listOf<BasicBlock, Instruction>();
  At.blocks = listOf<Function, BasicBlock>();
  At.inst_location =
      fieldOf<Instruction>([](Instruction &I) { return I.getDebugLoc().getAsMDNode(); });
  At.intrinsic_id = fieldOf<Function, uint32_t>([](Function &F) { return F.getIntrinsicID(); });
  At.first_inst = Value::InstructionVal;
  for (unsigned ID = 0; ID < std::size(At.kinds); ++ID)
    At.kinds[ID] = kindOf(ID);
  return At;
}

} // namespace

PW_API const PwOffsets pw_offsets = measure();
