// A bound goes with its loop into other functions, and nothing raises a false alarm.
// RUN: for level in -O1 -O2 -Os; do PW_RUN='optimizer-last=pw-require<bound>,print<pw-facts>' \
// RUN:   %clang -std=c++20 $level -c %s -o %t.o 2>&1 | FileCheck %s --implicit-check-not=warning --implicit-check-not=stale; done
#include <coroutine>
#include <passwright.h>
extern volatile int port;

// The callee calls back, so the inliner deletes it in the run that copies it.
// CHECK-DAG: 'caller': bound = 7{{$}}
extern "C" void caller(int);
static void callee(int n) {
  PW_LOOP(bound, 7) while (port & n);
  if (port)
    caller(n + 1);
  port = 1;
}
void caller(int n) { callee(n); port = 2; }

// The inner loop is copied with the one around it, and passes that delete nothing follow.
// CHECK-DAG: 'unrolled': bound = {{[78]$}}
// CHECK-DAG: 'unrolled': bound = {{[78]$}}
int more();
extern "C" void unrolled() {
#pragma unroll 2
  while (more()) {
    PW_LOOP(bound, 8) while (more()) port = 1;
    port = 2;
  }
}

// Idiom recognition considers a `memcpy` here, and makes none.
// CHECK-DAG: 'overlapping': bound = {{[0-9]+$}}
extern "C" void overlapping(char *to, const char *from, int n) {
  PW_LOOP(bound, 64) for (int i = 0; i < n; i++) to[i] = from[i];
}

struct Task {
  struct promise_type {
    Task get_return_object() { return {}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
};
struct Event : std::suspend_always {
  void await_suspend(std::coroutine_handle<>);
};

// The resumed part of this loop has two ways in.
// RUN: %clang -std=c++20 -O2 -DSUSPENDS -c %s -o %t.o 2>&1 | grep 'CoroSplitPass lost fact `bound` on a loop in function `suspends.resume`'
#ifdef SUSPENDS
struct Maybe : Event {
  bool await_ready() { return port; }
};
extern "C" Task suspends(int n) {
  co_await Event{};
  PW_LOOP(bound, 6) for (int i = 0; i < n; i++) {
    port = i;
    co_await Maybe{};
    more();
  }
}
#endif

// Each resumption does one iteration, so no part of this one has a loop.
extern "C" Task always_suspends(int n) {
  co_await Event{};
  PW_LOOP(bound, 6) for (int i = 0; i < n; i++) co_await Event{};
}

// CHECK-DAG: 'resumed.resume': bound = 10{{$}}
extern "C" Task resumed(int n) {
  co_await Event{};
  PW_LOOP(bound, 10) while (port & n);
}
