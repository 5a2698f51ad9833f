// Reading debug info: api/debug.h.
#include "compat.h"
#include "support.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;
using namespace pw;

PwDebugNode pw_debug_node(LLVMMetadataRef Ref) {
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
  }
  if (auto *Local = dyn_cast<DILocalVariable>(Node)) {
    Out.argument = Local->getArg();
  } else if (auto *Derived = dyn_cast<DIDerivedType>(Node)) {
    Out.type = wrap(Derived->getBaseType());
  } else if (auto *Composite = dyn_cast<DICompositeType>(Node)) {
    Out.type = wrap(Composite->getBaseType());
    Out.elements = wrap(Composite->getRawElements());
  } else if (auto *Signature = dyn_cast<DISubroutineType>(Node)) {
    Out.elements = wrap(Signature->getRawTypeArray());
  } else if (auto *Subprogram = dyn_cast<DISubprogram>(Node)) {
    Out.line = Subprogram->getLine();
    Out.linkage_name = str(Subprogram->getLinkageName());
    Out.type = wrap(Subprogram->getType());
  } else if (auto *Block = dyn_cast<DILexicalBlock>(Node)) {
    Out.line = Block->getLine();
  } else if (auto *Range = dyn_cast<DISubrange>(Node)) {
    if (auto *Count = dyn_cast_if_present<ConstantInt *>(Range->getCount()))
      Out.count = Count->getSExtValue();
  }
  return Out;
}

void pw_debug_variables(LLVMValueRef Ref, PwListSink Out) {
  Value *V = unwrap(Ref);
  auto Push = [&](auto *Description, bool IsAddress) {
    if (Description->getExpression() && Description->getExpression()->getNumElements())
      return;
    push(Out, Description->getVariable());
    pushNumber(Out, IsAddress);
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

void pw_demangle(PwStr Name, PwTextSink Out) { SinkStream(Out) << demangle(str(Name).str()); }
