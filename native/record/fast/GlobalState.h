// What the fast detector remembers about each global between steps, and how it
// finds the parts that may have changed. A global's "header" is its first line:
// all of a variable or declaration, or the `define` line of a function. Fields
// named ...VerifiedAt hold the clock at which something last matched the log:
// see Attribution.h.
#pragma once

#include "record/ModuleWriter.h"
#include "record/fast/Watchpoints.h"

namespace px {

struct GlobalState;

/// What the fast detector remembers about one basic block.
struct BlockState {
  GlobalState *Owner = nullptr;
  /// Null once the block has been deleted.
  llvm::BasicBlock *Block = nullptr;
  /// IsDirty says that the block must be logged again. For a dirty block,
  /// IsIdentified says that its values have identities, and IsScanned that
  /// Globals is up to date.
  bool IsDirty = true, IsIdentified = false, IsScanned = false;
  /// When this block was last verified alone. See GlobalState::verifiedAt().
  uint32_t VerifiedAt = 0;
  BlockWatchpoints Watchpoints;

  // The fields below describe the block as it was when it was last logged.
  uint32_t Id = 0;
  Totals Sum;
  /// The record of the block itself, followed by those of its instructions.
  std::vector<ValueRecord> Values;
  /// The globals and the metadata nodes that the block's text refers to. The
  /// nodes are in the order of their uses.
  llvm::SmallVector<GlobalState *, 2> Globals;
  std::vector<const llvm::MDNode *> Nodes;
  /// The next block in the function, when the list of blocks was last read.
  const llvm::BasicBlock *Next = nullptr;
};

/// What the fast detector remembers about one global.
struct GlobalState {
  /// Null once the global has been deleted.
  llvm::GlobalValue *Global = nullptr;
  uint32_t Id = 0;

  /// Hashes of the two parts of the header: fields::flags() and
  /// fields::contents().
  uint64_t FlagsHash = 0, ContentsHash = 0;
  /// When the flags were last verified.
  uint32_t FlagsVerifiedAt = 0;
  /// When the whole header was last verified, and that there was no new block.
  uint32_t HeaderVerifiedAt = 0;
  /// When the whole global was last verified, including its blocks.
  uint32_t AllVerifiedAt = 0;
  /// When the flags of the globals that this one refers to were last verified.
  uint32_t ReferencesVerifiedAt = 0;
  /// Set if some part may differ from the log: the earliest clock at which any
  /// such part was last verified.
  std::optional<uint32_t> DiffersSince;
  /// The number of the last check that looked at the whole global.
  uint32_t LastCheckNumber = 0;
  /// The function's size in instructions, summed over all loop passes run on
  /// it.
  uint64_t InstructionsCheckedForLoops = 0;
  bool IsHeaderDirty = true, IsQueued = false, IsMachineCode = false;
  /// Whether the address of any of its blocks has ever been taken.
  bool HasBlockAddresses = false;

  std::string Header;
  std::vector<ValueRecord> Arguments;
  std::vector<const llvm::MDNode *> HeaderNodes;
  std::vector<std::unique_ptr<BlockState>> Blocks;
  /// Set if blocks were added, removed or moved since the function was last
  /// logged: the old order of the blocks. FormerBlocks then owns the states of
  /// the removed ones.
  std::optional<std::vector<BlockState *>> FormerOrder;
  std::vector<std::unique_ptr<BlockState>> FormerBlocks;
  NameWatchpoints Names;

  /// Marks the header and the blocks that may have changed as dirty, and
  /// returns whether anything may have changed.
  bool markDirtyParts(Identities &Ids, uint32_t Now);
  /// Like markDirtyParts(), but looks only at the header and at Candidates. Any
  /// new block is marked too.
  bool markDirtyPartsAmong(llvm::ArrayRef<BlockState *> Candidates,
                           Identities &Ids, uint32_t Now);
  /// Marks one block as dirty if it may have changed, and returns whether it is
  /// dirty.
  bool markIfDirty(BlockState &B, Identities &Ids, uint32_t Now);
  /// Returns whether the global's flags still match the log.
  bool verifyFlags(uint32_t Now);

  /// Notes that a part which was last verified at VerifiedAt may have changed.
  void noteDifference(uint32_t VerifiedAt) {
    DiffersSince = std::min(DiffersSince.value_or(VerifiedAt), VerifiedAt);
  }
  /// Marks a block as dirty, and notes that it may have changed.
  void noteDifference(BlockState &B) {
    B.IsDirty = true;
    noteDifference(verifiedAt(B));
  }
  /// Returns when a block was last verified, alone or with the whole function.
  uint32_t verifiedAt(const BlockState &B) const {
    return std::max(B.VerifiedAt, AllVerifiedAt);
  }

  /// Returns the globals that the blocks refer to, without duplicates.
  llvm::ArrayRef<GlobalState *> referencedGlobals();
  void forgetReferencedGlobals() { Referenced.reset(); }

private:
  void markDirtyHeader(Identities &Ids, uint32_t Now);
  void readBlockList(llvm::Function &F, const Identities &Ids, uint32_t Now);

  /// One more than the highest number that LLVM has given to a block.
  unsigned BlockNumberLimit = 0;
  std::optional<std::vector<GlobalState *>> Referenced;
};

} // namespace px
