// Calls, signatures, operand bundles, inline assembly and attributes.
#include "stand_ins.h"
#include "llvm/CodeGen/IntrinsicLowering.h"
#include "llvm/IR/AttributeMask.h"
#include "llvm/IR/EHPersonalities.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/ProfDataUtils.h"
#include "llvm/TargetParser/Triple.h"

using namespace llvm;
using namespace pw;

// For each parameter or argument, `Origins` has the number of the old one whose attributes it
// takes, or -1.
static AttributeList rearranged(LLVMContext &C, AttributeList Old, ArrayRef<int32_t> Origins,
                                bool HasSameResult) {
  SmallVector<AttributeSet, 8> Parameters;
  for (int32_t Origin : Origins) {
    AttributeSet Own = Origin < 0 ? AttributeSet() : Old.getParamAttrs(Origin);
    Parameters.push_back(HasSameResult ? Own : Own.removeAttribute(C, Attribute::Returned));
  }
  return AttributeList::get(C, Old.getFnAttrs(), HasSameResult ? Old.getRetAttrs() : AttributeSet(),
                            Parameters);
}

static void copyProperties(Function *From, Function *To, ArrayRef<int32_t> Origins) {
  AttributeList Attributes = rearranged(From->getContext(), From->getAttributes(), Origins,
                                        From->getReturnType() == To->getReturnType());
  // A local symbol must not take the visibility, which setLinkage then resets.
  GlobalValue::LinkageTypes Linkage = To->getLinkage();
  To->setLinkage(GlobalValue::ExternalLinkage);
  To->copyAttributesFrom(From);
  To->setLinkage(Linkage);
  To->setAttributes(Attributes);
}

PW_API void pw_function_copy_properties(LLVMValueRef FromRef, LLVMValueRef ToRef) {
  auto *From = unwrap<Function>(FromRef), *To = unwrap<Function>(ToRef);
  SmallVector<int32_t, 8> Origins;
  for (auto [Old, New] : zip(From->args(), To->args()))
    Origins.push_back(Old.getType() == New.getType() ? Old.getArgNo() : -1);
  copyProperties(From, To, Origins);
  if (From->getFunctionType() != To->getFunctionType())
    To->removeFnAttr(Attribute::AllocSize), To->removeFnAttr(Attribute::AllocKind);
}

// Moves the body, attributes and metadata to a new function, and leaves a declaration.
PW_API LLVMValueRef pw_function_retype(LLVMValueRef Ref, LLVMTypeRef Signature,
                                       const int32_t *Origins) {
  auto *Old = unwrap<Function>(Ref);
  Function *New =
      Function::Create(unwrap<FunctionType>(Signature), Old->getLinkage(), Old->getAddressSpace());
  Old->getParent()->getFunctionList().insert(Old->getIterator(), New);
  PW_COPY_DEBUG_FORMAT(Old, New)
  copyProperties(Old, New, {Origins, New->arg_size()});
  New->setComdat(Old->getComdat());
  New->copyMetadata(Old, 0);
  New->splice(New->begin(), Old);
  Old->deleteBody();
  Old->setComdat(nullptr);
  return wrap(New);
}

struct PwCallParts {
  LLVMTypeRef signature;
  LLVMValueRef callee;
  PwValues arguments;
  const int32_t *origins;
  // These are null for a `call`.
  LLVMBasicBlockRef normal, unwind;
};

// Returns an unlinked call or invoke with these parts, and all else of the given one.
PW_API LLVMValueRef pw_call_rebuild(LLVMValueRef Ref, PwCallParts Parts) {
  auto *Old = unwrap<CallBase>(Ref);
  FunctionCallee Callee(unwrap<FunctionType>(Parts.signature), unwrap(Parts.callee));
  SmallVector<OperandBundleDef, 1> Bundles;
  Old->getOperandBundlesAsDefs(Bundles);
  CallBase *New;
  if (Parts.normal)
    New = InvokeInst::Create(Callee, unwrap(Parts.normal), unwrap(Parts.unwind),
                             values(Parts.arguments), Bundles);
  else
    New = CallInst::Create(Callee, values(Parts.arguments), Bundles);
  if (isa<CallInst>(Old) && isa<CallInst>(New))
    cast<CallInst>(New)->setTailCallKind(cast<CallInst>(Old)->getTailCallKind());
  auto *Direct = dyn_cast<Function>(Callee.getCallee());
  bool IsRedirected = Direct && Direct != Old->getCalledOperand();
  New->setCallingConv(IsRedirected ? Direct->getCallingConv() : Old->getCallingConv());
  bool HasSameResult = Old->getType() == New->getType();
  New->setAttributes(rearranged(Old->getContext(), Old->getAttributes(),
                                {Parts.origins, Parts.arguments.size}, HasSameResult));
  New->copyIRFlags(Old);
  New->copyMetadata(*Old);
  if (Old->getOpcode() != New->getOpcode() && hasBranchWeightMD(*Old))
    New->setMetadata(LLVMContext::MD_prof, nullptr);
  if (!HasSameResult)
    for (unsigned Kind : {LLVMContext::MD_range, LLVMContext::MD_fpmath})
      New->setMetadata(Kind, nullptr);
  return wrap(New);
}

