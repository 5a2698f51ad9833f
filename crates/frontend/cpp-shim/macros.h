// Finds the macros of passwright.h that apply to a declaration or a type.
#pragma once

#include "notes.h"
#include "clang/AST/DeclCXX.h"
#include "clang/AST/RecordLayout.h"
#include "llvm/ADT/DenseSet.h"

namespace pw {

using MacroList = SmallVector<AnnotateAttr *, 2>;

/// Some bytes of an object, and a macro on the field that they hold.
struct Part {
  AnnotateAttr *Macro;
  uint64_t Offset, Size;
  /// Whether other fields may lie in the same bytes.
  bool IsShared;
};

class Macros {
public:
  Macros(ASTContext &Context, Notes &Out) : Context(Context), Out(Out) {}

  /// Whether it is one of ours. If so, it is listed, and its text from now on ends in its number.
  /// All copies that clang makes of an attribute have one location, and so one number.
  bool admit(AnnotateAttr *Macro) {
    StringRef Text = Macro->getAnnotation(), Prefix = Text.take_front(strlen("pw.fact."));
    if (Prefix != "pw.fact." && Prefix != "pw.stmt." && Prefix != "pw.loop.")
      return false;
    auto Number = Macro->getLocation().getRawEncoding();
    if (!Text.contains('\t'))
      Macro->setAnnotation(Context, (Text + "\t" + Twine(Number)).str());
    if (Listed.insert(Number).second) {
      PresumedLoc At = Context.getSourceManager().getPresumedLoc(Macro->getLocation());
      Out.add(Macro, Twine(isInMainFile(Macro->getLocation()) ? "main\t" : "header\t") +
                         Twine(At.getLine()) + "\t" + At.getFilename());
    }
    return true;
  }

  bool isInMainFile(SourceLocation At) const { return Context.getSourceManager().isInMainFile(At); }

  MacroList writtenOn(const Decl *D) {
    MacroList Found;
    for (AnnotateAttr *Macro : D->specific_attrs<AnnotateAttr>())
      if (admit(Macro))
        Found.push_back(Macro);
    return Found;
  }

  /// Those on the typedefs that name the type or its elements, and on its struct, union or enum.
  MacroList ofType(QualType Type) {
    MacroList Found;
    while (true) {
      if (const auto *Alias = Type->getAs<TypedefType>()) {
        Found.append(writtenOn(Alias->getDecl()));
        Type = Alias->desugar();
      } else if (const ArrayType *Array = Type->getAsArrayTypeUnsafe()) {
        Type = Array->getElementType();
      } else {
        if (const TagDecl *Tag = Type->getAsTagDecl())
          Found.append(writtenOn(Tag));
        return Found;
      }
    }
  }

  /// Also gives a variable or field the macros of its type, and a field those of its struct, so
  /// that clang annotates it as if they were written there.
  MacroList of(Decl *D) {
    if (isa<VarDecl, FieldDecl>(D) && !D->isTemplated() && Completed.insert(D).second) {
      MacroList Implied = ofType(cast<ValueDecl>(D)->getType());
      if (auto *Field = dyn_cast<FieldDecl>(D))
        Implied.append(writtenOn(Field->getParent()));
      for (AnnotateAttr *Macro : Implied)
        D->addAttr(Macro->clone(Context));
    }
    return writtenOn(D);
  }

  /// Adds the fields of a type that have macros. A union or an array counts as one field.
  void findParts(QualType Type, uint64_t Offset, SmallVectorImpl<Part> &Found) {
    const RecordDecl *Record = Type->getBaseElementTypeUnsafe()->getAsRecordDecl();
    if (!Record || !(Record = Record->getDefinition()) || Record->isInvalidDecl())
      return;
    size_t First = Found.size();
    const ASTRecordLayout &Layout = Context.getASTRecordLayout(Record);
    if (const auto *Class = dyn_cast<CXXRecordDecl>(Record))
      for (const CXXBaseSpecifier &Base : Class->bases())
        if (!Base.isVirtual()) {
          CharUnits Start = Layout.getBaseClassOffset(Base.getType()->getAsCXXRecordDecl());
          findParts(Base.getType(), Offset + Start.getQuantity(), Found);
        }
    for (FieldDecl *Field : Record->fields()) {
      uint64_t Bit = Layout.getFieldOffset(Field->getFieldIndex());
      uint64_t Start = Offset + Bit / Context.getCharWidth();
      for (AnnotateAttr *Macro : of(Field))
        Found.push_back({Macro, Start, Field->isBitField() ? 1 : sizeOf(Field->getType()),
                         Field->isBitField()});
      findParts(Field->getType(), Start, Found);
    }
    if (Type->isArrayType() || Record->isUnion())
      for (Part &Each : llvm::drop_begin(Found, First))
        Each = {Each.Macro, Offset, sizeOf(Type), true};
  }

  uint64_t sizeOf(QualType Type) const {
    return Context.getTypeSizeInCharsIfKnown(Type).value_or(CharUnits::Zero()).getQuantity();
  }

private:
  ASTContext &Context;
  Notes &Out;
  llvm::DenseSet<SourceLocation::UIntTy> Listed;
  llvm::DenseSet<const Decl *> Completed;
};

} // namespace pw
