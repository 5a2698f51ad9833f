// Changing the IR: api/edit.h.
#include "compat.h"
#include "managers.h"
#include "llvm-c/Core.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/Analysis/DomTreeUpdater.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/MemorySSA.h"
#include "llvm/Analysis/MemorySSAUpdater.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Operator.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;
using namespace pw;

namespace {

// The analyses that an edit of one function keeps up to date.
struct Updaters {
  FunctionAnalysisManager &AM;
  Function &F;
  DominatorTree *Dominators = nullptr;
  LoopInfo *Loops = nullptr;
  std::optional<MemorySSAUpdater> Memory;

  Updaters(const PwKept *Kept, Function &F) : AM(functionManager(Kept->managers)), F(F) {
    if (Kept->dominators)
      Dominators = AM.getCachedResult<DominatorTreeAnalysis>(F);
    if (Kept->loops)
      Loops = AM.getCachedResult<LoopAnalysis>(F);
    if (Kept->memory_ssa)
      if (auto *Result = AM.getCachedResult<MemorySSAAnalysis>(F))
        Memory.emplace(&Result->getMSSA());
  }

  MemorySSAUpdater *memory() { return Memory ? &*Memory : nullptr; }

  // The updater crashes on an instruction that gets no access, and cannot be asked beforehand.
  bool getsAccess(Instruction *I) {
    if (!I->mayReadOrWriteMemory())
      return false;
    if (auto *Call = dyn_cast<IntrinsicInst>(I))
      for (Intrinsic::ID Exempt : {PW_INTRINSICS_WITHOUT_ACCESS})
        if (Call->getIntrinsicID() == Exempt)
          return false;
    return isModOrRefSet(AM.getResult<AAManager>(F).getModRefInfo(I, std::nullopt));
  }

  void added(Instruction *I) {
    if (auto *Assume = dyn_cast<AssumeInst>(I))
      if (auto *Cache = AM.getCachedResult<AssumptionAnalysis>(F))
        Cache->registerAssumption(Assume);
    if (!Memory || !getsAccess(I))
      return;
    MemorySSA &SSA = *Memory->getMemorySSA();
    MemoryUseOrDef *Previous = nullptr;
    for (Instruction *At = I->getPrevNode(); At && !Previous; At = At->getPrevNode())
      Previous = SSA.getMemoryAccess(At);
    MemoryAccess *Entry = SSA.getLiveOnEntryDef();
    MemoryAccess *Access =
        Previous ? Memory->createMemoryAccessAfter(I, Entry, Previous)
                 : Memory->createMemoryAccessInBB(I, Entry, I->getParent(), MemorySSA::Beginning);
    if (!Dominators->isReachableFromEntry(I->getParent()))
      return;
    if (auto *Def = dyn_cast<MemoryDef>(Access))
      Memory->insertDef(Def, /*RenameUses=*/true);
    else
      Memory->insertUse(cast<MemoryUse>(Access), /*RenameUses=*/true);
  }

