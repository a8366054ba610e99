// Guards the call graph while LLVM walks it, as in default<O2> and cgscc(...).
//
// After a function pass, LLVM can bring its graph up to date only if the
// function has come to refer to nothing that it could not already reach.
#pragma once

namespace llvm {
class Function;
class PassInstrumentationCallbacks;
class Value;
} // namespace llvm

namespace px {

/// Call it once, before the pipeline runs.
void followCallGraphWalk(llvm::PassInstrumentationCallbacks &Callbacks);

/// Throws if LLVM is walking its call graph, and could not go on if F used V.
void requireReachableInWalk(llvm::Value &V, llvm::Function &F);

} // namespace px
