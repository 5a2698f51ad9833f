// Analysis managers, PreservedAnalyses, and analyses written in Rust.

typedef enum PwUnit { PW_UNIT_MODULE, PW_UNIT_CGSCC, PW_UNIT_FUNCTION, PW_UNIT_LOOP } PwUnit;

typedef struct PwLoop PwLoop;               // llvm::Loop
typedef struct PwPreserved PwPreserved;     // llvm::PreservedAnalyses
typedef struct PwInvalidator PwInvalidator; // an AnalysisManager's Invalidator
typedef struct PwKey PwKey;                 // llvm::AnalysisKey

typedef struct PwManagers {
  void *module, *function, *loop;
  // This is the LoopStandardAnalysisResults in loop passes and loop analyses, and null elsewhere.
  void *loop_results;
} PwManagers;

typedef enum PwSet {
  PW_SET_CFG,
  PW_SET_ALL_ON_MODULE,
  PW_SET_ALL_ON_CGSCC,
  PW_SET_ALL_ON_FUNCTION,
  PW_SET_ALL_ON_LOOP
} PwSet;

// These analyses of LLVM's are never fetched, but only preserved or abandoned.
typedef enum PwKnownKey {
  PW_KEY_GLOBALS_AA,
  PW_KEY_VERIFIER,
  PW_KEY_MODULE_FUNCTION_PROXY,
  PW_KEY_CGSCC_FUNCTION_PROXY,
  PW_KEY_FUNCTION_LOOP_PROXY
} PwKnownKey;

const PwKey *pw_known_key(PwKnownKey which);

PwPreserved *pw_preserved_new(bool all);
void pw_preserved_free(PwPreserved *preserved);
void pw_preserved_assign(PwPreserved *to, const PwPreserved *from);
void pw_preserved_intersect(PwPreserved *preserved, const PwPreserved *other);
void pw_preserved_add(PwPreserved *preserved, const PwKey *key);
void pw_preserved_add_set(PwPreserved *preserved, PwSet set);
void pw_preserved_abandon(PwPreserved *preserved, const PwKey *key);
bool pw_preserved_is_all(const PwPreserved *preserved);
bool pw_preserved_has(const PwPreserved *preserved, const PwKey *key);
bool pw_preserved_has_set(const PwPreserved *preserved, const PwKey *key, PwSet set);
bool pw_preserved_abandons(const PwPreserved *preserved, const PwKey *key);

typedef struct PwAnalysis {
  const PwKey *key;
  PwStr name;
  void *state;
  void *(*compute)(void *state, const PwManagers *managers, void *ir);
  bool (*invalidate)(void *result, void *ir, const PwPreserved *preserved, PwInvalidator *others);
  void (*drop_result)(void *result);
  void (*drop)(void *state);
} PwAnalysis;

// Takes over `analysis.state`.
void pw_analysis_register(const PwManagers *managers, PwUnit unit, PwAnalysis analysis);
// Returns the analysis's result, or null if it is not cached and `compute` is false.
void *pw_analysis_result(const PwManagers *managers, PwUnit unit, const PwKey *key, void *ir,
                         bool compute);
bool pw_analysis_is_cached(const PwManagers *managers, PwUnit unit, const PwKey *key, void *ir);
// The result under `key` must be cached.
bool pw_analysis_is_invalidated(PwInvalidator *others, PwUnit unit, const PwKey *key, void *ir,
                                const PwPreserved *preserved);
// Makes LLVM invalidate the function analysis `inner` with the module analysis `outer`.
void pw_analysis_depend_on_module(const PwManagers *managers, LLVMValueRef function,
                                  const PwKey *inner, const PwKey *outer);
void pw_invalidate(const PwManagers *managers, PwUnit unit, void *ir, const PwPreserved *preserved);
void pw_invalidate_loops(const PwManagers *managers, const PwPreserved *preserved);
void pw_release_function(const PwManagers *managers, LLVMValueRef function);
bool pw_loop_pass_has_memory_ssa(const PwManagers *managers);
LLVMBasicBlockRef pw_loop_header(const PwLoop *loop);
