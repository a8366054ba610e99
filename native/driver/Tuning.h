// Sets the PipelineTuningOptions that no command-line flag sets reliably,
// whether in opt or in a compiler.
#pragma once

#include "Schema.h"

namespace llvm {
class PassBuilder;
}

namespace px {

/// Applies the request's switches to Builder. Both arguments must outlive the
/// pipeline.
void applyTuning(llvm::PassBuilder &Builder, const Request &R);

} // namespace px
