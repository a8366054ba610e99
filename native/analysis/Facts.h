// What LLVM's analyses know of a function, as JSON for
// passexplorer/probes/facts.py. The analyses are made afresh, as for opt's
// printers, so the run's own caches are neither read nor filled.
//
// A value goes by its position among the function's arguments, blocks and
// instructions, in the order in which they are printed.
#pragma once

#include "driver/Compilation.h"

#include "llvm/Analysis/MemoryLocation.h"
#include "llvm/IR/PassManager.h"

namespace px {

/// Of the value at a position or, for -1, of all of them.
std::string describeFacts(Compilation &Run, llvm::Function &F,
                          int64_t Position);

/// Whether two pointers, loads or stores alias. Each is given as its position,
/// or as @ and a global's name.
std::string describeAliasing(Compilation &Run, llvm::Function &F,
                             llvm::StringRef A, llvm::StringRef B);

// Python passes are told the same, through these.

/// A pointer stands for the most that the function loads or stores through it.
/// If it does neither, the pointer stands for all of its object.
llvm::MemoryLocation locationOf(llvm::Value &V, const llvm::Function &F);
/// Of an integer or a pointer: 0, 1 or ? for each, from the highest.
std::string knownBitsOf(llvm::Value &V, llvm::Function &F,
                        llvm::FunctionAnalysisManager &FAM);
/// A function's own, an argument's, or a call's function attributes.
std::vector<std::string> attributesOf(const llvm::Value &V);
/// The bits of Effects in passexplorer/ir/values.py.
unsigned effectsOf(const llvm::Instruction &I);
constexpr unsigned CanBeSpeculated = 8;
/// All the bits but CanBeSpeculated. These do not depend on its operands.
unsigned ownEffectsOf(const llvm::Instruction &I);

} // namespace px
