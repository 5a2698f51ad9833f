// A run of LLVM's code generator that says where each instruction came from.
// `./x bindings` turns this header into src/ffi.rs.
#ifndef PASSWRIGHT_CODEGEN_SHIM_H
#define PASSWRIGHT_CODEGEN_SHIM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct PwCodeBytes {
  const char *data;
  size_t size;
} PwCodeBytes;

// The settings of a TargetMachine.
typedef struct PwCodeTarget {
  PwCodeBytes triple, cpu, features, abi;
  const uint32_t *numbers;
  size_t count;
} PwCodeTarget;

typedef struct PwCodeSettingsSink {
  void *state;
  void (*target)(void *state, PwCodeTarget target);
  // One of LLVM's options that the process has set, as NAME=VALUE.
  void (*option)(void *state, PwCodeBytes text);
} PwCodeSettingsSink;

typedef struct PwCodeInst {
  // The IR instruction that it was made from, or 0. They count from 1, without debug intrinsics.
  uint32_t origin;
  // How many bytes it reads or writes, or 0 if that is unknown.
  uint32_t accessed_bytes;
  bool is_conditional, is_indirect, is_call, loads, stores, divides, is_frame, is_predicated;
  bool names_symbol, is_volatile;
  // Whether its address comes from a register, and is that of no IR value.
  bool is_indexed;
  // If it runs or jumps under a condition, the origin of the instruction that computes that, or 0.
  // If it uses a jump table, that of the switch.
  uint32_t tested;
} PwCodeInst;

// Receives the functions in order. Each is followed by its blocks, and each block by its
// instructions. The object has the symbol `pw label N` at the start of the Nth instruction, and
// after the last instruction of each block. Both count, and N starts at 0.
typedef struct PwCodeSink {
  void *state;
  // `size` is the number of its IR instructions before code generation.
  void (*function)(void *state, PwCodeBytes name, uint32_t size);
  // The successors are numbered in the order of the function's blocks.
  void (*block)(void *state, const uint32_t *successors, size_t count);
  void (*inst)(void *state, PwCodeInst inst);
  // The last instruction has no one origin. Each time that it runs, it stands for one of these.
  void (*merged)(void *state, const uint32_t *origins, size_t count);
  // The last instruction accesses the address that these IR loads, or these IR stores, do. A list
  // is given once for a function, and after that only its number.
  void (*access)(void *state, uint32_t list, const uint32_t *origins, size_t count);
  void (*object)(void *state, PwCodeBytes bytes);
  void (*problem)(void *state, PwCodeBytes text);
} PwCodeSink;

// Returns whether that was all that the code generator is given.
bool pw_code_describe(void *machine, const PwCodeSettingsSink *sink);
// Sets such an option, or gives it its default again. No other thread may be in LLVM.
void pw_code_set_option(PwCodeBytes text, bool is_set);
// Compiles valid bitcode to an object, in a context of its own. If `machine` is not null, it gives
// the settings that `target` lacks.
void pw_code_generate(PwCodeBytes bitcode, const PwCodeTarget *target, void *machine,
                      const PwCodeSink *sink);

#ifdef __cplusplus
}
#endif

#endif
