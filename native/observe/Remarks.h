// Asks passes for their optimisation remarks, and writes each to the log.
#pragma once

#include "observe/StepTracker.h"
#include "record/Log.h"

namespace px {

/// Names the passes whose passed remarks, and whose missed ones, are wanted.
struct RemarkFilter {
  std::vector<std::string> Passed, Missed;
};

/// Logs every remark, or those that Filter names. With Hotness, each has its
/// count from the module's profile. A filter saves time, because a pass does
/// not work out remarks that nobody has asked for.
void logRemarks(StepTracker &Steps, Log &Out, bool Hotness,
                std::optional<RemarkFilter> Filter = std::nullopt);

} // namespace px
