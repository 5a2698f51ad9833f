// Reading and attaching metadata.
#include "support.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace pw;

enum PwMetadataKind {
  PW_METADATA_STRING,
  PW_METADATA_CONSTANT,
  PW_METADATA_TUPLE,
  PW_METADATA_NODE,
  PW_METADATA_LOCAL
};

PW_API PwMetadataKind pw_metadata_kind(LLVMMetadataRef Ref) {
  Metadata *M = unwrap(Ref);
  if (isa<MDString>(M))
    return PW_METADATA_STRING;
  if (isa<ConstantAsMetadata>(M))
    return PW_METADATA_CONSTANT;
  if (isa<MDTuple>(M))
    return PW_METADATA_TUPLE;
  return isa<MDNode>(M) && !isa<DIArgList>(M) ? PW_METADATA_NODE : PW_METADATA_LOCAL;
}

PW_API PwStr pw_metadata_string(LLVMMetadataRef M) { return str(unwrap<MDString>(M)->getString()); }

PW_API LLVMValueRef pw_metadata_constant(LLVMMetadataRef M) {
  return wrap(unwrap<ConstantAsMetadata>(M)->getValue());
}

PW_API uint32_t pw_metadata_size(LLVMMetadataRef M) { return unwrap<MDNode>(M)->getNumOperands(); }

PW_API LLVMMetadataRef pw_metadata_operand(LLVMMetadataRef M, uint32_t Index) {
  return wrap(unwrap<MDNode>(M)->getOperand(Index).get());
}

// The name of each metadata kind, in the order of their numbers.
PW_API void pw_metadata_kind_names(LLVMContextRef C, PwTextSink Out) {
  SmallVector<StringRef, 64> Names;
  unwrap(C)->getMDKindNames(Names);
  for (StringRef Name : Names)
    Out.write(Out.state, str(Name));
}

// The value must be an instruction, function or global.
PW_API LLVMMetadataRef pw_attachment(LLVMValueRef Holder, uint32_t Kind) {
  if (auto *I = dyn_cast<Instruction>(unwrap(Holder)))
    return wrap(I->getMetadata(Kind));
  auto *Object = dyn_cast<GlobalObject>(unwrap(Holder));
  return Object ? wrap(Object->getMetadata(Kind)) : nullptr;
}

PW_API void pw_set_attachment(LLVMValueRef Holder, uint32_t Kind, LLVMMetadataRef Ref) {
  auto *Node = cast_or_null<MDNode>(unwrap(Ref));
  if (auto *I = dyn_cast<Instruction>(unwrap(Holder)))
    I->setMetadata(Kind, Node);
  else
    unwrap<GlobalObject>(Holder)->setMetadata(Kind, Node);
}

// Pushes each attachment's kind, then its node. Leaves out the debug location.
PW_API void pw_attachments(LLVMValueRef Holder, PwListSink Out) {
  SmallVector<std::pair<unsigned, MDNode *>, 8> All;
  if (auto *I = dyn_cast<Instruction>(unwrap(Holder)))
    I->getAllMetadataOtherThanDebugLoc(All);
  else if (auto *Object = dyn_cast<GlobalObject>(unwrap(Holder)))
    Object->getAllMetadata(All);
  for (auto [Kind, Node] : All) {
    pushNumber(Out, Kind);
    push(Out, Node);
  }
}

PW_API void pw_named_metadata(LLVMModuleRef M, PwStr Name, PwListSink Out) {
  if (NamedMDNode *Named = unwrap(M)->getNamedMetadata(str(Name)))
    for (MDNode *Node : Named->operands())
      push(Out, Node);
}

// Replaces all nodes of the named metadata. An empty list removes the name.
PW_API void pw_set_named_metadata(LLVMModuleRef M, PwStr Name, const LLVMMetadataRef *Nodes,
                                  size_t Count) {
  NamedMDNode *Named = unwrap(M)->getOrInsertNamedMetadata(str(Name));
  Named->clearOperands();
  for (LLVMMetadataRef Node : ArrayRef(Nodes, Count))
    Named->addOperand(unwrap<MDNode>(Node));
  if (!Count)
    Named->eraseFromParent();
}
