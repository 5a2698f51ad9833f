// The pass `calls`, which times the C++ twins that table.rs names.
#include "compat.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/ValueSymbolTable.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/CodeExtractor.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"
#include PW_PASS_PLUGIN_HEADER
#include <ctime>

using namespace llvm;

namespace {

// As in site.rs.
struct Site {
  Module &M;
  std::string Number, Name = "new" + Number;
  Function *F = M.getFunction("f");

  template <typename T> T *find(const std::string &Stem) {
    Value *Local = F->getValueSymbolTable()->lookup(Stem + Number);
    return cast_or_null<T>(Local ? Local : M.getNamedValue(Stem + Number));
  }

  Value *P = F->getArg(0), *N = F->getArg(1);
  Type *Int = N->getType();
  Instruction *Line = find<Instruction>("line"), *Gep = find<Instruction>("gep"),
              *Load = find<Instruction>("load"), *Dead = find<Instruction>("dead"),
              *Add = find<Instruction>("add"), *Many = find<Instruction>("many");
  CmpInst *Cmp = find<CmpInst>("cmp");
  CallBase *Call = find<CallBase>("call"), *Invoke = find<CallBase>("invoke");
  AllocaInst *Slot = find<AllocaInst>("slot");
  BasicBlock *Case = find<BasicBlock>("case"), *Head = find<BasicBlock>("head"),
             *Then = find<BasicBlock>("then"), *More = find<BasicBlock>("more"),
             *Latch = find<BasicBlock>("latch"), *Join = Case->getSingleSuccessor();
  Function *Leaf = find<Function>("leaf"), *Spare = find<Function>("spare"),
           *Hook = M.getFunction("hook");
  GlobalVariable *Global = find<GlobalVariable>("global"), *Shared = M.getNamedGlobal("shared");
};

double now() {
  timespec Now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &Now);
  return Now.tv_sec * 1e9 + Now.tv_nsec;
}

template <typename T> void keep(const T &Result) { asm volatile("" : : "r"(&Result) : "memory"); }

void timeTwin(Module &Input, StringRef Name, unsigned Rounds, void (*Twin)(Site &)) {
  std::unique_ptr<Module> M = CloneModule(Input);
  std::vector<Site> Sites;
  while (M->getFunction("leaf" + std::to_string(Sites.size())))
    Sites.push_back({*M, std::to_string(Sites.size())});
  double Start = now();
  for (unsigned Round = 0; Round < Rounds; ++Round)
    for (Site &Each : Sites)
      Twin(Each);
  outs() << Name << '\t' << (now() - Start) / (Rounds * Sites.size()) << '\n';
}

#define READ(NAME, ...) timeTwin(M, NAME, 32, [](Site &S) { keep(__VA_ARGS__); })
#define EDIT(NAME, ...) timeTwin(M, NAME, 1, [](Site &S) { __VA_ARGS__; })
#define BUILD(NAME, PLACE, ...) EDIT(NAME, IRBuilder<>(PLACE).__VA_ARGS__)

template <typename Printed> std::string text(Printed *Value) {
  std::string Text;
  raw_string_ostream(Text) << *Value;
  return Text;
}

