// Reading debug info.
#include "compat.h"
#include "support.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;
using namespace pw;

// What a DINode says. A field that its kind lacks is zero.
struct PwDebugNode {
  uint32_t tag, line, scope_line, argument, encoding;
  // `linkage_name` is also the identifier of a type.
  PwStr name, linkage_name, file, directory, producer, flags;
  // `type` is a variable's or function's type, or the base type of a type.
  LLVMMetadataRef scope, type, elements, unit, retained, vtable_holder, template_arguments;
  uint64_t size_bits, offset_bits;
  // The length of a subrange, which is negative unless it is a known constant.
  int64_t count;
  // The value of an enumerator.
  PwBits value;
  bool is_bit_field, is_static, is_virtual, is_declaration, is_vector, is_associated;
};

PW_API PwDebugNode pw_debug_node(LLVMMetadataRef Ref) {
  auto *Node = unwrap<DINode>(Ref);
  PwDebugNode Out = {};
  Out.tag = Node->getTag();
  Out.count = -1;
  auto ReadPlace = [&](auto *Named) {
    Out.name = str(Named->getName());
    Out.file = str(Named->getFilename());
    Out.directory = str(Named->getDirectory());
    Out.scope = wrap(Named->getScope());
  };
  if (auto *Scope = dyn_cast<DIScope>(Node))
    ReadPlace(Scope);
  if (auto *Variable = dyn_cast<DIVariable>(Node)) {
    ReadPlace(Variable);
    Out.line = Variable->getLine();
    Out.type = wrap(Variable->getType());
  }
  if (auto *Type = dyn_cast<DIType>(Node)) {
    Out.line = Type->getLine();
    Out.size_bits = Type->getSizeInBits();
    Out.offset_bits = Type->getOffsetInBits();
    Out.is_bit_field = Type->isBitField();
    Out.is_static = Type->isStaticMember();
    Out.is_virtual = Type->isVirtual();
    Out.is_declaration = Type->isForwardDecl();
    Out.is_vector = Type->isVector();
  }
  if (auto *Local = dyn_cast<DILocalVariable>(Node)) {
    Out.argument = Local->getArg();
  } else if (auto *Derived = dyn_cast<DIDerivedType>(Node)) {
    Out.type = wrap(Derived->getBaseType());
  } else if (auto *Composite = dyn_cast<DICompositeType>(Node)) {
    Out.type = wrap(Composite->getBaseType());
    Out.elements = wrap(Composite->getRawElements());
    Out.linkage_name = str(Composite->getIdentifier());
    Out.vtable_holder = wrap(Composite->getVTableHolder());
    Out.template_arguments = wrap(Composite->getRawTemplateParams());
    Out.is_associated = Composite->getRawAssociated();
  } else if (auto *Basic = dyn_cast<DIBasicType>(Node)) {
    Out.encoding = Basic->getEncoding();
  } else if (auto *Enumerator = dyn_cast<DIEnumerator>(Node)) {
    const APInt &Own = Enumerator->getValue();
    APInt Value = Enumerator->isUnsigned() ? Own.zextOrTrunc(128) : Own.sextOrTrunc(128);
    Out.name = str(Enumerator->getName());
    Out.value = {Value.getRawData()[0], Value.getRawData()[1]};
  } else if (auto *Parameter = dyn_cast<DITemplateParameter>(Node)) {
    Out.name = str(Parameter->getName());
    Out.type = wrap(Parameter->getType());
  } else if (auto *Unit = dyn_cast<DICompileUnit>(Node)) {
    Out.producer = str(Unit->getProducer());
    Out.flags = str(Unit->getFlags());
    Out.elements = wrap(Unit->getRawEnumTypes());
    Out.retained = wrap(Unit->getRawRetainedTypes());
  } else if (auto *Signature = dyn_cast<DISubroutineType>(Node)) {
    Out.elements = wrap(Signature->getRawTypeArray());
  } else if (auto *Subprogram = dyn_cast<DISubprogram>(Node)) {
    Out.line = Subprogram->getLine();
    Out.linkage_name = str(Subprogram->getLinkageName());
    Out.type = wrap(Subprogram->getType());
    Out.scope_line = Subprogram->getScopeLine();
    Out.unit = wrap(Subprogram->getUnit());
  } else if (auto *Block = dyn_cast<DILexicalBlock>(Node)) {
    Out.line = Block->getLine();
  } else if (auto *Range = dyn_cast<DISubrange>(Node)) {
    if (auto *Count = dyn_cast_if_present<ConstantInt *>(Range->getCount()))
      Out.count = Count->getSExtValue();
  }
  return Out;
}

PW_API bool pw_debug_is_type(LLVMMetadataRef M) { return isa<DIType>(unwrap(M)); }

PW_API void pw_debug_units(LLVMModuleRef M, PwListSink Out) {
  for (DICompileUnit *Unit : unwrap(M)->debug_compile_units())
    push(Out, Unit);
}

PW_API void pw_debug_types(LLVMModuleRef M, PwListSink Out) {
  DebugInfoFinder Finder;
  Finder.processModule(*unwrap(M));
  for (DIType *Type : Finder.types())
    push(Out, Type);
}

// Pushes each variable that the value describes as it is, whether it is its address, and the
// offset and size of the part that it describes. The size of the whole is given as 0.
PW_API void pw_debug_variables(LLVMValueRef Ref, PwListSink Out) {
  Value *V = unwrap(Ref);
  auto Push = [&](auto *Description, bool IsAddress) {
    DIExpression *Expression = Description->getExpression();
    auto Part = Expression ? Expression->getFragmentInfo() : std::nullopt;
    if (Expression && Expression->getNumElements() != (Part ? 3 : 0))
      return;
    push(Out, Description->getVariable());
    pushNumber(Out, IsAddress);
    pushNumber(Out, Part ? Part->OffsetInBits : 0);
    pushNumber(Out, Part ? Part->SizeInBits : 0);
  };
  if (auto *Global = dyn_cast<GlobalVariable>(V)) {
    SmallVector<DIGlobalVariableExpression *, 1> Descriptions;
    Global->getDebugInfo(Descriptions);
    for (DIGlobalVariableExpression *Description : Descriptions)
      Push(Description, true);
  } else if (isa<Instruction, Argument>(V)) {
    // An assignment has the variable's address beside its location operands.
    auto Visit = [&](auto *Debug) {
      Push(Debug, Debug->isAddressOfVariable() || !is_contained(Debug->location_ops(), V));
    };
    PW_FOR_EACH_DEBUG_USER(V, Visit);
  }
}

PW_API void pw_demangle(PwStr Name, PwTextSink Out) {
  SinkStream(Out) << demangle(str(Name).str());
}
