// Declaring, cloning, changing and erasing symbols.
#include "compat.h"
#include "support.h"
#include "llvm-c/Core.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Intrinsics.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;
using namespace pw;

enum PwAttributeAction {
  PW_ATTRIBUTE_ADD,
  PW_ATTRIBUTE_ADD_INT,
  PW_ATTRIBUTE_ADD_STRING,
  PW_ATTRIBUTE_REMOVE
};

enum PwSymbolList { PW_LIST_CTORS, PW_LIST_DTORS, PW_LIST_COMPILER_USED, PW_LIST_USED };

// Adds the clone to the same module.
PW_API LLVMValueRef pw_function_clone(LLVMValueRef F) {
  ValueToValueMapTy Map;
  return wrap(CloneFunction(unwrap<Function>(F), Map));
}

// Returns null if no intrinsic has this name and type.
PW_API LLVMValueRef pw_intrinsic_declare(LLVMModuleRef M, PwStr Name, LLVMTypeRef Signature) {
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

// Equal lists of attributes have one address.
PW_API const void *pw_attribute_list(LLVMValueRef V) {
  auto *Call = dyn_cast<CallBase>(unwrap(V));
  return (Call ? Call->getAttributes() : unwrap<Function>(V)->getAttributes()).getRawPointer();
}

// Returns false if LLVM has no attribute of this name and form.
PW_API bool pw_attribute_edit(LLVMValueRef V, uint32_t Index, PwAttributeAction Action, PwStr Name,
                              uint64_t Number, PwStr Text) {
  LLVMContext &C = unwrap(V)->getContext();
  auto *Call = dyn_cast<CallBase>(unwrap(V));
  AttributeList List = Call ? Call->getAttributes() : unwrap<Function>(V)->getAttributes();
  Attribute::AttrKind Kind = Attribute::getAttrKindFromName(str(Name));
  bool Known = Kind != Attribute::None;
  bool IsAlignment = Kind == Attribute::Alignment || Kind == Attribute::StackAlignment;
  bool IsSize = Kind == Attribute::Dereferenceable || Kind == Attribute::DereferenceableOrNull;
  if (Action == PW_ATTRIBUTE_ADD && str(Name) == "nocapture")
    List = List.addAttributeAtIndex(C, Index, PW_NO_CAPTURE(C));
  else if (Action == PW_ATTRIBUTE_REMOVE && str(Name) == "nocapture")
    List = List.removeAttributeAtIndex(C, Index, PW_NO_CAPTURE(C).getKindAsEnum());
  else if (Action == PW_ATTRIBUTE_REMOVE)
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

PW_API void pw_symbol_list_add(LLVMValueRef Ref, PwSymbolList List, uint16_t Priority,
                               LLVMValueRef Key) {
  auto *Symbol = unwrap<GlobalValue>(Ref);
  if (List == PW_LIST_USED || List == PW_LIST_COMPILER_USED)
    (List == PW_LIST_USED ? appendToUsed : appendToCompilerUsed)(*Symbol->getParent(), Symbol);
  else
    (List == PW_LIST_CTORS ? appendToGlobalCtors
                           : appendToGlobalDtors)(*Symbol->getParent(), cast<Function>(Symbol),
                                                  Priority, cast_or_null<Constant>(unwrap(Key)));
}

PW_API void pw_symbol_unmark_used(LLVMValueRef Ref) {
  auto *Symbol = unwrap<GlobalValue>(Ref);
  removeFromUsedLists(*Symbol->getParent(), [&](Constant *Each) { return Each == Symbol; });
}

enum PwExtra { PW_EXTRA_PERSONALITY, PW_EXTRA_PREFIX, PW_EXTRA_PROLOGUE };

PW_API LLVMValueRef pw_function_extra(LLVMValueRef Ref, PwExtra Which) {
  auto *F = unwrap<Function>(Ref);
  if (Which == PW_EXTRA_PERSONALITY)
    return F->hasPersonalityFn() ? wrap(F->getPersonalityFn()) : nullptr;
  if (Which == PW_EXTRA_PREFIX)
    return F->hasPrefixData() ? wrap(F->getPrefixData()) : nullptr;
  return F->hasPrologueData() ? wrap(F->getPrologueData()) : nullptr;
}

// A null constant removes it.
PW_API void pw_function_set_extra(LLVMValueRef F, PwExtra Which, LLVMValueRef Data) {
  auto Set = Which == PW_EXTRA_PERSONALITY ? &Function::setPersonalityFn
             : Which == PW_EXTRA_PREFIX    ? &Function::setPrefixData
                                           : &Function::setPrologueData;
  (unwrap<Function>(F)->*Set)(cast_or_null<Constant>(unwrap(Data)));
}

PW_API void pw_function_delete_body(LLVMValueRef Ref) {
  auto *F = unwrap<Function>(Ref);
  F->deleteBody();
  F->setComdat(nullptr);
  F->setDSOLocal(F->isImplicitDSOLocal());
}

PW_API void pw_function_move_to_end(LLVMValueRef Ref) {
  auto *F = unwrap<Function>(Ref);
  auto &List = F->getParent()->getFunctionList();
  List.splice(List.end(), List, F->getIterator());
}

// Returns false and does nothing if something other than its own body still uses the symbol.
PW_API bool pw_symbol_erase(LLVMValueRef Ref) {
  auto *Symbol = unwrap<GlobalValue>(Ref);
  Symbol->removeDeadConstantUsers();
  for (User *U : Symbol->users())
    if (U != Symbol && functionOf(U) != Symbol)
      return false;
  if (auto *F = dyn_cast<Function>(Symbol))
    F->dropAllReferences();
  else if (auto *Global = dyn_cast<GlobalVariable>(Symbol))
    Global->dropAllReferences();
  Symbol->eraseFromParent();
  return true;
}

// Keeps only the elements of an appending array, such as llvm.global.annotations, that are flagged.
PW_API void pw_symbol_list_filter(LLVMValueRef Ref, const bool *Kept) {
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

PW_API bool pw_symbol_is_unused(LLVMValueRef Symbol) {
  unwrap<GlobalValue>(Symbol)->removeDeadConstantUsers();
  return unwrap(Symbol)->use_empty();
}

// Leaves `dso_local` only if the symbol's linkage or visibility implies it.
PW_API void pw_symbol_clear_dso_local(LLVMValueRef Ref) {
  auto *Symbol = unwrap<GlobalValue>(Ref);
  Symbol->setDSOLocal(Symbol->isImplicitDSOLocal());
}
