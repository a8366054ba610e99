// Functions that a CGSCC pass has deleted. LLVM leaves them in the module until
// all the SCCs are done, but the log drops them at the step that killed them.
#pragma once

#include "llvm/IR/Module.h"
#include "llvm/IR/ValueMap.h"

namespace px {

class DeadFunctions {
public:
  void add(llvm::Function &F) {
    if (All.insert({&F, true}).second)
      Recent.push_back(&F);
  }
  /// For when LLVM has erased them.
  void clear() {
    All.clear();
    Recent.clear();
  }
  /// Those added since the last call. One that has been erased is null.
  std::vector<llvm::WeakVH> takeRecent() { return std::exchange(Recent, {}); }

  /// Whether a global counts as being in the module. A declaration with a
  /// definition's linkage is a function that has lost its body to another.
  bool isPresent(const llvm::GlobalValue &G, const llvm::Module &M) const {
    return G.getParent() == &M && !All.count(&G) &&
           (!G.isDeclaration() || G.hasValidDeclarationLinkage());
  }

private:
  /// Some passes erase a function at once, and a new one may get its address.
  struct UntilErased : llvm::ValueMapConfig<const llvm::GlobalValue *> {
    enum { FollowRAUW = false };
  };

  llvm::ValueMap<const llvm::GlobalValue *, bool, UntilErased> All;
  std::vector<llvm::WeakVH> Recent;
};

} // namespace px
