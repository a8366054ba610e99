// The ways to watch a compilation. Each registers its observers and returns.
// When the compilation runs, the job writes to the log on FD and then ends the
// process, since LLVM cannot be stopped midway, nor its options reset.
//
// All but record() and measure() are replays. They log their steps, and the
// fingerprints of the globals at each point where they stop, as one version for
// each point. So Python can tell whether they took the recorded run's course.
#pragma once

#include "driver/Compilation.h"

namespace px {

/// Logs every step, the optimised module, and any assembly.
void record(Compilation &Run, int FD);

/// Logs the module at each of these points of the run, which are in order: as
/// the step with that ordinal begins, or, with After, as the step with that
/// number ends.
void replay(Compilation &Run, int FD, std::vector<int64_t> Points, bool After);

/// Logs the registers of a machine function as a step ends or, for step -1, as
/// it was read.
void registers(Compilation &Run, int FD, int64_t Point, std::string Function);

/// Logs the remarks of the first Count steps. Passes work harder when asked
/// for remarks, so this is kept out of the run that is timed.
void remarks(Compilation &Run, int FD, int64_t Count);

/// Runs the optimiser with no recording, and logs only a MeasuresRow.
void measure(Compilation &Run, int FD, bool CodeSize);

} // namespace px
