// Runs the walker ahead of clang's code generator, on the same AST.
#include "walker.h"
#include "clang/AST/ASTConsumer.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendPluginRegistry.h"

using namespace clang;

namespace {

class Consumer : public ASTConsumer {
public:
  explicit Consumer(CompilerInstance &Compiler)
      : Compiler(Compiler), Out(Compiler.getASTContext()), Walk(Compiler.getASTContext(), Out) {}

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

class Action : public PluginASTAction {
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &Compiler, StringRef) override {
    using namespace frontend;
    // Any other action would show or store the changed AST.
    if (llvm::is_contained({EmitAssembly, EmitBC, EmitLLVM, EmitObj},
                           Compiler.getFrontendOpts().ProgramAction))
      return std::make_unique<Consumer>(Compiler);
    return std::make_unique<ASTConsumer>();
  }

  bool ParseArgs(const CompilerInstance &, const std::vector<std::string> &) override {
    return true;
  }

  ActionType getActionType() override { return AddBeforeMainAction; }
};

FrontendPluginRegistry::Add<Action> Registered("passwright", "shows passwright every macro");

} // namespace
