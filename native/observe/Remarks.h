// Asks passes for their optimisation remarks, and writes each to the log.
#pragma once

#include "observe/StepTracker.h"
#include "record/Log.h"

namespace px {

/// Remarks, by the passes that make them.
struct RemarkFilter {
  std::vector<std::string> Passed, Missed;
};

/// With Hotness, each has its count from the module's profile. A pass that is
/// not asked what it missed, or why, spares itself the work of finding out.
void logRemarks(StepTracker &Steps, Log &Out, bool Hotness,
                std::optional<RemarkFilter> Only = std::nullopt);

} // namespace px
