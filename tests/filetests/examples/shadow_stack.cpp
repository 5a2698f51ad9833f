// Each function enters once and leaves once, however it ends and however the program is linked.
// RUN: plugin=%example(shadow_stack)
// RUN: for flags in -O0 '-O2 -g' '-O2 -flto=thin' '-O2 -flto'; do \
// RUN:   clang++ $flags -fpass-plugin=$plugin -fuse-ld=lld -Wl,--load-pass-plugin=$plugin %s -o %t; \
// RUN:   %t | grep -x '(((()))(())()())'; done
extern "C" int putchar(int);
extern "C" __attribute__((used)) void hook_enter() { putchar('('); }
extern "C" __attribute__((used)) void hook_leave() { putchar(')'); }

static volatile int port;
#define APART __attribute__((noinline))

APART int thrower() { return port ? 1 : throw 1; }
APART int bystander() { return port = thrower(); }
APART int other_catcher() try { return port = bystander(); } catch (char) { return 0; }
APART int last(int n) { return port = n; }
APART int nested(int n) { return port = last(n); }
APART int tail(int n) { [[clang::musttail]] return last(n + port); }

int main() {
  try {
    other_catcher();
  } catch (int) {
  }
  nested(port);
  return tail(port);
}
