// Symbols, constants and whole modules.
#include "llvm/IR/Module.h"
#include "diverted.h"
#include "support.h"
#include "llvm/ADT/Statistic.h"
#include "llvm/AsmParser/LLParser.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/AutoUpgrade.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/Verifier.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/SpecialCaseList.h"

using namespace llvm;
using namespace pw;

struct PwIgnoreList; // llvm::SpecialCaseList

struct PwStatistic; // llvm::TrackingStatistic

PW_API bool pw_symbol_is_dso_local(LLVMValueRef Symbol) {
  return unwrap<GlobalValue>(Symbol)->isDSOLocal();
}

PW_API bool pw_symbol_is_interposable(LLVMValueRef Symbol) {
  return unwrap<GlobalValue>(Symbol)->isInterposable();
}

PW_API bool pw_symbol_is_thread_local(LLVMValueRef Symbol) {
  return unwrap<GlobalValue>(Symbol)->isThreadLocal();
}

PW_API void pw_symbol_set_dso_local(LLVMValueRef Symbol, bool On) {
  unwrap<GlobalValue>(Symbol)->setDSOLocal(On);
}

PW_API void pw_symbol_copy_thread_local(LLVMValueRef From, LLVMValueRef To) {
  unwrap<GlobalValue>(To)->setThreadLocalMode(unwrap<GlobalValue>(From)->getThreadLocalMode());
}

PW_API PwStr pw_comdat_name(LLVMComdatRef Group) { return str(unwrap(Group)->getName()); }

// Returns null if the cast is not valid for these types.
PW_API LLVMValueRef pw_constant_cast(uint32_t Opcode, LLVMValueRef Ref, LLVMTypeRef To) {
  auto *C = unwrap<Constant>(Ref);
  if (!CastInst::castIsValid(Instruction::CastOps(Opcode), C->getType(), unwrap(To)))
    return nullptr;
  return wrap(ConstantExpr::getCast(Opcode, C, unwrap(To)));
}

// Returns the element that fills a whole vector, or null.
PW_API LLVMValueRef pw_constant_splat(LLVMValueRef Vector) {
  return wrap(unwrap<Constant>(Vector)->getSplatValue());
}

// Returns null unless the text or bitcode is a valid module.
PW_API LLVMModuleRef pw_module_parse(LLVMContextRef Ref, PwStr Input, PwTextSink Problem) {
  LLVMContext &Context = *unwrap(Ref);
  SinkStream OS(Problem);
  SMDiagnostic Error;
  SourceMgr Sources;
  const MemoryBuffer &Buffer = *Sources.getMemoryBuffer(
      Sources.AddNewSourceBuffer(MemoryBuffer::getMemBufferCopy(str(Input), "<input>"), SMLoc()));
  std::unique_ptr<Module> Parsed;
  if (str(Input).starts_with("BC\xC0\xDE") || str(Input).starts_with("\xDE\xC0\x17\x0B")) {
    Parsed = parseIR(Buffer, Error, Context);
  } else {
    // Text needs the names that clang discards. Upgrading debug info would abort on invalid IR.
    bool Discarded = Context.shouldDiscardValueNames();
    Context.setDiscardValueNames(false);
    Parsed = std::make_unique<Module>("<input>", Context);
    bool Failed = LLParser(Buffer.getBuffer(), Sources, Error, Parsed.get(), nullptr, Context)
                      .Run(/*UpgradeDebugInfo=*/false);
    Context.setDiscardValueNames(Discarded);
    if (Failed)
      Parsed.reset();
  }
  if (!Parsed)
    Error.print(nullptr, OS, /*ShowColors=*/false);
  bool HasBrokenDebugInfo = false;
  if (!Parsed || verifyModule(*Parsed, &OS, &HasBrokenDebugInfo))
    return nullptr;
  // This strips debug info that is broken or outdated.
  UpgradeDebugInfo(*Parsed);
  return wrap(Parsed.release());
}

// Does nothing to a module that is to have debug info, or gcov's notes.
PW_API bool pw_module_strip_locations(LLVMModuleRef Ref) {
  Module &M = *unwrap(Ref);
  return M.debug_compile_units().empty() && !M.getNamedMetadata("llvm.gcov") && StripDebugInfo(M);
}

