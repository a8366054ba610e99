// Works out which blocks of a function the blocks of a loop's dump correspond
// to, by their names and contents.
#pragma once

#include "matching/FlowGraph.h"

namespace px {

/// The blocks of a loop's dump: its preheader, its members and its exits.
struct LoopBlocks {
  /// Parts has the text of the preheader, of the members and of the exits, each
  /// with blank lines between its blocks. Only the members may not be empty.
  LoopBlocks(llvm::ArrayRef<std::string> Parts, size_t Entry, ReaderHost &H);

  bool isMember(size_t Index) const { return First <= Index && Index < End; }

  Blocks All;
  /// The range of All that holds the loop's members. The header is the first.
  size_t First = 0, End = 0;
};

/// Returns the fraction of the dump's statements that also occur in the
/// function, from 0 to 1.
double fractionShared(llvm::ArrayRef<Vertex> Graph, const LoopBlocks &Loop);

/// Returns the old loop whose members overlap best with the dump's, or null if
/// none overlaps.
const FlowGraph::Loop *bestMatchingLoop(llvm::ArrayRef<FlowGraph::Loop> Loops,
                                        const LoopBlocks &Dump,
                                        const Partners &PartnerOf);

/// Pairs the blocks by name or number. Fails unless each numbered block has the
/// same mask as the block that last had its number. Tokens is the map of the
/// function's last dump.
std::optional<Partners> surePartnersOf(llvm::ArrayRef<Vertex> Graph,
                                       const TokenMap &Tokens,
                                       const LoopBlocks &Loop);

/// Pairs named blocks by name, and unnamed ones by similarity, working outwards
/// along the edges from the blocks that are already paired.
Partners likelyPartnersOf(llvm::ArrayRef<Vertex> Graph, const TokenMap &Tokens,
                          const LoopBlocks &Loop,
                          const AttributeTexts &SpelledGroups);

} // namespace px
