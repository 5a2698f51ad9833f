// The loader's messages, as docs/troubleshooting.md quotes them.

// RUN: cc -shared -fPIC %s -o %t.no-entry.so
// RUN: cc -shared -fPIC -DNEEDS_SYMBOL %s -o %t.other-llvm.so
// RUN: clang -flto -c %s -o %t.o
// RUN: refused() { \
// RUN:   not clang -fpass-plugin=$1 -c %s -o %t.out 2>&1 | grep "^error: unable to load plugin '.*$2"; \
// RUN:   said="^LLVM ERROR: .*$2"; link=not; version=$(llvm-config --version); \
// RUN:   if [[ $version = 17.* ]]; then said='Request ignored.$'; fi; \
// RUN:   not opt -load-pass-plugin=$1 -passes=hello -disable-output %t.o 2>&1 | grep "$said"; \
// RUN:   if [[ $version = 1[78].* ]]; then said='Request ignored.$'; link=; fi; \
// RUN:   $link clang -flto -fuse-ld=lld -Wl,--load-pass-plugin=$1 %t.o -o %t.out 2>&1 | grep "$said"; }
// RUN: refused %t.missing.so 'cannot open shared object file'
// RUN: refused %t.no-entry.so 'Plugin entry point not found in .* Is this a legacy plugin?'
// RUN: refused %t.other-llvm.so 'undefined symbol: _ZTVN4llvm'

#ifdef NEEDS_SYMBOL
extern char _ZTVN4llvm8NonesuchE;
char *needed = &_ZTVN4llvm8NonesuchE;
#endif

int main(void) {}
