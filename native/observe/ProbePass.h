// Passes for the legacy pass manager that change nothing, and only report that
// they were reached. That manager has no callbacks.
#pragma once

#include "record/Step.h"

#include <functional>

namespace llvm {
class Pass;
class PMDataManager;
} // namespace llvm

namespace px {

/// What a probe calls, with the unit that it was run on.
using ProbeCallback = std::function<void(Step)>;

/// Returns a new probe that runs on a module, to add to a pass manager.
llvm::Pass *moduleProbe(ProbeCallback Callback);

/// Returns a new probe of the kind that Manager runs, to put among the passes
/// that it has scheduled. Returns null for a manager of regions, whose passes
/// together count as one step.
llvm::Pass *probeFor(llvm::PMDataManager &Manager, ProbeCallback Callback);

} // namespace px