  void removing(Instruction *I) {
    // The cache is never invalidated, and would go on reading the unlinked call.
    if (isa<AssumeInst>(I))
      if (auto *Cache = AM.getCachedResult<AssumptionAnalysis>(F))
        Cache->clear();
    if (Memory)
      Memory->removeMemoryAccess(I);
  }
};

template <typename Operation, typename Namer>
std::optional<Operation> named(StringRef Name, Operation First, Operation Last, Namer NameOf) {
  for (unsigned Candidate = First; Candidate <= Last; ++Candidate)
    if (NameOf(Operation(Candidate)) == Name)
      return Operation(Candidate);
  return std::nullopt;
}

bool isData(Type *T) { return T->isFirstClassType() && !T->isLabelTy() && !T->isMetadataTy(); }

bool acceptsArguments(FunctionType *Signature, Value *Callee, ArrayRef<Value *> Arguments) {
  size_t Fixed = Signature->getNumParams();
  if (!Callee->getType()->isPointerTy() ||
      (Signature->isVarArg() ? Arguments.size() < Fixed : Arguments.size() != Fixed))
    return false;
  for (size_t I = 0; I < Arguments.size(); ++I)
    if (I < Fixed ? Arguments[I]->getType() != Signature->getParamType(I)
                  : !isData(Arguments[I]->getType()))
      return false;
  return true;
}

Instruction *withCalleeConvention(CallBase *Call) {
  if (Function *Callee = Call->getCalledFunction())
    Call->setCallingConv(Callee->getCallingConv());
  return Call;
}

Instruction *createBinary(Instruction::BinaryOps Opcode, Value *A, Value *B) {
  bool OnFloats = is_contained({Instruction::FAdd, Instruction::FSub, Instruction::FMul,
                                Instruction::FDiv, Instruction::FRem},
                               Opcode);
  Type *T = A->getType();
  if (T != B->getType() || !(OnFloats ? T->isFPOrFPVectorTy() : T->isIntOrIntVectorTy()))
    return nullptr;
  return BinaryOperator::Create(Opcode, A, B);
}

Instruction *createCompare(bool OnFloats, StringRef Name, Value *A, Value *B) {
  auto Predicate =
      named(Name, OnFloats ? CmpInst::FIRST_FCMP_PREDICATE : CmpInst::FIRST_ICMP_PREDICATE,
            OnFloats ? CmpInst::LAST_FCMP_PREDICATE : CmpInst::LAST_ICMP_PREDICATE,
            CmpInst::getPredicateName);
  Type *T = A->getType();
  if (!Predicate || T != B->getType() ||
      !(OnFloats ? T->isFPOrFPVectorTy() : T->isIntOrIntVectorTy() || T->isPtrOrPtrVectorTy()))
    return nullptr;
  return CmpInst::Create(OnFloats ? Instruction::FCmp : Instruction::ICmp, *Predicate, A, B);
}

Instruction *createMemory(const DataLayout &Layout, const PwRecipe &Recipe, ArrayRef<Value *> Ops) {
  Type *T = unwrap(Recipe.type);
  auto Ordering = AtomicOrdering(Recipe.ordering);
  if (Recipe.opcode == Instruction::Alloca)
    return T->isSized() && (Ops.empty() || Ops[0]->getType()->isIntegerTy())
               ? new AllocaInst(T, Layout.getAllocaAddrSpace(), Ops.empty() ? nullptr : Ops[0],
                                Layout.getPrefTypeAlign(T))
               : nullptr;
  // The others take an address first.
  T = T ? T : Ops[1]->getType();
  if (!Ops[0]->getType()->isPointerTy() || !T->isSized())
    return nullptr;
  Align Alignment = Layout.getABITypeAlign(T);
  if (Ordering != AtomicOrdering::NotAtomic) {
    TypeSize Size = Layout.getTypeStoreSize(T);
    if (Size.isScalable() || !isPowerOf2_64(Size.getKnownMinValue()))
      return nullptr;
    Alignment = Align(Size.getKnownMinValue());
  }
  switch (Recipe.opcode) {
  case Instruction::Load:
    return new LoadInst(T, Ops[0], "", false, Alignment, Ordering);
  case Instruction::Store:
    return new StoreInst(Ops[1], Ops[0], false, Alignment, Ordering);
  case Instruction::AtomicCmpXchg:
    if (Ops[2]->getType() != T)
      return nullptr;
    return new AtomicCmpXchgInst(Ops[0], Ops[1], Ops[2], Alignment, Ordering,
                                 AtomicCmpXchgInst::getStrongestFailureOrdering(Ordering),
                                 SyncScope::System);
  default:
    auto Operation = named(str(Recipe.operation), AtomicRMWInst::FIRST_BINOP,
                           AtomicRMWInst::LAST_BINOP, AtomicRMWInst::getOperationName);
    if (!Operation)
      return nullptr;
    return new AtomicRMWInst(*Operation, Ops[0], Ops[1], Alignment, Ordering, SyncScope::System);
  }
}

Instruction *createAddress(Type *T, Value *Base, ArrayRef<Value *> Indices) {
  auto IsInteger = [](Value *Index) { return Index->getType()->isIntOrIntVectorTy(); };
  if (!Base->getType()->isPtrOrPtrVectorTy() || !T->isSized() || !all_of(Indices, IsInteger) ||
      !GetElementPtrInst::getIndexedType(T, Indices))
    return nullptr;
  return GetElementPtrInst::Create(T, Base, Indices);
}

// Rust has checked the number of operands, and that blocks stand where blocks belong.
Instruction *create(Module &M, const PwRecipe &Recipe) {
  ArrayRef<Value *> Ops(reinterpret_cast<Value *const *>(Recipe.operands), Recipe.operand_count);
  ArrayRef<int> Mask(Recipe.indices, Recipe.index_count);
  SmallVector<unsigned, 4> Path(Mask.begin(), Mask.end());
  Type *T = unwrap(Recipe.type);
  auto Block = [&](size_t Index) { return cast<BasicBlock>(Ops[Index]); };
  if (Instruction::isBinaryOp(Recipe.opcode))
    return createBinary(Instruction::BinaryOps(Recipe.opcode), Ops[0], Ops[1]);
  if (Instruction::isCast(Recipe.opcode)) {
    auto Cast = Instruction::CastOps(Recipe.opcode);
    return CastInst::castIsValid(Cast, Ops[0], T) ? CastInst::Create(Cast, Ops[0], T) : nullptr;
  }
  switch (Recipe.opcode) {
  case Instruction::FNeg:
    return Ops[0]->getType()->isFPOrFPVectorTy() ? UnaryOperator::CreateFNeg(Ops[0]) : nullptr;
  case Instruction::Freeze:
    return isData(Ops[0]->getType()) ? new FreezeInst(Ops[0]) : nullptr;
  case Instruction::ICmp:
  case Instruction::FCmp:
    return createCompare(Recipe.opcode == Instruction::FCmp, str(Recipe.operation), Ops[0], Ops[1]);
  case Instruction::Select:
    if (SelectInst::areInvalidOperands(Ops[0], Ops[1], Ops[2]) || !isData(Ops[1]->getType()))
      return nullptr;
    return SelectInst::Create(Ops[0], Ops[1], Ops[2]);
  case Instruction::PHI:
    return isData(T) ? PHINode::Create(T, 2) : nullptr;
  case Instruction::Alloca:
  case Instruction::Load:
  case Instruction::Store:
  case Instruction::AtomicCmpXchg:
  case Instruction::AtomicRMW:
    return createMemory(M.getDataLayout(), Recipe, Ops);
  case Instruction::Fence:
    return new FenceInst(M.getContext(), AtomicOrdering(Recipe.ordering));
  case Instruction::GetElementPtr:
    return createAddress(T, Ops[0], Ops.drop_front());
  case Instruction::ExtractElement:
    if (!ExtractElementInst::isValidOperands(Ops[0], Ops[1]))
      return nullptr;
    return ExtractElementInst::Create(Ops[0], Ops[1]);
  case Instruction::InsertElement:
    if (!InsertElementInst::isValidOperands(Ops[0], Ops[1], Ops[2]))
      return nullptr;
    return InsertElementInst::Create(Ops[0], Ops[1], Ops[2]);
  case Instruction::ShuffleVector:
    if (Mask.empty() || *std::min_element(Mask.begin(), Mask.end()) < -1 ||
        !ShuffleVectorInst::isValidOperands(Ops[0], Ops[1], Mask))
      return nullptr;
    return new ShuffleVectorInst(Ops[0], Ops[1], Mask);
  case Instruction::ExtractValue:
    if (Path.empty() || !ExtractValueInst::getIndexedType(Ops[0]->getType(), Path))
      return nullptr;
    return ExtractValueInst::Create(Ops[0], Path);
  case Instruction::InsertValue:
    if (Path.empty() ||
        ExtractValueInst::getIndexedType(Ops[0]->getType(), Path) != Ops[1]->getType())
      return nullptr;
    return InsertValueInst::Create(Ops[0], Ops[1], Path);
  case Instruction::VAArg:
    return Ops[0]->getType()->isPointerTy() && T->isSized() ? new VAArgInst(Ops[0], T) : nullptr;
  case Instruction::Call: {
    auto *Signature = dyn_cast<FunctionType>(T);
    if (!Signature || !acceptsArguments(Signature, Ops[0], Ops.drop_front()))
      return nullptr;
    return withCalleeConvention(CallInst::Create(Signature, Ops[0], Ops.drop_front()));
  }
  case Instruction::Invoke: {
    auto *Signature = dyn_cast<FunctionType>(T);
    if (!Signature || !acceptsArguments(Signature, Ops[0], Ops.drop_front(3)))
      return nullptr;
    return withCalleeConvention(
        InvokeInst::Create(Signature, Ops[0], Block(1), Block(2), Ops.drop_front(3)));
  }
  case Instruction::LandingPad: {
    if (!T->isSized())
      return nullptr;
    LandingPadInst *Pad = LandingPadInst::Create(T, Ops.size());
    for (Value *Clause : Ops)
      Pad->addClause(cast<Constant>(Clause));
    Pad->setCleanup(Mask[0]);
    return Pad;
  }
  case Instruction::Resume:
    return isData(Ops[0]->getType()) ? ResumeInst::Create(Ops[0]) : nullptr;
  case Instruction::Ret:
    if (T != (Ops.empty() ? Type::getVoidTy(M.getContext()) : Ops[0]->getType()))
      return nullptr;
    return ReturnInst::Create(M.getContext(), Ops.empty() ? nullptr : Ops[0]);
  case Instruction::Br:
    if (Ops.size() == 1)
      return BranchInst::Create(Block(0));
    return Ops[0]->getType()->isIntegerTy(1) ? BranchInst::Create(Block(1), Block(2), Ops[0])
                                             : nullptr;
  case Instruction::Switch: {
    for (size_t I = 0; I < Ops.size(); I += 2)
      if (!Ops[I]->getType()->isIntegerTy() || Ops[I]->getType() != Ops[0]->getType() ||
          (I && !isa<ConstantInt>(Ops[I])))
        return nullptr;
    SwitchInst *Switch = SwitchInst::Create(Ops[0], Block(1), Ops.size() / 2);
    for (size_t I = 2; I < Ops.size(); I += 2)
      Switch->addCase(cast<ConstantInt>(Ops[I]), Block(I + 1));
    return Switch;
  }
  case Instruction::Unreachable:
    return new UnreachableInst(M.getContext());
  default:
    return nullptr;
  }
}

} // namespace

