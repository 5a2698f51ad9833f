// Conversions that the analyses share.
#ifndef PASSWRIGHT_ANALYSIS_SUPPORT_H
#define PASSWRIGHT_ANALYSIS_SUPPORT_H

#include "compat.h"
#include "support.h"
#include "llvm/IR/ConstantRange.h"
#include "llvm/IR/Instruction.h"
#include "llvm/IR/Module.h"

namespace pw {

inline llvm::Instruction *inst(LLVMValueRef V) {
  return static_cast<llvm::Instruction *>(llvm::unwrap(V));
}

inline PwAnswer answer(std::optional<bool> Known) {
  return !Known ? PW_ANSWER_UNKNOWN : *Known ? PW_ANSWER_YES : PW_ANSWER_NO;
}

inline PwBits bits(const llvm::APInt &Value) {
  return {Value.getRawData()[0], Value.getNumWords() > 1 ? Value.getRawData()[1] : 0};
}

inline PwRange range(const llvm::ConstantRange &R) {
  return {bits(R.getLower()), bits(R.getUpper()), R.getBitWidth() > 128 ? 0 : R.getBitWidth()};
}

template <typename Range> void pushAll(PwListSink Out, Range &&Items) {
  for (const void *Item : Items)
    push(Out, Item);
}

} // namespace pw

#endif
