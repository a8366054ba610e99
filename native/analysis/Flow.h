// Runs LLVM's control-flow analyses on a recorded CFG. They depend only on the
// edges and the order of the blocks, so the compilation need not be replayed.
#pragma once

#include <optional>
#include <tuple>
#include <vector>

namespace px {

/// The results of those analyses. Blocks are numbered by position, and the
/// entry is 0.
struct Flow {
  /// Each block's immediate dominator and post-dominator: -1 if it is a root of
  /// the tree, and nothing if it is not in the tree.
  std::vector<std::optional<int>> Dominators, PostDominators;
  std::vector<std::vector<int>> Frontiers;
  std::vector<std::tuple<int, int>> BackEdges;
  /// The blocks of each loop, header first. Outer loops come before inner.
  std::vector<std::vector<int>> Loops;
};

/// Analyses the CFG in which block N has the successors Successors[N].
Flow analyseFlow(const std::vector<std::vector<int>> &Successors);

} // namespace px