LLVMValueRef pw_inst_create(LLVMModuleRef M, const PwRecipe *Recipe) {
  return wrap(create(*unwrap(M), *Recipe));
}

void pw_inst_insert(const PwKept *Kept, LLVMValueRef Ref, LLVMBasicBlockRef Into,
                    LLVMValueRef Before, LLVMMetadataRef Location) {
  auto *I = unwrap<Instruction>(Ref);
  BasicBlock *Block = unwrap(Into);
  auto Place = Before ? unwrap<Instruction>(Before)->getIterator() : Block->end();
  // Only these iterators say that the place is ahead of the debug records, where a phi must be.
  if (isa<PHINode>(I) || I->isEHPad()) {
    if (Place == Block->begin())
      Place = Block->begin();
    else if (Place == Block->getFirstInsertionPt())
      Place = Block->getFirstInsertionPt();
  }
  I->insertInto(Block, Place);
  I->setDebugLoc(cast_or_null<DILocation>(unwrap(Location)));
  Updaters(Kept, *Block->getParent()).added(I);
}

void pw_inst_move(const PwKept *Kept, LLVMValueRef Ref, LLVMValueRef Before) {
  auto *I = unwrap<Instruction>(Ref), *Next = unwrap<Instruction>(Before);
  Updaters Update(Kept, *I->getFunction());
  Update.removing(I);
  I->moveBefore(*Next->getParent(), Next->getIterator());
  Update.added(I);
}

