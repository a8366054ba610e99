// The ways to run a pipeline. Each writes to the log on FD and then ends the
// process, since LLVM cannot be stopped midway, nor its options reset. A
// request that is wrong throws.
//
// All but record() and measure() are replays. They log their steps, and the
// fingerprints of the globals at each point where they stop, as one version for
// each point. So Python can tell whether they took the recorded run's course.
#pragma once

#include "Schema.h"

namespace px {

/// Logs every step, the optimised module, and any assembly.
[[noreturn]] void record(const Request &R, int FD);

/// Logs the module at each of these points of the run, which are in order: as
/// the step with that ordinal begins, or, with After, as the step with that
/// number ends.
[[noreturn]] void replay(const Request &R, int FD,
                         const std::vector<unsigned> &Points, bool After);

/// Logs the registers of a machine function as a step ends or, for step -1, as
/// it was read.
[[noreturn]] void registers(const Request &R, int FD, int Point,
                            const std::string &Function);

/// Logs the remarks of the first Count steps. Passes work harder when asked
/// for remarks, so this is kept out of the run that is timed.
[[noreturn]] void remarks(const Request &R, int FD, unsigned Count);

/// Runs the pipeline with no recording, and logs only a MeasuresRow.
[[noreturn]] void measure(const Request &R, int FD, bool CodeSize);

} // namespace px
