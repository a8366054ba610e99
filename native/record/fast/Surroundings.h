// Predicts what LLVM's own passes edit outside the unit that they are given.
// The fast detector also checks those places before and after a step, which
// avoids repeating the run. An edit that is not predicted here is a stray: see
// Attribution.h.
#pragma once

#include "record/Step.h"

namespace llvm {
class BasicBlock;
class Function;
class GlobalValue;
} // namespace llvm

namespace px {

/// Returns the functions, other than the step's own, that it is likely to edit
/// or delete.
llvm::SmallVector<llvm::Function *> functionsAround(const Step &S);

/// Returns the globals that hold a blockaddress of F, and so change when that
/// block is deleted.
llvm::SmallVector<llvm::GlobalValue *> usersOfBlockAddresses(llvm::Function &F);

/// Returns the blocks that a loop pass is likely to edit. Returns none if the
/// loop nest is a large part of its function, or the pass is a plugin's.
llvm::SmallVector<const llvm::BasicBlock *> blocksAround(const Step &S);

} // namespace px
