// The tool that loaded the plugin: its PassBuilder, its pipelines and its diagnostics.

typedef struct PwPassBuilder PwPassBuilder; // llvm::PassBuilder
typedef struct PwHost PwHost;

typedef enum PwPoint {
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
} PwPoint;

// A pass manager for units of one size.
typedef struct PwPassManager {
  PwUnit unit;
  void *manager;
} PwPassManager;

// What a pass is about to run on, or ran on. `ir` is null if the pass deleted it.
typedef struct PwPassEvent {
  PwStr pass;
  PwUnit unit;
  void *ir;
  bool changed;
} PwPassEvent;

typedef struct PwHostCallbacks {
  void *state;
  bool (*parse)(void *state, PwStr element, PwPassManager into);
  void (*extend)(void *state, PwPoint point, PwPassManager into);
  void (*register_analyses)(void *state, PwUnit unit);
  void (*before_pass)(void *state, const PwPassEvent *event);
  void (*after_pass)(void *state, const PwPassEvent *event);
  void (*drop)(void *state);
} PwHostCallbacks;

uint32_t pw_plugin_api_version(void);
// The result lives until the PassBuilder, and all passes and analyses added through it, are gone.
PwHost *pw_host_attach(PwPassBuilder *builder, PwHostCallbacks callbacks);
// The managers that the host last registered analyses with.
const PwManagers *pw_host_managers(PwHost *host);
// The host's TargetMachine, or null.
void *pw_host_target_machine(PwHost *host);
// Returns the table of the first passwright plugin in this PassBuilder. If there is none yet,
// `table` becomes that table.
const void *pw_host_elect_owner(PwHost *host, const void *table);
void pw_host_name_pass(PwHost *host, PwStr name);

typedef struct PwPassRun {
  PwManagers managers;
  LLVMModuleRef module;
  void *ir;
  // This is the LPMUpdater of a loop pass, or the SccUpdater of a CGSCC pass.
  void *updater;
  // This starts as PreservedAnalyses::all().
  PwPreserved *preserved;
} PwPassRun;

typedef struct PwPass {
  PwUnit unit;
  PwStr name, pipeline_text;
  bool required;
  void *state;
  void (*run)(void *state, const PwPassRun *run);
  void (*drop)(void *state);
} PwPass;

// Takes over `pass.state`, and adds the adaptors that the pass needs to stand in `into`.
void pw_add_pass(PwHost *host, PwPassManager into, PwPass pass);
// If the manager is null, this only checks the text.
bool pw_add_pipeline(PwHost *host, PwPassManager into, PwStr text, PwTextSink error);

// Creates a ModulePassManager or a FunctionPassManager.
PwPassManager pw_pipeline_new(PwUnit unit);
void pw_pipeline_free(PwPassManager pipeline);
// Returns whether a pass reported a change.
bool pw_pipeline_run(PwPassManager pipeline, const PwManagers *managers, void *ir,
                     PwPreserved *preserved);

void pw_scc_functions(const void *scc, PwListSink out);
// Returns a function to which `function` has a reference that LazyCallGraph cannot add, or null.
LLVMValueRef pw_scc_illegal_reference(const PwManagers *managers, LLVMValueRef function);
void pw_scc_update(const PwPassRun *run, LLVMValueRef function);
void pw_loop_delete(const PwPassRun *run);
void pw_loop_revisit(const PwPassRun *run);
void pw_loop_pass_forget_scev(const PwManagers *managers);
void pw_loop_pass_restore_lcssa(const PwManagers *managers);

typedef enum PwRemark {
  PW_REMARK_PASSED,
  PW_REMARK_MISSED,
  PW_REMARK_ANALYSIS,
  PW_REMARK_WARNING
} PwRemark;

bool pw_remarks_enabled(LLVMContextRef context, PwStr pass);
// `location` may be null.
void pw_remark(PwRemark kind, PwStr pass, PwStr name, LLVMValueRef function,
               LLVMMetadataRef location, PwStr text);
// Reports an error as a diagnostic. Some hosts exit at once, and others when the pipeline ends.
void pw_error(LLVMContextRef context, PwStr text);
// Prints the error, removes the host's unfinished output and ends the process.
void pw_fatal(PwStr text);
// Adds `-pw-run` to the host's options, unless another plugin has.
void pw_option_register(void);
bool pw_option_value(PwTextSink out);

// A context, a module and analysis managers of our own.
typedef struct PwSession PwSession;
void pw_initialize_native_target(void);
// Only a session that is `like_a_tool` has a target machine, remarks and pass instrumentation.
PwSession *pw_session_new(PwStr ir_or_bitcode, bool like_a_tool, PwTextSink error);
// A session on a valid module that stays the caller's. `target` is a TargetMachine, or null.
PwSession *pw_session_borrow(LLVMModuleRef module, void *target);
void pw_session_free(PwSession *session);
LLVMModuleRef pw_session_module(PwSession *session);
PwPassBuilder *pw_session_builder(PwSession *session);
// Call this once, after attaching the plugins.
void pw_session_register_analyses(PwSession *session);
// Writes and forgets the errors so far, or else all other diagnostics.
void pw_session_take_diagnostics(PwSession *session, bool errors, PwTextSink out);
// Throws away the code of a unit that may be invalid, and leaves only what the pass managers that
// are running on it need in order to finish.
void pw_discard(const PwManagers *managers, PwUnit unit, void *ir);
