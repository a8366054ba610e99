// An instruction's flags and a value's attributes, by the words that IR has.
#pragma once

#include "ir/Reading.h"

namespace px {

Words flagsOf(llvm::Instruction &I);
void setFlags(llvm::Instruction &I, Words Flags);
void setAttributes(llvm::Value &V, Words Attributes);

} // namespace px
