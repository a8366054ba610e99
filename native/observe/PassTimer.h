// Times passes and analyses, each without what runs inside it: nested passes,
// the analyses that it asks for, and the other observers' callbacks.
#pragma once

#include "observe/StepTracker.h"
#include "record/Log.h"

#include <chrono>

namespace px {

class PassTimer {
public:
  /// Construct it before the observers whose time is to be left out.
  PassTimer(StepTracker &Steps, Log &Out);
  PassTimer(const PassTimer &) = delete;

private:
  using Clock = std::chrono::steady_clock;

  void pause();
  void resume();
  void start();
  uint64_t stop();

  /// The time so far of each pass or analysis that is running.
  std::vector<Clock::duration> Running;
  std::optional<Clock::time_point> Since;
  uint64_t LastPass = 0;
};

} // namespace px