void pw_unlink(const PwKept *Kept, LLVMValueRef Ref) {
  if (auto *Block = dyn_cast<BasicBlock>(unwrap(Ref))) {
    PW_DROP_TRAILING_RECORDS(Block)
    return Block->removeFromParent();
  }
  auto *I = unwrap<Instruction>(Ref);
  Updaters(Kept, *I->getFunction()).removing(I);
  if (I->isUsedByMetadata()) {
    // Where several go together, an operand may have gone first.
    if (none_of(I->operands(), [](Value *Operand) { return pw_value_is_erased(wrap(Operand)); }))
      salvageDebugInfo(*I);
    pw_replace_uses(Ref, wrap(PoisonValue::get(I->getType())));
  }
  // The verifier would find the unlinked instruction through its assignment ID.
  I->setMetadata(LLVMContext::MD_DIAssignID, nullptr);
  I->removeFromParent();
  I->dropAllReferences();
}

void pw_free_unlinked(LLVMValueRef V) {
  if (auto *Block = dyn_cast<BasicBlock>(unwrap(V)))
    delete Block;
  else
    unwrap(V)->deleteValue();
}

void pw_inst_changed(const PwKept *Kept, LLVMValueRef Ref) {
  auto *I = unwrap<Instruction>(Ref);
  Updaters Update(Kept, *I->getFunction());
  Update.removing(I);
  Update.added(I);
}

