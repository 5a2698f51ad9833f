// Runs the code generator on numbered IR, and reports its instructions just before it prints them.
#include "origins.h"
#include "settings.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/PseudoSourceValue.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/IR/DIBuilder.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/MCContext.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

#if LLVM_VERSION_MAJOR >= 18
#define OBJECT_FILE CodeGenFileType::ObjectFile
#else
#define OBJECT_FILE CGFT_ObjectFile
#endif

namespace {

using pw::bytes, pw::text;

uint32_t originOf(const DebugLoc &At) { return pw::Origins::single(At); }

// Gives each instruction a line of its own, and returns how many each function has. Debug info
// stays, since some passes count its instructions, against LLVM's own rule.
StringMap<uint32_t> numberInstructions(Module &M) {
  if (M.debug_compile_units().empty())
    StripDebugInfo(M);
  DIBuilder Builder(M);
  DIFile *File = Builder.createFile("", "");
  Builder.createCompileUnit(dwarf::DW_LANG_C, File, "", /*isOptimized=*/true, "", 0, "",
                            DICompileUnit::NoDebug);
  DISubroutineType *Type = Builder.createSubroutineType({});
  StringMap<uint32_t> Sizes;
  for (Function &F : M) {
    if (F.isDeclaration())
      continue;
    if (!F.getSubprogram()) {
      stripDebugInfo(F);
      F.setSubprogram(Builder.createFunction(File, "", "", File, 0, Type, 0, DINode::FlagZero,
                                             DISubprogram::SPFlagDefinition));
    }
    uint32_t &Line = Sizes[F.getName()];
    for (Instruction &I : instructions(F)) {
      DILocation *Old = I.getDebugLoc();
      I.setDebugLoc(DILocation::get(M.getContext(), isa<DbgInfoIntrinsic>(I) ? 0 : ++Line,
                                    pw::Origins::Column, Old ? Old->getScope() : F.getSubprogram(),
                                    Old ? Old->getInlinedAt() : nullptr));
    }
  }
  Builder.finalize();
  return Sizes;
}

// The origin of the last instruction before this one in its block that writes what it tests.
uint32_t testedBy(const MachineInstr &MI) {
  const TargetRegisterInfo *Registers = MI.getMF()->getSubtarget().getRegisterInfo();
  for (const MachineInstr *Before = MI.getPrevNode(); Before; Before = Before->getPrevNode())
    for (const MachineOperand &Operand : MI.operands())
      if (Operand.isReg() && Operand.isUse() && Operand.getReg() && !Before->isMetaInstruction() &&
          Before->modifiesRegister(Operand.getReg(), Registers))
        return originOf(Before->getDebugLoc());
  return 0;
}

// The code of a jump table has no location, but stays in the IR block of its switch.
uint32_t switchOf(const MachineInstr &MI) {
  auto IsTable = [](const MachineMemOperand *Memory) {
    return Memory->getPseudoValue() && Memory->getPseudoValue()->isJumpTable();
  };
  const BasicBlock *Block = MI.getParent()->getBasicBlock();
  if (!Block || !isa<SwitchInst>(Block->getTerminator()) ||
      !(MI.isIndirectBranch() || any_of(MI.memoperands(), IsTable)))
    return 0;
  return originOf(Block->getTerminator()->getDebugLoc());
}

bool isIndexed(const MachineInstr &MI) {
  auto IsNamed = [](const MachineMemOperand *Memory) { return Memory->getValue(); };
  if (!MI.mayLoadOrStore() || MI.isCall() || any_of(MI.memoperands(), IsNamed))
    return false;
  // Only some targets say which operands make up the address.
  ArrayRef<MCOperandInfo> Infos = MI.getDesc().operands();
  auto IsAddress = [](const MCOperandInfo &Info) {
    return Info.OperandType == MCOI::OPERAND_MEMORY;
  };
  bool AreMarked = any_of(Infos, IsAddress);
  int Registers = 0;
  for (auto [Operand, Info] : zip(MI.operands(), Infos)) {
    if (Operand.isReg() && Operand.isUse() && Operand.getReg() && (!AreMarked || IsAddress(Info)))
      Registers += !MI.getMF()->getRegInfo().isReserved(Operand.getReg());
    // With the low bits of a constant's address, one register holds the high bits.
    Registers -= Operand.isCPI() && Operand.getTargetFlags();
  }
  return Registers > 0;
}

class Reporter {
  const PwCodeSink &Sink;
  StringMap<uint32_t> Sizes;
  uint64_t Labels = 0;
  // The IR's loads and stores by their address, and whether they are stores.
  using Access = std::pair<const Value *, unsigned>;
  DenseMap<Access, SmallVector<uint32_t, 2>> Origins;
  DenseMap<Access, uint32_t> Lists;

  MCSymbol *label(MachineFunction &MF) {
    return MF.getContext().getOrCreateSymbol("pw label " + Twine(Labels++));
  }

