// LLVM's control-flow analyses, run on a recorded CFG. They look at nothing
// but the edges and the order of the blocks, so no replay is needed.
#pragma once

#include <optional>
#include <tuple>
#include <vector>

namespace px {

/// Blocks are numbered by position, and the entry is 0.
struct Flow {
  /// For each block, its parent in the tree: -1 for a child of the root's
  /// place, and nothing if the block is not in the tree.
  std::vector<std::optional<int>> Dominators, PostDominators;
  std::vector<std::vector<int>> Frontiers;
  std::vector<std::tuple<int, int>> BackEdges;
  /// The blocks of each loop, header first. Outer loops come before inner.
  std::vector<std::vector<int>> Loops;
};

Flow analyseFlow(const std::vector<std::vector<int>> &Successors);

} // namespace px
