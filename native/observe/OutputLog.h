// Logs how much each step printed, and the files that it wrote.
#pragma once

#include "observe/StepTracker.h"
#include "record/Log.h"

namespace px {

/// Logs the size of the output after each step and around each pause. Files
/// that are written during a pause belong to no step, and are not kept.
void logOutput(StepTracker &Steps, Log &Out);

} // namespace px
