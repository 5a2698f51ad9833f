// Writes notes into the AST, in forms that clang's code generator carries to the IR.
// src/source/text.rs reads them, and describes each.
#pragma once

#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/AST/Expr.h"
#include "clang/Basic/Builtins.h"
#include "clang/Basic/SourceManager.h"
#include <map>

namespace pw {
using namespace clang;

class Notes {
public:
  explicit Notes(ASTContext &Context) : Context(Context) {}

  /// Says something of a macro, once, and returns the note's number.
  unsigned add(const AnnotateAttr *Macro, const Twine &Text) {
    auto [Known, IsNew] = Numbers.try_emplace({Macro, Text.str()}, All.size());
    if (IsNew) {
      auto IsDependent = [](const Expr *Argument) { return !isa<ConstantExpr>(Argument); };
      unsigned Count = llvm::any_of(Macro->args(), IsDependent) ? 0 : Macro->args_size();
      std::string Whole = (Macro->getAnnotation() + "\t" + Twine(All.size()) + "\t" + Text).str();
      All.push_back(AnnotateAttr::CreateImplicit(Context, Whole, Macro->args_begin(), Count));
    }
    return Known->second;
  }

  /// The variable whose annotations are the notes, or null if there are none.
  VarDecl *variable() {
    if (All.empty())
      return nullptr;
    SourceManager &Sources = Context.getSourceManager();
    SourceLocation At = Sources.getLocForStartOfFile(Sources.getMainFileID());
    auto *Variable = VarDecl::Create(Context, Context.getTranslationUnitDecl(), At, At,
                                     &Context.Idents.get("pw.notes"), Context.IntTy,
                                     Context.getTrivialTypeSourceInfo(Context.IntTy), SC_None);
    Variable->setInit(number(0, At));
    // Without a pass plugin it reaches the object, and must not clash with those of other files.
    Variable->addAttr(WeakAttr::CreateImplicit(Context));
    Variable->addAttr(NoDebugAttr::CreateImplicit(Context));
    for (AnnotateAttr *Note : All)
      Variable->addAttr(Note);
    return Variable;
  }

  /// The same lvalue, with its alignment and its type for alias analysis, and a mark for each note.
  Expr *marked(Expr *Place, ArrayRef<unsigned> Marks) {
    SourceLocation At = Place->getExprLoc();
    auto *Once = new (Context)
        OpaqueValueExpr(At, Place->getType(), Place->getValueKind(), Place->getObjectKind(), Place);
    SmallVector<Expr *> Steps{Once};
    for (unsigned Note : Marks)
      Steps.push_back(
          mark(Note, Place->getObjectKind() == OK_Ordinary ? address(Once) : number(1, At)));
    Steps.push_back(new (Context) ParenExpr(At, At, Once));
    return PseudoObjectExpr::Create(Context, Place, Steps, Steps.size() - 1);
  }

  /// The same block, with a mark for each note at its start.
  Stmt *marked(CompoundStmt *Block, ArrayRef<unsigned> Marks) {
    SmallVector<Stmt *> Steps;
    for (unsigned Note : Marks)
      Steps.push_back(mark(Note, number(1, Block->getLBracLoc())));
    llvm::append_range(Steps, Block->body());
    auto Options =
        Block->hasStoredFPFeatures() ? Block->getStoredFPFeatures() : FPOptionsOverride();
    return CompoundStmt::Create(Context, Steps, Options, Block->getLBracLoc(),
                                Block->getRBracLoc());
  }

  /// The same statement, followed by `__builtin_unreachable()`.
  Stmt *ended(Stmt *S) {
    SourceLocation At = S->getEndLoc();
    Stmt *End = call(Builtin::BI__builtin_unreachable, Context.VoidTy, {}, At);
    return CompoundStmt::Create(Context, {S, End}, {}, S->getBeginLoc(), At);
  }

private:
  /// `__builtin_assume(__builtin_annotation(Value, "pw.mark.N"))`. Constant evaluation passes over
  /// an assumption, so clang folds all that it would have folded.
  Expr *mark(unsigned Note, Expr *Value) {
    SourceLocation At = Value->getExprLoc();
    std::string Text = "pw.mark." + std::to_string(Note);
    QualType TextType = Context.getStringLiteralArrayType(Context.CharTy, Text.size());
    Expr *Literal = StringLiteral::Create(Context, Text, {}, false, TextType, At);
    Expr *Annotated = call(Builtin::BI__builtin_annotation, Value->getType(), {Value, Literal}, At);
    return call(Builtin::BI__builtin_assume, Context.VoidTy,
                {convert(Annotated, CK_IntegralToBoolean, Context.BoolTy)}, At);
  }

  Expr *call(Builtin::ID Which, QualType Result, ArrayRef<Expr *> Arguments, SourceLocation At) {
    FunctionDecl *&Callee = Builtins[Which];
    if (!Callee) {
      Callee = FunctionDecl::Create(Context, Context.getTranslationUnitDecl(), At, At,
                                    &Context.Idents.get(Context.BuiltinInfo.getName(Which)),
                                    Context.getFunctionType(Result, {}, {}), nullptr, SC_Extern);
      Callee->addAttr(BuiltinAttr::CreateImplicit(Context, Which));
      // clang drops an assumption that has side effects.
      Callee->addAttr(ConstAttr::CreateImplicit(Context));
    }
    Expr *Name =
        new (Context) DeclRefExpr(Context, Callee, false, Callee->getType(), VK_LValue, At);
    Name = convert(Name, CK_FunctionToPointerDecay, Context.getPointerType(Callee->getType()));
    return CallExpr::Create(Context, Name, Arguments, Result, VK_PRValue, At, {});
  }

  Expr *address(Expr *Place) {
    Expr *Pointer =
        UnaryOperator::Create(Context, Place, UO_AddrOf, Context.getPointerType(Place->getType()),
                              VK_PRValue, OK_Ordinary, Place->getExprLoc(), false, {});
    return convert(Pointer, CK_PointerToIntegral, Context.getUIntPtrType());
  }

  Expr *convert(Expr *Value, CastKind Kind, QualType To) {
    return ImplicitCastExpr::Create(Context, To, Kind, Value, nullptr, VK_PRValue, {});
  }

  Expr *number(uint64_t Value, SourceLocation At) {
    return IntegerLiteral::Create(Context, llvm::APInt(Context.getIntWidth(Context.IntTy), Value),
                                  Context.IntTy, At);
  }

  ASTContext &Context;
  std::vector<AnnotateAttr *> All;
  std::map<std::pair<const AnnotateAttr *, std::string>, unsigned> Numbers;
  std::map<Builtin::ID, FunctionDecl *> Builtins;
};

} // namespace pw
