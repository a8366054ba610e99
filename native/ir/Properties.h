// Reads and sets an instruction's flags and a value's attributes, as the
// keywords with which IR spells them.
#pragma once

#include "ir/Reading.h"

namespace px {

/// Returns the flags that an instruction has, such as "nsw" or "volatile".
Strings flagsOf(llvm::Instruction &I);
/// Gives an instruction exactly these flags.
void setFlags(llvm::Instruction &I, Strings Flags);
/// Gives a function, an argument or a call exactly these attributes.
void setAttributes(llvm::Value &V, Strings Attributes);

} // namespace px
