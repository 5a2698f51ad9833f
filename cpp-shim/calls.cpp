// Signatures, operand bundles, inline assembly and attributes: api/transform.h.
#include "stand_ins.h"
#include "llvm/IR/AttributeMask.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace pw;

static AttributeList rearranged(LLVMContext &C, AttributeList Old, ArrayRef<int32_t> Origins) {
  SmallVector<AttributeSet, 8> Parameters;
  for (int32_t Origin : Origins)
    Parameters.push_back(Origin < 0 ? AttributeSet() : Old.getParamAttrs(Origin));
  return AttributeList::get(C, Old.getFnAttrs(), Old.getRetAttrs(), Parameters);
}

LLVMValueRef pw_function_retype(LLVMValueRef Ref, LLVMTypeRef Signature, const int32_t *Origins) {
  auto *Old = unwrap<Function>(Ref);
  Function *New =
      Function::Create(unwrap<FunctionType>(Signature), Old->getLinkage(), Old->getAddressSpace());
  Old->getParent()->getFunctionList().insert(Old->getIterator(), New);
  PW_COPY_DEBUG_FORMAT(Old, New)
  New->copyAttributesFrom(Old);
  New->setAttributes(
      rearranged(Old->getContext(), Old->getAttributes(), {Origins, New->arg_size()}));
  New->setComdat(Old->getComdat());
  New->copyMetadata(Old, 0);
  New->splice(New->begin(), Old);
  Old->deleteBody();
  Old->setComdat(nullptr);
  return wrap(New);
}

LLVMValueRef pw_call_with_callee(LLVMValueRef Ref, LLVMValueRef CalleeRef, PwValues Arguments,
                                 const int32_t *Origins) {
  auto *Old = unwrap<CallBase>(Ref);
  auto *Callee = unwrap<Function>(CalleeRef);
  SmallVector<OperandBundleDef, 1> Bundles;
  Old->getOperandBundlesAsDefs(Bundles);
  CallBase *New;
  if (auto *Invoke = dyn_cast<InvokeInst>(Old)) {
    New = InvokeInst::Create(Callee, Invoke->getNormalDest(), Invoke->getUnwindDest(),
                             values(Arguments), Bundles);
  } else {
    New = CallInst::Create(Callee, values(Arguments), Bundles);
    cast<CallInst>(New)->setTailCallKind(cast<CallInst>(Old)->getTailCallKind());
  }
  New->setCallingConv(Callee->getCallingConv());
  New->setAttributes(
      rearranged(Old->getContext(), Old->getAttributes(), {Origins, Arguments.size}));
  New->copyIRFlags(Old);
  New->copyMetadata(*Old);
  return wrap(New);
}

LLVMValueRef pw_call_with_bundle(LLVMValueRef Ref, PwStr Tag, const PwValues *Inputs) {
  auto *Old = unwrap<CallBase>(Ref);
  SmallVector<OperandBundleDef, 2> Bundles;
  Old->getOperandBundlesAsDefs(Bundles);
  erase_if(Bundles, [&](const OperandBundleDef &Bundle) { return Bundle.getTag() == str(Tag); });
  if (Inputs)
    Bundles.emplace_back(str(Tag).str(), values(*Inputs));
  CallBase *New = CallBase::Create(Old, Bundles);
  New->copyMetadata(*Old);
  return wrap(New);
}

bool pw_call_bundle(LLVMValueRef Ref, uint32_t Index, PwStr *Tag, PwListSink Inputs) {
  auto *Call = unwrap<CallBase>(Ref);
  if (Index >= Call->getNumOperandBundles())
    return false;
  OperandBundleUse Bundle = Call->getOperandBundleAt(Index);
  *Tag = str(Bundle.getTagName());
  for (Value *Input : Bundle.Inputs)
    push(Inputs, Input);
  return true;
}

void pw_inline_asm_verify(LLVMTypeRef Signature, PwStr Constraints, PwTextSink Problem) {
  if (Error Wrong = InlineAsm::verify(unwrap<FunctionType>(Signature), str(Constraints)))
    SinkStream(Problem) << toString(std::move(Wrong));
}

LLVMTypeRef pw_inline_asm_type(LLVMValueRef Assembly) {
  return wrap(unwrap<InlineAsm>(Assembly)->getFunctionType());
}

PwStr pw_attribute_name(LLVMAttributeRef Ref) {
  Attribute A = unwrap(Ref);
  return str(A.isStringAttribute() ? A.getKindAsString()
                                   : Attribute::getNameFromAttrKind(A.getKindAsEnum()));
}

void pw_attribute_print(LLVMAttributeRef A, PwTextSink Text) {
  SinkStream(Text) << unwrap(A).getAsString();
}

bool pw_attribute_is_int(LLVMAttributeRef A) { return unwrap(A).isIntAttribute(); }

bool pw_attribute_kind_takes_type(uint32_t Kind) {
  return Attribute::isTypeAttrKind(Attribute::AttrKind(Kind));
}

bool pw_attribute_fits(LLVMAttributeRef Ref, uint32_t Index, LLVMTypeRef On) {
  Attribute A = unwrap(Ref);
  if (A.isStringAttribute())
    return true;
  Attribute::AttrKind Kind = A.getKindAsEnum();
  if (Index == AttributeList::FunctionIndex)
    return Attribute::canUseAsFnAttr(Kind);
  return (Index == AttributeList::ReturnIndex ? Attribute::canUseAsRetAttr(Kind)
                                              : Attribute::canUseAsParamAttr(Kind)) &&
         !AttributeFuncs::typeIncompatible(PW_TYPE_WITH_ATTRIBUTE(unwrap(On), A)).contains(Kind);
}