  void reportAccess(Access Key) {
    auto Found = Origins.find(Key);
    if (Found == Origins.end())
      return;
    auto [List, IsNew] = Lists.try_emplace(Key, Lists.size());
    Sink.access(Sink.state, List->second, Found->second.data(), IsNew ? Found->second.size() : 0);
  }

  void report(MachineInstr &MI, const TargetInstrInfo &TII) {
    PwCodeInst Inst{};
    Inst.origin = originOf(MI.getDebugLoc());
    Inst.is_predicated = TII.isPredicated(MI);
    Inst.is_conditional = MI.isConditionalBranch() || (Inst.is_predicated && MI.isTerminator());
    Inst.is_indirect = MI.isIndirectBranch();
    Inst.is_call = MI.isCall();
    Inst.loads = MI.mayLoad();
    Inst.stores = MI.mayStore();
    StringRef Name = TII.getName(MI.getOpcode());
    Inst.divides = Name.contains("DIV") || Name.starts_with("REM");
    Inst.is_volatile = any_of(MI.memoperands(), std::mem_fn(&MachineMemOperand::isVolatile));
    // Two spills that were joined no longer look like one.
    bool IsJoinedSpill =
        !Inst.origin && Inst.stores && !MI.memoperands_empty() &&
        all_of(MI.memoperands(), [](MachineMemOperand *Memory) {
          return isa_and_present<FixedStackPseudoSourceValue>(Memory->getPseudoValue());
        });
    Inst.is_frame = IsJoinedSpill || MI.getFlag(MachineInstr::FrameSetup) ||
                    (MI.getFlag(MachineInstr::FrameDestroy) && !MI.isReturn()) ||
                    MI.getSpillSize(&TII) || MI.getRestoreSize(&TII);
    Inst.names_symbol = any_of(MI.operands(), [](const MachineOperand &Operand) {
      return Operand.isGlobal() || Operand.isSymbol();
    });
    for (MachineMemOperand *Memory : MI.memoperands())
      if (LLT Type = Memory->getMemoryType(); Type.isValid() && !Memory->getOffset())
        Inst.accessed_bytes = Type.getSizeInBytes().getKnownMinValue();
    Inst.is_indexed = isIndexed(MI);
    Inst.tested = Inst.is_conditional || Inst.is_predicated ? testedBy(MI) : switchOf(MI);
    Sink.inst(Sink.state, Inst);
    if (ArrayRef<uint32_t> List = Traced.several(MI.getDebugLoc()); !List.empty() && !Inst.is_frame)
      Sink.merged(Sink.state, List.data(), List.size());
    for (MachineMemOperand *Memory : MI.memoperands()) {
      if (Memory->isLoad())
        reportAccess({Memory->getValue(), false});
      if (Memory->isStore())
        reportAccess({Memory->getValue(), true});
    }
  }

  // An instruction holds only one label before it and one after it, and may have another feature's.
  // Ours then stands by itself, or among a block's terminators, where nothing may, is missing.
  void report(MachineBasicBlock &Block, const TargetInstrInfo &TII) {
    MachineFunction &MF = *Block.getParent();
    auto Insert = [&](MachineBasicBlock::iterator Before, MCSymbol *Label) {
      BuildMI(Block, Before, DebugLoc(), TII.get(TargetOpcode::ANNOTATION_LABEL)).addSym(Label);
    };
    MachineInstr *Last = nullptr;
    for (MachineInstr &MI : Block) {
      if (MI.isMetaInstruction())
        continue;
      if (MCSymbol *Start = label(MF); !MI.getPreInstrSymbol())
        MI.setPreInstrSymbol(MF, Start);
      else if (!Last || !Last->isTerminator())
        Insert(MI, Start);
      report(*(Last = &MI), TII);
    }
    if (MCSymbol *End = label(MF); Last && !Last->getPostInstrSymbol())
      Last->setPostInstrSymbol(MF, End);
    else if (!Last || !Last->isTerminator())
      Insert(Block.end(), End);
  }

public:
  pw::Origins Traced;

  Reporter(const PwCodeSink &Sink, StringMap<uint32_t> Sizes)
      : Sink(Sink), Sizes(std::move(Sizes)) {}

  void report(MachineFunction &MF) {
    Origins.clear();
    Lists.clear();
    for (Instruction &I : instructions(MF.getFunction()))
      if (const Value *Address = getLoadStorePointerOperand(&I))
        if (uint32_t Origin = originOf(I.getDebugLoc()))
          Origins[{Address, isa<StoreInst>(I)}].push_back(Origin);
    DenseMap<const MachineBasicBlock *, uint32_t> Numbers;
    for (MachineBasicBlock &Block : MF)
      Numbers.try_emplace(&Block, Numbers.size());
    Sink.function(Sink.state, bytes(MF.getName()), Sizes.lookup(MF.getName()));
    for (MachineBasicBlock &Block : MF) {
      SmallVector<uint32_t> Successors;
      for (MachineBasicBlock *Next : Block.successors())
        Successors.push_back(Numbers.lookup(Next));
      Sink.block(Sink.state, Successors.data(), Successors.size());
      report(Block, *MF.getSubtarget().getInstrInfo());
    }
  }
};

// Puts our passes among those that the target adds.
struct Interposer : legacy::PassManager {
  Reporter Report;
  bool HasPrinter = false;
  explicit Interposer(Reporter Report) : Report(std::move(Report)) {}

