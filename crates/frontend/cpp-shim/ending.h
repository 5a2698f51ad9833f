// A marker's `if` has a way round its statement. If the statement never reaches its end, clang
// would prepare the scopes around it for that way alone, and so make other code.
#pragma once

#include "clang/AST/ExprCXX.h"

namespace pw {
using namespace clang;

inline bool declaresMarker(const Stmt *S) {
  if (const auto *Group = dyn_cast_or_null<DeclStmt>(S)) {
    const auto *Variable = dyn_cast<VarDecl>(*Group->decl_begin());
    return Variable && Variable->getIdentifier() && Variable->getName() == "pw_marker_";
  }
  return S && !isa<IfStmt>(S) && llvm::any_of(S->children(), declaresMarker);
}

/// The statement that a `PW_STMT` or `PW_LOOP` marks, if `S` is the macro's `if`.
inline const Stmt *markedBy(const Stmt *S) {
  const auto *If = dyn_cast_or_null<IfStmt>(S);
  const auto *Test =
      If && If->getCond() ? dyn_cast<BinaryOperator>(If->getCond()->IgnoreImplicit()) : nullptr;
  bool IsFalse = Test && Test->getOpcode() == BO_LAnd &&
                 isa<IntegerLiteral>(Test->getRHS()->IgnoreImplicit()) &&
                 cast<IntegerLiteral>(Test->getRHS()->IgnoreImplicit())->getValue().isZero();
  return IsFalse && declaresMarker(Test) ? If->getElse() : nullptr;
}

/// Whether a `break` in it may leave it.
inline bool mayBreak(const Stmt *S) {
  if (!S || isa<BreakStmt>(S))
    return S;
  // The body is the last child of each of these but `do`.
  const Stmt *Body = nullptr;
  if (const auto *Do = dyn_cast<DoStmt>(S))
    Body = Do->getBody();
  else if (isa<ForStmt, WhileStmt, SwitchStmt>(S))
    for (const Stmt *Child : S->children())
      Body = Child;
  return llvm::any_of(S->children(), [&](const Stmt *It) { return It != Body && mayBreak(It); });
}

/// It is false where in doubt.
inline bool neverEnds(const Stmt *S) {
  auto IsEndless = [](const Stmt *Loop, const Expr *Condition) {
    // Folding any other condition may give what the generated code does not.
    const Expr *Bare = Condition ? Condition->IgnoreParenImpCasts() : nullptr;
    const auto *Number = dyn_cast_or_null<IntegerLiteral>(Bare);
    const auto *Truth = dyn_cast_or_null<CXXBoolLiteralExpr>(Bare);
    bool Holds = !Bare || (Number && !Number->getValue().isZero()) || (Truth && Truth->getValue());
    return Holds && llvm::none_of(Loop->children(), mayBreak);
  };
  if (const Stmt *Inner = markedBy(S))
    return neverEnds(Inner);
  if (const auto *Attributed = dyn_cast<AttributedStmt>(S))
    return neverEnds(Attributed->getSubStmt());
  if (const auto *Block = dyn_cast<CompoundStmt>(S))
    return !Block->body_empty() && neverEnds(Block->body_back());
  if (const auto *For = dyn_cast<ForStmt>(S))
    return IsEndless(For, For->getCond());
  if (const auto *While = dyn_cast<WhileStmt>(S))
    return IsEndless(While, While->getCond());
  if (const auto *Do = dyn_cast<DoStmt>(S))
    return IsEndless(Do, Do->getCond());
  return isa<ReturnStmt, GotoStmt, BreakStmt, ContinueStmt>(S);
}

} // namespace pw
