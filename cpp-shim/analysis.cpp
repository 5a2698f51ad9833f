// Fetching LLVM's analyses, and those of control flow. A `void *` is the analysis's Result.
#include "analysis_support.h"
#include "managers.h"
#include "llvm/ADT/SCCIterator.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/BlockFrequencyInfo.h"
#include "llvm/Analysis/BranchProbabilityInfo.h"
#include "llvm/Analysis/CallGraph.h"
#include "llvm/Analysis/DependenceAnalysis.h"
#include "llvm/Analysis/LazyValueInfo.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/MemorySSA.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/Analysis/RegionInfo.h"
#include "llvm/Analysis/RegionIterator.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/TargetTransformInfo.h"

using namespace llvm;
using namespace pw;

enum PwLlvmAnalysis {
  PW_ANALYSIS_DOMINATOR_TREE,
  PW_ANALYSIS_LOOP_INFO,
  PW_ANALYSIS_MEMORY_SSA,
  PW_ANALYSIS_ALIAS,
  PW_ANALYSIS_SCALAR_EVOLUTION,
  PW_ANALYSIS_POST_DOMINATOR_TREE,
  PW_ANALYSIS_REGION_INFO,
  PW_ANALYSIS_DEPENDENCE,
  PW_ANALYSIS_BLOCK_FREQUENCY,
  PW_ANALYSIS_BRANCH_PROBABILITY,
  PW_ANALYSIS_LAZY_VALUE,
  PW_ANALYSIS_ASSUMPTIONS,
  PW_ANALYSIS_TARGET_LIBRARY,
  PW_ANALYSIS_TARGET_TRANSFORM,
  PW_ANALYSIS_CALL_GRAPH
};

enum PwLoopBlocks { PW_LOOP_BLOCKS, PW_LOOP_LATCHES, PW_LOOP_EXITING, PW_LOOP_EXITS };

struct PwRegion;

struct PwRegionNode {
  LLVMBasicBlockRef entry, exit;
  PwRegion *parent;
};

namespace {

struct Known {
  AnalysisKey *Key;
  void *(*Fetch)(const PwManagers *, void *IR);
};

template <typename Analysis> Known onFunction() {
  return {Analysis::ID(), [](const PwManagers *Managers, void *IR) -> void * {
            return &functionManager(Managers).getResult<Analysis>(*static_cast<Function *>(IR));
          }};
}

template <typename Analysis> Known onModule() {
  return {Analysis::ID(), [](const PwManagers *Managers, void *IR) -> void * {
            return &moduleManager(Managers).getResult<Analysis>(*static_cast<Module *>(IR));
          }};
}

Known known(PwLlvmAnalysis Which) {
  switch (Which) {
  case PW_ANALYSIS_DOMINATOR_TREE:
    return onFunction<DominatorTreeAnalysis>();
  case PW_ANALYSIS_LOOP_INFO:
    return onFunction<LoopAnalysis>();
  case PW_ANALYSIS_MEMORY_SSA:
    return onFunction<MemorySSAAnalysis>();
  case PW_ANALYSIS_ALIAS:
    return onFunction<AAManager>();
  case PW_ANALYSIS_SCALAR_EVOLUTION:
    return onFunction<ScalarEvolutionAnalysis>();
  case PW_ANALYSIS_POST_DOMINATOR_TREE:
    return onFunction<PostDominatorTreeAnalysis>();
  case PW_ANALYSIS_REGION_INFO:
    return onFunction<RegionInfoAnalysis>();
  case PW_ANALYSIS_DEPENDENCE:
    return onFunction<DependenceAnalysis>();
  case PW_ANALYSIS_BLOCK_FREQUENCY:
    return onFunction<BlockFrequencyAnalysis>();
  case PW_ANALYSIS_BRANCH_PROBABILITY:
    return onFunction<BranchProbabilityAnalysis>();
  case PW_ANALYSIS_LAZY_VALUE:
    return onFunction<LazyValueAnalysis>();
  case PW_ANALYSIS_ASSUMPTIONS:
    return onFunction<AssumptionAnalysis>();
  case PW_ANALYSIS_TARGET_LIBRARY:
    return onFunction<TargetLibraryAnalysis>();
  case PW_ANALYSIS_TARGET_TRANSFORM:
    return onFunction<TargetIRAnalysis>();
  case PW_ANALYSIS_CALL_GRAPH:
    return onModule<CallGraphAnalysis>();
  }
  return {};
}

template <typename Visitor> auto withTree(void *Tree, bool Post, Visitor Visit) {
  return Post ? Visit(*static_cast<PostDominatorTree *>(Tree))
              : Visit(*static_cast<DominatorTree *>(Tree));
}

Loop &loop(PwLoop *L) { return *reinterpret_cast<Loop *>(L); }
Region &region(PwRegion *R) { return *reinterpret_cast<Region *>(R); }

} // namespace

