// Temporarily names unnamed values after their positions, so that Python can
// turn what LLVM prints about them into the recording's numbers.
// passexplorer/ir/lent_names.py reads these names.
#pragma once

#include "llvm/IR/Module.h"

namespace px {

class PositionalNames {
public:
  /// Names the unnamed globals, and the unnamed values in the function Only, or
  /// in all functions if that is null.
  PositionalNames(llvm::Module &M, const llvm::Function *Only);
  PositionalNames(const PositionalNames &) = delete;
  /// Removes the names again.
  ~PositionalNames();

private:
  std::vector<llvm::Value *> Lent;
};

} // namespace px
