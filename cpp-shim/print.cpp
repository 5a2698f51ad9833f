// Printing and verifying the IR.
#include "support.h"
#include "llvm/IR/AssemblyAnnotationWriter.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/ModuleSlotTracker.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Support/FormattedStream.h"

using namespace llvm;
using namespace pw;

PW_API void pw_value_print(LLVMValueRef Ref, bool AsOperand, PwTextSink Out) {
  SinkStream OS(Out);
  Function *F = isa<Function>(unwrap(Ref)) ? unwrap<Function>(Ref) : functionOf(unwrap(Ref));
  if (AsOperand)
    return unwrap(Ref)->printAsOperand(OS, /*PrintType=*/false);
  if (!F)
    return unwrap(Ref)->print(OS);
  // By default, LLVM would first number the metadata of every other function too.
  ModuleSlotTracker Slots(F->getParent(), /*ShouldInitializeAllMetadata=*/false);
  Slots.incorporateFunction(*F);
  unwrap(Ref)->print(OS, Slots);
}

PW_API void pw_type_print(LLVMTypeRef T, PwTextSink Out) {
  SinkStream OS(Out);
  unwrap(T)->print(OS, /*IsForDebug=*/false, /*NoDetails=*/true);
}

PW_API void pw_metadata_print(LLVMMetadataRef M, PwTextSink Out) {
  SinkStream OS(Out);
  unwrap(M)->print(OS);
}

// Pushes the offsets in the text at which each instruction starts and ends, and each block ends.
PW_API void pw_function_print(LLVMValueRef F, PwTextSink Text, PwListSink Offsets) {
  struct Recorder : AssemblyAnnotationWriter {
    PwListSink Out;
    void record(formatted_raw_ostream &OS) { pushNumber(Out, OS.tell()); }
    void emitInstructionAnnot(const Instruction *, formatted_raw_ostream &OS) override {
      record(OS);
    }
    void printInfoComment(const Value &, formatted_raw_ostream &OS) override { record(OS); }
    void emitBasicBlockEndAnnot(const BasicBlock *, formatted_raw_ostream &OS) override {
      record(OS);
    }
  } Writer;
  Writer.Out = Offsets;
  SinkStream OS(Text);
  OS.SetBufferSize(4096);
  unwrap<Function>(F)->print(OS, &Writer);
}

// Verifies one function, or the whole module if `F` is null. Returns true if it is valid.
PW_API bool pw_verify(LLVMModuleRef M, LLVMValueRef F, PwTextSink Problems) {
  SinkStream OS(Problems);
  // With a stream, the verifier sets up a printer; most IR is valid and needs none.
  if (F)
    return !verifyFunction(*unwrap<Function>(F)) || !verifyFunction(*unwrap<Function>(F), &OS);
  return !verifyModule(*unwrap(M), &OS);
}
