// Logs how much each step printed, and the files that it wrote.
#pragma once

#include "observe/StepTracker.h"
#include "record/Log.h"

namespace px {

void logOutput(StepTracker &Steps, Log &Out);

} // namespace px
