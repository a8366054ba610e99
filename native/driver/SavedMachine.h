// A compiler's target machine, kept in a saved module.
//
// A compiler sets its machine up from its own command line, and IR records
// little of that. With this, our LLVM goes on from a saved module with the same
// relocation model, level, CPU and options as the compiler had.
#pragma once

#include "llvm/IR/Module.h"
#include "llvm/Target/TargetMachine.h"

namespace px {

/// Writes the machine's settings into the module's named metadata.
void attachMachine(llvm::Module &M, const llvm::TargetMachine &Machine);

/// Makes the machine that attachMachine() described, and takes the description
/// out of the module. Null if there is none, or if LLVM lacks the target.
std::unique_ptr<llvm::TargetMachine> takeAttachedMachine(llvm::Module &M);

} // namespace px
