// What the keeper needs to watch LLVM's passes at work.

// Value handles, each with a number, and a log of what happens to them.
typedef struct PwWatch PwWatch;

typedef enum PwHappening { PW_DELETED, PW_REPLACED, PW_REPLACED_BY_CONSTANT } PwHappening;

typedef struct PwEvent {
  PwHappening happening;
  uint32_t number;
  // The replacement at the time. It may have been freed since, so it is only for comparing.
  LLVMValueRef replacement;
  // What the replacement has become, if that is still part of the IR.
  LLVMValueRef replacement_now;
} PwEvent;

// What a value is, as bits.
typedef enum PwTrait {
  // It makes or stores a vector.
  PW_TRAIT_VECTOR = 1,
  PW_TRAIT_SIDE_EFFECTS = 2,
  PW_TRAIT_TOUCHES_MEMORY = 4,
  PW_TRAIT_INTRINSIC = 8,
  // An intrinsic that only informs the optimizer, such as `llvm.assume`.
  PW_TRAIT_MARKER = 16
} PwTrait;

// The lowest bits of a digest.
typedef enum PwDigestBit {
  PW_DIGEST_HAS_METADATA = 1,
  PW_DIGEST_IS_BLOCK = 2,
  // Only with PW_FOCUS_METADATA: it loads, stores or calls a symbol with local linkage.
  PW_DIGEST_USES_LOCAL_SYMBOL = 4
} PwDigestBit;

// One block or instruction, as a scan finds it.
typedef struct PwSeen {
  LLVMValueRef value;
  // The exclusive or of those bits, the address of its location and a hash of its operands.
  uint64_t digest;
} PwSeen;

// What a scan lists.
typedef enum PwFocus {
  PW_FOCUS_ALL,
  // The entry block, and each instruction that has metadata or whose location may be the keeper's.
  // No operands are hashed.
  PW_FOCUS_METADATA,
  // Blocks, terminators, phis, calls and effects. A digest has only a hash of the successors.
  PW_FOCUS_CONTROL
} PwFocus;

PwWatch *pw_watch_new(void);
void pw_watch_free(PwWatch *watch);
// Returns a value's traits. It is watched from the next pw_watch_start on, unless it is plain data.
uint32_t pw_watch_add(PwWatch *watch, LLVMValueRef value, uint32_t number);
void pw_watch_start(PwWatch *watch);
void pw_watch_clear(PwWatch *watch);
// Empties the log. The result lasts until the next call.
const PwEvent *pw_watch_events(PwWatch *watch, size_t *count);
// A function's blocks and instructions in order, without debug intrinsics. The result lasts until
// the next call.
const PwSeen *pw_watch_scan(PwWatch *watch, LLVMValueRef function, PwFocus focus, size_t *count);

// Inserts an instruction that does nothing, costs the inliner nothing, and is not copied by it.
LLVMValueRef pw_insert_separator(LLVMValueRef before);

// A distinct copy of `location`; or, if that is null, a distinct line 0 in `scope`.
LLVMMetadataRef pw_location_copy(LLVMMetadataRef location, LLVMMetadataRef scope);
// A function's debug scope that belongs to no module. It has no file, so remarks ignore it.
LLVMMetadataRef pw_location_blank_scope(LLVMContextRef context);
// Looks for a metadata kind without adding it.
bool pw_metadata_kind_exists(LLVMContextRef context, PwStr name);
// Whether options make the host print the IR between passes.
bool pw_host_prints_ir(void);

// Strips constant offsets from `pointer`, adding them to `offset`.
LLVMValueRef pw_pointer_base(LLVMModuleRef module, LLVMValueRef pointer, int64_t *offset);
