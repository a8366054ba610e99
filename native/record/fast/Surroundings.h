// What LLVM's own passes are known to edit besides their units. The fast
// detector checks these around a step, which saves running again. An edit that
// this does not foresee is a stray: see Attribution.h.
#pragma once

#include "record/Step.h"

namespace llvm {
class BasicBlock;
class Function;
class GlobalValue;
} // namespace llvm

namespace px {

/// The other functions that a step is likely to edit or delete.
llvm::SmallVector<llvm::Function *> functionsAround(const Step &S);

/// The globals that name a block of F, and so change if it is deleted.
llvm::SmallVector<llvm::GlobalValue *> usersOfBlockAddresses(llvm::Function &F);

/// The blocks that a loop pass is likely to edit, if they are a small part of
/// its function. Otherwise none.
llvm::SmallVector<const llvm::BasicBlock *> blocksAround(const Step &S);

} // namespace px
