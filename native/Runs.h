// The ways to run a pipeline. Each writes to the log on FD and then ends the
// process, since LLVM cannot be stopped midway, nor its options reset. A
// request that is wrong throws before any pass runs.
#pragma once

#include "Request.h"

namespace px {

/// Logs every step, then the final module.
[[noreturn]] void record(const Request &R, int FD);

/// Logs the module at one point of the run: as the step with that ordinal
/// begins, or, with After, as the step with that number ends.
[[noreturn]] void replay(const Request &R, int FD, unsigned Point, bool After);

/// Logs the remarks of the first Count steps. Passes work harder when asked
/// for remarks, so this is kept out of the run that is timed.
[[noreturn]] void remarks(const Request &R, int FD, unsigned Count);

} // namespace px
