// What LLVM's analyses know of a function, as JSON for
// passexplorer/analysis/facts.py. The analyses are made afresh, as for opt's
// printers, so the run's own caches are neither read nor filled.
//
// A value goes by its position among the function's arguments, blocks and
// instructions, in the order in which they are printed.
#pragma once

#include "driver/Compilation.h"

namespace px {

/// Of the value at a position or, for -1, of all of them.
std::string describeFacts(Compilation &Run, llvm::Function &F,
                          int64_t Position);

/// Whether two pointers, loads or stores alias. Each is given as its position,
/// or as @ and a global's name.
std::string describeAliasing(Compilation &Run, llvm::Function &F,
                             llvm::StringRef A, llvm::StringRef B);

} // namespace px