// LLVM's helpers drop the kinds that they do not know, and facts are among those.
static void sparingForeignMetadata(Instruction *I, function_ref<void()> Change) {
  SmallVector<std::pair<unsigned, MDNode *>, 4> Before;
  I->getAllMetadataOtherThanDebugLoc(Before);
  Change();
  for (auto [Kind, Node] : Before)
    if (!pw_metadata_kind_is_llvms(Kind))
      I->setMetadata(Kind, Node);
}

void pw_inst_hoisted(LLVMValueRef Ref) {
  auto *I = unwrap<Instruction>(Ref);
  sparingForeignMetadata(I, [&] { I->dropUBImplyingAttrsAndMetadata(); });
  I->updateLocationAfterHoist();
}

void pw_inst_combine(LLVMValueRef Ref, LLVMValueRef TwinRef) {
  auto *I = unwrap<Instruction>(Ref), *Twin = unwrap<Instruction>(TwinRef);
  sparingForeignMetadata(I, [&] { combineMetadataForCSE(I, Twin, /*DoesKMove=*/true); });
  I->andIRFlags(Twin);
  if (!isa<DbgInfoIntrinsic>(I))
    I->applyMergedLocation(I->getDebugLoc(), Twin->getDebugLoc());
}

bool pw_inst_set_flag(LLVMValueRef Ref, PwFlag Flag, bool On) {
  auto *I = unwrap<Instruction>(Ref);
  if (Flag == PW_FLAG_NSW && isa<OverflowingBinaryOperator>(I))
    I->setHasNoSignedWrap(On);
  else if (Flag == PW_FLAG_NUW && isa<OverflowingBinaryOperator>(I))
    I->setHasNoUnsignedWrap(On);
  else if (Flag == PW_FLAG_EXACT && isa<PossiblyExactOperator>(I))
    I->setIsExact(On);
  else if (Flag == PW_FLAG_INBOUNDS && isa<GetElementPtrInst>(I))
    cast<GetElementPtrInst>(I)->setIsInBounds(On);
  else if (Flag == PW_FLAG_FAST && isa<FPMathOperator>(I))
    I->setFast(On);
  else if (Flag == PW_FLAG_VOLATILE &&
           isa<LoadInst, StoreInst, AtomicRMWInst, AtomicCmpXchgInst>(I))
    LLVMSetVolatile(Ref, On);
  else if (Flag == PW_FLAG_TAIL && isa<CallInst>(I))
    cast<CallInst>(I)->setTailCall(On);
  else
    return false;
  return true;
}

void pw_replace_uses(LLVMValueRef OldRef, LLVMValueRef NewRef) {
  Value *Old = unwrap(OldRef), *New = unwrap(NewRef);
  // replaceAllUsesWith may free the metadata operands of debug intrinsics, which Rust may hold.
  auto Redirect = [&](auto *Debug) { Debug->replaceVariableLocationOp(Old, New); };
  PW_FOR_EACH_DEBUG_USER(Old, Redirect);
  Old->replaceNonMetadataUsesWith(New);
}