PW_API bool pw_module_strip_loop_locations(LLVMModuleRef Ref) {
  auto IsLocation = [](const MDOperand &Property) { return isa_and_present<DILocation>(Property); };
  bool Changed = false;
  for (Function &F : *unwrap(Ref))
    for (BasicBlock &Block : F)
      if (MDNode *ID = Block.getTerminator()->getMetadata(LLVMContext::MD_loop))
        if (all_of(drop_begin(ID->operands()), IsLocation))
          Block.getTerminator()->setMetadata(LLVMContext::MD_loop, nullptr), Changed = true;
  return Changed;
}

// The module must be valid. Unlike the C API's writer, this one keeps the order of each use list.
PW_API void pw_module_write_exactly(LLVMModuleRef Ref, PwTextSink Out) {
  SinkStream OS(Out);
  WriteBitcodeToFile(*unwrap(Ref), OS, /*ShouldPreserveUseListOrder=*/true);
}

namespace {

struct LinkDiagnostics : DiagnosticHandler {
  SinkStream OS;
  explicit LinkDiagnostics(PwTextSink Problem) : OS(Problem) {}
  bool handleDiagnostics(const DiagnosticInfo &Info) override {
    DiagnosticPrinterRawOStream Printer(OS);
    Info.print(Printer);
    OS << '\n';
    return true;
  }
};

void internalizeLinked(Module &M, const StringSet<> &Names) {
  for (StringRef Name : Names.keys()) {
    GlobalValue *Symbol = M.getNamedValue(Name);
    if (!Symbol || Symbol->isDeclarationForLinker() || Symbol->hasAppendingLinkage())
      continue;
    Symbol->setLinkage(GlobalValue::InternalLinkage);
    if (auto *Object = dyn_cast<GlobalObject>(Symbol))
      Object->setComdat(nullptr);
  }
}

} // namespace

// Takes over `Source`.
PW_API bool pw_module_link(LLVMModuleRef M, LLVMModuleRef Source, bool OnlyNeeded, bool Internalize,
                           PwTextSink Problem) {
  DivertedDiagnostics Diverted(unwrap(M)->getContext(), std::make_unique<LinkDiagnostics>(Problem));
  return !Linker::linkModules(*unwrap(M), std::unique_ptr<Module>(unwrap(Source)),
                              OnlyNeeded ? Linker::LinkOnlyNeeded : Linker::None,
                              Internalize ? internalizeLinked : nullptr);
}

// The text lives as long as the list that was parsed from it.
struct PwIgnoreList {
  std::unique_ptr<MemoryBuffer> Text;
  std::unique_ptr<SpecialCaseList> List;
};

PW_API PwIgnoreList *pw_ignore_list_new(PwStr Input, PwTextSink Problem) {
  std::string Error;
  auto Text = MemoryBuffer::getMemBufferCopy(str(Input));
  auto List = SpecialCaseList::create(Text.get(), Error);
  SinkStream(Problem) << Error;
  return List ? new PwIgnoreList{std::move(Text), std::move(List)} : nullptr;
}

PW_API void pw_ignore_list_free(PwIgnoreList *List) { delete List; }

PW_API bool pw_ignore_list_has(const PwIgnoreList *List, PwStr Section, PwStr Prefix, PwStr Query,
                               PwStr Category) {
  return List->List->inSection(str(Section), str(Prefix), str(Query), str(Category));
}

struct PwStatistic {
  std::string Group, Name, Description;
  TrackingStatistic Counter{Group.c_str(), Name.c_str(), Description.c_str()};
};

// LLVM reads a statistic as the process ends, so it is never freed.
PW_API PwStatistic *pw_statistic_new(PwStr Group, PwStr Name, PwStr Description) {
  return new PwStatistic{str(Group).str(), str(Name).str(), str(Description).str()};
}

// Returns the new total.
PW_API uint64_t pw_statistic_add(PwStatistic *Statistic, uint64_t Amount) {
  return (Statistic->Counter += Amount).getValue();
}
