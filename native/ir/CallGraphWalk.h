// Stops a Python pass from breaking the call graph while LLVM is walking it, as
// it does in default<O2> and cgscc(...).
//
// After a function pass, LLVM can update its graph only if the function refers
// to nothing that it could not already reach.
#pragma once

namespace llvm {
class Function;
class PassInstrumentationCallbacks;
class Value;
} // namespace llvm

namespace px {

/// Registers the callbacks that track whether such a walk is under way. Call it
/// once, before the pipeline runs.
void followCallGraphWalk(llvm::PassInstrumentationCallbacks &Callbacks);

/// Throws if LLVM is walking its call graph and could not update it if F used
/// V.
void requireReachableInWalk(llvm::Value &V, llvm::Function &F);

} // namespace px
