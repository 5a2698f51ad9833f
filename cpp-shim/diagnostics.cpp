// Remarks and errors, reported through the host.
#include "support.h"
#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/Support/Signals.h"
#include <atomic>
#include <mutex>
#include <unistd.h>

using namespace llvm;
using namespace pw;

enum PwRemark { PW_REMARK_PASSED, PW_REMARK_MISSED, PW_REMARK_ANALYSIS, PW_REMARK_WARNING };

PW_API bool pw_remarks_enabled(LLVMContextRef C, PwStr Pass) {
  return OptimizationRemarkEmitter::allowExtraAnalysis(*unwrap(C), str(Pass));
}

// `Location` may be null.
PW_API void pw_remark(PwRemark Kind, PwStr PassName, PwStr Name, LLVMValueRef FunctionRef,
                      LLVMMetadataRef Location, PwStr Text) {
  Function &F = *unwrap<Function>(FunctionRef);
  std::string Pass = str(PassName).str();
  DiagnosticLocation At(DebugLoc(cast_or_null<DILocation>(unwrap(Location))));
  auto Emit = [&](auto Remark) {
    Remark << str(Text);
    OptimizationRemarkEmitter(&F, nullptr).emit(Remark);
  };
  BasicBlock *Entry = &F.getEntryBlock();
  if (Kind == PW_REMARK_PASSED)
    Emit(OptimizationRemark(Pass.c_str(), str(Name), At, Entry));
  else if (Kind == PW_REMARK_MISSED)
    Emit(OptimizationRemarkMissed(Pass.c_str(), str(Name), At, Entry));
  else if (Kind == PW_REMARK_ANALYSIS)
    Emit(OptimizationRemarkAnalysis(Pass.c_str(), str(Name), At, Entry));
  else
    Emit(DiagnosticInfoOptimizationFailure(Pass.c_str(), str(Name), At, Entry));
}

// Reports an error as a diagnostic. Some hosts exit at once, and others when the pipeline ends.
PW_API void pw_error(LLVMContextRef C, PwStr Text) {
  // opt exits inside `diagnose`, and would leave its empty output file behind.
  static std::atomic<int> Diagnosing;
  static std::once_flag Registered;
  std::call_once(Registered, [] {
    std::atexit([] {
      if (Diagnosing)
        sys::RunInterruptHandlers();
    });
  });
  ++Diagnosing;
  // This is the one kind of error that opt, clang, lld and rustc all print plainly and fail on.
  unwrap(C)->diagnose(DiagnosticInfoInlineAsm(/*LocCookie=*/0, str(Text)));
  --Diagnosing;
}

// Prints the error, removes the host's unfinished output and ends the process.
PW_API void pw_fatal(PwStr Text) {
  // Only one message is printed, however many threads of a ThinLTO link fail.
  static std::mutex First;
  First.lock();
  fprintf(stderr, "error: %.*s\n", int(Text.size), Text.data);
  sys::RunInterruptHandlers();
  _exit(1);
}
