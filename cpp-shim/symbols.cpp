// Declaring, cloning, changing and erasing symbols: api/edit.h.
#include "support.h"
#include "llvm-c/Core.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Intrinsics.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;
using namespace pw;

LLVMValueRef pw_function_clone(LLVMValueRef F) {
  ValueToValueMapTy Map;
  return wrap(CloneFunction(unwrap<Function>(F), Map));
}

LLVMValueRef pw_intrinsic_declare(LLVMModuleRef M, PwStr Name, LLVMTypeRef Signature) {
  Intrinsic::ID ID =
      str(Name).starts_with("llvm.") ? LLVMLookupIntrinsicID(Name.data, Name.size) : 0;
  if (!ID)
    return nullptr;
  SmallVector<Intrinsic::IITDescriptor, 8> Table;
  Intrinsic::getIntrinsicInfoTableEntries(ID, Table);
  ArrayRef<Intrinsic::IITDescriptor> Rest = Table;
  SmallVector<Type *, 4> Overloads;
  if (Intrinsic::matchIntrinsicSignature(unwrap<FunctionType>(Signature), Rest, Overloads) !=
          Intrinsic::MatchIntrinsicTypes_Match ||
      Intrinsic::matchIntrinsicVarArg(unwrap<FunctionType>(Signature)->isVarArg(), Rest))
    return nullptr;
  return LLVMGetIntrinsicDeclaration(M, ID, wrap(Overloads.data()), Overloads.size());
}

bool pw_attribute_edit(LLVMValueRef V, uint32_t Index, PwAttributeAction Action, PwStr Name,
                       uint64_t Number, PwStr Text) {
  LLVMContext &C = unwrap(V)->getContext();
  auto *Call = dyn_cast<CallBase>(unwrap(V));
  AttributeList List = Call ? Call->getAttributes() : unwrap<Function>(V)->getAttributes();
  Attribute::AttrKind Kind = Attribute::getAttrKindFromName(str(Name));
  bool Known = Kind != Attribute::None;
  bool IsAlignment = Kind == Attribute::Alignment || Kind == Attribute::StackAlignment;
  bool IsSize = Kind == Attribute::Dereferenceable || Kind == Attribute::DereferenceableOrNull;
  if (Action == PW_ATTRIBUTE_REMOVE)
    List = Known ? List.removeAttributeAtIndex(C, Index, Kind)
                 : List.removeAttributeAtIndex(C, Index, str(Name));
  else if (Action == PW_ATTRIBUTE_ADD_STRING)
    List = List.addAttributeAtIndex(C, Index, str(Name), str(Text));
  else if (Action == PW_ATTRIBUTE_ADD && Known && Attribute::isEnumAttrKind(Kind))
    List = List.addAttributeAtIndex(C, Index, Kind);
  else if (Action == PW_ATTRIBUTE_ADD_INT &&
           ((IsAlignment && isPowerOf2_64(Number)) || (IsSize && Number)))
    List = List.addAttributeAtIndex(C, Index, Attribute::get(C, Kind, Number));
  else if (Action == PW_ATTRIBUTE_ADD_INT && Kind == Attribute::Memory && Number <= 3)
    List = List.addAttributeAtIndex(
        C, Index, Attribute::getWithMemoryEffects(C, MemoryEffects(ModRefInfo(Number))));
  else
    return false;
  if (Call)
    Call->setAttributes(List);
  else
    unwrap<Function>(V)->setAttributes(List);
  return true;
}

void pw_symbol_list_add(LLVMValueRef Ref, PwSymbolList List, uint16_t Priority) {
  auto *Symbol = unwrap<GlobalValue>(Ref);
  if (List == PW_LIST_USED)
    appendToCompilerUsed(*Symbol->getParent(), Symbol);
  else
    (List == PW_LIST_CTORS ? appendToGlobalCtors : appendToGlobalDtors)(
        *Symbol->getParent(), cast<Function>(Symbol), Priority, nullptr);
}

bool pw_symbol_erase(LLVMValueRef Ref) {
  auto *Symbol = unwrap<GlobalValue>(Ref);
  Symbol->removeDeadConstantUsers();
  for (User *U : Symbol->users())
    if (U != Symbol && pw_value_function(wrap(U)) != Ref)
      return false;
  if (auto *F = dyn_cast<Function>(Symbol))
    F->dropAllReferences();
  else if (auto *Global = dyn_cast<GlobalVariable>(Symbol))
    Global->dropAllReferences();
  Symbol->eraseFromParent();
  return true;
}

void pw_symbol_list_filter(LLVMValueRef Ref, const bool *Kept) {
  auto *Old = unwrap<GlobalVariable>(Ref);
  auto *OldType = cast<ArrayType>(Old->getValueType());
  SmallVector<Constant *, 16> Elements;
  for (unsigned I = 0; I < OldType->getNumElements(); ++I)
    if (Kept[I])
      Elements.push_back(Old->getInitializer()->getAggregateElement(I));
  if (!Elements.empty()) {
    auto *NewType = ArrayType::get(OldType->getElementType(), Elements.size());
    auto *New = new GlobalVariable(*Old->getParent(), NewType, Old->isConstant(), Old->getLinkage(),
                                   ConstantArray::get(NewType, Elements), "", Old);
    New->copyAttributesFrom(Old);
    New->takeName(Old);
  }
  Old->eraseFromParent();
}

bool pw_symbol_is_unused(LLVMValueRef Symbol) {
  unwrap<GlobalValue>(Symbol)->removeDeadConstantUsers();
  return unwrap(Symbol)->use_empty();
}

void pw_symbol_clear_dso_local(LLVMValueRef Ref) {
  auto *Symbol = unwrap<GlobalValue>(Ref);
  Symbol->setDSOLocal(Symbol->isImplicitDSOLocal());
}
