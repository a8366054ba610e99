// Gives unnamed values names that say where they are, so that Python can turn
// what LLVM prints of them into the numbers of a recording.
// passexplorer/ir/lent_names.py reads them.
#pragma once

#include "llvm/IR/Module.h"

namespace px {

class PositionalNames {
public:
  /// To the globals, and to the values of one function or, for null, of all.
  PositionalNames(llvm::Module &M, const llvm::Function *Only);
  PositionalNames(const PositionalNames &) = delete;
  /// Takes them back.
  ~PositionalNames();

private:
  std::vector<llvm::Value *> Lent;
};

} // namespace px
