// A job, as in jobs/Jobs.h, that watches one step from the inside. Only our own
// LLVM can do it, since it needs Hooks.h.
#pragma once

#include "driver/Compilation.h"

namespace px {

/// Logs the module as the step begins and as it ends, and a document of its
/// edits. With a Place, it also logs the module each time that the pass comes
/// there: see HookListener::reached.
///
/// The step is the pass of this class on Function, or on anything for "". Of
/// those, it is the one that so many come before. If that is -1, it is the
/// first, on the loop whose header is block number Header if there is one; and
/// the pass is skipped on all else.
void watchStep(Compilation &Run, int FD, std::string ClassName,
               std::string Function, int64_t Earlier, int64_t Header,
               std::string Place);

} // namespace px