PW_API const PwKey *pw_llvm_analysis_key(PwLlvmAnalysis Which) { return wrapKey(known(Which).Key); }

// The analysis's Result for a function or module, computed if need be.
PW_API void *pw_llvm_analysis(const PwManagers *Managers, PwLlvmAnalysis Which, void *IR) {
  return known(Which).Fetch(Managers, IR);
}

// `Post` says which of the two trees it is. The virtual root of a post-dominator tree is null.
PW_API bool pw_tree_has(void *Tree, bool Post, LLVMBasicBlockRef Block) {
  return withTree(Tree, Post, [&](auto &T) { return T.getNode(unwrap(Block)) != nullptr; });
}

PW_API bool pw_tree_dominates(void *Tree, bool Post, LLVMBasicBlockRef A, LLVMBasicBlockRef B) {
  return withTree(Tree, Post, [&](auto &T) { return T.dominates(unwrap(A), unwrap(B)); });
}

PW_API LLVMBasicBlockRef pw_tree_parent(void *Tree, bool Post, LLVMBasicBlockRef Block) {
  auto *Node = withTree(Tree, Post, [&](auto &T) { return T.getNode(unwrap(Block)); });
  return Node && Node->getIDom() ? wrap(Node->getIDom()->getBlock()) : nullptr;
}

PW_API void pw_tree_children(void *Tree, bool Post, LLVMBasicBlockRef Block, PwListSink Out) {
  auto Find = [&](auto &T) { return Block ? T.getNode(unwrap(Block)) : T.getRootNode(); };
  if (auto *Node = withTree(Tree, Post, Find))
    for (auto *Child : Node->children())
      push(Out, Child->getBlock());
}

PW_API LLVMBasicBlockRef pw_tree_common(void *Tree, bool Post, LLVMBasicBlockRef A,
                                        LLVMBasicBlockRef B) {
  return withTree(Tree, Post, [&](auto &T) {
    bool Known = T.getNode(unwrap(A)) && T.getNode(unwrap(B));
    return Known ? wrap(T.findNearestCommonDominator(unwrap(A), unwrap(B))) : nullptr;
  });
}

PW_API bool pw_dominates_inst(void *Tree, LLVMValueRef V, LLVMValueRef I) {
  return static_cast<DominatorTree *>(Tree)->dominates(unwrap(V), inst(I));
}

PW_API bool pw_dominates_use(void *Tree, LLVMValueRef I, uint32_t Index) {
  const Use &Operand = inst(I)->getOperandUse(Index);
  return static_cast<DominatorTree *>(Tree)->dominates(Operand.get(), Operand);
}

PW_API bool pw_post_dominates_inst(void *Tree, LLVMValueRef A, LLVMValueRef B) {
  return static_cast<PostDominatorTree *>(Tree)->dominates(inst(A), inst(B));
}

PW_API bool pw_edge_dominates(void *Tree, LLVMBasicBlockRef From, LLVMBasicBlockRef To,
                              LLVMBasicBlockRef Block) {
  BasicBlockEdge Edge(unwrap(From), unwrap(To));
  return count(successors(unwrap(From)), unwrap(To)) == 1 &&
         static_cast<DominatorTree *>(Tree)->dominates(Edge, unwrap(Block));
}

PW_API PwLoop *pw_loop_for(void *Info, LLVMBasicBlockRef Block) {
  return reinterpret_cast<PwLoop *>(static_cast<LoopInfo *>(Info)->getLoopFor(unwrap(Block)));
}

// Pushes the loops in preorder.
PW_API void pw_loops(void *Info, PwListSink Out) {
  pushAll(Out, static_cast<LoopInfo *>(Info)->getLoopsInPreorder());
}

PW_API void pw_loop_children(PwLoop *L, PwListSink Out) { pushAll(Out, loop(L).getSubLoops()); }
PW_API PwLoop *pw_loop_parent(PwLoop *L) {
  return reinterpret_cast<PwLoop *>(loop(L).getParentLoop());
}
PW_API void pw_loop_blocks(PwLoop *L, PwLoopBlocks Which, PwListSink Out) {
  SmallVector<BasicBlock *> Blocks;
  if (Which == PW_LOOP_LATCHES)
    loop(L).getLoopLatches(Blocks);
  else if (Which == PW_LOOP_EXITING)
    loop(L).getExitingBlocks(Blocks);
  else if (Which == PW_LOOP_EXITS)
    loop(L).getUniqueExitBlocks(Blocks);
  else
    append_range(Blocks, loop(L).blocks());
  pushAll(Out, Blocks);
}

