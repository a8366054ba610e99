// Tracks the functions that CGSCC passes have deleted. LLVM leaves them in the
// module until all SCCs are done, but the log drops each at the step that
// deleted it.
#pragma once

#include "llvm/IR/Module.h"
#include "llvm/IR/ValueMap.h"

namespace px {

/// The set of functions that are dead but not yet erased.
class DeadFunctions {
public:
  void add(llvm::Function &F) {
    if (All.insert({&F, true}).second)
      Recent.push_back(&F);
  }
  /// Empties the set. Call this when LLVM has erased the functions.
  void clear() {
    All.clear();
    Recent.clear();
  }
  /// Returns the functions added since the last call. One that has been erased
  /// is null.
  std::vector<llvm::WeakVH> takeRecent() { return std::exchange(Recent, {}); }

  /// Returns whether a global counts as being in the module. A declaration with
  /// a definition's linkage does not: it is a function whose body has been
  /// moved to another.
  bool isPresent(const llvm::GlobalValue &G, const llvm::Module &M) const {
    return G.getParent() == &M && !All.count(&G) &&
           (!G.isDeclaration() || G.hasValidDeclarationLinkage());
  }

private:
  /// Drops an entry when its function is erased. Some passes erase a function
  /// at once, and a new one may then get its address.
  struct UntilErased : llvm::ValueMapConfig<const llvm::GlobalValue *> {
    enum { FollowRAUW = false };
  };

  llvm::ValueMap<const llvm::GlobalValue *, bool, UntilErased> All;
  std::vector<llvm::WeakVH> Recent;
};

} // namespace px
