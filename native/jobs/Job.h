// What all jobs share. Each lasts as long as the process.
#pragma once

#include "driver/Compilation.h"
#include "record/ChangeDetector.h"

namespace px {

struct Job {
  Log Out;
  Compilation &Run;

  Job(Compilation &Run, int FD);

  /// For a job that means to stop on the way.
  void failIfItEnds();
  /// A detector that starts from the module as it is now.
  std::unique_ptr<ChangeDetector> newDetector(ModuleWriter &Writer,
                                              DeadFunctions &Dead);
  [[noreturn]] void finish();
};

/// A job that logs its steps, so that Python can tell whether it took the
/// recorded run's course.
struct Replay : Job {
  DeadFunctions Dead;

  Replay(Compilation &Run, int FD);

  /// Logs the fingerprints of the globals, as one more version.
  void logFingerprints();
  /// Calls Visit with the index of each of these points of the run, which are
  /// in order, and then finishes. A point is where the step with that ordinal
  /// begins or, with After, where the step with that number ends.
  void stopAt(std::vector<int64_t> Points, bool After,
              std::function<void(size_t)> Visit);

private:
  uint32_t Stops = 0;
};

} // namespace px
