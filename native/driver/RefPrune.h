// Numba's refprune, as a pass of ours. The real one is in llvmlite, which has
// its own copy of LLVM. So it is run on a printed copy of the module, and what
// it did there, which is to move and delete calls, is done to the module here.
#pragma once

#include <functional>
#include <string>

namespace llvm {
class PassBuilder;
}

namespace px {

/// Takes a module and the pass's parameters, and returns the pruned module.
/// The binding sets it.
extern std::function<std::string(const std::string &, const std::string &)>
    RunRefPrune;

void registerRefPrune(llvm::PassBuilder &Builder);

} // namespace px
