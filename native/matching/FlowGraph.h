// The control-flow graph and loops of a function, as the log last showed it.
#pragma once

#include "matching/Block.h"

#include "llvm/ADT/DenseSet.h"

namespace px {

/// Adjacency lists in which each block is identified by its index in the
/// function.
class FlowGraph {
public:
  struct Loop {
    unsigned Header;
    llvm::DenseSet<unsigned> Members;
  };

  explicit FlowGraph(llvm::ArrayRef<Vertex> Graph);

  /// Returns the loops that are reachable from the entry, including nested
  /// ones.
  std::vector<Loop> loops() const;
  /// Returns, for each block, whether it is reachable from the entry.
  std::vector<bool> reachable() const;

  std::vector<llvm::SmallVector<unsigned, 2>> Successors, Predecessors;
};

} // namespace px
