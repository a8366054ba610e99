// Logs which steps ran. A replay does this too, so that its course can be held
// against the recorded run's.
#pragma once

#include "observe/StepTracker.h"
#include "record/Log.h"

namespace px {

/// Call it before any other observer is registered: a step counts as finished
/// when its EndRow is written, which is then the last thing done for it.
void logSteps(StepTracker &Steps, Log &Out);

} // namespace px
