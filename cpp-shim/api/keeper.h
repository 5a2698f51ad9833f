// What the keeper needs to watch LLVM's passes at work.

// Value handles, numbered from 0 in the order of adding, and a log of what happens to them.
typedef struct PwWatch PwWatch;

typedef enum PwHappening {
  PW_DELETED,
  PW_REPLACED,
  // A replaced phi had `value` coming in.
  PW_REPLACED_BEHIND_PHI
} PwHappening;

typedef struct PwEvent {
  PwHappening happening;
  uint32_t number;
  // Only for comparing: it may have been freed.
  LLVMValueRef value;
  // What the replacement is now, if it is still there and is an instruction or argument.
  LLVMValueRef heir;
} PwEvent;

// One instruction, as a scan finds it.
typedef struct PwSeen {
  LLVMValueRef inst;
  LLVMBasicBlockRef block;
  LLVMMetadataRef location;
  // The address of a load or store, or the callee of a call.
  LLVMValueRef anchor;
  bool has_metadata;
} PwSeen;

// Which instructions a scan reports. Each kind includes those whose location may be a carrier.
typedef enum PwInterest {
  PW_INTEREST_ALL,
  // Loads, stores, calls, and all with metadata.
  PW_INTEREST_ACCESSES,
  // Loads, stores and calls of a symbol with local linkage.
  PW_INTEREST_LOCAL_SYMBOLS,
  // Those with metadata that are no load, store or call.
  PW_INTEREST_COMPUTATIONS
} PwInterest;

PwWatch *pw_watch_new(void);
void pw_watch_free(PwWatch *watch);
void pw_watch_add(PwWatch *watch, LLVMValueRef value);
void pw_watch_clear(PwWatch *watch);
// Empties the log. The result lasts until the next call.
const PwEvent *pw_watch_events(PwWatch *watch, size_t *count);
// A function, or a loop with the blocks around it; without debug intrinsics. The result lasts
// until the next call.
const PwSeen *pw_watch_scan(PwWatch *watch, PwUnit unit, void *ir, PwInterest interest,
                            size_t *count);

// A distinct copy of `location`; or, if that is null, a distinct line 0 in `scope`.
LLVMMetadataRef pw_location_carrier(LLVMMetadataRef location, LLVMMetadataRef scope);
// A function's debug scope that belongs to no module. It has no file, so remarks ignore it.
LLVMMetadataRef pw_location_blank_scope(LLVMContextRef context);
// Whether options make the host print the IR between passes.
bool pw_host_prints_ir(void);

// Strips constant offsets from `pointer`, adding them to `offset`.
LLVMValueRef pw_pointer_base(LLVMModuleRef module, LLVMValueRef pointer, int64_t *offset);
