// Prints an instruction whose function is in the middle of an edit, and so may
// crash LLVM's printer.
#pragma once

#include "llvm/IR/Instruction.h"

namespace px {

/// Prints I without its metadata. I and its local operands get the names that
/// NameOf returns.
std::string
printDetached(llvm::Instruction &I,
              llvm::function_ref<std::string(llvm::Value &)> NameOf);

} // namespace px
