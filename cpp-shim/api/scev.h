// ScalarEvolution, its expander, and DependenceAnalysis. A null PwScev means "could not compute".

typedef struct PwScev PwScev;

typedef enum PwScevKind {
  PW_SCEV_CONSTANT,
  PW_SCEV_VSCALE,
  PW_SCEV_TRUNCATE,
  PW_SCEV_ZERO_EXTEND,
  PW_SCEV_SIGN_EXTEND,
  PW_SCEV_PTR_TO_INT,
  PW_SCEV_ADD,
  PW_SCEV_MUL,
  PW_SCEV_UDIV,
  PW_SCEV_ADD_REC,
  PW_SCEV_UMAX,
  PW_SCEV_SMAX,
  PW_SCEV_UMIN,
  PW_SCEV_SMIN,
  PW_SCEV_SEQUENTIAL_UMIN,
  PW_SCEV_UNKNOWN,
  PW_SCEV_OTHER,
} PwScevKind;

typedef enum PwScevFlag { PW_SCEV_NW = 1, PW_SCEV_NUW = 2, PW_SCEV_NSW = 4 } PwScevFlag;
typedef enum PwCountKind {
  PW_COUNT_EXACT,
  PW_COUNT_CONSTANT_MAX,
  PW_COUNT_SYMBOLIC_MAX
} PwCountKind;

typedef struct PwScevNode {
  PwScevKind kind;
  uint32_t flags;
  size_t operand_count;
  LLVMValueRef value; // of a constant or an unknown
  PwLoop *loop;       // of a recurrence
} PwScevNode;

PwScevNode pw_scev_node(const PwScev *scev);
const PwScev *pw_scev_operand(const PwScev *scev, size_t index);
LLVMTypeRef pw_scev_type(const PwScev *scev);
void pw_scev_print(const PwScev *scev, PwTextSink out);

const PwScev *pw_scev_of(void *se, LLVMValueRef value);
uint64_t pw_scev_bits(void *se, LLVMTypeRef type);
const PwScev *pw_scev_cast(void *se, PwScevKind kind, const PwScev *scev, LLVMTypeRef type);
const PwScev *pw_scev_binary(void *se, PwScevKind kind, const PwScev *left, const PwScev *right);
const PwScev *pw_scev_minus(void *se, const PwScev *left, const PwScev *right);
const PwScev *pw_scev_add_rec(void *se, const PwScev *start, const PwScev *step, PwLoop *loop);
const PwScev *pw_scev_at_scope(void *se, const PwScev *scev, PwLoop *loop);
const PwScev *pw_scev_at_iteration(void *se, const PwScev *recurrence, const PwScev *iteration);
const PwScev *pw_scev_with_guards(void *se, const PwScev *scev, PwLoop *loop);
const PwScev *pw_scev_pointer_base(void *se, const PwScev *scev);

// `exiting` may be null, for the whole loop.
const PwScev *pw_scev_count(void *se, PwLoop *loop, LLVMBasicBlockRef exiting, PwCountKind kind);
uint32_t pw_scev_trip_count(void *se, PwLoop *loop);
uint32_t pw_scev_max_trip_count(void *se, PwLoop *loop);
uint32_t pw_scev_trip_multiple(void *se, PwLoop *loop);

PwRange pw_scev_range(void *se, const PwScev *scev, bool is_signed);
// `predicate` is an LLVMIntPredicate, and `at` may be null.
PwAnswer pw_scev_compare(void *se, uint32_t predicate, const PwScev *left, const PwScev *right,
                         LLVMValueRef at);
bool pw_scev_is_invariant(void *se, const PwScev *scev, PwLoop *loop);
bool pw_scev_dominates(void *se, const PwScev *scev, LLVMBasicBlockRef block, bool properly);

bool pw_scev_can_expand(void *se, const PwScev *scev);
// Pushes one value for each expression.
void pw_scev_expand(void *se, const PwScev *const *scevs, const LLVMValueRef *befores, size_t count,
                    PwListSink values);

typedef enum PwDirection {
  PW_DIRECTION_LESS = 1,
  PW_DIRECTION_EQUAL = 2,
  PW_DIRECTION_GREATER = 4
} PwDirection;

typedef struct PwDependence {
  bool exists;
  bool confused;
  bool consistent;
  bool loop_independent;
} PwDependence;

typedef struct PwDependenceLevel {
  uint32_t direction;
  bool scalar;
  const PwScev *distance;
} PwDependenceLevel;

// Fills up to `*count` levels, and sets `*count` to how many it filled.
PwDependence pw_dependence(void *se, void *aa, void *loops, LLVMValueRef source,
                           LLVMValueRef destination, PwDependenceLevel *levels, size_t *count);
