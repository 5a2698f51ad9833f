// Reads what a code generator was given, and gives that to another.
#ifndef PASSWRIGHT_SETTINGS_H
#define PASSWRIGHT_SETTINGS_H

#include "shim.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Target/TargetMachine.h"
#include <dlfcn.h>

namespace pw {

using namespace llvm;

inline StringRef text(PwCodeBytes Bytes) { return {Bytes.data, Bytes.size}; }
inline PwCodeBytes bytes(StringRef Text) { return {Text.data(), Text.size()}; }

// Takes a setting and its largest value, and returns its new value.
using Exchange = function_ref<uint32_t(uint32_t Now, uint32_t Largest)>;

template <typename Use>
auto ifItExists(TargetOptions &All, Use Field, int) -> decltype(Field(All)) {
  Field(All);
}
template <typename Use> void ifItExists(TargetOptions &, Use, long) {}

// Visits each field that can change the code and that the IR does not hold. Records store them in
// this order, so new ones go to the end.
inline void eachSetting(TargetOptions &All, Exchange With) {
#define NUMBER(FIELD, LARGEST)                                                                     \
  ifItExists(                                                                                      \
      All,                                                                                         \
      [&](auto &It) -> decltype(void(It.FIELD)) {                                                  \
        It.FIELD = decltype(It.FIELD)(With(uint32_t(It.FIELD), uint32_t(LARGEST)));                \
      },                                                                                           \
      0)
#define FLAG(FIELD) NUMBER(FIELD, 1)
  FLAG(FunctionSections), FLAG(DataSections), FLAG(EmulatedTLS), FLAG(UseInitArray);
  FLAG(RelaxELFRelocations), FLAG(MCOptions.X86RelaxRelocations), FLAG(MCOptions.MCRelaxAll);
  NUMBER(FloatABIType, FloatABI::Hard), NUMBER(AllowFPOpFusion, FPOpFusion::Strict);
  NUMBER(EABIVersion, EABI::GNU), FLAG(TrapUnreachable), FLAG(ForceDwarfFrameSection);
  FLAG(UnsafeFPMath), FLAG(NoInfsFPMath), FLAG(NoNaNsFPMath), FLAG(NoTrappingFPMath);
  FLAG(NoSignedZerosFPMath), FLAG(ApproxFuncFPMath), FLAG(HonorSignDependentRoundingFPMathOption);
  FLAG(NoZerosInBSS), FLAG(GuaranteedTailCallOpt), FLAG(StackSymbolOrdering), FLAG(EnableFastISel);
  FLAG(EnableGlobalISel), NUMBER(GlobalISelAbort, GlobalISelAbortMode::DisableWithDiag);
  NUMBER(SwiftAsyncFramePointer, SwiftAsyncFramePointerMode::Never), FLAG(UniqueSectionNames);
  FLAG(UniqueBasicBlockSectionNames), FLAG(SeparateNamedSections), FLAG(NoTrapAfterNoreturn);
  NUMBER(TLSSize, 48), FLAG(EnableTLSDESC), FLAG(EnableIPRA), FLAG(EnableMachineOutliner);
  FLAG(EnableMachineFunctionSplitter), FLAG(EnableStaticDataPartitioning), FLAG(BBAddrMap);
  NUMBER(BBSections, BasicBlockSection::None), FLAG(EmitCallSiteInfo), FLAG(EnableDebugEntryValues);
  FLAG(Hotpatch), FLAG(PPCGenScalarMASSEntries), FLAG(JMCInstrument), FLAG(EnableCFIFixup);
  NUMBER(LoopAlignment, 1 << 16), NUMBER(ThreadModel, ThreadModel::Single);
  NUMBER(DebuggerTuning, DebuggerKind::DBX), NUMBER(ExceptionModel, ExceptionHandling::Wasm);
  NUMBER(BinutilsVersion.first, INT_MAX), NUMBER(BinutilsVersion.second, INT_MAX);
  NUMBER(VecLib, decltype(It.VecLib)::AMDLIBM), FLAG(MCOptions.FDPIC), FLAG(MCOptions.X86Sse2Avx);
#undef FLAG
#undef NUMBER
}

inline SmallVector<uint32_t> settingsOf(const TargetMachine &Machine) {
  SmallVector<uint32_t> Numbers{uint32_t(Machine.getOptLevel()),
                                uint32_t(Machine.getRelocationModel()),
                                uint32_t(Machine.getCodeModel())};
  TargetOptions Options = Machine.Options;
  eachSetting(Options, [&](uint32_t Now, uint32_t) { return Numbers.emplace_back(Now); });
  return Numbers;
}

// What the settings lack is as in the host's machine, or else LLVM's default.
inline std::unique_ptr<TargetMachine> createMachine(const Module &M, const PwCodeTarget &Settings,
                                                    TargetMachine *Host, std::string &Problem) {
  const Target *Found = TargetRegistry::lookupTarget(M.getTargetTriple(), Problem);
  if (!Found)
    return nullptr;
  size_t Next = 0;
  auto Take = [&](uint32_t Now, uint32_t Largest) {
    return Next < Settings.count ? std::min(Settings.numbers[Next++], Largest) : Now;
  };
  auto Level = decltype(Host->getOptLevel())(Take(0, 3));
  auto Relocation = Reloc::Model(Take(0, Reloc::ROPI_RWPI));
  auto Model = CodeModel::Model(Take(CodeModel::Small, CodeModel::Large));
  TargetOptions Options = Host ? Host->Options : TargetOptions();
  eachSetting(Options, Take);
  if (Options.BBSections == BasicBlockSection::List && !Options.BBSectionsFuncListBuf)
    Options.BBSections = BasicBlockSection::None;
  Options.MCOptions.ABIName = text(Settings.abi).str();
  // This run must write no file of the host's.
  Options.StackUsageOutput.clear();
  Options.MCOptions.SplitDwarfFile.clear();
  std::unique_ptr<TargetMachine> Machine(
      Found->createTargetMachine(M.getTargetTriple(), text(Settings.cpu), text(Settings.features),
                                 Options, Relocation, Model, Level));
#if LLVM_VERSION_MAJOR >= 18
  if (std::optional<uint64_t> Threshold = M.getLargeDataThreshold(); Machine && Threshold)
    Machine->setLargeDataThreshold(*Threshold);
#endif
  return Machine;
}

// LLVM has no RTTI, so the table of virtual functions shows an option's type. It follows two words.
template <typename T> std::optional<T> valueIf(const cl::Option &Option, const char *TableSymbol) {
  auto *Table = static_cast<void *const *>(dlsym(RTLD_DEFAULT, TableSymbol));
  const void *Own;
  std::memcpy(&Own, static_cast<const void *>(&Option), sizeof Own);
  if (!Table || Own != Table + 2)
    return std::nullopt;
  return static_cast<const cl::opt<T> &>(Option).getValue();
}

// An option's value as the command line has it, if it has one of the types that can be read.
inline std::optional<std::string> valueOf(const cl::Option &Option) {
  if (auto Value = valueIf<bool>(Option, "_ZTVN4llvm2cl3optIbLb0ENS0_6parserIbEEEE"))
    return *Value ? "true" : "false";
  if (auto Value = valueIf<int>(Option, "_ZTVN4llvm2cl3optIiLb0ENS0_6parserIiEEEE"))
    return std::to_string(*Value);
  if (auto Value = valueIf<unsigned>(Option, "_ZTVN4llvm2cl3optIjLb0ENS0_6parserIjEEEE"))
    return std::to_string(*Value);
  return std::nullopt;
}

// Those of a plugin or of the host program are not, and so mean nothing to the code generator.
inline bool isLlvms(const cl::Option &Option) {
  Dl_info Own, Library;
  return dladdr(&Option, &Own) && (!dladdr(dlsym(RTLD_DEFAULT, "LLVMGetVersion"), &Library) ||
                                   Own.dli_fbase == Library.dli_fbase);
}

// The machine has the values of the first few, and the others only show what LLVM does.
inline bool addsNothing(StringRef Name) {
  return is_contained({"mcpu", "mattr", "relocation-model", "code-model", "target-abi"}, Name) ||
         Name.starts_with("print-") || Name.starts_with("view-") || Name.starts_with("dot-") ||
         Name == "time-passes";
}

} // namespace pw

#endif
