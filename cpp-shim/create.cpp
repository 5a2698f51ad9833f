// Creating instructions. The builder of LLVM's C API is of no use, since it folds.
#include "support.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"

using namespace llvm;
using namespace pw;

struct PwRecipe {
  uint32_t opcode;
  // The result of a load, cast, phi or va_arg; what an alloca holds or a GEP indexes; a callee's.
  LLVMTypeRef type;
  const LLVMValueRef *operands;
  size_t operand_count;
  const int32_t *indices;
  size_t index_count;
  // A predicate or an atomicrmw operation, as the IR spells it.
  PwStr operation;
  // As llvm::AtomicOrdering numbers them.
  uint32_t ordering;
  uint64_t alignment;
};

namespace {

template <typename Operation, typename Namer>
std::optional<Operation> named(PwStr Name, Operation First, Operation Last, Namer NameOf) {
  for (unsigned Candidate = First; Candidate <= Last; ++Candidate)
    if (NameOf(Operation(Candidate)) == str(Name))
      return Operation(Candidate);
  return std::nullopt;
}

Instruction *create(Module &M, const PwRecipe &Recipe) {
  ArrayRef<Value *> Ops(reinterpret_cast<Value *const *>(Recipe.operands), Recipe.operand_count);
  ArrayRef<int> Mask(Recipe.indices, Recipe.index_count);
  ArrayRef<unsigned> Path(reinterpret_cast<const unsigned *>(Mask.data()), Mask.size());
  Type *T = unwrap(Recipe.type);
  Value *First = Ops.empty() ? nullptr : Ops[0];
  auto Ordering = AtomicOrdering(Recipe.ordering);
  Align Alignment = MaybeAlign(Recipe.alignment).valueOrOne();
  auto Block = [&](size_t Index) { return cast<BasicBlock>(Ops[Index]); };
  if (Instruction::isBinaryOp(Recipe.opcode))
    return BinaryOperator::Create(Instruction::BinaryOps(Recipe.opcode), First, Ops[1]);
  if (auto Cast = Instruction::CastOps(Recipe.opcode); Instruction::isCast(Recipe.opcode))
    return CastInst::castIsValid(Cast, First, T) ? CastInst::Create(Cast, First, T) : nullptr;
  switch (Recipe.opcode) {
  case Instruction::FNeg:
    return UnaryOperator::CreateFNeg(First);
  case Instruction::Freeze:
    return new FreezeInst(First);
  case Instruction::ICmp:
    return new ICmpInst(*named(Recipe.operation, CmpInst::FIRST_ICMP_PREDICATE,
                               CmpInst::LAST_ICMP_PREDICATE, CmpInst::getPredicateName),
                        First, Ops[1]);
  case Instruction::FCmp:
    return new FCmpInst(*named(Recipe.operation, CmpInst::FIRST_FCMP_PREDICATE,
                               CmpInst::LAST_FCMP_PREDICATE, CmpInst::getPredicateName),
                        First, Ops[1]);
  case Instruction::Select:
    return SelectInst::Create(First, Ops[1], Ops[2]);
  case Instruction::PHI:
    return PHINode::Create(T, 2);
  case Instruction::Alloca:
    return new AllocaInst(T, M.getDataLayout().getAllocaAddrSpace(), First, Alignment);
  case Instruction::Load:
    return new LoadInst(T, First, "", false, Alignment, Ordering);
  case Instruction::Store:
    return new StoreInst(Ops[1], First, false, Alignment, Ordering);
  case Instruction::AtomicCmpXchg:
    return new AtomicCmpXchgInst(First, Ops[1], Ops[2], Alignment, Ordering,
                                 AtomicCmpXchgInst::getStrongestFailureOrdering(Ordering),
                                 SyncScope::System);
  case Instruction::AtomicRMW:
    if (auto Operation = named(Recipe.operation, AtomicRMWInst::FIRST_BINOP,
                               AtomicRMWInst::LAST_BINOP, AtomicRMWInst::getOperationName))
      return new AtomicRMWInst(*Operation, First, Ops[1], Alignment, Ordering, SyncScope::System);
    return nullptr;
  case Instruction::Fence:
    return new FenceInst(M.getContext(), Ordering);
  case Instruction::GetElementPtr:
    return GetElementPtrInst::Create(T, First, Ops.drop_front());
  case Instruction::ExtractElement:
    return ExtractElementInst::Create(First, Ops[1]);
  case Instruction::InsertElement:
    return InsertElementInst::Create(First, Ops[1], Ops[2]);
  case Instruction::ShuffleVector:
    return new ShuffleVectorInst(First, Ops[1], Mask);
  case Instruction::ExtractValue:
    return ExtractValueInst::Create(First, Path);
  case Instruction::InsertValue:
    return InsertValueInst::Create(First, Ops[1], Path);
  case Instruction::VAArg:
    return new VAArgInst(First, T);
  case Instruction::Call:
    return CallInst::Create(cast<FunctionType>(T), First, Ops.drop_front());
  case Instruction::Invoke:
    return InvokeInst::Create(cast<FunctionType>(T), First, Block(1), Block(2), Ops.drop_front(3));
  case Instruction::LandingPad:
    return LandingPadInst::Create(T, 0);
  case Instruction::Resume:
    return ResumeInst::Create(First);
  case Instruction::Ret:
    return ReturnInst::Create(M.getContext(), First);
  case Instruction::Br:
    return Ops.size() == 1 ? BranchInst::Create(Block(0))
                           : BranchInst::Create(Block(1), Block(2), First);
  case Instruction::Switch:
    return SwitchInst::Create(First, Block(1), 0);
  case Instruction::IndirectBr:
    return IndirectBrInst::Create(First, Ops.size() - 1);
  case Instruction::Unreachable:
    return new UnreachableInst(M.getContext());
  default:
    return nullptr;
  }
}

} // namespace

// Creates an unlinked instruction from operands whose types the caller has checked. Returns null
// if LLVM has no such cast or operation. A switch gets no cases, and a landingpad no clauses.
PW_API LLVMValueRef pw_inst_create(LLVMModuleRef M, const PwRecipe *Recipe) {
  return wrap(create(*unwrap(M), *Recipe));
}

// The name is as the IR spells it, and suits the kind of comparison.
PW_API void pw_compare_set_predicate(LLVMValueRef Ref, PwStr Name) {
  auto *Compare = unwrap<CmpInst>(Ref);
  bool IsInt = isa<ICmpInst>(Compare);
  Compare->setPredicate(
      *named(Name, IsInt ? CmpInst::FIRST_ICMP_PREDICATE : CmpInst::FIRST_FCMP_PREDICATE,
             IsInt ? CmpInst::LAST_ICMP_PREDICATE : CmpInst::LAST_FCMP_PREDICATE,
             CmpInst::getPredicateName));
}

// Returns an unlinked instruction that computes a constant expression.
PW_API LLVMValueRef pw_expression_as_inst(LLVMValueRef Expression) {
  return wrap(unwrap<ConstantExpr>(Expression)->getAsInstruction());
}
