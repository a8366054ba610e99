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

  /// These stop and restart the clock of the innermost pass or analysis.
  void pause();
  void resume();
  /// Starts timing a pass or an analysis, and pauses any that is running.
  void start();
  /// Stops timing the innermost pass or analysis, and returns its time in
  /// nanoseconds.
  uint64_t stop();

  /// The time so far of each pass or analysis that is running.
  std::vector<Clock::duration> Running;
  std::optional<Clock::time_point> Since;
  uint64_t LastPass = 0;
};

} // namespace px
