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

#include "api/ir.h"

#include "api/manager.h"

#include "api/analysis.h"
#include "api/debug.h"
#include "api/edit.h"
#include "api/host.h"
#include "api/keeper.h"
#include "api/memory.h"
#include "api/module.h"
#include "api/scev.h"
#include "api/shape.h"
#include "api/transform.h"
#include "api/values.h"

#ifdef __cplusplus
}
#endif

#endif
