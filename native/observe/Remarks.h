// Asks passes for their optimisation remarks, and writes each to the log.
#pragma once

#include "observe/StepTracker.h"
#include "record/Log.h"

namespace px {

/// With Hotness, each has its count from the module's profile.
void logRemarks(StepTracker &Steps, Log &Out, bool Hotness);

} // namespace px
