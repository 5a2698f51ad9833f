// Exceptions, coroutines and loops, with no headers, so that it compiles for any target.
extern "C" int printf(const char *, ...);

namespace std {
template <class Result, class...> struct coroutine_traits {
  using promise_type = typename Result::promise_type;
};
template <class Promise = void> struct coroutine_handle {
  void *frame;
  static coroutine_handle from_address(void *frame) noexcept { return {frame}; }
};
} // namespace std

struct Pause {
  bool await_ready() noexcept { return false; }
  template <class Handle> void await_suspend(Handle) noexcept {}
  void await_resume() noexcept {}
};

struct Generator {
  struct promise_type {
    int value = 0;
    Generator get_return_object() {
      return {this, __builtin_coro_promise(this, alignof(int), true)};
    }
    Pause initial_suspend() { return {}; }
    Pause final_suspend() noexcept { return {}; }
    Pause yield_value(int next) { return value = next, Pause{}; }
    void return_void() {}
    void unhandled_exception() {}
  };
  promise_type *promise;
  void *frame;

  bool advance() { return __builtin_coro_resume(frame), !__builtin_coro_done(frame); }
};

int destroyed;
struct Guard {
  ~Guard() { destroyed++; }
};

void scale(float *to, const float *from, const float *factor, int count) {
  for (int i = 0; i < count; i++)
    to[i] = from[i] * *factor;
}

#ifdef __cpp_exceptions
__attribute__((noinline)) void fail(int code) {
  Guard guard;
  if (code)
    throw code;
}

int attempt(int code) {
  int tries = 0;
  try {
    Guard guard;
    try {
      for (; tries < 3; tries++)
        fail(code);
    } catch (float) {
      return -1;
    } catch (...) {
      throw;
    }
  } catch (int thrown) {
    return thrown + tries;
  }
  return 0;
}
#else
int attempt(int code) { return code; }
#endif

// clang itself crashes on a coroutine for this target.
#ifndef __AMDGCN__
Generator squares(int count) {
  Guard guard;
  for (int i = 0; i < count; i++)
    co_yield i *i;
}

int main() {
  int sum = 0;
  Generator numbers = squares(5);
  while (numbers.advance())
    sum += numbers.promise->value;
  __builtin_coro_destroy(numbers.frame);
  int caught = attempt(7);
  printf("sum %d, caught %d, destroyed %d\n", sum, caught, destroyed);
}
#endif
