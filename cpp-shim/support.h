// Conversions between the types of api/base.h and LLVM's.
#ifndef PASSWRIGHT_SUPPORT_H
#define PASSWRIGHT_SUPPORT_H

#include "shim.h"
#include "llvm/ADT/StringRef.h"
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
};

} // namespace pw

#endif
