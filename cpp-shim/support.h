// What most parts of the shim need: conversions to and from the types of shim.h, above all.
#ifndef PASSWRIGHT_SUPPORT_H
#define PASSWRIGHT_SUPPORT_H

#include "shim.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/IR/Function.h"
#include "llvm/IR/Instruction.h"
#include "llvm/Support/raw_ostream.h"

// Defines NAME(), which returns a pointer to a private field. Only an explicit instantiation may
// name one. If LLVM changes the field's name or type, this stops compiling.
#define PW_EXPOSE_FIELD(NAME, TYPE, FIELD)                                                         \
  namespace {                                                                                      \
  using NAME##Type = TYPE;                                                                         \
  NAME##Type NAME();                                                                               \
  template <NAME##Type Field> struct NAME##Exposer {                                               \
    friend NAME##Type NAME() { return Field; }                                                     \
  };                                                                                               \
  template struct NAME##Exposer<FIELD>;                                                            \
  }

namespace pw {

inline llvm::StringRef str(PwStr S) { return {S.data, S.size}; }
inline PwStr str(llvm::StringRef S) { return {S.data(), S.size()}; }

inline void push(PwListSink Sink, const void *Item) {
  Sink.push(Sink.state, const_cast<void *>(Item));
}

inline void pushNumber(PwListSink Sink, intptr_t Number) {
  Sink.push(Sink.state, reinterpret_cast<void *>(Number));
}

// The function of an argument, or of an instruction or block that is linked; else null.
inline llvm::Function *functionOf(llvm::Value *V) {
  if (auto *I = llvm::dyn_cast<llvm::Instruction>(V))
    return I->getParent() ? I->getParent()->getParent() : nullptr;
  if (auto *Block = llvm::dyn_cast<llvm::BasicBlock>(V))
    return Block->getParent();
  auto *Arg = llvm::dyn_cast<llvm::Argument>(V);
  return Arg ? Arg->getParent() : nullptr;
}

// Lets LLVM's printers write to Rust.
class SinkStream final : public llvm::raw_ostream {
  PwTextSink Sink;
  uint64_t Written = 0;

  void write_impl(const char *Data, size_t Size) override {
    Sink.write(Sink.state, {Data, Size});
    Written += Size;
  }
  uint64_t current_pos() const override { return Written; }

public:
  explicit SinkStream(PwTextSink Sink) : raw_ostream(/*unbuffered=*/true), Sink(Sink) {}
  ~SinkStream() override { flush(); }
};

} // namespace pw

#endif
