// Merges the dump of a loop into the function that contains it.
//
// The dump has only the loop, its preheader and its exits. The rest of the
// function is assumed to be as it was last seen. If the dump's edges contradict
// that, the pass has edited the rest too, and the blocks around the loop are
// marked as unknown.
#pragma once

#include "matching/LoggedFunction.h"
#include "matching/LoopShape.h"

namespace px {

/// What a loop's dump has changed.
struct SpliceResult {
  Revision Changes;
  /// The loop's header, as an operand.
  std::string Header;
  /// Whether any block of the loop itself has changed.
  bool IsEdited = false;
};

/// Merges one loop's dump into a LoggedFunction.
class LoopSplicer {
public:
  /// Finds the loop in F. Parts has the dump's three texts: the preheader, the
  /// loop's own blocks and the exits. Pass is the name of the pass that ran.
  LoopSplicer(LoggedFunction &F, llvm::ArrayRef<std::string> Parts,
              llvm::StringRef Pass, ReaderHost &H);

  /// Updates the function, and returns what changed.
  SpliceResult splice() &&;

private:
  /// Maps a block's name to the ids of the dumped blocks that list it as a
  /// predecessor.
  using Predecessors = llvm::StringMap<llvm::SmallVector<uint32_t, 2>>;
  using Ids = llvm::DenseSet<uint32_t>;

  void matchOutsideValues(InstructionMatching &M) const;
  Ids deletedBlocks(llvm::ArrayRef<Vertex> Dumped, const Ids &Shown,
                    const Predecessors &LeadsTo) const;
  void addGuard(Vertex &V, uint32_t Preheader) const;
  bool isConsistent(llvm::ArrayRef<Vertex> Graph, llvm::ArrayRef<Vertex> Dumped,
                    const Ids &Shown) const;
  void doubtSurroundings(llvm::MutableArrayRef<Vertex> Graph, const Ids &Shown,
                         const Predecessors &LeadsTo) const;
  void replace(const Blocks &Kept, Revision &R);
  void predictNumbers();

  LoggedFunction &F;
  llvm::StringRef Pass;
  ReaderHost &H;
  llvm::SmallVector<Token> Arguments;
  LoopBlocks Loop;
  Partners PartnerOf;
  /// Set if the loop was found by its edges.
  std::optional<ShapeMatch> ByShape;
  std::optional<LoopGuard> Rotated;
};

} // namespace px
