// The tuning options that a flag cannot be relied on to set, in opt or in a
// compiler.
#pragma once

#include "Schema.h"

namespace llvm {
class PassBuilder;
}

namespace px {

/// Gives a builder the request's switches. Both must outlive its pipeline.
void applyTuning(llvm::PassBuilder &Builder, const Request &R);

} // namespace px
