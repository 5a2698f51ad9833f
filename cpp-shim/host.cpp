// The callbacks that a plugin registers with its host's PassBuilder.
#include "host.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/DynamicLibrary.h"
#include PW_PASS_PLUGIN_HEADER

using namespace llvm;
using namespace pw;

// Instrumentation tells units apart by the addresses of these. A copy of our own would match none.
extern template struct llvm::Any::TypeId<const Module *>;
extern template struct llvm::Any::TypeId<const Function *>;
extern template struct llvm::Any::TypeId<const Loop *>;
extern template struct llvm::Any::TypeId<const LazyCallGraph::SCC *>;

PW_EXPOSE_FIELD(targetField, TargetMachine *PassBuilder::*, &PassBuilder::TM)

namespace {

void printElement(raw_ostream &OS, StringRef Name, ArrayRef<PassBuilder::PipelineElement> Inner) {
  OS << Name;
  for (const auto &Element : Inner)
    printElement(OS << (&Element == Inner.begin() ? '(' : ','), Element.Name,
                 Element.InnerPipeline);
  OS << (Inner.empty() ? "" : ")");
}

template <typename Manager> void registerParser(std::shared_ptr<PwHost> Host) {
  Host->Builder->registerPipelineParsingCallback(
      [Host](StringRef Name, Manager &PM, ArrayRef<PassBuilder::PipelineElement> Inner) {
        std::string Element;
        raw_string_ostream OS(Element);
        printElement(OS, Name, Inner);
        return Host->Rust.parse(Host->Rust.state, str(Element), wrapManager(PM));
      });
}

static_assert(int(ThinOrFullLTOPhase::ThinLTOPreLink) == 1 &&
              int(ThinOrFullLTOPhase::FullLTOPreLink) == 3);

void registerPoints(std::shared_ptr<PwHost> Host) {
  auto At = [&](PwPoint Point) {
    return [Host, Point](auto &PM, OptimizationLevel Level, auto... Phase) {
      PwPointInfo Info{Point, Level.getSpeedupLevel(), Level.getSizeLevel(), UINT32_MAX};
      ((Info.phase = uint32_t(Phase)), ...);
      Host->Rust.extend(Host->Rust.state, Info, wrapManager(PM));
    };
  };
  PassBuilder &PB = *Host->Builder;
  PB.registerPipelineStartEPCallback(At(PW_POINT_START));
  PB.registerPipelineEarlySimplificationEPCallback(At(PW_POINT_EARLY_SIMPLIFICATION));
  PB.registerPeepholeEPCallback(At(PW_POINT_PEEPHOLE));
  PB.registerLateLoopOptimizationsEPCallback(At(PW_POINT_LATE_LOOP));
  PB.registerLoopOptimizerEndEPCallback(At(PW_POINT_LOOP_END));
  PB.registerScalarOptimizerLateEPCallback(At(PW_POINT_SCALAR_LATE));
  PB.registerCGSCCOptimizerLateEPCallback(At(PW_POINT_CGSCC_LATE));
  PB.registerOptimizerEarlyEPCallback(At(PW_POINT_OPTIMIZER_EARLY));
  PB.registerVectorizerStartEPCallback(At(PW_POINT_VECTORIZER_START));
  PB.registerOptimizerLastEPCallback(At(PW_POINT_OPTIMIZER_LAST));
  PB.registerFullLinkTimeOptimizationEarlyEPCallback(At(PW_POINT_LTO_EARLY));
  PB.registerFullLinkTimeOptimizationLastEPCallback(At(PW_POINT_LTO_LAST));
}

template <typename Manager>
void registerAnalyses(std::shared_ptr<PwHost> Host, PwUnit Unit, void *PwManagers::*Field) {
  Host->Builder->registerAnalysisRegistrationCallback([=](Manager &AM) {
    Host->Managers.*Field = &AM;
    Host->Rust.register_analyses(Host->Rust.state, Unit);
  });
}

PwPassEvent event(StringRef Pass, Any &IR, bool Changed) {
  auto Make = [&](PwUnit Unit, const void *Pointer) {
    return PwPassEvent{str(Pass), Unit, const_cast<void *>(Pointer), Changed};
  };
  if (auto *F = any_cast<const Function *>(&IR))
    return Make(PW_UNIT_FUNCTION, *F);
  if (auto *L = any_cast<const Loop *>(&IR))
    return Make(PW_UNIT_LOOP, *L);
  if (auto *C = any_cast<const LazyCallGraph::SCC *>(&IR))
    return Make(PW_UNIT_CGSCC, *C);
  auto *M = any_cast<const Module *>(&IR);
  return Make(PW_UNIT_MODULE, M ? *M : nullptr);
}

void registerInstrumentation(std::shared_ptr<PwHost> Host) {
  PassInstrumentationCallbacks *Callbacks = Host->Builder->getPassInstrumentationCallbacks();
  if (!Callbacks)
    return;
  auto Tell = [Host](auto Callback, PwPassEvent Event) { Callback(Host->Rust.state, &Event); };
  Callbacks->registerBeforeNonSkippedPassCallback(
      [=](StringRef Pass, Any IR) { Tell(Host->Rust.before_pass, event(Pass, IR, false)); });
  // These go in front, so that -print-after and -verify-each see what we do after a pass.
  Callbacks->registerAfterPassCallback(
      [=](StringRef Pass, Any IR, const PreservedAnalyses &PA) {
        Tell(Host->Rust.after_pass, event(Pass, IR, !PA.areAllPreserved()));
      },
      /*ToFront=*/true);
  Callbacks->registerAfterPassInvalidatedCallback(
      [=](StringRef Pass, const PreservedAnalyses &) {
        Tell(Host->Rust.after_pass, {str(Pass), PW_UNIT_LOOP, nullptr, true});
      },
      /*ToFront=*/true);
}

constexpr const char *OptionName = "pw-run";

} // namespace

