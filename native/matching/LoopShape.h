// Finds a dumped loop in its function by its edges, which are better evidence
// than the text of unnamed blocks.
//
// Most loop passes keep a loop's shape. loop-rotate changes it in a known way:
// it copies the header's branch into the preheader, which becomes the loop's
// guard, and puts a new preheader and new exits between the loop and the old
// ones. So its dump has neither end of the edge from the guard to the exit.
#pragma once

#include "matching/LoopMatching.h"

namespace px {

/// The guard that loop-rotate has made of a loop's old preheader. Blocks are
/// identified by their indices in the old function, and At is the guard's own.
struct LoopGuard {
  unsigned At, OldHeader, NewHeader;
  /// Whether its edge to the exit also leaves an outer loop. That edge is then
  /// split by a block that the dump does not name.
  bool LeavesOuterLoop = false;
  /// How many numbered values the guard has gained.
  unsigned NewValues = 0;
};

/// How a loop's dump corresponds to the old function.
struct ShapeMatch {
  Partners PartnerOf;
  /// For each numbered block that the dump names but does not show: its printed
  /// token, and the index of the old block.
  llvm::SmallVector<std::pair<Token, unsigned>> Neighbours;
  std::optional<LoopGuard> NewGuard;
  /// The old block that rotation has merged into another.
  std::optional<unsigned> Merged = {};
  /// Whether no other loop fits about as well.
  bool IsSure = true;
};

/// Matches the dump with the old loop that has the same edges, possibly after
/// rotation. Returns nothing if there is no such loop. Arguments is the number
/// of the function's unnamed arguments.
std::optional<ShapeMatch> matchByShape(llvm::ArrayRef<Vertex> Graph,
                                       size_t Arguments, const LoopBlocks &Dump,
                                       const AttributeTexts &SpelledGroups,
                                       bool MayBeRotated);

} // namespace px
