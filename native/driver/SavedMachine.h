// Stores a compiler's target machine in a saved module.
//
// A compiler configures its target machine from its own command line, and IR
// records little of that. This lets the built-in LLVM continue from a saved
// module with the same relocation model, level, CPU and options as the compiler
// had.
#pragma once

#include "llvm/IR/Module.h"
#include "llvm/Target/TargetMachine.h"

namespace px {

/// Writes the machine's settings into the module's named metadata.
void attachMachine(llvm::Module &M, const llvm::TargetMachine &Machine);

/// Creates the machine that attachMachine() described, and removes the
/// description from the module. Returns null if there is none, or if LLVM lacks
/// the target.
std::unique_ptr<llvm::TargetMachine> takeAttachedMachine(llvm::Module &M);

} // namespace px
