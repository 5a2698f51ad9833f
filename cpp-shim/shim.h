// The shim's whole interface: plain C, the same for every LLVM version.
// `./x bindings` turns it into src/ffi/shim.rs.
#ifndef PASSWRIGHT_SHIM_H
#define PASSWRIGHT_SHIM_H

#include "llvm-c/Types.h"
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#include "api/base.h"

#ifdef __cplusplus
}
#endif

#endif
