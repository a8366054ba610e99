// Finds which block of a loop's dump is which of its function.
#pragma once

#include "matching/Block.h"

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

/// By name. Those with none are found from the likeliest, and from there along
/// the edges. `Tokens` are those of the function's last dump.
Partners partnersOf(llvm::ArrayRef<Vertex> Graph, const TokenMap &Tokens,
                    const LoopBlocks &Loop, const Words &Spelled);

} // namespace px
