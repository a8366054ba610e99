// Logs which steps ran. A replay does this too, so that its steps can be
// compared with those of the recorded run.
#pragma once

#include "observe/StepTracker.h"
#include "record/Log.h"

namespace px {

/// Logs the start and the end of each step. Call it before any other observer
/// is registered: a step counts as finished when its EndRow is written, which
/// is then the last thing done for it.
void logSteps(StepTracker &Steps, Log &Out);

} // namespace px
