// Runs the walker ahead of clang's code generator, on the same AST.
#include "walker.h"
#include "clang/AST/ASTConsumer.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendPluginRegistry.h"
#include "llvm/Support/Path.h"

using namespace clang;

namespace {

class Consumer : public ASTConsumer {
public:
  explicit Consumer(CompilerInstance &Compiler)
      : Compiler(Compiler), Out(Compiler.getASTContext()), Walk(Compiler.getASTContext(), Out) {
    Walk.MayEndPaths = !Compiler.getCodeGenOpts().CoverageMapping &&
                       !Compiler.getLangOpts().Sanitize.has(SanitizerKind::Unreachable);
  }

  bool HandleTopLevelDecl(DeclGroupRef Group) override {
    for (Decl *D : Group)
      handle(D);
    return true;
  }

  void HandleCXXStaticMemberVarInstantiation(VarDecl *Variable) override { handle(Variable); }

  void HandleTranslationUnit(ASTContext &) override {
    if (!hasWork())
      return;
    Walk.finish();
    IsFinished = true;
    if (VarDecl *Notes = Out.variable())
      Compiler.getASTConsumer().HandleTopLevelDecl(DeclGroupRef(Notes));
  }

private:
  void handle(Decl *D) {
    if (hasWork())
      Walk.definition(D);
  }

  /// A file costs nothing until the lexer has met the attribute's name.
  bool hasWork() {
    IdentifierTable &Names = Compiler.getASTContext().Idents;
    IdentifierInfoLookup *Precompiled = Names.getExternalIdentifierLookup();
    MayHaveMacros = MayHaveMacros || Names.find("annotate") != Names.end() ||
                    (Precompiled && Precompiled->get("annotate"));
    return MayHaveMacros && !IsFinished && !Compiler.getDiagnostics().hasErrorOccurred();
  }

  CompilerInstance &Compiler;
  pw::Notes Out;
  pw::Walker Walk;
  bool MayHaveMacros = false, IsFinished = false;
};

/// Gives the IR locations, unless it is to have them anyway. `pw-emit` knows them by their unit's
/// flags, and removes them again.
void trackPositions(CompilerInstance &Compiler) {
  CodeGenOptions &Options = Compiler.getCodeGenOpts();
  const LangOptions &Language = Compiler.getLangOpts();
  // gcov has locations without saying so.
  bool HasOwn = Options.getDebugInfo() != llvm::codegenoptions::NoDebugInfo ||
                !Options.CoverageNotesFile.empty() || !Options.CoverageDataFile.empty();
  bool WouldShip = Language.OpenMP || !Language.Sanitize.empty();
  // With -save-temps, a later job runs the passes.
  bool WouldStay = Options.DisableLLVMPasses && Options.SaveTempsFilePrefix.empty();
  if (HasOwn || WouldShip || WouldStay)
    return;
  Options.setDebugInfo(llvm::codegenoptions::LocTrackingOnly);
  Options.DwarfDebugFlags = "passwright: positions only";
  // Records must not depend on where the checkout is. It is taken to be the folder that holds both
  // the working directory and the source file, whose files are named from the working directory.
  SmallString<128> Folder(Options.DebugCompilationDir), Name;
  // An empty name would stand for the working directory.
  Options.DebugPrefixMap.emplace_back(Options.DebugCompilationDir = "<none>", "");
  const FrontendInputFile &Input = Compiler.getFrontendOpts().Inputs.front();
  if (!Input.isFile() || !llvm::sys::path::is_absolute(Input.getFile()) ||
      !llvm::sys::path::is_absolute(Folder))
    return;
  for (; llvm::sys::path::has_relative_path(Folder); Name += "../") {
    if (std::string Inside = (Folder + "/").str(); Input.getFile().starts_with(Inside)) {
      Options.DebugPrefixMap.emplace_back(Inside, Name.str());
      return;
    }
    llvm::sys::path::remove_filename(Folder);
  }
}

class Action : public PluginASTAction {
  bool WantsPositions = false;

  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &Compiler, StringRef) override {
    using namespace frontend;
    // Any other action would show or store the changed AST.
    if (!llvm::is_contained({EmitAssembly, EmitBC, EmitLLVM, EmitObj},
                            Compiler.getFrontendOpts().ProgramAction))
      return std::make_unique<ASTConsumer>();
    if (WantsPositions)
      trackPositions(Compiler);
    return std::make_unique<Consumer>(Compiler);
  }

  bool ParseArgs(const CompilerInstance &, const std::vector<std::string> &Arguments) override {
    WantsPositions = llvm::is_contained(Arguments, "positions");
    return true;
  }

  ActionType getActionType() override { return AddBeforeMainAction; }
};

FrontendPluginRegistry::Add<Action> Registered("passwright", "shows passwright every macro");

} // namespace
