// LLVM's types behind PwManagers and PwPreserved.
#ifndef PASSWRIGHT_MANAGERS_H
#define PASSWRIGHT_MANAGERS_H

#include "support.h"
#include "llvm/Analysis/LoopAnalysisManager.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PassManager.h"

namespace pw {

inline llvm::ModuleAnalysisManager &moduleManager(const PwManagers *M) {
  return *static_cast<llvm::ModuleAnalysisManager *>(M->module);
}
inline llvm::FunctionAnalysisManager &functionManager(const PwManagers *M) {
  return *static_cast<llvm::FunctionAnalysisManager *>(M->function);
}
inline llvm::LoopAnalysisManager &loopManager(const PwManagers *M) {
  return *static_cast<llvm::LoopAnalysisManager *>(M->loop);
}
inline llvm::LoopStandardAnalysisResults &loopResults(const PwManagers *M) {
  return *static_cast<llvm::LoopStandardAnalysisResults *>(M->loop_results);
}
inline llvm::PreservedAnalyses &preserved(const PwPreserved *P) {
  return *reinterpret_cast<llvm::PreservedAnalyses *>(const_cast<PwPreserved *>(P));
}
inline PwPreserved *wrapPreserved(const llvm::PreservedAnalyses &P) {
  return reinterpret_cast<PwPreserved *>(const_cast<llvm::PreservedAnalyses *>(&P));
}
inline const PwKey *wrapKey(llvm::AnalysisKey *Key) { return reinterpret_cast<PwKey *>(Key); }

} // namespace pw

#endif
