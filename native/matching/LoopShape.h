// Finds a dumped loop in its function by its edges, which are surer than the
// text of blocks that have no names.
//
// Most loop passes keep a loop's shape. loop-rotate changes it in a known way:
// it copies the header's branch into the preheader, which becomes the loop's
// guard, and puts a new preheader and new exits between the loop and the old
// ones. So its dump has neither end of the edge from the guard to the exit.
#pragma once

#include "matching/LoopMatching.h"

namespace px {

/// The old function's blocks go by their positions.
struct Guard {
  unsigned At, OldHeader, NewHeader;
  /// Whether its edge to the exit also leaves an outer loop. That edge is then
  /// split by a block that the dump does not name.
  bool LeavesOuterLoop = false;
  /// How many more values with numbers it has now.
  unsigned NewValues = 0;
};

struct Shape {
  Partners Found;
  /// The old block that each number stands for, of those outside the dump.
  llvm::SmallVector<std::pair<Token, unsigned>> Neighbours;
  std::optional<Guard> NewGuard;
  /// The old block that rotation has merged into another.
  std::optional<unsigned> Merged = {};
  /// Whether no other loop fits about as well.
  bool IsSure = true;
};

/// None if no loop of the function has the dump's shape, even once rotated.
/// `Arguments` is how many of the function's arguments have numbers.
std::optional<Shape> shapeOf(llvm::ArrayRef<Vertex> Graph, size_t Arguments,
                             const LoopBlocks &Dump, const Words &Spelled,
                             bool MayBeRotated);

} // namespace px
