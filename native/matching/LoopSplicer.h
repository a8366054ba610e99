// Puts a loop's dump back into its function.
//
// The dump has the loop, its preheader and its exits. The rest stays as it was
// last seen. Where the dump's edges do not fit that, the pass has edited it
// too, and the blocks around the loop are marked as unknown.
#pragma once

#include "matching/LoggedFunction.h"
#include "matching/LoopShape.h"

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
  /// `Parts` are as for `LoopBlocks`. `Pass` names the one that ran.
  LoopSplicer(LoggedFunction &F, llvm::ArrayRef<std::string> Parts,
              llvm::StringRef Pass, Host &H);

  Splice splice() &&;

private:
  /// The ids of the blocks of the dump that each name is a predecessor of.
  using Predecessors = llvm::StringMap<llvm::SmallVector<uint32_t, 2>>;
  using Ids = llvm::DenseSet<uint32_t>;

  void matchOutside(Matching &M) const;
  Ids goneBlocks(llvm::ArrayRef<Vertex> Dumped, const Ids &Shown,
                 const Predecessors &LeadsTo) const;
  void addGuard(Vertex &V, uint32_t Preheader) const;
  bool fits(llvm::ArrayRef<Vertex> Graph, llvm::ArrayRef<Vertex> Dumped,
            const Ids &Shown) const;
  void doubtSurroundings(llvm::MutableArrayRef<Vertex> Graph, const Ids &Shown,
                         const Predecessors &LeadsTo) const;
  void replace(const Blocks &Kept, Revision &R);
  void guessNumbers();

  LoggedFunction &F;
  llvm::StringRef Pass;
  Host &H;
  llvm::SmallVector<Token> Arguments;
  LoopBlocks Loop;
  Partners Found;
  /// Set if the loop was found by its edges.
  std::optional<Shape> ByShape;
  std::optional<Guard> Rotated;
};

} // namespace px
