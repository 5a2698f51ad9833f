// The types that several parts of the shim share with Rust.
#ifndef PASSWRIGHT_SHIM_H
#define PASSWRIGHT_SHIM_H

#include "llvm-c/Types.h"
#include <cstddef>
#include <cstdint>

// Marks what Rust uses. Its signature is plain C, and the same for every LLVM version.
// `./x bindings` writes src/ffi/shim.rs from these definitions and from the types named Pw….
// A type that is first declared without its fields is opaque to Rust.
#define PW_API extern "C"

// Borrowed bytes, not terminated and not always UTF-8.
struct PwStr {
  const char *data;
  size_t size;
};

// Receives text in pieces.
struct PwTextSink {
  void *state;
  void (*write)(void *state, PwStr piece);
};

// Receives a list of pointers, one at a time.
struct PwListSink {
  void *state;
  void (*push)(void *state, void *item);
};

// The flags of an instruction, as bits.
enum PwFlag {
  PW_FLAG_NSW = 1,
  PW_FLAG_NUW = 2,
  PW_FLAG_EXACT = 4,
  PW_FLAG_INBOUNDS = 8,
  PW_FLAG_FAST = 16,
  PW_FLAG_VOLATILE = 32,
  PW_FLAG_TAIL = 64,
  PW_FLAG_WEAK = 128
};

enum PwUnit { PW_UNIT_MODULE, PW_UNIT_CGSCC, PW_UNIT_FUNCTION, PW_UNIT_LOOP };

struct PwLoop; // llvm::Loop

struct PwPreserved; // llvm::PreservedAnalyses

struct PwKey; // llvm::AnalysisKey

struct PwManagers {
  void *module, *function, *loop;
  // This is the LoopStandardAnalysisResults in loop passes and loop analyses, and null elsewhere.
  void *loop_results;
};

enum PwAnswer { PW_ANSWER_NO, PW_ANSWER_YES, PW_ANSWER_UNKNOWN };

struct PwBits {
  uint64_t low, high;
};

// An llvm::ConstantRange. `bits` is 0 if it is wider than PwBits.
struct PwRange {
  PwBits lower, upper;
  uint32_t bits;
};

// The cached analyses that an edit updates in place.
struct PwKept {
  const PwManagers *managers;
  bool dominators, loops, memory_ssa;
};

struct PwPassBuilder; // llvm::PassBuilder

struct PwHost;

enum PwPoint {
  PW_POINT_START,
  PW_POINT_EARLY_SIMPLIFICATION,
  PW_POINT_PEEPHOLE,
  PW_POINT_LATE_LOOP,
  PW_POINT_LOOP_END,
  PW_POINT_SCALAR_LATE,
  PW_POINT_CGSCC_LATE,
  PW_POINT_OPTIMIZER_EARLY,
  PW_POINT_VECTORIZER_START,
  PW_POINT_OPTIMIZER_LAST,
  PW_POINT_LTO_EARLY,
  PW_POINT_LTO_LAST,
  // LLVM has no callback for this one.
  PW_POINT_END
};

struct PwPointInfo {
  PwPoint point;
  uint32_t speed_level, size_level;
  // This is a ThinOrFullLTOPhase, or UINT32_MAX where LLVM gives none.
  uint32_t phase;
};

// A pass manager for units of one size.
struct PwPassManager {
  PwUnit unit;
  void *manager;
};

// What a pass is about to run on, or ran on. `ir` is null if the pass deleted it.
struct PwPassEvent {
  PwStr pass;
  PwUnit unit;
  void *ir;
  bool changed;
};

struct PwHostCallbacks {
  void *state;
  bool (*parse)(void *state, PwStr element, PwPassManager into);
  void (*extend)(void *state, PwPointInfo at, PwPassManager into);
  void (*register_analyses)(void *state, PwUnit unit);
  void (*before_pass)(void *state, const PwPassEvent *event);
  void (*after_pass)(void *state, const PwPassEvent *event);
  void (*drop)(void *state);
};

struct PwPassRun {
  PwManagers managers;
  LLVMModuleRef module;
  void *ir;
  // This is the LPMUpdater of a loop pass, or the SccUpdater of a CGSCC pass.
  void *updater;
  // This starts as PreservedAnalyses::all().
  PwPreserved *preserved;
};

struct PwValues {
  const LLVMValueRef *data;
  size_t size;
};

#endif
