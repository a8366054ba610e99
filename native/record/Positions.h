// Transfers identities and numbers by position between two modules that LLVM
// prints identically: a module before and after a pass has rebuilt it, or a
// module and a copy that was read back.
#pragma once

#include "record/Identities.h"

namespace px {

/// Returns the metadata nodes that a module's text defines, in the order of
/// LLVM's numbers for them.
std::vector<const llvm::MDNode *> printedNodes(const llvm::Module &M);
/// Returns the struct types that a module's text defines, in LLVM's order.
std::vector<llvm::StructType *> printedTypes(const llvm::Module &M);

/// The identities and numbers of everything in a module, in order.
class Positions {
public:
  Positions() = default;
  /// Notes the identity or number at each position in M.
  Positions(llvm::Module &M, const Identities &Ids);

  /// Gives everything in M the identity or number that was noted for its
  /// position.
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
