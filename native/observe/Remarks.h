// Asks passes for their optimisation remarks, and writes each to the log.
#pragma once

#include "observe/StepTracker.h"
#include "record/Log.h"

namespace px {

void logRemarks(StepTracker &Steps, Log &Out);

} // namespace px
