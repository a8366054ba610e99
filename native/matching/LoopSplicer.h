// Puts a loop's dump back into its function.
//
// The dump has the loop, its preheader and its exits. The rest stays as it was
// last seen, though a pass may have edited that too, but for the edges that the
// dump's lists of predecessors tell of.
#pragma once

#include "matching/LoggedFunction.h"
#include "matching/LoopMatching.h"

namespace px {

struct Splice {
  Revision Changes;
  /// The loop's header, as an operand.
  std::string Header;
  /// Whether the loop's own blocks differ.
  bool IsEdited = false;
};

class LoopSplicer {
public:
  /// `Parts` are as for `LoopBlocks`.
  LoopSplicer(LoggedFunction &F, llvm::ArrayRef<std::string> Parts, Host &H);

  Splice splice() &&;

private:
  /// The ids of the blocks of the dump that each name is a predecessor of.
  using Predecessors = llvm::StringMap<llvm::SmallVector<uint32_t, 2>>;
  using Ids = llvm::DenseSet<uint32_t>;

  void matchOutside(Matching &M) const;
  Ids goneBlocks(llvm::ArrayRef<Vertex> Dumped, const Ids &Shown,
                 const Predecessors &LeadsTo) const;
  void replace(const Blocks &Kept, Revision &R);
  void guessNumbers();

  LoggedFunction &F;
  Host &H;
  llvm::SmallVector<Token> Arguments;
  LoopBlocks Loop;
  Partners Found;
};

} // namespace px