struct Calls : PassInfoMixin<Calls> {
  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) {
    READ("effects", S.Call->mayReadFromMemory() + S.Call->mayWriteToMemory() +
                        S.Call->mayHaveSideEffects() + S.Call->mayThrow());
    READ("may-throw", S.Invoke->mayThrow());
    READ("comes-before", S.Many->comesBefore(S.Line));
    READ("name", S.Load->getName());
    READ("predicate", S.Cmp->getPredicate());
    READ("users", to_vector(S.Load->users()));
    READ("object", getUnderlyingObject(S.Gep));
    READ("metadata", S.Load->getMetadata("range"));
    READ("arguments", S.Call->args());
    READ("has-attribute", S.Hook->hasFnAttribute(Attribute::NoUnwind));
    READ("successors", to_vector(successors(S.Head)));
    READ("predecessors", to_vector(predecessors(S.Head)));
    READ("insts", S.Head->size());
    EDIT("first-ordinary", keep(S.Line->getParent()->getFirstInsertionPt()));
    READ("value-from", cast<PHINode>(S.Join->front()).getIncomingValueForBlock(S.Case));
    READ("promotable", isAllocaPromotable(S.Slot));
    READ("function", S.M.getFunction("hook"));
    READ("const-int", ConstantInt::get(S.Int, 7));
    READ("as-int", cast<ConstantInt>(S.Add->getOperand(1))->getSExtValue());
    EDIT("print-global", text(S.Global));
    EDIT("print-function", text(S.Leaf));
    READ("declare-again", S.M.getOrInsertFunction("hook", S.Hook->getFunctionType()));
    EDIT("attribute-again", S.Hook->addFnAttr(Attribute::NoUnwind));
    BUILD("add", S.Dead, CreateAdd(S.Load, S.N));
    BUILD("icmp", S.Dead, CreateICmpSLE(S.Load, S.N));
    BUILD("load", S.Gep, CreateLoad(S.Int, S.P));
    BUILD("store", S.Head->getTerminator(), CreateStore(S.N, S.P));
    BUILD("gep", S.Dead, CreateGEP(S.Int, S.P, S.N));
    BUILD("call", S.Dead, CreateCall(S.Hook, S.N));
    BUILD("intrinsic", S.Dead, CreateUnaryIntrinsic(Intrinsic::ctpop, S.N));
    BUILD("clone", S.Dead, Insert(S.Load->clone()));
    BUILD("phi", S.Call, CreatePHI(S.Int, 1)->addIncoming(S.N, S.Head));
    BUILD("alloca", &S.F->front().front(), CreateAlloca(S.Int));
    BUILD("block", BasicBlock::Create(S.M.getContext(), "", S.F), CreateUnreachable());
    EDIT("erase", S.Dead->eraseFromParent());
    EDIT("replace", S.Load->replaceAllUsesWith(S.N), S.Load->eraseFromParent());
    EDIT("replace-uses", S.Load->replaceAllUsesWith(S.N));
    EDIT("set-operand", S.Dead->setOperand(0, S.N));
    EDIT("move", S.Dead->moveAfter(S.Cmp));
    EDIT("set-flag", S.Add->setHasNoSignedWrap());
    EDIT("set-name", S.Load->setName(S.Name));
    EDIT("call-attribute", S.Call->addFnAttr(Attribute::Cold));
    EDIT("split", SplitBlock(S.Head, S.Dead));
    EDIT("split-long", SplitBlock(S.Line->getParent(), S.Line));
    EDIT("split-edge", SplitEdge(S.Head, S.Latch));
    EDIT("split-to-join", SplitEdge(S.Case, S.Join));
    EDIT("split-case", SplitEdge(&S.F->front(), S.Case));
    EDIT("if-then", SplitBlockAndInsertIfThen(S.Cmp, S.Call->getNextNode(), false));
    EDIT("merge", MergeBlockIntoPredecessor(S.More));
    EDIT("demote", DemoteRegToStack(*S.Load));
    EDIT("declare", S.M.getOrInsertFunction(S.Name, S.Hook->getFunctionType()));
    EDIT("add-global", new GlobalVariable(S.M, S.Int, false, GlobalValue::InternalLinkage,
                                          S.Global->getInitializer(), S.Name));
    EDIT("set-linkage", S.Global->setLinkage(GlobalValue::InternalLinkage));
    EDIT("rename", S.Global->setName(S.Name));
    EDIT("clone-function", ValueToValueMapTy Map; CloneFunction(S.Leaf, Map)->setName(S.Name));
    EDIT("inline", InlineFunctionInfo Info; InlineFunction(*S.Call, Info));
    EDIT("extract", CodeExtractor(S.Then).extractCodeRegion(CodeExtractorAnalysisCache(*S.F)));
    EDIT("erase-function", S.Spare->eraseFromParent());
    EDIT("replace-global", S.Global->replaceAllUsesWith(S.Shared));
    EDIT("mark-used", appendToCompilerUsed(S.M, S.Global));
    EDIT("constructor", appendToGlobalCtors(S.M, S.Spare, 1));
    return PreservedAnalyses::all();
  }
};

} // namespace

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "twins", "1", [](PassBuilder &Builder) {
            Builder.registerPipelineParsingCallback(
                [](StringRef Name, ModulePassManager &Passes, auto) {
                  if (Name == "calls")
                    Passes.addPass(Calls());
                  return Name == "calls";
                });
          }};
}
