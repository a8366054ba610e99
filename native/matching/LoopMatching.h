// Finds which block of a loop's dump is which of its function.
#pragma once

#include "matching/FlowGraph.h"

namespace px {

/// The blocks of a loop's dump: its preheader, its members and its exits.
struct LoopBlocks {
  /// Each part has a blank line between its blocks, and may be empty.
  LoopBlocks(llvm::ArrayRef<std::string> Parts, size_t Entry, Host &H);

  bool isMember(size_t At) const { return First <= At && At < End; }

  Blocks All;
  /// Where the members are. The header is the first.
  size_t First = 0, End = 0;
};

/// How much of a loop's dump a function has already, from 0 to 1.
double shareIn(llvm::ArrayRef<Vertex> Graph, const LoopBlocks &Loop);

/// The old loop that has the most of the dump's members, and the least else.
const FlowGraph::Loop *loopOf(llvm::ArrayRef<FlowGraph::Loop> Loops,
                              const LoopBlocks &Dump, const Partners &Found);

/// By name, if each block with a number reads as that number's block did.
/// `Tokens` are those of the function's last dump.
std::optional<Partners> surePartnersOf(llvm::ArrayRef<Vertex> Graph,
                                       const TokenMap &Tokens,
                                       const LoopBlocks &Loop);

/// By name. Those with none are found from the likeliest, and from there along
/// the edges.
Partners likelyPartnersOf(llvm::ArrayRef<Vertex> Graph, const TokenMap &Tokens,
                          const LoopBlocks &Loop, const Words &Spelled);

} // namespace px
