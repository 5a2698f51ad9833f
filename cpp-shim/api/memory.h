// Alias analysis and MemorySSA.

typedef enum PwSizeKind {
  PW_SIZE_PRECISE,
  PW_SIZE_AT_MOST,
  PW_SIZE_AFTER_POINTER,
  PW_SIZE_AROUND_POINTER
} PwSizeKind;

// An llvm::MemoryLocation. The pointer is null for none.
typedef struct PwMemoryLocation {
  LLVMValueRef pointer;
  PwSizeKind size_kind;
  uint64_t size;
  LLVMMetadataRef tbaa, tbaa_struct, scope, noalias;
} PwMemoryLocation;

typedef enum PwLocationRole { PW_ROLE_ONLY, PW_ROLE_DESTINATION, PW_ROLE_SOURCE } PwLocationRole;
typedef enum PwAlias { PW_ALIAS_NO, PW_ALIAS_MAY, PW_ALIAS_PARTIAL, PW_ALIAS_MUST } PwAlias;
typedef enum PwModRef { PW_REF = 1, PW_MOD = 2 } PwModRef;

typedef struct PwBatch PwBatch; // llvm::BatchAAResults

PwMemoryLocation pw_memory_location(LLVMValueRef inst, PwLocationRole role);
PwBatch *pw_batch_new(void *aa);
void pw_batch_free(PwBatch *batch);
// In these three, `batch` may be null.
PwAlias pw_alias(void *aa, PwBatch *batch, const PwMemoryLocation *a, const PwMemoryLocation *b);
// Answers for all memory if `location` is null.
uint32_t pw_mod_ref(void *aa, PwBatch *batch, LLVMValueRef inst, const PwMemoryLocation *location);
uint32_t pw_mod_ref_call(void *aa, PwBatch *batch, LLVMValueRef inst, LLVMValueRef call);
bool pw_is_constant_memory(void *aa, const PwMemoryLocation *location);

typedef struct PwAccess PwAccess; // llvm::MemoryAccess

typedef enum PwAccessKind {
  PW_ACCESS_NONE,
  PW_ACCESS_ENTRY,
  PW_ACCESS_USE,
  PW_ACCESS_DEF,
  PW_ACCESS_PHI
} PwAccessKind;

// An access with its kind, which saves a call.
typedef struct PwKnownAccess {
  PwAccess *access;
  PwAccessKind kind;
} PwKnownAccess;

PwKnownAccess pw_access_entry(void *result);
// Returns the access of an instruction, or the MemoryPhi of a block.
PwKnownAccess pw_access_of(void *result, LLVMValueRef value);
PwKnownAccess pw_access_before(void *result, LLVMValueRef inst);
PwKnownAccess pw_access_know(PwAccess *access);
void pw_accesses_in(void *result, LLVMBasicBlockRef block, PwListSink out);
bool pw_access_dominates(void *result, PwAccess *a, PwAccess *b);
void pw_access_optimize_uses(void *result);
LLVMValueRef pw_access_inst(PwAccess *access);
LLVMBasicBlockRef pw_access_block(PwAccess *access);
PwKnownAccess pw_access_defining(PwAccess *access);
bool pw_access_is_optimized(PwAccess *access);
uint32_t pw_access_id(PwAccess *access);
// Pushes each incoming block, then its access.
void pw_access_incoming(PwAccess *phi, PwListSink out);
void pw_access_users(PwAccess *access, PwListSink out);
void pw_access_print(PwAccess *access, PwTextSink out);

// `location` and `batch` may be null. `access` must not be the entry, nor a use with a location.
// Gives PW_ACCESS_NONE for an access of another function.
PwKnownAccess pw_walk(void *result, bool skip_self, PwAccess *access,
                      const PwMemoryLocation *location, PwBatch *batch);
void pw_walker_invalidate(void *result, bool skip_self, PwAccess *access);
// Gives a use or def another defining access, and forgets its cached clobber.
void pw_access_reset(void *result, PwAccess *access, PwAccess *defining);
// Builds MemorySSA afresh at the same address, since others hold pointers to it.
void pw_memory_ssa_rebuild(void *result, LLVMValueRef function, void *aa);