void pw_phi_remove_incoming(LLVMValueRef Phi, uint32_t Index) {
  unwrap<PHINode>(Phi)->removeIncomingValue(Index, /*DeletePHIIfEmpty=*/false);
}

void pw_phi_set_incoming_block(LLVMValueRef Phi, uint32_t Index, LLVMBasicBlockRef Block) {
  unwrap<PHINode>(Phi)->setIncomingBlock(Index, unwrap(Block));
}

bool pw_metadata_kind_is_llvms(uint32_t Kind) {
#define LLVM_FIXED_MD_KIND(Enumerator, Name, Number) Kind == Number ||
  return
#include "llvm/IR/FixedMetadataKinds.def"
      false;
#undef LLVM_FIXED_MD_KIND
}

LLVMMetadataRef pw_function_line_zero(LLVMValueRef F) {
  DISubprogram *Scope = unwrap<Function>(F)->getSubprogram();
  return Scope ? wrap(DILocation::get(Scope->getContext(), 0, 0, Scope)) : nullptr;
}

LLVMBasicBlockRef pw_split_block(const PwKept *Kept, LLVMValueRef Before) {
  auto *I = unwrap<Instruction>(Before);
  Updaters Update(Kept, *I->getFunction());
  return wrap(SplitBlock(I->getParent(), I, Update.Dominators, Update.Loops, Update.memory()));
}

// SplitEdge would at times split the top off `To`, and its update of MemorySSA then crashes.
LLVMBasicBlockRef pw_split_edge(const PwKept *Kept, LLVMBasicBlockRef FromRef,
                                LLVMBasicBlockRef ToRef) {
  BasicBlock *From = unwrap(FromRef), *To = unwrap(ToRef);
  Instruction *End = From->getTerminator();
  if (isa<BranchInst>(End) && End->getNumSuccessors() == 1)
    return pw_split_block(Kept, wrap(End));
  Updaters Update(Kept, *From->getParent());
  MDNode *LoopID = End->getMetadata(LLVMContext::MD_loop);
  bool GoesBack = LoopID && (Update.Dominators ? Update.Dominators->dominates(To, From)
                                               : DominatorTree(Update.F).dominates(To, From));
  CriticalEdgeSplittingOptions Options(Update.Dominators, Update.Loops, Update.memory());
  BasicBlock *New =
      SplitKnownCriticalEdge(End, GetSuccessorNumber(From, To), Options.setPreserveLCSSA());
  // A loop's properties and facts are on its latches.
  if (New && LoopID) {
    New->getTerminator()->setMetadata(LLVMContext::MD_loop, GoesBack ? LoopID : nullptr);
    if (GoesBack && !is_contained(successors(From), To))
      End->setMetadata(LLVMContext::MD_loop, nullptr);
  }
  return wrap(New);
}

void pw_block_append(LLVMBasicBlockRef Into, LLVMBasicBlockRef Block) {
  unwrap(Block)->replaceSuccessorsPhiUsesWith(unwrap(Into));
  unwrap(Into)->splice(unwrap(Into)->end(), unwrap(Block));
}

void pw_split_if(const PwKept *Kept, LLVMValueRef Condition, LLVMValueRef Before,
                 LLVMValueRef *ThenEnd, LLVMValueRef *ElseEnd) {
  auto *I = unwrap<Instruction>(Before);
  BasicBlock *Head = I->getParent(), *Then = nullptr, *Else = nullptr;
  Updaters Update(Kept, *I->getFunction());
  DomTreeUpdater Dominators(Update.Dominators, DomTreeUpdater::UpdateStrategy::Eager);
  SplitBlockAndInsertIfThenElse(unwrap(Condition), I, &Then, ElseEnd ? &Else : nullptr, false,
                                false, nullptr, &Dominators, Update.Loops);
  // The new arms touch no memory yet, so MemorySSA needs no new phi.
  if (Update.Memory)
    Update.Memory->moveAllAfterSpliceBlocks(Head, I->getParent(), I);
  *ThenEnd = wrap(Then->getTerminator());
  if (ElseEnd)
    *ElseEnd = wrap(Else->getTerminator());
}