  void look(std::function<void(MachineFunction &)> At) { PassManager::add(new pw::Onlooker(At)); }

  void add(Pass *Next) override {
    StringRef Name = Next->getPassName();
    // These are the passes that lose origins.
    auto Kind = StringSwitch<std::optional<pw::PassKind>>(Name)
                    .Case("Control Flow Optimizer", pw::PassKind::Folds)
                    .EndsWith("Block Placement", pw::PassKind::Copies)
                    .Case("If Converter", pw::PassKind::Predicates)
                    .Default(std::nullopt);
    if (Kind)
      look([this](MachineFunction &MF) { Report.Traced.remember(MF); });
    if (Name.ends_with("Assembly Printer") && !std::exchange(HasPrinter, true))
      look([this](MachineFunction &MF) { Report.report(MF); });
    PassManager::add(Next);
    if (Kind)
      look([this, Kind](MachineFunction &MF) { Report.Traced.restore(MF, *Kind); });
  }
};

// The host's own run will repeat the warnings.
struct ErrorsOnly : DiagnosticHandler {
  std::string &Errors;
  explicit ErrorsOnly(std::string &Errors) : Errors(Errors) {}
  bool handleDiagnostics(const DiagnosticInfo &Info) override {
    raw_string_ostream OS(Errors);
    DiagnosticPrinterRawOStream Printer(OS);
    if (Info.getSeverity() == DS_Error && Errors.empty())
      Info.print(Printer);
    return true;
  }
};

std::string generate(StringRef Bitcode, const PwCodeTarget &Settings, TargetMachine *Host,
                     const PwCodeSink &Sink) {
  std::string Problem;
  LLVMContext Context;
  Context.setDiscardValueNames(true);
  Context.setDiagnosticHandler(std::make_unique<ErrorsOnly>(Problem));
  auto Parsed = parseBitcodeFile(MemoryBufferRef(Bitcode, ""), Context);
  if (!Parsed)
    return toString(Parsed.takeError());
  Module &M = **Parsed;
  std::unique_ptr<TargetMachine> Machine = pw::createMachine(M, Settings, Host, Problem);
  if (!Machine || !Machine->getTargetTriple().isOSBinFormatELF() ||
      !Machine->isCompatibleDataLayout(M.getDataLayout()))
    return "LLVM makes no ELF object for this target. " + Problem;
  SmallString<0> Object;
  raw_svector_ostream OS(Object);
  Interposer Passes({Sink, numberInstructions(M)});
  Passes.add(createTargetTransformInfoWrapperPass(Machine->getTargetIRAnalysis()));
  Passes.add(new TargetLibraryInfoWrapperPass(Machine->getTargetTriple()));
  if (Machine->addPassesToEmitFile(Passes, OS, nullptr, OBJECT_FILE) || !Passes.HasPrinter)
    return "LLVM prints no machine code for this target";
  Passes.run(M);
  Sink.object(Sink.state, bytes(Object));
  return Problem;
}

} // namespace

bool pw_code_describe(void *Machine, const PwCodeSettingsSink *Sink) {
  TargetMachine &Host = *static_cast<TargetMachine *>(Machine);
  SmallVector<uint32_t> Numbers = pw::settingsOf(Host);
  Sink->target(Sink->state,
               {bytes(Host.getTargetTriple().str()), bytes(Host.getTargetCPU()),
                bytes(Host.getTargetFeatureString()), bytes(Host.Options.MCOptions.ABIName),
                Numbers.data(), Numbers.size()});
  bool IsAll = !Host.Options.BBSectionsFuncListBuf;
  for (const auto &Entry : cl::getRegisteredOptions()) {
    const cl::Option &Option = *Entry.second;
    if (!Option.getNumOccurrences() || !pw::isLlvms(Option) || pw::addsNothing(Option.ArgStr))
      continue;
    if (std::optional<std::string> Value = pw::valueOf(Option))
      Sink->option(Sink->state, bytes((Option.ArgStr + "=" + *Value).str()));
    else
      IsAll = false;
  }
  return IsAll;
}

void pw_code_set_option(PwCodeBytes Text, bool IsSet) {
  auto [Name, Value] = text(Text).split('=');
  cl::Option *Option = cl::getRegisteredOptions().lookup(Name);
  if (!Option || !pw::valueOf(*Option))
    return;
  Option->reset();
  if (IsSet)
    Option->addOccurrence(0, Name, Value);
}

void pw_code_generate(PwCodeBytes Bitcode, const PwCodeTarget *Settings, void *Machine,
                      const PwCodeSink *Sink) {
  std::string Problem =
      generate(text(Bitcode), *Settings, static_cast<TargetMachine *>(Machine), *Sink);
  if (!Problem.empty())
    Sink->problem(Sink->state, bytes(Problem));
}
