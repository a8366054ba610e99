// The functions that a run follows: all of them, unless the request names some.
//
// Passes still run on the other functions, so the result is the same. But those
// passes are not steps, and the log holds each other function as a declaration
// with its current attributes. A function is followed while it has one of the
// names, as with LLVM's -filter-print-funcs, or has been promoted from one.
#pragma once

#include "llvm/ADT/StringSet.h"
#include "llvm/IR/Function.h"

namespace px {

class Identities;

class FollowedFunctions {
public:
  /// With no symbols, every function is followed.
  explicit FollowedFunctions(llvm::ArrayRef<std::string> Symbols = {}) {
    Names.insert(Symbols.begin(), Symbols.end());
  }

  bool includesAll() const { return Names.empty(); }
  bool includes(const llvm::Function &F) const {
    return includesAll() || Names.contains(F.getName()) ||
           Names.contains(F.getName().split(".llvm.").first);
  }
  /// Returns whether F has a body, and the log holds that body.
  bool recordsBodyOf(const llvm::Function &F) const {
    return !F.empty() && includes(F);
  }
  /// Returns whether G is a defined function whose body the log leaves out.
  bool omitsBodyOf(const llvm::GlobalValue &G) const {
    auto *F = llvm::dyn_cast<llvm::Function>(&G);
    return F && !includes(*F) && !F->empty();
  }

private:
  llvm::StringSet<> Names;
};

/// Returns the valid `declare` line that stands in the log for a defined
/// function that is not followed. Its attribute group is spelled out.
std::string printAsDeclaration(const llvm::Function &F, Identities &Ids);

} // namespace px
