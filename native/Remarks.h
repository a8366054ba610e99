// Asks passes for their optimisation remarks, and writes each to the log.
#pragma once

#include "Log.h"
#include "Steps.h"

namespace llvm {
class LLVMContext;
}

namespace px {

/// Both Watch and Out must outlive the run.
void logRemarks(llvm::LLVMContext &Context, const Steps &Watch, Log &Out);

} // namespace px
