// A module that one run of a compiler saves for another to go on with.
//
// Plain bitcode would forget two things on which the result depends: the order
// of use-lists, and the counters with which symbol tables make names unique.
#pragma once

#include "llvm/IR/Module.h"
#include "llvm/Support/MemoryBufferRef.h"

namespace px {

/// The module as bitcode. It is not fit to be compiled afterwards.
std::string saveModule(llvm::Module &M);

/// Makes a module that was read from such bitcode what it was. Any other stays.
void restoreCounters(llvm::Module &M);

/// Puts a saved module, or any IR, in the place of what M holds. Throws
/// BadInput.
void restoreModule(llvm::Module &M, llvm::MemoryBufferRef Saved);

} // namespace px
