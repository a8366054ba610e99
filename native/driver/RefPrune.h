// Provides Numba's refprune pass. The real pass is in llvmlite, which has its
// own copy of LLVM. So it is run there on a printed copy of the module, and
// what it did, which is only to move and delete calls, is then repeated on the
// module here.
#pragma once

#include <functional>
#include <string>

namespace llvm {
class PassBuilder;
}

namespace px {

/// Runs llvmlite's pass: takes a module's text and the pass's parameters, and
/// returns the pruned text. The Python binding sets this.
extern std::function<std::string(const std::string &, const std::string &)>
    RunRefPrune;

/// Lets Builder parse `refprune` in a pipeline.
void registerRefPrune(llvm::PassBuilder &Builder);

} // namespace px
