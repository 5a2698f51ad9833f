// Symbols, constants and whole modules.

bool pw_symbol_is_dso_local(LLVMValueRef symbol);
void pw_symbol_set_dso_local(LLVMValueRef symbol, bool on);
void pw_symbol_copy_thread_local(LLVMValueRef from, LLVMValueRef to);
PwStr pw_comdat_name(LLVMComdatRef comdat);
// Returns null if the cast is not valid for these types.
LLVMValueRef pw_constant_cast(uint32_t opcode, LLVMValueRef constant, LLVMTypeRef type);
// Returns the element that fills a whole vector, or null.
LLVMValueRef pw_constant_splat(LLVMValueRef vector);

// Returns null unless the text or bitcode is a valid module.
LLVMModuleRef pw_module_parse(LLVMContextRef context, PwStr input, PwTextSink problem);
// The module must be valid. Unlike the C API's writer, this one keeps the order of each use list.
void pw_module_write_exactly(LLVMModuleRef module, PwTextSink out);
// Does nothing to a module that is to have debug info, or gcov's notes.
bool pw_module_strip_locations(LLVMModuleRef module);
// Takes over `source`.
bool pw_module_link(LLVMModuleRef module, LLVMModuleRef source, bool only_needed, bool internalize,
                    PwTextSink problem);

typedef struct PwIgnoreList PwIgnoreList; // llvm::SpecialCaseList
PwIgnoreList *pw_ignore_list_new(PwStr text, PwTextSink problem);
void pw_ignore_list_free(PwIgnoreList *list);
bool pw_ignore_list_has(const PwIgnoreList *list, PwStr section, PwStr prefix, PwStr query,
                        PwStr category);

typedef struct PwStatistic PwStatistic; // llvm::TrackingStatistic
// LLVM reads a statistic as the process ends, so it is never freed.
PwStatistic *pw_statistic_new(PwStr group, PwStr name, PwStr description);
// Returns the new total.
uint64_t pw_statistic_add(PwStatistic *statistic, uint64_t amount);