PW_API void pw_call_clear_attributes(LLVMValueRef Call) {
  unwrap<CallBase>(Call)->setAttributes({});
}

// The kinds are numbered as in CallInst::TailCallKind.
PW_API uint32_t pw_call_tail_kind(LLVMValueRef Ref) {
  auto *Call = dyn_cast<CallInst>(unwrap(Ref));
  return Call ? Call->getTailCallKind() : CallInst::TCK_None;
}

PW_API void pw_call_set_tail_kind(LLVMValueRef Call, uint32_t Kind) {
  unwrap<CallInst>(Call)->setTailCallKind(CallInst::TailCallKind(Kind));
}

// Whether LLVM lets this call, which is of no intrinsic, be an invoke.
PW_API bool pw_call_is_invokable(LLVMValueRef Call) {
  auto *Assembly = dyn_cast<InlineAsm>(unwrap<CallBase>(Call)->getCalledOperand());
  return !Assembly || Assembly->canThrow();
}

// The name of the personality that LLVM gives a function that needs one.
PW_API PwStr pw_default_personality(LLVMModuleRef M) {
  return str(getEHPersonalityName(getDefaultEHPersonality(Triple(unwrap(M)->getTargetTriple()))));
}

// Whether the personality has funclets in place of landing pads.
PW_API bool pw_personality_is_scoped(LLVMValueRef Personality) {
  return isScopedEHPersonality(classifyEHPersonality(unwrap(Personality)));
}

// Puts the lowered form before a call that IntrinsicLowering takes, which itself stays. Returns
// what has its value, or null.
PW_API LLVMValueRef pw_intrinsic_lower(LLVMValueRef Ref) {
  auto *Call = unwrap<CallInst>(Ref);
  auto *Copy = cast<CallInst>(Call->clone());
  Copy->insertInto(Call->getParent(), Call->getIterator());
  unique_value User(Copy->getType()->isVoidTy() ? nullptr : new FreezeInst(Copy));
  IntrinsicLowering(Call->getModule()->getDataLayout()).LowerIntrinsicCall(Copy);
  return User ? wrap(cast<Instruction>(User.get())->getOperand(0)) : nullptr;
}

// Returns an unlinked copy of the call. Null `Inputs` remove the bundle.
PW_API LLVMValueRef pw_call_with_bundle(LLVMValueRef Ref, PwStr Tag, const PwValues *Inputs) {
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

// Returns false if there is no bundle with this number.
PW_API bool pw_call_bundle(LLVMValueRef Ref, uint32_t Index, PwStr *Tag, PwListSink Inputs) {
  auto *Call = unwrap<CallBase>(Ref);
  if (Index >= Call->getNumOperandBundles())
    return false;
  OperandBundleUse Bundle = Call->getOperandBundleAt(Index);
  *Tag = str(Bundle.getTagName());
  for (Value *Input : Bundle.Inputs)
    push(Inputs, Input);
  return true;
}

// Writes what is wrong with the constraints, if anything.
PW_API void pw_inline_asm_verify(LLVMTypeRef Signature, PwStr Constraints, PwTextSink Problem) {
  if (Error Wrong = InlineAsm::verify(unwrap<FunctionType>(Signature), str(Constraints)))
    SinkStream(Problem) << toString(std::move(Wrong));
}

// Writes the text, and then the constraints.
PW_API void pw_inline_asm_text(LLVMValueRef Ref, PwTextSink Out) {
  Out.write(Out.state, str(unwrap<InlineAsm>(Ref)->getAsmString()));
  Out.write(Out.state, str(unwrap<InlineAsm>(Ref)->getConstraintString()));
}

PW_API LLVMTypeRef pw_inline_asm_type(LLVMValueRef Assembly) {
  return wrap(unwrap<InlineAsm>(Assembly)->getFunctionType());
}

PW_API PwStr pw_attribute_name(LLVMAttributeRef Ref) {
  Attribute A = unwrap(Ref);
  return str(A.isStringAttribute() ? A.getKindAsString()
                                   : Attribute::getNameFromAttrKind(A.getKindAsEnum()));
}

PW_API void pw_attribute_print(LLVMAttributeRef A, PwTextSink Text) {
  SinkStream(Text) << unwrap(A).getAsString();
}

PW_API bool pw_attribute_is_int(LLVMAttributeRef A) { return unwrap(A).isIntAttribute(); }

PW_API bool pw_attribute_kind_takes_type(uint32_t Kind) {
  return Attribute::isTypeAttrKind(Attribute::AttrKind(Kind));
}

// Whether it can stand at this index of an attribute list, on a value of this type.
PW_API bool pw_attribute_fits(LLVMAttributeRef Ref, uint32_t Index, LLVMTypeRef On) {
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
