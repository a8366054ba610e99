// Times passes and analyses, each without what runs inside it: nested passes,
// the analyses that it asks for, and the other observers' callbacks.
#pragma once

#include "llvm/IR/PassInstrumentation.h"

#include <chrono>

namespace px {

class Stopwatch {
public:
  struct Lap {
    llvm::StringRef ClassName;
    int64_t Nanoseconds;
  };

  /// Construct it after every other observer: it starts the clock after their
  /// callbacks and stops it before them.
  explicit Stopwatch(llvm::PassInstrumentationCallbacks &Callbacks);
  Stopwatch(const Stopwatch &) = delete;

  /// Stops charging whatever is running, until the next pass starts or
  /// resume() is called.
  void pause();
  void resume();

  /// For the back end, which has no callbacks.
  void start();
  int64_t stop();
  void stopAnalysis(llvm::StringRef ClassName);

  /// The time of the pass that has just ended.
  int64_t LastPass = 0;
  /// The analyses that have run, until somebody clears it.
  std::vector<Lap> Analyses;

private:
  using Clock = std::chrono::steady_clock;

  std::vector<Clock::duration> Running;
  std::optional<Clock::time_point> Since;
};

} // namespace px