void pw_memory_ssa_forget_clobbers(const PwKept *Kept, LLVMValueRef Ref) {
  Function &F = *unwrap<Function>(Ref);
  Updaters Update(Kept, F);
  if (!Update.Memory)
    return;
  MemorySSA &SSA = *Update.Memory->getMemorySSA();
  DenseMap<DomTreeNode *, MemoryAccess *> LastDef{{nullptr, SSA.getLiveOnEntryDef()}};
  for (DomTreeNode *Node : depth_first(Update.Dominators->getRootNode())) {
    MemoryAccess *Nearest = LastDef[Node->getIDom()];
    if (auto *Accesses = SSA.getBlockAccesses(Node->getBlock()))
      for (const MemoryAccess &Each : *Accesses) {
        auto *Access = const_cast<MemoryAccess *>(&Each);
        SSA.getWalker()->invalidateInfo(Access);
        // A use caches its clobber as its defining access, and the updater can leave a def
        // pointing past a phi that it has added.
        if (auto *UseOrDef = dyn_cast<MemoryUseOrDef>(Access))
          UseOrDef->setOperand(0, Nearest);
        if (!isa<MemoryUse>(Access))
          Nearest = Access;
      }
    LastDef[Node] = Nearest;
  }
  // In irreducible control flow, the updater can leave out a phi that a new def needs, and would
  // hide the def. Others hold the result's address, so it is rebuilt in place.
  DominatorTree &Tree = *Update.Dominators;
  auto LacksPhi = [&](BasicBlock &Block) {
    DomTreeNode *Node = Tree.getNode(&Block);
    MemoryPhi *Phi = SSA.getMemoryAccess(&Block);
    auto Differs = [&](BasicBlock *From, MemoryAccess *State) {
      return Tree.getNode(From) && LastDef.lookup(Tree.getNode(From)) != State;
    };
    if (Phi)
      return any_of(Phi->incoming_values(), [&](Use &Edge) {
        return Differs(Phi->getIncomingBlock(Edge), cast<MemoryAccess>(Edge));
      });
    return Node && any_of(predecessors(&Block), [&](BasicBlock *From) {
             return Differs(From, LastDef.lookup(Node->getIDom()));
           });
  };
  if (any_of(F, LacksPhi)) {
    SSA.~MemorySSA();
    new (&SSA) MemorySSA(F, &Update.AM.getResult<AAManager>(F), &Tree);
  }
}

void pw_loop_pass_forget_scev(const PwManagers *Managers) {
  loopResults(Managers).SE.forgetAllLoops();
}

void pw_loop_pass_restore_lcssa(const PwManagers *Managers) {
  LoopStandardAnalysisResults &Results = loopResults(Managers);
  for (Loop *L : Results.LI)
    formLCSSARecursively(*L, Results.DT, &Results.LI, &Results.SE);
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
      Intrinsic::matchIntrinsicVarArg(false, Rest))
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

void pw_symbol_using_functions(LLVMValueRef Symbol, PwListSink Out) {
  SmallSetVector<Value *, 16> Seen;
  Seen.insert(unwrap(Symbol));
  for (size_t Next = 0; Next < Seen.size(); ++Next)
    for (User *U : Seen[Next]->users())
      if (auto *I = dyn_cast<Instruction>(U))
        push(Out, I->getFunction());
      else if (!isa<GlobalObject>(U))
        Seen.insert(U);
}

bool pw_verify(LLVMModuleRef M, LLVMValueRef F, PwTextSink Problems) {
  SinkStream OS(Problems);
  // With a stream, the verifier sets up a printer; most IR is valid and needs none.
  if (F)
    return !verifyFunction(*unwrap<Function>(F)) || !verifyFunction(*unwrap<Function>(F), &OS);
  return !verifyModule(*unwrap(M), &OS);
}
