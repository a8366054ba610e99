#include <coroutine>

struct Numbers {
  struct promise_type {
    int current;
    Numbers get_return_object() { return {Handle::from_promise(*this)}; }
    std::suspend_always initial_suspend() { return {}; }
    std::suspend_always final_suspend() noexcept { return {}; }
    std::suspend_always yield_value(int value) { current = value; return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
  using Handle = std::coroutine_handle<promise_type>;
  Handle handle;
  ~Numbers() { handle.destroy(); }
};

Numbers squares(int n) {
  for (int i = 0; i < n; i++)
    co_yield i * i;
}

int sum(int n) {
  Numbers numbers = squares(n);
  int total = 0;
  for (numbers.handle(); !numbers.handle.done(); numbers.handle())
    total += numbers.handle.promise().current;
  return total;
}
