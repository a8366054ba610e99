// Saves a module in one run of a compiler, so that another run can continue
// from it.
//
// Plain bitcode would lose two things on which the result depends: the order of
// use-lists, and the counters with which symbol tables make names unique.
#pragma once

#include "llvm/IR/Module.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace px {

/// Returns the module as bitcode. This adds metadata to M, which must not be
/// compiled afterwards.
std::string saveModule(llvm::Module &M);

/// Restores the identifier and name counters of a module that was read from
/// saveModule()'s bitcode. Does nothing to any other module.
void restoreCounters(llvm::Module &M);

/// Replaces the contents of M with a saved module, or with any other IR. Throws
/// BadInput.
void restoreModule(llvm::Module &M, llvm::MemoryBufferRef Saved);

} // namespace px
