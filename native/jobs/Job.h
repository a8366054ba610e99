// The state that jobs share. A job is never freed: it ends the process.
#pragma once

#include "driver/Compilation.h"
#include "record/ChangeDetector.h"

namespace px {

/// A compilation that is being watched, and the log that is written about it.
struct Job {
  Log Out;
  Compilation &Run;

  Job(Compilation &Run, int FD);

  /// Makes it an error for the run to reach its end before the job finishes.
  void failIfItEnds();
  /// Returns a detector that starts from the module as it is now.
  std::unique_ptr<ChangeDetector> newDetector(ModuleWriter &Writer,
                                              DeadFunctions &Dead);
  /// Logs that the job is done, and ends the process.
  [[noreturn]] void finish();
};

/// A job that logs its steps, so that Python can tell whether they are those of
/// the recorded run.
struct Replay : Job {
  DeadFunctions Dead;

  Replay(Compilation &Run, int FD);

  /// Logs the module as it is now, as the recording would hold it. Without
  /// KeepsText, only the globals' fingerprints are logged.
  void logModule(bool KeepsText);
  /// Logs the fingerprints of the globals, as one more version.
  void logFingerprints() { logModule(/*KeepsText=*/false); }
  /// Calls Visit with the index of each of these points of the run, which are
  /// in order, and then finishes. A point is where the step with that ordinal
  /// begins or, with After, where the step with that number ends.
  void stopAt(std::vector<int64_t> Points, bool After,
              std::function<void(size_t)> Visit);

private:
  uint32_t LoggedVersions = 0;
};

} // namespace px
