// Cloning, extracting and inlining blocks.
#include "stand_ins.h"
#include "llvm/Analysis/InlineCost.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/CodeExtractor.h"

using namespace llvm;
using namespace pw;

PW_API void pw_blocks_clone(PwValues List, PwListSink Out) {
  ArrayRef<BasicBlock *> Blocks = values<BasicBlock>(List);
  ValueToValueMapTy Map;
  SmallVector<BasicBlock *, 8> Copies;
  for (BasicBlock *Block : Blocks) {
    Copies.push_back(CloneBasicBlock(Block, Map, ".copy", Block->getParent()));
    Map[Block] = Copies.back();
    push(Out, Copies.back());
  }
  remapInstructionsInBlocks(Copies, Map);
  SmallVector<MDNode *, 4> Scopes;
  identifyNoAliasScopesToClone(Blocks, Scopes);
  cloneAndAdaptNoAliasScopes(Scopes, Copies, Blocks[0]->getContext(), "copy");
}

PW_API LLVMBasicBlockRef pw_split_predecessors(LLVMBasicBlockRef Block, PwValues Predecessors) {
  return wrap(SplitBlockPredecessors(unwrap(Block), values<BasicBlock>(Predecessors), ".before"));
}

PW_API bool pw_blocks_are_extractable(PwValues Blocks) {
  return CodeExtractor(values<BasicBlock>(Blocks)).isEligible();
}

PW_API LLVMValueRef pw_blocks_extract(const PwKept *Kept, PwValues List, PwListSink Unlinked) {
  ArrayRef<BasicBlock *> Blocks = values<BasicBlock>(List);
  Function &F = *Blocks[0]->getParent();
  StandIns Copies(Kept, F, Unlinked);
  Copies.ofEach<DbgInfoIntrinsic, LifetimeIntrinsic, AssumeInst>();
  Function *New = CodeExtractor(Blocks).extractCodeRegion(CodeExtractorAnalysisCache(F));
  // LLVM leaves assignment markers that name addresses and stores in the other function.
  at::deleteAll(New);
  return wrap(New);
}

static PwStr obstacle(InlineResult Result) {
  return Result.isSuccess() ? PwStr{} : str(Result.getFailureReason());
}

// Returns why the direct call cannot be inlined, or an empty string.
PW_API PwStr pw_call_inline_obstacle(const PwKept *Kept, LLVMValueRef Ref) {
  auto *Call = unwrap<CallBase>(Ref);
  Function &Caller = *Call->getCaller(), &Callee = *Call->getCalledFunction();
  auto &Target = functionManager(Kept->managers).getResult<TargetIRAnalysis>(Caller);
  if (Callee.isInterposable())
    return str("the linker may choose another definition");
  if (!Target.areInlineCompatible(&Caller, &Callee) ||
      !AttributeFuncs::areInlineCompatible(Caller, Callee))
    return str("conflicting attributes");
  return obstacle(isInlineViable(Callee));
}

namespace {

// A call that becomes an invoke keeps its attributes but not its metadata. So while a body is
// inlined, each of its calls has an attribute that leads back to it.
class NumberedCalls {
  static constexpr StringLiteral Key = "passwright-call";
  SmallVector<CallInst *, 8> Calls;

  static void unmark(CallBase *Call) {
    Call->setAttributes(Call->getAttributes().removeFnAttribute(Call->getContext(), Key));
  }

public:
  explicit NumberedCalls(Function &Callee) {
    for (Instruction &I : instructions(Callee))
      if (auto *Call = dyn_cast<CallInst>(&I);
          Call && !Call->doesNotThrow() && Call->hasMetadataOtherThanDebugLoc()) {
        Call->addFnAttr(Attribute::get(I.getContext(), Key, std::to_string(Calls.size())));
        Calls.push_back(Call);
      }
  }

  ~NumberedCalls() { for_each(Calls, unmark); }

  void restore(CallBase *Copy) {
    size_t Number;
    if (Copy->getAttributes().getFnAttr(Key).getValueAsString().getAsInteger(10, Number) ||
        Number >= Calls.size())
      return;
    unmark(Copy);
    SmallVector<std::pair<unsigned, MDNode *>, 4> Attachments;
    Calls[Number]->getAllMetadataOtherThanDebugLoc(Attachments);
    for (auto [Kind, Node] : Attachments)
      if (!isLlvmKind(Kind))
        Copy->setMetadata(Kind, Node);
  }
};

} // namespace

// Returns the same. `Result` is set to the value that has replaced the call, if any.
PW_API PwStr pw_call_inline(const PwKept *Kept, LLVMValueRef Ref, LLVMValueRef *Result,
                            PwListSink Body, PwListSink Unlinked) {
  auto *Call = unwrap<CallBase>(Ref);
  WeakTrackingVH Heir(Call);
  NumberedCalls Numbers(*Call->getCalledFunction());
  BasicBlock *Block = Call->getParent(), *NextBlock = Block->getNextNode();
  Instruction *Previous = Call->getPrevNode(), *Next = Call->getNextNode();
  {
    StandIns Copies(Kept, *Call->getCaller(), Unlinked);
    if (auto *Invoke = dyn_cast<InvokeInst>(Call))
      for (PHINode &Phi : make_early_inc_range(Invoke->getUnwindDest()->phis()))
        Copies.of(&Phi);
    InlineFunctionInfo Info;
    InlineResult Outcome = InlineFunction(*Copies.of(Call), Info, /*MergeAttributes=*/true);
    if (!Outcome.isSuccess())
      return obstacle(Outcome);
  }
  *Result = wrap(static_cast<Value *>(Heir));
  // The body is laid out where the call was.
  for (Block = Previous ? Previous->getParent() : Block; Block != NextBlock;
       Block = Block->getNextNode()) {
    Instruction *I = Previous ? std::exchange(Previous, nullptr)->getNextNode() : &Block->front();
    for (; I; I = I->getNextNode()) {
      if (I == Next)
        return {};
      if (auto *Copy = dyn_cast<CallBase>(I))
        Numbers.restore(Copy);
      push(Body, I);
    }
  }
  return {};
}
