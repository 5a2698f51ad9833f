// Instantiates much of the standard library, with its exceptions, atomics and virtual calls, around
// coroutines that hold such objects across suspensions.
#include <algorithm>
#include <coroutine>
#include <functional>
#include <future>
#include <map>
#include <memory>
#include <regex>
#include <sstream>
#include <stdexcept>
#include <variant>

template <typename T> struct Generator {
  struct promise_type {
    T current;
    std::exception_ptr error;
    Generator get_return_object() { return Generator{Handle::from_promise(*this)}; }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    std::suspend_always yield_value(T value) {
      return current = std::move(value), std::suspend_always{};
    }
    void return_void() {}
    void unhandled_exception() { error = std::current_exception(); }
  };
  using Handle = std::coroutine_handle<promise_type>;

  explicit Generator(Handle handle) : handle(handle) {}
  Generator(const Generator &) = delete;
  ~Generator() { handle.destroy(); }

  T *next() {
    handle.resume();
    if (handle.promise().error)
      std::rethrow_exception(handle.promise().error);
    return handle.done() ? nullptr : &handle.promise().current;
  }

  Handle handle;
};

using Token = std::variant<long, std::string>;

static Generator<std::string> words(std::string text) {
  std::istringstream stream(text);
  for (std::string word; stream >> word;)
    co_yield word;
}

static Generator<Token> tokens(std::string text) {
  std::regex number("-?[0-9]+");
  auto source = words(std::move(text));
  while (std::string *word = source.next())
    try {
      if (std::regex_match(*word, number))
        co_yield std::stol(*word);
      else
        co_yield *word;
    } catch (const std::out_of_range &) {
      std::throw_with_nested(std::runtime_error(*word));
    }
}

std::vector<std::pair<Token, int>> tally(const std::string &text,
                                         std::function<bool(Token)> wanted) {
  auto seen = std::make_shared<std::map<Token, int>>();
  auto count = [=] {
    auto source = tokens(text);
    while (Token *token = source.next())
      (*seen)[*token] += wanted(*token);
  };
  std::async(std::launch::deferred, count).get();
  std::vector<std::pair<Token, int>> sorted(seen->begin(), seen->end());
  std::stable_sort(sorted.begin(), sorted.end(),
                   [](auto &a, auto &b) { return a.second > b.second; });
  return sorted;
}
