// The states of all the globals and their blocks, kept in step with the
// module's list of globals, and the queue of those that must be described.
#pragma once

#include "record/ChangeDetector.h"
#include "record/fast/Attribution.h"
#include "record/fast/GlobalState.h"

#include "llvm/ADT/SetVector.h"

namespace px {

class StateTable {
public:
  StateTable(const ChangeDetector::Context &C, Attribution &Blame);
  StateTable(const StateTable &) = delete;
  ~StateTable() { Ids.OnDeletion = nullptr; }

  /// Null for one that has no state yet.
  GlobalState *find(const llvm::Value *G) const;
  GlobalState *findBySerial(uint32_t Serial) const;
  /// The state of the block that a value was last seen in, or null.
  BlockState *blockOf(const Identity &Self) const {
    return Blocks.lookup(Self.Block);
  }
  void setId(BlockState &B, uint32_t Id);
  void dropFormerBlocks(GlobalState &State);
  void dropAllBlocks(GlobalState &State);

  /// Gives a state to a global that lacks one. Null if it is not present.
  GlobalState *findOrAdopt(llvm::GlobalValue &G);
  /// Counts a global as deleted.
  void retire(GlobalState &State);
  /// Takes out of the log those that have gone, and that no new one replaced.
  void removeDeparted();

  /// Whether globals seem to have come or gone. This takes constant time.
  bool hasListChanged() const { return listOutline() != ListOutline; }
  /// Finds the globals that were added at the ends of the module's lists, and
  /// reads the lists whole if that does not account for their length.
  void readListEnds();
  void readList();

  /// Has a state described at the end of this check.
  void enqueue(GlobalState &State);
  std::vector<GlobalState *> Queue;
  /// The functions that have lost a value since the last check.
  llvm::SetVector<GlobalState *> WithDeletions;

private:
  void valueDeleted(const Identity &Self);
  void noteDeparture(GlobalState &State, bool LeftSymbolTable);
  GlobalState &stateFor(llvm::GlobalValue &G);
  llvm::GlobalValue *previousPresent(llvm::GlobalValue *G, int List) const;
  uint64_t listOutline() const;

  const ChangeDetector::Context C;
  Identities &Ids;
  Attribution &Blame;
  /// Both by id. A global's state is never freed, as others point to it.
  llvm::DenseMap<uint32_t, std::unique_ptr<GlobalState>> Globals;
  llvm::DenseMap<uint32_t, BlockState *> Blocks;
  llvm::DenseMap<uint32_t, GlobalState *> BySerial;
  uint64_t ListOutline = 0;
  /// How many names the module's symbol table has, if nothing has been missed.
  size_t Symbols = 0;
  uint32_t ListVerifiedAt;
};

} // namespace px
