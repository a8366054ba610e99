// What the fast detector keeps of a global between steps, and how it finds the
// parts that may have changed.
#pragma once

#include "record/ModuleWriter.h"
#include "record/fast/Watchpoints.h"

namespace px {

struct GlobalState;

struct BlockState {
  GlobalState *Owner = nullptr;
  /// Null once it is deleted.
  llvm::BasicBlock *Block = nullptr;
  /// Whether it must be described; and if so, whether its values have been
  /// identified and the globals that it refers to found.
  bool IsDirty = true, IsIdentified = false, IsScanned = false;
  /// Matters only while it is later than the whole function's.
  uint32_t VerifiedAt = 0;
  BlockWatchpoints Watchpoints;

  // The rest is as of when it was last described.
  uint32_t Id = 0;
  Totals Sum;
  /// The block's own, then those of its instructions.
  std::vector<ValueRecord> Values;
  /// What its text refers to. The nodes are in order.
  llvm::SmallVector<GlobalState *, 2> Globals;
  std::vector<const llvm::MDNode *> Nodes;
  /// The block that followed it when the list was last read.
  const llvm::BasicBlock *Next = nullptr;
};

struct GlobalState {
  /// Null once it has departed.
  llvm::GlobalValue *Global = nullptr;
  uint32_t Id = 0;

  /// Hashes of the two parts of its own line: see PrintedFields.h.
  uint64_t Flags = 0, Contents = 0;
  /// The clock when its flags were last verified. See Attribution.h.
  uint32_t FlagsVerifiedAt = 0;
  /// The same for its whole first line, and for its having no new block.
  uint32_t HeaderVerifiedAt = 0;
  /// The same for all of it, blocks included.
  uint32_t AllVerifiedAt = 0;
  /// The same for the flags of the globals that it refers to.
  uint32_t ReferencesVerifiedAt = 0;
  /// Of the parts that have been found to differ, the earliest clock at which
  /// one was last verified.
  std::optional<uint32_t> TouchedSince;
  /// The number of the detector's check in which all of it was last checked.
  uint32_t CheckedIn = 0;
  /// How many instructions have been checked for the sake of loop passes.
  uint64_t CheckedForLoops = 0;
  bool IsHeaderDirty = true, IsQueued = false, IsMachineCode = false;
  /// Whether the address of any of its blocks has ever been taken.
  bool HasBlockAddresses = false;

  std::string Header;
  std::vector<ValueRecord> Arguments;
  std::vector<const llvm::MDNode *> HeaderNodes;
  std::vector<std::unique_ptr<BlockState>> Blocks;
  /// If blocks came, went or moved since it was last described: the list as it
  /// was, and the states of those that went.
  std::optional<std::vector<BlockState *>> FormerOrder;
  std::vector<std::unique_ptr<BlockState>> FormerBlocks;
  NameWatchpoints Names;

  /// Marks the parts that may have changed, and tells whether there are any.
  bool markDirtyParts(Identities &Ids, uint32_t Now);
  /// The same for a function's own line and some of its blocks. Any new block
  /// is dirty too.
  bool markDirtyPartsAmong(llvm::ArrayRef<BlockState *> Some, Identities &Ids,
                           uint32_t Now);
  /// The same for one block.
  bool markIfDirty(BlockState &B, Identities &Ids, uint32_t Now);
  /// Tells whether its flags are as they were.
  bool verifyFlags(uint32_t Now);

  void touch(uint32_t VerifiedAt) {
    TouchedSince = std::min(TouchedSince.value_or(VerifiedAt), VerifiedAt);
  }
  void touch(BlockState &B) {
    B.IsDirty = true;
    touch(verifiedAt(B));
  }
  uint32_t verifiedAt(const BlockState &B) const {
    return std::max(B.VerifiedAt, AllVerifiedAt);
  }

  /// The globals that its blocks refer to, each once.
  llvm::ArrayRef<GlobalState *> referencedGlobals();
  void forgetReferencedGlobals() { Referenced.reset(); }

private:
  void markDirtyHeader(Identities &Ids, uint32_t Now);
  void readBlockList(llvm::Function &F, uint32_t Now);

  /// One more than the highest number that LLVM has given to a block.
  unsigned BlockNumbers = 0;
  std::optional<std::vector<GlobalState *>> Referenced;
};

} // namespace px