PW_API LLVMBasicBlockRef pw_loop_preheader(PwLoop *L) { return wrap(loop(L).getLoopPreheader()); }
PW_API bool pw_loop_contains(PwLoop *L, LLVMBasicBlockRef B) { return loop(L).contains(unwrap(B)); }
PW_API bool pw_loop_is_simplified(PwLoop *L) { return loop(L).isLoopSimplifyForm(); }
PW_API bool pw_loop_is_rotated(PwLoop *L) { return loop(L).isRotatedForm(); }

// Returns the top-level region if `Block` is null.
PW_API PwRegion *pw_region_for(void *Info, LLVMBasicBlockRef Block) {
  auto &Regions = *static_cast<RegionInfo *>(Info);
  return reinterpret_cast<PwRegion *>(Block ? Regions.getRegionFor(unwrap(Block))
                                            : Regions.getTopLevelRegion());
}

PW_API PwRegionNode pw_region_node(PwRegion *R) {
  return {wrap(region(R).getEntry()), wrap(region(R).getExit()),
          reinterpret_cast<PwRegion *>(region(R).getParent())};
}

PW_API void pw_region_children(PwRegion *R, PwListSink Out) {
  for (auto &Child : region(R))
    push(Out, Child.get());
}

PW_API void pw_region_blocks(PwRegion *R, PwListSink Out) { pushAll(Out, region(R).blocks()); }
PW_API bool pw_region_contains(PwRegion *R, LLVMBasicBlockRef B) {
  return region(R).contains(unwrap(B));
}
PW_API bool pw_region_is_simple(PwRegion *R) { return region(R).isSimple(); }

PW_API uint64_t pw_block_frequency(void *Info, LLVMBasicBlockRef Block) {
  return static_cast<BlockFrequencyInfo *>(Info)->getBlockFreq(unwrap(Block)).getFrequency();
}

PW_API bool pw_block_profile_count(void *Info, LLVMBasicBlockRef Block, uint64_t *Count) {
  auto Known = static_cast<BlockFrequencyInfo *>(Info)->getBlockProfileCount(unwrap(Block));
  *Count = Known.value_or(0);
  return Known.has_value();
}

// The result is a fraction of 2^31.
PW_API uint32_t pw_edge_probability(void *Info, LLVMBasicBlockRef From, LLVMBasicBlockRef To) {
  auto &Probabilities = *static_cast<BranchProbabilityInfo *>(Info);
  return Probabilities.getEdgeProbability(unwrap(From), unwrap(To)).getNumerator();
}

PW_API bool pw_edge_is_hot(void *Info, LLVMBasicBlockRef From, LLVMBasicBlockRef To) {
  return static_cast<BranchProbabilityInfo *>(Info)->isEdgeHot(unwrap(From), unwrap(To));
}

// Null stands for code outside the module, both as `Caller` and in the list.
PW_API void pw_call_graph_callees(void *Graph, LLVMValueRef Caller, PwListSink Out) {
  auto &Calls = *static_cast<CallGraph *>(Graph);
  // The graph leaves some intrinsics out, and operator[] would not notice.
  for (auto &Call : *(Caller ? Calls.getOrInsertFunction(unwrap<Function>(Caller))
                             : Calls.getExternalCallingNode()))
    push(Out, Call.second->getFunction());
}

// In post order, pushes each SCC's functions, then null, then whether it has a cycle.
PW_API void pw_call_graph_components(void *Graph, PwListSink Out) {
  auto &Calls = *static_cast<CallGraph *>(Graph);
  // The graph's own root does not reach internal functions that nothing calls.
  CallGraphNode Root(&Calls, nullptr);
  for (Function &F : Calls.getModule())
    Root.addCalledFunction(nullptr, Calls.getOrInsertFunction(&F));
  for (auto Component = scc_begin(&Root); !Component.isAtEnd(); ++Component) {
    if (!Component->front()->getFunction())
      continue;
    for (CallGraphNode *Node : *Component)
      push(Out, Node->getFunction());
    push(Out, nullptr);
    pushNumber(Out, Component.hasCycle());
  }
  Root.removeAllCalledFunctions();
}
