// Polly's model of one function, and what it takes to prepare a private copy for it.
// Sets and maps cross as isl text. Only pw_polly_available may be called where it says no.

typedef struct PwPolly PwPolly;
typedef struct PwPollyScop PwPollyScop;
typedef struct PwPollyStatement PwPollyStatement;
typedef struct PwPollyAccess PwPollyAccess;
typedef struct PwPollyExpr PwPollyExpr;

typedef struct PwPollyOptions {
  bool llvm_names;
  bool hoist_invariant_loads;
  bool non_affine_loops;
} PwPollyOptions;

typedef struct PwPollyScopInfo {
  LLVMBasicBlockRef entry;
  LLVMBasicBlockRef exit;
} PwPollyScopInfo;

typedef struct PwPollyAccessInfo {
  LLVMValueRef inst;
  LLVMValueRef base;
  bool is_array;
  bool is_write;
  bool is_affine;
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
  unsigned kind;
  unsigned bits;
  bool is_pointer;
  bool no_signed_wrap;
  LLVMValueRef value;
} PwPollyExprInfo;

// Whether the shim was built with Polly's headers, and whether the host has Polly.
bool pw_polly_compiled(void);
bool pw_polly_available(void);

// Runs a function pipeline with analysis managers of its own. False if the text does not parse.
bool pw_polly_run_passes(LLVMValueRef function, PwStr pipeline);
LLVMValueRef pw_polly_clone_function(LLVMValueRef function);
bool pw_polly_inline(LLVMValueRef call);
// Turns each invoke into a call, and deletes the handlers.
void pw_polly_drop_unwinding(LLVMValueRef function);
// Moves `inst` and all after it to a new block.
void pw_polly_split_before(LLVMValueRef inst);
bool pw_polly_has_effects(LLVMValueRef inst);
// Names the function's values after the source variables that debug info says they hold.
void pw_polly_name_values(LLVMValueRef function);

// The function must not change while the model lives.
PwPolly *pw_polly_create(LLVMValueRef function, PwPollyOptions options);
void pw_polly_dispose(PwPolly *polly);
void pw_polly_scops(PwPolly *polly, PwListSink scops);

// The scalar evolution of an integer, or of a pointer's distance from `*base`, as seen in `block`.
PwPollyExpr *pw_polly_expr(PwPolly *polly, LLVMValueRef value, LLVMBasicBlockRef block,
                           LLVMValueRef *base);
PwPollyExprInfo pw_polly_expr_info(PwPolly *polly, PwPollyExpr *expr, PwListSink operands);

PwPollyScopInfo pw_polly_scop_info(PwPollyScop *scop, PwListSink statements,
                                   PwListSink hoisted_accesses, PwListSink parameters);
void pw_polly_scop_contexts(PwPollyScop *scop, PwTextSink known, PwTextSink assumed,
                            PwTextSink invalid);
// The expression as a function of the block's iteration, and the iterations at which that is
// wrong. False if it is not affine. It may add parameters and assumptions to the SCoP.
bool pw_polly_scop_affine(PwPollyScop *scop, PwPollyExpr *expr, LLVMBasicBlockRef block,
                          PwTextSink function, PwTextSink invalid);

// Lists the entry block first. True if the statement stands for a region with control of its own.
bool pw_polly_statement_info(PwPollyStatement *statement, PwListSink blocks, PwListSink insts,
                             PwListSink accesses);
void pw_polly_statement_domain(PwPollyStatement *statement, PwTextSink domain);
void pw_polly_statement_schedule(PwPollyStatement *statement, PwTextSink name, PwTextSink schedule);
PwPollyAccessInfo pw_polly_access_info(PwPollyAccess *access, PwTextSink relation);
