// Every test of LLVM's version lives here.
#ifndef PASSWRIGHT_COMPAT_H
#define PASSWRIGHT_COMPAT_H

#include "llvm/Config/llvm-config.h"

#endif