PW_API uint32_t pw_plugin_api_version(void) { return LLVM_PLUGIN_API_VERSION; }

// The result lives until the PassBuilder, and all passes and analyses added through it, are gone.
PW_API PwHost *pw_host_attach(PwPassBuilder *Builder, PwHostCallbacks Callbacks) {
  auto Host = std::make_shared<PwHost>();
  Host->Builder = reinterpret_cast<PassBuilder *>(Builder);
  Host->Rust = Callbacks;
  registerParser<ModulePassManager>(Host);
  registerParser<CGSCCPassManager>(Host);
  registerParser<FunctionPassManager>(Host);
  registerParser<LoopPassManager>(Host);
  registerPoints(Host);
  registerAnalyses<ModuleAnalysisManager>(Host, PW_UNIT_MODULE, &PwManagers::module);
  registerAnalyses<FunctionAnalysisManager>(Host, PW_UNIT_FUNCTION, &PwManagers::function);
  registerAnalyses<LoopAnalysisManager>(Host, PW_UNIT_LOOP, &PwManagers::loop);
  registerInstrumentation(Host);
  // Passes may outlive the builder, which destroys its callbacks as it goes.
  std::shared_ptr<void> Watch(nullptr, [Host](void *) { Host->Builder = nullptr; });
  Host->Builder->registerParseAACallback([Watch](StringRef, AAManager &) { return false; });
  return Host.get();
}

// The managers that the host last registered analyses with.
PW_API const PwManagers *pw_host_managers(PwHost *Host) { return &Host->Managers; }

// The host's TargetMachine, or null.
PW_API void *pw_host_target_machine(PwHost *Host) {
  return Host->Builder ? Host->Builder->*targetField() : nullptr;
}

// Returns the table of the first passwright plugin in this PassBuilder. If there is none yet,
// `Table` becomes that table.
PW_API const void *pw_host_elect_owner(PwHost *Host, const void *Table) {
  // Plugins share nothing but LLVM. A pipeline name tells whether this builder has an owner, and
  // LLVM's table of symbols hands over the pointer.
  std::string Symbol = "passwright.owner." + utohexstr(uintptr_t(Host->Builder));
  FunctionPassManager Unused;
  if (!errorToBool(Host->Builder->parsePassPipeline(Unused, "pw-owner")))
    return sys::DynamicLibrary::SearchForAddressOfSymbol(Symbol);
  sys::DynamicLibrary::AddSymbol(Symbol, const_cast<void *>(Table));
  Host->Builder->registerPipelineParsingCallback(
      [](StringRef Name, FunctionPassManager &, auto) { return Name == "pw-owner"; });
  return Table;
}

PW_API void pw_host_name_pass(PwHost *Host, PwStr Name) {
  if (!Host->Builder)
    return;
  if (auto *Callbacks = Host->Builder->getPassInstrumentationCallbacks())
    Callbacks->addClassToPassName(str(Name), str(Name));
}

// Adds `-pw-run` to the host's options, unless another plugin has.
PW_API void pw_option_register(void) {
  if (!cl::getRegisteredOptions().count(OptionName))
    new cl::opt<std::string>(StringRef(OptionName), cl::value_desc("POINT=PIPELINE ..."),
                             cl::desc("Run passes at extension points, in place of PW_RUN"));
}

PW_API bool pw_option_value(PwTextSink Out) {
  cl::Option *Option = cl::getRegisteredOptions().lookup(OptionName);
  if (!Option || !Option->getNumOccurrences())
    return false;
  SinkStream(Out) << static_cast<cl::opt<std::string> *>(Option)->getValue();
  return true;
}

// Adds an option that takes any text, any number of times. Returns null if the name is taken.
// LLVM keeps both strings.
PW_API void *pw_option_new(PwStr Name, PwStr Help) {
  if (cl::getRegisteredOptions().count(str(Name)))
    return nullptr;
  return new cl::list<std::string>(str(Name), cl::desc(str(Help)), cl::ValueOptional);
}

// Writes each value as one piece.
PW_API void pw_option_values(void *Option, PwTextSink Out) {
  for (const std::string &Each : *static_cast<cl::list<std::string> *>(Option))
    Out.write(Out.state, str(Each));
}
