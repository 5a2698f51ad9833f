// Polly's model of one function, and three utilities of LLVM's that prepare a function for it.
// `./x bindings` turns this header into src/ffi/shim.rs.
//
// Sets and maps cross as isl text. Every list and string lives as long as the model that gave it.
// Where pw_polly_available is false, no function but pw_polly_compiled may be called.
#ifndef PASSWRIGHT_POLLY_SHIM_H
#define PASSWRIGHT_POLLY_SHIM_H

#include "llvm-c/Types.h"
#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct PwPolly PwPolly;
typedef struct PwPollyScop PwPollyScop;
typedef struct PwPollyStatement PwPollyStatement;
typedef struct PwPollyAccess PwPollyAccess;
typedef struct PwPollyExpr PwPollyExpr;

typedef struct PwPollyList {
  const void *const *items;
  size_t size;
} PwPollyList;

typedef struct PwPollyOptions {
  bool llvm_names;
  bool hoist_invariant_loads;
  bool non_affine_loops;
} PwPollyOptions;

typedef struct PwPollyScopInfo {
  LLVMValueRef entry, exit;
  PwPollyList statements, hoisted_accesses, parameters;
} PwPollyScopInfo;

typedef struct PwPollyContexts {
  const char *known, *assumed, *invalid;
} PwPollyContexts;

typedef struct PwPollyAffine {
  // It is null if the expression is not affine.
  const char *function;
  // The iterations at which the function is wrong.
  const char *invalid;
} PwPollyAffine;

typedef struct PwPollyStatementInfo {
  // The entry block comes first.
  PwPollyList blocks;
  PwPollyList insts, accesses;
  const char *name, *domain;
  // Whether the statement stands for a region with control flow of its own.
  bool is_region;
} PwPollyStatementInfo;

typedef struct PwPollyAccessInfo {
  LLVMValueRef inst, base;
  const char *relation;
  bool is_array, is_write, is_affine;
} PwPollyAccessInfo;

enum {
  PW_POLLY_EXPR_OTHER,
  PW_POLLY_EXPR_VALUE,
  PW_POLLY_EXPR_ADD,
  PW_POLLY_EXPR_MUL,
  PW_POLLY_EXPR_SMAX,
  PW_POLLY_EXPR_SMIN,
  PW_POLLY_EXPR_UMAX,
  PW_POLLY_EXPR_UMIN,
  PW_POLLY_EXPR_UDIV,
  PW_POLLY_EXPR_SEXT,
  PW_POLLY_EXPR_ZEXT,
  PW_POLLY_EXPR_TRUNC,
};

typedef struct PwPollyExprInfo {
  unsigned kind, bits;
  bool is_pointer, no_signed_wrap;
  LLVMValueRef value;
  PwPollyList operands;
} PwPollyExprInfo;

// These say whether the shim was built with Polly's headers, and whether the host has Polly.
bool pw_polly_compiled(void);
bool pw_polly_available(void);

// Names the function's values after the source variables that debug info says they hold.
void pw_polly_name_values(LLVMValueRef function);

// The function must not change while the model lives.
PwPolly *pw_polly_create(LLVMValueRef function, PwPollyOptions options);
void pw_polly_dispose(PwPolly *polly);
PwPollyList pw_polly_scops(PwPolly *polly);

// Gives the SCEV of an integer, or of a pointer's distance from `*base`, as `block` sees it.
PwPollyExpr *pw_polly_expr(PwPolly *polly, LLVMValueRef value, LLVMValueRef block,
                           LLVMValueRef *base);
PwPollyExprInfo pw_polly_expr_info(PwPolly *polly, PwPollyExpr *expr);

PwPollyScopInfo pw_polly_scop_info(PwPolly *polly, PwPollyScop *scop);
PwPollyContexts pw_polly_scop_contexts(PwPolly *polly, PwPollyScop *scop);
// Gives the expression as a function of the block's iteration. This may add parameters and
// assumptions to the SCoP.
PwPollyAffine pw_polly_scop_affine(PwPolly *polly, PwPollyScop *scop, PwPollyExpr *expr,
                                   LLVMValueRef block);

PwPollyStatementInfo pw_polly_statement_info(PwPolly *polly, PwPollyStatement *statement);
const char *pw_polly_statement_schedule(PwPolly *polly, PwPollyStatement *statement);
PwPollyAccessInfo pw_polly_access_info(PwPolly *polly, PwPollyAccess *access);

#ifdef __cplusplus
}
#endif

#endif
