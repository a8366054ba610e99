// Notices the functions that CGSCC passes delete.
#pragma once

#include "observe/StepTracker.h"
#include "record/DeadFunctions.h"

namespace px {

/// Adds to Dead each function that a CGSCC pass deletes. Dead must outlive the
/// run.
void watchForDeadFunctions(StepTracker &Steps, DeadFunctions &Dead);

} // namespace px
