// LLVM's types behind PwHost and PwPassManager.
#ifndef PASSWRIGHT_HOST_H
#define PASSWRIGHT_HOST_H

#include "compat.h"
#include "managers.h"
#include "llvm/Passes/PassBuilder.h"

struct PwHost : std::enable_shared_from_this<PwHost> {
  llvm::PassBuilder *Builder;
  PwHostCallbacks Rust;
  PwManagers Managers{};
  ~PwHost() { Rust.drop(Rust.state); }
};

namespace pw {

struct SccUpdater {
  llvm::CGSCCAnalysisManager &AM;
  llvm::LazyCallGraph &Graph;
  llvm::CGSCCUpdateResult &Result;
};

inline PwPassManager wrapManager(llvm::ModulePassManager &PM) { return {PW_UNIT_MODULE, &PM}; }
inline PwPassManager wrapManager(llvm::CGSCCPassManager &PM) { return {PW_UNIT_CGSCC, &PM}; }
inline PwPassManager wrapManager(llvm::FunctionPassManager &PM) { return {PW_UNIT_FUNCTION, &PM}; }
inline PwPassManager wrapManager(llvm::LoopPassManager &PM) { return {PW_UNIT_LOOP, &PM}; }

template <typename Visitor> auto withManager(PwPassManager PM, Visitor Visit) {
  switch (PM.unit) {
  case PW_UNIT_MODULE:
    return Visit(static_cast<llvm::ModulePassManager *>(PM.manager));
  case PW_UNIT_CGSCC:
    return Visit(static_cast<llvm::CGSCCPassManager *>(PM.manager));
  case PW_UNIT_FUNCTION:
    return Visit(static_cast<llvm::FunctionPassManager *>(PM.manager));
  default:
    return Visit(static_cast<llvm::LoopPassManager *>(PM.manager));
  }
}

} // namespace pw

#endif
