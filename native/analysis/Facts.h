// Reports what LLVM's analyses know about a function, as JSON for
// passexplorer/probes/facts.py. The analyses are computed afresh, as for opt's
// printers, so the run's own caches are neither read nor filled.
//
// A value is identified by its position among the function's arguments, blocks
// and instructions, in the order in which they are printed.
#pragma once

#include "driver/Compilation.h"

#include "llvm/Analysis/MemoryLocation.h"
#include "llvm/IR/PassManager.h"

namespace px {

/// Returns a JSON array with the facts of the value at Position, or of every
/// value if Position is -1.
std::string describeFacts(Compilation &Run, llvm::Function &F,
                          int64_t Position);

/// Returns, as a JSON string, whether two pointers, loads or stores alias. Each
/// is given as its position, or as @ and a global's name.
std::string describeAliasing(Compilation &Run, llvm::Function &F,
                             llvm::StringRef A, llvm::StringRef B);

// Python passes get the same answers through the functions below.

/// Returns the memory that a load, store or pointer stands for. For a pointer,
/// the size is the largest that F loads or stores through it; if F does
/// neither, it is the pointer's whole object.
llvm::MemoryLocation locationOf(llvm::Value &V, const llvm::Function &F);
/// Returns 0, 1 or ? for each bit of an integer or pointer, the highest first.
std::string knownBitsOf(llvm::Value &V, llvm::Function &F,
                        llvm::FunctionAnalysisManager &FAM);
/// Returns the attributes of an argument, or the function attributes of a
/// function or call.
std::vector<std::string> attributesOf(const llvm::Value &V);
/// Returns what I may do, as the bits of Effects in passexplorer/ir/values.py.
unsigned effectsOf(const llvm::Instruction &I);
constexpr unsigned CanBeSpeculated = 8;
/// Returns effectsOf() without CanBeSpeculated, the only bit that depends on
/// I's operands.
unsigned ownEffectsOf(const llvm::Instruction &I);

} // namespace px
