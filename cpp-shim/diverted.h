// Takes over the diagnostics of a context that is someone else's.
#ifndef PASSWRIGHT_DIVERTED_H
#define PASSWRIGHT_DIVERTED_H

#include "llvm/IR/DiagnosticHandler.h"
#include "llvm/IR/LLVMContext.h"

namespace pw {

class DivertedDiagnostics {
  llvm::LLVMContext &Context;
  std::unique_ptr<llvm::DiagnosticHandler> Original;

public:
  DivertedDiagnostics(llvm::LLVMContext &Context, std::unique_ptr<llvm::DiagnosticHandler> Handler)
      : Context(Context), Original(Context.getDiagnosticHandler()) {
    Context.setDiagnosticHandler(std::move(Handler));
  }
  // LLVM does not tell whether the handler respected filters. If it does, it misses only the
  // remarks that it has not asked for.
  ~DivertedDiagnostics() {
    Context.setDiagnosticHandler(std::move(Original), /*RespectFilters=*/true);
  }
};

} // namespace pw

#endif
