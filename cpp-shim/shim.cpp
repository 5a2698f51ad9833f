// The shim is compiled as one translation unit, because nearly all of the time goes into LLVM's
// headers. So names in the files' anonymous namespaces must differ.
#ifndef __clang__
// GCC takes the included files for headers, whose types must not use an anonymous namespace.
#pragma GCC diagnostic ignored "-Wsubobject-linkage"
#endif

#include "analysis.cpp"
#include "atomics.cpp"
#include "calls.cpp"
#include "cfg.cpp"
#include "create.cpp"
#include "debug.cpp"
#include "diagnostics.cpp"
#include "edit.cpp"
#include "host.cpp"
#include "ir.cpp"
#include "keeper.cpp"
#include "manager.cpp"
#include "memory.cpp"
#include "metadata.cpp"
#include "module.cpp"
#include "offsets.cpp"
#include "operation.cpp"
#include "pass.cpp"
#include "print.cpp"
#include "regions.cpp"
#include "scev.cpp"
#include "session.cpp"
#include "shape.cpp"
#include "ssa.cpp"
#include "symbols.cpp"
#include "traversal.cpp"
#include "values.cpp"
