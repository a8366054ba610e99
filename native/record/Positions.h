// Hands identities and numbers on by position, from a module to one that LLVM
// prints the same: itself after a pass has rebuilt it, or a copy read back.
#pragma once

#include "record/Identities.h"

namespace px {

/// The metadata nodes that a module's text defines, in the order of LLVM's
/// numbers for them.
std::vector<const llvm::MDNode *> printedNodes(const llvm::Module &M);
/// The same for its struct types.
std::vector<llvm::StructType *> printedTypes(const llvm::Module &M);

class Positions {
public:
  Positions() = default;
  /// Notes who is where in M.
  Positions(llvm::Module &M, const Identities &Ids);

  /// Gives everything in M the identity or number of what was in its place.
  void applyTo(llvm::Module &M, Identities &Ids) const;

private:
  struct Global {
    ValueRecord Self;
    uint32_t InnerSeries = 0;
    std::vector<ValueRecord> Locals;
  };

  std::vector<Global> Globals;
  std::vector<std::pair<const llvm::MDNode *, std::optional<uint32_t>>> Nodes;
  std::vector<Identities::TypeRecord> Types;
};

} // namespace px
