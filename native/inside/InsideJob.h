// The job (see jobs/Jobs.h) that watches one step from the inside. It needs
// Hooks.h, so it works only with the LLVM that is built into passexplorer.
#pragma once

#include "driver/Compilation.h"

namespace px {

/// Sets up Run to log the module before and after one step, and a document that
/// lists the step's edits. If Place is not empty, the module is also logged
/// each time that the pass reaches it: see HookListener::reached.
///
/// The step is a run of the pass ClassName on Function, or on anything if that
/// is empty. Earlier is the number of such runs before it. If Earlier is -1,
/// the step is the first such run, a loop pass must be on the loop whose header
/// is block number Header, and the pass is skipped everywhere else.
void watchStep(Compilation &Run, int FD, std::string ClassName,
               std::string Function, int64_t Earlier, int64_t Header,
               std::string Place);

} // namespace px
