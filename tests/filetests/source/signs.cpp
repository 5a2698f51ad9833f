// An argument keeps its value, whatever its type.
// RUN: for language in c c++; do PW_RUN='start=print<pw-facts>' \
// RUN:   %clang -x $language -Wall -Wextra -Wconversion -Werror -S -emit-llvm %s -o %t.ll 2>%t.$language; FileCheck %s <%t.$language; done
// RUN: FileCheck %s --check-prefix=SCOPED <%t.c++

#include <passwright.h>

enum Small : unsigned char { HIGH = 200 };
enum Signed : signed char { LOW = -100 };

// CHECK: 'enums': n = [200,-100]
int enums PW_FACT(n, HIGH, LOW);
// CHECK: 'characters': n = [65535,-56,200]
int characters PW_FACT(n, u'\xffff', (signed char)200, (unsigned char)200);
// CHECK: 'widths': n = [200,18446744073709551615,0,-0.5,"text"]
int widths PW_FACT(n, (unsigned _BitInt(8))200, ~0ull, 0u, -0.5, "text");

#ifdef __cplusplus
enum class Level : unsigned short { Top = 65000 };
template <auto N> PW_FACT(n, N, "level") void with() {}
// SCOPED: n = [65000,"level"]
template void with<Level::Top>();
#endif
