// Prints an instruction of a function that is in the middle of an edit, and may
// not be fit to print.
#pragma once

#include "llvm/IR/Instruction.h"

namespace px {

/// Without its metadata. It, and each of its
/// operands that is local, is printed with the name that NameOf gives.
std::string
printDetached(llvm::Instruction &I,
              llvm::function_ref<std::string(llvm::Value &)> NameOf);

} // namespace px
