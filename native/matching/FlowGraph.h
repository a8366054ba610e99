// The edges and loops of a function as the log last showed it.
#pragma once

#include "matching/Block.h"

#include "llvm/ADT/DenseSet.h"

namespace px {

/// Blocks go by their positions in the function.
class FlowGraph {
public:
  struct Loop {
    unsigned Header;
    llvm::DenseSet<unsigned> Members;
  };

  explicit FlowGraph(llvm::ArrayRef<Vertex> Graph);

  /// The loops that can be reached from the entry, nested ones included.
  std::vector<Loop> loops() const;
  /// Whether each block can be reached from the entry.
  std::vector<bool> reachable() const;

  std::vector<llvm::SmallVector<unsigned, 2>> Successors, Predecessors;
};

} // namespace px
